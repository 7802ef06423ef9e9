"""The graphs that optimizers look for. Each pattern is an edge class.

A pattern has factors, and a run tries every combination of them. They are what decides whether a
rule applies, and whether it is right to: so beside each graph that may be rewritten there are some
that look much like it and may not. All else is drawn.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from pyslice.testing._passes.building import Builder, Span, Tensor, resized, spans
from pyslice.testing._passes.graphs import INT64_MAX, Constant, vector

Build: TypeAlias = Callable[..., Sequence[Tensor]]  # It takes a builder and a value of each factor.


class Pattern(NamedTuple):
    build: Build
    combinations: list[tuple[object, ...]]
    has_neighbour: bool  # Its one output is a Slice of a node that a rule may move it past.


PATTERNS: dict[str, Pattern] = {}
_MATRICES = (2, 2, 3, 3, 4)  # These are the ranks for a pattern that needs two axes.
_EITHER = (False, True)


def _pattern(
    name: str, *factors: Sequence[object], has_neighbour: bool = False
) -> Callable[[Build], None]:
    def register(build: Build) -> None:
        PATTERNS[name] = Pattern(build, list(itertools.product(*factors)), has_neighbour)

    return register


@_pattern("one slice", list(spans(0)))
def _one_slice(b: Builder, kind: str) -> list[Tensor]:
    return [b.cut(*b.input(), kind)]


@_pattern("a slice without its axes", ("whole", "tail", "even", "reversed"), _EITHER)
def _without_axes(b: Builder, kind: str, is_enclosed: bool) -> list[Tensor]:
    b.is_enclosed = is_enclosed
    x, _ = b.input()
    return [b.slice(x, {0: b.span(x, 0, kind)}, 3)]


@_pattern("a slice of several axes", ("whole", "tail", "reversed"), ("whole by length", "even"))
def _several_axes(b: Builder, first: str, second: str) -> list[Tensor]:
    x, _ = b.input(ranks=_MATRICES)
    axes = b.usually([0, 1], b.rng.sample(range(len(x.shape)), 2))
    taken = {axis: b.span(x, axis, kind) for axis, kind in zip(axes, (first, second), strict=True)}
    return [b.slice(x, taken, b.rng.choice((3, 4, 5)))]


_IN_A_ROW = ("middle", "head", "last two", "odd", "reversed")


@_pattern("slices in a row, on one axis", _IN_A_ROW, (*_IN_A_ROW, "past both ends"))
def _in_a_row(b: Builder, first: str, second: str) -> list[Tensor]:
    x, axis = b.input(6)
    return [b.cut(b.cut(x, axis, first), axis, second)]


@_pattern("slices in a row, on one axis that is spelled in two ways", _EITHER, (4, 5))
def _respelled_axis(b: Builder, is_first_negative: bool, inputs: int) -> list[Tensor]:
    x, axis = b.input(6)
    for is_negative in (is_first_negative, not is_first_negative):
        x = b.slice(x, {axis - len(x.shape) if is_negative else axis: Span(1, 5)}, inputs)
    return [x]


@_pattern("slices in a row, on other axes", (2, 3), (3, 4, 5), ("tail", None))
def _other_axes(b: Builder, count: int, inputs: int, kind: str | None) -> list[Tensor]:
    x, _ = b.input(ranks=(3, 4))
    for axis in b.rng.sample(range(3), count):
        x = b.slice(x, {axis: b.span(x, axis, kind)}, inputs)
    return [x]


@_pattern("a slice that several slices read", _EITHER, _EITHER)
def _fork(b: Builder, is_on_one_axis: bool, has_other_reader: bool) -> list[Tensor]:
    x, axis = b.input(ranks=_MATRICES)
    stem, other = b.cut(x, axis, "tail"), b.other_axis(x, axis)
    leaves = [b.cut(stem, other, "even"), b.cut(stem, axis if is_on_one_axis else other, "odd")]
    return [*leaves, b.elementwise("Relu", stem)] if has_other_reader else leaves


def _pieces(
    b: Builder, x: Tensor, axis: int, kind: str, is_in_order: bool, inputs: int | None = None
) -> list[Tensor]:
    """Add sibling slices that cover an axis, or nearly do. Return them in their nodes' order."""
    n = x.shape[axis]
    half, end = n // 2, b.usually(n, INT64_MAX)
    parts = {
        "halves": [Span(0, half), Span(half, end)],
        "three": [Span(0, 1), Span(1, n - 1), Span(n - 1, end)],
        "from the back": [Span(0, -1), Span(-1, INT64_MAX)],
        "gap": [Span(0, 1), Span(2, end)],
        "overlap": [Span(0, half + 1), Span(half, end)],
        "short": [Span(0, 1), Span(1, n - 1)],
        "late": [Span(1, 2), Span(2, end)],
        "strided": [Span(0, half, 2), Span(half, end, 2)],
        "interleaved": [Span(0, end, 2), Span(1, end, 2)],
    }[kind]
    inputs = inputs or b.usually(5, 4, 3)
    order = parts if is_in_order else parts[1:] + parts[:1]
    return [b.slice(x, {axis: span}, inputs) for span in order]


