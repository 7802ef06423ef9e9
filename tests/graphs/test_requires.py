"""The conditions under which a model runs, against onnxruntime on a grid of sizes."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest

import pyslice as ps
from pyslice._graphs.onnx.interpret.lengths import input_axes
from pyslice._terms.work import Allowance, spending
from tests.graphs import random_models
from tests.graphs.claims import refusals
from tests.graphs.onnx_models import INT64_MAX, model, sliced
from tests.graphs.zoo.sizes import conditions, outcomes
from tests.support import needs
from tests.support.runtimes import session

pytestmark = pytest.mark.external


def parsed(inputs, body, opset=18, **weights):
    """A model in ONNX's own syntax, whose output is y. A weight is an array, or a shape of ones."""
    onnx = needs.module("onnx")
    header = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1]>'
    proto = onnx.parser.parse_model(f"{header} test ({inputs}) => (y) {{ {body} }}")
    for name, given in weights.items():
        array = np.ones(given, "f4") if isinstance(given, tuple) else np.array(given)
        proto.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return proto


def every_size(proto, sizes=(0, 1, 2, 3, 4, 5, 6, 8, 9)):
    axes = input_axes(proto.graph)
    names = sorted({n for shape in axes.values() for n in shape if isinstance(n, str)})
    dtype = needs.module("onnx").helper.tensor_dtype_to_np_dtype
    types = {item.name: dtype(item.type.tensor_type.elem_type) for item in proto.graph.input}
    for choice in itertools.product(sizes if len(names) < 4 else sizes[:4], repeat=len(names)):
        values = dict(zip(names, choice, strict=True))
        yield values, {k: np.zeros([values.get(n, n) for n in axes[k]], types[k]) for k in axes}


def requirements(proto, **dims):
    return ps.onnx.audit(proto, dims=dims).to_dict()


def errors(report):
    return [each for each in report["findings"] if each["severity"] == "error"]


LENGTH = "s = Shape<start = 1, end = 2>(x) n = Squeeze(s) "
POSITIONS = LENGTH + "p = Range(zero, n, one) "
SCALARS = {"zero": 0, "one": 1}
X, IMAGE = "float[b, n] x", "float[1, 1, h, w] x"
TABLE = (X, LENGTH + "t = Slice(table, first, s) y = Add(x, t)", {"table": (4,), "first": [0]})
CACHED = (
    "float[n] x, float[past] k",
    "a = Shape(k) s = Shape(x) e = Add(a, s) t = Slice(table, a, e) y = Add(x, t)",
    {"table": (4,)},
)
BRANCH = (
    "then_branch = t () => (a) { a = Reshape(x, pairs) }, else_branch = e () => (b) { b = Abs(x) }"
)
BODY = "body = b (int64 i, bool c) => (d, row) { d = Identity(c) row = Gather(table, i) }"
BLOCKS = """body = b (int64 i, bool c, float[4] was) => (d, sum) { d = Identity(c)
    from = Mul(i, width) to = Add(from, width) block = Slice(x, from, to) sum = Add(block, was) }"""

