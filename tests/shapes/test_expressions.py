"""Shapes, conditions and verdicts of ops with expressions, against brute force."""

import itertools
import pickle
import random

import pytest

import pyslice as ps
from tests.support import expressions as ex
from tests.support.arrays import as_list, numbered

Index = ps.numpy.Index
PAST, SEQ = (ps.Dim(0, None, name=name) for name in ("past", "seq"))


def lengths_at(shape, values):
    by_text = ex.shape_at(shape, values)
    assert by_text == tuple(
        dim.at(**values) if isinstance(dim, ps.Dim) else values.get(dim, dim) for dim in shape
    )
    return by_text


def check(steps, shape):
    op = ex.op_of(steps)
    cases = [(values, ex.expected(steps, shape, values)) for values in ex.all_values()]
    valid = [(values, as_list(result)) for values, result in cases if result is not None]
    try:
        conditions = op.requires(shape)
    except ps.SliceError:
        assert not valid, op
        return
    for values, result in cases:
        holds = all(ex.value_of(condition, values) for condition in conditions)
        assert holds == (result is not None), (op, shape, conditions, values)
    # With no piece to run on, a later op may be one that cannot even be made.
    for values, result in [case for case in valid[::7] if case[1]]:
        got = as_list(op.bind(**values)(numbered(ex.shape_at(shape, values))))
        assert ex.comparable(got) == ex.comparable(result), (op, values)
    try:
        shapes = op.shape(shape) if op._is_split else [op.shape(shape)]
    except ps.SliceError as error:
        assert error.code == "unknown_value" and op._is_split, op
        return
    for values, result in valid:
        assert len(shapes) == len(result), (op, shape, values)
        for claimed, piece in zip(shapes, result, strict=True):
            if claimed is None:
                assert "Squeeze" in repr(op)
            else:
                assert lengths_at(claimed, values) == piece.shape, (op, shape, claimed, values)


def test_every_kind_of_op(tier):
    for steps, shape in ex.drawn(1, tier.count(10 * ex.KINDS), texts=ex.TEXTS + ex.PRODUCTS):
        check(steps, shape)


def test_chains(tier):
    for steps, shape in ex.drawn(2, tier.count(200), chains=True, texts=ex.TEXTS + ex.PRODUCTS):
        check(steps, shape)


def differs(a, b, shape, values, refusals):
    first, second = (ex.comparable(ex.expected(steps, shape, values)) for steps in (a, b))
    return first != second and (refusals or first is not None)


def test_verdicts_and_their_smallest_values(tier):
    rng = random.Random(3)
    equal = 0
    for a, shape in ex.drawn(3, tier.count(200), chains=False):
        p, q = rng.sample(ex.TEXTS, 2)
        family = ex.splits_of(p, q) if ex.op_of(a)._is_split else ex.slices_of(p, q, 1)
        a, b = (
            ([step] for step in rng.sample(family, 2))
            if rng.random() < 0.8
            else (a, ex.draw_chain(rng))
        )
        a, b = map(ex.with_a_sign, (a, b)) if rng.random() < 0.4 else (a, b)
        refusals = rng.random() < 0.3
        verdict = ps.equivalent(ex.op_of(a), ex.op_of(b), shape, refusals=refusals)
        found = [v for v in ex.all_values() if differs(a, b, shape, v, refusals)]
        if verdict:
            equal += 1
            assert not found and verdict.values is None, (a, b, shape)
            continue
        values = dict.fromkeys([*ex.NAMES, "s"], 0) | dict(verdict.values)
        assert verdict.counterexample == ex.shape_at(shape, values)
        sizes = [[(abs(v[name]), v[name] < 0) for name in verdict.values] for v in (values, *found)]
        order = [(sum(size for size, _ in each), each) for each in sizes]
        assert order[0] == min(order), (a, b, shape, verdict)
        if max(values.values()) < 1000:
            assert differs(a, b, shape, values, refusals), (a, b, shape, verdict)
    assert equal


