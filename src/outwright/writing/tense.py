"""Putting a story's points in the past tense.

Outlines are written in the present, and a small model follows a point's tense whatever it is told.
"""

import regex

from outwright.text.lexicon import common_words

_IRREGULAR = dict(
    pair.split(":")
    for pair in """is:was are:were has:had does:did goes:went awakes:awoke becomes:became begins:began
    bites:bit blows:blew breaks:broke brings:brought builds:built buys:bought catches:caught chooses:chose
    comes:came cuts:cut digs:dug draws:drew drinks:drank drives:drove eats:ate falls:fell feeds:fed feels:felt
    fights:fought finds:found flees:fled flies:flew forgets:forgot forgives:forgave gets:got gives:gave
    grows:grew hangs:hung hears:heard hides:hid hits:hit holds:held keeps:kept kneels:knelt knows:knew
    lays:laid leads:led leaves:left lets:let lies:lay lights:lit loses:lost makes:made means:meant meets:met
    pays:paid puts:put quits:quit reads:read rides:rode rings:rang rises:rose runs:ran says:said sees:saw
    seeks:sought sells:sold sends:sent sets:set shakes:shook shoots:shot shuts:shut sings:sang sinks:sank
    sits:sat sleeps:slept speaks:spoke spends:spent stands:stood steals:stole strikes:struck swears:swore
    swims:swam takes:took teaches:taught tears:tore tells:told thinks:thought throws:threw
    understands:understood wakes:woke wears:wore weeps:wept wins:won withdraws:withdrew writes:wrote
    can:could cannot:couldn't will:would""".split()
)
_WORD = regex.compile(r"\b(\p{Ll}+s|are|can|cannot|will)\b(?!['’])")
_PRONOUN_BEFORE = regex.compile(
    r"(?r)\b(?:[Hh]e|[Ss]he|[Ii]t|who|which|narrator|man|woman|girl|boy)(?: (?:then|now|also|never|still|\w+ly))? \Z"
)
_BEFORE_A_NOUN = regex.compile(
    r"(?r)(?:\b(?:an?|the|his|her|their|its|of|in|on|at|to|for|with|from|by|many|some|two|three|own)|['’]s) \Z",
    regex.I,
)
_AFTER_A_VERB = regex.compile(
    r" (?:an?|the|his|her|him|them|their|its|it|to|up|out|back|over|into|he|she|himself|herself|\p{Lu}\w+)\b"
)
_JOINED = regex.compile(r"(?r)(?:,| and| but| then) \Z")
_PAST_VERB = regex.compile(rf"\b(?:\w+ed|{'|'.join(_IRREGULAR.values())})\b")
_NAME_BEFORE = regex.compile(r"(?r)(?:^|\b\p{Lu}\p{Ll}+ )\Z")
_ALWAYS_VERBS = ("is", "are", "has", "does", "cannot")


def in_past_tense(point: str) -> str:
    """`point` with the verbs changed that are clearly verbs. A doubtful word stays as it is."""

    has_verb = False

    def changed(word: regex.Match[str]) -> str:
        nonlocal has_verb
        before, after = point[: word.start()], point[word.end() :]
        if word[0] in _ALWAYS_VERBS:
            is_verb = True
        elif _PRONOUN_BEFORE.match(before) or _NAME_BEFORE.match(before):
            is_verb = not before.endswith(("His ", "Her ", "Their ", "The ", "A ", "Two "))
        elif word[0] in ("can", "will") or _BEFORE_A_NOUN.match(before):
            is_verb = False
        elif _JOINED.match(before):
            is_verb = bool(
                _AFTER_A_VERB.match(after) or (word[0] in _IRREGULAR and regex.match(" (?!and|or)", after))
            )
        else:
            # Once a verb has come, a word in -s is far more often its plural object.
            is_verb = not has_verb and not _PAST_VERB.search(before) and bool(_AFTER_A_VERB.match(after))
        past = _past(word[0]) if is_verb else word[0]
        has_verb |= past != word[0]
        return past

    return _WORD.sub(changed, point)


def _past(verb: str) -> str:
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    stem = verb[:-1]
    if len(stem) < 3 or stem.endswith(("s", "u", "i")) or verb == "was":
        return verb
    forms = [f"{stem}d"] if stem.endswith("e") else [f"{stem}{stem[-1]}ed", f"{stem}ed"]
    return next((form for form in forms if form in common_words()), verb)
