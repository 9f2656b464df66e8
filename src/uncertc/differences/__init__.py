"""Comparing two versions of a model: what was changed, and how the answers moved."""

from typing import NamedTuple

from uncertc.differences.changes import Change
from uncertc.differences.moves import Comparison
from uncertc.runtime.errors import Diagnostic


class Difference(NamedTuple):
    changes: list[Change]
    answers: list[Comparison]
    tolerance: float
    warnings: tuple[Diagnostic, ...] = ()  # about the log and the answers, each once

    @property
    def moved(self) -> list[Comparison]:
        return [answer for answer in self.answers if answer.moved]
