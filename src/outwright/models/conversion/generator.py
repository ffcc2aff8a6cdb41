"""Converting a language model, and checking that the result still predicts as the original does."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import torch

from outwright.models.chat import ChatFormat
from outwright.models.conversion.export import UnsupportedError, export
from outwright.models.conversion.samples import CALIBRATION, CHECK
from outwright.models.conversion.smoothing import smooth
from outwright.models.hub import base_folder
from outwright.models.pretrained import describe, load_model, load_tokenizer

LOSS_TOLERANCE = 0.1
TOKEN_TOLERANCE = 4.0
"""One ruined prediction garbles a sentence, yet hardly moves the mean."""
_Trial = tuple[Any, Callable[[str], Sequence[float]]]
"""A model's loss at each token of a sample, and what gives a conversion's log-probabilities for the same."""


@torch.no_grad()
def convert_generator(source: Path, target: Path) -> dict[str, Any]:
    model, tokenizer = load_model(source, torch.float32), load_tokenizer(source)
    description = describe(source, model, tokenizer)
    chat, context = ChatFormat(tokenizer.backend_tokenizer, description), description["context"]
    if description["encoder_decoder"]:
        float_losses, score = _seq2seq_trial(model, tokenizer, context)
    else:
        float_losses, score = _causal_trial(model, chat, context)
        smooth(model, chat.encode(CALIBRATION)[:context])
    for precision in ("int8", "float32"):
        if precision == "float32":
            model = load_model(source, torch.float32)
        export(model, base_folder(source), target, precision)
        del model
        losses = -torch.tensor(score(str(target)))
        loss, float_loss = float(losses.mean()), float(float_losses.mean())
        if abs(loss - float_loss) <= LOSS_TOLERANCE and (losses - float_losses).max() <= TOKEN_TOLERANCE:
            tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"))
            note = None if precision == "int8" else "int8 changed its predictions, so it runs in float."
            return description | {
                "precision": precision,
                "loss": loss,
                "float_loss": float_loss,
                "note": note,
            }
    raise UnsupportedError(f"its loss on the engine is {loss:.2f}, against {float_loss:.2f} in transformers")


def _losses(logits: Any, labels: Sequence[int]) -> Any:
    return torch.nn.functional.cross_entropy(logits, torch.tensor(labels), reduction="none")


def _causal_trial(model: Any, chat: ChatFormat, context: int | None) -> _Trial:
    check = chat.encode(CHECK)[:context]
    # What follows the first token is never asked for, and int8 often misjudges it.
    return (
        _losses(model(torch.tensor([check])).logits[0, 1:-1], check[2:]),
        lambda folder: ctranslate2.Generator(folder).score_batch([chat.tokens(check)])[0].log_probs[1:],
    )


def _seq2seq_trial(model: Any, tokenizer: Any, context: int | None) -> _Trial:
    asked, answer = (tokenizer(message.content)["input_ids"] for message in CHECK[-2:])
    # The engine adds the answer's end token itself.
    asked, answer = asked[:context], answer[:-1][: context and context - 1]
    pair = [[tokenizer.convert_ids_to_tokens(ids)] for ids in (asked, answer)]
    labels = [*answer, tokenizer.eos_token_id]
    return (
        _losses(model(torch.tensor([asked]), labels=torch.tensor([labels])).logits[0], labels),
        lambda folder: ctranslate2.Translator(folder).score_batch(*pair)[0].log_probs,
    )
