"""Terms and conditions as Python."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator

from pyslice._terms.algebra import (
    Atom,
    Condition,
    Join,
    Polynomial,
    Term,
    Test,
    compound,
    constant_divisor,
    of_atom,
    span_of,
    summed,
)
from pyslice._terms.expression import (
    Expression,
    binary,
    conditional,
    extreme,
    leaf,
    negative,
    operand,
    plus,
)

Spell = Callable[[str], str]  # how a name is written

_MISREAD = 6  # as many characters as the plainer form may be longer


def text_of(term: Term, spell: Spell = operand) -> str:
    """Return the shortest text. An op's arguments hold it, so it must not change."""
    return str(term) if isinstance(term, int) else tree_of(term, spell).text


@functools.lru_cache(maxsize=4096)
def tree_of(term: Term, spell: Spell = operand, plainly: bool = False) -> Expression:
    """Return the shortest expression.

    With `plainly`, a slightly longer one is preferred to one that has a part such as `-n // 2`,
    which readers take for `-(n // 2)`.
    """
    if isinstance(term, int):
        return leaf(term)

    def cost(tree: Expression) -> int:
        return len(tree.text) + (_MISREAD * _count_misread(tree) if plainly else 0)

    return min((_sum(form, spell, plainly) for form in _forms(term)), key=cost)


def _count_misread(tree: Expression) -> int:
    is_misread = tree.operator == "//" and tree.operands[0].text.startswith("-")
    return is_misread + sum(map(_count_misread, tree.operands))


def _forms(term: Polynomial) -> Iterator[Term]:
    """Yield other ways to write the term, of which one may read better than the normal form.

    The normal form has `n - 2 * (n // 2)` for `n % 2`, and `(n + 1) // 2 - 1` for `(n - 1) // 2`.
    """
    yield term
    if len(term.parts) > 8:
        return
    for (atom, *others), weight in term.parts:
        divisor = None if others else constant_divisor(atom)
        if divisor is None:
            continue
        inner, rest = atom.operands[0], term - of_atom(atom) * weight
        if weight % divisor == 0:
            yield rest + (inner - compound("%", (inner, divisor))) * (weight // divisor)
            mirror = divisor - 1 - inner
            yield rest + (compound("%", (mirror, divisor)) - mirror) * (weight // divisor)
        if weight < 0:
            yield rest - compound("//", (divisor - 1 - inner, divisor)) * weight
        if term.constant and term.constant % weight == 0:
            moved = inner + term.constant // weight * divisor
            yield rest - term.constant + compound("//", (moved, divisor)) * weight
            if weight < 0:
                yield rest - term.constant - compound("//", (divisor - 1 - moved, divisor)) * weight


def _sum(term: Term, spell: Spell, plainly: bool = False) -> Expression:
    if isinstance(term, int):
        return leaf(term)
    parts = sorted(term.parts, key=lambda part: part[1] < 0)
    total = leaf(term.constant) if parts[0][1] < 0 < term.constant else None
    constant = term.constant if total is None else 0
    for monomial, weight in parts:
        factors = [_atom(atom, spell, plainly) for atom in monomial]
        if abs(weight) != 1:
            factors.insert(0, leaf(weight if total is None else abs(weight)))
        elif total is None and weight < 0:
            factors[0] = negative(factors[0])
        if len(factors) > 1 and factors[0].operator in ("//", "%"):
            factors[0] = factors[0].bracketed()  # needed or not, so that a reader is in no doubt
        tree = functools.reduce(lambda a, b: binary(a, "*", b), factors)
        total = tree if total is None else binary(total, "+" if weight > 0 else "-", tree)
    assert total is not None
    return plus(total, constant)


def _atom(atom: Atom, spell: Spell, plainly: bool) -> Expression:
    if atom.operator == "name":
        return Expression(spell(atom.name), leaf=atom.name)
    operands = [tree_of(each, spell, plainly) for each in atom.operands]
    if atom.operator == "if":
        return conditional(condition_text(atom.condition, spell), *operands)
    if atom.operator in ("min", "max"):
        return extreme(atom.operator, operands)
    return binary(operands[0], atom.operator, operands[1])


def condition_text(condition: Condition, spell: Spell = operand) -> str:
    if isinstance(condition, Join):
        return (" and " if condition.needs_all else " or ").join(parts_text(condition, spell))
    return _comparison(condition.term, spell) if isinstance(condition, Test) else str(condition)


def parts_text(join: Join, spell: Spell = operand, *, bracket: bool = True) -> Iterator[str]:
    """Yield the text of each part. Two tests that together say `==` or `!=` become one."""
    tests = {part.term for part in join.parts if isinstance(part, Test)}
    done: set[Term] = set()
    for part in join.parts:
        if isinstance(part, Join):
            text = condition_text(part, spell)
            yield f"({text})" if bracket and join.needs_all and " or " in text else text
        elif part.term not in done:
            term = part.term if join.needs_all else part.term + 1
            twin = -term if join.needs_all else -term - 1
            if twin in tests and isinstance(term, Polynomial):
                done.add(twin)
                yield _comparison(term, spell, "==" if join.needs_all else "!=")
            else:
                yield _comparison(part.term, spell)


def _comparison(term: Polynomial, spell: Spell, sign: str = "") -> str:
    """Write `term >= 0`, or the comparison with 0 by another `sign`."""
    texts = (_sides(form, spell, sign) for form in _forms(term) if isinstance(form, Polynomial))
    return min(texts, key=len)


def _sides(term: Polynomial, spell: Spell, sign: str) -> str:
    large = summed([part for part in term.parts if part[1] > 0])
    small = summed([(monomial, -weight) for monomial, weight in term.parts if weight < 0])
    constant = term.constant
    left: Term
    right: Term
    if small == 0:
        left, right, order = large, -constant, ">="
    elif large == 0:
        is_single = len(term.parts) == 1 and term.parts[0][1] == -1
        is_least = is_single and span_of(small)[0] == constant
        left, right, order = small, constant, "==" if is_least else "<="
    elif constant == -1 and not sign:
        left, right, order = small, large, "<"
    else:
        left, right, order = small - min(constant, 0), large + max(constant, 0), "<="
    sides = [_sum(side, spell) for side in (left, right)]
    a, b = (side.bracketed() if side.operator == "if" else side for side in sides)
    return f"{a.text} {sign or order} {b.text}"
