"""How each library does each row. A peer offers every idiom that might be its fastest.

Inputs are converted to the peer's own arrays, and graphs are compiled, before any timing. A peer
whose arrays have no strides gets a Fortran-ordered input's memory as the transposed array that it
is, and transposes it back.
"""

import ctypes
import importlib
import importlib.util
import math
import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.timing import Call
from benchmarks.workloads import Array, Slice, Split

Idioms = Iterator[Call]


class Peer:
    name: str
    modules: tuple[str, ...]

    def __init__(self) -> None:
        self.library: Any = importlib.import_module(self.modules[0])

    def idioms(self, row: Slice | Split, gradient: bool) -> Idioms:
        if isinstance(row, Slice):
            return self.scatter(row) if gradient else self.copy(row)
        return self.join(row) if gradient else self.split(row)

    def copy(self, row: Slice) -> Idioms:
        raise NotImplementedError

    def scatter(self, row: Slice) -> Idioms:
        raise NotImplementedError

    def split(self, row: Split) -> Idioms:
        raise NotImplementedError

    def join(self, row: Split) -> Idioms:
        raise NotImplementedError

    def update(self, row: Slice) -> Idioms:
        return iter(())

    def to_numpy(self, result: Any) -> Array:
        return np.asarray(result)

    def arrays(self, result: Any) -> list[Array]:
        results = result if isinstance(result, list | tuple) else [result]
        return [self.to_numpy(one) for one in results]


class NumPy(Peer):
    name, modules = "NumPy", ("numpy",)

    def copy(self, row: Slice) -> Idioms:
        x, index, dtype = row.x, row.index, row.dy.dtype
        yield lambda: x[index].astype(dtype, "C")

    def scatter(self, row: Slice) -> Idioms:
        dy, dtype = row.dy, row.x.dtype

        def scatter() -> Array:
            whole = (np.empty if takes_all else np.zeros)(row.shape, dtype)
            whole[row.index] = dy
            return whole

        takes_all = row.takes_all
        yield scatter

    def split(self, row: Split) -> Idioms:
        yield lambda: [piece.copy() for piece in np.split(row.x, row.cuts, axis=-1)]

    def join(self, row: Split) -> Idioms:
        yield partial(np.concatenate, row.dys, axis=-1)

    def update(self, row: Slice) -> Idioms:
        def update() -> Array:
            whole = (np.empty_like if takes_all else np.copy)(row.x)
            whole[row.index] = row.dy
            return whole

        takes_all = row.takes_all
        yield update


def ascending_index(row: Slice) -> tuple[Any, ...]:
    return tuple(a.start if a.dropped else slice(a.start, a.stop, a.step) for a in row.axes)


def full_rank_dy(row: Slice) -> Array:
    return row.dy.reshape([axis.count for axis in row.axes])


class Torch(Peer):
    name, modules = "PyTorch", ("torch",)

    def tensor(self, array: Array) -> Any:
        if array.dtype.name == "bfloat16":
            return self.tensor(array.view(np.int16)).view(self.library.bfloat16)
        return self.library.from_numpy(array)

    def to_numpy(self, result: Any) -> Array:
        is_bfloat = result.dtype == self.library.bfloat16
        return np.asarray(result.view(self.library.int16) if is_bfloat else result)

    def copy(self, row: Slice) -> Idioms:
        x, index, flipped = self.tensor(row.x), ascending_index(row), row.flipped
        dtype, order = self.tensor(row.dy).dtype, self.library.contiguous_format
        if flipped:
            yield lambda: x[index].flip(flipped).to(dtype)
        elif row.cast_to:
            yield lambda: x[index].to(dtype, memory_format=order)
            yield lambda: x[index].contiguous().to(dtype)
        else:
            yield lambda: x[index].clone(memory_format=order)

    def scatter(self, row: Slice) -> Idioms:
        dy, index, flipped = self.tensor(row.dy), ascending_index(row), row.flipped
        dtype, full_rank = getattr(self.library, row.dtype), self.tensor(full_rank_dy(row))

        def scatter() -> Any:
            whole = dy.new_zeros(row.shape, dtype=dtype)
            whole[index] = dy.flip(flipped) if flipped else dy
            return whole

        yield (lambda: dy.to(dtype).flip(flipped)) if row.takes_all else scatter
        if row.unit_steps and not flipped:
            pads = [n for axis in reversed(row.axes) for n in (axis.start, axis.after)]
            yield lambda: self.library.nn.functional.pad(full_rank.to(dtype), pads)

    def split(self, row: Split) -> Idioms:
        x = self.tensor(row.x)
        yield lambda: [piece.contiguous() for piece in x.split(row.sizes, -1)]
        yield partial(self.library.split_with_sizes_copy, x, row.sizes, -1)

    def join(self, row: Split) -> Idioms:
        yield partial(self.library.cat, [self.tensor(dy) for dy in row.dys], -1)

    def update(self, row: Slice) -> Idioms:
        x, value, index = self.tensor(row.x), self.tensor(row.dy), ascending_index(row)
        flipped, full_rank = row.flipped, self.tensor(full_rank_dy(row))
        cuts = [(n, a.start, a.stop, a.step) for n, a in enumerate(row.axes) if a.count < a.length]

        def scatter(whole: Any, left: list[tuple[int, int, int, int]]) -> Any:
            if not left:
                return full_rank.flip(flipped) if flipped else full_rank
            part = self.library.ops.aten.slice(whole, *left[0]) if left[1:] else None
            return whole.slice_scatter(scatter(part, left[1:]), *left[0])

        def assign() -> Any:
            whole = x.clone()
            whole[index] = value.flip(flipped) if flipped else value
            return whole

        yield partial(scatter, x, cuts)
        yield assign


