import numpy as np

from tests.differential.frameworks import (
    as_source,
    assigned_value,
    describe,
    eagerly,
    one_by_one,
    output_gradient,
)
from tests.support.arrays import as_list, numbered

VERSION = np.__version__
FUNCTIONS = {
    "Split": np.split,
    "ArraySplit": np.array_split,
    "Squeeze": np.squeeze,
    "ExpandDims": np.expand_dims,
    "Flip": np.flip,
}


def run(case, x):
    args = {k: tuple(v) if isinstance(v, list) else v for k, v in case["args"].items()}
    if case["op"] == "Index":
        return eval(f"x[{args['index']}]")  # The tests wrote this text themselves.
    return FUNCTIONS[case["op"]](x, **args)


def positions(case):
    return run(case, numbered(case["shape"], first=0).astype(np.intp))


def gradient(case):
    dx = np.zeros(case["shape"], np.float32)
    for piece, taken in enumerate(as_list(positions(case))):
        np.add.at(dx.reshape(-1), taken, output_gradient(taken.shape, piece))
    return describe(dx)


def assignment(case):
    if "Split" in case["op"]:
        return None
    x, taken = numbered(case["shape"]), positions(case)
    x.reshape(-1)[taken] = assigned_value(taken.shape)
    return describe(x)


answers = one_by_one(
    value=lambda case: describe(run(case, numbered(case["shape"]))),
    gradient=gradient,
    assignment=assignment,
    source=as_source(np=np),
)
chain_answers = one_by_one(value=eagerly(run), source=as_source(np=np))
