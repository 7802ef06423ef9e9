"""Seeded ops of every dialect, drawn from their signatures, and shapes for them."""

import inspect
import os
import random
import re

import pyslice as ps
from pyslice._pyslice import constructors

CONSTRUCTORS = [each for ops in constructors.values() for each in ops.values()]
# A factor on the number of random cases.
EFFORT = int(os.environ.get("PYSLICE_TEST_EFFORT", "1"))

LIMITS = [2**31 - 1, -(2**31), 2**63 - 1, -(2**63) + 1, -(2**63)]
AXES = {"axes", "axis", "dims", "dim", "dimensions", "squeeze_dims"}
COUNTS = {"num", "num_split", "num_splits", "num_outputs", "chunks"}


def name_of(constructor):
    return f"{constructor.dialect}.{constructor.name}"


class Draw(random.Random):
    def shape(self):
        return tuple(
            self.choice([0, 1, 1, 2, 3, 4, 5, 6, 6])
            for _ in range(self.randint(0, 7) // 2 + (self.random() < 0.8))
        )

    def loosen(self, shape):
        """A dynamic shape that `shape` fits."""
        if self.random() < 0.1:
            return None
        return tuple(
            self.choice([n, None, f"d{i}", ps.Dim(n // 2, n + 3), ps.Dim(n, None, name=f"d{i}")])
            for i, n in enumerate(shape)
        )

    def fit(self, dims, shape):
        """Another concrete shape that fits `dims`."""
        if dims is None:
            return self.choice([shape, self.shape()])
        return tuple(self._length(dim) for dim in dims)

    def _length(self, dim):
        if isinstance(dim, ps.Dim):
            return self.randint(dim.min, 9 if dim.max is None else dim.max)
        return dim if isinstance(dim, int) else self.randint(0, 9)

    def op(self, constructor, shape):
        """One that is valid on `shape`, more often than not."""
        wants_valid = self.random() < 0.8
        for attempt in range(2000):
            try:
                op = constructor(**self._arguments(constructor, shape))
                if wants_valid and attempt < 40:
                    op.shape(shape)
            except (ps.SliceError, TypeError):
                continue
            return op
        raise AssertionError(f"no arguments suit {name_of(constructor)}")

    def chain(self, shape):
        ops = []
        for _ in range(self.randint(2, 4)):
            has_split = any(op._is_split for op in ops)
            choices = [each for each in CONSTRUCTORS if not (has_split and each._is_split)]
            ops.append(self.op(self.choice(choices), shape))
            try:
                shape = ops[-1].shape(shape)
                shape = shape[0] if ops[-1]._is_split else shape
            except (ps.SliceError, IndexError):
                break
        return ps.Chain(ops)

    def forget(self, op):
        """`op` with one value, or one whole argument, unknown."""
        for _ in range(20):
            name, value = self.choice(list(op.args.items()))
            if isinstance(value, tuple) and value and self.random() < 0.6:
                at = self.randrange(len(value))
                value = (*value[:at], ps.UNKNOWN, *value[at + 1 :])
            elif isinstance(value, str):
                value = re.sub(r"-?\d+", "?", value, count=1)
            else:
                value = ps.UNKNOWN
            try:
                return type(op)(**{**op.args, name: value})
            except (ps.SliceError, TypeError):
                continue
        raise AssertionError(f"nothing in {op} may be unknown")

    def bound(self):
        return self.choice(LIMITS) if self.random() < 0.12 else self.randint(-7, 7)

    def step(self):
        return self.choice([1, 1, 1, 2, 3, -1, -1, -2, self.bound()])

    def mask(self, count):
        return sum(1 << bit for bit in range(count + 1) if self.random() < 0.15)

    def index(self, count):
        def part():
            return self.choice([None, self.bound(), self.bound()])

        kinds = [None, ..., *[slice] * 6, int, int]
        return tuple(
            slice(part(), part(), self.step())
            if kind is slice
            else self.randint(-3, 3)
            if kind is int
            else kind
            for kind in self.choices(kinds, k=count)
        )

    def _arguments(self, constructor, shape):
        count = self.choice([len(shape), self.randint(0, len(shape) + 1)])
        return {
            name: self._value(constructor, name, count, shape)
            for name, parameter in inspect.signature(constructor).parameters.items()
            if parameter.default is parameter.empty or self.random() < 0.7
        }

    def _value(self, constructor, name, count, shape):
        if name.endswith("_mask"):
            return self.mask(count)
        if name == "iargs":
            masks = [self.mask(count) for _ in range(5)]
            bounds = [self.bound() for _ in range(2 * count)] + [self.step() for _ in range(count)]
            return masks + self.choice([[], bounds])
        if name == "index" and constructor.name == "Index":
            return self.index(count)
        if name in ("offset", "keepdims"):
            return self.random() < 0.4
        if name == "opset":
            return self.choice([13, 18])
        if name in COUNTS:
            return self.randint(1, 4)
        if name in AXES or name == "decrease_axis":
            count = self.randint(0, 1) if name == "decrease_axis" else count
            axes = self.sample(range(max(len(shape), count, 1)), max(count, 1))
            values = [axis - len(shape) * (self.random() < 0.3) for axis in axes]
        elif constructor._is_split:
            count = self.randint(0, 4)
            values = [self.choice([-1, 0, 1, 1, 2, 2, 3, self.bound()]) for _ in range(count + 1)]
        elif name in ("step", "steps", "strides"):
            values = [self.step() for _ in range(count + 1)]
        else:
            values = [self.choice([self.bound(), self.randint(-1, 2)]) for _ in range(count + 1)]
        is_list = constructor.dialect != "torch" and not constructor._is_split
        return values[:count] if self.random() < (0.9 if is_list else 0.4) else values[0]
