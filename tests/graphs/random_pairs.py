"""Random graphs of data movement, their rewrites and mutations, and onnxruntime's view of a pair.

A program is a list of steps on a tensor of three axes. Each step has a function that adds nodes,
in one of several spellings that mean the same, and some numbers, of which a mutation changes one.
"""

import itertools

import numpy as np

import pyslice as ps
from tests.graphs.onnx_models import INT64_MAX, model, node
from tests.graphs.random_models import Builder
from tests.support import needs
from tests.support.runtimes import session

ORDERS = list(itertools.permutations(range(3)))
AXES, SMALL = (0, 1, 2), (0, 1, 2, 3)
BOUNDS = (0, 0, 1, 2, 3, -1, -2, -5, INT64_MAX, -INT64_MAX)


class Speller(Builder):
    def either(self):
        return self.rng.random() < 0.5

    def cut(self, x, axis, start, stop, step=1):
        lists = [n if isinstance(n, str) else self.constant([n]) for n in (start, stop, axis, step)]
        return self.add("Slice", x, *lists)

    def permuted(self, x, order):
        return self.add("Transpose", x, perm=list(map(int, order)))

    def around(self, x, step):
        """The step is given a transposed tensor, and the place of each axis in it."""
        order = self.rng.choice(ORDERS)
        back = np.argsort(order).tolist()
        return self.permuted(step(self.permuted(x, order), back), back)

    def strided(self, x, axis, start, stop, step):
        if self.either():
            return self.around(x, lambda y, at: self.cut(y, at[axis], start, stop, step))
        return self.cut(x, axis - 3, start, stop, step)

    def trimmed(self, x, axis, amount):
        end = self.add("Sub", self.length(x, axis), self.constant([amount + 1]))
        if self.either():
            return self.cut(x, axis, 0, self.add("Max", end, self.constant([0])))
        return self.cut(x, axis, 0, -amount - 1)

    def transposed(self, x, order):
        return self.permuted(self.around(x, lambda y, _: y) if self.either() else x, order)

    def padded(self, x, axis, before, after, mode, value):
        pads = np.zeros((2, 3), int)
        pads[:, axis] = before, after
        fill = self.constant(value, "f4")
        if self.either():
            return self.add("Pad", x, self.constant(pads.ravel()), fill, mode=mode)
        return self.add(
            "Pad", x, self.constant([before, after]), fill, self.constant([axis]), mode=mode
        )

    def doubled(self, x, axis, count):
        if self.either():
            return self.add("Concat", *[x] * count, axis=axis)
        return self.add("Tile", x, self.constant([count if i == axis else 1 for i in AXES]))

    def rolled(self, x, axis, size):
        if self.either():
            head, tail = self.cut(x, axis, 0, size), self.cut(x, axis, size, INT64_MAX)
        else:
            head, tail, whole = next(self._names), next(self._names), self.length(x, axis)
            first = self.add("Min", whole, self.constant([size]))
            sizes = self.joined(first, self.add("Sub", whole, first))
            self.nodes.append(node("Split", f"{x},{sizes}", f"{head},{tail}", axis=axis))
        return self.add("Concat", tail, head, axis=axis)

    def gathered(self, x, axis, first, second):
        if self.either():
            return self.add("Gather", x, self.constant([first, second]), axis=axis)
        taken = [self.add("Gather", x, self.constant(i), axis=axis) for i in (first, second)]
        parts = [self.add("Unsqueeze", each, self.constant([axis])) for each in taken]
        return self.add("Concat", *parts, axis=axis)

    def merged(self, x, axis):
        if self.either():
            return self.add("Unsqueeze", self.add("Flatten", x, axis=axis + 1), self.constant([0]))
        a, b, c = (self.length(x, each) for each in AXES)
        lengths = (self.add("Mul", a, b), c) if axis else (a, self.add("Mul", b, c))
        return self.add("Reshape", x, self.joined([1], *lengths), allowzero=1)

    def reshaped(self, x, first, last):
        x = self.add("Identity", x) if self.either() else x
        return self.add("Reshape", x, self.constant([first, -1, last]))

    def expanded(self, x, axis, count):
        x = self.cut(x, axis, 0, 1)
        target = [count if i == axis else 1 for i in AXES]
        return self.add("Expand", x, self.constant(target[bool(axis and self.either()) :]))

    def blocks(self, x, kind, mode):
        attributes = {"mode": mode} if kind == "DepthToSpace" else {}
        x = self.add("Unsqueeze", self.add("Tile", x, self.constant([4, 1, 1])), self.constant([0]))
        return self.add("Squeeze", self.add(kind, x, blocksize=2, **attributes), self.constant([0]))

    def applied(self, x, kind):
        def step(y, _):
            return self.cast(self.cast(y, "i4"), "f4") if kind == "Cast" else self.add(kind, y)

        return self.around(x, step) if self.either() else step(x, None)

    def biased(self, x, axis, offset):
        def step(y, at):
            shape = [2 if i == at[axis] else 1 for i in AXES]
            bias = self.constant(np.reshape([1, 2 + offset], shape), "f4")
            return self.add("Add", self.cut(y, at[axis], 0, 2), bias)

        return self.around(x, step) if self.either() else step(x, AXES)

    def opaque(self, x, axis):
        return self.add("CumSum", self.transposed(x, ORDERS[0]), self.constant(axis))


