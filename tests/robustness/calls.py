"""One call down each path of the binding, for the tests that repeat or disturb them all."""

import contextlib
import pickle

import numpy as np

import pyslice as ps
from pyslice._arrays.arithmetic import error_state
from tests.support.foreign import Wrapper

# Python shares small integers, so only a large one can show a leaked reference.
FAR = 10**12
X = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
OBJECTS = X.astype(object)
TINY, THOUSANDS = X * np.float32(1e-10), X * 1000  # NumPy casts both without a warning
OUT = np.zeros_like(X)
DY = X[1:, :, ::-2].copy()
DYS = [X[:, :1].copy(), X[:, 1:].copy()]
BUFFER, SUBCLASS = memoryview(X), X.view(type("Subclass", (np.ndarray,), {}))
LARGE = np.arange(2**15, dtype=np.int64)
BOUNDS = np.array([1, 0])
SLICE = ps.index[1:FAR, ..., ::-2]
MIRROR = ps.index[::-1]
SPLIT = ps.tf.SplitV([1, -1], axis=1)
BACKWARD_SPLIT = ps.numpy.Split([3, 1], axis=1)
CHAIN = SPLIT.then(SLICE)
PLAN = SLICE.plan(X.shape)
STORED = CHAIN.to_dict()

# RECAST has two passes. It returns a tuple, since Python 3.11 leaks if `list(items)` has no memory.
FUSED = ps.fuse(lambda x, *, k=1: SLICE(x).transpose(2, 0, 1).reshape(-1, 2)[k:].astype("f8"))
RECAST = ps.fuse(lambda x: tuple(SPLIT(x.astype("f2")[::-1].astype("f4"))))
REHEARSED = ps.fuse(lambda x: x.astype("f2")[1:])
CUT = ps.fuse(lambda x: x.T.reshape(x.shape).T[::2])
JOINED = ps.fuse(lambda x: np.pad(np.concatenate([x, DY[:1, :, :1].repeat(5, 2)]), 1))
JOINED_PLAN = JOINED.plan(X.shape)
MANY_STEPS = ps.fuse(lambda x: [x[k % 3, k % 4].T for k in range(30)])


def quietly_narrowed(x):
    with np.errstate(over="ignore"):
        return x.astype("f2")


WATCHED = [
    *(FAR, X, X.dtype, OBJECTS, OBJECTS.dtype, OBJECTS[1, 0, 0], OUT, DY, DYS, *DYS, BOUNDS),
    *(SLICE, type(SLICE), SPLIT, type(SPLIT), CHAIN, ps.Chain, PLAN, ps.Plan, STORED),
    *(FUSED, FUSED._plain, JOINED_PLAN, np.dtype(np.float16), error_state()),
    *(BUFFER, SUBCLASS, type(SUBCLASS)),
    *(ps.UNKNOWN, ps.SliceError, np.dtype(np.float64), None, True, False, Ellipsis),
]


class Exported:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


def refused(call):
    def run():
        with contextlib.suppress(ps.SliceError, TypeError):
            call()
            raise AssertionError("the call should have been refused")

    return run


def assigned(value):
    x = X.copy()
    SLICE.assign(x, value)
    return x


