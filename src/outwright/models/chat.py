"""Turning messages into a local model's tokens, without transformers."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import Any, NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from outwright.errors import ModelError
from outwright.models.protocol import Message

_PLAIN_TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}{{ m.role | title }}:\n{{ m.content }}\n\n{% endfor %}"
    "Assistant:\n\n"
)


class ChatFormat:
    """A tokenizer with its chat template, from `pretrained.describe`."""

    def __init__(self, tokenizer: Tokenizer, description: Mapping[str, Any]) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self._tokenizer = tokenizer
        self._special_tokens = description["special_tokens"]
        # Templates come with downloaded models, so they get the sandbox and names that transformers gives them.
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.globals |= {"raise_exception": _refuse, "strftime_now": date.today().strftime}
        environment.filters["tojson"] = lambda value, **options: json.dumps(value, **options)
        # These tags only mark the answer for training.
        source = re.sub(
            r"\{%(-?)\s*generation\s*(-?)%\}", r"{%\1 if true \2%}", description["template"] or ""
        )
        source = re.sub(r"\{%(-?)\s*endgeneration\s*(-?)%\}", r"{%\1 endif \2%}", source)
        self._template = environment.from_string(source or _PLAIN_TEMPLATE)
        added = tokenizer.get_added_tokens_decoder()
        controls = {id_: token.content for id_, token in added.items() if re.match(r"[<\[].", token.content)}
        self.control_ids = frozenset(controls)
        self._controls = re.compile("|".join(map(re.escape, controls.values())) or "(?!)")

    def encode(self, messages: Sequence[Message], prefill: str = "") -> list[int]:
        """The tokens that ask for an answer to `messages`, followed by those of `prefill`."""
        turns = [{"role": message.role, "content": self._defuse(message.content)} for message in messages]
        try:
            prompt = self._template.render(
                messages=turns, add_generation_prompt=True, enable_thinking=False, **self._special_tokens
            )
        except jinja2.TemplateError as error:
            raise ModelError(f"The model's chat template refused the request: {error}") from error
        return self.ids(prompt + self._defuse(prefill))

    def decode(self, ids: Sequence[int], after: Sequence[int] = ()) -> str:
        """The text of `ids`. Some tokenizers drop a first space unless they see the tokens it comes `after`."""
        lead = self._tokenizer.decode(list(after)).rstrip("\ufffd")
        return self._tokenizer.decode([*after, *ids])[len(lead) :].rstrip("\ufffd")

    def tokens(self, ids: Sequence[int]) -> list[str]:
        return [self._tokenizer.id_to_token(id_) or "" for id_ in ids]

    @cached_property
    def token_texts(self) -> list[str]:
        """The text of every token, by id."""
        return self._tokenizer.decode_batch([[id_] for id_ in range(self._tokenizer.get_vocab_size())])

    def count(self, text: str) -> int:
        return len(self.ids(text))

    def ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def plain_ids(self, text: str) -> list[int]:
        """The tokens of a user's text, none of which is a control token."""
        return self.ids(self._defuse(text))

    def _defuse(self, text: str) -> str:
        """Keep a control token that the user typed from acting as one."""
        return self._controls.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", text)


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)
