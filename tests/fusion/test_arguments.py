"""Each argument of each call takes values of every kind, and the outcome must be NumPy's."""

import numpy as np
import pytest

import pyslice as ps
from pyslice._fusion.refusals import Unsupported
from tests.fusion.plain import assert_alike, function_of, outcome
from tests.support.arrays import filled
from tests.support.effort import mostly_sweep

INTEGERS = ["0", "1", "2", "-1", "-2", "3", "-4", "7", "2**31", "2**63", "-(2**70)"]
INTEGERS += ["np.int8(1)", "np.uint64(1)", "np.array(1)", "None", "...", "slice(1)"]
SEQUENCES = ["()", "[]", "(0,)", "[1]", "(1, 0)", "[0, -1]", "(1, 1)", "(2, 0, 1)", "(-1, -1)"]
SEQUENCES += ["(3, -1)", "(0, 1, 2, 3)", "range(2)", "np.array([1, 0])", "np.array([1, 1], 'u1')"]
SEQUENCES += ["[[1, 0]]", "[[1], [0]]", "[(0, 1), 2]"]
# Some of NumPy's calls take one of these for integers. A fused function may raise a TypeError.
NO_INTEGERS = [
    "True",
    "False",
    "np.True_",
    "1.0",
    "1.5",
    "np.float32(2)",
    "'1'",
    "''",
    "b'1'",
    "1j",
]
NO_INTEGERS += ["object()", "np.array([[1]])", "np.array([1.0])", "(True, False)", "(0, 1.0)"]
NO_INTEGERS += ["(0, None)", "{0, 1}", "{0: 1}", "iter([1, 0])"]
ANY = INTEGERS + SEQUENCES + NO_INTEGERS
# A huge count would fill the memory, or take NumPy's time.
COUNTS = [value for value in ANY if value != "2**31"]
ORDERS = ["'C'", "'F'", "'f'", "'A'", "'K'", "'X'", "'CF'", "''", "None", "0", "[]"]
FLAGS = ["True", "False", "None", "0", "'no'", "np.array([1, 0])"]
DTYPES = ["'f4'", "'i2'", "float", "None", "'>f8'", "'c8'", "bool", "object", "str", "'S'", "'U2'"]
DTYPES += ["'V'", "'M8'", "'m8[s]'", "'f4,i2'", "'(2,)f4'", "'nonsense'", "3", "[]", "np.floating"]
CASTINGS = ["'no'", "'equiv'", "'safe'", "'same_kind'", "'unsafe'", "'same_value'", "'x'", "None"]
FILLS = ["300", "70000", "-1.5", "np.nan", "1e40", "1j", "'7'", "'a'", "np.float64(np.inf)"]
FILLS += ["np.int64(70000)", "[(70000, 1)] * 3", "[(1, 2)] * 3", "[1, 2, 3]", "np.ones((1, 1, 1))"]
FILLS += ["2**70", "None", "()", "(1, 2.5)", "[[1], [2]]", "[[1], [2], [3]]", "np.ones(4, 'f4')"]
OPERANDS = ["x", "[x]", "[]", "[x, 1]", "[x, 1.5]", "[x, None]", "[x, [1, 2]]", "[x, x.T]"]
OPERANDS += ["[x, x[None]]", "[x, np.ones(x.shape).tolist()]", "[x, np.ones(x.shape, 'U1')]"]
OPERANDS += ["[x, np.ones(x.shape, 'M8[s]')]", "[np.ones(x.shape, '>i2'), x]", "[x, []]"]
OPERANDS += ["(each for each in [x, x])", "{0: x}.values()", "[x, np.float32(1)]"]

