"""A shape as terms, with all that is known of their names."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pyslice._pyslice import Op, SliceError
from pyslice._shapes.binding import ranges_of, terms_of
from pyslice._shapes.dims import (
    NO_OPTIMALS,
    AnyDim,
    Dim,
    Dims,
    Optimals,
    add_optimals,
    bounds,
    definition_of,
    dim_of_term,
    make_range,
    ranges_of_names,
)
from pyslice._terms.algebra import (
    ANY_LENGTH,
    LONGEST,
    Condition,
    Lengths,
    Ranges,
    Span,
    Term,
    TooComplexError,
    all_of,
    at_least,
    equal,
    is_defined,
    named,
    names_in,
    signed,
    signed_names,
    sole_name,
    span_of,
    within,
)
from pyslice._terms.bound_text import narrow, quoted, range_text
from pyslice._terms.expression import operand
from pyslice._terms.rewriting import Substitution, agreeing
from pyslice._terms.shortening import holds, known_ranges

_HIDDEN = "\0"  # starts the names that pyslice makes up, so that they clash with no user's


def hidden(label: str, *, is_signed: bool = False) -> Term:
    """Return a made-up name, for a length that has none or a value that is not known."""
    return (signed if is_signed else named)(_HIDDEN + label)


def is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN)


def spelling(name: str) -> str:
    """Return a name as a reader sees it. A length without a name is written `shape[axis]`."""
    return name.removeprefix(_HIDDEN) if is_hidden(name) else operand(name)


class Sample(NamedTuple):
    """A value for each name of a scope, and the scope's lengths there."""

    values: Mapping[str, int]
    lengths: tuple[int, ...]

    def value_of(self, term: Term) -> int | None:
        """Return None if the term divides by 0 here, or has a name without a value."""
        try:
            value = Substitution(self.values).term(term)
        except (ZeroDivisionError, TooComplexError):
            return None
        return value if isinstance(value, int) else None

    def decides(self, condition: Condition) -> bool | None:
        """Return whether the condition holds here; None if that depends on other names."""
        try:
            verdict = Substitution(self.values).condition(condition)
        except ZeroDivisionError:
            return False
        except TooComplexError:
            return None
        return verdict if isinstance(verdict, bool) else None


class Scope(NamedTuple):
    """The lengths of an input, and what is `given` of the names in them and in the ops."""

    lengths: Lengths
    given: Condition
    ranges: Ranges  # of every name: those of the shape in order, then those of the ops
    dims: Dims = ()  # as the user gave them
    optimals: Optimals = NO_OPTIMALS

    def in_kind(self, term: Term, valid: Condition = True) -> AnyDim:
        """Return a length as a dim. If it has a made-up name, that is a range or None."""
        if isinstance(term, int):
            return term
        if term in self.lengths and self.dims:
            return self.dims[self.lengths.index(term)]
        unnamed = {name for name in names_in(term) if is_hidden(name)}
        if not unnamed:
            defined = all_of(self.given, valid)
            return dim_of_term(term, self.ranges, defined, self.optimals, least=0)
        ranged = zip(self.lengths, self.dims, strict=True)
        if not unnamed <= {sole_name(length) for length, dim in ranged if dim is not None}:
            return None
        low, high = span_of(term, known_ranges(all_of(self.given, valid)))
        return make_range(max(low, 0), high if high < LONGEST // 2 else None)

    def samples(
        self, numbers: Sequence[int] | Callable[[str], Sequence[int]], tries: int
    ) -> Iterator[Sample]:
        """Try each name at some numbers, in their order, and yield the choices that are possible.

        `numbers` is one list for all the names, or a function that gives each name its own. A
        number outside a name's range is moved into it, so `(0, LONGEST)` stands for its two ends.
        A name that may be negative is tried at each number with both signs.
        A choice is passed over if it contradicts `given`, or leaves a length undefined.
        """
        choices = []
        for name, (low, high) in self.ranges.items():
            own = numbers(name) if callable(numbers) else numbers
            if low < 0:
                moved = [max(each, low) for n in own for each in (n, -n)]
            else:
                moved = [n if n >= low else low + n for n in own]
            choices.append(dict.fromkeys(min(n, high) for n in moved))
        for choice in itertools.islice(itertools.product(*choices), tries):
            sample = Sample(dict(zip(self.ranges, choice, strict=True)), ())
            if sample.decides(self.given) is not False:
                lengths = [n for n in map(sample.value_of, self.lengths) if n is not None]
                if len(lengths) == len(self.lengths):
                    yield sample._replace(lengths=tuple(lengths))


def _refuse_unstated_signs(in_shape: Ranges, ops: Sequence[Op]) -> None:
    """Refuse a name that may be negative in one place, and has no range in some op.

    That op may have been simplified for a name that is not negative, as `max(k, 0)` is to `k`. To
    answer only for such values would leave out, unasked, half of those that the user has stated.
    """
    in_ops = [ranges_of(each) for op in ops for each in op.ops]
    unstated = {name for each in in_ops for name, span in each.items() if span == ANY_LENGTH}
    for stated in (in_shape, *in_ops):
        for name, span in stated.items():
            is_length = name in in_shape and in_shape[name][0] >= 0
            if span[0] < 0 and name in unstated and not is_length:
                clause = f"{quoted(name)}={range_text(span)}"
                raise SliceError(
                    f"{spelling(name)} may be negative in one place, but in an op that gives it no "
                    f"range it is at least 0; write {clause!r} after a semicolon in each op",
                    "invalid_shape",
                )


def read_scope(dims: Sequence[AnyDim], *ops: Op) -> Scope:
    """Return the scope in which these ops meet an input of this shape."""
    lengths: list[Term] = []
    ranges: dict[str, Span] = {}
    optimals: dict[str, tuple[int, ...]] = {}
    facts: list[Condition] = []
    for axis, dim in enumerate(dims):
        label = f"shape[{axis}]"
        if isinstance(dim, int):
            lengths.append(dim)
        elif isinstance(dim, str | Dim) and ranges_of_names(dim):
            term, own_ranges, valid, own_optimals = definition_of(dim)
            narrow(ranges, own_ranges, label)
            add_optimals(optimals, own_optimals)
            lengths.append(term)
            facts += [is_defined(term), valid, at_least(term, 0), at_least(LONGEST, term)]
        else:
            low, high = bounds(dim)
            ranges[_HIDDEN + label] = low, LONGEST if high is None else high
            lengths.append(hidden(label))
    _refuse_unstated_signs(ranges, ops)
    narrow(ranges, dict(sorted(ranges_of(*ops).items())), "the op and the shape")
    agree = agreeing(ranges, *lengths)
    # An op keeps its signed name where that is a length too, so `given` ties the two together.
    tied = [name for name in sorted(signed_names(*terms_of(*ops))) if ranges[name][0] >= 0]
    ties = [equal(signed(name), named(name)) for name in tied]
    given = all_of(within(ranges), *map(agree.condition, facts), *ties)
    if holds(False, given):
        raise SliceError(
            f"no shape fits {tuple(dims)}: a length would be negative", "invalid_shape"
        )
    return Scope(tuple(map(agree.term, lengths)), given, ranges, tuple(dims), optimals)
