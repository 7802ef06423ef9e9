"""A slice with computed bounds, tried on numbers in place of its named lengths."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pyslice._graphs.onnx_interpreter.sites import Entry, Site
from pyslice._index import index
from pyslice._pyslice import UNKNOWN, Op, SliceError, constructors
from pyslice._shapes.polynomials import Length, Symbolic, value_at

EVALUATOR = "ONNX's reference evaluator, like NumPy,"
_USUAL_LENGTHS = (3, 1, 12)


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
    return sorted({name for n in lengths if isinstance(n, Symbolic) for name in n.names()})


def _sample(length: Length, entry: Entry, values: Mapping[str, int]) -> Iterator[Sample]:
    with contextlib.suppress(ArithmeticError):
        sample = Sample(values, *(value_at(each, values) for each in (length, *entry[1:])))
        if sample.length > 0 and sample.step:
            yield sample


def runtimes_differ(site: Site, entry: Entry) -> str | None:
    length = _USUAL_LENGTHS[0] if site.shape is None else site.shape[entry.axis]
    readers = {"onnxruntime": "onnxruntime", "numpy": EVALUATOR}
    if entry.start is UNKNOWN:  # onnxruntime's departure holds for every start
        entry = entry._replace(start=-1)
        del readers["numpy"]
    if UNKNOWN in entry:
        return None
    for number in _USUAL_LENGTHS:
        for sample in _sample(length, entry, dict.fromkeys(_names(length, *entry), number)):
            for dialect, reader in readers.items():
                if (theirs := sample.taken(dialect)) != (right := sample.taken("onnx")):
                    return (
                        f"on axis {entry.axis}, {sample}, the spec takes {right}, "
                        f"but {reader} takes {theirs}"
                    )
    return None


def differs_at_zero(site: Site, entry: Entry) -> str | None:
    """Lengths are taken to be 1 or more, but at 0 a bound may lose or gain its minus sign."""
    result = site.results[0] if site.results else None
    if site.shape is None or result is None or UNKNOWN in entry:
        return None
    length, claimed = site.shape[entry.axis], result[entry.axis]
    for name in _names(entry.start, entry.stop):
        usual = dict.fromkeys(_names(length, *entry), _USUAL_LENGTHS[0])
        for sample in _sample(length, entry, usual | {name: 0}):
            with contextlib.suppress(ArithmeticError, KeyError, SliceError):
                if (taken := sample.taken("onnx")) != value_at(claimed, sample.values):
                    return (
                        f"on axis {entry.axis}, {sample}, it is {sample.start}:{sample.stop}, and "
                        f"takes {taken}, which is not {claimed}"
                    )
    return None
