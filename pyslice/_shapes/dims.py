"""Lengths that are not fully known, and the shapes that hold them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import islice
from typing import (
    Any,
    NamedTuple,
    Never,
    NoReturn,
    SupportsIndex,
    TypeAlias,
    cast,
    final,
)

from pyslice._pyslice import MAX_RANK, Chain, SliceError, dims_equal, encode_dims, find_validity
from pyslice._shapes.formula import Formula
from pyslice._shapes.stages import Stages, evaluate, graph_of, map_lengths
from pyslice._symbols import has_unknown_rank, refuse_symbol, symbol_of
from pyslice._terms import algebra
from pyslice._terms.algebra import LONGEST as LONGEST
from pyslice._terms.expression import Expression, printable
from pyslice._terms.parsing import narrow, too_complex
from pyslice._terms.readable import readable_text
from pyslice._terms.shortening import holds
from pyslice._terms.symints import term_of_symbol

_PICKLE_VERSION = 1
_FORMULA_PICKLE_VERSION = 2


def as_integer(value: Any, label: str, allowed: str = "an integer") -> int:
    if type(value) is int:
        return value
    refuse_symbol(value, label)
    if isinstance(value, bool) or not hasattr(type(value), "__index__"):
        raise TypeError(f"{label} must be {allowed}, not {type(value).__name__}")
    if getattr(value, "ndim", 0) != 0:  # as when an array is passed for its shape
        raise TypeError(f"{label} must be {allowed}, not an array of rank {value.ndim}")
    return operator.index(value)


def _length(value: object, label: str, least: int = 0, most: int = LONGEST) -> int:
    length = as_integer(value, label)
    if not least <= length <= most:
        shown = length if abs(length) < 2**128 else "an integer past 128 bits"
        raise SliceError(
            f"{label} = {shown} is out of range; {least} to {most} is allowed", "invalid_shape"
        )
    return length


def _name(name: object, label: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"{label} must be a string, not {type(name).__name__}")
    if not name:
        raise SliceError(f"{label} is empty; a name needs a character or more", "invalid_shape")
    return name if type(name) is Formula else str.__str__(name)


@final
class Dim:
    """A length from `min` to `max`, both included; unbounded if `max` is None.

    `optimals` are lengths in the range that are expected most often. Dims with one `name` are one
    length. Arithmetic on named dims gives expressions, and so does `op.shape`: they print as
    Python, `at` evaluates them, and they lie between `min` and `max`.
    """

    __module__ = "pyslice"
    __slots__ = ("_max", "_min", "_name", "_optimals", "_stages", "_variable")

    _min: int
    _max: int | None
    _optimals: tuple[int, ...]
    _name: str | None
    _variable: Dim | None  # for an expression: the named range that `_stages` are applied to
    _stages: Stages

    def __new__(
        cls,
        min: SupportsIndex,
        max: SupportsIndex | None,
        *,
        optimals: Iterable[SupportsIndex] = (),
        name: str | None = None,
    ) -> Dim:
        low = _length(min, "Dim: min")
        high = None if max is None else _length(max, "Dim: max", low)
        if not isinstance(optimals, Iterable):
            raise TypeError(f"Dim: optimals must be integers, not {type(optimals).__name__}")
        most = LONGEST if high is None else high
        lengths = [_length(x, f"Dim: optimals[{i}]", low, most) for i, x in enumerate(optimals)]
        return make_dim(low, high, lengths, None if name is None else _name(name, "Dim: name"))

    __new__.__qualname__ = "Dim"  # for Python's own errors

    @property
    def min(self) -> int:
        """The least that the length can be."""
        return self._min

    @property
    def max(self) -> int | None:
        """The most that the length can be, or None if it is unbounded."""
        return self._max

    @property
    def optimals(self) -> tuple[int, ...]:
        """The lengths that are expected most often, ascending."""
        return self._optimals

    @property
    def name(self) -> str | None:
        """The length's name; None for an unnamed range and for an expression."""
        return self._name

    def at(self, /, **lengths: SupportsIndex) -> int:
        """The length, given those of its names: `dim.at(seq=3)`. Other names are ignored."""
        name = variable_of(self)._name
        if name is None:
            raise SliceError(f"Dim.at: {self!r} has no name", "unknown_value")
        is_composed = isinstance(name, Formula) and (
            name not in lengths or name.ranges.keys() <= lengths.keys()
        )
        formula = formula_of(self, "Dim.at") if is_composed else None
        values = {}
        for each, limits in (
            formula.ranges if formula else {name: _limits(variable_of(self))}
        ).items():
            shown = printable(each)
            if each not in lengths:
                raise SliceError(f"Dim.at: {self!r} needs a length for {shown}", "unknown_value")
            values[each] = _length(lengths[each], f"Dim.at: {shown}", *limits)
        length = formula.value_at(values) if formula else evaluate(self._stages, values[name])
        if length is None:
            given = ", ".join(f"{printable(each)} = {value}" for each, value in values.items())
            raise SliceError(
                f"Dim.at: {given} is refused by the op that gave {self}", "invalid_shape"
            )
        return length

    def __add__(self, other: Dim | SupportsIndex) -> Dim:
        return _calculate(self, "+", other)

    def __radd__(self, other: SupportsIndex) -> Dim:
        return _calculate(other, "+", self)

    def __sub__(self, other: Dim | SupportsIndex) -> Dim:
        return _calculate(self, "-", other)

    def __rsub__(self, other: SupportsIndex) -> Dim:
        return _calculate(other, "-", self)

    def __mul__(self, other: Dim | SupportsIndex) -> Dim:
        return _calculate(self, "*", other)

    def __rmul__(self, other: SupportsIndex) -> Dim:
        return _calculate(other, "*", self)

    def __floordiv__(self, other: Dim | SupportsIndex) -> Dim:
        return _calculate(self, "//", other)

    def __rfloordiv__(self, other: SupportsIndex) -> Dim:
        return _calculate(other, "//", self)

    def __mod__(self, other: Dim | SupportsIndex) -> Dim:
        return _calculate(self, "%", other)

    def __rmod__(self, other: SupportsIndex) -> Dim:
        return _calculate(other, "%", self)

    def __neg__(self) -> Dim:
        return _calculate(0, "-", self)

    def __lt__(self, other: Never) -> NoReturn:
        raise TypeError(
            'dims have no order; in a bound, write a minimum or a maximum as text: "min(a, b)"'
        )

    __gt__ = __lt__

    def __str__(self) -> str:
        return str(self._name or repr(self))

    def __repr__(self) -> str:
        if self._variable is not None:
            return _text_of(self)
        optimals = f", optimals={self._optimals}" if self._optimals else ""
        name = f", name={self._name!r}" if self._name else ""
        return f"ps.Dim({self._min}, {self._max}{optimals}{name})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dim):
            return NotImplemented
        if self._key() != other._key():
            return False
        if is_formula(self) or is_formula(other):
            return _same_function(formula_of(self, "Dim"), formula_of(other, "Dim"))
        mine, theirs = variable_of(self), variable_of(other)
        if self._stages == other._stages and mine._max == theirs._max:
            return True
        return bool(self._stages or other._stages) and dims_equal(
            encode_dims((_encode(self, 0), _encode(other, 0)))
        )

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[object, ...]:
        """What all spellings of one function have in common."""
        if is_formula(self):
            ranges = formula_of(self, "Dim").ranges
            return (*ranges, *[low for low, _ in ranges.values()], ())
        variable = variable_of(self)
        return (variable._name or self._max, variable._min, self._optimals)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Dim is immutable")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a Dim is immutable")

    def __reduce__(self) -> tuple[Callable[..., Dim], tuple[object, ...]]:
        variable = variable_of(self)
        if isinstance(variable._name, Formula) and self._variable is not None:
            data = formula_of(self, "Dim").to_data()
            return restore_dim, (_FORMULA_PICKLE_VERSION, *data, self._min)
        fields = (variable._min, variable._max, variable._optimals, variable._name)
        return restore_dim, (_PICKLE_VERSION, *fields, self._stages, self._min, self._max)


