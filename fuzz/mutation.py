"""Changes by token and by line, so that most inputs get past the first syntax check."""

import re
from collections.abc import Iterable
from random import Random

_TOKEN = re.compile(r"\d+\.?\d*(?:[eE][-+]?\d+)?|\w+|\s+|.", re.S)
# fmt: off
_NUMBERS = (
    "0", "1", "2", "3", "-1", "-0", "0.5", "1.0", ".5", "1.", "007", "1e-9", "1e-320", "1e-400",
    "1e154", "1e308", "-1e308", "1e400", "1e99999", "1e", "0x10", "1_0", "1/3", "1/0", "100",
    "65536", "4294967296", "9" * 19, "9" * 400, "9" * 5000, "0." + "3" * 40, "nan", "inf", "-inf",
    "\N{SUPERSCRIPT TWO}", "\N{ARABIC-INDIC DIGIT THREE}",
)
_ODD = (
    *"()[]{}<>\"'`,;:|&!~=+-*/^%#@$?.\\ \t\n\r\0\x0c\x85\u2028\ufeff\u00df\u0130\U0001f600",
    "", '""', "()", "[]", "{}", "/*", "*/", "//", "&amp;", "&#0;", "<<", "any", "else", "null",
    "true", "false", "not", "and", "or", "previous.",
)
# fmt: on


class Mutator:
    def __init__(self, seeds: Iterable[str]) -> None:
        self._lines = sorted({line for seed in seeds for line in seed.splitlines(keepends=True)})
        tokens = {token for line in self._lines for token in _TOKEN.findall(line)}
        self._words = sorted(token for token in tokens if token.isidentifier())

    def mutate(self, text: str, random: Random) -> str:
        for _ in range(random.choice((1, 1, 1, 2, 3))):
            text = (self._by_line if random.random() < 0.3 else self._by_token)(text, random)
        return text

    def _by_line(self, text: str, random: Random) -> str:
        return _spliced(text.splitlines(keepends=True), random.choice(self._lines), random)

    def _by_token(self, text: str, random: Random) -> str:
        tokens = _TOKEN.findall(text)
        numbers = [i for i, token in enumerate(tokens) if token[0].isdigit()]
        words = [i for i, token in enumerate(tokens) if token.isidentifier()]
        move = random.random()
        if move < 0.3 and numbers:
            near = tokens[random.choice(numbers)]
            tokens[random.choice(numbers)] = random.choice((near, random.choice(_NUMBERS)))
        elif move < 0.6 and words:
            near = tokens[random.choice(words)]
            tokens[random.choice(words)] = random.choice((near, random.choice(self._words)))
        elif move < 0.67 and words:
            old = tokens[random.choice(words)]
            new = random.choice((old + random.choice(_ODD), old.swapcase(), random.choice(_ODD)))
            tokens = [new if token == old else token for token in tokens]
        else:
            new = random.choice(random.choice((_ODD, _NUMBERS, self._words)))
            return _spliced(tokens, new, random)
        return "".join(tokens)


def _spliced(parts: list[str], new: str, random: Random) -> str:
    """Drop, repeat, move or replace a run of parts, or insert `new`."""
    start = random.randint(0, len(parts))
    end = start + random.choice((1, 1, 1, 2, 3, 5, 9))
    run = parts[start:end]
    repeated = run * random.choice((2, 2, 2, 2, 3, 70, 1100))
    parts[start:end] = random.choice(([], [], repeated, [new], [new, *run], [new, *run]))
    if random.random() < 0.15:
        elsewhere = random.randint(0, len(parts))
        parts[elsewhere:elsewhere] = run
    return "".join(parts)