@_pattern("sibling slices that cover an axis", ("halves", "three"), _EITHER, (4, 5), (4, 5))
def _covering(b: Builder, kind: str, is_in_order: bool, length: int, inputs: int) -> list[Tensor]:
    return _pieces(b, *b.input(length), kind, is_in_order, inputs)


_NEAR_COVERS = ("from the back", "gap", "overlap", "short", "late", "strided", "interleaved")


@_pattern("sibling slices that nearly cover an axis", _NEAR_COVERS, (4, 5))
def _nearly_covering(b: Builder, kind: str, inputs: int) -> list[Tensor]:
    return _pieces(b, *b.input(), kind, b.usually(True, False), inputs)


@_pattern("sibling slices that are joined again", ("halves", "three", *_NEAR_COVERS), _EITHER)
def _rejoined(b: Builder, kind: str, is_in_order: bool) -> list[Tensor]:
    x, axis = b.input()
    return [b.concat(_pieces(b, x, axis, kind, is_in_order), axis)]


@_pattern("sibling slices that are joined on another axis", ("halves", "interleaved"), _EITHER)
def _stacked(b: Builder, kind: str, has_new_axis: bool) -> list[Tensor]:
    x, axis = b.input(4, _MATRICES)
    pieces = _pieces(b, x, axis, kind, b.usually(True, False))
    if has_new_axis:
        return [b.concat([b.unsqueeze(piece, axis + 1) for piece in pieces], axis + 1)]
    return [b.concat(pieces, b.other_axis(x, axis))]


@_pattern("sibling slices that are sliced again", ("interleaved", "halves"), (1, 2), _EITHER)
def _grid(b: Builder, kind: str, columns: int, is_joined: bool) -> list[Tensor]:
    """With four leaves that are joined, this is the space-to-depth of YOLO's Focus layer."""
    x, axis = b.input(4, _MATRICES)
    other, inputs = b.other_axis(x, axis), b.usually(5, 4)
    rows = _pieces(b, x, axis, kind, b.usually(True, False), inputs)
    taken = [Span(first, INT64_MAX, 2) for first in range(columns)]
    leaves = [b.slice(row, {other: span}, inputs) for span in taken for row in rows]
    return [b.concat(leaves, other)] if is_joined else leaves


@_pattern(
    "sibling slices that are alike",
    ("none", "start", "stop", "step", "axis", "input", "more axes"),
    _EITHER,
)
def _alike(b: Builder, difference: str, is_read: bool) -> list[Tensor]:
    x, axis = b.input(6, _MATRICES)
    span = Span(1, 4)
    changed = {"start": Span(2, 4), "stop": Span(1, 5), "step": Span(1, 4, 2)}.get(difference, span)
    source = b.elementwise("Relu", x) if difference == "input" else x
    other = b.other_axis(x, axis) if difference == "axis" else axis
    more = {b.other_axis(x, axis): Span(0, 1)} if difference == "more axes" else {}
    twins = [b.slice(x, {axis: span}), b.slice(source, {other: changed} | more)]
    return [b.elementwise("Neg", twin) for twin in twins] if is_read else twins


@_pattern("sibling gathers", ((0, 1, 2), (2, 0, 1), (0, 1, -1), (0, 1), (0, 0, 1)), _EITHER)
def _gathers(b: Builder, indices: Sequence[int], has_slice: bool) -> list[Tensor]:
    x, axis = b.input(3, _MATRICES)
    first = b.cut(x, axis, "first") if has_slice else b.gather(x, axis, indices[0])
    return [first, *(b.gather(x, axis, [i] if b.usually(False, True) else i) for i in indices[1:])]