@pytest.mark.parametrize(
    ("index", "length", "text"),
    [
        ("past:past + seq", PAST + SEQ, "seq"),
        ("past:past + seq", "total", "max(min(total - past, seq), 0)"),
        ("-k:", "n", "n if k == 0 else min(k, n)"),
        ("-k:; k=1:", "n", "min(k, n)"),
        (":d // 2", "d", "d // 2"),
        ("d // 2:", "d", "d - d // 2"),
        (":n - n % 7", "n", "n - n % 7"),
        ("a:b", "n", "max(min(b, n) - a, 0)"),
        ("a:b:2", "n", "(max(min(b, n) - a, 0) + 1) // 2"),
        (":seq - 5", "seq", "seq - 5 if seq >= 5 else max(2 * seq - 5, 0)"),
        ("1:", PAST + SEQ, "max(past + seq - 1, 0)"),
        (":seq", PAST + SEQ, "seq"),
    ],
)
def test_lengths_are_short(index, length, text):
    assert str(Index(index).shape((length,))[0]) == text


@pytest.mark.parametrize(
    ("op", "conditions"),
    [
        (Index("k"), ("k < n",)),
        (Index("n - 1"), ("n >= 1",)),
        (Index(":a // b"), ("b >= 1",)),
        (ps.torch.Narrow(0, "n - seq", "seq"), ("seq <= n",)),
        (ps.tf.SplitV(["past", "seq"]), ("past + seq == n",)),
        (Index("k:").then(ps.tf.Split(2)), None),
    ],
)
def test_conditions_are_short(op, conditions):
    got = op.requires(("n",))
    assert got == conditions if conditions else len(got) <= 2


@pytest.mark.parametrize("length", ["s", ps.Dim(0, None, name="s") + ps.Dim(0, None, name="n")])
def test_a_name_that_is_also_a_length_is_not_negative(length, tier):
    for steps, _ in ex.drawn(4, tier.count(ex.KINDS)):
        steps, shape = ex.with_a_sign(steps), (2, length)
        points = [values for values in ex.all_values() if values["s"] >= 0]
        results = [ex.expected(steps, shape, values) for values in points]
        if all(result is None for result in results):
            continue
        op = ex.op_of(steps)
        conditions, lengths = op.requires(shape), None if op._is_split else op.shape(shape)
        for values, result in zip(points, results, strict=True):
            assert all(ex.value_of(each, values) for each in conditions) == (result is not None)
            if lengths is not None and result is not None:
                assert lengths_at(pickle.loads(pickle.dumps(lengths)), values) == result.shape
    assert ps.equivalent(Index(":s; s=-9:"), Index(":max(s, 0); s=-9:"), (length,))


def test_a_range_in_one_bound_holds_for_the_whole_op():
    op = ps.torch.Slice(0, "max(k, 0)", "k + 1; k=-8:8")
    for each in (op, eval(repr(op)), ps.from_dict(op.to_dict()), pickle.loads(pickle.dumps(op))):
        for k in range(-8, 9):
            assert each.bind(k=k).shape((5,)) == (len(range(5)[max(k, 0) : k + 1]),)
    with pytest.raises(ps.SliceError, match="k = -9 is out of its range, -8:8"):
        op.bind(k=-9)
    assert op.to_dict()["version"] == Index("1:").then(op).to_dict()["version"] == 3
    with pytest.raises(ps.SliceError, match="starts below 0, which version 2 cannot hold"):
        ps.from_dict(op.to_dict() | {"version": 2})


def test_a_sign_that_one_op_leaves_out_is_not_assumed():
    either, plain = Index("k:; k=-8:8"), Index("max(k, 0):")
    for ask in (
        lambda: ps.equivalent(either, plain, ("n",)),
        lambda: plain.then(either).shape(("n",)),
        lambda: plain.shape(either.shape(("n",))),
    ):
        with pytest.raises(ps.SliceError, match="write 'k=-8:8' after a semicolon in each op"):
            ask()
    assert ps.equivalent(either, Index("max(k, 0):; k=0:8"), ("n",))


