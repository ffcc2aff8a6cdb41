"""An endless, seeded run of changed inputs."""

import random
import re
import time
from dataclasses import dataclass

from outwright.errors import OutwrightError

ODD = [
    *"\n \t\r\0\x1c\x85\xa0\xad\u2028\u3000\ufeff#*_`\\<>[]{}&\"'|:.-²٣①Ⅳ一İß😀。",
    *(
        "\n\n",
        "    ",
        "&#0;",
        "&#55296;",
        "&#1114112;",
        "\\ud800",
        "\\u0000",
        "-->",
        "<!--",
        "null",
        "[]",
        "../",
    ),
]
NUMBERS = ["0", "1", "2", "9", "-1", "99", "700", "1e999", "0.0001", "²", "٣", "9" * 12, "9" * 5000, ""]
_TOKEN = re.compile(rb"<[^<>]*>|\"[^\"\n]*\"|[\w\x80-\xff]+|.", re.DOTALL)
_LONGEST = 30_000


@dataclass(frozen=True)
class Attempt:
    data: bytes
    was_read: bool
    error: Exception | None
    """Anything raised that is not one of our own errors."""
    seconds: float


def mutate(data, donor, chance):
    """`data` with a few of its tags, words or lines dropped, repeated, replaced or taken from `donor`."""
    for _ in range(chance.choice([1, 1, 2, 4])):
        split = _TOKEN.findall if chance.random() < 0.75 else lambda text: text.splitlines(keepends=True)
        pieces, others = split(data) or [b""], split(donor)
        start, other = chance.randrange(len(pieces)), chance.randrange(len(others))
        end = start + chance.choice([0, 1, 1, 2, 3, 12])
        numbers = [i for i, piece in enumerate(pieces) if re.search(rb"\d", piece)]
        match chance.randrange(12):
            case 0 | 1:
                new = []
            case 2 | 3:
                new = pieces[start:end] * chance.choice([2, 2, 3, 5, 40, 3000])
            case 4 | 5 | 6:
                new = others[other : other + chance.choice([1, 2, 8])]
            case 7 | 8 if numbers:
                start = chance.choice(numbers)
                end, new = (
                    start + 1,
                    [re.sub(rb"\d+", chance.choice(NUMBERS).encode(), pieces[start], count=1)],
                )
            case 9:
                new = [bytes(b if chance.random() < 0.8 else chance.randrange(256) for b in pieces[start])]
                end = start + 1
            case _:
                new = [chance.choice(ODD).encode()]
        data = b"".join([*pieces[:start], b"".join(new)[:_LONGEST], *pieces[end:]])
    return data


def attempts(target, seed):
    """Each attempt in turn. Short inputs that were read join the pool, so changes pile up."""
    chance, pool = random.Random(seed), list(target.seeds)
    while True:
        base = chance.choice(pool if chance.random() < 0.7 else target.seeds)
        changed = mutate(base, chance.choice(target.seeds), chance)
        data, started, was_read, error = target.pack(changed), time.process_time(), False, None
        try:
            target.check(data)
            was_read = True
        except OutwrightError:
            pass
        except Exception as raised:
            error = raised
        if was_read and len(changed) < 2 * max(map(len, target.seeds)):
            pool = [*pool[-200:], changed]
        yield Attempt(data, was_read, error, time.process_time() - started)
