"""The rows of the main table: their inputs, their right answers and their floors."""

import importlib
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

LINE = 64
Array = np.ndarray[Any, Any]


def dtype_of(name: Any) -> np.dtype[Any]:
    return np.dtype(importlib.import_module("ml_dtypes").bfloat16 if name == "bfloat16" else name)


def has_dtype(name: str | None) -> bool:
    return name != "bfloat16" or importlib.util.find_spec("ml_dtypes") is not None


def filled(shape: tuple[int, ...], dtype: Any, seed: int = 0) -> Array:
    """Small whole numbers, which every dtype holds exactly, with a long prime period."""
    dtype = dtype_of(dtype)
    period = np.random.default_rng(seed).integers(1, 120, 100_003).astype(dtype)
    array = np.empty(shape, dtype)
    flat = array.reshape(-1)
    for start in range(0, flat.size, period.size):
        flat[start : start + period.size] = period[: flat.size - start]
    return array


@dataclass(frozen=True)
class Axis:
    """What an index takes of one axis, as ascending positions."""

    length: int
    start: int
    count: int
    step: int
    flipped: bool
    dropped: bool

    @property
    def stop(self) -> int:
        return self.start + (self.count - 1) * self.step + 1

    @property
    def after(self) -> int:
        return self.length - self.stop


@dataclass
class Slice:
    name: str
    shape: tuple[int, ...]
    dtype: str
    index: Any
    fortran: bool = False
    cast_to: str | None = None  # and the gradient is cast back

    @cached_property
    def x(self) -> Array:
        if self.fortran:
            return filled(self.shape[::-1], self.dtype).T
        return filled(self.shape, self.dtype)

    @cached_property
    def dy(self) -> Array:
        return filled(self.x[self.index].shape, self.cast_to or self.dtype, seed=1)

    @cached_property
    def axes(self) -> list[Axis]:
        entries = list(self.index) if isinstance(self.index, tuple) else [self.index]
        if Ellipsis not in entries:
            entries.append(Ellipsis)
        at = entries.index(Ellipsis)
        entries[at : at + 1] = [slice(None)] * (len(self.shape) - len(entries) + 1)
        axes = []
        for entry, length in zip(entries, self.shape, strict=True):
            taken = range(length)[entry]
            if isinstance(taken, int):
                axes.append(Axis(length, taken, 1, 1, False, True))
            else:
                first = min(taken[0], taken[-1])
                axes.append(Axis(length, first, len(taken), abs(taken.step), taken.step < 0, False))
        return axes

    @property
    def flipped(self) -> list[int]:
        return [i for i, axis in enumerate(self.axes) if axis.flipped]

    @property
    def takes_all(self) -> bool:
        return all(axis.count == axis.length for axis in self.axes)

    @property
    def unit_steps(self) -> bool:
        return all(axis.step == 1 for axis in self.axes)

    def expected(self, gradient: bool) -> list[Array]:
        if not gradient:
            return [self.x[self.index].astype(self.dy.dtype)]
        whole = np.zeros(self.shape, self.x.dtype)
        whole[self.index] = self.dy
        return [whole]

    def floor_bytes(self, gradient: bool) -> int:
        """Half the sum of the cache lines read and written."""
        if gradient:
            return (self.dy.nbytes + self.x.nbytes) // 2
        marks = np.zeros_like(self.x, f"u{self.x.itemsize}")
        marks[self.index] = 1
        lines = marks.ravel("K").reshape(-1, LINE // marks.itemsize).any(axis=1)
        return (int(lines.sum()) * LINE + self.dy.nbytes) // 2


@dataclass
class Split:
    """A split of the last axis."""

    name: str
    shape: tuple[int, ...]
    dtype: str
    sizes: tuple[int, ...]
    cast_to = None

    @cached_property
    def x(self) -> Array:
        return filled(self.shape, self.dtype)

    @cached_property
    def cuts(self) -> list[int]:
        return [sum(self.sizes[:i]) for i in range(1, len(self.sizes))]

    @cached_property
    def dys(self) -> list[Array]:
        return [piece.copy() for piece in self.expected(False)]

    def expected(self, gradient: bool) -> list[Array]:
        return [self.x] if gradient else np.split(self.x, self.cuts, axis=-1)

    def floor_bytes(self, gradient: bool) -> int:
        return int(self.x.nbytes)


CASTS = [
    ("image_to_float", (1080, 1920, 3), "uint8", "float32", np.s_[..., ::-1]),
    ("image_to_half", (720, 1280, 4), "uint8", "float16", np.s_[..., :3]),
    ("key_to_half", (8, 512, 2304), "float32", "float16", np.s_[..., 768:1536]),
    ("query_to_bfloat", (8, 512, 2304), "float32", "bfloat16", np.s_[..., :768]),
    ("window_to_float", (4, 32, 1024, 128), "float16", "float32", np.s_[:, :, -512:]),
    ("rope_to_float", (4, 32, 1024, 128), "bfloat16", "float32", np.s_[..., ::2]),
    ("channel_to_float", (2880000, 2), "int16", "float32", np.s_[:, 0]),
    ("crop_to_single", (2000, 2000), "float64", "float32", np.s_[100:-100, 100:-100]),
    ("shift_ids", (64, 65536), "int64", "int32", np.s_[:, 1:]),
]


def workloads() -> Iterator[Slice | Split]:
    """One at a time, so that each one's arrays are freed before the next."""
    image = (1080, 1920, 3)
    yield Slice("bgr_to_rgb", image, "uint8", np.s_[..., ::-1])
    yield Slice("drop_alpha", (1080, 1920, 4), "uint8", np.s_[..., :3])
    yield Slice("mirror", image, "uint8", np.s_[:, ::-1])
    yield Slice("one_channel", image, "uint8", np.s_[..., 1])
    yield Slice("halve", image, "uint8", np.s_[::2, ::2])
    yield Slice("left_channel", (2880000, 2), "int16", np.s_[:, 0])
    yield Slice("reverse", (1000000,), "float32", np.s_[::-1])
    yield Slice("rope_even", (4, 32, 512, 128), "float16", np.s_[..., ::2])
    yield Slice("rope_half", (4, 32, 512, 64), "float16", np.s_[..., 32:])
    yield Slice("focus", (8, 3, 640, 640), "float32", np.s_[..., ::2, 1::2])
    yield Slice("boxes", (8, 25200, 85), "float32", np.s_[..., :4])
    yield Slice("crop", (32, 3, 256, 256), "float32", np.s_[..., 16:240, 16:240])
    yield Slice("kv_window", (2, 32, 4096, 128), "float16", np.s_[:, :, 1:])
    yield Slice("last_token", (64, 128, 768), "float32", np.s_[:, -1])
    yield Slice("transposed", (2048, 2048), "float32", np.s_[8:-8, ::2], fortran=True)
    yield Split("qkv", (8, 512, 2304), "float32", (768, 768, 768))
    yield Split("gate", (4, 512, 4096), "float16", (2048, 2048))
    yield Split("detect_head", (8, 25200, 85), "float32", (4, 1, 80))
    yield Split("planes", image, "uint8", (1, 1, 1))
    for name, shape, dtype, cast_to, index in CASTS:
        if has_dtype(dtype) and has_dtype(cast_to):
            yield Slice(name, shape, dtype, index, cast_to=cast_to)
