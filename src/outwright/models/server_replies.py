"""What a server sends back, whole or in pieces, and how its answer is told from its reasoning."""

import re
from dataclasses import dataclass
from typing import Any

_NAMES = r"(?:seed:)?(?:think|thinking|thought|reasoning)"
_OPEN = rf"<{_NAMES}>|\[THINK\]|<\|channel\|>analysis"
_CLOSE = rf"</{_NAMES}>|\[/THINK\]|<\|channel\|>final<\|message\|>"
_BLOCK = re.compile(rf"(?:{_OPEN}).*?(?:{_CLOSE}|\Z)", re.DOTALL)
_LONE_CLOSE = re.compile(_CLOSE)
_HALF_A_TAG = re.compile(r"(?:<\|channel\|>\w*|[<\[][/|:\w]{0,16})\Z")
_MUSING = re.compile(
    r"\s*(?:(?:Okay|Alright|Hmm|First), (?:so|let|I|the user|we)\b|We need to|The user|Let me think"
    r"|Thinking Process|嗯，|好的?，(?:我|用户)|首先，(?:我|用户))"
)
# Servers read these as control tokens even inside a message, unless something breaks them up.
_CONTROL = re.compile(r"<(?=[|｜]|/?[\w:]{1,30}\|?>)|\[(?=/?g?[A-Z_]{3,30}\])")


def defuse(text: str) -> str:
    return _CONTROL.sub("\\g<0>\u200b", text)


@dataclass(slots=True)
class Reply:
    content: str = ""
    finish_reason: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    reasoned_apart: bool = False
    """Whether reasoning came in a field of its own."""
    refusal: str = ""

    def add(self, piece: dict[str, Any]) -> None:
        """Take in a whole response, or one event of a stream."""
        for choice in (piece.get("choices") or ())[:1]:
            message = choice.get("delta") or choice.get("message") or {}
            content = message.get("content") or ""
            if isinstance(content, list):
                self.reasoned_apart |= any(part.get("type") == "thinking" for part in content)
                content = "".join(part["text"] for part in content if part.get("type") == "text")
            self.content += content.encode(errors="replace").decode()
            self.refusal += message.get("refusal") or ""
            self.reasoned_apart |= bool(message.get("reasoning_content") or message.get("reasoning"))
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
        if usage := piece.get("usage"):
            read = int(usage.get("prompt_tokens") or 0)
            cached = int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
            # Cached tokens should be part of the count, but some servers leave them out.
            self.prompt_tokens = (read + cached if cached > read else read) or None
            self.completion_tokens = int(usage.get("completion_tokens") or 0) or None
            self.reasoned_apart |= bool(
                (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
            )

    @property
    def truncated(self) -> bool:
        return self.finish_reason == "length"

    @property
    def marks_reasoning(self) -> bool:
        return self.reasoned_apart or bool(_BLOCK.search(self.content)) or self.has_lone_close

    @property
    def has_lone_close(self) -> bool:
        """Whether reasoning ends that never began, as when the chat template opens the block itself."""
        return bool(_LONE_CLOSE.search(_BLOCK.sub("", self.content)))

    @property
    def sounds_like_reasoning(self) -> bool:
        return bool(_MUSING.match(self.content))

    def answer(self, growing: bool = False) -> str:
        """The content without reasoning. While it is `growing`, what may become a tag is held back."""
        text = _LONE_CLOSE.split(_BLOCK.sub("", self.content))[-1]
        if growing:
            text = _HALF_A_TAG.sub("", text)
        return text.replace("<\u200b", "<").replace("[\u200b", "[").strip()
