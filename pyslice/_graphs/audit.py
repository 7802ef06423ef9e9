"""What each Slice and Split of an ONNX model does, and what is suspect about it."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from pyslice._graphs import onnx_protos as protos
from pyslice._graphs.onnx_facts import Shape
from pyslice._graphs.onnx_sites import Site
from pyslice._graphs.onnx_walk import Walk
from pyslice._pyslice import UNKNOWN, Op, SliceError, constructors
from pyslice._shapes.dims import Dim
from pyslice._shapes.polynomials import Length, Symbolic
from pyslice._shapes.reasoning import equivalent
from pyslice._shapes.several_names import MAX_LENGTH

FORMAT_VERSION = 1
_MAX_FILE_SIZE = 2**31  # protobuf's own limit
_MAX_PIECES_SHOWN = 8


def load_model(path: str | os.PathLike[str]) -> Any:
    """Reads this one file, and never the weights that it refers to."""
    onnx = protos.import_onnx()
    from google.protobuf.message import DecodeError

    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size >= _MAX_FILE_SIZE:
            raise ValueError(f"{path} is not an ONNX model: those are under 2 GiB")
        try:
            model = onnx.ModelProto.FromString(file.read(size or _MAX_FILE_SIZE))
        except DecodeError:
            raise ValueError(f"{path} is not an ONNX model, or is cut short") from None
    if model.ir_version < 1 or not model.HasField("graph"):
        raise ValueError(f"{path} is not an ONNX model, or is cut short: it has no graph")
    if model.ir_version >= 3 and not model.opset_import:
        raise ValueError(f"{path} is not an ONNX model, or is cut short: it names no opset")
    return model


def audit(model: Any) -> dict[str, Any]:
    """The report, as plain JSON values."""
    try:
        walk = Walk(model)
    except RecursionError:
        raise ValueError("the model's functions or subgraphs are nested too deeply") from None
    used = {name for site in walk.sites for name in _names_in(site)}
    return {
        "version": FORMAT_VERSION,
        "opset": protos.opsets_of(model).get(""),
        "nodes": [_describe(site) for site in walk.sites],
        "lengths": {
            name: {"tensor": tensor, "axis": axis}
            for name, (tensor, axis) in walk.origins.items()
            if name in used
        },
    }


def _names_in(site: Site) -> Iterator[str]:
    bounds = [value if isinstance(value, list) else [value] for value in site.arguments.values()]
    for values in (site.shape, *(site.results or ()), *bounds):
        for value in values or ():
            if isinstance(value, Symbolic):
                yield from value.names()


def _label(site: Site) -> str:
    return str(site.node.name or next(iter(site.node.output), ""))


def _plain(shape: Shape | None) -> list[int | str] | None:
    return None if shape is None else [n if isinstance(n, int) else str(n) for n in shape]


def _describe(site: Site) -> dict[str, Any]:
    findings = {"invalid": site.refusal} if site.refusal else {}
    expression = None
    if site.op is not None and not site.refusal:
        for kind, check in _CHECKS.items():
            # A question that cannot be settled is no finding.
            with contextlib.suppress(SliceError):
                if message := check(site, site.op):
                    findings[kind] = message
        is_slice = site.node.op_type == "Slice"
        expression = _slice_expression(site, site.op) if is_slice else _split_expression(site)
    return {
        "name": _label(site),
        "op_type": site.node.op_type,
        "path": list(site.path),
        "input": str(next(iter(site.node.input), "")),
        "outputs": [str(name) for name in site.node.output],
        "op": None if site.op is None else site.op.to_dict(),
        "expression": expression,
        "input_shape": _plain(site.shape),
        "output_shapes": None if site.results is None else [_plain(s) for s in site.results],
        "findings": [{"kind": kind, "message": text} for kind, text in findings.items()],
    }


def _rank(site: Site, axes: list[int]) -> int:
    """The input's rank, or else one on which the axes from either end do not meet."""
    if site.shape is not None:
        return len(site.shape)
    return max(0, max(axes, default=-1) + 1) - min(0, min(axes, default=0)) + 1


