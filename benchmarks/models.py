"""How the time to read a model grows: `python -m benchmarks.models` prints a table."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

import pyslice as ps

COUNTS = (64, 1_000, 4_000)
Layer = Callable[[int], Iterator[Any]]


def _constant(name: str, value: int) -> Any:
    return helper.make_node(
        "Constant", [], [name], value=numpy_helper.from_array(np.array([value]))
    )


def constant_side_by_side(i: int) -> Iterator[Any]:
    yield _constant(f"c{i}", i)
    yield helper.make_node("Slice", ["t0", f"c{i}", "far", "one"], [f"s{i}"])
    yield helper.make_node("Relu", [f"s{i}"], [f"t{i + 1}"])


def constant_in_a_row(i: int) -> Iterator[Any]:
    yield helper.make_node("Slice", [f"t{i}", "one", "far", "one"], [f"t{i + 1}"])


def computed_side_by_side(i: int) -> Iterator[Any]:
    yield _constant(f"c{i}", i)
    yield helper.make_node("Add", ["past", f"c{i}"], [f"e{i}"])
    yield helper.make_node("Slice", ["t0", "past", f"e{i}", "one"], [f"s{i}"])
    yield helper.make_node("Relu", [f"s{i}"], [f"t{i + 1}"])


def computed_in_layers(i: int) -> Iterator[Any]:
    yield helper.make_node("Concat", ["cache", f"t{i}"], [f"all{i}"], axis=1)
    yield helper.make_node("Shape", [f"all{i}"], [f"e{i}"], start=1, end=2)
    yield helper.make_node("Slice", [f"all{i}", "past", f"e{i}", "one"], [f"t{i + 1}"])


def masked_layers(i: int) -> Iterator[Any]:
    yield helper.make_node("Concat", ["cache", f"t{i}"], [f"all{i}"], axis=1)
    yield helper.make_node("Shape", [f"all{i}"], [f"e{i}"], start=1, end=2)
    yield helper.make_node("Slice", ["mask", "zero", f"e{i}", "one"], [f"m{i}"])
    yield helper.make_node("Add", [f"all{i}", f"m{i}"], [f"sum{i}"])
    yield helper.make_node("Slice", [f"sum{i}", "past", "far", "one"], [f"t{i + 1}"])


LAYERS: dict[str, Layer] = {
    "Computed bounds, the same in each layer": computed_in_layers,
    "A cache and a mask in each layer, whose bounds feed the next": masked_layers,
    "Computed bounds, each slice unlike the others": computed_side_by_side,
    "Constant bounds, each slice unlike the others": constant_side_by_side,
    "Constant bounds, each slice reading the last": constant_in_a_row,
}


def model_of(layer: Layer, count: int) -> Any:
    """Return a model with so many slices."""
    count //= sum(node.op_type == "Slice" for node in layer(0))
    nodes = [_constant("zero", 0), _constant("one", 1), _constant("far", 2**63 - 1)]
    nodes.append(helper.make_node("Shape", ["cache"], ["past"], start=1, end=2))
    nodes += [node for i in range(count) for node in layer(i)]
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", length, 8])
        for name, length in (("t0", "seq"), ("cache", "cached"), ("mask", "total"))
    ]
    output = helper.make_empty_tensor_value_info(f"t{count}")
    graph = helper.make_graph(nodes, "slices", inputs, [output])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])


def main() -> None:
    if sys.argv[1:]:
        model = model_of(LAYERS[sys.argv[1]], int(sys.argv[2]))
        start = time.perf_counter()
        ps.onnx.from_model(model)
        print(f"{time.perf_counter() - start:.2f} s")
        return
    print("| Model |", *(f"{count:,} slices |" for count in COUNTS))
    print("|---" * (len(COUNTS) + 1) + "|")
    for title in LAYERS:  # each in a new process, whose caches are empty
        commands = ([sys.executable, "-m", __spec__.name, title, str(count)] for count in COUNTS)
        print(
            f"| {title} |",
            *(f"{subprocess.check_output(c, text=True).strip()} |" for c in commands),
        )


if __name__ == "__main__":
    main()
