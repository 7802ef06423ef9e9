"""What is suspect about a slicing node, and at which values of the names."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pyslice._chains import has_unknown, shapes_of
from pyslice._enums import Role
from pyslice._graphs.onnx.audit import samples
from pyslice._graphs.onnx.audit.expressions import numpy_reading
from pyslice._graphs.onnx.interpret.known import MAX_LENGTH
from pyslice._graphs.onnx.interpret.sites import Site
from pyslice._index import index
from pyslice._notation.index import index_of_axes, subscripts
from pyslice._pyslice import Op, SliceError
from pyslice._shapes.differences import difference
from pyslice._shapes.dims import Dim
from pyslice._shapes.questions import equivalent
from pyslice._shapes.signs import SignChange, sign_changes
from pyslice._terms.algebra import Condition, all_of, any_of, at_least, names_in, negate, within
from pyslice._terms.shortening import holds, shorten_conditions


class Finding(NamedTuple):
    message: str
    where: Condition | None = True  # None if that is not known


def findings_of(site: Site) -> dict[str, Finding]:
    """By kind."""
    if site.refusal:
        return {"invalid": Finding(site.refusal)}
    if site.op is None:
        return {"unjudged": Finding(site.doubt)}
    findings, doubts = {}, list(_doubts(site))
    for kind, check in _CHECKS.items():
        try:
            if found := check(site, site.op):
                findings[kind] = Finding(found) if isinstance(found, str) else found
        except (SliceError, ArithmeticError):
            if kind not in _HARMLESS:
                doubts.append(f"it could not be settled whether {kind} applies")
    if doubts:
        findings["unjudged"] = Finding("; ".join(doubts))
    return findings


def _doubts(site: Site) -> Iterator[str]:
    """Yield what could not be worked out. An argument that wraps has a finding of its own."""
    if site.doubt:
        yield site.doubt
    for name, causes in site.unknown.items():
        rounded = [cause for cause in causes if cause.wraps is False]
        if rounded or not causes:
            yield f"its {name} could not be worked out" + (f": {rounded[0]}" if rounded else "")


def _overflow(site: Site, op: Op) -> Finding | None:
    pairs = ((name, cause) for name, causes in site.unknown.items() for cause in causes)
    wrapped = {cause: name for name, cause in pairs if cause.wraps is not False}
    if not wrapped:
        return None
    message = "; ".join(f"on the way to its {name}, {cause}" for cause, name in wrapped.items())
    where = any_of(*[cause.wraps for cause in wrapped])
    return Finding(message, all_of(*shorten_conditions(where, site.known.given(where))))


def _dims(site: Site) -> tuple[int | Dim, ...]:
    """The input's shape, or else one on which the axes from either end do not meet."""
    dims = site.dims()
    if dims is not None:
        return dims
    if site.is_slice:
        axes = [entry.axis for entry in site.entries() or ()] or [0]
    else:
        axes = [axis] if isinstance(axis := site.argument(Role.AXIS, 0), int) else []
    rank = max([-1, *axes]) + 1 - min([0, *axes]) + 1
    return (Dim(0, MAX_LENGTH),) * rank


def _always_empty(site: Site, op: Op) -> str | None:
    if site.shape is not None and 0 in site.shape:
        return f"its input is already empty on axis {site.shape.index(0)}"
    results = site.results if site.shape is not None else shapes_of(op, _dims(site))
    empty = [index for index, shape in enumerate(results or ()) if shape and 0 in shape]
    if not empty:
        return None
    if site.is_slice:
        return "it takes no element, whatever the input"
    return f"output {empty[0]} has no element, whatever the input"


def _no_op(site: Site, op: Op) -> str | None:
    if site.is_split:
        is_whole = site.node.op_type == "Split" and len(site.node.output) == 1
    elif not site.has_unknown():
        is_whole = not op.simplify(_dims(site)).ops
    else:
        forward = {entry.step for entry in site.entries() or ()} == {1}
        (result,) = site.results or [None]
        is_whole = forward and site.shape is not None and result == site.shape
    return "its result is its input" if is_whole else None


def _fusable(site: Site, op: Op) -> str | None:
    first = site.feeder
    if first is None or first.op is None or first.shape is None:
        return None
    if site.has_unknown() or first.has_unknown():
        ours, theirs = site.entries(), first.entries()
        if ours is None or theirs is None:
            return None
        axes = [entry.axis % len(first.shape) for entry in ours + theirs]
        apart = len(set(axes)) == len(axes)
        return f"{first.label} feeds only this node, and slices other axes" if apart else None
    both = first.op.then(op)
    if len(both.to("onnx", first.dims()).ops) > 1:
        return None
    whole = subscripts(both.simplify(first.dims()).ops)
    return f"{first.label} feeds only this node, and together they are {whole}"


def _outcome(op: Op, shape: tuple[int, ...]) -> str:
    try:
        return f"gives shape {op.shape(shape)}"
    except SliceError:
        return "refuses"


