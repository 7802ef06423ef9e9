"""A stand-in takes the place of an array inside a fused function, and records what is done to it.

This module has the table of the calls that it takes, and refuses all others.
"""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, Self, cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike

from pyslice._arrays.arguments import OpOrPlan, needs_cast, plans_on
from pyslice._fusion import calls, joins, padding
from pyslice._fusion.operands import known_dtype, lift
from pyslice._fusion.refusals import BAD_ARGUMENT, cannot_fuse, refusal, without_memory
from pyslice._pyslice import ConversionError, Plan, Primitives
from pyslice._traced import Traced

Call = Callable[..., object]

# These take a stand-in first. A name that this release of NumPy lacks is left out below.
_ON_ONE_ARRAY: dict[str, Call] = {
    "flip": calls.flip,
    "flipud": lambda m: calls.flip(m, 0),
    "fliplr": lambda m: calls.flip(m, 1),
    "squeeze": calls.squeeze,
    "expand_dims": calls.expand_dims,
    "split": calls.split,
    "array_split": calls.array_split,
    "hsplit": calls.hsplit,
    "vsplit": calls.vsplit,
    "dsplit": lambda ary, indices_or_sections: calls.split(ary, indices_or_sections, 2),
    "unstack": calls.unstack,
    "transpose": calls.transpose,
    "matrix_transpose": lambda x: calls.swapaxes(x, -1, -2),
    "swapaxes": calls.swapaxes,
    "moveaxis": calls.moveaxis,
    "rot90": calls.rot90,
    "reshape": calls.reshape,
    "ravel": calls.ravel,
    "roll": joins.roll,
    "pad": padding.pad,
    "broadcast_to": calls.broadcast_to,
    "tile": calls.tile,
    "repeat": calls.repeat,
    "astype": calls.as_dtype,
    "copy": calls.copy,
    "shape": lambda a: a.shape,
    "ndim": lambda a: a.ndim,
    "size": calls.size,
}
# These take the tape first.
_ON_SEVERAL_ARRAYS: dict[str, Call] = {
    "concatenate": joins.concatenate,
    "stack": joins.stack,
    "vstack": joins.stacker(joins.at_least_2d, 0),
    "hstack": joins.stacker(joins.at_least_1d, 1),
    "dstack": joins.stacker(joins.at_least_3d, 2),
    "column_stack": joins.stacker(joins.as_column, 1),
    "atleast_1d": joins.widener(joins.at_least_1d),
    "atleast_2d": joins.widener(joins.at_least_2d),
    "atleast_3d": joins.widener(joins.at_least_3d),
}
_CALLS: dict[object, tuple[Call, bool]] = {
    getattr(np, name): (call, table is _ON_SEVERAL_ARRAYS)
    for table in (_ON_ONE_ARRAY, _ON_SEVERAL_ARRAYS)
    for name, call in table.items()
    if hasattr(np, name)
}
_CALLS[sliding_window_view] = (calls.sliding_window_view, False)

_MAKE_IT_REAL = "make a real array instead, as by np.zeros(x.shape, x.dtype)"
_USE_SLICES = "use slices, and join them with np.concatenate or np.stack"
_ADVICE = {
    **dict.fromkeys(("zeros_like", "ones_like", "full_like", "empty_like"), _MAKE_IT_REAL),
    **dict.fromkeys(("take", "take_along_axis", "delete", "insert", "append"), _USE_SLICES),
    "block": _USE_SLICES,
    "einsum": "to change the order of the axes, use np.transpose",
}


def _method(name: str, call: Call) -> Callable[..., Any]:
    """Return a method that makes a call, and words its errors as those of ndarray's method."""

    def by_numpy(x: np.ndarray, *args: object, **keywords: object) -> object:
        return getattr(x, "__getitem__" if name == "[]" else name[1:])(*args, **keywords)

    def method(*args: object, **keywords: object) -> object:
        try:
            return call(*args, **keywords)
        except BAD_ARGUMENT as error:
            raise refusal(error, name, by_numpy, args, keywords) from None

    return method


def _transpose(x: Traced, *axes: int) -> Traced:
    return calls.transpose(x, axes[0] if len(axes) == 1 else axes or None)


def _reshape(x: Traced, *shape: int, order: str = "C", copy: bool | None = None) -> Traced:
    return calls.reshape(x, shape[0] if len(shape) == 1 else shape or None, order, copy=copy)


