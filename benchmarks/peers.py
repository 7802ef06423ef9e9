"""How each library does each row. A peer offers every idiom that might be its fastest.

Inputs are converted to the peer's own arrays, and graphs are compiled, before any timing. A peer
whose arrays have no strides gets a Fortran-ordered input's memory as the transposed array that it
is, and transposes it back.
"""

import importlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.jobs import Job, Way
from benchmarks.timing import Call
from benchmarks.workloads import Array, Slice, Split

Idioms = Iterator[Call]


class Peer:
    name: str
    modules: tuple[str, ...]

    def __init__(self) -> None:
        self.library: Any = importlib.import_module(self.modules[0])

    def idioms(self, row: Slice | Split | Job, gradient: bool) -> Idioms:
        if isinstance(row, Job):
            return self.backward(row) if gradient else self.forward(row)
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

    def forward(self, job: Job) -> Idioms:
        return iter(())

    def backward(self, job: Job) -> Idioms:
        """Yield the backward pass of the library's autograd, without the forward pass."""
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

    def forward(self, job: Job) -> Idioms:
        def run(way: Way) -> Any:
            return way(np, *job.xs).astype(dtype, "C", copy=False)

        dtype = job.result_dtype
        return (partial(run, way) for way in job.by_numpy)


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

    def function(self, job: Job, way: Way, casts_last: bool = False) -> Way:
        """Return `way` as a function of tensors, with the job's cast and a contiguous result."""
        torch, dtype = self.library, getattr(self.library, job.result_dtype.name)
        if casts_last or not job.cast_to:
            return lambda *xs: way(torch, *xs).contiguous().to(dtype)
        order = torch.contiguous_format
        return lambda *xs: way(torch, *xs).to(dtype, memory_format=order).contiguous()

    def forward(self, job: Job) -> Idioms:
        for way in job.by_torch:
            for casts_last in (False, True) if job.cast_to else (False,):
                yield partial(self.function(job, way, casts_last), *map(self.tensor, job.xs))

    def backward(self, job: Job) -> Idioms:
        def backward(y: Any) -> Any:
            return [dx.contiguous() for dx in grad(y, xs, dy, retain_graph=True)]

        xs, dy = [self.tensor(x).requires_grad_() for x in job.xs], self.tensor(job.dy)
        grad = self.library.autograd.grad
        return (partial(backward, self.function(job, way)(*xs)) for way in job.by_torch)


class CompiledTorch(Torch):
    """Takes part in the fused jobs only."""

    name = "torch.compile"

    def idioms(self, row: Slice | Split | Job, gradient: bool) -> Idioms:
        if isinstance(row, Job) and not gradient:
            self.library.compiler.reset()  # or the jobs would share one limit on compilations
            for way in row.by_torch:
                program = self.library.compile(
                    self.function(row, way), fullgraph=True, dynamic=False
                )
                yield partial(program, *map(self.tensor, row.xs))

    def update(self, row: Slice) -> Idioms:
        return iter(())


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

    def function(self, job: Job, way: Way) -> Way:
        return lambda *xs: way(self.library.numpy, *xs).astype(job.result_dtype)

    def forward(self, job: Job) -> Idioms:
        return (self.compiled(self.function(job, way), *job.xs) for way in job.by_numpy)

    def backward(self, job: Job) -> Idioms:
        def backward(way: Way, dy: Any, *xs: Any) -> Any:  # The compiler drops the forward pass.
            return self.library.vjp(self.function(job, way), *xs)[1](dy)

        return (self.compiled(partial(backward, way), job.dy, *job.xs) for way in job.by_numpy)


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

    def forward(self, job: Job) -> Idioms:
        return (partial(way, self.library, *job.xs) for way in job.by_opencv)
