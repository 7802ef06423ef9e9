"""Where the real framework may not do what its dialect says."""

from collections.abc import Iterator

from pyslice._chains import unknown_args
from pyslice._dialects import dialect_named, spelling_of
from pyslice._dialects.common.fault import Use, is_fixed
from pyslice._explain.model.outcome import Shape
from pyslice._pyslice import Op


def known_faults(op: Op, shape: Shape) -> Iterator[str]:
    """For a plain op that is valid on the shape."""
    if unknown_args(op):
        return
    dialect = dialect_named(op.dialect)
    is_dynamic = shape is None or not all(map(is_fixed, shape))
    for fault in dialect.faults_in(Use(op, spelling_of(op), shape, shape, is_dynamic)):
        yield f"The real {dialect.title} may not give this result. {fault.text}"