class Jax(Peer):
    name, modules = "JAX", ("jax",)

    def compiled(self, function: Any, *arrays: Array) -> Call:
        jax = self.library
        jax.config.update("jax_enable_x64", True)
        inputs = [jax.device_put(array) for array in arrays]
        program = jax.jit(function).lower(*inputs).compile()
        return lambda: jax.block_until_ready(program(*inputs))

    def copy(self, row: Slice) -> Idioms:
        memory, dtype = row.x.T if row.fortran else row.x, row.dy.dtype

        def by_lax(x: Any) -> Any:
            bounds = zip(*((a.start, a.stop, a.step) for a in row.axes), strict=True)
            part = self.library.lax.slice(x.T if row.fortran else x, *bounds)
            return self.library.lax.rev(part, row.flipped).reshape(row.dy.shape).astype(dtype)

        yield self.compiled(lambda x: (x.T if row.fortran else x)[row.index].astype(dtype), memory)
        yield self.compiled(by_lax, memory)

    def scatter(self, row: Slice) -> Idioms:
        lax, dtype = self.library.lax, row.x.dtype
        pads = [(axis.start, axis.after, axis.step - 1) for axis in row.axes]
        yield self.compiled(
            lambda dy: lax.pad(lax.rev(dy.astype(dtype), row.flipped), dtype.type(0), pads),
            full_rank_dy(row),
        )
        zeros = self.library.numpy.zeros
        yield self.compiled(
            lambda dy: zeros(row.shape, dtype).at[row.index].set(dy.astype(dtype)), row.dy
        )

    def split(self, row: Split) -> Idioms:
        yield self.compiled(lambda x: self.library.numpy.split(x, row.cuts, -1), row.x)

    def join(self, row: Split) -> Idioms:
        yield self.compiled(lambda *dys: self.library.numpy.concatenate(dys, -1), *row.dys)

    def update(self, row: Slice) -> Idioms:
        yield self.compiled(lambda x, value: x.at[row.index].set(value), row.x, row.dy)
        if row.unit_steps and not row.flipped:
            starts, update = [a.start for a in row.axes], self.library.lax.dynamic_update_slice
            yield self.compiled(lambda x, value: update(x, value, starts), row.x, full_rank_dy(row))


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


class OpenCV(Peer):
    """On the image rows."""

    name, modules = "OpenCV", ("cv2",)

    def reorder(self, row: Slice, image: Array) -> Idioms:
        if row.name == "bgr_to_rgb":
            yield partial(self.library.cvtColor, image, self.library.COLOR_BGR2RGB)
        elif row.name == "mirror":
            yield partial(self.library.flip, image, 1)

    def copy(self, row: Slice) -> Idioms:
        cv = self.library
        yield from self.reorder(row, row.x)
        if row.name == "drop_alpha":
            yield partial(cv.cvtColor, row.x, cv.COLOR_BGRA2BGR)
        elif row.name == "one_channel":
            yield partial(cv.extractChannel, row.x, 1)
        elif row.name == "halve":
            yield partial(cv.resize, row.x, None, fx=0.5, fy=0.5, interpolation=cv.INTER_NEAREST)
        elif row.name == "image_to_float":  # its Python has no convertTo
            x = row.x
            yield lambda: cv.cvtColor(x, cv.COLOR_BGR2RGB).astype(np.float32)
            yield lambda: cv.add(cv.cvtColor(x, cv.COLOR_BGR2RGB), 0, dtype=cv.CV_32F)

    def scatter(self, row: Slice) -> Idioms:
        cv = self.library
        yield from self.reorder(row, row.dy)
        zeros = np.zeros(row.shape[:2], row.dtype)
        if row.name == "drop_alpha":
            yield partial(cv.merge, [row.dy, zeros])
        elif row.name == "one_channel":
            yield partial(cv.merge, [zeros, row.dy, zeros])
        elif row.name == "image_to_float":
            dy = row.dy
            yield lambda: cv.cvtColor(cv.convertScaleAbs(dy), cv.COLOR_BGR2RGB)

    def split(self, row: Split) -> Idioms:
        if row.name == "planes":
            yield partial(self.library.split, row.x)

    def join(self, row: Split) -> Idioms:
        if row.name == "planes":
            yield partial(self.library.merge, row.dys)


PEERS = (NumPy, Torch, Jax, OnnxRuntime, TensorFlow, OpenCV)


def load_peers(only_numpy: bool) -> list[Peer]:
    """Those that are installed."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    kinds = PEERS[:1] if only_numpy else PEERS
    return [kind() for kind in kinds if all(map(importlib.util.find_spec, kind.modules))]