# The inputs, the nodes, the weights, and the conditions as a person works them out.
CASES = {
    "table": (*TABLE, ["n <= 4"]),
    "table after a cache": (*CACHED, ["n + past <= 4"]),
    "table for a second input": ("float[past] k, float[n] x", *CACHED[1:], ["n + past <= 4"]),
    "broadcast": ("float[n] x, float[m] z", "y = Add(x, z)", {}, ["m == n or n == 1 or m == 1"]),
    "fixed broadcast": (X, "y = Mul(x, w)", {"w": (5,)}, ["n in (1, 5)"]),
    "first column": (
        "float[n] x, float[m] z",
        "c = Slice(x, first, second) y = Add(c, z)",
        {"first": [0], "second": [1]},
        ["n >= 1 or m <= 1"],
    ),
    "positions": (X, POSITIONS + "y = Gather(table, p)", {"table": (5, 2), **SCALARS}, ["n <= 5"]),
    "shifted positions": (
        X,
        POSITIONS + "q = Add(p, two) y = Gather(table, q)",
        {"table": (6,), "two": 2, **SCALARS},
        ["n <= 4"],
    ),
    "relative positions": (
        X,
        POSITIONS + "c = Unsqueeze(p, last) d = Sub(p, c) y = Gather(table, d)",
        {"table": (4,), "last": [1], **SCALARS},
        ["n <= 4"],
    ),
    "clipped positions": (
        X,
        POSITIONS + "q = Clip(p, zero, one) y = Gather(table, q)",
        {"table": (2,), **SCALARS},
        [],
    ),
    "last positions": (
        X,
        POSITIONS + "q = Slice(p, first, end) y = Gather(table, q)",
        {"table": (5,), "first": [1], "end": [-1], **SCALARS},
        ["n <= 6"],
    ),
    "token ids": ("int64[b, n] x", "y = Gather(table, x)", {"table": (4, 2)}, []),
    "index": (X, "y = Gather<axis = 1>(x, i)", {"i": [2, -4]}, ["n >= 4"]),
    "pairs of indices": (X, "y = GatherND(x, i)", {"i": [[1, 0], [0, 2]]}, ["b >= 2", "n >= 3"]),
    "scatter": (X, "y = ScatterND(x, i, u)", {"i": [[2]], "u": (1, 4)}, ["n == 4", "b >= 3"]),
    "elements": (X, "y = GatherElements(x, i)", {"i": [[0, 1, 0]]}, ["n >= 3", "b >= 2"]),
    "rows of three": ("float[n] x", "y = Reshape(x, to)", {"to": [-1, 3]}, ["n % 3 == 0"]),
    "fixed size": (X, "y = Reshape(x, to)", {"to": [2, 3]}, ["b * n == 6"]),
    "heads": (X, "y = Reshape(x, to)", {"to": [0, 2, -1]}, ["n % 2 == 0", "b >= 1"]),
    "patches": (
        "float[h, w] x",
        "s = Shape(x) d = Div(s, two) to = Concat<axis = 0>(d, four) y = Reshape(x, to)",
        {"two": [2], "four": [4]},
        ["h >= 2", "w >= 2", "h % 2 == 0", "w % 2 == 0"],
    ),
    "patches of a batch that is inferred": (
        "float[b, h, w] x",
        "s = Shape<start = 1>(x) d = Div(s, two) to = Concat<axis = 0>(rest, d, four) "
        "p = Reshape(x, to) n = Shape<end = 1>(x) back = Concat<axis = 0>(n, d, four) "
        "y = Reshape(p, back)",
        {"two": [2], "four": [4], "rest": [-1]},
        ["h >= 2", "w >= 2", "h % 2 == 0", "w % 2 == 0"],
    ),
    "quotient": ("float[b, n] x, int64[2] z", LENGTH + "y = Div(z, n)", {}, ["n >= 1"]),
    "product": ("float[b, n] x, float[m, 2] z", "y = MatMul(x, z)", {}, ["m == n"]),
    "gemm": (X, "y = Gemm<transB = 1>(x, w, c)", {"w": (2, 3), "c": (4, 2)}, ["n == 3", "b == 4"]),
    "einsum": (X, 'y = Einsum<equation = "ij,jk">(x, w)', {"w": (3, 2)}, ["n in (1, 3)"]),
    "convolution": (IMAGE, "y = Conv(x, k)", {"k": (1, 1, 3, 2)}, ["h >= 3", "w >= 2"]),
    "channels": ("float[1, c, 4] x", "y = Conv<group = 2>(x, k)", {"k": (2, 2, 1)}, ["c == 4"]),
    "pool": (IMAGE, "y = MaxPool<kernel_shape = [5, 1]>(x)", {}, ["h >= 4", "w >= 1"]),
    "mirror": ("float[n] x", 'y = Pad<mode = "reflect">(x, p)', {"p": [3, 1]}, ["n >= 4"]),
    "crop": ("float[n] x", "y = Pad(x, p)", {"p": [-2, -1]}, ["n >= 3"]),
    "expand": ("float[n] x", "y = Expand(x, to)", {"to": [2, 4]}, ["n in (1, 4)"]),
    "halves": ("float[n] x", "y, z = Split(x, sizes)", {"sizes": [2, 3]}, ["n == 5"]),
    "squeeze": (X, "y = Squeeze(x, axes)", {"axes": [0]}, ["b == 1"]),
    "top": (X, "y, i = TopK(x, k)", {"k": [3]}, ["n >= 3"]),
    "blocks": (IMAGE, "y = SpaceToDepth<blocksize = 2>(x)", {}, ["h % 2 == 0", "w % 2 == 0"]),
    "depth": ("float[1, c, 2, 2] x", "y = DepthToSpace<blocksize = 2>(x)", {}, ["c % 4 == 0"]),
    "resize": (X, "y = Resize(x, , , to)", {"to": [2, 2]}, ["b >= 1", "n >= 1"]),
    "norm": (X, "y = LayerNormalization(x, w)", {"w": (3,)}, ["n == 3"]),
    "channel norm": (
        "float[1, c, n] x",
        "y = InstanceNormalization(x, w, w)",
        {"w": (3,)},
        ["c == 3"],
    ),
    "scales": (X, "y = QuantizeLinear(x, w)", {"w": (3,)}, ["n == 3"]),
    "residual": (
        "float[1, n, 2] x, float[1, m, 2] z",
        "y = com.microsoft.SkipLayerNormalization(x, z, w)",
        {"w": (2,)},
        ["m == n"],
    ),
    "embedding": (
        "int32[2, n] x",
        "y, m = com.microsoft.EmbedLayerNormalization(x, , words, places, , w, w)",
        {"words": (3, 2), "places": (5, 2), "w": (2,)},
        ["n <= 5"],
    ),
    "branch": (
        "float[n] x",
        f"s = Size(x) c = Greater(s, four) y = If<{BRANCH}>(c)",
        {"four": 4, "pairs": [-1, 2]},
        None,
    ),
    "blocks in a loop": (
        "float[n] x",
        f"s = Size(x) t = Add(s, three) k = Div(t, four) y = Loop<{BLOCKS}>(k, go, w)",
        {"w": (4,), "three": 3, "four": 4, "width": [4], "go": True},
        ["n % 4 == 0"],
    ),
    "loop": (X, LENGTH + f"y = Loop<{BODY}>(n, go)", {"table": (5,), "go": True}, ["n <= 5"]),
}


