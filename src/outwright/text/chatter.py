"""What a chat model says around its answer, or in place of one.

The patterns are narrow, since a sentence of the user's text that matched one would be lost.
"""

import regex

_WORK = r"(?:paragraph|passage|scene|part|section|text|draft|version|story|article|report|continuation|outline|word)s?"
_ASSENT = (
    r"(?:sure|certainly|of course|okay|absolutely|klar|natürlich|gerne?|¡?claro|¡?por supuesto|bien sûr ?)(?: thing)?"
    r"(?:!|[,.](?= here| hier| aquí| voici| i\b|$))|(?:好的|当然可以|当然)[，！。](?=以下|下面|这是|$)"
)
_HANDOVER = (
    r"(?:here(?:['’]s| is| are)|below is|i['’]d be happy to)\b(?! (?:where|how|why|what)\b)"
    rf"[^.!?:\n]{{0,60}}\b{_WORK}\b[^.!?:\n]{{0,120}}(?:[.:!]|$)|here you go[.:!]"
    r"|(?:hier (?:ist|sind|kommt)|aquí (?:tienes|está|va)|voici) [^.!?:\n]{0,80}:"
    r"|(?:以下|下面|这)是[^。：\n]{0,40}(?:：|(?:段落|正文|文章|内容)。)"
)
_PREAMBLE = regex.compile(rf"^(?:{_ASSENT})?\s*(?:{_HANDOVER})?\s*", regex.I)
_OFFER = (
    r"(?:please |just )?let me know\b|feel free to (?:ask|let me)"
    r"|(?:i )?hope (?:this|that|it) (?:helps|meets|works|fits)"
    rf"|i hope (?:this {_WORK}|you (?:like|enjoy))|would you like (?:me|any|more)|(?:do you )?want me to"
    r"|(?:shall|should) i (?:continue|go on|keep going)|is there anything else"
    r"|if you(?:['’]d| would| need| want)[^.]*(?:let me know|\bi can\b|just ask)"
    r"|(?:sag|gib|lass) (?:mir|es mich) [^.]*(?:bescheid|wissen)|soll ich (?:weiter|fortfahren)"
    r"|avísame si|¿quieres que (?:siga|continúe)|n['’]hésite[zs]? pas à me|dis-moi si"
    r"|希望(?:这段|这篇|以上|对[你您]|[你您]喜欢)|如果?[你您]?还?(?:有|需要?)[^。]*(?:告诉我|我可以)|需要我[^。]*吗"
)
_ASIDE = (
    rf"note: [^.]*\b(?:{_WORK}|i)\b|word count|to be continued|the end\W*$|[(\[（].*(?:words|字)\W*$"
    r"|this (?:paragraph|scene|version|draft) (?:shows|sets|follows|captures|conveys|maintains|keeps)\b"
)
_REFUSAL = (
    r"(?:(?:i['’]m |i am )?sorry|i apologi[sz]e)?[,. ]*(?:but )?"
    r"(?:as an ai\b|i(?: can['’]?t| cannot|['’]m (?:unable|not able) to| am unable to| won['’]t) "
    r"(?:help with|help you with|assist|comply|fulfil|provide that|write that|generate))"
    r"|(?:很?抱歉|对不起)，我(?:无法|不能)(?:帮助|提供|协助|满足)"
)
_OFFER_START = regex.compile(_OFFER, regex.I)
_CHATTER = regex.compile(f"{_OFFER}|{_ASIDE}|{_REFUSAL}", regex.I)


def without_preamble(answer: str) -> str:
    """`answer` without an opening such as "Sure! Here is the paragraph:"."""
    return _PREAMBLE.sub("", answer)


def is_offer(sentence: str) -> bool:
    """Whether `sentence` offers more help."""
    return _OFFER_START.match(sentence) is not None


def is_chatter(sentence: str) -> bool:
    """Whether `sentence` is an offer of help, a remark on the answer, or a refusal."""
    return _CHATTER.match(sentence) is not None
