"""The questionnaires of Li et al. (EACL 2024), Figs. 8 and 9."""

from typing import Literal

Task = Literal["outline", "text"]
"""What is rated: an outline of an article, or a text written from an outline."""

SCALE = ("Poor", "Mediocre", "Acceptable", "Satisfactory", "Excellent")
"""The scores 1 to 5."""

QUESTIONS: dict[Task, dict[str, str]] = {
    "outline": {
        "accuracy": "Is it true to the article, with nothing wrong or twisted?",
        "completeness": "Does it hold what matters, from beginning to end?",
        "clarity": "Is it easy to follow from one item to the next?",
    },
    "text": {
        "fluency": "Do the sentences read naturally?",
        "coherence": "Does each idea lead on to the next?",
        "completeness": "Is every point of the outline there?",
        "relevance": "Do the details serve the outline, with nothing stray?",
        "beginning": "Does it open well, and fit its first sentence?",
        "closure": "Does it come to a satisfying end?",
        "ordering": "Do the points come in the outline's order?",
    },
}
