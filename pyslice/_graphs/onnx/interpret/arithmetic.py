"""ONNX's elementwise ops on single values that may depend on the named lengths.

A truth value is the term 0 or 1. The results are those of exact arithmetic: `precision` then says
whether the model's types hold them.
"""

import contextlib
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from pyslice._graphs.onnx.interpret.facts import Element
from pyslice._graphs.onnx.interpret.known import Known
from pyslice._graphs.onnx.interpret.precision import Ratio
from pyslice._graphs.onnx.widths import whole_numbers
from pyslice._terms.algebra import (
    Condition,
    Polynomial,
    Term,
    all_of,
    any_of,
    at_least,
    choose,
    equal,
    exact_quotient,
    floor_divide,
    maximum,
    minimum,
    negate,
    product,
    remainder,
)

_FINEST = 2**32  # the largest denominator, so that no product is too small for a float
_FINEST_FACTOR = 1000  # the largest denominator that a factor such as 0.7 is taken to stand for


def exact_ratio(item: Element | float) -> Ratio | None:
    """Return a number as a ratio that a float holds without rounding, or None if it is not one."""
    if isinstance(item, np.floating | float):
        item = Ratio(*item.as_integer_ratio()) if np.isfinite(item) else None
    ratio = Ratio(item) if isinstance(item, int | Polynomial) else item
    if isinstance(ratio, Ratio) and ratio.is_exact and ratio.denominator in range(_FINEST + 1):
        return ratio
    return None


def truth(condition: Condition) -> Term:
    """Return the term that is 1 where the condition holds, and 0 elsewhere."""
    return choose(condition, 1, 0)


def is_true(value: Term) -> Condition:
    return at_least(value, 1)


def truncated(known: Known, a: Term, b: Term) -> Term | None:
    """Return `a / b` rounded towards zero, as in ONNX; or None if the sign of `b` is not known."""
    if known.at_least(-1, b):
        a, b = -a, -b
    if not known.at_least(b, 0):
        return None
    known.need(at_least(b, 1))
    if not isinstance(b, int) and (quotient := exact_quotient(a, b)) is not None:
        return quotient
    if known.at_least(a, 0):
        return floor_divide(a, b)
    return choose(at_least(a, 0), floor_divide(a, b), -floor_divide(-a, b))


def modulo(known: Known, a: Term, b: Term, *, has_sign_of_a: bool) -> Term | None:
    """Return the remainder, with the sign of `b` as in Python, or with that of `a` as in C."""
    if has_sign_of_a:
        quotient = truncated(known, a, b)
        return None if quotient is None else a - quotient * b
    return remainder(a, b)


def _power(a: Term, b: Term) -> Term | None:
    if not isinstance(b, int) or not 0 <= b <= 4:
        return None
    return product([a] * b)


def _exact_root(a: np.floating, b: np.floating) -> np.floating | None:
    """Return `a ** 0.5` if it is whole. Any other power depends on the runtime's rounding."""
    root = np.sqrt(a)
    return root if b == 0.5 and root % 1 == 0 and 0 < int(root) ** 2 == float(a) else None


# Each op has a function on integers and one on constant floats. Either may be missing.
ONNX_OPERATIONS: dict[
    str, tuple[Callable[..., Term | None] | None, Callable[..., Element] | None]
] = {
    "Abs": (lambda a: maximum(a, -a), np.abs),
    "Add": (operator.add, np.add),
    "And": (lambda a, b: truth(all_of(is_true(a), is_true(b))), None),
    "Ceil": (lambda a: a, np.ceil),
    "Div": (None, np.divide),
    "Equal": (lambda a, b: truth(equal(a, b)), np.equal),
    "Floor": (lambda a: a, np.floor),
    "Greater": (lambda a, b: truth(at_least(a, b + 1)), np.greater),
    "GreaterOrEqual": (lambda a, b: truth(at_least(a, b)), np.greater_equal),
    "Less": (lambda a, b: truth(at_least(b, a + 1)), np.less),
    "LessOrEqual": (lambda a, b: truth(at_least(b, a)), np.less_equal),
    "Max": (maximum, lambda *all_: np.max(all_)),
    "Min": (minimum, lambda *all_: np.min(all_)),
    "Mod": (None, None),
    "Mul": (operator.mul, np.multiply),
    "Neg": (operator.neg, np.negative),
    "Not": (lambda a: 1 - a, None),
    "Or": (lambda a, b: truth(any_of(is_true(a), is_true(b))), None),
    "Pow": (_power, _exact_root),
    "Relu": (lambda a: maximum(a, 0), None),
    "Round": (lambda a: a, np.rint),
    "Sign": (lambda a: minimum(maximum(a, -1), 1), np.sign),
    "Sqrt": (None, np.sqrt),
    "Sub": (operator.sub, np.subtract),
    "Xor": (lambda a, b: truth(negate(equal(a, b))), None),
}