def test_the_last_rows_of_a_cache():
    (_, length) = Index(":, total - seq:total").shape((1, "total"))
    assert [length.at(total=4, seq=seq, other=9) for seq in range(7)] == [
        len(range(4)[4 - seq : 4]) for seq in range(7)
    ]


def test_an_end_that_turns_negative():
    verdict = ps.equivalent(Index(":seq - 5"), Index(":max(seq - 5, 0)"), ("seq",))
    assert (verdict.counterexample, verdict.values) == ((3,), {"seq": 3})
    assert ps.equivalent(Index(":seq - 5"), Index(":-5"), (ps.Dim(5, None, name="seq"),))


def test_slices_against_a_split():
    columns = [Index(":, 0"), Index(":, 1"), Index(":, 2:3")]
    assert not ps.equivalent(columns, ps.tf.Split(3, 1), (2, 3))
    assert ps.equivalent([Index(f":, {i}") for i in range(3)], ps.torch.Unbind(1), (2, 3))
    halves = [Index(":d // 2"), Index("d // 2:")]
    assert ps.equivalent(halves, ps.tf.Split(2), ("d",)).values == {"d": 1}
    assert ps.equivalent(ps.tf.Split(2), halves, ("d",), refusals=False)
    assert not ps.equivalent(halves[:1], halves[0], ("d",))
    with pytest.raises(TypeError, match=r"b\[1\] must be a pyslice op that does not split"):
        ps.equivalent(halves, [halves[0], ps.tf.Split(2)], ("d",))


def test_a_verdict_on_constant_ops_has_values_too():
    verdict = ps.equivalent(ps.index[:, :3], ps.index[:], ("batch", "seq", None))
    assert verdict.values == {"batch": 0, "seq": 4}
    verdict = ps.equivalent(ps.index[:3], ps.index[:], (PAST + SEQ, SEQ))
    assert (verdict.counterexample, verdict.values) == ((4, 4), {"past": 0, "seq": 4})


def test_an_unknown_rank():
    assert ps.equivalent(Index("..., :k"), ps.torch.Slice(-1, 0, "k"), None)
    assert ps.equivalent(Index("..., :k"), Index(":k"), None).counterexample == (0, 1)


def test_simplify_keeps_what_it_cannot_fuse():
    op = ps.index[1:].then(ps.index[1:]).then(ps.torch.Narrow(0, "k", 2))
    assert op.simplify(("n",)).ops == (ps.index[2:], op.ops[2])


def test_a_length_without_a_name():
    assert Index("k:, :k").shape((None, ps.Dim(2, 9))) == (None, ps.Dim(0, 9))
    assert Index("k").requires((None,)) == ("k < shape[0]",)
    assert Index("?:, :k").shape((5, 3)) == (None, Index(":k").shape((3,))[0])


def test_a_string_in_a_shape_stays_a_name():
    (length,) = Index("past:").shape(("past + seq",))
    assert length.at(past=2, **{"past + seq": 7}) == 5


def test_an_op_that_is_valid_nowhere():
    with pytest.raises(ps.SliceError, match=r"index\[0\] = 0 .* axis 0 .*at n = 0; no other"):
        Index("n").shape(("n",))


@pytest.mark.parametrize(
    "text", ["12 // max(k % 3, 1) - 5", "-(n // max(k, 1))", "k - n % max(k, 1)"]
)
def test_a_length_with_a_guarded_division_serves_as_a_bound(text):
    (length,) = Index(f"{text}:").shape(("n",))
    op = ps.index[:length]
    for k, n in itertools.product(range(5), range(14)):
        count = len(range(n)[eval(text, {"k": k, "n": n}) :])
        assert op.bind(k=k, n=n).shape((20,)) == (count,)
