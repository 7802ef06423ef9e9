"""Works out pyslice's answers to a case, and finds where a framework's differ from them."""

import itertools
import random

import numpy as np

import pyslice as ps
from tests.differential.frameworks import assigned_value, describe, narrowed, output_gradient
from tests.support.arrays import as_list, numbered
from tests.support.ops import as_dims, interval, make_op, shapes_of, within


def our_answer(case, aspect):
    """Return pyslice's answer. An aspect not named here is just another way to the value."""
    x = numbered(case["shape"])
    try:
        op = make_op(case)
        result = op(x, copy=True)
    except ps.SliceError as error:
        return {"refused": str(error), "code": error.code}
    if aspect == "shape":
        return {"result": [list(shape) for shape in shapes_of(op, case["shape"])]}
    if aspect == "strides":
        view = op(x)
        rows = zip(view.shape, view.strides, strict=True)
        return {"result": [step // x.itemsize for length, step in rows if length > 1 and view.size]}
    if aspect == "gradient":
        dys = [output_gradient(y.shape, piece) for piece, y in enumerate(as_list(result))]
        result = op.grad(dys if isinstance(result, list) else dys[0], x.shape, dtype=np.float32)
    elif aspect in ("assignment", "scatter"):
        result = op.update(x, assigned_value(result.shape))
    elif aspect == "broadcast":
        result = op.update(x, assigned_value(narrowed(result.shape)))
    elif aspect == "update_gradient":
        result = op.update_grad(output_gradient(x.shape), narrowed(result.shape))
    return {"result": describe(result)}


def our_static(case):
    """Return pyslice's inferred shapes. An unknown list keeps its length, as a tensor does."""
    blur, args = case["blur"], case["args"]
    hidden = {
        name: [ps.UNKNOWN] * len(args[name]) if isinstance(args[name], list) else ps.UNKNOWN
        for name in blur["unknown"]
    }
    shape = blur["shape"]
    if case["dialect"] == "openvino":  # It answers in ranges, whose open end is 2**63 - 1.
        shape = [ps.Dim(*interval(dim, unbounded=2**63 - 1)) for dim in shape]
    else:
        shape = as_dims(shape)
    try:
        return {"result": shapes_of(make_op(case, **hidden), shape)}
    except ps.SliceError as error:
        return {"refused": str(error), "code": error.code}


def other_results(case):
    """Yield the shapes of concrete runs that static inference could not tell from this case."""
    rng = random.Random(0)

    def length(dim, actual):
        low, high = interval(dim)
        return rng.choice([actual, low, rng.randint(low, min(high, low + 9)), min(high, 2**40)])

    def value(actual):
        if isinstance(actual, list):
            return [value(item) for item in actual]
        return rng.choice([actual, 0, 1, -1, rng.randint(-9, 9), 2**63 - 1])

    for _ in range(3000):
        shape = list(map(length, case["blur"]["shape"], case["shape"]))
        values = {name: value(case["args"][name]) for name in case["blur"]["unknown"]}
        try:
            yield shapes_of(make_op(case, **values), shape)
        except ps.SliceError:
            continue


def judge_static(case, theirs):
    """Return pyslice's inferred shapes and a verdict, which is None if all is well.

    "wrong" and "vaguer" describe pyslice's answer, and "unsound" describes the framework's.
    """
    ours = our_static(case)
    if "refused" in ours:
        if ours["code"] != "unknown_value":
            return ours, "wrong"
        return ours, "vaguer" if "result" in theirs else None  # The pieces cannot be counted.
    runs = [shapes_of(make_op(case), case["shape"]), *itertools.islice(other_results(case), 5)]
    if not all(within(run, ours["result"]) for run in runs):
        return ours, "wrong"
    if "result" not in theirs:
        return ours, "unsound"
    if within(ours["result"], theirs["result"]):
        return ours, None
    unsound = any(
        not within(run, theirs["result"]) for run in itertools.chain(runs, other_results(case))
    )
    return ours, "unsound" if unsound else "vaguer"


def agree(ours, theirs):
    if "refused" in ours:
        return "refused" in theirs
    return ours["result"] == theirs.get("result")


class Difference:
    """One aspect of one case, on which pyslice and the framework disagree."""

    def __init__(self, case, aspect, ours, theirs, verdict=None):
        self.case, self.aspect, self.ours, self.theirs = case, aspect, ours, theirs
        self.op, self.args, self.shape = case["op"], case["args"], case["shape"]
        self.verdict = verdict

    def __repr__(self):
        blur = f" as {self.case['blur']} ({self.verdict})" if self.verdict else ""
        return (
            f"{self.case['dialect']}.{self.op} {self.args} on {self.shape}: {self.aspect}{blur}\n"
            f"    pyslice:   {str(self.ours)[:300]}\n    framework: {str(self.theirs)[:300]}"
        )


def differences(case, answers):
    """Return the differences. If the values differ, the aspects that follow are left out."""
    ours = our_answer(case, "value")
    if not agree(ours, answers["value"]):
        found = [Difference(case, "value", ours, answers["value"])]
        # These take their own path through the framework, so they may well be right.
        aspects = {"shape", "folded", "view"} & set(answers) if "result" in ours else ()
    else:
        found, aspects = [], set(answers) - {"value"}
    for aspect in sorted(aspects):
        theirs = answers[aspect]
        if aspect == "static":
            ours, verdict = judge_static(case, theirs)
            found += [Difference(case, aspect, ours, theirs, verdict)] if verdict else []
        elif not agree(ours := our_answer(case, aspect), theirs):
            found.append(Difference(case, aspect, ours, theirs))
    return found
