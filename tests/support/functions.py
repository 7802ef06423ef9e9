"""Random functions that only move data, over every call that `ps.fuse` takes.

`draw_function(seed)` gives one, and `functions()` is the same as a Hypothesis strategy. A function
is written one line at a time, and each line is tried on real arrays. It prints as its source.
"""

import dataclasses
import functools
import math
import warnings

import numpy as np
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import pyslice as ps
from tests.support.arrays import LAYOUTS, filled
from tests.support.chains import draw_step
from tests.support.drawing import Draw

NAMES = {"np": np, "ps": ps, "sliding_window_view": sliding_window_view, "filled": filled}
COMMON_DTYPES = ["u1", "i2", "i4", "i8", "f2", "f4", "f8"]
DTYPES = [*COMMON_DTYPES, "?", "i1", "u2", "u8", "c8", "c16", ">i2", ">f4"]
PAD_MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]
# An older NumPy mirrors wrongly if a margin is longer than the axis, and the other one differs.
MIRRORS_WRONGLY = np.pad(np.arange(3), (9, 1), "reflect")[1] != 0


@dataclasses.dataclass(frozen=True, repr=False)
class Drawn:
    """A function, and arguments for it: `function(*inputs(), **integers)`."""

    source: str
    shapes: list
    dtypes: list
    layouts: list
    integers: dict

    @functools.cached_property
    def function(self):
        exec(self.source, names := dict(NAMES))
        return names["function"]

    def inputs(self, dtypes=None, layouts=None):
        """New arrays. `dtypes` and `layouts` replace the drawn ones, and are lists like them."""
        rows = zip(self.shapes, dtypes or self.dtypes, layouts or self.layouts, strict=True)
        return [
            LAYOUTS[layout](filled(shape, dtype, 1 + 37 * place))
            for place, (shape, dtype, layout) in enumerate(rows)
        ]

    def __repr__(self):
        arguments = f"{self.shapes}, {self.dtypes}, {self.layouts}, {self.integers}"
        return f"\n{self.source}\n# on {arguments}\n"


