"""How onnxruntime and TensorFlow, whose calls are the nodes of a graph, do each row."""

import ctypes
import importlib
import math
import os
from functools import partial
from typing import Any

import numpy as np

from benchmarks.peers import Idioms, Peer, full_rank_dy
from benchmarks.timing import Call
from benchmarks.workloads import Array, Slice, Split


class Graph:
    """A chain of ONNX nodes."""

    def __init__(self, *arrays: Array) -> None:
        self.onnx: Any = importlib.import_module("onnx")
        self.feeds = {f"x{i}": array for i, array in enumerate(arrays)}
        self.last = list(self.feeds)
        self.dtype = arrays[0].dtype
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, values: Any, dtype: Any = np.int64) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def then(self, op: str, *integers: Any, outputs: int = 1, **attributes: Any) -> None:
        inputs = [*self.last, *map(self.constant, integers)]
        self.last = [f"y{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(self.onnx.helper.make_node(op, inputs, self.last, **attributes))

    def flip(self, axes: list[int]) -> None:
        self.then("Slice", [-1] * len(axes), [-(2**62)] * len(axes), axes, [-1] * len(axes))

    def cast(self, dtype: np.dtype[Any]) -> None:
        if dtype != self.dtype:
            self.dtype = dtype
            self.then("Cast", to=self.onnx.helper.np_dtype_to_tensor_dtype(dtype))

    def serialized(self) -> bytes:
        helper = self.onnx.helper
        kind = helper.np_dtype_to_tensor_dtype(self.feeds["x0"].dtype)
        inputs = [helper.make_tensor_value_info(n, kind, x.shape) for n, x in self.feeds.items()]
        kind = helper.np_dtype_to_tensor_dtype(self.dtype)
        outputs = [helper.make_tensor_value_info(name, kind, None) for name in self.last]
        graph = helper.make_graph(self.nodes, "row", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 18)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        )


class OnnxRuntime(Peer):
    name, modules = "onnxruntime", ("onnxruntime", "onnx")

    def session(self, graph: Graph) -> Idioms:
        ort = self.library
        options = ort.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = os.cpu_count()
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            session = ort.InferenceSession(graph.serialized(), options, ["CPUExecutionProvider"])
        except ort.capi.onnxruntime_pybind11_state.NotImplemented:
            return  # no kernel for this dtype
        if "bfloat16" not in (graph.dtype.name, graph.feeds["x0"].dtype.name):
            yield partial(session.run, graph.last, graph.feeds)  # neither side is copied
            return
        x = graph.feeds["x0"]
        kind = graph.onnx.helper.np_dtype_to_tensor_dtype(x.dtype)
        value = ort.OrtValue.ortvalue_from_numpy_with_onnx_type(x.view(f"u{x.itemsize}"), kind)
        yield partial(session.run_with_ort_values, graph.last, {"x0": value})

    def to_numpy(self, result: Any) -> Array:
        if isinstance(result, np.ndarray):
            return result
        data = ctypes.string_at(result.data_ptr(), result.tensor_size_in_bytes())
        return np.frombuffer(data, f"u{len(data) // math.prod(result.shape())}")

    def copy(self, row: Slice) -> Idioms:
        graph = Graph(row.x.T if row.fortran else row.x)
        axes = row.axes[::-1] if row.fortran else row.axes
        cut = [(a.start, a.stop, i, a.step) for i, a in enumerate(axes) if a.count < a.length]
        if cut:
            graph.then("Slice", *zip(*cut, strict=True))
        if row.fortran:
            graph.then("Transpose")
        if row.flipped:
            graph.flip(row.flipped)
        graph.cast(row.dy.dtype)
        yield from self.session(graph)

    def scatter(self, row: Slice) -> Idioms:
        for by_concat in (False, True)[: 1 if row.takes_all else 2]:
            graph = Graph(full_rank_dy(row))
            graph.cast(row.x.dtype)
            shape = [axis.count for axis in row.axes]
            if row.flipped:
                graph.flip(row.flipped)
            for i, axis in reversed(list(enumerate(row.axes))):
                before, after = axis.start, axis.after
                padded, at = shape, i
                if axis.step > 1:  # every row's length is count * step: pad a new axis
                    after = axis.step - 1 - before
                    padded, at = [*shape[: i + 1], 1, *shape[i + 1 :]], i + 1
                    graph.then("Reshape", padded)
                if by_concat and (before or after):
                    sides = [
                        [
                            graph.constant(
                                np.zeros([*padded[:at], n, *padded[at + 1 :]]), graph.dtype
                            )
                        ]
                        if n
                        else []
                        for n in (before, after)
                    ]
                    graph.last = [*sides[0], *graph.last, *sides[1]]
                    graph.then("Concat", axis=at)
                elif axis.step > 1:
                    edges = np.zeros((2, len(padded)))
                    edges[:, at] = before, after
                    graph.then("Pad", edges.ravel())
                if by_concat or axis.step > 1:
                    shape[i] = axis.length
                if axis.step > 1:
                    graph.then("Reshape", shape)
            if shape != list(row.shape):
                pads = [(a.start, a.after) if a.step == 1 else (0, 0) for a in row.axes]
                graph.then("Pad", np.transpose(pads).ravel())
            yield from self.session(graph)

    def split(self, row: Split) -> Idioms:
        graph = Graph(row.x)
        graph.then("Split", row.sizes, outputs=len(row.sizes), axis=-1)
        yield from self.session(graph)

    def join(self, row: Split) -> Idioms:
        graph = Graph(*row.dys)
        graph.then("Concat", axis=-1)
        yield from self.session(graph)


