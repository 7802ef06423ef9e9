"""Running a kernel against the oracle."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NoReturn, Unpack

from pyslice.testing._case import Case, Constructor, LimitOptions
from pyslice.testing._diagnosing.causes import likely_causes, patterns
from pyslice.testing._diagnosing.mistakes import REMEMBERED
from pyslice.testing._diagnosing.report import CheckError, Report
from pyslice.testing._diagnosing.shrink import smallest
from pyslice.testing._diagnosing.snippet import snippet
from pyslice.testing._generating.stream import draw_all, edge_classes
from pyslice.testing._limits import read_flag, read_function, read_limits
from pyslice.testing._running.trials import Failure, Function, Subject
from pyslice.testing._values import DType, has_gradient

Mark = str | Callable[[Case], object]
_ID = re.compile(r"\w+\.\w+-[0-9a-f]{12}")


def check(
    kernel: Function | None,
    constructor: Constructor,
    *,
    cases: int = 1000,
    seed: int = 0,
    grad: Function | None = None,
    shape: Function | None = None,
    unknown_dims: bool = False,
    refusals: bool = False,
    known_failures: Mark | Iterable[Mark] = (),
    **limits: Unpack[LimitOptions],
) -> Report:
    """Compares `kernel(x, **op.args)` with the oracle, for ops that `constructor` makes.

    Returns a report, or raises `CheckError`, an `AssertionError`, with the smallest failing case.

    kernel: returns an array, or a list of them for a split. None to check only `grad` or `shape`.
    cases, seed: how many cases to run, and the seed of the random ones.
    grad: also check `grad(dy, shape, **op.args)`.
    shape: also check `shape(input_shape, **op.args)`; with `unknown_dims`, on dims of None too.
    refusals: a fifth of the cases are invalid, and the kernel must raise on them.
    known_failures: case ids, names of edge classes or functions of a case, that may fail.

    The limits describe a restricted kernel: `min_rank`, `max_rank`, `dtypes`, `negative_steps`,
    `masks`, `index_bits`, `empty`, and `where`, a function that says which cases to keep.
    """
    __tracebackhide__ = True
    within = read_limits(limits)
    subject = _subject(kernel, grad, shape, unknown_dims, within.dtypes, refusals is True)
    drawn = draw_all(constructor, cases, seed, refusals, within)
    marks = _read_marks(known_failures, constructor)
    passed, failures, known = list[Case](), list[Failure](), list[Failure]()
    aspects: dict[str, None] = {}

    def is_known(case: Case) -> bool:
        return any(_matches(mark, case) for mark in marks)

    for case in drawn:
        aspects |= dict.fromkeys(subject.aspects(case))
        failure = subject.run(case)
        if failure is None:
            passed.append(case)
        else:
            (known if is_known(case) else failures).append(failure)
    unused = (mark for mark in marks if not any(_matches(mark, each.case) for each in known))
    classes = edge_classes(constructor, True)
    report = Report(
        tuple(passed),
        tuple(failures),
        tuple(known),
        tuple(getattr(mark, "__name__", str(mark)) for mark in unused),
        _name=f"{constructor.dialect}.{constructor.name}",
        _settings=", ".join(filter(None, [f"seed={seed}", str(within)])),
        _classes=classes | edge_classes(constructor, False) if refusals else classes,
        _aspects=tuple(aspects),
    )
    if not failures:
        return report
    origin, shrunk = smallest(failures, subject, within, is_known)
    report = replace(report, _patterns=tuple(patterns(failures, passed, within)))
    _fail(report, origin.case, shrunk, subject)


def _check_one(
    case: Case,
    kernel: Function | None,
    grad: Function | None,
    shape: Function | None,
    unknown_dims: bool,
) -> None:
    __tracebackhide__ = True
    subject = _subject(kernel, grad, shape, unknown_dims, case._dtypes, case.error is not None)
    if failure := subject.run(case):
        _fail(Report((), (failure,), _name=case._name), case, failure, subject)


Case._check = _check_one


def _fail(report: Report, origin: Case, failure: Failure, subject: Subject) -> NoReturn:
    __tracebackhide__ = True
    causes = likely_causes(failure, report.failures, report.passed, subject)
    remembers = any(cause.startswith(REMEMBERED) for cause in causes)
    earlier = subject.first_shapes[failure.case._call] if remembers else None
    code = snippet(failure, subject, earlier)
    report = replace(report, smallest=failure, causes=tuple(causes), snippet=code, _origin=origin)
    raise CheckError(report) from failure.exception


def _subject(
    kernel: Function | None,
    grad: Function | None,
    shape: Function | None,
    unknown_dims: bool,
    dtypes: tuple[DType, ...],
    refusals: bool,
) -> Subject:
    for name, function in (("kernel", kernel), ("grad", grad), ("shape", shape)):
        read_function(name, function)
    if kernel is None and grad is None and shape is None:
        raise ValueError("kernel, grad and shape are all None, so there is nothing to check")
    if kernel is None and refusals:
        raise ValueError("kernel is None, but refusals are checked on the kernel")
    if read_flag("unknown_dims", unknown_dims) and shape is None:
        raise ValueError("unknown_dims is True, but there is no shape function to give them to")
    if grad is not None and not any(map(has_gradient, dtypes)):
        raise ValueError("grad needs float16, bfloat16, float32 or float64 among the dtypes")
    return Subject(kernel, grad, shape, unknown_dims)


def _read_marks(given: Any, constructor: Constructor) -> list[Mark]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    marks = [given] if is_one else list(given)
    for mark in marks:
        if not isinstance(mark, str) and not callable(mark):
            raise TypeError(
                f"known_failures holds {mark!r}; case ids, names of edge classes and functions "
                "of a case are allowed"
            )
        if callable(mark) or _ID.fullmatch(mark) or mark.startswith("refused: "):
            continue
        if mark not in (classes := edge_classes(constructor, True)):
            close = difflib.get_close_matches(mark, sorted(classes), n=1)
            raise ValueError(
                f"known_failures holds {mark!r}, which is neither a case id nor an edge class of "
                f"{constructor.dialect}.{constructor.name}"
                + "".join(f"; did you mean {name!r}?" for name in close)
            )
    return marks


def _matches(mark: Mark, case: Case) -> bool:
    return mark == case.id or mark in case.edges if isinstance(mark, str) else bool(mark(case))
