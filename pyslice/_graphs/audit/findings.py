"""What is suspect about a slicing node."""

import contextlib

from pyslice._chains import shapes_of
from pyslice._enums import Role
from pyslice._graphs.audit import samples
from pyslice._graphs.audit.expressions import numpy_reading
from pyslice._graphs.onnx_interpreter.sites import Site
from pyslice._notation.index import subscripts
from pyslice._pyslice import Op, SliceError, constructors
from pyslice._shapes.dims import Dim
from pyslice._shapes.reasoning import equivalent
from pyslice._shapes.several_names import MAX_LENGTH


def findings_of(site: Site) -> dict[str, str]:
    """A message for each kind of finding that holds."""
    if site.op is None or site.refusal:
        return {"invalid": site.refusal} if site.refusal else {}
    findings = {}
    for kind, check in _CHECKS.items():
        # A question that cannot be settled is no finding.
        with contextlib.suppress(SliceError):
            if message := check(site, site.op):
                findings[kind] = message
    return findings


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
    return (Dim(1, MAX_LENGTH),) * rank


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
        is_whole = forward and site.shape is not None and site.results == [site.shape]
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
    if site.has_unknown():
        return _runtimes_differ_on_an_entry(site)
    readings = {samples.EVALUATOR: numpy_reading(site)}
    readings["onnxruntime"] = constructors["onnxruntime"][op.name](**op.args)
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


def _differs_at_zero(site: Site, op: Op) -> str | None:
    entries = (site.entries() or ()) if site.is_slice and site.has_unknown() else ()
    return next(filter(None, (samples.differs_at_zero(site, entry) for entry in entries)), None)


_CHECKS = {
    "always_empty": _always_empty,
    "no_op": _no_op,
    "fusable": _fusable,
    "runtimes_differ": _runtimes_differ,
    "differs_at_zero": _differs_at_zero,
}
