"""The functions that users call, which read their arguments and hand the work to `_runs.py`."""

import difflib
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal, SupportsIndex, TypeAlias, Unpack

from numpy.typing import DTypeLike

from pyslice._chains import unknown_args
from pyslice._dialects import spelling_of
from pyslice._pyslice import Op
from pyslice.testing._budget import Budget
from pyslice.testing._edges import MOVE_CLASSES
from pyslice.testing._generating.forms import BackEnd
from pyslice.testing._generating.stream import edge_classes
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._limits import (
    DEFAULT_DTYPES,
    HIGHEST_RANK,
    HIGHEST_SIZE,
    listed,
    read_integer,
    read_layouts,
)
from pyslice.testing._objects import (
    Case,
    LimitOptions,
    Report,
    limits_of,
    raise_if_failed,
    resolved,
)
from pyslice.testing._resolved import GIVEN, Constructor, ResolvedCase, name_of, read_constructor
from pyslice.testing._running.options import Errors, Function, Options, Refusals, wants_refusals
from pyslice.testing._runs import Mark, Selection, run_all
from pyslice.testing._values import DENSE_SIZE, as_dtype

KnownFailure: TypeAlias = str | Callable[[Case], object]
_ID = re.compile(r"\w+\.\w+-[0-9a-f]{12}")


def check(
    kernel: Function | None,
    constructor: Constructor,
    *,
    cases: int | None = None,
    seed: int = 0,
    grad: Function | None = None,
    shape: Function | None = None,
    update: Function | None = None,
    update_grad: Function | None = None,
    unknown_dims: bool | Literal["exact"] = False,
    missing_grads: bool = False,
    view: bool | None = None,
    refusals: Refusals = False,
    thorough: bool = False,
    isolate: bool = False,
    timeout: float | None = None,
    extra: Iterable[Case] = (),
    known_failures: KnownFailure | Iterable[KnownFailure] = (),
    unsupported: Errors = (),
    min_passed: int | None = None,
    budget: float | None = None,
    max_failures: int | None = None,
    **limits: Unpack[LimitOptions],
) -> Report:
    """Compare `kernel(x, **op.args)` with the oracle, for ops that `constructor` makes.

    Return a report, or raise `CheckError`, an `AssertionError`, with the smallest case and the
    likely cause of each kind of failure. A run that tested too little fails too.

    kernel: returns an array, or a list of them for a split. None to check only other functions.
    cases, seed: how many cases to run, by default all; and the seed of the random ones.
    grad: also check `grad(dy, shape, **op.args)`; with `missing_grads`, on pieces of None too.
    shape: also check `shape(input_shape, **op.args)`; with `unknown_dims`, on dims of None too.
    update: also check `update(x, value, **op.args)`, which returns the result or writes into x.
    update_grad: also check `update_grad(dy, value_shape, **op.args)`, which returns (dx, dvalue).
    view: whether the kernel's result must share the input's memory. If False, nor may an update's.
    refusals: add invalid cases, on which the kernel must raise; or the classes that it must raise.
    thorough: every layout and numeric dtype, inputs past 2**31 elements, and more cases.
    isolate, timeout: run in a child process, where a crash or a hang fails only its case.
    extra: more cases, from `ps.testing.case`.
    known_failures: case ids, names of edge classes or functions of a case, that may fail.
    unsupported: the classes of exception that a function may raise on a valid case.
    min_passed: how many cases must pass; by default a tenth of the valid ones, none of them marked.
    budget, max_failures: stop after about this many seconds, shrinking included; or failures.

    The limits describe a restricted kernel: `min_rank`, `max_rank`, `max_size`, `dtypes`,
    `layouts`, `negative_steps`, `unit_steps`, `masks`, `index_bits`, `empty`, `in_bounds`,
    `multiple_of`, and `where`, a function that says which cases to keep.
    """
    __tracebackhide__ = True
    spelling = read_constructor(constructor)
    selection = _read_selection(constructor, cases, seed, refusals, thorough, extra, limits)
    if isinstance(kernel, BackEnd):
        selection, kernel = replace(selection, forms=kernel.forms), kernel.run
    options = Options(
        kernel=kernel,
        grad=grad,
        shape=shape,
        update=update,
        update_grad=update_grad,
        unknown_dims=unknown_dims,
        missing_grads=missing_grads,
        view=view,
        refusals=refusals or any(own.error for own in selection.extra),
        thorough=thorough,
        isolate=isolate,
        timeout=timeout,
        unsupported=unsupported,
    )
    options.validate(spelling, selection.limits.dtypes)
    least = None if min_passed is None else read_integer("min_passed", min_passed, 0)
    clock = Budget(budget, max_failures)
    classes = edge_classes(constructor, valid=True) | MOVE_CLASSES
    if selection.forms is not None:
        classes |= selection.forms.markable
    marks = [read_mark(mark, name_of(constructor), classes) for mark in listed(known_failures)]
    findings = run_all(selection, options, marks, least, clock)
    raise_if_failed(findings)
    return Report(findings)