def _runtimes_differ(site: Site, op: Op) -> str | None:
    if site.dispute:
        return f"its input depends on the runtime: {site.dispute}"
    if message := site.sequence_dispute():
        return message
    if site.has_unknown():
        return _runtimes_differ_on_an_entry(site)
    readings = {samples.EVALUATOR: numpy_reading(site)}
    readings["onnxruntime"] = site.in_onnxruntime()
    messages = []
    for runtime, reading in readings.items():
        if reading and not (verdict := equivalent(op, reading, _dims(site), refusals=False)):
            shape = verdict.counterexample or ()
            messages.append(
                f"on shape {shape} the spec {_outcome(op, shape)}, "
                f"but {runtime} {_outcome(reading, shape)}"
            )
    if site.argument(Role.PIECE_COUNT) and op.args["opset"] >= 18 and site.results:
        last = site.results[-1]
        if last is not None and last[site.argument(Role.AXIS, 0)] == 0 and not messages:
            return "onnxruntime 1.24 refuses a num_outputs that leaves the last output empty"
    return "; ".join(messages) or None


def _runtimes_differ_on_an_entry(site: Site) -> str | None:
    """Where other entries are only known at run time, each one is judged alone."""
    for entry in (site.entries() or ()) if site.is_slice else ():
        if all(isinstance(value, int) for value in entry):
            alone = site.alone(entry)
            if alone.op and (message := _runtimes_differ(alone, alone.op)):
                return f"taking axis {entry.axis} alone, {message}"
        elif message := samples.runtimes_differ(site, entry):
            return message
    return None


def _where_runtimes_differ(site: Site, op: Op) -> Condition | None:
    if site.dispute or not site.is_slice:
        return True
    if site.shape is None or has_unknown(op):
        return None
    scope, entries = site.scope(), site.entries() or ()
    readings = [
        site.in_onnxruntime(),
        index[index_of_axes({e.axis: slice(*e[1:]) for e in entries}, len(site.shape))],
    ]
    anywhere = scope._replace(given=True)
    differ = any_of(*[difference(op, reading, anywhere, refusals=False) for reading in readings])
    return all_of(*shorten_conditions(differ, scope.given))


def _runtimes_differ_past_samples(site: Site, op: Op) -> Finding | None:
    """Only small values were tried, so this looks at the formulas. Going forwards, all agree."""
    entries = (site.entries() or ()) if site.is_slice and op._bounds is not None else ()
    if has_unknown(op) or all(entry.step > 0 for entry in entries):
        return None
    if site.shape is None:
        raise SliceError("the axis's length is not known", "undecidable")
    where = _where_runtimes_differ(site, op)
    if where is None or holds(negate(where), site.scope().given):
        return None
    return Finding("a runtime clamps a bound otherwise than the spec does", where)


def _runtimes(site: Site, op: Op) -> Finding | None:
    message = _runtimes_differ(site, op)
    if message is None:
        return _runtimes_differ_past_samples(site, op)
    with contextlib.suppress(SliceError, ArithmeticError):
        return Finding(message, _where_runtimes_differ(site, op))
    return Finding(message, None)


def _sign_changes(site: Site, op: Op) -> Iterator[tuple[SignChange, bool]]:
    """Each with whether it takes a name to be 0. On an empty axis a bound's sign is no matter."""
    entries = site.entries() if site.is_slice and op._bounds is not None else None
    if not entries:
        return
    rank, shape = len(_dims(site)), site.shape
    lengths = [] if shape is None else [shape[entry.axis] for entry in entries]
    filled = all_of(site.scope().given, *[at_least(length, 1) for length in lengths])
    for change in sign_changes(op, rank, filled):
        positive = within(dict.fromkeys(names_in(change.bound), (1, MAX_LENGTH)))
        if shape is None:  # the rank is made up, so the axis is named as the node names it
            (axis,) = (entry.axis for entry in entries if entry.axis % rank == change.axis)
            change = change._replace(axis=axis)
        yield change, holds(negate(change.where), all_of(filled, positive))


def _of_signs(at_zero: bool) -> Callable[[Site, Op], Finding | None]:
    def check(site: Site, op: Op) -> Finding | None:
        changes = [
            change for change, is_at_zero in _sign_changes(site, op) if is_at_zero == at_zero
        ]
        if not changes:
            return None
        texts = (change.text() + samples.taken_where(site, change) for change in changes)
        return Finding("; ".join(texts), any_of(*[change.where for change in changes]))

    return check


_CHECKS: dict[str, Callable[[Site, Op], Finding | str | None]] = {
    "overflow": _overflow,
    "differs_at_zero": _of_signs(at_zero=True),
    "sign_change": _of_signs(at_zero=False),
    "always_empty": _always_empty,
    "runtimes_differ": _runtimes,
    "no_op": _no_op,
    "fusable": _fusable,
}
_HARMLESS = ("no_op", "fusable")  # so it is no loss if one of these cannot be settled
KINDS = ("invalid", *[kind for kind in _CHECKS if kind not in _HARMLESS], "unjudged", *_HARMLESS)
