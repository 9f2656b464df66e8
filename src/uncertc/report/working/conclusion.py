"""An answer as the last step of a derivation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from uncertc.answer import Answer
from uncertc.report.terminal.numbers import mean_digits, value_cells
from uncertc.report.working.atoms import SHOWN_SIDE, Figure, figure
from uncertc.runtime.answers import Interval, Policy, numbers_in
from uncertc.runtime.derivation.notation import WHOLE_TERMS, Mark, Math, Matrix, Row, joined, math
from uncertc.runtime.derivation.steps import Block, each, ends, equation, grid, say
from uncertc.runtime.errors import first_few
from uncertc.runtime.sensitivity.questions import Crossings, Ranking
from uncertc.runtime.steps import Steps

WHOLE_ROWS = 60


def remarks(answer: Answer) -> Iterator[Block]:
    """What has to be said beside the value."""
    if run := answer.sampling:
        sampler = f"{'guided ' * run.guided}{run.sampler}"
        yield say(
            f"An estimate from {run.samples:,} samples ({sampler}; seed {run.seed}). "
            "± is one standard error."
        )
    if answer.unknown:
        yield say("Unknown, and taken as 0: ", joined(", ", answer.unknown), ".")
    if answer.definitions:
        yield say("The longer parts have names:")
        yield from each(answer.definitions, lambda pair: equation(*pair), "definitions")
    if relations := answer.valid_when:
        yield say("Valid when ", joined(" and ", relations), ".")


def result(answer: Answer, name: str) -> list[Block]:
    """Its tables first, so that the last line has its main figure."""
    return list(_Writer(answer).blocks(name, answer.value, answer.stderr))


class _Writer:
    def __init__(self, answer: Answer) -> None:
        self.answer = answer

    def blocks(self, name: str, value: Any, error: Any) -> Iterator[Block]:
        if isinstance(value, Steps):
            yield self._steps(name, value, error)
        elif isinstance(value, Policy) and not value.knows:
            yield equation(name, *value.values())
        elif isinstance(value, Policy):
            cases = list(zip(value.cases, value.values(), strict=True))
            yield grid([*value.knows, name], cases, lambda case: [*case[0], case[1]], WHOLE_ROWS)
        elif isinstance(value, Crossings):
            places = joined(", ", value, lambda x: self._value(x, None))
            yield equation(
                *[name] * bool(name), Row((Mark("{"), places, Mark("}"))) if value else math("∅")
            )
        elif isinstance(value, Ranking) and not value:
            yield say("There are none.")
        elif isinstance(value, list):
            rows = [(f"{i}.", members) for i, members in enumerate(value, 1)]
            table = grid(["", name], rows, lambda row: [row[0], _set(row[1])], WHOLE_ROWS)
            yield table if rows else say("There are none.")
        elif (
            not isinstance(value, dict)
            or isinstance(value, Interval)
            or (name and _is_short(value) and not isinstance(value, Ranking))
        ):
            yield equation(*[name] * bool(name), self._value(value, error))
        else:
            yield from self._mapping(name, value, error or {})

    def _mapping(self, name: str, value: dict[str, Any], error: Any) -> Iterator[Block]:
        keys, items = list(value), list(value.values())
        if all(map(_is_single, items)) or all(isinstance(v, dict) and _is_flat(v) for v in items):
            row = lambda key: [key, self._value(value[key], error.get(key))]  # noqa: E731
            yield grid(["", name], keys, row, WHOLE_ROWS)
        elif all(isinstance(v, Sequence) and not isinstance(v, str | Steps) for v in items):
            steps = range(len(items[0]))
            yield grid(["step", *keys], steps, lambda t: [t + 1, *(v[t] for v in items)])
        else:
            keys.sort(key=lambda key: _is_single(value[key]))
            first, last = ends(len(keys), WHOLE_ROWS)
            for i in (*first, *last):
                if last and i == last.start:
                    yield say(f"… {i - len(first):,} more parts; solve --json has them all")
                yield from self.blocks(keys[i], value[keys[i]], error.get(keys[i]))

    def _steps(self, name: str, value: Steps, error: Steps | None) -> Block:
        def cell(key: str, t: int) -> Math:
            entry, spread = value.arrays[key][t : t + 1].tolist()[0], error and error[t][key]
            if key == "mean" and "variance" in value.arrays and type(entry) is float and not spread:
                digits = mean_digits(entry, value.arrays["variance"][t])
                return Figure(value_cells(entry, entry, None, digits)[0])
            return self._value(entry, spread)

        def row(t: int) -> list[Math]:
            return [value.first + t, *(cell(key, t) for key in value.arrays)]

        names = first_few(self.answer.components, SHOWN_SIDE)
        header = [f"{key} of {names}" if names else key for key in value.arrays]
        return grid([f"{name} at step" if name else "step", *header], range(len(value)), row)

    def _value(self, value: Any, error: Any) -> Math:
        if value is None:
            return "no derivative"
        if isinstance(value, str | bool):
            return value
        if isinstance(value, Interval):
            return math("[{}, {}]", *(self._value(value[k], error and error[k]) for k in value))
        if isinstance(value, dict):
            entry = lambda k: math("{}: {}", k, self._value(value[k], error and error[k]))  # noqa: E731
            return Row((Mark("{"), joined(", ", list(value), entry), Mark("}")))
        if isinstance(value, list):
            corner = value[: SHOWN_SIDE + 1]  # one more than is shown says that it goes on
            cells = [self._value(v, error and error[i]) for i, v in enumerate(corner)]
            return Matrix([[row[0] for row in c.rows] if type(c) is Matrix else [c] for c in cells])
        if not isinstance(value, float):
            return figure(value, whole=True)
        shown, spread = value_cells(value, value, error)
        return math("{} ± {}", Figure(shown), Figure(spread[2:])) if spread else Figure(shown)


def _set(members: Sequence[str]) -> Math:
    return Row((Mark("{"), joined(", ", members), Mark("}")))


def _is_single(value: Any) -> bool:
    return isinstance(value, str | Interval) or not isinstance(value, Mapping | Sequence)


def _is_flat(value: dict[str, Any]) -> bool:
    return not isinstance(value, Policy) and all(map(_is_single, value.values()))


def _is_short(value: dict[str, Any]) -> bool:
    """Whether it reads well on one line."""
    if not _is_flat(value) or len(value) > WHOLE_TERMS or any("," in key for key in value):
        return False
    numbers = numbers_in(value)
    formulas = [n for n in numbers if getattr(n, "free_symbols", None)]
    return len(numbers) >= len(value) and len(formulas) <= 1
