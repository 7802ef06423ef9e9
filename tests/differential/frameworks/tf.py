"""TensorFlow's kernels, run eagerly, and its shape functions, run on a graph."""

import numpy as np
import tensorflow as tf

from tests.differential.frameworks import (
    as_source,
    assigned_value,
    declared_lengths,
    describe,
    eagerly,
    narrowed,
    one_by_one,
    output_gradient,
    through,
)
from tests.support.arrays import as_list, numbered

VERSION = tf.__version__
TENSORS = {"begin", "end", "strides", "size", "size_splits", "axis"}


def arguments(case, unknown=()):
    op, args = case["op"], dict(case["args"])
    if op == "StridedSlice" and args.get("strides") is None:
        args["strides"] = [1] * len(args["begin"])
    if op == "SplitV":
        args["num_split"] = len(args["size_splits"])
    for name in TENSORS & set(args) if op not in {"Squeeze", "Unpack"} else ():
        wide = case["wide"] and not (name == "axis" and "Split" in op)
        array = np.array(args[name], np.int64 if wide else np.int32)
        hide = name in unknown
        args[name] = tf.compat.v1.placeholder(array.dtype, array.shape) if hide else array
    return args


def run(case, x, unknown=()):
    op = case["op"]
    if op == "Unpack" and case["args"]["num"] is None:
        return tf.unstack(x, axis=case["args"]["axis"])
    data = {"SplitV": "value", "Split": "value", "Unpack": "value", "ReverseV2": "tensor"}
    return getattr(tf.raw_ops, op)(**{data.get(op, "input"): x}, **arguments(case, unknown))


def tensor(case):
    return tf.constant(numbered(case["shape"]))


def gradient(case):
    x = tensor(case)
    with tf.GradientTape() as tape:
        tape.watch(x)
        pieces = as_list(run(case, x))
    if not pieces:
        return None
    dys = [tf.constant(output_gradient(y.shape, piece)) for piece, y in enumerate(pieces)]
    return describe(tape.gradient(pieces, x, dys))


def assignment(case, shape_of=list):
    if case["op"] != "StridedSlice":
        return None
    x = tensor(case)
    value = assigned_value(shape_of(list(run(case, x).shape)))
    return describe(tf.raw_ops.TensorStridedSliceUpdate(input=x, value=value, **arguments(case)))


def static(case):
    with tf.Graph().as_default():
        x = tf.compat.v1.placeholder(tf.float32, case["blur"]["shape"])
        pieces = as_list(run(case, x, case["blur"]["unknown"]))
        return [None if y.shape.rank is None else y.shape.as_list() for y in pieces]


def as_function(job):
    signature = [tf.TensorSpec(declared_lengths(job), tf.float32)]
    function = tf.function(lambda x: through(job["steps"], x, run), signature, autograph=False)
    return [describe(function(numbered(shape))) for shape in job["shapes"]]


answers = one_by_one(
    value=lambda case: describe(run(case, tensor(case))),
    gradient=gradient,
    assignment=assignment,
    broadcast=lambda case: assignment(case, narrowed),
    source=as_source(tf.constant, tf=tf),
    static=static,
)
chain_answers = one_by_one(
    value=eagerly(run, tf.constant), graph=as_function, source=as_source(tf.constant, tf=tf)
)