class Writer(Draw):
    """Writes the pieces of a call on the variable `x`, whose shape is `shape`."""

    def __init__(self, seed, dtypes, faulty, constants):
        super().__init__(f"function {seed}", may_be_wide=True)
        self.dtypes, self.faulty, self.has_constants = dtypes, faulty, constants
        self.arrays, self.integers, self.x = {}, {}, None

    def spell(self, axis, rank):
        """NumPy's C code takes some far axes for None, so those are never drawn."""
        return min(max(super().spell(axis, rank), -31), 31)

    def one_of(self, *texts):
        return self.choice(texts)

    def dtype(self):
        return repr(self.choice(self.dtypes))

    def number(self, least, most):
        """An integer, which now and then is a keyword of the function."""
        value = self.randint(least - 3 * self.fault(), most)
        if self.chance(0.85):
            return str(value)
        self.integers[name := f"k{len(self.integers)}"] = value
        return name

    def either(self, name, arguments=""):
        """The function of that name, or the method."""
        function = f"np.{name}({self.x}, {arguments})".replace(", )", ")")
        return self.one_of(function, f"{self.x}.{name}({arguments})")

    def some_axes(self):
        return self.one_of(None, self.axis(), tuple(self.axes()))

    def entry(self, length):
        if length and self.chance(0.15):
            return str(self.index(length))
        step = self.step()
        start, stop = (self.one_of("", bound) for bound in self.range(length, step))
        start = self.number(-length, length) if self.chance(0.1) else start
        return f"{start}:{stop}:{step}".removesuffix(":1")

    def basic_index(self):
        entries = [self.entry(n) if self.chance(0.7) else ":" for n in self.shape]
        first = self.randint(0, self.rank)
        if self.chance(0.3) or not entries:
            entries[first : self.randint(first, self.rank)] = ["..."]
        if self.chance(0.2):
            entries.insert(self.randint(0, len(entries)), "None")
        return ", ".join(entries + ["0"] * self.fault())

    def op(self):
        step = draw_step(self)
        arguments = ", ".join(f"{name}={value!r}" for name, value in step["args"].items())
        return f"ps.{step['dialect']}.{step['op']}({arguments})"

    def cuts(self, axis):
        length = self.length_of(axis)
        points = sorted(self.randint(-1, length + 1) for _ in range(self.randint(0, 3)))
        return self.one_of(points, self.count(min(length, 12), divides=False))

    def new_shape(self):
        """The same size in other lengths. Half of them only split or merge neighbours."""
        factors = [factor for length in self.shape for factor in self.factors(length)]
        if self.chance(0.5):
            self.shuffle(factors)
        lengths = []
        for factor in factors:
            joins = lengths and self.chance(0.5 if len(lengths) < 5 else 1)
            lengths.append(factor * lengths.pop() if joins else factor)
        if lengths and self.chance(0.3):
            lengths[self.randrange(len(lengths))] = -1
        return tuple(lengths + [2] * self.fault())

    def factors(self, length):
        divisor = self.choice([n for n in range(1, 17) if length % n == 0])
        return [length] if self.chance(0.4) else [length // divisor, divisor]

    def constant(self, shape):
        return f"filled({tuple(shape)}, {self.dtype()}, {self.randint(1, 99)})"

    def like(self, shape, axis=None):
        """An operand of that shape, though of any length along `axis`."""
        shape = list(shape)
        if axis is not None and -len(shape) <= axis < len(shape):
            axis %= len(shape)
            shape[axis] = self.length(3)
        fitting = [
            name
            for name, array in self.arrays.items()
            if array.ndim == len(shape)
            and all(n == shape[at] or at == axis for at, n in enumerate(array.shape))
        ]
        if self.has_constants and self.chance(0.2):
            return self.constant(shape)
        if fitting and self.chance(0.6) and not self.fault():
            return self.choice(fitting)
        other = self.choice(list(self.arrays))
        size = math.prod(shape) + self.fault()
        copies = -(-size // max(self.arrays[other].size, 1))
        line = f"{other}.ravel()" if copies <= 1 else f"np.tile({other}.ravel(), {copies})"
        return f"{line}[:{size}].reshape({tuple(shape)})"

    def operands(self, axis=None):
        operands = [self.x, *[self.like(self.shape, axis) for _ in range(self.randint(0, 3))]]
        self.shuffle(operands)
        return self.one_of("[{}]", "({},)").format(", ".join(operands))

    def join(self, name, rank, axis_differs):
        axis = self.axis(rank)
        options = self.choices(["", f", dtype={self.dtype()}, casting='unsafe'"], [9, 1])[0]
        return f"np.{name}({self.operands(axis if axis_differs else None)}, axis={axis}{options})"

    def flat_join(self):
        """Older releases of NumPy would promote an operand of rank 0 by its value."""
        return f"np.concatenate({self.operands() if self.rank else f'[{self.x}]'}, axis=None)"

    def pad(self):
        mode = self.choice(PAD_MODES)
        pairs = [tuple(self.choices([0, 1, 2, 3, 9], [5, 4, 2, 1, 1], k=2)) for _ in self.shape]
        widths = self.one_of(pairs, pairs, self.number(0, 2), (self.randint(0, 2), 1))
        if MIRRORS_WRONGLY and mode in ("reflect", "symmetric"):
            widths = [(max(pair), max(pair)) for pair in pairs]
        values = [(self.randint(0, 99), self.randint(0, 99)) for _ in self.shape]
        fill = f", constant_values={self.one_of(values, 114, 2.5, (7, 9))}"
        has_fill = (mode == "constant" and self.chance(0.7)) or self.fault()
        return f"np.pad({self.x}, {widths}, {mode!r}{fill * has_fill})"

    def roll(self):
        axes = tuple(self.axis() for _ in range(self.randint(1, 3)))
        shifts = tuple(self.miscount([self.randint(-9, 9) for _ in axes]))
        shift = self.number(-9, 9)
        arguments = self.one_of(
            shift, f"{shift}, {axes[0]}", f"{shift}, {axes}", f"{shifts}, {axes}"
        )
        return f"np.roll({self.x}, {arguments})"

    def update(self):
        op = self.one_of(f"ps.index[{self.basic_index()}]", self.op())
        shape = eval(op, NAMES | self.integers).shape(tuple(self.shape))
        shape = shape if isinstance(shape, tuple) else ()
        shape = [self.one_of(n, n, n, 1) for n in shape[self.one_of(0, 0, 1) :]]
        value = self.one_of("7", "2.5") if self.has_constants and self.chance(0.3) else None
        return f"{op}.update({self.x}, {value or self.like(shape)})"

    def broadcast_to(self):
        lengths = [self.length(3) if n == 1 or self.fault() else n for n in self.shape]
        front = [self.length(3) for _ in range(self.randint(0, 2))]
        return f"np.broadcast_to({self.x}, {(*front, *lengths)})"

    def windows(self):
        axes = tuple(self.axis() for _ in range(self.randint(1, 2)))
        axes = None if self.rank < 3 and self.chance(0.3) else axes
        lengths = [self.length_of(axis) for axis in axes or range(self.rank)]
        window = tuple(self.length(max(min(n, 4), 1)) + 9 * self.fault() for n in lengths)
        return f"sliding_window_view({self.x}, {window}, {axes})"

    def all_axes(self):
        return tuple(self.axes(count=self.rank))

    def moveaxis(self):
        count = self.randint(0, self.rank)
        return f"np.moveaxis({self.x}, {self.axes(count=count)}, {self.axes(count=count)})"

    def split(self, name):
        axis = self.axis()
        return f"np.{name}({self.x}, {self.cuts(axis)}, {axis})"

    def with_x(self, *names):
        return f"np.{self.choice(names)}({self.x})"


# Each writes a call on `w.x`. One that this release of NumPy lacks is refused, and so left out.
CALLS = {
    "index": lambda w: f"{w.x}[{w.basic_index()}]",
    "op": lambda w: f"{w.op()}({w.x})",
    "update": Writer.update,
    "flip": lambda w: w.one_of(f"np.flip({w.x}, {w.some_axes()})", w.with_x("flipud", "fliplr")),
    "squeeze": lambda w: w.either("squeeze", w.one_of("", f"{w.some_axes()}")),
    "expand_dims": lambda w: f"np.expand_dims({w.x}, {w.one_of(w.axis(w.rank + 1), (0, -1))})",
    "split": lambda w: w.split(w.one_of("split", "array_split")),
    "hsplit": lambda w: f"np.{w.choice('hvd')}split({w.x}, {w.cuts(w.randint(0, 2))})",
    "unstack": lambda w: w.one_of(f"np.unstack({w.x}, axis={w.axis()})", f"list({w.x})"),
    "transpose": lambda w: w.either("transpose", w.one_of("", *[f"{w.all_axes()}"] * 5)),
    "T": lambda w: w.one_of(f"{w.x}.T", f"{w.x}.mT", w.with_x("matrix_transpose")),
    "permute_dims": lambda w: f"np.permute_dims({w.x}, {w.all_axes()})",
    "swapaxes": lambda w: w.either("swapaxes", f"{w.axis()}, {w.axis()}"),
    "moveaxis": Writer.moveaxis,
    "rot90": lambda w: f"np.rot90({w.x}, {w.number(-4, 4)}, {w.axes(count=min(w.rank, 2))})",
    "reshape": lambda w: w.either("reshape", f"{w.new_shape()}" + w.one_of("", "", ", order='F'")),
    "ravel": lambda w: w.one_of(w.either("ravel", w.one_of("", "'F'")), f"{w.x}.flatten()"),
    "concatenate": lambda w: w.join(w.one_of("concatenate", "concat"), w.rank, True),
    "concatenate_flat": Writer.flat_join,
    "stack": lambda w: w.join("stack", w.rank + 1, False),
    "hstack": lambda w: f"np.{w.one_of('h', 'v', 'd', 'column_')}stack({w.operands()})",
    "atleast": lambda w: w.with_x("atleast_1d", "atleast_2d", "atleast_3d"),
    "roll": Writer.roll,
    "pad": Writer.pad,
    "broadcast_to": Writer.broadcast_to,
    "tile": lambda w: f"np.tile({w.x}, {[w.length(3) for _ in range(w.randint(0, 3))]})",
    "repeat": lambda w: w.either("repeat", f"{w.number(0, 3)}, {w.one_of(None, w.axis())}"),
    "sliding_window_view": Writer.windows,
    "astype": lambda w: w.one_of(f"{w.x}.astype({w.dtype()})", w.either("astype", w.dtype())),
    "copy": lambda w: w.either("copy"),
    "ascontiguousarray": lambda w: w.with_x("ascontiguousarray"),
    "size": lambda w: f"{w.x}.reshape(1, {w.one_of(f'{w.x}.size', w.with_x('size'))})",
    "shape": lambda w: f"{w.x}.reshape({w.one_of(f'{w.x}.shape', w.with_x('shape'))}[::-1])",
}
_FAVOURED = {"index": 6, "op": 3, "update": 2, "transpose": 4, "reshape": 4, "concatenate": 4}
_FAVOURED |= {"stack": 2, "roll": 2, "pad": 4, "astype": 3}


def _add_line(writer, call, largest):
    """Return one more line and whether it is refused, or None if the drawn one does not serve."""
    writer.x = list(writer.arrays)[-1] if writer.chance(0.75) else writer.choice([*writer.arrays])
    writer.shape = list(writer.arrays[writer.x].shape)
    name, text = f"v{len(writer.arrays)}", None
    try:
        text = CALLS[call](writer)
        result = eval(text, NAMES | writer.integers | writer.arrays)
    except (ValueError, IndexError, TypeError, ArithmeticError):
        return (f"{name} = {text}", True) if writer.faulty and text else None
    except AttributeError:
        return None
    if isinstance(result, list | tuple) and result:
        place = writer.randrange(len(result))
        text, result = f"{text}[{place}]", result[place]
    # A scalar loses its byte order, and a string its width, so it is not what a stand-in is.
    if not isinstance(result, np.ndarray) or result.size > largest or result.ndim > 7:
        return None
    if result.size == 0 and writer.arrays[writer.x].size > 0 and writer.chance(0.8):
        return None
    writer.arrays[name] = result
    return f"{name} = {text}", False


def draw_function(
    seed,
    *,
    lines=None,
    calls=tuple(CALLS),
    dtypes=DTYPES,
    shapes=None,
    constants=True,
    faulty=False,
):
    """A function of `lines` calls, each from `calls`, with inputs and casts of `dtypes`.

    `shapes` are those of the inputs, which are small by default. Without `constants`, no real array
    or scalar is an operand, though `np.pad` still fills. The last line of a `faulty` function is
    often one that NumPy refuses.
    """
    writer = Writer(seed, list(dtypes), faulty, constants)
    if shapes is None:
        first = writer.any_shape()
        others = range(writer.one_of(0, 0, 1, 1, 2))
        shapes = [first, *[writer.one_of(first, writer.any_shape()) for _ in others]]
    shapes = [tuple(shape) for shape in shapes]
    usual = writer.choice(writer.dtypes)
    chosen = [writer.one_of(usual, usual, writer.choice(writer.dtypes)) for _ in shapes]
    drawn = Drawn("", shapes, chosen, [writer.choice([*LAYOUTS, "C", "C"]) for _ in shapes], {})
    writer.arrays = {f"x{place}": x for place, x in enumerate(drawn.inputs())}
    parameters, body, is_refused = list(writer.arrays), [], False
    lines = lines or writer.randint(1, 7)
    largest = max(4000, *[4 * math.prod(shape) for shape in shapes])
    weights = [_FAVOURED.get(call, 1) for call in calls]
    with warnings.catch_warnings(action="ignore"):
        for call in writer.choices(list(calls), weights, k=20 * lines):
            if added := _add_line(writer, call, largest):
                line, is_refused = added
                body.append(line)
            if is_refused or len(body) == lines:
                break
    results = [list(writer.arrays)[-1]]
    results += writer.choices(list(writer.arrays), k=writer.one_of(0, 0, 0, 1, 2))
    holder = writer.one_of("[{}]", "({},)", *["{}"] * 8)
    body.append(f"return {holder.format(', '.join(results))}")
    integers = {name: n for name, n in writer.integers.items() if name in "\n".join(body)}
    parameters += ["*", *integers] if integers else []
    source = "\n    ".join([f"def function({', '.join(parameters)}):", *body])
    return dataclasses.replace(drawn, source=source, integers=integers)


def functions(**options):
    """A strategy with the options of `draw_function`. It shrinks to fewer lines."""
    draw = functools.partial(draw_function, **options)
    return st.builds(draw, st.integers(0, 2**32), lines=st.integers(1, 8))
