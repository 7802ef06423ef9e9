"""These checks hold any input to a parser to one rule: it is cleanly refused, or read faithfully.

A pickle of ours is one call with plain data, so it is that data that is damaged. Damaged opcodes
would test the pickle module, which runs whatever it is told to.
"""

import ast
import contextlib
import functools
import json
import operator
import pickle
import warnings

import numpy as np

import pyslice as ps
from pyslice._notation.reading_ops import parse_op, parse_shape
from pyslice._pyslice import constructors
from pyslice._shapes.binding import ranges_of
from pyslice._terms.bound_text import NAMED_NUMBERS
from tests.fuzz.seeds import OPS, WORDS

REFUSALS = (ps.SliceError, TypeError)
OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
OPERATORS |= {ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod}
OPERATORS |= {ast.USub: operator.neg, ast.UAdd: operator.pos}
X = np.arange(120).reshape(4, 5, 6)
VALUES = [
    *(0, 1, -1, 2, -2, 3, 64, 129, 2**31, 2**62, 2**63 - 1, -(2**63), 2**64, 10**5000),
    *(None, True, 1.0, 0.5, float("nan"), "", "\0", "\ud800", "1:", b"1", [], (), {}, [[1]]),
    *([0] * 129, {1: 1}, {"ops": []}, *WORDS),
]


def or_refused(function, *args, refusals=REFUSALS):
    with contextlib.suppress(*refusals):
        return function(*args)
    return None


def check_round_trips(op):
    if op is None:
        return
    assert ps.from_dict(op.to_dict()) == op
    assert hash(pickle.loads(pickle.dumps(op))) == hash(op)
    if all(abs(number) < 2**512 for number in integers_in(op.to_dict())):
        assert ps.from_dict(json.loads(json.dumps(op.to_dict()))) == op
        assert parse_op(repr(op)) == op


def integers_in(tree):
    if isinstance(tree, dict | list | tuple):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from integers_in(branch)
    elif isinstance(tree, int):
        yield tree


def read_as_python(node):
    if isinstance(node, ast.Tuple):
        return tuple(read_as_python(entry) for entry in node.elts)
    if isinstance(node, ast.Slice):
        return slice(
            *(part and read_as_python(part) for part in (node.lower, node.upper, node.step))
        )
    if isinstance(node, ast.Name):
        return value_of_name(node.id)
    if isinstance(node, ast.BinOp):
        return OPERATORS[type(node.op)](read_as_python(node.left), read_as_python(node.right))
    if isinstance(node, ast.UnaryOp):
        return OPERATORS[type(node.op)](read_as_python(node.operand))
    if isinstance(node, ast.Call):
        return {"min": min, "max": max}[node.func.id](*map(read_as_python, node.args))
    return ast.literal_eval(node)


def value_of_name(name):
    # Python joins names that look alike, and has no meaning of its own for these words.
    if name in ("newaxis", "Ellipsis", *NAMED_NUMBERS) or not name.isascii():
        raise ValueError(name)
    return sum(name.encode()) % 7


def check_index(data):
    text = data.decode(errors="surrogateescape")
    op = or_refused(ps.numpy.Index, text, refusals=[ps.SliceError])
    check_round_trips(op)
    if op is None:
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            index = read_as_python(ast.parse(f"x[{text}]", mode="eval").body.slice)
        values = {name: value_of_name(name) for name in ranges_of(op)}
    except (SyntaxError, ValueError, ZeroDivisionError, RecursionError):
        return  # one of the spellings that only pyslice has, such as "?"
    op = op.bind(**values)
    expected = or_refused(X.__getitem__, index, refusals=[IndexError, OverflowError])
    result = or_refused(op, X, refusals=[ps.SliceError])
    if expected is None:
        assert result is None
    else:
        np.testing.assert_array_equal(result, expected, strict=True)


def check_op_text(data):
    check_round_trips(or_refused(parse_op, data.decode(errors="surrogateescape")))


def is_slow(op, shape):
    """Return whether a split may have millions of pieces, which is allowed but takes seconds."""
    numbers = [*integers_in(op.to_dict()), *integers_in(shape)]
    numbers += [dim.min for dim in shape if isinstance(dim, ps.Dim)]
    return op._is_split and any(number > 200 for number in numbers)


