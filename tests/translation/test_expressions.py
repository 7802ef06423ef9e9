"""Translations of ops with expressions, run by the reference."""

import itertools

import numpy as np
import pytest

import pyslice as ps
from tests.support import expressions as ex
from tests.support import needs
from tests.support.arrays import numbered
from tests.support.chains import result_of
from tests.support.effort import mostly_sweep
from tests.support.ops import fault_warnings
from tests.support.small_ops import DIALECTS

Index = ps.numpy.Index
PAST, SEQ = (ps.Dim(0, None, name=name) for name in ("past", "seq"))


def steps_of(op):
    return [each.to_dict() for each in op.ops]


def cases(seed, count):
    return [*ex.drawn(seed, count), *ex.drawn(seed, count // 3, chains=True)]


@pytest.mark.parametrize("dialect", mostly_sweep(DIALECTS))
def test_every_kind_of_op_in_every_dialect(dialect):
    done = 0
    for steps, shape in cases(dialect, ex.KINDS):
        valid = ex.valid_results(steps, shape)
        try:
            translated = ex.op_of(steps).to(dialect, shape)
        except ps.SliceError as error:
            assert error.code == "untranslatable" or not valid, (steps, shape)
            continue
        done += 1
        assert {each.dialect for each in translated.ops} <= {dialect}
        for values, result in valid:
            got = result_of(steps_of(translated.bind(**values)), ex.shape_at(shape, values))
            assert ex.comparable(got) == ex.comparable(result), (steps, translated, values)
    assert done >= (2 if dialect in ("migraphx", "tflite") else 20)


@pytest.mark.parametrize(
    ("dialect", "expected"),
    [
        ("onnx", ps.onnx.Slice(["past"], ["past + seq"], [1])),
        ("torch", ps.torch.Slice(1, "past", "past + seq")),
        (
            "tf",
            ps.tf.StridedSlice([0, "past"], [0, "past + seq"], [1, 1], begin_mask=1, end_mask=1),
        ),
        ("jax", ps.jax.Slice([0, "past"], ["batch", "past + seq"])),
    ],
)
def test_bounds_stay_as_they_are_written_where_that_is_exact(dialect, expected):
    assert ps.index[:, PAST : PAST + SEQ].to(dialect, ("batch", PAST + SEQ)).ops == (expected,)


def test_a_bound_needs_the_name_of_its_axis():
    with pytest.raises(ps.SliceError, match=r"give shape\[0\] a name"):
        Index("-k:").to("jax", (None,))


@pytest.mark.parametrize("dialect", ["numpy", "onnx", "tf", "torch"])
def test_an_op_that_is_valid_nowhere_is_refused_on_a_computed_length(dialect):
    with pytest.raises(ps.SliceError, match=r"axis 0.*past = 0, seq = 0") as caught:
        ps.jax.Slice([0], ["past + seq + 1"]).to(dialect, (PAST + SEQ,))
    assert caught.value.code == "no_valid_length"


def test_limits_of_the_target():
    short = (ps.Dim(0, 4096, name="n"),)
    assert Index(":k").to("onnx", short, index_bits=32).ops[0].args["ends"] == ("min(k, n)",)
    with pytest.raises(ps.SliceError, match="index_bits=32"):
        Index(":k").to("onnx", ("n",), index_bits=32)
    assert [op.name for op in Index("k::-1").to("tf", short, negative_steps=False).ops] == [
        "ReverseV2",
        "StridedSlice",
    ]


@pytest.mark.parametrize(
    ("op", "shape", "dialect"),
    [
        (Index("k:10"), (20,), "migraphx"),
        (ps.migraphx.Slice([0], ["k"], [10]), (20,), "migraphx"),
        (ps.onnx.Slice(["-k"], [-(2**63)], [0], [-1]), (8,), "onnx"),
        (ps.onnx.Slice(["7 - k"], ["-2 * k"], [0], [-1]), ("n",), "onnx"),
        (Index("k::2"), ("n",), "tflite"),
        (ps.tflite.StridedSlice([0], ["k"], [1]), (8,), "tflite"),
        (Index("k::-2"), ("n",), "nd4j"),
        (Index("max(k - 15, 0) - 1:0"), (20,), "nd4j"),
        (Index("k:, k:"), (15, 20), "nd4j"),
        (ps.nd4j.StridedSlice([0, 0, 0, 1, 2, 0, 0, 1, 1, 1, 1]).then(Index(":k")), (3,), "nd4j"),
        (Index("14 - k:30"), (ps.Dim(1, 40, name="n"),), "openvino"),
        (ps.tf.SplitV(["19 - k"]), ("n",), "tf"),
        (ps.onnxruntime.SplitToSequence("k + 9", keepdims=0), (20,), "onnxruntime"),
    ],
    ids=str,
)
def test_a_fault_is_avoided_at_all_values(op, shape, dialect):
    translated, ran = op.to(dialect, shape), 0
    for k, n in itertools.product((0, 1, 7, 15, 19, 20, 21, 2**31, 2**40), (1, 8, 20)):
        concrete = tuple(dim if isinstance(dim, int) else n for dim in shape)
        try:
            right = result_of(steps_of(op.bind(k=k)), concrete)
        except ps.SliceError:
            continue
        if right is not None:
            ran += 1
            bound = translated.bind(k=k, n=n)
            assert ex.comparable(result_of(steps_of(bound), concrete)) == ex.comparable(right)
            assert not fault_warnings(bound, concrete), (bound, concrete)
            assert k >= 2**31 or not fault_warnings(translated.bind(k=k), shape), (translated, k)
    assert ran


@pytest.mark.parametrize(
    ("op", "shape", "dialect", "message"),
    [
        (ps.nd4j.SplitV(["40 - k; k=1:40", "k"]), (40,), "nd4j", "size 0"),
        (Index("k:; k=0:2147483648"), (2**32,), "migraphx", "summed in 32 bits"),
        (ps.onnx.Slice(["-k"], [-(2**63)], [0], [-1]), None, "onnx", "reference evaluator"),
        (ps.migraphx.Slice([0], [0], ["k"]).then(ps.migraphx.Step([0], [2])), (9,), "migraphx", ""),
        (Index(":k + 1").then(ps.torch.Split([0, 0, "k + 1"])), (40,), "paddle", "more sections"),
        (ps.torch.Slice(0, "k").then(ps.torch.Slice(1, step=2**63 - 1)), (4, 4), "torch", "step"),
    ],
    ids=str,
)
def test_a_fault_at_any_value_is_a_refusal_if_nothing_avoids_it(op, shape, dialect, message):
    with pytest.raises(ps.SliceError, match=f"known fault.*{message}"):
        op.to(dialect, shape)


def test_a_fault_that_the_ranges_rule_out_changes_nothing():
    safe, unsafe = (ps.migraphx.Slice([0], [f"k; k=0:{most}"], [10]) for most in (10, 11))
    assert safe.to("migraphx", (20,)).ops == (safe,)
    assert not fault_warnings(safe, (20,))
    assert unsafe.to("migraphx", (20,)).ops != (unsafe,)
    assert fault_warnings(unsafe, (20,))


def test_numpy_source_runs(tier):
    for steps, shape in cases(5, tier.count(2 * ex.KINDS)):
        valid = ex.valid_results(steps, shape)
        try:
            code = ex.op_of(steps).to("numpy", shape).source(shape=shape)
        except ps.SliceError:
            continue
        for values, result in valid[::3]:
            given = {k: v for k, v in values.items() if k not in shape}
            got = eval(code, {"np": np, "x": numbered(ex.shape_at(shape, values)), **given})
            got = got if isinstance(got, list) else np.asarray(got)
            assert ex.comparable(got) == ex.comparable(result), (code, values)


def test_source_reads_as_a_person_writes_it():
    op = ps.torch.Slice(1, "total - seq", "total")
    assert op.source() == "x[:, total - seq:total]"
    assert op.source("kv", shape=(1, "total")) == "kv[:, kv.shape[1] - seq:kv.shape[1]]"
    assert ps.torch.Split("k").then(ps.torch.Select(0, "piece")).source() == (
        "[piece_[piece] for piece_ in x.split(k)]"
    )


@pytest.mark.parametrize(
    "name",
    ["x", "tf", "min", "a b", "lambda", "__import__('os')", "\N{FULLWIDTH LATIN SMALL LETTER X}"],
)
def test_a_name_cannot_become_code(name):
    op = ps.tf.Slice([ps.Dim(0, None, name=name)], [1])
    with pytest.raises(ps.SliceError, match="a bound's name"):
        op.source()
    assert op.source(shape=(name,)) == "tf.slice(x, [x.shape[0]], [1])"


@pytest.mark.external
@pytest.mark.parametrize(
    ("dialect", "module", "convert"),
    [
        ("torch", "torch", "from_numpy"),
        ("tf", "tensorflow", "constant"),
        ("jax", "jax", "device_put"),
    ],
)
def test_source_runs_in_its_framework(dialect, module, convert):
    framework, done = needs.module(module), 0
    for steps, shape in ex.drawn(dialect, ex.KINDS):
        valid = ex.valid_results(steps, shape)
        try:
            code = ex.op_of(steps).to(dialect, shape).source()
        except ps.SliceError:
            continue
        for values, result in valid[::9]:
            x = getattr(framework, convert)(numbered(ex.shape_at(shape, values)))
            got = eval(code, {dialect: framework, "x": x, **values})
            got = [*map(np.asarray, got)] if isinstance(got, list | tuple) else np.asarray(got)
            assert ex.comparable(got) == ex.comparable(result), (code, values)
            done += 1
    assert done > 100