def restore_dim(version: object, *state: Any) -> Dim:
    if version == _FORMULA_PICKLE_VERSION and len(state) == 4:
        return as_dim(Formula.from_data(*state[:3]), as_integer(state[3], "a dim's least value"))
    if version != _PICKLE_VERSION:
        raise SliceError(
            f"a pickled Dim has version {version!r}; 1 and 2 are known",
            "unsupported_version",
        )
    first, last, optimals, name, stages, low, high = state
    variable = Dim(first, last, optimals=optimals, name=name)
    if stages == ():
        return variable
    extremes = Dim(low, high)
    if name is None or not graph_of(stages, *_limits(variable)):
        raise SliceError("a dim's stored form is damaged", "invalid_shape")
    return make_expression(extremes.min, extremes.max, variable, stages)


restore_dim.__module__ = "pyslice._stored"  # the one private module that a pickle may name


def make_dim(
    low: int,
    high: int | None,
    optimals: Iterable[int] = (),
    name: str | None = None,
    variable: Dim | None = None,
    stages: Stages = (),
) -> Dim:
    """A dim of values that need no checks."""
    dim = object.__new__(Dim)
    fields = (high, low, name, tuple(sorted(set(optimals))), stages, variable)
    for slot, value in zip(Dim.__slots__, fields, strict=True):
        object.__setattr__(dim, slot, value)
    return dim


