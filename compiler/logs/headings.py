"""What the columns of a table mean to a model."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches
from functools import cached_property, partial
from typing import Literal, NamedTuple

from uncertc.compiler.document import Node, Placed, quoted
from uncertc.compiler.names import PREVIOUS, Names, fold, unknown
from uncertc.compiler.problems import Problems
from uncertc.runtime.errors import ModelError, Place, first_few

STEP = "step"
_NEAR = 0.75  # of difflib's ratio; lower, and most unrelated headers would earn a warning
_LISTED = 8


class Heading(NamedTuple):
    role: Literal["evidence", "parameter", "step", "previous", "id"]
    name: str  # in the model's own spelling

    def __str__(self) -> str:
        return PREVIOUS * (self.role == "previous") + self.name


class Headings:
    needed: Collection[str] = ("evidence", "previous")
    fate = "is ignored"  # of any other column

    def __init__(
        self, names: Names, parameters: Collection[str], inputs: Collection[str] = ()
    ) -> None:
        """Each of `inputs` may also be given for the step before, as `previous.Action`."""
        self.names, self.parameters, self.inputs = names, parameters, inputs

    def find(self, text: str) -> Heading | None:
        if text in self.parameters and text not in self.names.exact:
            return Heading("parameter", text)
        if (found := self.names.find(text)) is not None and (
            text != STEP or text in self.names.exact
        ):
            return Heading("evidence", self.names.names[found])
        if (folded := fold(text)) == STEP:
            return Heading("step", STEP)
        if folded.startswith(PREVIOUS):
            found = self.names.find(text.strip()[len(PREVIOUS) :])
            if found is not None and self.names.names[found] in self.inputs:
                return Heading("previous", self.names.names[found])
        return None

    def index(self, node: Node) -> Heading:
        if (heading := self.find(node.value)) is None:
            raise unknown(node, node.value, "a name that a step can have", self.spellings)
        return heading

    def knows(self, text: str) -> bool:
        return self.find(text) is not None

    @property
    def spellings(self) -> list[str]:
        earlier = (PREVIOUS + name for name in self.inputs)
        return [*self.names.names, *earlier, STEP, *self.parameters]

    def match(
        self, header: Sequence[str], place: Callable[[int], Place], problems: Problems
    ) -> dict[Heading, int]:
        """The position of each column that means something. At least one must be `needed`."""
        found: dict[Heading, int] = {}
        near = None
        for position, text in enumerate(header):
            node = Placed(text, partial(place, position))
            if (heading := self.find(text)) is None:
                if (meant := self._meant(node)) is not None:
                    message = f"The column {quoted(text)} is not in the model, and {self.fate}."
                    problems.warn(node.error("ignored-column", message, suggestion=meant))
                    near = near or meant
            elif found.setdefault(heading, position) != position:
                message = f"Columns {found[heading] + 1} and {position + 1} are both {heading}."
                problems.add(node.error("bad-table", message))
        if not any(heading.role in self.needed for heading in found):
            raise self.none_known(Placed("", partial(place, 0) if header else Place), near)
        problems.stop_if_any()
        return found

    def none_known(self, node: Node, near: str | None = None) -> ModelError:
        listed = first_few(self.names.names, _LISTED)
        message = f"No column is named after anything that takes evidence: {listed}."
        return node.error("bad-table", message, suggestion=near)

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(map(fold, self.names.names))

    @cached_property
    def _by_fold(self) -> dict[str, str]:
        return {fold(name): name for name in reversed(self.spellings)}

    def _meant(self, node: Node) -> str | None:
        """The name that this nearly is, or starts with, as in `Speed (m/s)`."""
        text = fold(node.value)[:200]
        if self._namesakes[text] > 1:
            self.names.index(node)  # raises, with the names that it could mean
        by_fold = self._by_fold
        close = get_close_matches(text, by_fold, 1, _NEAR) or [
            name for name in by_fold if text.startswith(name) and not text[len(name)].isalnum()
        ]
        return by_fold[close[0]] if close else None
