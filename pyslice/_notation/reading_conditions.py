"""The reader of conditions, such as `0 <= k <= n and n % 2 == 0`.

A condition means what it does to Python, and is false wherever Python would divide by 0. Its sides
are the arithmetic of `reading.py`, with `abs`, powers and `a if condition else b` besides.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import re
import reprlib
from collections.abc import Iterator, Mapping

from pyslice._notation.pasted import plain_text, unwrapped
from pyslice._notation.reading import (
    HINTS,
    MAX_CHARACTERS,
    calculate,
    check_length,
    integer_of,
    name_of,
    not_understood,
    only_item,
)
from pyslice._notation.syntax import LOGIC, Syntax, TooDeepError, UnexpectedError
from pyslice._pyslice import SliceError
from pyslice._shapes.scope import spelling
from pyslice._terms.algebra import (
    COMPARISONS,
    OPERATIONS,
    Condition,
    Term,
    TooComplexError,
    absolute,
    all_of,
    any_of,
    choose,
    joined,
    negate,
    power,
)
from pyslice._terms.bound_text import MAX_NESTING, QUOTED_NAME, quoted
from pyslice._terms.expression import printable

_ALLOWED = "comparisons of integers and names, joined by and, or and not, are allowed"
_IMPLICATION = "; write `not a or b` for `a implies b`"
_HINTS = HINTS | {
    ",": "; write `and` between two conditions",
    "!": "; write `not`",
    "~": "; write `not`",
    "^": "; write ** for a power",
    "=<": "; write <=",
    "=>": f"; write >= to compare, or{_IMPLICATION[1:]}",
    "->": _IMPLICATION,
    "<>": "; write !=",
    "===": "; write ==",
    "!==": "; write !=",
    "in": "; write a range as `0 <= k < n`",
}


def read_condition(text: str, label: str, names: Mapping[str, Term]) -> Condition:
    """Return the condition that a text states. `names` has the term of each name it may use."""
    return _Reader(text, label, names).read()


def sides_at(text: str, label: str, values: Mapping[str, int]) -> list[str]:
    """Return what a condition computes from these values of its names, such as `n % 2 = 1`.

    There is an item for each side of a comparison that is more than a name or a number, unless
    Python would not reach that side, or would divide by 0.
    """
    reader = _Reader(text, label, values)
    reader.read()
    sides = [f"{side} = {value}" for side, value in reader.sides.items()]
    spelled = {quoted(name): spelling(name) for name in values}
    return [re.sub(QUOTED_NAME, lambda found: spelled.get(found[0], found[0]), s) for s in sides]


class _Reader:
    def __init__(self, text: str, label: str, names: Mapping[str, Term]) -> None:
        check_length(text, label, MAX_CHARACTERS)
        self._label, self._names = label, names
        self._text = _with_names_quoted(unwrapped(text), names)
        self._operations = OPERATIONS | {"**": power}
        self._operations |= {each: functools.partial(self._divide, each) for each in ("//", "%")}
        self._path: list[Condition] = []  # what must hold for Python to reach the present node
        self._needs: list[Condition] = []  # that each divisor is nonzero, where it is reached
        self._names_read = 0
        self.sides: dict[str, Term] = {}

    def read(self) -> Condition:
        try:
            self._syntax = Syntax(self._text, is_condition=True)
            condition = self._condition(only_item(self._syntax), 0)
        except UnexpectedError as error:
            raise not_understood(error, self._text, self._label, _ALLOWED, _HINTS) from None
        except TooComplexError as error:
            raise SliceError(f"{self._label} is too large: {error}", "limit_exceeded") from None
        return all_of(*self._needs, condition)

    @contextlib.contextmanager
    def _branch(self, *conditions: Condition) -> Iterator[None]:
        """Read a part that Python reaches only under these conditions, and any that are added."""
        count = len(self._path)
        self._path += conditions
        yield
        del self._path[count:]

    def _condition(self, node: ast.expr, depth: int) -> Condition:
        syntax = self._syntax
        if depth > MAX_NESTING:
            raise TooDeepError(syntax.position_of(node))
        if isinstance(node, ast.Compare):
            return self._comparison(node, depth)
        if isinstance(node, ast.BoolOp):
            return self._join(node, depth)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return negate(self._condition(node.operand, depth + 1))
        if (bracket := syntax.bracket_of(node)) and not bracket.name and bracket.items:
            if bracket.is_grouping:
                return self._condition(bracket.items[0], depth + 1)
            if bracket.opener == "(":
                raise syntax.unexpected_after(bracket.items[0])
        if (token := syntax.token_of(node)) in ("True", "False"):
            return token == "True"
        self._term(node, depth)  # A mistake inside it comes first.
        shown = reprlib.repr(syntax.text_of(node))
        raise SliceError(
            f"{self._label}: {shown} is a number, where a condition is needed; compare it with "
            "something, as in `n % 2 != 0`"
        )

    def _join(self, node: ast.BoolOp, depth: int) -> Condition:
        for operand in node.values[:-1]:
            if self._syntax.token_after(operand) not in LOGIC:  # Two operands stand side by side.
                raise self._syntax.unexpected_after(operand)
        needs_all, parts = isinstance(node.op, ast.And), []
        with self._branch():
            for operand in node.values:
                parts.append(self._condition(operand, depth))
                self._path.append(parts[-1] if needs_all else negate(parts[-1]))
        return joined(needs_all, parts)

    def _comparison(self, node: ast.Compare, depth: int) -> Condition:
        left, parts = self._side(node.left, depth), []
        with self._branch():
            for before, after in itertools.pairwise([node.left, *node.comparators]):
                compare = COMPARISONS[LOGIC[self._syntax.token_after(before)]]
                right = self._side(after, depth)
                parts.append(compare(left, right))
                self._path.append(parts[-1])
                left = right
        return all_of(*parts)

    def _side(self, node: ast.expr, depth: int) -> Term:
        names_before = self._names_read
        term = self._term(node, depth)
        is_compound = self._names_read > names_before and not self._syntax.token_of(node)
        if is_compound and False not in self._path and False not in self._needs:
            self.sides[self._syntax.text_of(node)] = term
        return term

    def _term(self, node: ast.expr, depth: int) -> Term:
        return calculate(self._syntax, node, self._token, self._operations, self._operand, depth)

    def _operand(self, node: ast.expr, depth: int) -> Term | None:
        """Return the term of an operand that a bound may not have, or None for any other."""
        if isinstance(node, ast.IfExp):
            test = self._condition(node.test, depth + 1)
            with self._branch(test):
                taken = self._term(node.body, depth + 1)
            with self._branch(negate(test)):
                return choose(test, taken, self._term(node.orelse, depth + 1))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            raise self._syntax.unexpected(node)
        bracket = self._syntax.bracket_of(node)
        if bracket and (bracket.name, bracket.opener, len(bracket.items)) == ("abs", "(", 1):
            return absolute(self._term(bracket.items[0], depth + 1))
        return None

    def _token(self, token: str) -> Term | None:
        if (name := name_of(token)) is None:
            return integer_of(token)
        if name in self._names:
            self._names_read += 1
            return self._names[name]
        known = ", ".join(map(spelling, self._names))
        raise SliceError(
            f"{self._label} has the unknown name {printable(token)}; "
            + (f"the names are {known}" if known else "there are no names here")
        )

    def _divide(self, symbol: str, a: Term, b: Term) -> Term:
        is_nonzero = COMPARISONS["!="](b, 0)
        if is_nonzero is not True and is_nonzero not in self._path:
            self._needs.append(any_of(*map(negate, self._path), is_nonzero))
        return 0 if b == 0 else OPERATIONS[symbol](a, b)


def _with_names_quoted(text: str, names: Mapping[str, Term]) -> str:
    """Put backticks in place of what `op.requires` prints for an odd name, such as `shape[0]`."""
    odd = {plain_text(spelling(name)): name for name in names if spelling(name) != quoted(name)}
    if not odd:
        return text
    choices = "|".join(map(re.escape, sorted(odd, key=len, reverse=True)))
    pattern = rf"{QUOTED_NAME}|(?<!\w)(?:{choices})(?!\w)"
    return re.sub(
        pattern, lambda found: quoted(odd[found[0]]) if found[0] in odd else found[0], text
    )
