"""PyTorch's symbolic integers as terms."""

import functools
from typing import Any

from pyslice._terms.algebra import OPERATIONS, Term, named, product

_SYMPY_OPERATORS = {
    "Add": "+",
    "Mul": "*",
    "Min": "min",
    "Max": "max",
    "Mod": "%",
    "PythonMod": "%",
    "FloorDiv": "//",
    "CleanDiv": "//",
}


def term_of_symbol(dim: Any) -> Term | None:
    """Return the term of a `torch.SymInt`.

    There is none if it has an operator that terms lack, or a name that may be negative.
    """

    def read(part: Any) -> Term:
        if part.is_Integer:
            return int(part)
        if part.is_Symbol:
            if not dim.node.shape_env.var_to_range[part].lower >= 0:
                raise LookupError
            return named(str(part))
        kind, terms = type(part).__name__, [read(each) for each in part.args]
        if kind in ("Pow", "PowByNatural") and terms[1] in range(9):
            return product([terms[0]] * int(part.args[1]))
        return functools.reduce(OPERATIONS[_SYMPY_OPERATORS[kind]], terms)

    try:
        return read(dim.node.expr)
    except (LookupError, ArithmeticError, AttributeError):
        return None
