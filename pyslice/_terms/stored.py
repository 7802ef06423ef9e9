"""Terms and conditions as nested tuples, which is how pickles hold them. Never change a form."""

from typing import Any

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


def from_data(data: Any) -> Any:
    if isinstance(data, int | str):
        return named(data) if isinstance(data, str) else data
    operator, *operands = data
    return _READERS[operator](*map(from_data, operands))
