"""Mistakes that mypy must find: under --strict, an ignore that is not needed is an error."""

import numpy as np
from numpy.typing import NDArray

import pyslice as ps

x = np.ones(4)
op, split = ps.tf.Slice([1], [2]), ps.tf.Split(2)

ps.strided_slise(x, [1], [2])  # type: ignore[attr-defined]
ps.tensorflow.Slice([1], [2])  # type: ignore[attr-defined]
ps.onnx.to_modle(op, (4,))  # type: ignore[attr-defined]
ps.testing.chek(None, ps.tf.Slice)  # type: ignore[attr-defined]
op.gradient(x, (4,))  # type: ignore[attr-defined]
split.then(op).gradient(x, (4,))  # type: ignore[attr-defined]
ps.index[1:].gradient(x, (4,))  # type: ignore[attr-defined]
print(op(x).shap)  # type: ignore[attr-defined]
print(split(x).shape)  # type: ignore[attr-defined]
print(op.plan((4,)).start)  # type: ignore[attr-defined]
print(op.explain((4,)).warning)  # type: ignore[attr-defined]
print(ps.equivalent(op, op, (4,)).counter_example)  # type: ignore[attr-defined]
print(ps.from_dict(op.to_dict())(x).shape)  # type: ignore[union-attr]

ps.slice(x, [1.5], [2])  # type: ignore[list-item]
ps.slice(x, [1], [2], order="K")  # type: ignore[call-overload]
ps.slice(x, [ps.UNKNOWN], [2])  # type: ignore[list-item]
ps.slice(x, [1], [2], out=[0, 0])  # type: ignore[call-overload]
ps.strided_slice(x, [1], [2], shrink_mask=1)  # type: ignore[call-overload]
ps.onnx.Slice([1], [2], step=[1])  # type: ignore[call-overload]
ps.onnx.Split(num_outputs=2, opset=ps.UNKNOWN)  # type: ignore[call-overload]
ps.index[[0, 1]]  # type: ignore[call-overload]
op.plan(("n",))  # type: ignore[arg-type]
op.to("onnx", (4,), mask=False)  # type: ignore[call-arg]


@ps.fuse
def halves(x: NDArray[np.float64], *, count: int = 2) -> list[NDArray[np.float64]]:
    return np.split(x, count)


halves.gradient(x, (4,))  # type: ignore[attr-defined]
halves.plan((4,)).grad(x)  # type: ignore[attr-defined]
print(halves(x).shape)  # type: ignore[attr-defined]
print(halves.plan((4,))(x)[0].shap)  # type: ignore[attr-defined]
halves(x, count=1.5)  # type: ignore[call-overload]
halves(x, out=[0, 0])  # type: ignore[type-var]
halves.plan((4,))(x, count=2)  # type: ignore[call-overload]