@_pattern(
    "a gather of a range", ((1, 3, 1), (0, 4, 2), (-2, 0, 1), (3, -1, -1), (-1, 2, 1)), _EITHER
)
def _gathered_range(b: Builder, bounds: tuple[int, int, int], is_computed: bool) -> list[Tensor]:
    (x, axis), indices = b.input(), range(*bounds)
    if not is_computed:
        return [b.gather(x, axis, indices)]
    made = b.add("Range", [Constant((bound,), ()) for bound in bounds], [len(indices)])
    return [b.add("Gather", [x, made], resized(x, axis, len(indices)), axis=axis)]


_PARTS_OF_SHAPE = ((None, None), (1, None), (None, -1), (-3, 3))


@_pattern("a slice of a shape", _PARTS_OF_SHAPE, ("first", "last", "tail", "reversed", 0, -1))
def _of_shape(b: Builder, part: tuple[int | None, int | None], kind: str | int) -> list[Tensor]:
    x, axis = b.input(ranks=(4,))
    lengths = b.shape(b.cut(x, axis) if b.usually(False, True) else x, *part)
    return [b.gather(lengths, 0, kind) if isinstance(kind, int) else b.cut(lengths, 0, kind)]


@_pattern("bounds that come from a shape", ("Sub", "Div", "own", "other"), _EITHER)
def _computed_bounds(b: Builder, kind: str, is_start: bool) -> list[Tensor]:
    x, axis = b.input(ranks=_MATRICES)
    measured = b.other_axis(x, axis) if kind == "other" else axis
    bound, value = b.length(x, measured), x.shape[measured]
    if kind in ("Sub", "Div"):
        bound = b.add(kind, [bound, vector(2)], [1])
        value = value - 2 if kind == "Sub" else value // 2
    bounds = (bound, vector(INT64_MAX)) if is_start else (vector(0), bound)
    taken = range(x.shape[axis])[slice(value, None) if is_start else slice(value)]
    inputs = [x, *bounds, vector(axis), vector(1)][: b.usually(5, 4)]
    return [b.add("Slice", inputs, resized(x, axis, len(taken)))]


@_pattern("a reshape to lengths from a shape", ((0, 1, 2), (1, 0, 2), (0, -1), (2, -1)), _EITHER)
def _computed_reshape(b: Builder, axes: Sequence[int], is_sliced: bool) -> list[Tensor]:
    x, axis = b.input(ranks=(3,))
    x = b.cut(x, axis, "tail") if is_sliced else x
    parts = [vector(-1) if each < 0 else b.length(x, each) for each in axes]
    target = b.add("Concat", parts, [len(axes)], axis=0)
    rest = x.shape[0] * x.shape[1] * x.shape[2] // x.shape[axes[0]]
    return [b.add("Reshape", [x, target], [rest if each < 0 else x.shape[each] for each in axes])]


@_pattern(
    "a split that is joined again", ((0, 1, 2), (1, 0, 2), (0, 2, 1), (0, 1), (0, 1, 1, 2)), _EITHER
)
def _split_and_concat(b: Builder, order: Sequence[int], is_even: bool) -> list[Tensor]:
    x, axis = b.input(6 if is_even else 4)
    pieces = b.split(x, axis, (2, 2, 2) if is_even else (2, 1, 1), by_count=is_even)
    joined = b.other_axis(x, axis) if is_even and b.usually(False, True) else axis
    return [b.concat([pieces[place] for place in order], joined)]


@_pattern(
    "a split whose pieces are squeezed or sliced", ((1, 1, 1), (1,), (1, 0, 2), (2, 2, 1)), _EITHER
)
def _split_and_squeeze(b: Builder, sizes: Sequence[int], is_all_read: bool) -> list[Tensor]:
    x, axis = b.input(sum(sizes), _MATRICES)
    pieces = b.split(x, axis, sizes, by_count=0 not in sizes and b.usually(False, True))
    read = pieces if is_all_read else pieces[-1:]
    return [b.squeeze(each, axis) if each.shape[axis] == 1 else b.cut(each) for each in read]


