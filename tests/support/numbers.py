"""Numbers that a cast or a sum could get wrong, and what NumPy says of them."""

import functools
import warnings

import numpy as np
import pytest

from tests.support import needs

INTEGERS = [f"{sign}{size}" for size in (1, 2, 4, 8) for sign in "iu"]
BUILT_IN = ["?", *INTEGERS, "f2", "f4", "f8"]
BFLOAT = pytest.param("bfloat16", marks=pytest.mark.external)


def dtype_of(name):
    return np.dtype(needs.module("ml_dtypes").bfloat16 if name == "bfloat16" else name)


def bits_of(array):
    return array.view(f"u{array.itemsize}")


def with_neighbours(values):
    bits = bits_of(values)
    return np.concatenate([bits - 1, bits, bits + 1]).view(values.dtype)


def ties(narrow, wide):
    """Each number of a narrower float, and the point halfway to the next."""
    exact = narrow.astype("f8")
    exact = np.unique(exact[np.isfinite(exact) & (exact >= 0)])
    exact = np.append(exact, 2 * exact[-1] - exact[-2])
    return np.concatenate([exact, (exact[1:] + exact[:-1]) / 2]).astype(wide)


@functools.cache
def hard_values(dtype):
    """All there are of 8 or 16 bits, and otherwise those around each boundary."""
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.itemsize <= 2:
        return np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    noise = np.frombuffer(np.random.default_rng(0).bytes(2**16), dtype)
    # Odd multiples of half the last place, for 8, 11, 24 and 53 bits of precision.
    whole = [
        (2**precision + odd) << shift
        for precision in (0, 8, 11, 24, 53)
        for odd in (-1, 0, 1, 3)
        for shift in range(64 - precision)
    ]
    whole = np.array([number % 2**64 for number in [*whole, *range(70_000)]], "u8")
    if dtype.kind != "f":
        return np.concatenate([noise, with_neighbours(np.append(whole, -whole).astype(dtype))])
    every = np.arange(2**16, dtype="u4")
    with np.errstate(all="ignore"):
        parts = [
            whole.astype(dtype),
            ties(every.astype("u2").view("f2"), dtype),
            ties((every << 16).view("f4"), dtype),
            np.array([np.inf, np.nan, 2.0**-14 * (1 - 2.0**-12)], dtype),
        ]
        if dtype.itemsize == 8:
            for low in (0, 0xFFFE):
                singles = ((every << 16) + low).view("f4")
                parts.append((singles.astype("f8") + np.nextafter(singles, np.inf)) / 2)
        values = with_neighbours(np.concatenate(parts))
        return np.concatenate([noise, values, -values])


def reported(call):
    """Its result, and the text of each warning."""
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="warn"):
        warnings.simplefilter("always")
        result = call()
    return result, [str(each.message) for each in caught]
