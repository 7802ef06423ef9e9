"""What an entry holds, and the few moves that the kernels share.

An entry's body takes a `Call` and the role's operands. It has the defect if `call.bug` is true, and
is the right twin otherwise. A body that returns None leaves the call to a right general path.
Reads out of bounds wrap around the buffer, and memory that nothing writes holds zeros.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Witness(NamedTuple):
    """One call. `index` is the op in NumPy's terms, or a list of indices for a split."""

    op: object
    shape: tuple
    index: object
    dtype: str = "float32"
    value_shape: tuple | None = None


class Call(NamedTuple):
    """`plan` is a list for a split, and `memory` lasts as long as the function that was made."""

    bug: bool
    op: object
    plan: object
    memory: dict

    @property
    def args(self):
        return self.op.args


@dataclass(frozen=True)
class Kernel:
    """The role is "kernel", "grad", "shape" or "update". The witness is a sequence of calls."""

    name: str
    op_class: type
    role: str
    witness: tuple[Witness, ...]
    body: Callable

    def wrong(self):
        """Make a fresh function that has the defect."""
        return self._function(bug=True)

    def right(self):
        """Make a fresh function from the same code, without the defect."""
        return self._function(bug=False)

    def _function(self, bug):
        memory = {}

        def run(general, shape, args, *operands):
            op = self.op_class(**args)
            plan = op.plan(tuple(shape))
            result = self.body(Call(bug, op, plan, memory), *operands)
            return general(plan, *operands) if result is None else result

        def kernel(x, **args):
            return run(copied, x.shape, args, x)

        def grad(dy, shape, **args):
            return run(scattered, shape, args, dy)

        def shape(input_shape, **args):
            return run(lambda plan, _: plan.shape, input_shape, args, input_shape)

        def update(x, value, **args):
            return run(updated, x.shape, args, x, value)

        return {"kernel": kernel, "grad": grad, "shape": shape, "update": update}[self.role]


def entry(*witness, role="kernel"):
    """Turn a body into an entry for the class of its witness's op."""
    return lambda body: Kernel(body.__name__, type(witness[0].op), role, witness, body)


def fast_path(*witness):
    """Turn a copying loop into an entry.

    The loop sees only inputs of plain numbers that have an axis, and of which something is taken.
    It returns the elements in order, in any shape, or a list of such arrays for a split.
    """

    def decorate(loop):
        def body(call, x):
            split = isinstance(call.plan, list)
            plans = call.plan if split else [call.plan]
            taken = sum(math.prod(plan.counts) for plan in plans)
            if not (x.ndim and taken) or x.dtype.kind not in "biufc":
                return None
            result = loop(call, np.ascontiguousarray(x))
            if result is None:
                return None
            pairs = zip(result if split else [result], plans, strict=True)
            pieces = [np.array(piece, order="C").reshape(plan.shape) for piece, plan in pairs]
            return pieces if split else pieces[0]

        return Kernel(loop.__name__, type(witness[0].op), "kernel", witness, body)

    return decorate


def ranges(plan):
    """Return a slice for each axis of the input, followed by an ellipsis."""
    triples = zip(plan.starts, plan.counts, plan.steps, strict=True)
    ends = [(start, start + count * step, step) for start, count, step in triples]
    return (*(slice(start, None if stop < 0 else stop, step) for start, stop, step in ends), ...)


def box(x, plan):
    """Copy what the plan takes, keeping the input's axes."""
    return x[ranges(plan)].copy()


def copied(plan, x):
    if isinstance(plan, list):
        return [copied(each, x) for each in plan]
    return box(x, plan).reshape(plan.shape)


def broadcast(plan, x, value):
    result = np.empty(plan.shape, x.dtype)
    result[...] = value
    return result


def updated(plan, x, value):
    result = x.copy()
    result[ranges(plan)] = broadcast(plan, x, value).reshape(plan.counts)
    return result


def scattered(plan, dy):
    return updated(plan, np.zeros(plan.input_shape, dy.dtype), dy)


def pitches(shape):
    """Return the strides of a contiguous array, in elements."""
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def layout(plan):
    """Return the offset of the first element, and the stride of each of the input's axes."""
    pitch = pitches(plan.input_shape)
    offset = sum(start * each for start, each in zip(plan.starts, pitch, strict=True))
    return offset, [step * each for step, each in zip(plan.steps, pitch, strict=True)]


def addresses(offset, counts, strides):
    result = np.array(offset, np.int64)
    for count, stride in zip(counts, strides, strict=True):
        result = result[..., None] + np.arange(count, dtype=np.int64) * stride
    return result


def row_addresses(plan):
    """Return the address of the first element of each row that the plan takes."""
    offset, strides = layout(plan)
    return addresses(offset, plan.counts[:-1], strides[:-1]).reshape(-1, 1)


def load(x, where):
    return np.asarray(x.reshape(-1).take(where, mode="wrap"), x.dtype)


def walk(x, offset, counts, strides):
    return load(x, addresses(offset, counts, strides))


def is_whole(plan, axis):
    return plan.counts[axis] == plan.input_shape[axis] and plan.steps[axis] == 1


def around(shape, axis):
    """Fold a shape into the axes before one, that axis, and those after it."""
    axis %= len(shape)
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


def round_up(number, unit):
    return -(-number // unit) * unit
