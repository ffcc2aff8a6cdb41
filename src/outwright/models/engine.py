"""Generating on a CPU with CTranslate2."""

import atexit
import threading
import weakref
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from tokenizers import Tokenizer

from outwright.models.local import Answer, Beams, LocalGenerator
from outwright.models.protocol import Sampling
from outwright.models.runtime import core_count, ctranslate2
from outwright.models.store import Converted
from outwright.progress import checkpoint

_TOP_K = 50
_KEPT_PREFIX_TOKENS = 1000
"""The engine never frees a prefix that it has kept, so their total is bounded."""


class EngineGenerator(LocalGenerator):
    def __init__(self, name: str, model: Converted) -> None:
        super().__init__(name, Tokenizer.from_file(str(model.folder / "tokenizer.json")), model.manifest)
        self._folder = model.folder
        self._engine: Any = None
        self._kept_prefixes: list[list[int]] = []
        self._seed: int | None = None
        _open_generators.add(self)

    def close(self) -> None:
        """Free the weights. They are loaded again if needed."""
        self._engine, self._kept_prefixes = None, []

    def reseed(self, seed: int) -> None:
        self._seed = seed

    def _loaded(self, samples: bool) -> Any:
        if samples and self._seed is not None:
            # Each of the engine's threads reads the seed once, so a new seed needs new threads.
            self.close()
            ctranslate2.set_random_seed(self._seed % (2**32 - 1))
            self._seed = None
        if self._engine is None:
            self._engine = self._open()
        return self._engine

    def _open(self) -> Any:
        return ctranslate2.Generator(str(self._folder), intra_threads=core_count())

    def _run(self, batch: Sequence[Answer], sampling: Sampling) -> None:
        engine = self._loaded(samples=sampling.temperature > 0)
        failures: list[BaseException] = []
        finished = threading.Event()

        def take(step: Any) -> bool:
            try:
                done = bool(failures) or batch[step.batch_id].add(step.token_id)
            except BaseException as error:  # It can't cross the engine's threads, so it is raised below.
                failures.append(error)
                done = True
            if failures or all(answer.done for answer in batch):
                finished.set()
            return done

        results = self._start(
            engine,
            batch,
            take,
            end_token=self._end_ids,
            sampling_topk=_TOP_K if sampling.temperature else 1,
            sampling_topp=sampling.top_p,
            sampling_temperature=sampling.temperature or 1,
            repetition_penalty=sampling.repetition_penalty,
            no_repeat_ngram_size=sampling.unrepeated,
            suppress_sequences=[self._chat.tokens(run) for run in self._forbidden(batch, sampling)] or None,
            asynchronous=True,
        )
        try:
            # Waiting in Python lets Ctrl-C through.
            while not finished.wait(0.1) and not all(result.done() for result in results):
                checkpoint()
        except BaseException as error:
            failures.append(error)
        for result in results:
            result.result()
        if failures:
            raise failures[0]

    def _search(self, batch: Sequence[Answer], beams: int) -> list[Beams]:
        results = self._loaded(samples=False).generate_batch(
            [self._chat.tokens(answer.prompt) for answer in batch],
            include_prompt_in_result=False,
            max_length=max(answer.request.max_tokens for answer in batch),
            end_token=self._end_ids,
            beam_size=beams,
            num_hypotheses=beams,
            length_penalty=0,
            return_scores=True,
        )
        return [list(zip(result.sequences_ids, result.scores, strict=True)) for result in results]

    def _start(
        self, engine: Any, batch: Sequence[Answer], take: Callable[[Any], bool], **options: Any
    ) -> Any:
        """Set the engine going. It gives `take` each new token."""
        prefix, keep = self._shared_prefix(batch)
        return engine.generate_batch(
            [self._chat.tokens(answer.prompt[len(prefix) :]) for answer in batch],
            static_prompt=self._chat.tokens(prefix) or None,
            cache_static_prompt=keep,
            include_prompt_in_result=False,
            max_length=max(answer.request.max_tokens for answer in batch),
            callback=take,
            **options,
        )

    def _shared_prefix(self, batch: Sequence[Answer]) -> tuple[list[int], bool]:
        """The opening tokens to read once for the whole batch, and whether to keep them for later batches."""
        columns = zip(*(answer.prompt[:-2] for answer in batch), strict=False)
        common = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
        kept = max((p for p in self._kept_prefixes if common[: len(p)] == p), key=len, default=[])
        if len(batch) == 1:
            return kept, True
        # Whole earlier turns, such as worked examples, are what comes again.
        turns = common[: max((i for i, id_ in enumerate(common) if id_ in self._chat.control_ids), default=0)]
        if len(common) - len(turns) < 16:
            if turns == kept:
                return kept, True
            if sum(map(len, self._kept_prefixes)) + len(turns) <= _KEPT_PREFIX_TOKENS:
                self._kept_prefixes.append(turns)
                return turns, True
        return common, False


_open_generators: weakref.WeakSet[EngineGenerator] = weakref.WeakSet()


@atexit.register
def close_engines() -> None:
    """Free every engine's weights and kept prefixes. They are loaded again if needed."""
    # An engine thread that still holds a callback when Python shuts down aborts the process.
    for generator in list(_open_generators):
        generator.close()
