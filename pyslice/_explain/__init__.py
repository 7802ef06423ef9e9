"""`op.explain`. The rendering depends on the warnings, and both on the model."""

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from pyslice._explain.model.analysis import Analysis
from pyslice._explain.render.record import record_of
from pyslice._explain.render.text import text_of
from pyslice._explain.warnings import OpWarning, warnings_of
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.dims import read_shape

if TYPE_CHECKING:
    from pyslice._explain.nearest import Answer


class Explanation:
    """How an op reads its arguments on a shape. It prints as text, and displays as a picture."""

    __module__ = "pyslice"

    _answer: "Answer | None" = None

    def __init__(self, op: Op, shape: Any, *, expected: Any = None) -> None:
        self._analysis = Analysis(op, read_shape(shape).dims)
        self._shape_was_array = hasattr(type(shape), "__array__")
        self._warnings = warnings_of(self._analysis, self._shape_was_array)
        if expected is not None:
            from pyslice._explain.nearest import answer_for

            self._answer = answer_for(op, self._analysis.shape, expected)

    @property
    def expression(self) -> str | None:
        """The same result in NumPy, from an array `x`. None if it is refused, or has no equal."""
        return self._analysis.expression

    @property
    def refusal(self) -> SliceError | None:
        """The error that the op raises on this shape, or on every shape that fits."""
        return self._analysis.refusal

    @property
    def warnings(self) -> tuple[OpWarning, ...]:
        """Those that apply, each with a stable `code` and a `message`."""
        return self._warnings.all()

    @property
    def suggestions(self) -> tuple[Op, ...]:
        """The nearest ops of the same kind that give the `expected` shape, nearest first."""
        return tuple(each.op for each in self._answer.suggestions) if self._answer else ()

    def to_dict(self) -> dict[str, Any]:
        """The explanation as plain, versioned JSON data."""
        return record_of(self._analysis, self._warnings, self._answer)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds only the question, whose parts have stored forms of their own."""
        dims = self._analysis.shape
        shape = np.array(dims, object) if self._shape_was_array else dims
        expected = {"expected": self._answer.goal.given} if self._answer else {}
        return operator.methodcaller("explain", shape, **expected), (self._analysis.op,)

    def __repr__(self) -> str:
        return text_of(self._analysis, self._warnings, self._answer)

    def _repr_html_(self) -> str:
        from pyslice._explain.render.report import explanation_html

        return explanation_html(self._analysis, self._warnings, self._answer)