def chained(first: Call, second: Any, keyword: str) -> Any:
    return second(**{keyword: first()})


class TensorFlow(Peer):
    name, modules = "TensorFlow", ("tensorflow",)

    def op(self, name: str, **inputs: Any) -> Any:
        tensors = {key: self.library.constant(value) for key, value in inputs.items()}
        return partial(getattr(self.library.raw_ops, name), **tensors)

    def bounds(self, row: Slice) -> dict[str, list[int]]:
        triples = [
            (a.stop - 1, a.start - a.length - 1, -a.step)
            if a.flipped
            else (a.start, a.stop, a.step)
            for a in row.axes
        ]
        return dict(
            zip(("begin", "end", "strides"), map(list, zip(*triples, strict=True)), strict=True)
        )

    def copy(self, row: Slice) -> Idioms:
        for take in self.take(row):
            cast = partial(self.library.raw_ops.Cast, DstT=self.library.as_dtype(row.dy.dtype))
            yield partial(chained, take, cast, "x") if row.cast_to else take

    def take(self, row: Slice) -> Idioms:
        bounds = self.bounds(row)
        if row.fortran:
            part = self.op("StridedSlice", input=row.x.T, **{k: v[::-1] for k, v in bounds.items()})
            transpose = self.op("Transpose", perm=list(range(len(row.shape)))[::-1])
            yield lambda: transpose(x=part())
            return
        yield self.op("StridedSlice", input=row.x, **bounds)
        if row.takes_all:
            yield self.op("ReverseV2", tensor=row.x, axis=row.flipped)
        elif row.unit_steps:
            sizes = [axis.count for axis in row.axes]
            yield self.op("Slice", input=row.x, begin=bounds["begin"], size=sizes)

    def scatter(self, row: Slice) -> Idioms:
        dy = self.library.constant(full_rank_dy(row))
        cast = partial(self.library.raw_ops.Cast, x=dy, DstT=self.library.as_dtype(row.x.dtype))
        ways = {"dy": self.op("StridedSliceGrad", shape=row.shape, **self.bounds(row))}
        if row.takes_all:
            ways["tensor"] = self.op("ReverseV2", axis=row.flipped)
        elif row.unit_steps:
            ways["input"] = self.op("Pad", paddings=[(a.start, a.after) for a in row.axes])
        for name, way in ways.items():
            yield partial(chained, cast, way, name) if row.cast_to else partial(way, **{name: dy})

    def split(self, row: Split) -> Idioms:
        split = self.op("SplitV", value=row.x, size_splits=row.sizes, axis=-1)
        yield partial(split, num_split=len(row.sizes))

    def join(self, row: Split) -> Idioms:
        dys = [self.library.constant(dy) for dy in row.dys]
        yield partial(self.op("ConcatV2", axis=-1), values=dys)

    def to_numpy(self, result: Any) -> Array:
        return result.numpy() if result.dtype.name == "bfloat16" else np.from_dlpack(result)
