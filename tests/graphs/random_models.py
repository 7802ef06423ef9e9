"""Random models with arithmetic on lengths, layers, branches and loops.

The data has three axes and is cut on the last. `far` has no elements, so that its length costs
nothing, and `k` is an integer input.
"""

import itertools

import numpy as np

from tests.graphs.onnx_models import INT64_MAX, constant, graph, model, node, sliced
from tests.support import needs

INPUTS = {"x": ("b", "c", "n"), "far": ("m", 0), "k": (np.int64, ())}
INTEGERS = (-3, -1, 0, 1, 1, 2, 2, 3, 4, 7, 160, 441, 1024, 65536, 2**31 - 1, 2**53 + 1, INT64_MAX)
FLOATS = (0.5, 0.25, 1.5, 2, 3, 0.9, 0.1, 160, 441, 1024, -2, 1e-3, 2**24, 1e30)
BOUNDS = (0, 0, 1, 2, 5, -1, -2, -9, -20, 2**31 - 1, INT64_MAX, INT64_MAX, -INT64_MAX)
LONG = (4097, 46341, 65537, 180697, 2**20 + 1, 3_000_001)
FARTHEST = (46341, 180697, 2**21 + 1, 2**24 + 1, 2**24 + 3, 50_000_017, 2**31 - 2)
_LARGEST_GROWTH = 2**22


def feeds(rng, short, long):
    """So many sets of inputs with short lengths, 0 included, and so many with long ones."""
    for place in range(short + long):
        b, c = (rng.choice([0, 1, 1, 1, 2, 2, 3]) for _ in "bc")
        n, m, k = (rng.choice([0, 1, 2, 3, 4, 5, 6, 8, 11, 20, 25]) for _ in "nmk")
        if place >= short:
            b, c, n, m = 1, 1, rng.choice(LONG), rng.choice(FARTHEST)
        x = np.arange(b * c * n, dtype="f4").reshape(b, c, n)
        yield {"x": x, "far": np.zeros((m, 0), "f4"), "k": np.array(k)}