SLOTS = {
    **dict.fromkeys(["x[{}]", "x[{}:]", "x[::{}]", "x[..., {}]", "x[{}, ...]"], ANY),
    **{f"np.{name}(x, {{}})": ANY for name in ("flip", "squeeze", "expand_dims", "transpose")},
    **{f"x.{name}({{}})": ANY for name in ("squeeze", "transpose", "reshape")},
    **{f"np.{name}split(x, {{}})": COUNTS for name in ("", "array_", "h", "v", "d")},
    **{f"np.{name}(x, 1, {{}})": ANY for name in ("split", "array_split", "swapaxes", "moveaxis")},
    **{f"np.{name}(x, 1, {{}})": ANY for name in ("rot90", "roll", "repeat")},
    **{f"np.{name}(x, {{}})": ANY for name in ("rot90", "roll", "reshape")},
    **{f"np.{name}(x, {{}})": COUNTS for name in ("tile", "repeat", "pad", "broadcast_to")},
    **{f"np.{name}([x, x], {{}})": ANY for name in ("concatenate", "stack")},
    **{f"np.{name}({{}})": OPERANDS for name in ("concatenate", "stack", "hstack", "vstack")},
    **{f"np.{name}({{}})": OPERANDS for name in ("dstack", "column_stack")},
    **{f"np.pad(x, {{}}, {mode!r})": COUNTS for mode in ("edge", "reflect", "wrap")},
    **dict.fromkeys(["x.ravel({})", "x.flatten({})", "x.copy({})", "np.copy(x, {})"], ORDERS),
    **dict.fromkeys(["x.reshape(-1, order={})", "x.astype('f4', {})", "np.ravel(x, {})"], ORDERS),
    **dict.fromkeys(["x.astype({})", "np.ascontiguousarray(x, {})"], DTYPES),
    **dict.fromkeys(["np.stack([x, x], dtype={})", "ps.index[...](x, dtype={})"], DTYPES),
    **dict.fromkeys(["x.astype('i1', casting={})", "x.astype('>i2', casting={})"], CASTINGS),
    **dict.fromkeys(["x.astype('f4', copy={})", "x.astype('f4', subok={})"], FLAGS),
    **dict.fromkeys(
        ["np.pad(x, 1, constant_values={})", "np.pad(x, 0, constant_values={})"], FILLS
    ),
    **dict.fromkeys(["ps.index[..., ::2].update(x, {})", "ps.index[:0].update(x, {})"], FILLS),
    "np.concatenate([x, x.astype('f4')], casting={})": CASTINGS,
    "np.concatenate({}, axis=None)": OPERANDS,
    "np.unstack(x, axis={})": ANY,
    "x.swapaxes({}, 0)": ANY,
    "x.transpose({}, 0, 2)": ANY,
    "x.reshape({}, -1)": ANY,
    "x.repeat({}, 0)": COUNTS,
    "np.moveaxis(x, {}, (0, 1))": ANY,
    "np.roll(x, {}, 0)": ANY,
    "np.roll(x, {}, (0, -1))": ANY,
    "np.roll(x, (1, 2), {})": ANY,
    "np.broadcast_to(x, ({}, *x.shape))": COUNTS,
    "sliding_window_view(x, {})": ANY,
    "sliding_window_view(x, {}, 0)": ANY,
    "sliding_window_view(x, 1, {})": ANY,
    "sliding_window_view(x, (1, 2), {})": ANY,
    "np.broadcast_to(x, (np.size(x, {}), *x.shape))": ANY,
    "np.pad(x, 1, {})": ["'mean'", "'Edge'", "None", "0", "[]", "len"],
    "np.pad(x, 1, 'reflect', reflect_type={})": ["'even'", "'odd'", "'other'", "None"],
    "np.pad(x, 1, {}=1)": ["stat_length", "reflect_type", "end_values", "other"],
    "ps.index[...](x, order={})": ORDERS,
    "ps.index[...](x, copy={})": FLAGS,
    "np.reshape(x, -1, copy={})": FLAGS,
    "np.{}": ["flip(m=x)", "pad(array=x, pad_width=1)", "roll(shift=1, a=x)", "reshape(a=x)"],
    "np.astype(x, {})": ["'f4', 'C'", "'f4', copy=False", "'f4', device='gpu'", "'f4', order='C'"],
    "x.{}": ["reshape()", "reshape(shape=-1)", "transpose(axes=None)", "squeeze(axis=None)"],
    "x.{} ": ["astype()", "astype(dtype='f4')", "swapaxes(axis1=0, axis2=0)", "copy('C', True)"],
    "x.{}  ": ["astype('f4', device='cpu')", "ravel(order='F')", "repeat(repeats=2, axis=0)"],
}
# These may raise any error. NumPy takes some by accident, and refuses others by itself.
ACCIDENTS = ("reshape(None", "reshape(x, None", "axis=(0,)", "axis=[1]")
ACCIDENTS += ("concatenate(x",)
# NumPy 1 judges a cast of rank 0 by its value, and adds an unsigned to a signed integer as floats.
OLD_PROMOTIONS = (
    "roll(x, 2**63",
    "roll(x, np.uint64",
    "view(x, np.uint64",
    "'u1')",
    "'i1', casting",
)
IS_OLD = np.lib.NumpyVersion(np.__version__) < "2.0.0"
SHAPES = [(2, 1, 4), (3, 2), (2,), (), (0, 2)]


def failures_of(slot):
    for value in SLOTS[slot]:
        function = function_of(text := slot.format(value))
        if IS_OLD and any(part in text for part in OLD_PROMOTIONS):
            continue
        for shape in SHAPES:
            x = filled(shape, "i2")
            found, expected = outcome(ps.fuse(function), x), outcome(function, x)
            if isinstance(expected.error, AttributeError) and "module" in str(expected.error):
                continue  # This release of NumPy lacks the call.
            if isinstance(found.error, Unsupported):
                continue  # It may do more than move data, and the error says so.
            if isinstance(found.error, TypeError) and value in NO_INTEGERS:
                continue
            if found.error and any(accident in text for accident in ACCIDENTS):
                continue
            try:
                assert_alike(found, expected)
            except AssertionError:
                yield f"{text} on {shape}: {found!r:.150}, but NumPy has {expected!r:.150}"
                break


@pytest.mark.parametrize("slot", mostly_sweep(SLOTS))
def test_any_value_gives_numpys_result_or_error(slot):
    assert list(failures_of(slot)) == []
