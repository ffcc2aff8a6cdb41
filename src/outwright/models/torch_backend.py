"""Generating with transformers: on a GPU, or where the engine lacks the architecture."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch
import transformers

from outwright.errors import ModelError
from outwright.models.hub import model_folder
from outwright.models.local import Answer, Beams, LocalGenerator, source_of
from outwright.models.pretrained import best_device, describe, load_model, load_tokenizer, loading
from outwright.models.protocol import Sampling


class TransformersGenerator(LocalGenerator):
    def __init__(self, name: str) -> None:
        folder = model_folder(name)
        self._device = best_device()
        with loading(name):
            # On a CPU, bfloat16 reads a prompt several times more slowly than float32.
            self._model = load_model(folder, torch.float32 if self._device.type == "cpu" else "auto")
            self._model.to(self._device)
            tokenizer = load_tokenizer(folder)
        super().__init__(name, tokenizer.backend_tokenizer, describe(folder, self._model, tokenizer))
        if self._model.config.is_encoder_decoder:
            # BART's own settings ask for beams, forced tokens and no repeated phrase.
            start = self._model.config.decoder_start_token_id
            self._model.generation_config = transformers.GenerationConfig(decoder_start_token_id=start)

    def reseed(self, seed: int) -> None:
        torch.manual_seed(seed)

    def _run(self, batch: Sequence[Answer], sampling: Sampling) -> None:
        if self._model.config.is_encoder_decoder:
            # Padding would shift its decoder's positions.
            for answer in batch:
                source = list(source_of(answer.request, self.name))
                self._decode([answer], sampling, input_ids=[source], decoder_input_ids=[answer.prompt])
            return
        width = max(len(answer.prompt) for answer in batch)
        ids = [[self._padding] * (width - len(answer.prompt)) + answer.prompt for answer in batch]
        mask = [[0] * (width - len(answer.prompt)) + [1] * len(answer.prompt) for answer in batch]
        self._decode(batch, sampling, input_ids=ids, attention_mask=mask)

    def _search(self, batch: Sequence[Answer], beams: int) -> list[Beams]:
        found = []
        for answer in batch:
            output = self._model.generate(
                torch.tensor([answer.prompt], device=self._device),
                attention_mask=torch.ones(1, len(answer.prompt), dtype=torch.long, device=self._device),
                max_new_tokens=answer.request.max_tokens,
                do_sample=False,
                repetition_penalty=1.0,
                num_beams=beams,
                num_return_sequences=beams,
                length_penalty=0.0,
                early_stopping=True,
                eos_token_id=self._end_ids,
                pad_token_id=self._padding,
                output_scores=True,
                return_dict_in_generate=True,
            )
            rows = output.sequences[:, len(answer.prompt) :].tolist()
            answers = (list(takewhile(lambda token: token not in self._end_ids, row)) for row in rows)
            found.append(list(zip(answers, output.sequences_scores.tolist(), strict=True)))
        return found

    @property
    def _padding(self) -> int:
        return self._end_ids[0] if self._end_ids else 0

    def _decode(self, batch: Sequence[Answer], sampling: Sampling, **inputs: list[list[int]]) -> None:
        width = max(len(answer.prompt) for answer in batch)

        def take(so_far: Any, *_: Any, **__: Any) -> Any:
            done = [answer.add(token) for answer, token in zip(batch, so_far[:, -1].tolist(), strict=True)]
            return torch.tensor(done, device=so_far.device)

        drawing = (
            {"temperature": sampling.temperature, "top_p": sampling.top_p} if sampling.temperature else {}
        )
        # The engine penalises only the answer's tokens, so leave the prompt's alone here too.
        penalty = transformers.RepetitionPenaltyLogitsProcessor(float(sampling.repetition_penalty), width)
        forbidden = self._forbidden(batch, sampling)
        try:
            self._model.generate(
                **{name: torch.tensor(values, device=self._device) for name, values in inputs.items()},
                max_new_tokens=max(answer.request.max_tokens for answer in batch),
                do_sample=bool(drawing),
                repetition_penalty=1.0,
                no_repeat_ngram_size=sampling.unrepeated,
                logits_processor=transformers.LogitsProcessorList([penalty]),
                stopping_criteria=transformers.StoppingCriteriaList([take]),
                suppress_tokens=[run[0] for run in forbidden if len(run) == 1] or None,
                bad_words_ids=[run for run in forbidden if len(run) > 1] or None,
                pad_token_id=self._padding,
                **drawing,
            )
        except torch.OutOfMemoryError as error:
            raise ModelError(
                f"{self.name} ran out of GPU memory. Use a smaller model, or set OUTWRIGHT_BACKEND=engine."
            ) from error
