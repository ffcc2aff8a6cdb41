"""OTE, outline token entropy (Li et al., Findings of ACL 2025, Eq. 12): an outline's surprise."""

import copy
import inspect
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import torch
import transformers

from outwright.metrics.measures import Measure, mean_of
from outwright.metrics.samples import Sample, Settings, main_language
from outwright.models.chat import ChatFormat
from outwright.models.hub import model_folder
from outwright.models.loading import MULTILINGUAL_MODEL
from outwright.models.pretrained import best_device, describe, load_causal_model, load_tokenizer, loading
from outwright.progress import progress_bar
from outwright.prompts.teacher import PROMPT_VERSION, plain_outline_messages

ENGLISH_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def measure_entropy(samples: Sequence[Sample], settings: Settings) -> dict[str, Measure]:
    name = settings.ote_model or (ENGLISH_MODEL if main_language(samples) == "en" else MULTILINGUAL_MODEL)
    model = load_entropy_model(name)
    by_article: defaultdict[str, list[int]] = defaultdict(list)
    for index, sample in enumerate(samples):
        if sample.prediction:
            by_article[sample.text("article")].append(index)
    values: dict[int, float | None] = {}
    with progress_bar("OTE", len(by_article), "articles") as bar:
        for article, indices in by_article.items():
            found = model.entropies(article, [samples[index].prediction for index in indices])
            values.update(zip(indices, found, strict=True))
            bar.update()
    too_long = list(values.values()).count(None)
    note = f"OTE leaves out rows longer than the {model.context} tokens that {name} holds: {too_long}."
    signature = f"nats|model:{name}|prompt:{PROMPT_VERSION}|transformers:{transformers.__version__}"
    return {"ote": mean_of(map(values.get, range(len(samples))), signature, note if too_long else None)}


class EntropyModel:
    def __init__(self, name: str) -> None:
        folder = model_folder(name)
        self._device = best_device()
        with loading(name, "for OTE"):
            self._model = load_causal_model(folder, torch.float32).to(self._device)
            tokenizer = load_tokenizer(folder)
        description = describe(folder, self._model, tokenizer)
        self.chat = ChatFormat(tokenizer.backend_tokenizer, description)
        # transformers is renaming this argument, and a model ignores the name that it doesn't know.
        is_renamed = "cache" in inspect.signature(self._model.forward).parameters
        self._cache_name = "cache" if is_renamed else "past_key_values"
        self.context: int | None = description["context"]

    @torch.inference_mode()
    def entropies(self, article: str, outlines: Sequence[str]) -> list[float | None]:
        """Each outline's mean negative log-likelihood; None if it doesn't fit. The article is read once."""
        messages = plain_outline_messages(article)
        # Two tokens back, as the prompt's last one may merge with the outline's first.
        shared = len(prompt := self.chat.encode(messages)) - 2
        cache = None
        values: list[float | None] = []
        for outline in outlines:
            ids = torch.tensor([self.chat.encode(messages, outline.strip())], device=self._device)
            if self.context and ids.shape[1] > self.context:
                values.append(None)
                continue
            if cache is None:
                cache = self._model(ids[:, :shared], use_cache=True, logits_to_keep=1)[self._cache_name]
            logits = self._model(ids[:, shared:-1], **{self._cache_name: copy.deepcopy(cache)}).logits[0]
            count = max(1, ids.shape[1] - len(prompt))
            values.append(float(torch.nn.functional.cross_entropy(logits[-count:], ids[0, -count:])))
        return values


@lru_cache(maxsize=1)
def load_entropy_model(name: str) -> EntropyModel:
    return EntropyModel(name)