@pytest.mark.parametrize("name", CASES)
def test_a_model_runs_exactly_where_its_conditions_hold(name):
    inputs, body, weights, expected = CASES[name]
    proto = parsed(inputs, body, **weights)
    found = requirements(proto)
    assert found["unsettled"] == []
    assert outcomes(proto, found, every_size(proto))[1] == []
    assert expected is None or conditions(found) == expected


@pytest.mark.parametrize(
    ("inputs", "mask"),
    [
        ("int64[b, n] mask", ""),
        ("int64[b, n] x", "e = Equal(x, zero) k = Not(e) mask = Cast<to = 7>(k)"),
    ],
)
def test_positions_that_count_tokens_are_limited_on_an_input_without_padding(inputs, mask):
    body = f"{mask} c = CumSum(mask, one) p = Mul(c, mask) q = Add(p, one) y = Gather(table, q)"
    proto = parsed(inputs, body, table=(7,), **SCALARS)
    found = requirements(proto)
    assert conditions(found) == ["n <= 5"]
    assert ["no padding" in each["reason"] for each in found["unsettled"]] == [True]
    cases = [(sizes, {k: x + 1 for k, x in feeds.items()}) for sizes, feeds in every_size(proto)]
    assert outcomes(proto, found | {"unsettled": []}, cases)[1] == []


def test_attention_needs_its_mask_to_fit():
    inputs = "float[b, 2, n, 4] q, float[b, 2, m, 4] k, float[n, t] mask"
    proto = parsed(inputs, "y = Attention(q, k, k, mask)", opset=23)
    assert outcomes(proto, requirements(proto), every_size(proto))[1] == []


def test_a_state_has_the_batch_of_its_sequence():
    inputs, weights = "float[n, b, c] x, float[1, m, 2] h", {"w": (1, 6, 3), "r": (1, 6, 2)}
    proto = parsed(inputs, "y = GRU<hidden_size = 2>(x, w, r, , , h)", **weights)
    sizes = every_size(proto, (1, 2, 3))  # an empty batch ends the process
    assert outcomes(proto, requirements(proto), sizes)[1] == []


def phases():
    even, odd = (sliced("x", f"from{k}", [k], [INT64_MAX], [1], [2]) for k in (0, 1))
    joined = needs.module("onnx").helper.make_node("Concat", ["from0", "from1"], ["y"], axis=0)
    return model([*even, *odd, joined], {"x": ("b", "h")})


def test_joined_phases_need_an_even_length():
    (only,) = requirements(phases())["requires"]
    assert (only["condition"], only["op_type"], only["unless"]) == (
        "h % 2 == 0",
        "Concat",
        "h == 1",
    )


def test_a_last_row_that_is_stretched_is_an_accident():
    inputs, body, weights = CACHED
    proto = parsed(inputs, body, **weights)
    (only,) = requirements(proto)["requires"]
    runtime = session(proto)
    for sizes, feeds in every_size(proto, range(1, 8)):
        if not eval(only["condition"], sizes) and eval(only["unless"], sizes):
            runtime.run(None, feeds)


def test_an_empty_cache_is_no_accident():
    inputs, body, weights = CACHED
    (only,) = requirements(parsed(inputs, body, **weights))["requires"]
    assert not eval(only["unless"], {"past": 0, "n": 5})


