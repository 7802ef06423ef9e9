"""What a report says of one graph: its rows, and Python that fails in the same way."""

from __future__ import annotations

import copy
import keyword
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pyslice._notation.words import printable
from pyslice.testing._models import model_text
from pyslice.testing._passes.case import GraphCase
from pyslice.testing._passes.graphs import DIM_NAMES, INPUT
from pyslice.testing._passes.judging import DIFFERS, EMPTY, INVALID, UNREADABLE, Outcome, Pass
from pyslice.testing._passes.running import DATA_TEXT, MISDECLARED, RUNTIME, TOLERANCE
from pyslice.testing._running.failure import FailedCall
from pyslice.testing._running.options import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from onnx import ModelProto

# A reproducer uses these names itself, so it cannot call the user's function by one of them.
_TAKEN = {"after", "before", "copy", "np", "onnx", "onnxruntime", "ps", "run", "verdict", "x"}
_MOST_LINES = 40  # A model that has more is cut short.


def failed_call(case: GraphCase, outcome: Outcome) -> FailedCall:
    rows = [("before", case.text)]
    if outcome.after is not None:
        lines = [printable(line) for line in model_text(_bare(outcome)).splitlines()]
        rows.append(("after", "\n".join(lines[:_MOST_LINES] + ["..."] * bool(lines[_MOST_LINES:]))))
    if outcome.shape is not None and case.graph.dynamic:
        values = (f"{DIM_NAMES[axis]} = {outcome.shape[axis]}" for axis in case.graph.dynamic)
        named = f", so {', '.join(values)}" if case.graph.form.names_dims else ""
        rows.append(("dims", f"{INPUT} has the shape {outcome.shape}{named}"))
    problem = printable(outcome.problem)
    if outcome.runtime:
        problem = f"in {outcome.runtime}, {problem}"
    return FailedCall(case, "result", problem, outcome.exception, outcome.kind, details=tuple(rows))


def _bare(outcome: Outcome) -> ModelProto:
    """Return the result without what has no bearing on its failure, such as unused opsets."""
    assert outcome.after is not None
    model = copy.deepcopy(outcome.after)
    for name in ("producer_name", "producer_version", "metadata_props", "doc_string"):
        model.ClearField(name)
    for node in model.graph.node:
        if not node.name:
            node.ClearField("name")
    if outcome.kind != INVALID:
        model.graph.ClearField("value_info")
    domains = {"", *(node.domain for node in model.graph.node)}
    del model.opset_import[:]
    model.opset_import.extend(each for each in outcome.after.opset_import if each.domain in domains)
    return model


def _name_of(tested: Pass) -> str:
    name = getattr(tested.optimize, "__name__", "")
    is_usable = name.isidentifier() and not keyword.iskeyword(name) and name not in _TAKEN
    return name if is_usable else "optimize"


def whole_run(tested: Pass, settings: str) -> str:
    """Return the reproducer of a failure that needs earlier calls."""
    isolate = ", isolate=True" if tested.isolate or tested.timeout else ""
    return (
        "# The graph passes in a new process, so this repeats the whole run.\nimport pyslice as ps"
        f"\n\nps.testing.check_onnx_pass({_name_of(tested)}, {settings}{isolate})"
    )


def reproducer(case: GraphCase, outcome: Outcome, tested: Pass) -> str:
    name = _name_of(tested)
    imports, lines = ["import copy", "import onnx"], []
    if outcome.kind == "timeout":
        imports.insert(1, "import faulthandler")
        lines.append(
            f"faulthandler.dump_traceback_later({tested.timeout or DEFAULT_TIMEOUT}, exit=True)"
        )
    if outcome.is_in_place:
        lines.append(f"{name}(after := copy.deepcopy(before))")
    else:
        lines.append(f"after = {name}(copy.deepcopy(before))")
    if outcome.kind == UNREADABLE:
        lines.append("assert isinstance(after, onnx.ModelProto)")
    elif outcome.kind == INVALID:
        lines.append("onnx.checker.check_model(after, full_check=True)")
    elif outcome.runtime:
        imports += ["import numpy as np", f"import {outcome.runtime}"]
        lines += _running_lines(outcome)
    elif outcome.kind in (DIFFERS, EMPTY):
        imports.append("import pyslice as ps")
        lines += ["verdict = ps.onnx.equivalent(before, after)", "assert verdict, verdict"]
    return "\n".join(
        [*imports, "", f'before = onnx.parser.parse_model("""\n{case.text}\n""")', *lines]
    )


def _running_lines(outcome: Outcome) -> Iterator[str]:
    assert outcome.shape is not None and outcome.after is not None
    yield f"x = {DATA_TEXT.format(size=math.prod(outcome.shape), shape=outcome.shape)}"
    yield "def run(model):"
    if outcome.runtime == RUNTIME:
        yield "    options = onnxruntime.SessionOptions()"
        yield "    level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL"
        yield "    options.graph_optimization_level = level"
        yield "    session = onnxruntime.InferenceSession(model.SerializeToString(), options)"
    else:
        yield "    session = onnx.reference.ReferenceEvaluator(model)"
    yield f"    feed = {{item.name: x for item in model.graph.input if item.name == {INPUT!r}}}"
    yield "    names = [item.name for item in model.graph.output]"
    yield "    return dict(zip(names, session.run(None, feed)))"
    if outcome.symptom == MISDECLARED:
        yield "for item, got in zip(after.graph.output, run(after).values()):"
        yield "    for dim, n in zip(item.type.tensor_type.shape.dim, got.shape):"
        yield '        assert not dim.HasField("dim_value") or dim.dim_value in (n, -1), item'
        return
    yield "for name, right in run(before).items():"
    yield "    got = run(after)[name]"
    yield "    assert (got.shape, got.dtype) == (right.shape, right.dtype)"
    yield f"    np.testing.assert_allclose(got, right, {TOLERANCE}, {TOLERANCE})"
