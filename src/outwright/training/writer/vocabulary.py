"""A base model's tokenizer, and the recipe that a writer made from it starts with."""

from dataclasses import replace

import transformers

from outwright.errors import InputError, ModelError
from outwright.models.chat import ChatFormat
from outwright.models.hub import base_folder, model_folder
from outwright.models.pretrained import describe_unloaded, load_tokenizer, loading
from outwright.prompts.writer_recipe import SHORTEST_CONTEXT, WriterRecipe, read_writer_recipe

_USUAL_CONTEXT = 1024
"""For a model that states no limit, such as T5."""


class Vocabulary:
    def __init__(self, name: str) -> None:
        self._name, self._folder = name, model_folder(name)
        with loading(name):
            self.tokenizer = load_tokenizer(self._folder)
            description = describe_unloaded(self._folder, self.tokenizer)
            self._config = transformers.AutoConfig.from_pretrained(base_folder(self._folder))
        self.languages: list[str] | None = description["languages"]
        self.encode = ChatFormat(self.tokenizer.backend_tokenizer, description).plain_ids
        self._context: int | None = description["context"]

    def recipe(self, method: str, max_length: int | None = None) -> WriterRecipe:
        """A writer that is trained further keeps its prompts."""
        context = min(filter(None, (max_length, self._context)), default=_USUAL_CONTEXT)
        if context < SHORTEST_CONTEXT:
            raise InputError(f"max_length must be at least {SHORTEST_CONTEXT}, not {context}.")
        if earlier := read_writer_recipe(self._folder):
            recipe = replace(earlier, method=method, context=context)
            return recipe if recipe.by_point == earlier.by_point else replace(recipe, longest=0)
        first, end = self.tokenizer.bos_token_id, self.tokenizer.eos_token_id
        if end is None:
            raise ModelError(f"{self._name} has no end token, so it could never learn to stop.")
        if not self._config.is_encoder_decoder:
            return WriterRecipe(method, False, context, [end if first is None else first], end, [], [])
        bare, marked = self.encode("a"), self.tokenizer("a")["input_ids"]
        before, after = marked[: marked.index(bare[0])], marked[marked.index(bare[0]) + len(bare) :]
        if (start := getattr(self._config, "decoder_start_token_id", None)) is None:
            raise ModelError(f"The config.json of {self._name} needs a decoder_start_token_id.")
        return WriterRecipe(method, True, context, [start, *before], end, before, after)