def _index_text(site: Site, parts: dict[int, str]) -> str:
    """NumPy's index with these entries, by axis, and all of each other axis."""
    rank = _rank(site, list(parts))
    entries = [":"] * rank
    for axis, text in parts.items():
        entries[axis] = text
    if site.shape is None:
        entries[rank - 1 + min(0, min(parts, default=0))] = "..."
    while entries and entries[-1] in (":", "..."):
        entries.pop()
    return ", ".join(entries) or "..."


def _range_text(start: Any, end: Any, step: Any) -> str:
    def show(value: Any) -> str:
        return "?" if value is UNKNOWN else str(value)

    return f"{show(start)}:{show(end)}" + (f":{show(step)}" if step != 1 else "")


def _written_index(site: Site, *, tidy: bool) -> str | None:
    """The node's own numbers as an index. `tidy` leaves out the bounds that mean an axis's end."""
    entries = site.entries()
    if entries is None:
        return None
    parts = {}
    for axis, start, end, step in entries:
        length = 0 if site.shape is None else site.shape[axis]
        far = max(MAX_LENGTH, length if isinstance(length, int) else 0)
        if tidy and isinstance(step, int):
            if isinstance(start, int) and (start == 0 if step > 0 else start == -1 or start > far):
                start = ""
            if isinstance(end, int) and (end if step > 0 else -end) > far:
                end = ""
        parts[axis] = _range_text(start, end, step)
    return _index_text(site, parts)


def _has_unknown(op: Op) -> bool:
    lists = (value if isinstance(value, tuple) else (value,) for value in op.args.values())
    return any(UNKNOWN in values for values in lists)


def _dims(site: Site) -> tuple[Any, ...]:
    """A shape for questions whose answer does not depend on the rank."""
    dims = site.dims()
    if dims is not None:
        return dims
    entries = site.entries() or [(site.arguments.get("axis", 0), 0, 0, 0)]
    axes = [entry[0] for entry in entries if isinstance(entry[0], int)]
    return (Dim(1, MAX_LENGTH),) * _rank(site, axes)


def _numpy_reading(site: Site, op: Op) -> Op | None:
    """The same numbers under NumPy's rule, which is how ONNX's reference evaluator reads them."""
    if site.node.op_type != "Slice" or _has_unknown(op):
        return None
    reading: Op = constructors["numpy"]["Index"](_written_index(site, tidy=False))
    return reading


def _slice_expression(site: Site, op: Op) -> str | None:
    with contextlib.suppress(SliceError):
        reading = _numpy_reading(site, op)
        if reading and site.shape is not None and not equivalent(op, reading, _dims(site)):
            return "x" + "".join(f"[{o.args['index']}]" for o in op.to("numpy", site.dims()).ops)
    index = _written_index(site, tidy=True)
    return index and f"x[{index}]"


def _split_expression(site: Site) -> str | None:
    axis, sizes = site.arguments.get("axis", 0), site.arguments.get("split")
    if not isinstance(axis, int):
        return None
    dropped = sizes is None and site.arguments.get("keepdims") == 0
    if dropped:
        return f"numpy.unstack(x, axis={axis})"
    results = [shape for shape in site.results or () if shape is not None]
    if site.results and results == site.results:
        sizes = [shape[axis] for shape in results]
    if isinstance(sizes, list) and UNKNOWN not in sizes:
        pieces = []
        start: Length = 0
        with contextlib.suppress(ArithmeticError):
            for index, size in enumerate(sizes):
                end = "" if index == len(sizes) - 1 else start + size
                if len(sizes) <= _MAX_PIECES_SHOWN or index in (0, 1, len(sizes) - 1):
                    parts = {axis: _range_text(start or "", end, 1)}
                    pieces.append(f"x[{_index_text(site, parts)}]")
                elif index == 2:
                    pieces.append("...")
                start += size
            return ", ".join(pieces)
    if site.node.op_type == "SplitToSequence" and (sizes is None or isinstance(sizes, int)):
        size = sizes or 1
        return f"numpy.split(x, range({size}, x.shape[{axis}], {size}), axis={axis})"
    return None