# These run in the extension alone.
NATIVE = {
    "view": lambda: SLICE(X),
    "copy": lambda: SLICE(X, copy=True, order="F"),
    "cached copy": lambda: MIRROR(LARGE, copy=True)[:9],
    "cast": lambda: SLICE(X, dtype=np.float64),
    "underflowing cast": lambda: SLICE(TINY, dtype=np.float16),
    "cast past the range": lambda: SLICE(THOUSANDS, dtype=np.int8),
    "objects": lambda: SLICE(OBJECTS, copy=True),
    "overlapping out": lambda: (x := X.copy(), ps.slice(x[::-1], [0] * 3, [-1] * 3, out=x)),
    "one call": lambda: ps.strided_slice(X, BOUNDS, [FAR, 2], end_mask=[0, 1], begin_mask=2**70),
    "plain masks": lambda: ps.strided_slice(X, [0, 1], [FAR, FAR], new_axis_mask=1),
    "split views": lambda: ps.split_v(X, (np.int64(1), 2)),
    "split copies": lambda: SPLIT(X, copy=True),
    "split into": lambda: SPLIT(X, out=[np.empty_like(dy) for dy in DYS]),
    "chain copies": lambda: CHAIN(X, copy=True),
    "gradient": lambda: SLICE.grad(DY, X.shape),
    "gradient as": lambda: PLAN.grad(DY, dtype=np.float64),
    "accumulate": lambda: PLAN.grad(DY, out=X.copy(), accumulate=True),
    "join": lambda: ps.split_v_grad([None, DYS[1]], np.array(X.shape), [1, 3], 1),
    "summed join": lambda: BACKWARD_SPLIT.grad(BACKWARD_SPLIT(X), X.shape),
    "assign": lambda: assigned(DY[0]),
    "assign cast": lambda: assigned(np.array(7)),
    "update": lambda: SLICE.update(X, DY[0]),
    "update cast": lambda: PLAN.update(X, DY.astype(np.float64), out=np.empty_like(X)),
    "update objects": lambda: SLICE.update(OBJECTS, OBJECTS[0, 0, :1]),
    "update in place": lambda: SLICE.update(x := X.copy(), x[:2, :, :3], out=x),
    "update through a copy": lambda: SLICE.update(X, DY, out=np.empty(X.shape, np.float64)),
    "update gradient": lambda: PLAN.update_grad(X, DY.shape),
    "fused": lambda: FUSED(X, k=-FAR),
    "fused into": lambda: FUSED(X, k=2, out=np.empty((2, 10), "f8").T),
    "fused casts": lambda: RECAST(X),
    "fused rehearsal": lambda: REHEARSED(TINY),
    "fused cuts": lambda: CUT(X[:, :, ::-1]),
    "fused plan": lambda: JOINED_PLAN(X),
    "fused plan on a view": lambda: JOINED_PLAN(X[::-1], out=np.empty((7, 6, 6), "f4").T),
    "buffer view": lambda: SLICE(BUFFER, copy=False),
    "buffers split into": lambda: [
        *map(bytes, SPLIT(BUFFER, out=[memoryview(dy.copy()) for dy in DYS]))
    ],
    "buffers joined": lambda: SPLIT.grad([memoryview(DYS[0]), None], X.shape),
    "buffer assigned to": lambda: SLICE.assign(memoryview(X.copy()), memoryview(DY)),
    "buffer updated": lambda: SLICE.update(BUFFER, 7),
    "fused plan on a buffer": lambda: JOINED_PLAN(BUFFER),
    "subclass copies": lambda: CHAIN(SUBCLASS, copy=True),
    "subclass updated": lambda: SLICE.update(SUBCLASS, DY),
    "subclass gradients": lambda: SLICE.update_grad(SUBCLASS, DY.shape),
    "construct": lambda: dict(ps.onnx.Slice([1, ps.UNKNOWN], range(2), steps=[FAR, 1]).args),
    "construct masks": lambda: hash(
        ps.openvino.StridedSlice([0], [FAR], end_mask=5, begin_mask=[1])
    ),
    "plain index": lambda: ps.index[FAR:, None, ..., 1],
    "then": lambda: SLICE.then(CHAIN).ops,
    "shapes": lambda: CHAIN.shape((FAR, 4, FAR)),
    "plans": lambda: [plan.layout([FAR, 5, 1], FAR) for plan in CHAIN.plan(X.shape)],
    "bad step": refused(lambda: ps.strided_slice(X, BOUNDS, [FAR, 1], [1, 0])),
    "bad type": refused(lambda: ps.tf.StridedSlice(BOUNDS, [FAR, X.dtype])),
    "bad keyword": refused(lambda: SLICE(X, into=OUT)),
    "bad out": refused(lambda: SLICE(X, out=OUT, dtype=X.dtype)),
    "bad piece": refused(lambda: SPLIT.then(ps.torch.Select(1, 2))(X, copy=True)),
    "bad gradient": refused(lambda: SPLIT.grad(DYS[::-1], X.shape, out=OUT)),
    "bad value": refused(lambda: PLAN.assign(OUT, X)),
    "bad update": refused(lambda: SLICE.update(X, X, out=OUT)),
    "bad value shape": refused(lambda: SLICE.update_grad(X, (FAR,))),
    "bad chain": refused(lambda: CHAIN.then(SPLIT)),
    "unknown value": refused(lambda: ps.slice(X, [ps.UNKNOWN] * 3, [1] * 3)),
}

