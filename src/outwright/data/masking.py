"""Hiding e-mail addresses and phone numbers. Names and street addresses are not found."""

from collections import Counter

import regex

_EMAIL = regex.compile(
    r"[\p{Latin}\d][\p{Latin}\d._%+'\\-]{0,63}+@(?:[\p{Latin}\d-]{1,63}+\.){1,8}\p{Latin}{2,24}+"
)
_GAP = r"[ \u00a0.\u2010-\u2013-]"
_PHONE_FORMS = {
    "with a country code": rf"\+[1-9](?:{_GAP}?\(?\d\)?){{7,14}}",
    "North American": rf"(?:1{_GAP})?[2-9]\d\d(?P<gap>{_GAP})\d{{3}}(?P=gap)\d{{4}}",
    "with a bracketed area code": rf"(?:1{_GAP})?\(\d{{2,5}}\){_GAP}?\d{{3,4}}{_GAP}?\d{{4}}",
    "with a trunk 0": rf"(?!\d\d[./-]\d\d[./-]\d{{4}})0[1-9]\d{{0,3}}(?:{_GAP}|/|\d)(?:{_GAP}?\d){{6,8}}",
    "Chinese mobile": rf"1[3-9]\d{_GAP}?\d{{4}}{_GAP}?\d{{4}}",
}
_IN_ANOTHER_NUMBER = r"[\dA-Za-z$€£¥/=]|\d[.,-]|ISBN(?:-1[03])?:? ?"
_PHONE = regex.compile(rf"(?<!{_IN_ANOTHER_NUMBER})(?:{'|'.join(_PHONE_FORMS.values())})(?!\d|[.,-]\d)")
_LEAST_DIGITS = 9


def mask(text: str, counts: Counter[str] | None = None) -> str:
    """`text` with [EMAIL] and [PHONE] in their places, each added to `counts`."""
    counts = Counter() if counts is None else counts

    def phone(found: regex.Match[str]) -> str:
        if sum(map(str.isdigit, found[0])) < _LEAST_DIGITS or regex.fullmatch(r"\+?\d+\.\d+", found[0]):
            return found[0]
        counts["phone numbers masked"] += 1
        return "[PHONE]"

    if "@" in text:
        text, emails = _EMAIL.subn("[EMAIL]", text)
        counts["e-mail addresses masked"] += emails
    return _PHONE.sub(phone, text)
