"""Where the real framework may not do what its dialect says."""

from collections.abc import Iterator

from pyslice._chains import has_expressions, has_unknown
from pyslice._dialects import dialect_named, spelling_of
from pyslice._dialects.common.fault import Use, is_fixed
from pyslice._explain.model.computed import valid_scope
from pyslice._explain.model.outcome import Shape
from pyslice._pyslice import Op
from pyslice._terms.algebra import Condition, negate
from pyslice._terms.shortening import holds


def known_faults(op: Op, shape: Shape) -> Iterator[str]:
    """For a plain op that is valid on the shape."""
    if has_unknown(op):
        return
    dialect = dialect_named(op.dialect)
    is_dynamic = shape is None or not all(map(is_fixed, shape))
    use = Use(op, spelling_of(op), shape, shape, is_dynamic)
    given: Condition = True
    if has_expressions(op):
        scope = valid_scope(op, shape)
        given, use.lengths = scope.given, None if shape is None else scope.lengths
    for fault in dialect.faults_in(use, lambda condition: not holds(negate(condition), given)):
        yield f"The real {dialect.title} may not give this result. {fault.text}"
