"""Running a kernel against the oracle."""

import contextlib
import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal, NoReturn, Unpack

from pyslice.testing._case import (
    Case,
    Constructor,
    Errors,
    Function,
    LimitOptions,
    Refusals,
    read_constructor,
)
from pyslice.testing._diagnosing.causes import cause_of_readings, fitting_readings, other_cause
from pyslice.testing._diagnosing.group import Group
from pyslice.testing._diagnosing.grouping import Sorter
from pyslice.testing._diagnosing.patterns import patterns
from pyslice.testing._diagnosing.report import CheckError, Report
from pyslice.testing._diagnosing.shrink import Shrinker
from pyslice.testing._diagnosing.snippet import snippet
from pyslice.testing._generating.stream import draw_all, edge_classes
from pyslice.testing._given import read_extra, with_extra
from pyslice.testing._limits import Limits, listed, read_integer, read_limits
from pyslice.testing._move_edges import MOVE_CLASSES, asked_classes
from pyslice.testing._progress import Progress
from pyslice.testing._running.failure import Failure
from pyslice.testing._running.options import Options, wants_refusals
from pyslice.testing._running.shortfall import shortfall
from pyslice.testing._running.skips import refusing_skips, skip_classes, skip_test
from pyslice.testing._running.subject import Subject

Mark = str | Callable[[Case], object]
_Failures = tuple[Failure, ...]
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
    known_failures: Mark | Iterable[Mark] = (),
    unsupported: Errors = (),
    min_passed: int | None = None,
    **limits: Unpack[LimitOptions],
) -> Report:
    """Compares `kernel(x, **op.args)` with the oracle, for ops that `constructor` makes.

    Returns a report, or raises `CheckError`, an `AssertionError`, with the smallest case and the
    likely cause of each kind of failure. A run that tested too little fails too.

    kernel: returns an array, or a list of them for a split. None to check only other functions.
    cases, seed: how many cases to run, by default all; and the seed of the random ones.
    grad: also check `grad(dy, shape, **op.args)`; with `missing_grads`, on pieces of None too.
    shape: also check `shape(input_shape, **op.args)`; with `unknown_dims`, on dims of None too.
    update: also check `update(x, value, **op.args)`, which returns the result or writes into x.
    update_grad: also check `update_grad(dy, value_shape, **op.args)`, which returns (dx, dvalue).
    view: whether the kernel's result must share the input's memory, or must not.
    refusals: add invalid cases, on which the kernel must raise; or the classes that it must raise.
    thorough: every layout and numeric dtype, inputs past 2**31 elements, and more cases.
    isolate, timeout: run in a child process, where a crash or a hang fails only its case.
    extra: more cases, from `ps.testing.case`.
    known_failures: case ids, names of edge classes or functions of a case, that may fail.
    unsupported: the classes of exception that a function may raise on a valid case.
    min_passed: how many cases must pass; by default a tenth of the valid ones, none of them marked.

    The limits describe a restricted kernel: `min_rank`, `max_rank`, `max_size`, `dtypes`,
    `layouts`, `negative_steps`, `masks`, `index_bits`, `empty`, `in_bounds`, `multiple_of`, and
    `where`, a function that says which cases to keep.
    """
    __tracebackhide__ = True
    read_constructor(constructor)
    within, own = read_limits(limits, thorough), read_extra(extra, constructor)
    refuses = wants_refusals(refusals)
    options = Options(
        *(kernel, grad, shape, update, update_grad, unknown_dims, missing_grads, view),
        *(refusals or any(case.error for case in own), thorough, isolate, timeout, unsupported),
    )
    options.validate(constructor, within.dtypes)
    least = None if min_passed is None else read_integer("min_passed", min_passed, 0)
    marks = _read_marks(known_failures, constructor)
    name = f"{constructor.dialect}.{constructor.name}"

    def is_known(case: Case) -> bool:
        return any(_matches(mark, case) for mark in marks)

    def draw(kept: Limits) -> list[Case]:
        return with_extra(draw_all(constructor, cases, seed, refuses, kept), own)

    with refusing_skips(), Progress(name) as progress, Subject(options) as subject:
        drawn = draw(within)
        passed, failures, known, excused = _run(drawn, subject, is_known, progress)
        aspects = tuple(subject.aspects)
        progress.start("shrinking", None)
        faults = Sorter(passed, subject, Shrinker(subject, within, is_known, progress)).sort(
            failures
        )
    unused = (mark for mark in marks if not any(_matches(mark, each.case) for each in known))
    classes = edge_classes(constructor, True) | asked_classes(within.layouts, within.max_size)
    report = Report(
        passed,
        failures,
        known,
        tuple(getattr(mark, "__name__", str(mark)) for mark in unused),
        _name=name,
        _settings=", ".join(filter(None, [f"seed={seed}", str(within)])),
        _classes=classes | edge_classes(constructor, False) if refuses else classes,
        _aspects=aspects,
        _remarks=tuple(subject.remarks) if failures else (),
        unsupported=excused,
    )
    if not failures:
        # A marked case cannot fail the run, so by default its pass does not count.
        counted = _unmarked(passed, marks) if least is None else passed
        whole = drawn if within.where is None else draw(replace(within, where=None))
        if lack := shortfall(counted, whole, replace(options, refusals=refuses), least):
            raise CheckError(replace(report, _shortfall=lack))
        return report
    groups = (
        Group(
            tuple(fault.failures),
            fault.smallest,
            snippet(fault.smallest, options, "".join(fault.cause.texts)),
            fault.cause.texts,
            fault.origin.case,
            tuple(patterns(fault.failures, passed, within if len(faults) == 1 else None)),
        )
        for fault in faults
    )
    _fail(report, tuple(groups))


