"""The rules of XLA's algebraic simplifier that only move data, each for every rank.

`Rule.at_rank` says how they are written. First come XLA's operations in NumPy.
"""

import numpy as np

import pyslice as ps
from tests.proofs.rules import Rule


def box(starts, stops, step=1):
    return tuple(slice(start, stop, step) for start, stop in zip(starts, stops, strict=True))


def cut(x, starts, stops, step=1):
    return x[box(starts, stops, step)]


def cut_one(x, axis, start, stop, step=1):
    return x[(slice(None),) * axis + (slice(start, stop, step),)]


def cat(axis, *arrays):
    return np.concatenate(arrays, axis)


def clamped(starts, sizes, shape):
    """XLA moves a dynamic start so that the window lies inside the array."""
    triples = zip(starts, sizes, shape, strict=True)
    return np.array([np.minimum(np.maximum(s, 0), n - size) for s, size, n in triples], object)


def window(x, starts, sizes):
    """This is DynamicSlice."""
    starts = clamped(starts, sizes, x.shape)
    return cut(x, starts, starts + sizes)


def write(x, y, starts):
    """This is DynamicUpdateSlice."""
    starts = clamped(starts, y.shape, x.shape)
    index = box(starts, starts + np.array(y.shape, object))
    if type(x) is not np.ndarray:
        return ps.index[index].update(x, y)
    x = x.copy()
    x[index] = y
    return x


def pad(x, lows, highs):
    return np.pad(x, list(zip(lows, highs, strict=True)), constant_values=7)


def pad_one(x, axis, low, high):
    widths = [(low, high) if i == axis else (0, 0) for i in range(x.ndim)]
    return np.pad(x, widths, constant_values=7)


def pad_or_crop(x, lows, highs):
    """In XLA a negative width takes elements away. Here that is done first."""
    kept = cut(x, positive(-lows), np.array(x.shape, object) - positive(-highs))
    return pad(kept, positive(lows), positive(highs))


def positive(numbers):
    return np.array([np.maximum(number, 0) for number in numbers], object)


def spread(x, step):
    """This is interior padding, after which neighbours are `step` apart on every axis."""
    for axis in range(x.ndim if step > 1 else 0):
        shape = (*x.shape[:axis], x.shape[axis] * step, *x.shape[axis + 1 :])
        x = pad_one(np.expand_dims(x, axis + 1), axis + 1, 0, step - 1).reshape(shape)
        x = cut_one(x, axis, 0, 1 - step)
    return x


def full(x, shape):
    """Return a scalar of the dtype of `x`, broadcast."""
    return np.broadcast_to(np.pad(x.ravel()[:0], (0, 1), constant_values=7)[0], tuple(shape))


def like(x, axis, length):
    return full(x, (*x.shape[:axis], length, *x.shape[axis + 1 :]))


def copies(x, *counts):
    return np.broadcast_to(x, (*counts, *x.shape))


def turn(x):
    return np.moveaxis(x, 0, -1)


def count(starts, stops, step):
    return (stops - starts + step - 1) // step