@pytest.mark.parametrize("h", [(5, 5), (4, 4), (2, 8), (1, 1)])
def test_dims_that_no_input_satisfies_are_an_error(h):
    found = requirements(phases(), h=h)
    assert conditions(found) == ["h % 2 == 0"]
    is_all_odd = all(n % 2 for n in range(h[0], h[1] + 1))
    assert bool(errors(found)) == is_all_odd


def test_needs_that_contradict_each_other_are_an_error():
    proto = parsed("float[n] x", "a, b = Split(x, sizes) y = Gather(x, i)", sizes=[1, 2], i=5)
    found = requirements(proto)
    assert errors(found)
    assert outcomes(proto, found, every_size(proto))[0].keys() == {"fails"}


@pytest.mark.parametrize(
    ("body", "op_type"),
    [
        ("y = com.microsoft.Mystery(x)", "Mystery"),
        ("i = NonZero(x) n = Size(i) y = Div(one, n)", "Div"),
        ("i = NonZero(x) f = Cast<to = 1>(i) y = MatMul(f, table)", "MatMul"),
        ("i = Cast<to = 7>(x) p = CumSum(i, one) y = Gather(table, p)", "Gather"),
    ],
)
def test_what_cannot_be_worked_out_is_said(body, op_type):
    found = requirements(parsed(X, body, table=(4, 2), one=1))
    assert (conditions(found), [each["op_type"] for each in found["unsettled"]]) == ([], [op_type])


def test_a_branch_on_a_length_that_is_not_known_is_unsettled():
    body = f"i = NonZero(x) s = Size(i) c = Greater(s, four) y = If<{BRANCH}>(c)"
    found = requirements(parsed("float[n] x", body, four=4, pairs=[-1, 2]))
    assert (conditions(found), [each["op_type"] for each in found["unsettled"]]) == (
        [],
        ["Reshape"],
    )


def test_dims_of_any_name_are_python_and_can_be_set():
    proto = parsed('float["a.b", ?] x, float[?] z', "c = MatMul(x, z) y = Add(c, w)", w=(3,))
    found = requirements(proto)
    assert conditions(found) == ["z_0 == x_1", "a_b in (1, 3)"]
    for key in ("a.b", "a_b"):
        assert errors(requirements(proto, **{key: 2}))


@pytest.mark.parametrize(("name", "texts"), [("past + n", []), ("past + 1", ["past_plus_1"])])
def test_a_formula_in_a_name_is_not_believed_blindly(name, texts):
    inputs = f'float[n] x, float[past] k, float["{name}", 2] mask'
    proto = parsed(inputs, "c = Concat<axis = 0>(k, x) y = MatMul(c, mask)")
    expected = [f"{text} == n + past" for text in texts]
    assert conditions(requirements(proto)) == expected


def test_a_name_for_each_axis_takes_little_work():
    proto = parsed("bool[?, ?] c, float[?, ?] a, float[?, ?] b", "y = Where(c, a, b)")
    with spending(allowance := Allowance(10**9)):
        found = requirements(proto)
    assert 10**9 - allowance.left < 80_000
    assert outcomes(proto, found, every_size(proto, (1, 2, 3)))[1] == found["unsettled"] == []


def test_a_condition_on_too_many_dims_is_unsettled():
    inputs = ", ".join(f"float[n{k}] x{k}" for k in range(6))
    body = "a = Concat<axis = 0>(x0, x1, x2, x3) s = Shape(a) c = Slice(x4, z, s) y = Add(c, x5)"
    found = requirements(parsed(inputs, body, z=[0]))
    assert [each["op_type"] for each in found["unsettled"]] == ["Add"]


def test_random_models_run_where_their_conditions_hold():
    counts = Counter()
    for seed in range(60):
        rng = random.Random(seed)
        proto = random_models.random_model(rng)
        del proto.graph.value_info[:]  # onnxruntime plans its memory by these stale shapes
        if proto.ByteSize() > 1500:  # the few large ones would take most of the time
            continue
        sizes = [
            (dict(zip("bcn", f["x"].shape, strict=True), m=len(f["far"]), k=int(f["k"])), f)
            for f in random_models.feeds(rng, 30, 0)
        ]
        try:
            found, wrong = outcomes(proto, requirements(proto), sizes)
        except refusals():
            continue  # onnxruntime does not load it
        assert (seed, wrong) == (seed, [])
        counts += found
    assert min(counts["runs"], counts["fails"]) > 30 > counts["unsettled"]