# These pass through the package's Python on their way to the core.
LAYERED = {
    "index": lambda: ps.index[np.int64(FAR) :, None, ...],
    "rehearsed cast": lambda: MIRROR(LARGE / 7, out=np.empty(LARGE.shape, np.float32))[:9],
    "stored": lambda: ps.from_dict(STORED),
    "pickled": lambda: pickle.loads(pickle.dumps(PLAN)),
    "dlpack": lambda: [SLICE(Exported(X)), MIRROR(Exported(X), copy=False)],
    "array method": lambda: SLICE.assign(Wrapper(X.copy()), Wrapper(DY)),
    "bad destination": refused(lambda: SPLIT(BUFFER, out=[memoryview(DYS[0]), [FAR]])),
    "list": lambda: ps.index[::-1]([1, 2, 3]),
    "list of wider and wider numbers": lambda: ps.index[::-1]([[True, 1000], (0.5, 2.5)]),
    "update by a scalar": lambda: SLICE.update(X, 7),
    "summed update gradient": lambda: SLICE.update_grad(X, (3,)),
    "fused joins": lambda: JOINED(X),
    "fused steps": lambda: MANY_STEPS(X),
    "fused objects": lambda: JOINED(OBJECTS),
    "fused overlap": lambda: ps.fuse(MIRROR)(x := X.copy(), out=x),
    "fused errstate": lambda: ps.fuse(quietly_narrowed)(THOUSANDS * 9),
    "new fused plan": lambda: ps.fuse(lambda x: SLICE.update(x, FAR)).plan(X.shape)(X),
    "bad fused call": refused(lambda: ps.fuse(lambda x: x[1:] + FAR)(X)),
    "bad fused argument": refused(lambda: ps.fuse(lambda x: x.reshape(FAR))(X)),
    "bad fused out": refused(lambda: RECAST(X, out=[DYS[0], OUT])),
    "named dims": lambda: str(CHAIN.shape(("n", ps.Dim(2, FAR), None))),
    "requires": lambda: str(CHAIN.requires(("a", "b", "c"))),
    "simplify": lambda: SLICE.then(SLICE).simplify(("n", 4, None)),
    "equivalent": lambda: ps.equivalent(SLICE, ps.index[1:, :, ::2], ("n", 4, "m")).counterexample,
    "translate": lambda: SLICE.to("torch", ("n", 4, None)),
    "explain": lambda: str(SLICE.explain(X.shape)),
    "expressions": lambda: ps.onnx.Slice(["k"], [FAR]).bind(k=1)(X),
    "packed expressions": lambda: ps.nd4j.Slice.from_iargs(["k", FAR]),
    "formulas": lambda: str(ps.index["k:"].then(ps.tf.SplitV(["k", -1])).shape(("n", FAR))),
    "unbound": refused(lambda: ps.index["k:"](X)),
    "bad text": refused(lambda: ps.index["1:2:x"]),
    "bad dims": refused(lambda: SPLIT.shape(("n", ps.Dim(0, 0)))),
}

CALLS = NATIVE | LAYERED
