"""`python -m tests.graphs.comparison FOLDER [GROUP...]` compares `ps.onnx.shapes` with other tools.

It needs tf2onnx, onnxslim and onnx-shape-inference besides the frameworks of the tests. The models
are built once, and kept in FOLDER. Every dim of every node's result in the main graph is then held
against onnxruntime, on each of the model's sample inputs.
"""

import contextlib
import logging
import math
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnx_ir
from onnx_shape_inference import infer_symbolic_shapes
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference
from onnxslim.core import shape_infer

import pyslice as ps
from tests.graphs import claims
from tests.graphs.loop_models import FROM_PYTORCH, FROM_TENSORFLOW
from tests.graphs.zoo.models import ARCHITECTURES, EXPORTERS, export

_PATIENCE = 10
# These are the functions that the tools, and PyTorch's exporter, write into a dim.
_FUNCTIONS = {
    **dict.fromkeys(("floor", "FloorToInt"), math.floor),
    **dict.fromkeys(("ceiling", "ceil", "CeilToInt"), math.ceil),
    **dict.fromkeys(("Mod", "PythonMod"), lambda a, b: a % b),
    **dict.fromkeys(("IntTrueDiv", "FloatTrueDiv"), lambda a, b: a / b),
    "Min": min,
    "Max": max,
    "Abs": abs,
    "TruncToInt": math.trunc,
    "ToFloat": Fraction,
    "sign": lambda a: (a > 0) - (a < 0),
    "Fraction": Fraction,
}


def _declared(model):
    items = (*model.graph.value_info, *model.graph.output)
    return {
        item.name: [
            dim.dim_value if dim.HasField("dim_value") else dim.dim_param
            for dim in item.type.tensor_type.shape.dim
        ]
        for item in items
        if item.type.tensor_type.HasField("shape")
    }


@contextlib.contextmanager
def _as_far_as_it_gets():
    """Stops a tool at an error, or after `_PATIENCE` seconds. What it has found so far counts."""

    def stop(*_):
        raise KeyboardInterrupt  # which no tool catches

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE)
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        print("stopped by", repr(error)[:100], file=sys.stderr)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _by_onnxslim(model):
    """Its inference stops at a Constant node, which its optimizer would make an initializer."""
    for place, node in reversed(list(enumerate(model.graph.node))):
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            model.graph.initializer.append(node.attribute[0].t)
            model.graph.initializer[-1].name = node.output[0]
            del model.graph.node[place]
    with _as_far_as_it_gets():
        model = shape_infer(model)
    return {item.name: list(item.dims) for item in model.graph.initializer} | _declared(model)


def _by_onnxruntime(model):
    """Its `infer_shapes` raises if it cannot finish. These are its steps, which keep the rest."""
    tool = SymbolicShapeInference(2**31 - 1, auto_merge=True, guess_output_rank=False, verbose=0)
    with _as_far_as_it_gets():
        tool._preprocess(model)
        while tool.run_:
            tool._infer_impl()
    tool._update_output_from_vi()
    return _declared(tool.out_mp_)


def _by_onnx_shape_inference(model):
    loaded = onnx_ir.from_proto(model)
    with _as_far_as_it_gets():
        infer_symbolic_shapes(loaded, warn_on_missing=False)
    values = (value for node in loaded.graph for value in node.outputs)
    return {value.name: list(value.shape) for value in values if value.shape is not None}


TOOLS = {
    "pyslice": ps.onnx.shapes,
    "onnxruntime": _by_onnxruntime,
    "onnxslim": _by_onnxslim,
    "onnx-shape-inference": _by_onnx_shape_inference,
}


def _without_declarations(model):
    bare = onnx.ModelProto()
    bare.CopyFrom(model)
    del bare.graph.value_info[:]
    for item in bare.graph.output:
        item.type.tensor_type.ClearField("shape")
    return bare