def check_questions(data):
    """Do what the command line does with an op and a shape that it has read.

    A character after the shape says how many times the op is repeated, as a chain.
    """
    op_text, _, shape_text = data.decode(errors="surrogateescape").partition("|")
    shape_text, _, repeats = shape_text.partition("|")
    op, shape = or_refused(parse_op, op_text), or_refused(parse_shape, shape_text)
    if op is None or shape is None or is_slow(op, shape):
        return
    if repeats and not op._is_split and op.to_dict()["version"] == 1:
        op = ps.Chain([op] * (ord(repeats[0]) % 33))
    ask = functools.partial(or_refused, refusals=[ps.SliceError])
    repr(ask(op.shape, shape))
    repr(ask(op.requires, shape))
    report = ask(op.explain, shape)
    assert report is None or (str(report) and report._repr_html_())
    dialect = list(constructors)[len(data) % len(constructors)]
    for rewritten in (ask(op.simplify, shape), ask(op.to, dialect, shape)):
        if rewritten is not None:
            verdict = ask(functools.partial(ps.equivalent, refusals=False), op, rewritten, shape)
            assert verdict is None or verdict, (rewritten, verdict)


def damage(tree, choices):
    """Return a copy of `tree` with one branch replaced, removed, repeated or wrapped."""
    choice = next(choices, 0)
    if choice % 16 == 15 or not isinstance(tree, dict | list | tuple) or not tree:
        if choice % 8 == 6 and type(tree) is int:
            return tree + next(choices, 0) - 128
        return [tree] if choice % 32 == 7 else VALUES[next(choices, 0) % len(VALUES)]
    items = list(tree.items() if isinstance(tree, dict) else enumerate(tree))
    place = next(choices, 0) % len(items)
    key, branch = items[place]
    if choice % 16 == 14:
        del items[place]
    elif choice % 16 == 13:
        items.append((WORDS[next(choices, 0) % len(WORDS)], branch))
    else:
        items[place] = (key, damage(branch, choices))
    return dict(items) if isinstance(tree, dict) else type(tree)(value for _, value in items)


def damage_a_seed(seeds, data, tree_of):
    seed = seeds[sum(data[:1]) % len(seeds)]
    tree = tree_of(seed)
    for start in range(1, min(len(data), 48), 12):
        tree = damage(tree, iter(data[start : start + 12]))
    return seed, tree


@functools.cache
def seed_ops():
    return [parse_op(text) for text in OPS]


@functools.cache
def picklable():
    dims = [ps.Dim(1, 9, optimals=(4,)), ps.Dim(0, None, name="n")]
    dims += ps.index[-7:5:2, ::-3].shape(("n", dims[0]))
    dims += ps.torch.TensorSplit(3).shape(("n",))[1]
    dims += [*ps.numpy.Index("-k:").shape((dims[1],)), dims[1] // 2 + 1]
    plans = [ps.index[1:, None, -1, ::-2].plan(X.shape), ps.index[None].then(ps.index[:0]).plan(())]
    return [*dims, *plans, *seed_ops()]


def check_dict(data):
    _, stored = damage_a_seed(seed_ops(), data, ps.Op.to_dict)
    check_round_trips(or_refused(ps.from_dict, stored))


def check_pickle(data):
    seed, payload = damage_a_seed(picklable(), data, lambda seed: seed.__reduce__()[1])
    loaded = or_refused(lambda: seed.__reduce__()[0](*payload), refusals=[ValueError, TypeError])
    if isinstance(loaded, ps.Op):
        check_round_trips(loaded)
        return
    assert pickle.loads(pickle.dumps(loaded)) == loaded
    repr(loaded)
    if loaded is not None and not isinstance(loaded, ps.Plan):
        repr(or_refused(ps.index[1::2].shape, (loaded,), refusals=[ps.SliceError]))


CHECKS = [check_index, check_op_text, check_questions, check_dict, check_pickle]


def check_input(data):
    if data:
        CHECKS[data[0] % len(CHECKS)](data[1:])
