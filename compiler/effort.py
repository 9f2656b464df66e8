"""The work of exact arithmetic on a model's numbers, estimated before it is done."""

from collections.abc import Mapping
from fractions import Fraction

from uncertc.compiler.document import Node
from uncertc.runtime import limits
from uncertc.runtime.formulas import ONE, Formula, Number

_SHORT = 512  # bits. Work on shorter numbers is in proportion to their text


class Effort:
    """Reducing a sum or a product of two fractions costs about the product of their lengths."""

    def __init__(self, values: Mapping[str, Fraction]) -> None:
        self._values, self._spent = values, 0
        self._culprit: Node | None = None

    def spend(self, number: Number, node: Node) -> None:
        if isinstance(number, Formula):
            self._bits(number)
            if self._spent > limits.BIT_OPERATIONS:
                self._culprit = self._culprit or node  # so that it is one error
                message = (
                    "The fractions up to here are so long that they take more than the limit of "
                    f"{limits.BIT_OPERATIONS:,} operations on bits. Use smaller powers, or "
                    "rounded values."
                )
                raise self._culprit.error("too-large", message)

    def _bits(self, number: Number) -> int:
        """About how long it is, and rather too little than too much."""
        if not isinstance(number := self._known(number), Formula):
            return max(number.numerator.bit_length(), number.denominator.bit_length())
        lengths = list(map(self._bits, number.args))
        if number.op == "power":
            power = self._known(number.args[1])
            bits = 0 if isinstance(power, Formula) else (lengths[0] - 1) * abs(int(power))
            return bits if bits <= limits.NUMBER_BITS // 4 else 0  # a longer one is rounded
        if (longest := max(lengths, default=0)) > _SHORT:
            self._spent += longest * (sum(lengths) - longest)
        return longest

    def _known(self, number: Number) -> Number:
        if isinstance(number, Formula) and number.op == "parameter":
            return self._values.get(number.name, ONE)
        return number
