"""The number of steps with which `predict` ends, for every kind that has steps."""

from collections.abc import Sequence

from uncertc.compiler.document import Node
from uncertc.compiler.grammar import Syntax
from uncertc.runtime import limits


def steps_ahead(node: Node, items: Sequence[Syntax]) -> int:
    text = items[-1].text if len(items) > 1 and items[-1].kind == "NAME" else ""
    if not (digits := text.lstrip("0")).isdecimal() or not text.isascii():
        message = "predict ends with a whole number of steps, at least 1, as in predict(*, 3)."
        raise node.error("bad-query", message, items[-1].at if items else 0)
    if len(digits) > len(str(limits.STEPS)) or int(digits) > limits.STEPS:
        message = f"This is more than the limit of {limits.STEPS:,} steps."
        raise node.error("too-large", message, items[-1].at)
    return int(digits)