def _run(
    cases: list[Case], subject: Subject, is_known: Callable[[Case], bool], progress: Progress
) -> tuple[tuple[Case, ...], _Failures, _Failures, _Failures]:
    passed = list[Case]()
    failures, known, excused = list[Failure](), list[Failure](), list[Failure]()
    progress.start("cases", len(cases))
    for case in cases:
        failure, before = subject.run(case), len(failures)
        if failure is None:
            passed.append(case)
        elif failure._is_excused:
            excused.append(failure)
        else:
            (known if is_known(case) else failures).append(failure)
        subject.has_failed = bool(failures)
        progress.step(failed=len(failures) > before)
    return tuple(passed), tuple(failures), tuple(known), tuple(excused)


def _check_one(case: Case, **given: Any) -> None:
    __tracebackhide__ = True
    options = Options(**given)
    options.validate(case._constructor, case._dtypes)
    with Subject(options) as subject:
        if (failure := subject.run(case)) is None:
            if not subject.aspects:
                skip_test(None, f"{case.id} has nothing to call the given functions with")
            return
        if failure._is_excused:
            skip_test(failure.exception, f"{case.id} is {failure._kind}: {failure.problem}")
        if fitting := fitting_readings(failure, [failure], (), subject):
            causes = cause_of_readings(fitting, [failure]).texts
        else:
            causes = other_cause(failure, [failure], subject, 1.0).texts
    group = Group((failure,), failure, snippet(failure, options, "".join(causes)), causes, case)
    _fail(Report((), (failure,), _name=case._name, _remarks=tuple(subject.remarks)), (group,))


Case._check = _check_one


def _fail(report: Report, groups: tuple[Group, ...]) -> NoReturn:
    __tracebackhide__ = True
    first = groups[0]
    report = replace(
        report, smallest=first.smallest, causes=first._causes, snippet=first.snippet, groups=groups
    )
    raise CheckError(report) from first.smallest.exception


def _read_marks(given: Any, constructor: Constructor) -> list[Mark]:
    marks = listed(given)
    for mark in marks:
        kind = mark if isinstance(mark, type) else type(mark)
        if issubclass(kind, BaseException):
            raise TypeError(
                f"known_failures holds {mark!r}, but it marks cases, not exceptions; to let the "
                f"kernel raise this on a valid case, give unsupported={kind.__name__}"
            )
        if isinstance(mark, type) or not (isinstance(mark, str) or callable(mark)):
            raise TypeError(
                f"known_failures holds {mark!r}; case ids, names of edge classes and functions "
                "of a case are allowed"
            )
        if callable(mark) or _ID.fullmatch(mark) or mark.startswith("refused: "):
            continue
        if mark not in (classes := edge_classes(constructor, True) | MOVE_CLASSES):
            close = difflib.get_close_matches(mark, sorted(classes), n=1)
            raise ValueError(
                f"known_failures holds {mark!r}, which is neither a case id nor an edge class of "
                f"{constructor.dialect}.{constructor.name}"
                + "".join(f"; did you mean {name!r}?" for name in close)
            )
    return marks


def _unmarked(passed: Iterable[Case], marks: list[Mark]) -> list[Case]:
    def is_marked(mark: Mark, case: Case) -> bool:
        # A mark only has to make sense of the cases that fail.
        with contextlib.suppress(Exception, *skip_classes()):
            return _matches(mark, case)
        return False

    return [case for case in passed if not any(is_marked(mark, case) for mark in marks)]


def _matches(mark: Mark, case: Case) -> bool:
    return mark == case.id or mark in case.edges if isinstance(mark, str) else bool(mark(case))