def make_expression(low: int, high: int | None, variable: Dim, stages: Stages) -> Dim:
    return make_dim(low, high, map_lengths(stages, variable.optimals), None, variable, stages)


def variable_of(dim: Dim) -> Dim:
    """The range that a dim is a function of: itself, unless it is an expression."""
    return dim._variable or dim


def stages_of(dim: Dim) -> Stages:
    return dim._stages


def expression_of(dim: Dim) -> Expression:
    """The shortest expression for a dim that is a name, or a function of one."""
    from pyslice._shapes.shortest import shortest_expression  # most dims are never printed

    variable = variable_of(dim)
    return shortest_expression(str(variable), *_limits(variable), dim._stages)


def _text_of(dim: Dim) -> str:
    from pyslice._shapes.shortest import shortest_text

    variable = variable_of(dim)
    if not is_formula(dim):
        return shortest_text(str(variable), *_limits(variable), dim._stages)
    formula = formula_of(dim, "Dim")
    return readable_text(formula.term, formula.ranges, formula.valid) or str(formula)


AnyDim: TypeAlias = int | str | Dim | None
Dims: TypeAlias = tuple[AnyDim, ...]


def is_formula(dim: object) -> bool:
    """Whether it is an expression that only a term can hold, and no stages of the core."""
    return type(dim) is Dim and dim._variable is not None and not dim._stages


def formula_of(dim: str | Dim, label: str) -> Formula:
    if not isinstance(dim, Dim):
        return dim if isinstance(dim, Formula) else Formula(algebra.named(dim), {})
    variable = variable_of(dim)
    if variable._name is None:
        raise SliceError(f"{label} is {dim!r}, which has no name; give it one, as in name='seq'")
    inner = formula_of(variable._name, label)
    if is_formula(dim):
        return inner
    if isinstance(variable._name, Formula):
        ranges, low, high = inner.ranges, *_limits(variable)
        valid = algebra.all_of(inner.valid, algebra.between(low, inner.term, high))
    else:
        ranges, valid = {variable._name: _limits(variable)}, True
    if not dim._stages:
        return Formula(inner.term, ranges, valid)
    (fitting,) = find_validity(encode_dims((_encode(dim, 0),)), Chain([])).fitting
    accepted = (
        algebra.all_of(
            algebra.between(first, inner.term, last if last < LONGEST - period else LONGEST),
            algebra.at_least(width - 1, algebra.remainder(inner.term - phase, period)),
        )
        for first, last, period, phase, width in fitting
    )
    term = _term_of(expression_of(dim), inner.term)
    return Formula(term, ranges, algebra.all_of(valid, algebra.any_of(*accepted)))


def _term_of(tree: Expression, variable: algebra.Term) -> algebra.Term:
    if not tree.operands:
        return variable if isinstance(tree.leaf, str) else tree.leaf
    return algebra.OPERATIONS[tree.operator](*[_term_of(x, variable) for x in tree.operands])


def as_dim(formula: Formula, least: int | None = None) -> Dim:
    """`least` is a number that it is known not to be under."""
    name = algebra.sole_name(formula.term)
    low, high = algebra.span_of(formula.term, formula.ranges)
    has_limit = all(most < LONGEST for _, most in formula.ranges.values())
    most = high if high < LONGEST and (has_limit or high < 2**32) else None
    if name is not None:
        return make_dim(low, most, name=name)
    low = low if least is None else max(low, least)
    stand_in = make_dim(min(max(low, 0), LONGEST), most and max(most, 0), name=formula)
    return make_dim(low, most, variable=stand_in)