def _always_empty(site: Site, op: Op) -> str | None:
    if site.shape is not None and 0 in site.shape:
        return f"its input is already empty on axis {site.shape.index(0)}"
    results: Any = site.results if site.shape is not None else op.shape(_dims(site))
    if site.shape is None and site.node.op_type == "Slice":
        results = [results]
    empty = [index for index, shape in enumerate(results or ()) if shape and 0 in shape]
    if not empty:
        return None
    if site.node.op_type == "Slice":
        return "it takes no element, whatever the input"
    return f"output {empty[0]} has no element, whatever the input"


def _no_op(site: Site, op: Op) -> str | None:
    if site.node.op_type != "Slice":
        is_whole = site.node.op_type == "Split" and len(site.node.output) == 1
    elif not _has_unknown(op):
        is_whole = not op.simplify(_dims(site)).ops
    else:
        forward = all(entry[3] == 1 for entry in site.entries() or [(0, 0, 0, 0)])
        is_whole = forward and site.shape is not None and site.results == [site.shape]
    return "its result is its input" if is_whole else None


def _fusable(site: Site, op: Op) -> str | None:
    first = site.feeder
    if first is None or first.op is None or first.shape is None:
        return None
    if _has_unknown(op) or _has_unknown(first.op):
        ours, theirs = site.entries(), first.entries()
        if ours is None or theirs is None:
            return None
        axes = [entry[0] % len(first.shape) for entry in ours + theirs]
        apart = len(set(axes)) == len(axes)
        return f"{_label(first)} feeds only this node, and slices other axes" if apart else None
    both = first.op.then(op)
    if len(both.to("onnx", first.dims()).ops) > 1:
        return None
    whole = "".join(f"[{o.args['index']}]" for o in both.simplify(first.dims()).ops)
    return f"{_label(first)} feeds only this node, and together they are x{whole}"


def _outcome(op: Op, shape: tuple[int, ...]) -> str:
    try:
        return f"gives shape {op.shape(shape)}"
    except SliceError:
        return "refuses"


def _runtimes_differ(site: Site, op: Op) -> str | None:
    if _has_unknown(op):
        return _trap_in_known_bounds(site)
    readings = {"ONNX's reference evaluator, like NumPy,": _numpy_reading(site, op)}
    readings["onnxruntime"] = constructors["onnxruntime"][op.name](**op.args)
    messages = []
    for runtime, reading in readings.items():
        if reading and not (verdict := equivalent(op, reading, _dims(site), refusals=False)):
            shape = verdict.counterexample or ()
            messages.append(
                f"on shape {shape} the spec {_outcome(op, shape)}, "
                f"but {runtime} {_outcome(reading, shape)}"
            )
    if op.args.get("num_outputs") and op.args["opset"] >= 18 and site.results:
        last = site.results[-1]
        if last is not None and last[op.args["axis"]] == 0 and not messages:
            return "onnxruntime 1.24 refuses a num_outputs that leaves the last output empty"
    return "; ".join(messages) or None


def _trap_in_known_bounds(site: Site) -> str | None:
    """Where other entries are only known at run time, each constant one is judged alone."""
    for axis, *bounds in (site.entries() or ()) if site.node.op_type == "Slice" else ():
        if all(isinstance(value, int) for value in bounds):
            names = ("axes", "starts", "ends", "steps")
            arguments = {name: [v] for name, v in zip(names, (axis, *bounds), strict=True)}
            op = constructors["onnx"]["Slice"](**arguments)
            if message := _runtimes_differ(Site(site.node, (), site.shape, arguments, op), op):
                return f"taking axis {axis} alone, {message}"
    return None


_CHECKS = {
    "always_empty": _always_empty,
    "no_op": _no_op,
    "fusable": _fusable,
    "runtimes_differ": _runtimes_differ,
}
