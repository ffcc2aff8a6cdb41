"""Generating with transformers: on a GPU, or where the engine lacks the architecture."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from outwright.errors import ModelError
from outwright.models.hub import model_folder
from outwright.models.local import Answer, LocalGenerator
from outwright.models.pretrained import describe, load_causal_model, load_tokenizer
from outwright.models.protocol import Sampling


class TransformersGenerator(LocalGenerator):
    def __init__(self, name: str) -> None:
        folder = model_folder(name)
        self._device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        try:
            # On a CPU, bfloat16 reads a prompt several times more slowly than float32.
            self._model = load_causal_model(folder, torch.float32 if self._device.type == "cpu" else "auto")
            self._model.to(self._device)
            tokenizer = load_tokenizer(folder)
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(f"Can't load {name} as a language model: {str(error)[:300]}") from error
        super().__init__(name, tokenizer.backend_tokenizer, describe(folder, self._model, tokenizer))

    def reseed(self, seed: int) -> None:
        torch.manual_seed(seed)

    def _run(self, batch: Sequence[Answer], sampling: Sampling) -> None:
        width = max(len(answer.prompt) for answer in batch)
        padding = self._end_ids[0] if self._end_ids else 0
        ids = [[padding] * (width - len(answer.prompt)) + answer.prompt for answer in batch]
        mask = [[0] * (width - len(answer.prompt)) + [1] * len(answer.prompt) for answer in batch]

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
                input_ids=torch.tensor(ids, device=self._device),
                attention_mask=torch.tensor(mask, device=self._device),
                max_new_tokens=max(answer.request.max_tokens for answer in batch),
                do_sample=bool(drawing),
                repetition_penalty=1.0,
                logits_processor=transformers.LogitsProcessorList([penalty]),
                stopping_criteria=transformers.StoppingCriteriaList([take]),
                suppress_tokens=[run[0] for run in forbidden if len(run) == 1] or None,
                bad_words_ids=[run for run in forbidden if len(run) > 1] or None,
                pad_token_id=padding,
                **drawing,
            )
        except torch.OutOfMemoryError as error:
            raise ModelError(
                f"{self.name} ran out of GPU memory. Use a smaller model, or set OUTWRIGHT_BACKEND=engine."
            ) from error
