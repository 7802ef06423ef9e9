"""What `ps.equivalent`, `shape` and `requires` take and give for functions."""

import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest

import pyslice as ps
from tests.proofs.model_rules import heads, join_heads, same, to_depth, windows
from tests.support.needs import ROOT


def head_of_join(x, y, *, k):
    return np.concatenate([x, y])[:k]


def head_of_first(x, y, *, k):
    return x[:k]


def refused(code, *args, **keywords):
    with pytest.raises(ps.SliceError) as caught:
        ps.equivalent(*args, **keywords)
    assert caught.value.code == code
    return str(caught.value)


def test_a_false_verdict_has_a_shape_for_each_input_and_every_name():
    verdict = ps.equivalent(head_of_join, head_of_first, ("n", 2), ("m", 2), given="k >= 0")
    assert dict(verdict.values) == {"n": 1, "m": 1, "k": 2}
    assert verdict.counterexample == ((1, 2), (1, 2))
    assert verdict.reason == "the result has the shape (2, 2) in a, and (1, 2) in b"


def test_a_true_verdict_has_nothing_to_show():
    verdict = ps.equivalent(ps.fuse(head_of_join), head_of_first, ("n",), ("m",), given="0<=k<=n")
    assert verdict
    assert (verdict.counterexample, verdict.values, verdict.reason) == (None, None, None)


def test_the_text_shows_the_values_in_the_terms_of_given():
    verdict = ps.equivalent(head_of_join, head_of_first, ("n",), ("m",), given="k + n == 5")
    assert "(so k + n = 5)" in repr(verdict)


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        (lambda x: x[::-1], same, "at [0] of the result, a has x[2] and b has x[0]"),
        (ps.index[::-1], ps.index[:], "at [0] of the result, a has x[2] and b has x[0]"),
        (ps.index[1:], ps.index[:], "the result has the shape (2,) in a, and (3,) in b"),
        (lambda x: [x, x[::-1]], lambda x: [x, x], "at [0] of result 1, a has x[2] and b has x[0]"),
        (lambda x: [x], same, "a gives a list of 1 array, and b gives one array"),
        (
            lambda x: np.pad(x, 1, constant_values=-0.0),
            lambda x: np.pad(x, 1),
            "at [0] of the result, a has the value -0.0 and b has the value 0",
        ),
        (
            lambda x: x.astype("f2").astype("f4"),
            lambda x: x.astype("f4"),
            "at [0] of the result, a has x[0] as float16 as float32 and b has x[0] as float32",
        ),
    ],
)
def test_the_reason_says_where_the_sides_differ(a, b, reason):
    assert ps.equivalent(a, b, (3,)).reason == reason