# fmt: off
INSIDE = "0 <= s <= e <= n"
SLICES = {
    "whole slice": Rule(
        "n", lambda x, s, e: cut(x, s, e), lambda x: x, INSIDE, "s == 0 and e == n"),
    "slice of a constant": Rule(
        "n", lambda x, n, s, e, p: cut(full(x, n), s, e, p),
        lambda x, s, e, p: full(x, count(s, e, p)), "0 <= s <= e", "e <= n"),
    "slice of a broadcast": Rule(
        "n", lambda x, s, e, k, j, p: cut(copies(x, k), (0, *s), (j, *e), p),
        lambda x, s, e, j, p: copies(cut(x, s, e, p), count(0, j, p)),
        f"{INSIDE} and j >= 0 and k >= 0", "j <= k"),
    "slice of a broadcast's new axis": Rule(
        "n", lambda x, k, i, j, p: copies(x, k)[i:j:p],
        lambda x, i, j, p: copies(x, count(i, j, p)), "0 <= i <= j and k >= 0", "j <= k"),
    "slice that undoes a pad": Rule(
        "n", lambda x, lo, hi, s, n, p: cut(pad(spread(x, p), lo, hi), s, s + (n - 1) * p + 1, p),
        lambda x: x, "lo >= 0 and hi >= 0 and n > 0", "s == lo"),
    "slice within the padding": Rule(
        "n", lambda x, lo, hi, s, e, p: cut(pad(x, lo, hi), s, e, p),
        lambda x, s, e, p: full(x, count(s, e, p)),
        "lo >= 0 and hi >= 0 and 0 <= s <= e <= lo + n + hi", "e0 <= lo0 or s0 >= lo0 + n0"),
    "slice that misses the padding": Rule(
        "n", lambda x, lo, hi, s, e, p: cut(pad(x, lo, hi), s, e, p),
        lambda x, lo, s, e, p: cut(x, s - lo, e - lo, p),
        "0 <= lo <= s <= e and hi >= 0", "e <= lo + n"),
    "slice of a slice": Rule(
        "n", lambda x, s, e, t, u, p: cut(cut(x, s, e), t, u, p),
        lambda x, s, t, u, p: cut(x, s + t, s + u, p), f"{INSIDE} and 0 <= t <= u", "u <= e - s"),
    "slice that is a concat's operand": Rule(
        "n/a; n/b", lambda x, y, axis, i, a, b: cut_one(cat(axis, x, y), axis, i, a + b),
        lambda y: y, "i >= 0", "i == a"),
    "slice within a concat's first operand": Rule(
        "n/a; n/b", lambda x, y, axis, i, j, p: cut_one(cat(axis, x, y), axis, i, j, p),
        lambda x, axis, i, j, p: cut_one(x, axis, i, j, p), "0 <= i <= j", "j <= a"),
    "slice within a concat's second operand": Rule(
        "n/a; n/b", lambda x, y, axis, i, j, p: cut_one(cat(axis, x, y), axis, i, j, p),
        lambda y, axis, a, i, j, p: cut_one(y, axis, i - a, j - a, p), "0 <= i <= j", "i >= a"),
    "slice that skips a concat's operand": Rule(
        "n/a; n/b; n/c", lambda x, y, z, axis, i, j, p: cut_one(cat(axis, x, y, z), axis, i, j, p),
        lambda y, z, axis, a, i, j, p: cut_one(cat(axis, y, z), axis, i - a, j - a, p),
        "0 <= i <= j", "i >= a"),
    "slice of a reverse": Rule(
        "n", lambda x, s, e, p: cut(np.flip(x), s, e, p),
        lambda x, n, s, e, p: np.flip(cut(x, n - s - (e - s - 1) // p * p - 1, n - s, p)),
        "0 <= s < e <= n", wrong=lambda x, s, e, p: np.flip(cut(x, s, e, p))),
}
CONCATS = {
    "concat of a list of two": Rule(
        "n/a; n/b", lambda x, y, axis: cat(axis, cat(axis, x), cat(axis, y)),
        lambda x, y, axis: cat(axis, x, y), wrong=lambda x, y, axis: cat(axis, y, x)),
    "concat is associative": Rule(
        "n/a; n/b; n/c", lambda x, y, z, axis: cat(axis, x, cat(axis, y, z)),
        lambda x, y, z, axis: cat(axis, cat(axis, x, y), z),
        wrong=lambda x, y, z, axis: cat(axis, cat(axis, x, z), y)),
    "concat of three is nested": Rule(
        "n/a; n/b; n/c", lambda x, y, z, axis: cat(axis, x, y, z),
        lambda x, y, z, axis: cat(axis, x, cat(axis, y, z)),
        wrong=lambda x, y, z, axis: cat(axis, y, cat(axis, x, z))),
    "nested concat is flat": Rule(
        "n/a; n/b; n/c", lambda x, y, z, axis: cat(axis, x, cat(axis, y, z)),
        lambda x, y, z, axis: cat(axis, x, y, z), wrong=lambda x, y, axis: cat(axis, x, y)),
    "concat of neighbouring slices": Rule(
        "n/a",
        lambda x, axis, i, j, k, p:
            cat(axis, cut_one(x, axis, i, j, p), cut_one(x, axis, j, k, p)),
        lambda x, axis, i, k, p: cut_one(x, axis, i, k, p),
        "0 <= i and i <= j <= a and 0 <= k <= a", "j <= k and (j - i) % p == 0"),
    "constant in front is a pad": Rule(
        "n", lambda x, axis, k: cat(axis, like(x, axis, k), x),
        lambda x, axis, k: pad_one(x, axis, k, 0), wrong=lambda x, axis, k: pad_one(x, axis, 0, k)),
    "constant behind is a pad": Rule(
        "n", lambda x, axis, k: cat(axis, x, like(x, axis, k)),
        lambda x, axis, k: pad_one(x, axis, 0, k), wrong=lambda x, axis, k: pad_one(x, axis, k, 0)),
}
PADS = {
    "pad by nothing": Rule(
        "n", lambda x, lo, hi: pad(x, lo, hi), lambda x: x, "lo == 0 and hi >= 0", "hi == 0"),
    "interior pad of single elements": Rule(
        "n", lambda x, lo, hi, p: pad(spread(x, p + 1), lo, hi), lambda x, lo, hi: pad(x, lo, hi),
        "lo >= 0 and hi >= 0", "n == 1"),
    "pad of a broadcast": Rule(
        "n", lambda x, lo, hi, k, j: pad(copies(x, k), (j, *lo), (0, *hi)),
        lambda x, lo, hi, k, j: copies(pad(x, lo, hi), k + j), "j >= 0", "j == 0"),
    "negative pad is a slice": Rule(
        "n", lambda x, lo, hi: pad_or_crop(x, lo, hi),
        lambda x, n, lo, hi: cut(
            pad(x, positive(lo), positive(hi)), positive(-lo), n + positive(lo) + hi),
        "n + lo + hi >= 0", "n + min(lo, 0) + min(hi, 0) >= 0"),
}
FITS = "0 <= w <= n"
DYNAMIC_SLICES = {
    "window at a known start": Rule(
        "n", lambda x, s, w: window(x, s, w), lambda x, s, w: cut(x, s, s + w),
        FITS, "0 <= s <= n - w"),
    "window of the whole": Rule("n", lambda x, s, w: window(x, s, w), lambda x: x, FITS, "w == n"),
    "window of a broadcast": Rule(
        "n", lambda x, s, w, i, j, k: window(copies(x, k), (i, *s), (j, *w)),
        lambda x, s, w, j: copies(window(x, s, w), j), f"{FITS} and j >= 0 and k >= 0", "j <= k"),
    "window of a transpose": Rule(
        "n", lambda x, s, w: window(x.T, s[::-1], w[::-1]), lambda x, s, w: window(x, s, w).T,
        FITS, wrong=lambda x, s, w: window(x, s[::-1] + 1, w).T),
    "window of a window": Rule(
        "n", lambda x, s, w, t, u: window(window(x, s, w), t, u),
        lambda x, n, s, w, t, u: window(x, clamped(s, w, n) + clamped(t, u, w), u),
        "0 <= u <= w <= n", wrong=lambda x, s, t, u: window(x, s + t, u)),
    "write into a constant is a pad": Rule(
        "n", lambda x, m, s: write(full(x, m), x, s),
        lambda x, n, m, s: pad(x, clamped(s, n, m), m - n - clamped(s, n, m)),
        "n <= m", wrong=lambda x, n, m, s: pad(x, s, m - n - s)),
    "write of the whole": Rule(
        "n; m", lambda x, y, s: write(x, y, s), lambda y: y, "m <= n", "m == n"),
    "write of a window that was written to": Rule(
        "n; m", lambda x, y, s, w, t: write(x, write(window(x, s, w), y, t), s),
        lambda x, y, n, m, s, w, t: write(x, y, clamped(s, w, n) + clamped(t, m, w)),
        "m <= w <= n", wrong=lambda x, y, s, t: write(x, y, s + t)),
}
BROADCASTS = {
    "transpose of a constant": Rule(
        "n", lambda x, m: full(x, (2, *m)).T, lambda x, m: full(x, (*m[::-1], 2)),
        wrong=lambda x, m: full(x, (2, *m))),
    "reverse of a constant": Rule(
        "n", lambda x, m: np.flip(full(x, m)), lambda x, m: full(x, m),
        wrong=lambda x, n: full(x, n)),
    "slice of a broadcast scalar": Rule(
        "n", lambda x, m, s, e, p: cut(np.broadcast_to(x[(0,) * x.ndim], tuple(m)), s, e, p),
        lambda x, s, e, p: np.broadcast_to(x[(0,) * x.ndim], tuple(count(s, e, p))),
        "0 <= s <= e and m >= 0", "e <= m"),
    "window of a constant": Rule(
        "n", lambda x, n, s, w: window(full(x, n), s, w), lambda x, w: full(x, w),
        "w >= 0", "w <= n"),
    "broadcast of a broadcast": Rule(
        "n", lambda x, j, k: copies(copies(x, j), k), lambda x, j, k: copies(x, k, j),
        wrong=lambda x, j, k: copies(x, j, k)),
}
AXES = {
    "transpose of a transpose": Rule(
        "n", lambda x: turn(x[None].T), lambda x: np.expand_dims(turn(x.T), -2),
        wrong=lambda x: turn(x[None]).T[..., None]),
    "transpose that moves nothing": Rule(
        "n", lambda x: x.transpose(range(x.ndim)), lambda x: x, wrong=lambda x: np.flip(x).T),
    "reverse of single elements": Rule("n", lambda x: np.flip(x), lambda x: x, guard="n <= 1"),
    "reverse of the same reverse": Rule(
        "n", lambda x, axis: np.flip(np.flip(x, axis), axis), lambda x: x,
        wrong=lambda x, axis: np.flip(x, axis)),
    "reverse of another reverse": Rule(
        "n", lambda x, axis: np.flip(np.flip(x), axis),
        lambda x, axis: np.flip(x, [i for i in range(x.ndim) if i != axis]),
        wrong=lambda x: np.flip(x)),
}
# fmt: on
XLA_RULES = SLICES | CONCATS | PADS | DYNAMIC_SLICES | BROADCASTS | AXES
