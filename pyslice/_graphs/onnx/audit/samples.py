"""A slice with computed bounds, tried on numbers in place of its named lengths."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from pyslice._graphs.onnx.interpret.sites import Entry, Site
from pyslice._index import index
from pyslice._pyslice import UNKNOWN, Op, constructors
from pyslice._shapes.signs import SignChange
from pyslice._terms.algebra import Polynomial, Term, names_in
from pyslice._terms.rewriting import Substitution

EVALUATOR = "ONNX's reference evaluator, like NumPy,"
_USUAL_LENGTHS = (3, 1, 12, 0)
_MOST_SAMPLES = 128


class Sample(NamedTuple):
    """One entry on its axis alone."""

    values: Mapping[str, int]
    length: int
    start: int
    stop: int
    step: int

    def taken(self, dialect: str) -> int:
        if dialect == "numpy":
            op: Op = index[self.start : self.stop : self.step]
        else:
            op = constructors[dialect]["Slice"]([self.start], [self.stop], [0], [self.step])
        shape: Any = op.shape((self.length,))
        return int(shape[0])

    def __str__(self) -> str:
        values = "".join(f"{name} = {value}, " for name, value in sorted(self.values.items()))
        return (
            f"at {values}on a length of {self.length}" if values else f"on {self.length} elements"
        )


def _names(*lengths: Any) -> list[str]:
    return sorted(names_in(*[n for n in lengths if isinstance(n, Polynomial)]))


def _usual_values(site: Site, name: str, numbers: Iterable[int]) -> list[int]:
    low, high = site.known.range_of(name)
    return list(dict.fromkeys(min(n if n >= low else low + n, high) for n in numbers))


def _sample(site: Site, length: Term, entry: Entry, values: Mapping[str, int]) -> Iterator[Sample]:
    with contextlib.suppress(ArithmeticError):
        substitution = Substitution(values)
        numbers: Any = map(substitution.term, (length, *entry[1:]))
        sample = Sample(values, *numbers)
        is_possible = substitution.condition(site.known.given(length, *entry[1:])) is not False
        if sample.length > 0 and sample.step and is_possible:
            yield sample


def runtimes_differ(site: Site, entry: Entry) -> str | None:
    length = _USUAL_LENGTHS[0] if site.shape is None else site.shape[entry.axis]
    readers = {"onnxruntime": "onnxruntime", "numpy": EVALUATOR}
    if entry.start is UNKNOWN:  # onnxruntime's departure holds for every start
        entry = entry._replace(start=-1)
        del readers["numpy"]
    if UNKNOWN in entry or entry.step > 0:  # going forwards, they all agree
        return None
    names = _names(length, *entry)
    choices = itertools.product(*[_usual_values(site, name, _USUAL_LENGTHS) for name in names])
    for numbers in itertools.islice(choices, _MOST_SAMPLES):
        for sample in _sample(site, length, entry, dict(zip(names, numbers, strict=True))):
            for dialect, reader in readers.items():
                if (theirs := sample.taken(dialect)) != (right := sample.taken("onnx")):
                    return (
                        f"on axis {entry.axis}, {sample}, the spec takes {right}, "
                        f"but {reader} takes {theirs}"
                    )
    return None


def taken_where(site: Site, change: SignChange) -> str:
    """What the entry takes at small values where its bound changes its sign, if some are found."""
    if (shape := site.shape) is None:
        return ""
    entry = next(each for each in site.entries() or () if each.axis % len(shape) == change.axis)
    names = _names(shape[change.axis], *entry)
    choices = itertools.product(*[_usual_values(site, name, (3, 0, 1, 2, 12)) for name in names])
    for numbers in itertools.islice(choices, _MOST_SAMPLES) if UNKNOWN not in entry else ():
        values = dict(zip(names, numbers, strict=True))
        for sample in _sample(site, shape[change.axis], entry, values):
            if Substitution(values).condition(change.where) is True:
                return f": {sample}, it takes {sample.taken('onnx')}"
    return ""