def test_a_refusal_comes_with_the_missing_guard():
    def there_and_back(x):
        return x.reshape(x.shape[0] // 2, 2).ravel()

    verdict = ps.equivalent(there_and_back, same, ("n",))
    assert verdict.reason.startswith("b runs, but a is refused")
    guard = verdict.reason.rpartition(": ")[2]
    assert guard == "n % 2 == 0"
    assert ps.equivalent(there_and_back, same, ("n",), given=guard)
    assert ps.equivalent(there_and_back, same, ("n",), refusals=False)
    assert not ps.equivalent(same, there_and_back, ("n",), refusals=False)


def test_a_difference_on_empty_inputs_alone_says_so():
    def there_and_back(x, *, h):
        return join_heads(heads(x, h))

    assert 0 not in ps.equivalent(there_and_back, same, ("b", "s", "d")).counterexample
    verdict = ps.equivalent(there_and_back, same, ("b", "s", "d"), refusals=False)
    assert 0 in verdict.counterexample
    assert verdict.reason.endswith("They differ only on empty inputs")


@pytest.mark.parametrize(
    ("a", "b"), [(ps.index[":k"], ps.index[:]), (lambda x, *, k: x[:k], same)], ids=["op", "def"]
)
class TestGiven:
    def test_it_narrows_the_names(self, a, b):
        assert ps.equivalent(a, b, ("n",), given="k >= n")
        values = ps.equivalent(a, b, ("n",), given="k % 4 == 3 and k > 0").values
        assert dict(values) == {"n": 4, "k": 3}

    def test_one_that_nothing_satisfies_is_an_error(self, a, b):
        assert "k < n < k" in refused("no_valid_length", a, b, ("n",), given="k < n < k")

    def test_an_unknown_name_is_an_error(self, a, b):
        assert "the names are n, k" in refused("invalid_argument", a, b, ("n",), given="j > 0")

    def test_it_must_be_text(self, a, b):
        with pytest.raises(TypeError, match="given must be text"):
            ps.equivalent(a, b, ("n",), given=True)

    def test_a_verdict_survives_a_pickle(self, a, b):
        verdict = ps.equivalent(a, b, ("n",), given="k + 1 > 2")
        back = pickle.loads(pickle.dumps(verdict))
        assert (back, repr(back)) == (verdict, repr(verdict))
        assert (back.values, back.reason) == (verdict.values, verdict.reason)


def test_an_op_may_stand_against_a_function():
    assert ps.equivalent(ps.torch.Narrow(0, 1, 2), lambda x: x[1:3], ("n",), given="n >= 3")
    assert ps.equivalent(lambda x: x[1:3], ps.torch.Narrow(0, 1, 2), ("n",)).counterexample == (1,)
    assert ps.equivalent(ps.tf.Split(2), lambda x: np.split(x, 2), ("n", 3))
    assert ps.equivalent([ps.index[:1], ps.index[1:]], lambda x: np.split(x, [1]), ("n",))
    with pytest.raises(TypeError, match="an op takes one array"):
        ps.equivalent(ps.index[:], head_of_first, ("n",), ("m",))


def test_a_branch_on_a_name_needs_given_to_decide_it():
    def branching(x):
        return x if x.shape[0] > 1 else x[::-1]

    assert "n > 1 cannot be decided" in refused("unknown_value", branching, same, ("n",))
    assert ps.equivalent(branching, same, ("n",), given="n >= 2")
    assert ps.equivalent(branching, same, ("n",), given="n < 2")


def catching(action):
    def function(x):
        try:
            return action(x)
        except (ValueError, TypeError):
            return x

    return function


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (lambda x, *, k: x[k:] if isinstance(k, int) else x, same),
        (lambda x: x if np.issubdtype(x.dtype, np.floating) else x[::-1], same),
        (lambda x: np.concatenate([x, np.zeros(2)]), lambda x: np.pad(x, (0, 2))),
        (lambda x: x[: 9 * np.dtype(x.dtype).itemsize], lambda x: x[:72]),
        (catching(lambda x: x[: len(x) // 2]), same),
        (catching(lambda x: x.reshape(-1, 2)), lambda x: x.reshape(-1, 2)),
    ],
)
def test_a_function_that_tells_stand_ins_from_arrays_is_not_proved(a, b):
    assert not ps.equivalent(a, b, ("n",))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_is_not_taken_for_a_plain_array():
    with pytest.raises(TypeError, match="is a matrix"):
        ps.equivalent(lambda x: np.concatenate([x, np.matrix([[1]])])[0], same, ("n", 1))


def test_a_function_may_pass_its_dtype_on():
    def appended(x):
        return np.concatenate([x, np.zeros(2, x.dtype)]).astype(x.dtype)

    assert ps.equivalent(appended, lambda x: np.pad(x, (0, 2)), ("n",))


def test_a_huge_fill_may_be_cast():
    def padded(x):
        return np.pad(x, 1, constant_values=1e30).astype("f8").astype("i8")

    assert ps.equivalent(lambda x: padded(x)[::-1], lambda x: padded(x[::-1]), ("n",))


def test_a_comparison_that_was_caught_is_still_an_error():
    refused("unknown_value", catching(lambda x: x[1:] if x.shape[0] > 99 else x), same, ("n",))


def test_a_function_may_ask_questions_of_its_own():
    def asking(x):
        (length,) = ps.index[1:].shape(x.shape)
        assert ps.index[:].requires(x.shape) == ()
        assert ps.equivalent(ps.index[::-1].then(ps.index[::-1]), same, x.shape)
        assert ps.fuse(np.flip).shape(x.shape)[0] == x.shape[0]
        return x[::-1][:length]

    assert ps.equivalent(asking, ps.index[:0:-1], ("n",))


def test_what_cannot_be_proved_is_undecidable():
    """The sides are the same, since no two cubes add up to a third."""
    given = "a > 0 and b > 0 and n > 0"
    with pytest.raises(ps.SliceError) as caught:
        ps.equivalent(
            lambda x, *, a, b, n: x[: np.minimum(abs(a**3 + b**3 - n**3), 1)],
            lambda x: x[:1],
            ("n",),
            given=given,
        )
    assert caught.value.code == "undecidable"


def test_a_counterexample_is_inside_given_however_far_that_is():
    verdict = ps.equivalent(lambda x: x[: 2**62], same, ("n",))
    assert verdict.counterexample == (2**62 + 1,)
    assert ps.equivalent(lambda x: x[: 2**62], same, ("n",), given="n <= 2**62")


def test_concrete_shapes_need_no_solver_and_no_memory():
    script = """if True:
        import sys
        sys.modules["z3"] = None
        import pyslice as ps
        from tests.proofs.model_rules import phases, to_depth
        for order in (["00", "01", "10", "11"], ["00", "10", "01", "11"]):
            sides = lambda x: to_depth(x, 2), lambda x: phases(x, *order)
            print(ps.equivalent(*sides, (1000, 300, 10**4, 10**4)).reason)
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert run.stdout.splitlines() == [
        "None",
        "at [0, 300, 0, 0] of the result, a has x[0, 0, 0, 1] and b has x[0, 0, 1, 0]",
    ], run.stderr


@pytest.mark.parametrize(
    ("function", "names", "conditions"),
    [
        (
            lambda x, *, k: to_depth(x, 2),
            "bchw",
            ["h % 2 == 0 and w % 2 == 0 or b * c * h * w == 0"],
        ),
        (lambda x, *, k: heads(x, k), "bsd", ["k >= 1", "d % k == 0 or b * s == 0"]),
        (lambda x, *, k: x.reshape(-1, k), "n", ["k >= 1", "n % k == 0"]),
        (lambda x, *, k: windows(x[None, ..., None], 3), "hw", None),
        (lambda x, *, k: np.pad(x[k:], 2, "reflect"), "n", ["n >= 1", "k < n"]),
        (lambda x, *, k: x.reshape(x.shape[1], k), "nm", None),
    ],
)
def test_conditions_are_readable_and_exact(function, names, conditions):
    fused = ps.fuse(function)
    found, shape = fused.requires(tuple(names)), fused.shape(tuple(names))
    assert conditions is None or list(found) == conditions
    for *lengths, k in itertools.product(*[range(5)] * len(names), range(-2, 4)):
        values = dict(zip(names, lengths, strict=True), k=k)
        try:
            expected = function(np.empty(lengths), k=k).shape
        except (ValueError, ZeroDivisionError):
            expected = None
        assert all(eval(each, {}, values) for each in found) == (expected is not None), values
        assert expected is None or expected == tuple(eval(str(dim), {}, values) for dim in shape)


@pytest.mark.parametrize("shape", [("n", "m"), (2, 3)])
@pytest.mark.parametrize(
    "side", [lambda x: x.transpose(0, 2, 1), lambda x: np.flip(x, 2), lambda x: x[: x.shape[2]]]
)
def test_a_wrong_rank_is_an_error_and_no_empty_proof(side, shape):
    with pytest.raises((ValueError, IndexError)):
        side(np.zeros((2, 3)))
    with pytest.raises((ValueError, IndexError)):
        ps.equivalent(side, side, shape)


def test_a_stand_in_takes_the_branch_of_an_ndarray():
    def flipped(x):
        return x[::-1] if isinstance(x, np.ndarray) else x

    assert ps.equivalent(flipped, np.flipud, ("n",))
