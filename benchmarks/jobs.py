"""The jobs for `ps.fuse`, as each library would write them, with their right answers and floors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from benchmarks.workloads import LINE, Array, filled

# A way to do a job takes a library and then that library's arrays. It leaves the cast to its
# caller, and may return a view.
Way = Callable[..., Any]
Shape = tuple[int, ...]


@dataclass
class Job:
    name: str
    dtype: str
    shapes: Sequence[Shape]
    small_shapes: Sequence[Shape]  # which make a few KiB
    by_numpy: Sequence[Way]  # JAX runs these too, and pyslice fuses the first.
    by_torch: Sequence[Way]
    by_opencv: Sequence[Way] = ()  # These cast by themselves.
    cast_to: str | None = None

    @cached_property
    def function(self) -> Callable[..., Any]:
        """Return the plain NumPy function."""
        move, dtype = partial(self.by_numpy[0], np), self.result_dtype
        return (lambda *arrays: move(*arrays).astype(dtype)) if self.cast_to else move

    @property
    def result_dtype(self) -> np.dtype[Any]:
        return np.dtype(self.cast_to or self.dtype)

    @property
    def has_gradient(self) -> bool:
        return np.dtype(self.dtype).kind == self.result_dtype.kind == "f"

    @property
    def takes_all(self) -> bool:
        return all(np.bincount(at, minlength=x.size).all() for x, _, at in self.sources())

    def inputs(self, shapes: Sequence[Shape]) -> list[Array]:
        return [filled(shape, self.dtype, seed) for seed, shape in enumerate(shapes)]

    @cached_property
    def xs(self) -> list[Array]:
        return self.inputs(self.shapes)

    @cached_property
    def dy(self) -> Array:
        return filled(self.function(*self.xs).shape, self.result_dtype, seed=len(self.xs))

    def sources(self) -> Iterator[tuple[Array, Array, Array]]:
        """Yield each input, a mask of the results that come from it, and their positions in it."""
        # The labels are negative, so that none can be mistaken for padding.
        ends = -np.cumsum([x.size for x in self.xs])
        labels = [
            np.arange(end, end + x.size, dtype=np.int32).reshape(x.shape)
            for x, end in zip(self.xs, ends, strict=True)
        ]
        moved = self.by_numpy[0](np, *labels)
        for x, end in zip(self.xs, ends, strict=True):
            mask = (end <= moved) & (moved < end + x.size)
            yield x, mask, moved[mask] - end

    def expected(self, gradient: bool) -> list[Array]:
        if not gradient:
            return [self.function(*self.xs)]
        return [
            np.bincount(positions, self.dy[mask], x.size).astype(x.dtype).reshape(x.shape)
            for x, mask, positions in self.sources()
        ]

    def floor_bytes(self, gradient: bool) -> int:
        """Return half the sum of the cache lines read and written."""
        if gradient:
            taken = np.any([mask for _, mask, _ in self.sources()], axis=0)
            read = count_lines(np.flatnonzero(taken), self.dy.itemsize)
            return (read * LINE + sum(x.nbytes for x in self.xs)) // 2
        read = sum(count_lines(positions, x.itemsize) for x, _, positions in self.sources())
        return (read * LINE + self.dy.nbytes) // 2


def count_lines(positions: Array, itemsize: int) -> int:
    return int(np.count_nonzero(np.bincount(positions // (LINE // itemsize))))


def planes_by_opencv(cv: Any, image: Array, dtype: str, rows: int = 0) -> Array:
    """Return the image's planes in reverse, below and above `rows` rows of padding."""
    height, width, _ = image.shape
    planes = np.empty((3, height + 2 * rows, width), np.uint8)
    planes[:, :rows] = planes[:, rows + height :] = 114
    cv.split(image, list(planes[::-1, rows : rows + height]))
    if dtype == "uint8":
        return planes
    return np.asarray(cv.add(planes.reshape(-1, width), 0, dtype=cv.CV_32F))


def border(image: Any) -> int:
    """Return the number of rows on each side that make the image square."""
    return int(image.shape[1] - image.shape[0]) // 2


def letterbox(xp: Any, image: Any) -> Any:
    rows = border(image)
    boxed = xp.pad(image, ((rows, rows), (0, 0), (0, 0)), constant_values=114)
    return boxed[..., ::-1].transpose(2, 0, 1)


