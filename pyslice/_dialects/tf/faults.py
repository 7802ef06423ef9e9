"""The known bugs in which TensorFlow departs from its dialect."""

from pyslice._dialects.common.fault import Example, Fault, Use, is_fixed
from pyslice._terms.algebra import equal


def lacks_num(use: Use) -> bool:
    """Return whether an Unpack omits `num` on an axis whose length the graph may not know.

    After another op, a dynamic graph may not know a length that pyslice does.
    """
    is_known = is_fixed(use.met[0].declared) and (use.is_first or not use.in_dynamic_graph)
    return use.args["num"] is None and not is_known


FAULTS = (
    Fault(
        "lone_rest",
        "The kernel refuses a lone -1, which the shape function accepts.",
        Example("SplitV", (3,), {"size_splits": [-1], "axis": 0}),
        strikes=lambda use: len(sizes := use.args["size_splits"]) == 1 and equal(sizes[0], -1),
    ),
    Fault(
        "no_outputs",
        "With no outputs the kernel never runs, so nothing checks `num`.",
        Example("Unpack", (1,), {"num": 0, "axis": 0}),
    ),
    Fault(
        "unknown_axis",
        "The shape function takes an unknown axis for the last one.",
        Example("SplitV", (2, 1), {"size_splits": [1, 1], "axis": 0}, (2, 1), ("axis",)),
    ),
    Fault(
        "unknown_num",
        "A graph needs `num` unless it knows the length of the axis.",
        Example("Unpack", (2,), {"num": None, "axis": 0}, (None,)),
        strikes=lacks_num,
    ),
    Fault(
        "rank",
        "The kernels take rank 8 at most. Under XLA, which has no such limit, a translation runs.",
        Example("Slice", (2,) * 9, {"begin": [0] * 9, "size": [1] * 9}),
        also=("StridedSlice",),
        strikes=lambda use: (use.rank or 0) > 8,
        is_tolerated=True,
    ),
    Fault(
        "reverse_rank",
        "The input may have rank 8 at most, under XLA too.",
        Example("ReverseV2", (2,) * 9, {"axis": [0]}),
        strikes=lambda use: (use.rank or 0) > 8,
    ),
)