def cases(
    constructor: Constructor,
    *,
    cases: int | None = None,
    seed: int = 0,
    refusals: Refusals = False,
    thorough: bool = False,
    extra: Iterable[Case] = (),
    **limits: Unpack[LimitOptions],
) -> list[Case]:
    """Return the cases that `check` runs when it is given the same arguments.

    >>> import pyslice as ps
    >>> len(cases(ps.onnx.Slice, cases=200, max_rank=4))
    200
    """
    read_constructor(constructor)
    selection = _read_selection(constructor, cases, seed, refusals, thorough, extra, limits)
    return [Case(each) for each in selection.cases()]


def case(
    op: Op,
    shape: Iterable[SupportsIndex],
    dtype: DTypeLike = "float32",
    *,
    layout: str = CONTIGUOUS,
) -> Case:
    """Return a case of your own, for `check(..., extra=[...])` or its `check` method.

    If the op refuses the shape, so must the kernel. An input of over 2**25 elements is sparse.

    >>> import pyslice as ps
    >>> case(ps.tf.Slice([0], [-1]), (5,)).id
    'tf.Slice-7e2521413832'
    """
    if not isinstance(op, Op) or op.dialect is None:
        raise TypeError(f"op must be one op, such as ps.tf.Slice([0], [1]), not {op!r}")
    if unknown := unknown_args(op):
        raise ValueError(f"op has an unknown value in {unknown[0]}, so it cannot be run")
    if isinstance(shape, str) or not isinstance(shape, Iterable):
        raise TypeError(f"shape must be a sequence of integers, not {shape!r}")
    lengths = tuple(read_integer(f"shape[{axis}]", each, 0) for axis, each in enumerate(shape))
    size, item = math.prod(length or 1 for length in lengths), as_dtype(dtype, "dtype is")
    if len(lengths) > HIGHEST_RANK:
        raise ValueError(f"shape has {len(lengths)} axes, but it may have at most {HIGHEST_RANK}")
    if size > HIGHEST_SIZE:
        raise ValueError(f"shape is {lengths}, but a case has at most 2**33 elements")
    layouts = read_layouts([layout], [item], "layout is")
    if size > DENSE_SIZE and (layout != CONTIGUOUS or item.kind not in "biufcV"):
        raise ValueError(
            f"shape is {lengths}, but past 2**25 elements an input must be contiguous numbers, "
            f"not {layout} {item}"
        )
    sketch = spelling_of(op).sketch_of(op, lengths)
    dtypes = (item, DEFAULT_DTYPES[0])  # The second is for gradients, if the first has none.
    made = ResolvedCase(type(op), sketch, dtypes, item, layouts, (GIVEN,), dict(op.args))
    if made.error is not None and made.error.code == "limit_exceeded":
        raise made.error
    return Case(made)


# A pickle of one of these functions holds its public name.
check.__module__ = cases.__module__ = case.__module__ = "pyslice.testing"


def _read_selection(
    constructor: Constructor,
    count: int | None,
    seed: int,
    refusals: Refusals,
    thorough: bool,
    extra: Iterable[Case],
    limits: LimitOptions,
) -> Selection:
    within = limits_of(limits, thorough)
    own = dict.fromkeys(_read_extra(each, constructor) for each in listed(extra))
    return Selection(constructor, count, seed, wants_refusals(refusals), within, list(own))


def _read_extra(given: object, constructor: Constructor) -> ResolvedCase:
    if not isinstance(given, Case):
        raise TypeError(f"extra holds {given!r}; make a case with ps.testing.case(op, shape)")
    own = resolved(given)
    if own.constructor is not constructor:
        raise ValueError(
            f"extra holds a case of {name_of(own.constructor)}, but the op is "
            f"{name_of(constructor)}"
        )
    return own


def read_mark(given: object, owner: str, classes: frozenset[str]) -> Mark:
    """Check one entry of `known_failures`. The edge `classes` are those of the op `owner`."""
    kind = given if isinstance(given, type) else type(given)
    if issubclass(kind, BaseException):
        raise TypeError(
            f"known_failures holds {given!r}, but it marks cases, not exceptions; to let the "
            f"kernel raise this on a valid case, give unsupported={kind.__name__}"
        )
    if callable(given) and not isinstance(given, type):
        name = getattr(given, "__name__", str(given))
        return Mark(name, lambda each: bool(given(Case(each))))
    if not isinstance(given, str):
        raise TypeError(
            f"known_failures holds {given!r}; case ids, names of edge classes and functions "
            "of a case are allowed"
        )
    if not _ID.fullmatch(given) and not given.startswith("refused: "):
        _require_edge_class(given, owner, classes)
    return Mark(given, lambda each: given == each.id or given in each.edges)


def _require_edge_class(name: str, owner: str, classes: frozenset[str]) -> None:
    if name not in classes:
        close = difflib.get_close_matches(name, sorted(classes), n=1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise ValueError(
            f"known_failures holds {name!r}, which is neither a case id nor an edge class of "
            f"{owner}{hint}"
        )