def on_integers(known: Known, op_type: str, items: Sequence[Term], *, fmod: bool) -> Term | None:
    """Return the op's result on integers, or None if it cannot be worked out."""
    if op_type == "Div":
        return truncated(known, *items)
    if op_type == "Mod":
        return modulo(known, *items, has_sign_of_a=fmod)
    function = ONNX_OPERATIONS[op_type][0]
    return None if function is None else function(*items)


def _rounded(ratio: Ratio) -> Term:
    """Return the nearest integer, or at a tie the even one, of a ratio that a float holds."""
    top, bottom = ratio.numerator, ratio.denominator
    is_over_odd = remainder(floor_divide(top, bottom), 2)
    return floor_divide(2 * top + bottom - 1 + is_over_odd, 2 * bottom)


def fraction_of(factor: np.floating) -> tuple[Fraction, Fraction]:
    """Return the fraction that a float such as 0.7 stands for, and the float's relative error.

    That is counted in the most by which rounding may change a number. This raises ArithmeticError
    or ValueError for a factor that is not finite, or that is nearly 0.
    """
    held = Fraction(float(factor))
    meant = held.limit_denominator(_FINEST_FACTOR)
    return meant, (held / meant - 1) * whole_numbers(factor.dtype)[1]


def scaled(known: Known, whole: Term, factor: np.floating) -> Ratio | None:
    """Return an integer times a float such as 0.7 as `7 * n / 10`, if that has the same floor.

    A product that is not whole lies at least a tenth from an integer, which the float's error and
    the rounding cannot bridge while `7 * n` is small. The caller sees to the whole products.
    """
    meant, error = fraction_of(factor)
    room = int(whole_numbers(factor.dtype)[1] / (1 + abs(error))) - 2
    top = whole * meant.numerator
    is_near = abs(error) <= 1 and known.confines(top, (-room, room))
    return Ratio(top, meant.denominator) if is_near else None


def _times_a_fraction(known: Known, whole: Element, factor: Element) -> Ratio | None:
    """Return the product if the factor is so near its fraction that rounding makes up for it."""
    if not isinstance(whole, Polynomial) or not isinstance(factor, np.floating):
        return None
    with contextlib.suppress(ArithmeticError, ValueError):
        if 0 < 2 * abs(fraction_of(factor)[1]) < 1:
            return scaled(known, whole, factor)
    return None


def on_floats(known: Known, op_type: str, items: Sequence[Element]) -> Element:
    """Return the op's result on floats, or None if it cannot be worked out."""
    on_whole, on_constants = ONNX_OPERATIONS[op_type]
    if all(isinstance(item, np.floating) for item in items):
        return None if on_constants is None else on_constants(*items)
    if op_type in ("Floor", "Ceil") and isinstance(items[0], Ratio):
        return items[0].floor() if op_type == "Floor" else items[0].ceiling()
    ratios = [ratio for item in items if (ratio := exact_ratio(item)) is not None]
    for pair in (items, items[::-1]) if op_type == "Mul" else ():
        if (ratio := _times_a_fraction(known, *pair)) is not None:
            return ratio
    if len(ratios) < len(items):
        return None
    if op_type == "Round" and ratios[0].denominator != 1:
        return _rounded(ratios[0])
    if all(ratio.denominator == 1 for ratio in ratios) and on_whole is not None:
        return on_whole(*[ratio.numerator for ratio in ratios])
    if len(ratios) != 2:
        return None
    (a, b), (c, d) = ((ratio.numerator, ratio.denominator) for ratio in ratios)
    if op_type == "Div":
        return Ratio(a * d, b * c) if known.at_least(c, 1) else None
    numerators = {"Add": a * d + c * b, "Sub": a * d - c * b, "Mul": a * c}
    return Ratio(numerators[op_type], b * d) if op_type in numerators else None