class Builder:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, rng, tensors=("x",), names=None, depth=0):
        self.rng, self.tensors, self.depth = rng, list(tensors), depth
        self.nodes, self._names = [], names or (f"t{i}" for i in itertools.count())

    def add(self, kind, *inputs, **attributes):
        name = next(self._names)
        self.nodes.append(node(kind, ",".join(inputs), name, name, **attributes))
        return name

    def constant(self, values, dtype="i8"):
        self.nodes.append(constant(name := next(self._names), np.array(values).astype(dtype)))
        return name

    def cast(self, value, dtype):
        to = needs.module("onnx").helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.add("Cast", value, to=to)

    def length(self, tensor=None, axis=None):
        if tensor is None and self.rng.random() < 0.3:
            if self.rng.random() < 0.3:
                return self.add("Reshape", "k", self.constant([1]))
            tensor, axis = "far", 0
        axis = self.rng.choice([0, 1, 2, 2, 2, 2]) if axis is None else axis
        return self.add("Shape", tensor or self.rng.choice(self.tensors), start=axis, end=axis + 1)

    def number(self, dtype="i8", depth=None):
        """A list of one value, which is computed from lengths."""
        rng, is_float = self.rng, dtype[0] == "f"
        depth = rng.randint(0, 3) if depth is None else depth

        def operand():
            if rng.random() < 0.5:
                return self.constant([rng.choice(FLOATS if is_float else INTEGERS)], dtype)
            return self.number(dtype, depth - 1)

        if depth <= 0:
            return self.cast(self.length(), dtype)
        kinds = [
            "Add",
            "Sub",
            "Mul",
            "Mul",
            "Div",
            "Div",
            "Min",
            "Max",
            "Neg",
            "Abs",
            "Cast",
            "Cast",
        ]
        kinds += ["Floor", "Ceil", "Ceil"] if is_float else ["Mod", "ReduceProd", "ReduceSum"]
        kind = rng.choice([*kinds, "Where", "Pow", "ReduceMax"])
        if kind == "Cast":
            inner = self.number(rng.choice(["i8", "i4", "f4", "f4", "f8"]), depth)
            if not is_float and rng.random() < 0.2:
                inner = self.cast(inner, rng.choice(["i2", "u1", "u4", "u8", "?"]))
            return self.cast(inner, dtype)
        first = self.number(dtype, depth - 1)
        if kind in ("Neg", "Abs", "Floor", "Ceil"):
            return self.add(kind, first)
        if kind == "Where":
            test = self.add(rng.choice(["Less", "Equal", "GreaterOrEqual"]), first, operand())
            return self.add("Where", test, operand(), operand())
        if kind == "Pow":
            return self.add(kind, first, self.constant([rng.choice([1, 2, 3, 4])], dtype))
        if kind.startswith("Reduce"):
            return self.add(kind, self.add("Concat", first, operand(), axis=0))
        if kind == "Div" and not is_float:  # the least integer over -1 kills the process
            return self.add(kind, first, self.add("Abs", self.add("Max", operand(), operand())))
        if kind == "Mod":
            divisor = self.constant([rng.choice([-4, 2, 3, 7, 1024])], dtype)
            return self.add(kind, first, divisor, fmod=rng.randint(0, 1))
        return self.add(kind, *rng.sample([first, operand()], 2))

    def bound(self):
        if self.rng.random() < 0.5:
            return self.constant([self.rng.choice(BOUNDS)])
        return self.number()

    def small(self, most):
        return self.add("Min", self.number(), self.constant([most]))

    def joined(self, *lists):
        parts = [each if isinstance(each, str) else self.constant(each) for each in lists]
        return self.add("Concat", *parts, axis=0)

    def slice(self, x, axis=None):
        axis = self.rng.choice([2, 2, 2, -1, 0, 1]) if axis is None else axis
        axes, steps = self.constant([axis]), self.constant([self.rng.choice([1, 1, 1, 2, -1, -3])])
        return self.add("Slice", x, self.bound(), self.bound(), axes, steps)

    def slice_far(self, x):
        self.slice("far", 0)
        return x

    def split(self, x):
        first, second = next(self._names), next(self._names)
        if self.rng.random() < 0.3:
            self.nodes.append(node("Split", x, f"{first},{second}", axis=2, num_outputs=2))
        else:
            whole = self.length(x, 2)
            size = self.add("Min", self.number(), whole)
            sizes = self.joined(size, self.add("Sub", whole, size))
            self.nodes.append(node("Split", f"{x},{sizes}", f"{first},{second}", axis=2))
        return self.rng.choice([first, second])

    def count(self, x):
        dtype = self.rng.choice(["i8", "i8", "i4", "f4"])
        ends = (self.constant([self.rng.choice([0, 0, 2, -3])]), self.small(_LARGEST_GROWTH))
        ends = [self.add("Squeeze", self.cast(end, dtype)) for end in ends]
        steps = self.add("Range", *ends, self.constant(self.rng.choice([1, 1, 3]), dtype))
        return self.add("Unsqueeze", self.cast(steps, "f4"), self.constant([0, 1]))

    def pad(self, x):
        before = [self.rng.choice([0, 1, -1, -3])]
        return self.add("Pad", x, self.joined(before, self.small(9)), "", self.constant([2]))

    def tile(self, x):
        return self.add("Tile", x, self.joined([1, 1], self.small(2)))

    def concat(self, x):
        return self.add("Concat", x, self.rng.choice(self.tensors), axis=2)

    def broadcast(self, x):
        if self.rng.random() < 0.5:
            return self.add("Add", x, self.rng.choice(self.tensors))
        table = self.constant(np.zeros((1, 1, 8)), "f4")
        start = self.rng.choice([self.constant([0]), self.length("far", 0)])
        end = self.add("Add", start, self.length(x, 2))
        return self.add("Add", x, self.add("Slice", table, start, end, self.constant([2])))

    def reshape(self, x):
        b, c, n = (self.length(x, axis) for axis in range(3))
        both = self.add("Mul", b, c)
        target = self.rng.choice(
            [
                (c, b, n),
                (both, [1], n),
                (b, [1], [-1]),
                ([0], [-1], n),
                ([1], both, [-1]),
                (b, c, self.number()),
                (b, self.add("Mul", c, self.constant([2])), [-1]),
            ]
        )
        return self.add("Reshape", x, self.joined(*target), allowzero=self.rng.randint(0, 1))

    def resize(self, x):
        scale = self.rng.choice([0.5, 0.25, 1, 1.5, 2, 0.9, 0.7, 1.1])
        return self.add("Resize", x, "", self.constant([1, 1, scale], "f4"))

    def window(self, x):
        rng = self.rng
        kind = rng.choice(["MaxPool", "AveragePool", "LpPool", "Conv", "ConvTranspose"])
        size, stride, dilation = rng.randint(1, 4), rng.randint(1, 3), rng.choice([1, 1, 2])
        attributes = {"strides": [stride], "dilations": [dilation]}
        if rng.random() < 0.5:
            attributes["auto_pad"] = rng.choice(["VALID", "SAME_UPPER", "SAME_LOWER"])
        else:
            attributes["pads"] = [rng.randrange(size), rng.randrange(size)]
        if "Pool" in kind:
            return self.add(kind, x, kernel_shape=[size], ceil_mode=rng.randint(0, 1), **attributes)
        if kind == "ConvTranspose":
            attributes["output_padding"] = [rng.randrange(stride)]
        one_channel = self.add("ReduceSum", x, self.constant([1]))
        return self.add(kind, one_channel, self.constant(np.ones((1, 1, size)), "f4"), **attributes)

    def _body(self, inputs, tensors):
        """A subgraph that declares the shapes of one small run, as exporters do."""
        inner = Builder(self.rng, tensors, self._names, self.depth + 1)
        result = inner.add("Identity", inner.steps(tensors[-1], self.rng.randint(1, 2)))
        return inner, graph([], inputs, []), result

    def _finish(self, inner, body, *results):
        body.node.extend(inner.nodes)
        body.output.extend(map(needs.module("onnx").helper.make_empty_tensor_value_info, results))
        return body

    def branch(self, x):
        test = self.add("Less", self.number(), self.constant([self.rng.choice([0, 2, 5])]))
        then, other = (self._finish(*self._body({}, [*self.tensors, x])) for _ in range(2))
        return self.add("If", test, then_branch=then, else_branch=other)

    def loop(self, x):
        counter, goes_on, a, b, last_a, last_b, all_ = (next(self._names) for _ in range(7))
        stale = self.rng.choice([None, ("b", "c", "n"), (1, 1, 1)])
        inputs = {counter: (np.int64, ()), goes_on: (np.bool_, ()), a: stale, b: None}
        inner, body, result = self._body(inputs, [*self.tensors, b, a])
        carried = [result, inner.add("Identity", self.rng.choice([a, b]))]  # b may lag a round
        gathered = inner.add("Identity", self.rng.choice([x, b]))
        self._finish(inner, body, inner.add("Identity", goes_on), *carried, gathered)
        rounds = self.rng.choice([self.constant([3]), self.small(3)])
        inputs = f"{self.add('Squeeze', rounds)},,{x},{x}"
        self.nodes.append(node("Loop", inputs, f"{last_a},{last_b},{all_}", last_a, body=body))
        self.slice(all_, 0)
        return self.rng.choice([last_a, last_b])

    def filled(self, x):
        return self.add("Pad", x, self.constant([0, 0, 0, 1, 1, 1]))

    def scan(self, x):
        state, element, last, all_ = (next(self._names) for _ in range(4))
        inner, body, result = self._body({state: None, element: None}, [*self.tensors, state])
        self._finish(inner, body, inner.add("Identity", state), inner.filled(result))
        x = self.filled(x)  # a Scan of an empty tensor kills the process
        axes = {"scan_input_axes": [1], "scan_output_axes": [self.rng.choice([0, 2])]}
        self.nodes.append(
            node("Scan", f"{x},{x}", f"{last},{all_}", last, body=body, num_scan_inputs=1, **axes)
        )
        self.slice(all_, 0)
        return last

    def steps(self, x, count):
        """Each step is followed by a slice, which shows what is claimed of its result."""
        choices = [self.slice] * 4 + [self.slice_far, self.window] * 2 + [self.split, self.count]
        choices += [self.pad, self.tile, self.concat, self.broadcast, self.reshape, self.resize]
        choices += [self.branch, self.loop, self.scan] if self.depth < 2 else []
        for _ in range(count):
            x = self.rng.choice(choices)(x)
            self.nodes += sliced(x, next(self._names), [1], [INT64_MAX], [2])
            self.tensors.append(x)
        return x


def random_model(rng):
    builder = Builder(rng)
    result = builder.add("Identity", builder.steps("x", rng.randint(1, 4)))
    proto = model(builder.nodes, INPUTS, [result], opset=19, ir_version=9)
    declare = needs.module("onnx").helper.make_tensor_value_info
    proto.graph.value_info.extend(declare(name, 1, [1, 1, 4]) for name in builder.tensors[1:])
    return proto
