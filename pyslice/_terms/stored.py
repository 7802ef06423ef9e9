"""Terms and conditions as nested tuples, which is how pickles hold them. Never change a form."""

from typing import Any

from pyslice._errors import SliceError
from pyslice._terms.algebra import (
    OPERATIONS,
    Atom,
    Condition,
    Join,
    Term,
    Test,
    all_of,
    any_of,
    at_least,
    choose,
    named,
    product,
)


def to_data(item: Term | Condition) -> Any:
    if isinstance(item, int):
        return item
    if isinstance(item, Join):
        return ("all" if item.needs_all else "any", *map(to_data, item.parts))
    if isinstance(item, Test):
        return (">=", to_data(item.term), 0)
    parts = [("product", weight, *map(_atom_data, monomial)) for monomial, weight in item.parts]
    return ("sum", item.constant, *parts)


def _atom_data(atom: Atom) -> Any:
    if atom.operator == "name":
        return atom.name
    condition = (atom.condition,) if atom.operator == "if" else ()
    return (atom.operator, *map(to_data, (*condition, *atom.operands)))


_READERS: dict[str, Any] = {
    **OPERATIONS,
    "sum": lambda *terms: sum(terms),
    "product": lambda *terms: product(terms),
    "if": choose,
    ">=": at_least,
    "all": all_of,
    "any": any_of,
}


def _read(data: Any, wanted: Any) -> Any:
    if isinstance(data, int | str):
        item = named(data) if isinstance(data, str) else data
    else:
        operator, *operands = data
        conditions = len(operands) if operator in ("all", "any") else int(operator == "if")
        kinds = [Condition] * conditions + [Term] * (len(operands) - conditions)
        item = _READERS[operator](*map(_read, operands, kinds))
    if not isinstance(item, wanted) or (wanted is Term and isinstance(item, bool)):
        raise TypeError
    return item


def from_data(data: Any, wanted: Any) -> Any:
    try:
        return _read(data, wanted)
    except (LookupError, ArithmeticError, TypeError, ValueError, RecursionError):
        raise SliceError("a dim's stored form is damaged", "invalid_shape") from None