def letterbox_planes(xp: Any, image: Any) -> Any:
    rows, planes = border(image), image[..., ::-1].transpose(2, 0, 1)
    return xp.pad(planes, ((0, 0), (rows, rows), (0, 0)), constant_values=114)


def letterbox_by_torch(torch: Any, image: Any) -> Any:
    rows, planes = border(image), torch.stack(image.unbind(2)[::-1])
    return torch.nn.functional.pad(planes, (0, 0, rows, rows), value=114)


def letterbox_by_blob(cv: Any, image: Array) -> Any:
    rows = border(image)
    boxed = cv.copyMakeBorder(image, rows, rows, 0, 0, cv.BORDER_CONSTANT, value=(114,) * 3)
    return cv.dnn.blobFromImage(boxed, swapRB=True)


def permuted(x: Any, *axes: int) -> Any:
    return x.permute(axes) if hasattr(x, "permute") else x.transpose(axes)


def focus(xp: Any, x: Any) -> Any:
    phases = [x[..., ::2, ::2], x[..., 1::2, ::2], x[..., ::2, 1::2], x[..., 1::2, 1::2]]
    return xp.concatenate(phases, 1)


def focus_by_axes(xp: Any, x: Any) -> Any:
    n, c, h, w = x.shape
    phases = permuted(x.reshape(n, c, h // 2, 2, w // 2, 2), 0, 5, 3, 1, 2, 4)
    return phases.reshape(n, 4 * c, h // 2, w // 2)


def patchify(xp: Any, x: Any) -> Any:
    n, c, h, w = x.shape
    patches = permuted(x.reshape(n, c, h // 16, 16, w // 16, 16), 0, 2, 4, 3, 5, 1)
    return patches.reshape(n, -1, 16 * 16 * c)


def pixel_shuffle(xp: Any, x: Any) -> Any:
    n, c, h, w = x.shape
    return permuted(x.reshape(n, c // 16, 4, 4, h, w), 0, 1, 4, 2, 5, 3).reshape(
        n, -1, 4 * h, 4 * w
    )


def crop_to_nhwc(xp: Any, x: Any) -> Any:
    return permuted(x[:, :, 1:-1, 1:-1], 0, 2, 3, 1)


def windows(xp: Any, x: Any) -> Any:
    n, h, w, c = x.shape
    grid = xp.roll(x, (-3, -3), (1, 2)).reshape(n, h // 7, 7, w // 7, 7, c)
    return grid.swapaxes(2, 3).reshape(-1, 7, 7, c)


def scores(xp: Any, x: Any) -> Any:
    return x[:, 4:].swapaxes(1, 2)


def qkv_heads(xp: Any, x: Any) -> Any:
    return permuted(x.reshape(*x.shape[:2], 3, -1, 64), 2, 0, 3, 1, 4)


def keys(xp: Any, x: Any) -> Any:
    n, tokens, width = x.shape
    return permuted(x[..., width // 3 : 2 * width // 3].reshape(n, tokens, -1, 64), 0, 2, 3, 1)


def swap_halves(xp: Any, x: Any) -> Any:
    return xp.concatenate([x[..., 32:], x[..., :32]], -1)


def interleave(xp: Any, even: Any, odd: Any) -> Any:
    return xp.stack([even, odd], -1).reshape(*even.shape[:-1], -1)


def slide_cache(xp: Any, cache: Any, step: Any) -> Any:
    return xp.concatenate([cache, step], 2)[:, :, -cache.shape[2] :]


def slide_cache_cut_first(xp: Any, cache: Any, step: Any) -> Any:
    return xp.concatenate([cache[:, :, 1:], step], 2)


def image_jobs() -> Iterator[Job]:
    image, small = [(1080, 1920, 3)], [(24, 32, 3)]
    to_chw = partial(
        Job,
        dtype="uint8",
        shapes=image,
        small_shapes=small,
        by_numpy=[
            lambda xp, x: x[..., ::-1].transpose(2, 0, 1),
            lambda xp, x: xp.stack([x[..., 2], x[..., 1], x[..., 0]]),
        ],
        by_torch=[
            lambda torch, x: x.permute(2, 0, 1).flip(0),
            lambda torch, x: torch.stack(x.unbind(2)[::-1]),
        ],
    )
    by_opencv = [
        partial(planes_by_opencv, dtype="float32"),
        lambda cv, x: cv.dnn.blobFromImage(x, swapRB=True),
    ]
    yield to_chw("to_chw", by_opencv=by_opencv, cast_to="float32")
    yield to_chw("to_chw_bytes", by_opencv=[partial(planes_by_opencv, dtype="uint8")])
    yield Job(
        "to_hwc",
        "float32",
        [(3, 1080, 1920)],
        [(3, 24, 32)],
        [lambda xp, x: x[::-1].transpose(1, 2, 0), lambda xp, x: xp.stack([x[2], x[1], x[0]], -1)],
        [
            lambda torch, x: x.flip(0).permute(1, 2, 0),
            lambda torch, x: torch.stack(x.to(torch.uint8).unbind()[::-1], -1),
        ],
        [lambda cv, x: cv.merge([cv.convertScaleAbs(plane) for plane in x[::-1]])],
        cast_to="uint8",
    )
    yield Job(
        "letterbox",
        "uint8",
        [(360, 640, 3)],
        [(12, 20, 3)],
        [letterbox, letterbox_planes],
        [letterbox_by_torch],
        [letterbox_by_blob, lambda cv, x: planes_by_opencv(cv, x, "float32", border(x))],
        cast_to="float32",
    )
    yield Job(
        "rot90",
        "uint8",
        image,
        small,
        [lambda xp, x: xp.rot90(x)],
        [lambda torch, x: x.rot90(), lambda torch, x: x.transpose(0, 1).contiguous().flip(0)],
        [lambda cv, x: cv.rotate(x, cv.ROTATE_90_COUNTERCLOCKWISE)],
    )


def jobs() -> Iterator[Job]:
    """Yield one job at a time, so that each one's arrays are freed before the next."""

    def job(dtype: str, shapes: list[Shape], small: list[Shape], *ways: Way, name: str = "") -> Job:
        return Job(name or ways[0].__name__, dtype, shapes, small, ways, ways)

    yield from image_jobs()
    yield job("float32", [(8, 3, 640, 640)], [(1, 3, 16, 16)], focus, focus_by_axes, name="focus4")
    yield job("float32", [(32, 3, 224, 224)], [(1, 3, 16, 32)], patchify)
    yield Job(
        "pixel_shuffle",
        "float32",
        [(1, 48, 270, 480)],
        [(1, 48, 4, 6)],
        [pixel_shuffle],
        [pixel_shuffle, lambda torch, x: torch.pixel_shuffle(x, 4)],
    )
    maps = [(8, 64, 112, 112)], [(1, 16, 12, 12)]
    yield job("float16", *maps, crop_to_nhwc)
    yield job("int8", *maps, crop_to_nhwc, name="crop_to_nhwc_bytes")
    yield Job(
        "reflect",
        "float32",
        [(8, 32, 128, 128)],
        [(1, 4, 12, 12)],
        [lambda xp, x: xp.pad(x, ((0, 0), (0, 0), (3, 3), (3, 3)), "reflect")],
        [lambda torch, x: torch.nn.functional.pad(x, (3, 3, 3, 3), "reflect")],
    )
    yield job("float32", [(16, 56, 56, 96)], [(1, 14, 14, 6)], windows)
    yield job("float32", [(8, 84, 8400)], [(1, 20, 50)], scores)
    projection = [(8, 512, 2304)], [(1, 6, 384)]
    yield job("float16", *projection, qkv_heads)
    yield job("float16", *projection, keys)
    halves = [(4, 32, 512, 64)], [(1, 4, 8, 64)]
    yield job("float16", *halves, swap_halves, lambda xp, x: xp.roll(x, 32, -1))
    yield job("float16", [(4, 32, 512, 32)] * 2, [(1, 4, 8, 32)] * 2, interleave)
    cache = [(2, 8, 2048, 128), (2, 8, 1, 128)], [(1, 2, 8, 128), (1, 2, 1, 128)]
    yield job("float16", *cache, slide_cache, slide_cache_cut_first)
