"""Slices and splits as libnd4j means them."""

from collections.abc import Iterator
from types import MappingProxyType

from pyslice._dialects import tf
from pyslice._dialects.common import Args, Dialect, Limits, Sketch, Spelling, TargetOp, TargetSplit
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.target import ANY_STEP
from pyslice._dialects.nd4j.faults import FAULTS
from pyslice._enums import Ability, BoundsSupport, Removal, SplitKind
from pyslice._pyslice import Op
from pyslice._shapes.binding import term_args
from pyslice._terms.algebra import equal

_MASKS = (sk.BEGIN, sk.ELLIPSIS, sk.END, sk.NEW_AXIS, sk.SHRINK)  # iargs has them in this order.
_BOUNDS = ("begin", "end", "strides")


def _packed(bounds: Args, masks: dict[str, int], is_tensor_form: bool) -> Args:
    """Return the arguments of a StridedSlice with these bounds and masks."""
    iargs = tuple(masks[mask] for mask in _MASKS)
    if is_tensor_form:
        return {"iargs": iargs, **bounds}
    return {"iargs": (*iargs, *(value for name in _BOUNDS for value in bounds[name]))}


class StridedSlice(Spelling):
    """The list `iargs` holds the five masks, and then all the begins, ends and strides.

    In the tensor form it holds only the masks, and the bounds are arguments of their own.
    """

    own_options = (sk.TENSOR_FORM,)
    variants = MappingProxyType({sk.TENSOR_FORM: "with tensor bounds"})

    def write(self, sketch: Sketch) -> Args:
        bounds, is_tensor_form = super().write(sketch), sk.TENSOR_FORM in sketch.options
        if not is_tensor_form and not bounds["strides"]:
            bounds["strides"] = (1,) * len(sketch.entries)
        return _packed(bounds, sketch.masks(), is_tensor_form)

    def read(self, op: Op) -> tuple[Args, dict[str, int]]:
        bounds, masks = self._unpacked(op)
        return bounds, {mask: bits for mask, bits in masks.items() if isinstance(bits, int)}

    def _unpacked(self, op: Op) -> tuple[Args, Args]:
        """Return the bounds and the masks, in either form. A mask may be `ps.UNKNOWN`."""
        bounds, _ = super().read(op)
        iargs = term_args(op)["iargs"]
        if not isinstance(iargs, tuple):
            return bounds, {}
        listed = iargs[len(_MASKS) :]
        if size := len(listed) // len(_BOUNDS):
            bounds = {name: listed[i * size : (i + 1) * size] for i, name in enumerate(_BOUNDS)}
        return bounds, dict(zip(_MASKS, iargs, strict=False))

    def replace(self, op: Op, name: str, value: object) -> Op:
        bounds, masks = self._unpacked(op)
        if name in masks:
            masks[name] = value
        else:
            bounds[name] = value
        changed: Op = self.constructor(**_packed(bounds, masks, bool(self.options_of(op))))
        return changed

    def options_of(self, op: Op) -> set[str]:
        iargs = op.args["iargs"]
        return {sk.TENSOR_FORM} if isinstance(iargs, tuple) and len(iargs) == len(_MASKS) else set()

    def is_portable(self, op: Op) -> bool:
        """Return False if an end of the tensor form may be -1.

        The library of 2021 wraps that end as NumPy does, and the current one does not.
        """
        closed = (e for e in self.entries_of(op, 0) if e.kind is None and sk.END not in e.marks)
        return not self.options_of(op) or all(equal(entry.stop, -1) is False for entry in closed)


def _unchecked(sketch: Sketch) -> Sketch:
    """Turn off libnd4j's check of the bounds.

    It checks them only if the shrink mask is 0. A bit past the last entry has no other effect.
    """
    shrinks = any(entry.kind == sk.SHRINK for entry in sketch.entries)
    return sketch if shrinks else sketch.with_options(sk.STRAY_BIT[sk.SHRINK])


def slicers(limits: Limits) -> Iterator[TargetOp]:
    near = BoundsSupport.NEAR_BOUNDS
    if limits.masks:
        by_index = Removal.REMOVE_BY_INDEX
        yield TargetOp("StridedSlice", tf.WITH_MASKS, near, by_index)
        yield TargetOp("StridedSlice", tf.WITH_MASKS, removal=by_index, adjust=_unchecked)
    else:
        yield TargetOp("StridedSlice", ANY_STEP | Ability.LEADING_AXES, near)
    yield tf.SLICE


DIALECT = Dialect(
    "nd4j",
    slicers,
    (TargetSplit("SplitV", SplitKind.SIZES), TargetSplit("Split", SplitKind.EQUAL)),
    full_name="libnd4j",
    spellings={"StridedSlice": StridedSlice},
    repeats=(sk.COUNT,),
    recorded_on="eclipse/deeplearning4j at 9d83f7c (2021), with the current `strided_slice.cpp`",
    faults=FAULTS,
)
