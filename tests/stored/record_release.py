"""Records every kind of thing that pyslice 0.1.0 could pickle. Never rewrite its files.

It was run with commit 27d23ed. Beside most objects it stores the steps that made them, as plain
data, so that a test can work out with brute force what each must mean.
"""

import contextlib
import gzip
import pickle
import sys
from pathlib import Path

import numpy as np

import pyslice as ps
from tests.support import small_ops

X = np.arange(24.0).reshape(4, 6)
RANGES = [(0, None, (), None), (2, 9, (3, 8), None), (4, 4, (), None), (1, None, (5,), "n")]
RANGES += [(0, 2**63 - 1, (), "n"), (0, 7, (), "past + 1"), (0, None, (), "max")]
ARITHMETIC = ["a + b", "a - b", "2 * n + 1", "-a", "a * b", "(n + 1) // 2", "n % 3", "n // b"]
ARITHMETIC += ["(a + n) % b", "a * a - n", "7 - n"]
LIMITS = {"a": (0, None), "b": (0, 3), "n": (1, 2**40)}
COMPUTED = ["1:", "::-2", "-2:", "a:", "-a:", ":n // b", "a:a + b", "min(a, b)::3"]
FUNCTIONS = ["tf.from_node", "torch.from_node", "onnx.from_node", "onnx.from_model", "onnx.audit"]
FUNCTIONS += ["onnx.to_model", "onnx.to_nodes", "Op.native", "Op.plan", "Op.shape", "Plan.grad"]
FUNCTIONS += ["Dim.at", "Explanation.to_dict", "testing.Case.check", "slice", "UNKNOWN"]
MODEL = """
    <ir_version: 8, opset_import: ["": 18]>
    graph (float[a] x, float[n] y) => (float[?] rest, float[?] head, float[?] one, float[?] two) {
        first = Constant <value = int64[1] {1}> ()
        zero = Constant <value = int64[1] {0}> ()
        length = Shape (y)
        both = Concat <axis = 0> (x, y)
        rest = Slice (both, first, length)
        head = Slice (x, zero, first)
        one, two = Split <num_outputs = 2> (both)
    }
"""


def steps_of(op):
    return [(each.dialect, each.name, each.to_dict()["args"]) for each in op.ops]


def one_axis_ops():
    for ops in (small_ops.slices(), small_ops.splits()):
        for of_dialect in ops.values():
            yield from of_dialect
    yield ps.numpy.Squeeze().then(ps.index[::2])  # which needs a length other than 1
    yield ps.torch.Chunk(2).then(ps.tf.Slice([2], [-1]))  # which needs exactly two chunks


def dims_given_by(op, length):
    """Yield the piece, the axis and the dim for each dim that the op gives on one axis."""
    try:
        shapes = op.shape((length,))
    except ps.SliceError:
        return
    for piece, shape in enumerate(shapes if isinstance(shapes, list) else [shapes]):
        for axis, dim in enumerate(shape or ()):
            if isinstance(dim, ps.Dim):
                yield piece, axis, dim


def kind_of(dim):
    """Return what sets the stored stages of a dim apart: their modes, and their numbers' signs."""
    return tuple(
        (stage[0], *np.sign(stage[2:7]).tolist(), *stage[7:]) for stage in dim.__reduce__()[1][5]
    )


def functions_of_one_name():
    """Return a dim for each kind of stage, and some that went through several stages."""
    bounded = ps.Dim(1, 11, optimals=[4, 9], name="n")
    found = {}
    for op in one_axis_ops():
        for piece, axis, dim in dims_given_by(op, "n"):
            found.setdefault(kind_of(dim), (op, "n", piece, axis, dim))
    records = list(found.values())
    for number, (op, *_) in enumerate(found.values()):
        if number % 4 == 0:
            chain = ps.index[1:].then(op).then(ps.index[..., ::-2])
            records += [(chain, bounded, *each) for each in dims_given_by(chain, bounded)]
    return [(steps_of(op), given == bounded, *rest) for op, given, *rest in records]


def lengths():
    names = {name: ps.Dim(*limits, name=name) for name, limits in LIMITS.items()}
    sums = {text: eval(text, dict(names)) for text in ARITHMETIC}
    computed = [
        (index, length, dim)
        for index in COMPUTED
        for length in ("n", "a + b", "2 * n + 1")
        for *_, dim in dims_given_by(ps.numpy.Index(index), eval(length, dict(names)))
    ]
    return {
        "ranges": [ps.Dim(a, b, optimals=best, name=name) for a, b, best, name in RANGES],
        "unnamed": ps.index[1::2].shape((ps.Dim(2, 9, optimals=[3, 8]),))[0],
        "one_name": functions_of_one_name(),
        "arithmetic": sums,
        "computed": computed,
        "stage_then_sum": ps.tf.Split(3).shape((names["n"],))[0][0] + names["b"],
        "sum_then_stage": ps.tf.Split(3).shape((sums["a + b"],))[0][0],
    }