def _value(dim, lengths):
    """Returns None for a dim that is not in the inputs' names."""
    if (text := str(dim)) in lengths:
        return lengths[text]
    exact = re.sub(r"(?<![\w.])\d+(?![\w.])", r"Fraction(\g<0>)", text)
    try:
        return eval(exact, _FUNCTIONS | {name: Fraction(n) for name, n in lengths.items()})
    except (NameError, SyntaxError):
        return None
    except ZeroDivisionError:
        return -1


def _grouped(dim, lengths):
    """A tool may write the name "past + seq" into a product with no brackets, and still mean it."""
    text = str(dim)
    for name in lengths:
        if not name.isidentifier():
            text = text.replace(name, f"({name})")
    return text


def _score(shapes, runs):
    """Counts the dims that are exact, unknown and wrong. Each run has the true shapes."""
    verdicts, counts = {}, Counter()
    for name, first in runs[0][1].items():
        claim = shapes.get(name)
        if claim is None or len(claim) != len(first):
            counts["unknown" if claim is None else "wrong"] += len(first)
            continue
        for axis, dim in enumerate(claim):
            truth = tuple(true[name][axis] for _, true in runs)
            if (key := (str(dim), truth)) not in verdicts:
                values = tuple(_value(dim, lengths) for lengths, _ in runs)
                grouped = tuple(_value(_grouped(dim, lengths), lengths) for lengths, _ in runs)
                is_right = truth in (values, grouped)
                verdicts[key] = "unknown" if None in values else "exact" if is_right else "wrong"
            counts[verdicts[key]] += 1
    return counts


def _true_shapes(model, architecture):
    made = {name for node in model.graph.node for name in node.output}
    return [
        (
            lengths,
            {k: a.shape for k, a in graphs[-1].items() if k in made and isinstance(a, np.ndarray)},
        )
        for lengths, graphs in claims.runs_of(model, map(architecture.feeds, architecture.samples))
    ]


def _measure(tool, model, runs):
    """Scores a tool on the model alone, and again with the shapes that the exporter declared."""
    bare, whole = _without_declarations(model), onnx.load_from_string(model.SerializeToString())
    start = time.process_time()
    shapes = TOOLS[tool](bare)
    seconds = time.process_time() - start
    helped = shapes if tool == "pyslice" or not model.graph.value_info else TOOLS[tool](whole)
    scores = {f"declared {kind}": count for kind, count in _score(helped, runs).items()}
    return _score(shapes, runs) + Counter(scores, time=seconds)


def _groups():
    """Gives the models of each group, each as a file's name, a builder and an architecture."""
    zoo = {
        exporter: [
            (f"{k}.{exporter}.raw", partial(export, a, exporter), a)
            for k, a in ARCHITECTURES.items()
        ]
        for exporter in EXPORTERS
    }
    return zoo | {"loops": [(k, a.build, a) for k, a in (FROM_PYTORCH | FROM_TENSORFLOW).items()]}


def main(folder, *chosen):
    folder = Path(folder).resolve()
    folder.mkdir(exist_ok=True)
    logging.disable(logging.CRITICAL)
    print("| Models | Tool | Exact | Unknown | Wrong | Time | With declared shapes |")
    print("|---" * 7 + "|")
    for group, models in _groups().items():
        if chosen and group not in chosen:
            continue
        totals = {tool: Counter() for tool in TOOLS}
        for name, build, architecture in models:
            if not (path := folder / f"{name}.onnx").exists():
                onnx.save(build(), path)
            model = onnx.load(path)
            runs = _true_shapes(model, architecture)
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                for tool in TOOLS:
                    totals[tool] += (score := _measure(tool, model, runs))
                    print(name, tool, dict(score), file=sys.stderr)
        for tool, total in totals.items():
            alone, helped = (
                [f"{total[prefix + kind]:,}" for kind in ("exact", "unknown", "wrong")]
                for prefix in ("", "declared ")
            )
            cells = [f"{len(models)}, {group}", tool, *alone, f"{total['time']:.1f} s"]
            print("|", " | ".join([*cells, " / ".join(helped)]), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
