"""Records what a release stores, for every later one to open.

Commit c9c7820 wrote version_1/. Record a new format in a new folder; never rewrite an old one.
"""

import contextlib
import gzip
import io
import json
import pickle
import sys
from pathlib import Path

import pyslice as ps
from pyslice._cli import main

FOLDER = Path(__file__).with_name("version_1")
DIALECTS = ["numpy", "tf", "nd4j", "migraphx", "paddle", "onnx", "onnxruntime", "torch", "jax"]
DIALECTS += ["tflite", "openvino"]
DRAWN = {"cases": 15, "seed": 1, "refusals": True}
VECTOR_FILES = ["tf.StridedSlice.jsonl", "onnx.Split.jsonl", "onnx.Slice.h", "torch.Chunk.h"]


def read(name, folder=FOLDER):
    return gzip.decompress((folder / f"{name}.gz").read_bytes())


def constructors():
    members = (getattr(getattr(ps, d), name) for d in DIALECTS for name in getattr(ps, d).__all__)
    return {f"{op.dialect}.{op.name}": op for op in members if isinstance(op, type)}


def derived_dims():
    """Each dim, with the op, the shape and the piece that it came from."""
    ops = [ps.index[5:], ps.index[-3::-2], ps.onnx.Slice([-4], [-99], [0], [-1])]
    ops += [ps.tf.Slice([2], [-1]), ps.index[1:].then(ps.tflite.StridedSlice([1], [-1], [2]))]
    ops += [ps.tf.Split(3), ps.numpy.ArraySplit(3), ps.onnx.Split(num_outputs=3)]
    ops += [ps.tf.SplitV([2, -1]), ps.numpy.Split([2, -2]), ps.torch.Chunk(2)]
    shape = (ps.Dim(2, 40, optimals=[12], name="n"),)
    for op in ops:
        shapes = op.shape(shape)
        for piece, (dim,) in enumerate(shapes if isinstance(shapes, list) else [shapes]):
            if isinstance(dim, ps.Dim):
                yield op, shape, piece, dim


def by_name():
    """What a pickle holds only the name of."""
    named = [getattr(ps, name) for name in ps.__all__ if name != "index"]
    named += [getattr(ps.testing, name) for name in ps.testing.__all__]
    return [*named, ps.slice, ps.tf.from_node, ps.onnx.from_node, ps.onnx.to_model]


def vectors(file_name):
    op, _, suffix = file_name.rpartition(".")
    flags = ["--cases", "20", "--refusals", "--max-rank", "2", "--quiet"]
    with contextlib.redirect_stdout(io.StringIO()) as output:
        main(["vectors", op, *flags, "--format", "c" if suffix == "h" else suffix])
    return output.getvalue()


def write(folder):
    drawn = {name: ps.testing.cases(op, **DRAWN) for name, op in constructors().items()}
    valid = [case for cases in drawn.values() for case in cases[:4]]
    ops = [case.op for case in valid]
    ops += [ps.onnx.Slice([ps.UNKNOWN], ps.UNKNOWN), ps.index[1:].then(ps.tf.Split(2))]
    explanation = ps.onnx.Slice([-9], [-20], [0], [-1]).explain((5,))
    pickled = {
        "ops": ops,
        "plans": [(case.op, case.shape, case.op.plan(case.shape)) for case in valid],
        "dims": list(derived_dims()),
        "cases": drawn,
        "verdicts": [ps.equivalent(ps.index[:3], b, ("n",)) for b in (ps.index[0:3], ps.index[:4])],
        "warnings": (explanation, explanation.warnings),
        "index": ps.index,
        "by_name": by_name(),
    }
    files = {
        "ops.json": json.dumps([op.to_dict() for op in ops]).encode(),
        "ids.json": json.dumps({k: [case.id for case in v] for k, v in drawn.items()}).encode(),
        **{f"{name}.pickle": pickle.dumps(value, 4) for name, value in pickled.items()},
        **{name: vectors(name).encode() for name in VECTOR_FILES},
    }
    for name, content in files.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