def ops():
    """Return an op of each class, with a shape that it accepts and its plans there."""
    found = []
    for dialect in small_ops.DIALECTS:
        for constructor in vars(getattr(ps, dialect)).values():
            if isinstance(constructor, type):
                cases = ps.testing.cases(constructor, cases=20, max_rank=3)
                case = next(each for each in cases[::-1] if 0 < np.prod(each.shape) < 500)
                op = case.op
                found.append((steps_of(op), constructor, op, case.shape, op.plan(case.shape)))
    return found


def answers():
    n = ps.Dim(1, 9, optimals=[4], name="n")
    flip = ps.onnx.Slice([-9], [-20], [0], [-1])
    errors = []
    for refused in (lambda: ps.index[9](X), lambda: ps.index["k:"](X), lambda: ps.Dim(2, 1)):
        try:
            refused()
        except ps.SliceError as error:
            errors.append(error)
    return {
        "verdicts": [
            ps.equivalent(ps.index[:3], ps.index[0:3], (n,)),
            ps.equivalent(ps.index[:3], ps.index[:4], (n,)),
            ps.equivalent(ps.index[":k"], ps.index[":k + 1"], (n,)),
        ],
        "explanations": [
            flip.explain((5,)),
            flip.explain(np.array([5])),
            ps.index[1:].explain((n + 1, None)),
            ps.index[1:].explain((5,), expected=(3,)),
            ps.index[7].explain((5,)),
        ],
        "comparison": flip.compare((5,)),
        "warnings": flip.explain((5,)).warnings,
        "errors": errors,
        "translated": ps.index[-2::-2, 0].to("torch", ("n", 6)),
        "emptied_plan": ps.index[None].then(ps.index[:0]).plan(X.shape),
        "methods": [ps.index[1:].native, ps.index[1:].update, ps.index[1:].plan(X.shape).grad],
        "classes": [type(flip.compare((5,))), type(flip.explain((5,)).warnings[0])],
    }


def by_name():
    names = [*FUNCTIONS, *ps.__all__, *(f"testing.{name}" for name in ps.testing.__all__)]
    found = {}
    for name in names:
        with contextlib.suppress(pickle.PicklingError):
            found[name] = pickle.dumps(eval(f"ps.{name}"), 2)
    return found


def kit():
    def kernel(x, begin, size):
        if x.ndim == 3:
            raise ValueError("rank 3")
        return x[tuple(slice(b, None) for b in begin)]

    given = ps.testing.case(ps.tf.Slice([1, 2], [2, 3]), X.shape, "float64")
    options = {"cases": 8, "min_rank": 1, "max_rank": 3, "extra": [given]}
    try:
        ps.testing.check(kernel, ps.tf.Slice, **options)
    except ps.testing.CheckError as error:
        failed = error
    known = ps.testing.check(kernel, ps.tf.Slice, known_failures=lambda case: True, **options)
    return {
        "given": given,
        "error": failed,
        "group": failed.report.groups[0],
        "failure": next(each for each in failed.report.failures if each.case == given),
        "known": known,
    }


def model_records():
    import onnx

    records = ps.onnx.from_model(onnx.parser.parse_model(MODEL), dims={"a": (0, 5)})
    return records, [(each.op, each.input_shape) for each in records]


def dask_arrays():
    import dask.array as da

    x, op = da.from_array(X, chunks=(3, 4)), ps.index[1:, ::-2]
    return {
        "slice": op(x, dtype="float32"),
        "empty": ps.index[:0](x),
        "piece": ps.tf.Split(2, 1)(x)[1],
        "grad": op.grad(op(x), X.shape),
        "update": op.update(x, -1),
        "scalar": ps.index[None](x.sum()),
    }


def write(folder):
    def store(name, value):
        content = gzip.compress(pickle.dumps(value, 4), mtime=0)
        (folder / f"{name}.pickle.gz").write_bytes(content)

    store("lengths", lengths())
    store("op_classes", ops())
    store("answers", answers())
    store("by_name", by_name())
    store("kit", kit())
    records, shapes = model_records()
    store("model_records", records)
    store("model_shapes", shapes)
    # This comes last, since importing Dask makes the pickles of exceptions depend on tblib.
    store("dask", dask_arrays())


if __name__ == "__main__":
    write(Path(sys.argv[1]))
