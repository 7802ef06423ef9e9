"""Every framework's reading of an op's numbers, with those that agree put together."""

import contextlib
import enum
from collections.abc import Iterator
from typing import NamedTuple

from pyslice._dialects import dialect_named
from pyslice._dialects.common import Dialect
from pyslice._explain.model.faults import known_faults
from pyslice._explain.model.outcome import Outcome, Shape, outcome_of
from pyslice._explain.model.same_numbers import SLICE_ORDER, Rewriting, rewritings
from pyslice._pyslice import Chain, Op, SliceError, constructors
from pyslice._shapes.by_core import covering_result
from pyslice._shapes.questions import equivalent

_NO_SUCH_OP = "it has no such op"


class Standing(enum.IntEnum):
    ACCEPTED = 0
    REFUSED = 1
    UNWRITTEN = 2  # the framework has no place for the numbers, and the outcome's doubt says why


class Reading(NamedTuple):
    dialect: str
    label: str
    op: Op | None  # None if it cannot even be made
    outcome: Outcome
    faults: tuple[str, ...] = ()

    @property
    def standing(self) -> Standing:
        if self.outcome.refusal is not None:
            return Standing.REFUSED
        return Standing.UNWRITTEN if self.op is None else Standing.ACCEPTED


class Group(NamedTuple):
    readings: list[Reading]
    differs_on: tuple[int, ...] | None = None  # the smallest shape where it is not the op's group

    @property
    def outcome(self) -> Outcome:
        return self.readings[0].outcome


def groups_of(op: Op, shape: Shape) -> list[Group]:
    """The op's own comes first, and those without a result last."""
    names = dict.fromkeys((*SLICE_ORDER, *constructors))
    readings = [each for name in names for each in _readings(op, shape, dialect_named(name))]
    own = Reading("", "", op, outcome_of(op, shape))
    groups = [Group([own])]
    for reading in readings:
        group = next((g for g in groups if _agree(g.readings[0], reading, shape)), None)
        if group is None:
            group = Group([], _difference(own, reading, shape))
            groups.append(group)
        group.readings.append(reading)
    if len(groups[0].readings) > 1:
        del groups[0].readings[0]
    else:  # a chain of several dialects, which none of them reads alike
        groups[0].readings[0] = own._replace(label="the chain as it is")
    groups[1:] = sorted(groups[1:], key=lambda group: group.readings[0].standing)
    return groups


def _agree(first: Reading, second: Reading, shape: Shape) -> bool:
    if (
        first.op is None
        or second.op is None
        or Standing.REFUSED in (first.standing, second.standing)
    ):
        return first.standing == second.standing
    with contextlib.suppress(SliceError):
        return bool(equivalent(first.op, second.op, shape))
    return False


def _difference(own: Reading, other: Reading, shape: Shape) -> tuple[int, ...] | None:
    if own.op is None or other.op is None or other.outcome.refusal is not None:
        return None
    with contextlib.suppress(SliceError):
        found = equivalent(own.op, other.op, shape).counterexample
        return None if found == shape else found
    return None


def _readings(op: Op, shape: Shape, dialect: Dialect) -> Iterator[Reading]:
    if isinstance(op, Chain):
        found = [Rewriting(dialect.name, lambda: _chain_in(op, shape, dialect))]
    else:
        found = list(rewritings(op, shape, dialect))
    if not found:
        yield Reading(dialect.name, dialect.name, None, Outcome(op._is_split, doubt=_NO_SUCH_OP))
    for label, make in found:
        try:
            theirs = make()
        except SliceError as error:
            if error.code in ("untranslatable", "undecidable"):
                outcome = Outcome(op._is_split, doubt=str(error))
            else:
                outcome = Outcome(op._is_split, refusal=error.with_traceback(None))
            yield Reading(dialect.name, label, None, outcome)
            continue
        outcome = outcome_of(theirs, shape)
        faults = () if outcome.refusal else tuple(dict.fromkeys(_faults(theirs, shape)))
        yield Reading(dialect.name, label, theirs, outcome, faults)


def _chain_in(chain: Op, shape: Shape, dialect: Dialect) -> Op:
    ops = []
    for op in chain.ops:
        likest = next(rewritings(op, shape, dialect), None)
        if likest is None:
            raise SliceError(_NO_SUCH_OP, "untranslatable")
        ops.append(likest.make())
        shape = covering_result(ops[-1], shape)
    return Chain(ops)


def _faults(chain: Op, shape: Shape) -> Iterator[str]:
    with contextlib.suppress(SliceError):
        for op in chain.ops:
            yield from known_faults(op, shape)
            shape = covering_result(op, shape) if op is not chain else shape
