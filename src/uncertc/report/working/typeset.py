"""What LaTeX and MathML share: numbers as typeset mathematics, and where a line may break."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from uncertc.report.terminal.numbers import formula
from uncertc.report.working import text
from uncertc.report.working.atoms import (
    KEPT_FIGURES,
    OPENING,
    SPACE,
    Atom,
    Cases,
    Figure,
    atoms,
    bracketed,
    depths,
    operand,
)
from uncertc.runtime.derivation.notation import Mark, Math, Quotient, Row, Script, math, strung

WIDEST_FRACTION = 48  # characters; a wider one is written with a slash, so that it can break
WIDEST_CASE, MOST_CASES = 56, 12  # larger pieces run on as text, so that they can break
SIGN = Mark("-")  # a minus that belongs to what follows it
_BEFORE_SIGNS = OPENING | {*"+−×·/=≈≠<>≤≥,:;", "and", "or", "if"}
_BREAKS = frozenset("+−×=≈,∧∨/ ")
_RELATIONS = {"==": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
_FUNCTIONS = {"log": "ln", "Max": "max", "Min": "min"}
_CONSTANTS = {"pi": "π", "E": "e", "oo": "∞"}


class Root(NamedTuple):
    of: Math


def laid_out(tree: Math) -> list[Atom]:
    """Atoms without figures, and with only the spaces that a typesetter would not put in itself."""
    run, before = _without_figures(tree), Mark("(")
    for i, atom in enumerate(run):
        if atom == Mark("−") and type(before) is Mark and before.text in _BEFORE_SIGNS:
            run[i] = SIGN
        before = before if atom == SPACE else atom
    return [a for i, a in enumerate(run) if a != SPACE or _parts_words(run[max(i - 1, 0) : i + 2])]


def _parts_words(three: Sequence[Atom]) -> bool:
    marks = [atom.text for atom in three if type(atom) is Mark]
    words = any(isinstance(atom, str) for atom in three) or any(m[1:].isalpha() for m in marks)
    return ";" in marks or (words and all(m[0].isalnum() or m in " ()[]-" for m in marks))


def _without_figures(tree: Math) -> list[Atom]:
    found: list[Atom] = []
    for atom in atoms(tree):
        if type(atom) is Figure:
            found += _set(atom)
        elif type(atom) is Quotient and max(map(text.length, atom)) > WIDEST_FRACTION:
            top, bottom = Row(tuple(operand(atom.top, "+−"))), Row(tuple(operand(atom.bottom)))
            found += [*_without_figures(top), Mark("/"), *_without_figures(bottom)]
        else:
            found.append(atom)
    return found


@lru_cache(KEPT_FIGURES)
def _set(number: Figure) -> tuple[Atom, ...]:
    tree = _decimal(number.text) if number.exact is None else _formula(number.exact)
    return tuple(_without_figures(tree))


def base_of(script: Script) -> Math:
    """With brackets where a power would otherwise seem to belong to its last part."""
    if script.above is None:
        return script.base
    run = operand(script.base)
    return Row(tuple(bracketed(run) if type(run[0]) is Figure and "e" in run[0].text[1:] else run))


def phrases(run: Sequence[Atom], widest: int) -> list[list[Atom]]:
    """Pieces that a line may break between: at outer operators, or at any in a wide piece."""

    def split(part: Sequence[Atom], anywhere: bool) -> list[list[Atom]]:
        pieces: list[list[Atom]] = [[]]
        breaks = _BREAKS | set(")·" * anywhere)
        for atom, depth in zip(part, depths(part), strict=True):
            pieces[-1].append(atom)
            if type(atom) is Mark and atom.text in breaks and (anywhere or not depth):
                pieces.append([])
        return [piece for piece in pieces if piece]

    return [
        short
        for piece in split(run, False)
        for short in (split(piece, True) if text.length(Row(tuple(piece))) > widest else [piece])
    ]


def _decimal(digits: str) -> Math:
    if digits.startswith("-"):
        return Row((Mark("−"), *atoms(_decimal(digits[1:]))))
    mantissa, _, exponent = digits.partition("e")
    if not exponent:
        return Mark("∞" if digits == "inf" else digits)
    return math("{}·10^{}", Mark(mantissa), _decimal(str(int(exponent))))


def _formula(e: Any) -> Math:
    if e.is_Piecewise and len(e.args) <= MOST_CASES:
        rows = _cases(e)
        if all(text.length(Row(row)) <= WIDEST_CASE for row in rows):
            return Cases(rows)
    return _expression(e)


def _expression(e: Any) -> Math:
    import sympy

    if e.is_Symbol:
        return Mark(e.name) if len(e.name) == 1 and e.name.isalpha() else e.name
    if e.is_Add:
        first, *rest = e.as_ordered_terms()
        if len(rest) == 1 and _is_negative(first) and not _is_negative(rest[0]):
            first, rest = rest[0], [first]  # 1 − b, whichever order this sympy prefers
        items = [*atoms(_expression(first))]
        for term in rest:
            negative = _is_negative(term)
            items += math(" − " if negative else " + ").items
            items.append(_expression(-term if negative else term))
        return Row(tuple(items))
    if isinstance(e, sympy.Expr) and (e.is_Mul or e.is_Number) and e.could_extract_minus_sign():
        rest = e.args[1:] if e.is_Mul and e.args[0] == -1 else None
        return math("−{}", _expression(sympy.Mul(*rest) if rest else _negated(e)))
    if e.is_Integer or e.is_Float:
        return _decimal(formula(e))
    if e.is_Rational or e.is_Mul or e.is_Pow:
        return _product(e)
    if e.is_Relational:
        return math(f"{{}} {_RELATIONS[e.rel_op]} {{}}", *map(_expression, e.args))
    if isinstance(e, sympy.And | sympy.Or):
        parts = [math("{}" if a.is_Relational else "({})", _expression(a)) for a in e.args]
        return strung(" and " if isinstance(e, sympy.And) else " or ", parts)
    if e.is_Piecewise:
        return strung("; ", [math("[{}, {}]", *case) for case in _cases(e)])
    if e.is_Function and (name := type(e).__name__).isalpha():
        arguments = strung(", ", list(map(_expression, e.args)))
        return math(_FUNCTIONS.get(name, name.lower()) + "({})", arguments)
    return Mark(_CONSTANTS[shown]) if (shown := formula(e)) in _CONSTANTS else shown


def _is_negative(term: Any) -> bool:
    return bool(term.could_extract_minus_sign())


def _negated(e: Any) -> Any:
    """Without multiplying a coefficient into a sum."""
    coefficient, rest = e.as_coeff_Mul()
    return type(e)(-coefficient, *rest.as_ordered_factors(), evaluate=False) if e.is_Mul else -e


def _cases(e: Any) -> list[tuple[Math, Math]]:
    """The first condition that holds chooses the piece."""

    def when(i: int, condition: Any) -> Math:
        if condition.is_Atom and not condition.is_Symbol:
            return math("otherwise")
        return math("else if {}" if i else "if {}", _expression(condition))

    return [(_expression(value), when(i, c)) for i, (value, c) in enumerate(e.args)]


def _product(e: Any) -> Math:
    top: list[Math] = []
    bottom: list[Math] = []
    for factor in e.as_ordered_factors() if e.is_Mul else [e]:
        if factor.is_Rational:
            for side, whole in zip((top, bottom), factor.as_numer_denom(), strict=True):
                side += [_decimal(formula(whole))] * (whole != 1)
        elif factor.is_Pow:
            inverse = factor.exp.could_extract_minus_sign()
            power = _power(_expression(factor.base), -factor.exp if inverse else factor.exp)
            (bottom if inverse else top).append(power)
        else:
            top.append(_expression(factor))
    above, below = (strung("·", side or [Mark("1")]) for side in (top, bottom))
    return Quotient(above, below) if bottom else above


def _power(base: Math, exponent: Any) -> Math:
    if exponent == 1:
        return base
    return Root(base) if exponent * 2 == 1 else Script(base, above=_expression(exponent))
