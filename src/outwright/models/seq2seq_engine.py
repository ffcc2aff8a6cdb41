"""Running an encoder-decoder on a CPU with CTranslate2."""

from collections.abc import Callable, Sequence
from typing import Any

from outwright.models.engine import EngineGenerator
from outwright.models.local import Answer, source_of
from outwright.models.runtime import core_count, ctranslate2


class Seq2SeqEngineGenerator(EngineGenerator):
    _searches = False

    def _open(self) -> Any:
        return ctranslate2.Translator(str(self._folder), intra_threads=core_count())

    def _start(
        self, engine: Any, batch: Sequence[Answer], take: Callable[[Any], bool], **options: Any
    ) -> Any:
        # The engine supplies the decoder's first token itself.
        prefixes = [self._chat.tokens(answer.prompt[1:]) for answer in batch]
        return engine.translate_batch(
            [self._chat.tokens(source_of(answer.request, self.name)) for answer in batch],
            prefixes,
            beam_size=1,
            max_input_length=0,
            min_decoding_length=0,
            max_decoding_length=max(len(answer.prompt) - 1 + answer.request.max_tokens for answer in batch),
            # It steps through a prefix as if it were writing it.
            callback=lambda step: take(step) if step.step >= len(prefixes[step.batch_id]) else False,
            **options,
        )