@_pattern(
    "a slice of a concat",
    ("first", "second", "across", "early", "inside", "strided", "other"),
    _EITHER,
    has_neighbour=True,
)
def _of_concat(b: Builder, kind: str, has_constant: bool) -> list[Tensor]:
    x, axis = b.input(ranks=(1, 2) if has_constant else _MATRICES)
    second = b.weights(resized(x, axis, 2)) if has_constant else b.elementwise("Relu", x)
    joined, n = b.concat([x, second], axis), x.shape[axis]
    if kind == "other":
        return [b.cut(joined, b.other_axis(x, axis))]
    taken = {
        "first": Span(0, n),
        "second": Span(b.usually(n, -second.shape[axis]), INT64_MAX),
        "across": Span(n - 1, n + 1),
        "early": Span(1, n - 1),
        "inside": Span(n + 1, n + 2),
        "strided": Span(1, INT64_MAX, 3),
    }
    return [b.slice(joined, {axis: taken[kind]})]


@_pattern(
    "a concat that is nested, lone or split",
    ("nested", "crossed", "lone", "empty", "split", "recut"),
)
def _concats(b: Builder, kind: str) -> list[Tensor]:
    x, axis = b.input(ranks=_MATRICES)
    part = b.cut(x, axis, "none" if kind == "empty" else "tail")
    inner = b.concat([part] if kind == "lone" else [part, x], axis)
    if kind in ("split", "recut"):
        sizes = part.shape[axis], x.shape[axis]
        return b.split(inner, axis, sizes if kind == "split" else sizes[::-1])
    if kind in ("nested", "crossed"):
        return [b.concat([inner, inner], axis if kind == "nested" else b.other_axis(x, axis))]
    return [inner]


@_pattern(
    "a slice of a pad",
    ("constant", "edge", "reflect"),
    ((1, -2), (0, -2), (2, INT64_MAX)),
    has_neighbour=True,
)
def _of_pad(b: Builder, mode: str, bounds: tuple[int, int]) -> list[Tensor]:
    x, axis = b.input()
    mode = mode if mode == "constant" else b.usually(mode, mode, "wrap")
    return [b.slice(b.pad(x, axis, 1, 2, mode), {axis: Span(*bounds)})]


@_pattern("a pad of a slice", ((0, 0), (1, 0), (-1, 0), (1, -1)))
def _padded(b: Builder, pads: tuple[int, int]) -> list[Tensor]:
    x, axis = b.input()
    return [b.pad(b.cut(x, axis, "tail"), axis, *pads)]


@_pattern(
    "a slice of a transpose",
    ((1, 2, 0), (2, 1, 0), (0, 1, 2)),
    ("end", "undone", "again", "twice"),
    has_neighbour=True,
)
def _of_transpose(b: Builder, order: Sequence[int], kind: str) -> list[Tensor]:
    x = b.transpose(b.input(ranks=(3,))[0], order)
    x = b.cut(b.transpose(x, (0, 2, 1)) if kind == "twice" else x, None, b.usually("tail", None))
    if kind in ("undone", "again"):
        x = b.transpose(x, order if kind == "again" else [order.index(axis) for axis in range(3)])
    return [x]


_TARGETS = ((0, -1), (-1,), (0, 0, 2, -1), (0, 0, 0), (-1, 2))


@_pattern("a slice of a reshape", _TARGETS, ("once", "twice", "back"), has_neighbour=True)
def _of_reshape(b: Builder, target: Sequence[int], kind: str) -> list[Tensor]:
    x = b.reshape(whole := _with_even_end(b), target)
    if kind == "twice":
        x = b.reshape(x, b.usually((0, -1), (-1,), (2, -1)))
    elif kind == "back":
        x = b.reshape(x, (-1, *whole.shape[1:]))
    return [b.cut(x, None, b.usually("tail", None))]


def _with_even_end(b: Builder) -> Tensor:
    """Return a tensor of three axes, of which the last has an even length."""
    x, axis = b.input(4, (3,))
    return x if axis == 2 else b.transpose(x, [*(each for each in range(3) if each != axis), axis])


@_pattern("a slice beside a flatten, squeeze or unsqueeze", range(6), _EITHER, has_neighbour=True)
def _beside_new_axes(b: Builder, kind: int, is_early: bool) -> list[Tensor]:
    x, axis = b.input(ranks=(3, 4))
    place = 0 if is_early else 2
    if kind == 0:
        x = b.flatten(x, 1 if is_early else 2)
    elif kind == 1:
        x = b.unsqueeze(b.unsqueeze(x, 1), place)
    elif kind == 2:
        x = b.squeeze(b.unsqueeze(x, place), place)
    else:
        x = b.squeeze(b.cut(x, axis, "first" if is_early else "last"), axis)
        if kind == 3:
            return [x]
        x = b.unsqueeze(x, place) if kind == 4 else b.squeeze(b.cut(x, 0, "first"), 0)
    return [b.cut(x, None, b.usually("tail", None))]