STEPS = [
    *[(Speller.strided, AXES, BOUNDS, BOUNDS, (1, 1, 2, -1))] * 2,
    (Speller.trimmed, AXES, SMALL),
    (Speller.transposed, ORDERS),
    (Speller.padded, AXES, (0, 1, 2, -1), (0, 1, -2), ("constant",), (0, 7)),
    (Speller.padded, AXES, SMALL, SMALL, ("edge", "reflect", "wrap"), (0,)),
    (Speller.doubled, AXES, (1, 2, 3)),
    (Speller.rolled, AXES, SMALL),
    (Speller.gathered, AXES, (0, 1, -1), (0, 1, 2, -2)),
    (Speller.merged, (0, 1)),
    (Speller.reshaped, (0, 1, 2), (0, 1, 2)),
    (Speller.expanded, AXES, SMALL),
    (Speller.blocks, ("DepthToSpace", "SpaceToDepth"), ("DCR", "CRD")),
    (Speller.applied, ("Relu", "Neg", "Cast")),
    (Speller.biased, AXES, (0, 1)),
    (Speller.opaque, AXES),
]


def spelled(rng, program, shape):
    speller, x = Speller(rng), "x"
    for (step, *_), numbers in program:
        x = step(speller, x, *numbers)
    return model([*speller.nodes, node("Identity", x, "y")], {"x": shape}, opset=19, ir_version=9)


def random_pair(rng):
    """Two spellings of a program, of which the second may be mutated, and their input's shape."""
    shape = [rng.choice([name, name, 2, 4]) for name in "abc"]
    steps = rng.choices(STEPS, k=rng.randint(1, 4))
    program = [(step, list(map(rng.choice, step[1:]))) for step in steps]
    before = spelled(rng, program, shape)
    if rng.random() < 0.6:
        step, numbers = rng.choice(program)
        place = rng.randrange(len(numbers))
        numbers[place] = rng.choice(step[place + 1])
    return before, spelled(rng, program, shape), shape


def runner(proto):
    """A function from feeds to the outputs by name, or to None where onnxruntime fails."""
    try:
        loaded = session(proto)
    except Exception:
        return lambda feeds: None

    inputs = [*loaded.get_inputs(), *loaded.get_overridable_initializers()]

    def run(feeds):
        try:
            found = loaded.run(None, {item.name: feeds[item.name] for item in inputs})
        except Exception:
            return None
        return {item.name: x for item, x in zip(loaded.get_outputs(), found, strict=True)}

    return run


def differs(before, after, feeds):
    """Whether two runners differ on these feeds; None if the first fails."""
    if (first := before(feeds)) is None:
        return None
    second = after(feeds)
    if second is None or list(first) != list(second):
        return True
    pairs = zip(first.values(), second.values(), strict=True)
    return not all(a.dtype == b.dtype and np.array_equal(a, b) for a, b in pairs)


def data(shape, seed=0):
    return np.random.default_rng(seed).uniform(-9, 9, shape).astype("f4")


def feeds_of(proto, shapes):
    dtype_of = needs.module("onnx").helper.tensor_dtype_to_np_dtype
    return {
        item.name: data(shape, seed).astype(dtype_of(item.type.tensor_type.elem_type))
        for seed, (item, shape) in enumerate(zip(proto.graph.input, shapes, strict=False))
    }


def outcome(before, after, shape):
    """What pyslice says of a pair, which is "wrong" if onnxruntime contradicts it."""
    runners = runner(before), runner(after)
    lengths = [(0, 1, 2, 3, 6) if isinstance(n, str) else (n,) for n in shape]
    seen = (differs(*runners, {"x": data(each)}) for each in itertools.product(*lengths))
    try:
        verdict = ps.onnx.equivalent(before, after)
    except ps.SliceError as error:
        return {"undecidable": "undecided", "no_valid_length": "invalid"}[error.code]
    if verdict:
        return "wrong" if any(seen) else "proved"
    runs = (differs(*runners, {"x": data(verdict.counterexample, seed)}) for seed in range(20))
    return "refuted" if any(runs) else "wrong"