class Calls(Traced):
    """The methods, and the hooks for NumPy's functions, that every stand-in has."""

    __slots__ = ()

    # These four take the arguments of the primitives in every form that NumPy does.
    _any_index = _method("[]", calls.take)
    _any_transpose = _method(".transpose", _transpose)
    _any_reshape = _method(".reshape", _reshape)
    _any_astype = _method(".astype", calls.astype)

    squeeze = _method(".squeeze", calls.squeeze)
    swapaxes = _method(".swapaxes", calls.swapped)
    ravel = _method(".ravel", calls.ravel)
    flatten = _method(".flatten", calls.ravel)
    repeat = _method(".repeat", calls.repeat)
    copy = _method(".copy", lambda x, order="C": calls.copy(x, order))

    @property
    def mT(self) -> object:
        return self.swapaxes(-1, -2)

    @property
    def dtype(self) -> np.dtype:
        return known_dtype(self)

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self) -> Iterator[Self]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __repr__(self) -> str:
        dtype = "" if self._dtype is None else f" and dtype {self._dtype}"
        return f"<stand-in for an array of shape {self.shape}{dtype}>"

    def __array_function__(
        self, function: Call, _: object, args: tuple[object, ...], keywords: Mapping[str, object]
    ) -> object:
        found = _CALLS.get(function)
        if found is None:
            raise cannot_fuse(f"np.{function.__name__}", _ADVICE.get(function.__name__, ""))
        call, takes_tape = found
        try:
            if takes_tape:
                return call(self._tape, *args, **keywords)
            if args and not isinstance(args[0], Traced):
                raise _reads_a_value("a stand-in in that place")
            return call(*args, **keywords)
        except BAD_ARGUMENT as error:
            raise refusal(error, f"np.{function.__name__}", function, args, keywords) from None

    def __array_ufunc__(self, ufunc: np.ufunc, *_: object, **__: object) -> NoReturn:
        raise cannot_fuse(f"np.{ufunc.__name__}")

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise ConversionError(
            "np.asarray, np.array and other calls that read an array's values cannot be fused, "
            "since a stand-in has none; use it as it is, and join several with np.stack. Call "
            "np.ascontiguousarray by that very name, and not through an alias"
        )

    def __setitem__(self, index: object, value: object) -> NoReturn:
        raise cannot_fuse("x[index] = value", "write x = ps.index[index].update(x, value)")

    def __index__(self) -> NoReturn:
        raise _reads_a_value("an array that is used as an integer")


class StandIn(Primitives, Calls):
    """A stand-in for the core to run. Its primitives are the binding's, but for these few."""

    __slots__ = ()

    _permute = Primitives.transpose

    def _apply(self, op: OpOrPlan, /) -> Self | list[Self]:
        if isinstance(op, Plan):
            plans_on(op, self.shape)  # The binding would hand another shape back to `call_op`.
        return cast("Self | list[Self]", op(self))

    def _update(self, op: OpOrPlan, value: object, /) -> Self:
        return cast(Self, joins.update(self, op, value))

    def _reshape(self, lengths: list[int], /) -> Self:
        return self.reshape(without_memory(self.shape, np.dtype(bool)).reshape(lengths).shape)


def _reads_a_value(what: str) -> TypeError:
    return cannot_fuse(what, "it has no values to read, so pass each integer as a keyword")


def _refuser(what: str) -> Callable[..., NoReturn]:
    def refuse(*_: object) -> NoReturn:
        raise cannot_fuse(what)

    return refuse


def _refuse_the_rest() -> None:
    """Give each of ndarray's other methods and operators an error that names it."""
    binary = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"}
    binary |= {"pow": "**", "matmul": "@", "and": "&", "or": "|", "xor": "^"}
    binary |= {"lshift": "<<", "rshift": ">>"}
    others = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
    others |= {"neg": "-", "pos": "+", "invert": "~", "contains": "in"}
    symbols = binary | {f"r{name}": symbol for name, symbol in binary.items()} | others
    for name, symbol in symbols.items():
        setattr(Calls, f"__{name}__", _refuser(f"the operator {symbol}"))
    for name in ("bool", "int", "float", "complex", "abs", "divmod", "round"):
        setattr(Calls, f"__{name}__", _refuser(f"{name}(x), which reads a value,"))
    for name in dir(np.ndarray):
        if not name.startswith("_") and not hasattr(StandIn, name):
            setattr(Calls, name, property(_refuser(f"x.{name}")))


_refuse_the_rest()


def call_op(
    op: OpOrPlan, x: Traced, copy: bool | None, out: object, dtype: DTypeLike | None, order: str
) -> object:
    """Do `op(x, ...)` on a stand-in, unless the binding can record it by itself."""
    if out is not None:
        raise cannot_fuse("op(x, out=...)", "pass out to the fused function")
    if copy is False and dtype is not None:
        needs_cast(known_dtype(x), np.dtype(dtype), copy)
    results = x._apply(op)
    if dtype is None:
        return results
    to_dtype = operator.methodcaller("astype", dtype)
    return list(map(to_dtype, results)) if isinstance(results, list) else to_dtype(results)


def update(op: OpOrPlan, x: object, value: object, out: object) -> Traced:
    """Do `op.update(x, value)`, where either is a stand-in."""
    if out is not None:
        raise cannot_fuse("op.update(x, value, out=...)", "use its result, without out")
    return lift(cast(Traced, x if isinstance(x, Traced) else value)._tape, x, "x")._update(
        op, value
    )