@_pattern(
    "a slice of an expand or a tile",
    ("row", "new axis", "same", "ones", "none", "tile"),
    _EITHER,
    has_neighbour=True,
)
def _of_expand(b: Builder, kind: str, is_on_that_axis: bool) -> list[Tensor]:
    x, axis = b.input(ranks=_MATRICES)
    ones = [1] * len(x.shape)
    if kind == "tile":
        x = b.tile(x, axis, b.usually(2, 1, 3))
    elif kind in ("row", "none"):
        ones[axis] = 3 if kind == "row" else 0
        x = b.expand(b.cut(x, axis, "first"), ones)
    elif kind == "new axis":
        x, axis = b.expand(x, [2 if is_on_that_axis else 1, *ones]), 0
    else:
        x = b.expand(x, x.shape if kind == "same" else ones)
    return [b.cut(x, axis if is_on_that_axis else b.other_axis(x, axis), b.usually("tail", None))]


@_pattern(
    "a slice of an elementwise node",
    ("unary", "cast", "bias", "scalar", "row", "ones"),
    _EITHER,
    has_neighbour=True,
)
def _of_elementwise(b: Builder, kind: str, is_on_that_axis: bool) -> list[Tensor]:
    x, axis = b.input(ranks=_MATRICES)
    along = (x.shape[axis], *[1] * len(x.shape[axis + 1 :]))
    if kind == "unary":
        x = b.elementwise(b.usually("Relu", "Neg", "Identity"), x)
    elif kind == "cast":
        for element_type in (b.usually(6, 11, 1), 1):  # These are int32, double and float.
            x = b.add("Cast", [x], x.shape, to=element_type)
    elif kind == "row":
        x = b.elementwise("Sub", x, b.cut(x, axis, "first"))
    elif kind == "ones":  # They change no value, but they do change the shape.
        x = b.elementwise("Mul", b.cut(x, axis, "first"), b.weights(along, 1))
    else:
        x = b.elementwise(b.usually("Add", "Mul"), x, b.weights(along if kind == "bias" else ()))
    return [b.cut(x, axis if is_on_that_axis else b.other_axis(x, axis), b.usually("tail", None))]


@_pattern("a slice of a node that mixes an axis", _EITHER, has_neighbour=True)
def _of_softmax(b: Builder, is_on_that_axis: bool) -> list[Tensor]:
    x, axis = b.input(ranks=_MATRICES)
    x = b.add("Softmax", [x], x.shape, axis=b.spelled(x, axis))
    return [b.cut(x, axis if is_on_that_axis else b.other_axis(x, axis), "tail")]


@_pattern("a slice of a constant", ("tail", "odd", "reversed", "every other backwards", "pieces"))
def _of_constant(b: Builder, kind: str) -> list[Tensor]:
    x, _ = b.input(ranks=(1,))
    if kind != "pieces":
        return [b.concat([x, b.cut(b.weights([5]), 0, kind)], 0)]
    joined = b.concat([b.weights([length]) for length in (1, 3, 1)], 0)
    return [
        b.concat([x, each], 0) for each in _pieces(b, joined, 0, "three", b.usually(True, False))
    ]


@_pattern("a random chain", range(12))
def _chain(b: Builder, number: int) -> list[Tensor]:
    x, _ = b.input(ranks=(2, 3))
    steps: list[Callable[[Tensor, int], Tensor]] = [
        lambda x, axis: b.cut(x, axis),
        lambda x, axis: b.concat([b.cut(x, axis), x], axis),
        lambda x, axis: b.pad(x, axis, b.rng.randint(0, 2), b.rng.randint(0, 1)),
        lambda x, axis: b.transpose(x),
        lambda x, axis: b.flatten(x, axis),
        lambda x, axis: b.unsqueeze(x, axis),
        lambda x, axis: b.tile(x, axis, 2),
        lambda x, axis: b.elementwise("Relu", x),
    ]
    for step in b.rng.choices(steps, k=2 + number % 2):
        x = step(x, b.rng.randrange(len(x.shape)))
        x = b.cut(x) if b.rng.random() < 0.5 else x
    return [x]
