"""The bounds that are worth trying."""

from pyslice._dialects.common.sketch import INT32_MAX, INT32_MIN


def far_values(bits: int) -> tuple[int, ...]:
    """The values far outside any axis at which index arithmetic of this width goes wrong."""
    limits = (2 ** (bits - 1) - 1, -(2 ** (bits - 1)))
    if bits < 64:
        return limits
    # Narrowed to 32 bits, the last three change sign or land inside the axis.
    return (*limits, INT32_MAX, INT32_MIN, 2**31, 2**32 + 1, -(2**32) + 1)


def near_values(length: int) -> tuple[int, ...]:
    """The values at which wrapping and clamping change their minds, simplest first."""
    return (0, -1, length - 1, length, -length, -length - 1, length + 1)
