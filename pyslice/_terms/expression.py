"""Integer expressions as small trees, and their text in Python."""

from __future__ import annotations

import keyword
from collections.abc import Sequence
from typing import NamedTuple

_CHOICE, _SUM, _PRODUCT, _SIGNED, _ATOM = range(5)
_PRECEDENCES = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "//": _PRODUCT, "%": _PRODUCT}


class Expression(NamedTuple):
    """An operator and its operands, or else a leaf. Expressions sort by their text."""

    text: str
    precedence: int = _ATOM
    operator: str = ""  # "+", "-", "*", "//", "%", "min", "max" or "if"
    operands: tuple[Expression, ...] = ()
    leaf: int | str = 0  # a number or a name

    def bracketed(self) -> Expression:
        return self._replace(text=f"({self.text})", precedence=_ATOM)


def printable(text: str) -> str:
    """Escape what is not printable, since a name from a model must not move a terminal's cursor."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def operand(name: str) -> str:
    """Return a name as it stands in a formula. One such as "past + 1" or "max" gets brackets."""
    is_plain = name.isidentifier() and not keyword.iskeyword(name) and name not in ("min", "max")
    return name if is_plain and name.isprintable() else f"({printable(name)})"


def shifted(x: str, offset: int) -> str:
    """Return the text `x` plus or minus a number."""
    return plus(Expression(x), offset).text


def leaf(value: int | str) -> Expression:
    return Expression(operand(value) if isinstance(value, str) else str(value), leaf=value)


def binary(left: Expression, operator: str, right: Expression) -> Expression:
    precedence = _PRECEDENCES[operator]
    left = left.bracketed() if left.precedence < precedence else left
    right = right.bracketed() if right.precedence <= precedence else right
    return Expression(f"{left.text} {operator} {right.text}", precedence, operator, (left, right))


def negative(x: Expression) -> Expression:
    x = x.bracketed() if x.precedence < _ATOM else x
    return Expression(f"-{x.text}", _SIGNED, "-", (leaf(0), x))


def conditional(condition: str, a: Expression, b: Expression) -> Expression:
    a = a.bracketed() if a.precedence == _CHOICE else a
    return Expression(f"{a.text} if {condition} else {b.text}", _CHOICE, "if", (a, b))


def plus(x: Expression, offset: int) -> Expression:
    return binary(x, "+" if offset > 0 else "-", leaf(abs(offset))) if offset else x


def extreme(operator: str, operands: Sequence[Expression]) -> Expression:
    """Return the "min" or the "max" of one expression or more."""
    if len(operands) == 1:
        return operands[0]
    listed = ", ".join([each.text for each in operands])
    return Expression(f"{operator}({listed})", _ATOM, operator, tuple(operands))
