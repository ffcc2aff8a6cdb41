import pytest

TOPICS = ("Clay", "Sand", "Peat", "Chalk", "Loam", "Silt")


@pytest.fixture
def corpus(tmp_path):
    """A folder of short documents with no headings, so that each needs the model."""
    folder = tmp_path / "corpus"
    folder.mkdir()
    for topic in TOPICS:
        (folder / f"{topic}.txt").write_text(f"{topic} lies under the field. {topic} feeds the crops there.")
    return folder


@pytest.fixture
def topic_of():
    return lambda call: next(topic for topic in TOPICS if f"{topic} lies" in call.prompt)