def _calculate(a: Any, operator: str, b: Any) -> Dim:
    """An integer where the names cancel."""
    label = f"an operand of {operator}"
    terms, conditions, ranges = [], [], dict[str, algebra.Span]()
    for each in (a, b):
        if isinstance(each, Dim):
            formula = formula_of(each, label)
            narrow(ranges, formula.ranges, label)
            terms.append(formula.term)
            conditions.append(formula.valid)
        elif hasattr(type(each), "__index__"):
            terms.append(as_integer(each, label))
        else:
            return cast(Dim, NotImplemented)
    try:
        term = algebra.OPERATIONS[operator](*terms)
    except algebra.TooComplexError:
        raise too_complex(f"the result of {operator}") from None
    valid = algebra.all_of(*conditions)
    return cast(Dim, term) if isinstance(term, int) else as_dim(Formula(term, ranges, valid))


def _same_function(a: Formula, b: Formula) -> bool:
    known = algebra.all_of(algebra.within(a.ranges), a.valid, b.valid)
    return a.ranges == b.ranges and holds(algebra.equal(a.term, b.term), known)


def bounds(dim: AnyDim) -> tuple[int, int | None]:
    """The least and the most that a dim can be; the most is None if it is unbounded."""
    if isinstance(dim, Dim):
        return max(dim.min, 0), dim.max
    return (dim, dim) if isinstance(dim, int) else (0, None)


def unnamed(low: int, high: int | None) -> int | Dim:
    return low if low == high else make_dim(low, high)


def covering(dims: Sequence[AnyDim]) -> AnyDim:
    """A dim that each of these fits."""
    if all(dim == dims[0] for dim in dims):
        return dims[0]
    lows, highs = zip(*map(bounds, dims), strict=True)
    return make_dim(min(lows), None if None in highs else max(highs))


def name_in(dim: AnyDim) -> str | None:
    """The name that a dim is, or is an expression in."""
    if isinstance(dim, Dim):
        return variable_of(dim).name
    return dim if isinstance(dim, str) else None


def _limits(dim: AnyDim) -> tuple[int, int]:
    low, high = bounds(dim)
    return low, LONGEST if high is None else high


def _encode(dim: AnyDim, variable: int) -> tuple[int, int, int, Stages]:
    if isinstance(dim, Dim):
        return (variable, *_limits(variable_of(dim)), dim._stages)
    return (variable, dim, dim, ()) if isinstance(dim, int) else (variable, 0, LONGEST, ())


class Shape(NamedTuple):
    """A checked shape. The variable of a name is the first axis that has it."""

    dims: tuple[AnyDim, ...] | None
    encoded: object


def _read_dim(dim: object, axis: int, name: str) -> AnyDim:
    if type(dim) is Dim and dim._max is not None and dim._max < 0:
        raise SliceError(f"{name}[{axis}] = {dim} is always negative", "invalid_shape")
    if dim is None or type(dim) is Dim or (type(dim) is int and 0 <= dim <= LONGEST):
        return dim
    label = f"{name}[{axis}]"
    if isinstance(dim, str):
        return _name(dim, label)
    if (symbol := symbol_of(dim)) is not None:
        term = term_of_symbol(dim)
        if symbol.name and isinstance(term, algebra.Polynomial) and not algebra.sole_name(term):
            return Formula(term, {}, text=symbol.name)
        return symbol.name if symbol.bounds is None else Dim(*symbol.bounds, name=symbol.name)
    length = as_integer(dim, label, "an integer, None, a name or a Dim")
    return None if length == -1 else _length(length, label, -1)


def read_dims(shape: Any, name: str) -> tuple[AnyDim, ...]:
    if type(shape) is not tuple and (
        isinstance(shape, str | bytes | Set | Mapping) or not hasattr(shape, "__getitem__")
    ):
        raise TypeError(f"{name} must be a sequence of dims or None, not {type(shape).__name__}")
    given = tuple(islice(shape, MAX_RANK + 1))
    if len(given) > MAX_RANK:
        raise SliceError(f"{name} has too many dims; {MAX_RANK} are allowed", "limit_exceeded")
    return tuple([_read_dim(dim, axis, name) for axis, dim in enumerate(given)])


def read_shape(shape: object) -> Shape:
    if type(shape) is not tuple and has_unknown_rank(shape):
        return Shape(None, encode_dims(None))
    dims = read_dims(shape, "shape")
    variables: dict[object, int] = {}
    encoded = []
    for axis, dim in enumerate(dims):
        name = name_in(dim)
        key = name.term if isinstance(name, Formula) else name or axis
        encoded.append(_encode(dim, variables.setdefault(key, axis)))
    return Shape(dims, encode_dims(tuple(encoded)))
