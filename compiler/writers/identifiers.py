"""New names for those that a format cannot spell."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from uncertc.compiler.names import fold

_WORDS = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "+": "plus", "-": "minus", "%": "percent"}
_SIGN = re.compile(r"[<>]=?|[+%]|(?<!\w)-(?=[\d.])")


class Namer:
    """Makes ASCII identifiers that fit, and that differ from `taken` and from each other."""

    def __init__(self, taken: Iterable[str], fits: Callable[[str], object], prefix: str) -> None:
        self._taken, self._fits, self._prefix = set(map(fold, taken)), fits, prefix
        self._tries: dict[str, int] = {}

    def like(self, name: str) -> str:
        new = stem = _identifier(name, self._prefix)
        while fold(new) in self._taken or not self._fits(new):
            self._tries[stem] = self._tries.get(stem, 1) + 1
            new = f"{stem}_{self._tries[stem]}"
        self._taken.add(fold(new))
        return new


def respelt(names: Sequence[str], fits: Callable[[str], object], prefix: str) -> list[str]:
    """Each name that fits, and in place of any other a distinct ASCII identifier like it."""
    kept = {name for name in names if fits(name)}
    namer, found = Namer(kept, fits, prefix), []
    for name in names:
        found.append(name if name in kept else namer.like(name))
        kept.discard(name)  # a utility may have the name of a variable
    return found


def _identifier(name: str, prefix: str) -> str:
    worded = _SIGN.sub(lambda sign: f" {_WORDS[sign[0]]} ", name)
    bare = "".join(c for c in unicodedata.normalize("NFKD", worded) if not unicodedata.combining(c))
    joined = "_".join(re.findall("[A-Za-z0-9]+", bare))
    return joined if joined[:1].isalpha() else prefix + joined
