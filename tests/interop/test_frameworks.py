"""Tensors of PyTorch, JAX, TensorFlow and Paddle."""

import gc
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import pyslice as ps
from tests.interop.cases import cases
from tests.support import needs
from tests.support.arrays import numbered
from tests.support.compare import assert_same, refused

pytestmark = pytest.mark.external
WHOLE, TAIL = ps.index[...], ps.index[1:]
DTYPES = ["bool", "int8", "uint16", "float16", "float32", "complex64", "bfloat16"]
DTYPES += ["float8_e4m3fn", "float8_e5m2"]


@pytest.fixture
def torch():
    return needs.module("torch")


@pytest.fixture
def jax():
    return needs.module("jax")


@pytest.fixture
def tf():
    return needs.module("tensorflow")


def dtype_of(name):
    return np.dtype(getattr(needs.module("ml_dtypes"), name, name))


def to_torch(values):
    torch = needs.module("torch")
    wide = np.array(values, "c8" if values.dtype.kind == "c" else "f4")
    return torch.from_numpy(wide).to(getattr(torch, values.dtype.name))


MAKERS = {
    "torch": to_torch,
    "jax": lambda values: needs.module("jax").numpy.array(values),
    "tf": lambda values: needs.module("tensorflow").constant(values),
    "tf.Variable": lambda values: needs.module("tensorflow").Variable(values, trainable=False),
}


class OnlyDLPack:
    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack__(self, **options):
        return self.tensor.__dlpack__(**options)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("framework", MAKERS)
def test_tensors_go_in_without_a_copy(framework, dtype):
    for case in cases(25, longest=4):
        values = case.array(dtype_of(dtype))
        x = MAKERS[framework](values)
        views = case.listed(case.op(x, copy=False))
        assert_same(views, case.pieces(values), case)
        assert_same(case.listed(case.op(x, copy=True)), case.pieces(values), case)
        for view, again in zip(views, case.listed(case.op(x)), strict=True):
            assert np.shares_memory(view, again) == (view.size > 0), case
            assert view.flags.writeable == (framework == "torch")


@pytest.mark.parametrize("framework", MAKERS)
def test_tensors_as_gradients_values_and_index_arguments(framework):
    make = MAKERS[framework]
    for case in cases(25):
        dys = case.dys()
        found = case.op.grad(case.given([make(dy) for dy in dys]), case.shape)
        assert_same(found, case.gradient(dys), case)

    x = np.zeros((3, 2))
    TAIL.assign(x, make(np.array([1.5, 2], dtype_of("bfloat16"))))
    assert x.tolist() == [[0, 0], [1.5, 2], [1.5, 2]]

    def ints(values):
        return make(np.array(values, "i4"))

    assert ps.tf.Slice(ints([1, 0]), ints([-1, 1])) == ps.tf.Slice([1, 0], [-1, 1])
    assert ps.split_v(x, ints([1, 1]), axis=ints(1))[1].tolist() == x[:, 1:].tolist()
    assert TAIL.grad(x, ints([4, 2])).shape == (4, 2)
    with pytest.raises(TypeError, match="begin"):
        ps.tf.Slice(make(np.array([0.5], "f4")), [1])


@pytest.mark.parametrize("framework", MAKERS)
def test_a_view_outlives_its_tensor(framework):
    view = TAIL(MAKERS[framework](numbered((2**18,))))
    gc.collect()
    MAKERS[framework](np.zeros(2**18, "f4"))
    assert np.array_equal(view, numbered((2**18,))[1:])


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("framework", ["jax", "tf", "tf.Variable"])
def test_an_immutable_tensor_is_no_destination(framework, dtype):
    ones = np.ones(2, dtype_of(dtype))
    tensor = MAKERS[framework](np.zeros_like(ones))
    for call in (
        lambda: WHOLE(ones, out=tensor),
        lambda: WHOLE.grad(ones, (2,), out=tensor),
        lambda: WHOLE.assign(tensor, 1),
    ):
        with refused("not_writable", "immutable; pass a NumPy array"):
            call()
    assert np.asarray(tensor).tolist() == [0, 0]


@pytest.mark.parametrize("wrap", [lambda tensor: tensor, OnlyDLPack], ids=["torch", "dlpack"])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_torch_tensor_is_written_in_place(torch, dtype, wrap):
    tensor = torch.zeros(4, 3, dtype=getattr(torch, dtype)).T
    out, values = wrap(tensor), numbered((3, 4), dtype_of(dtype))
    assert ps.index[::-1](values, out=out) is out
    expected = to_torch(values).flip(0)
    assert torch.equal(tensor, expected)
    TAIL.assign(out, 7)
    expected[1:] = 7
    assert TAIL.grad(values[1:], (3, 4), out=out, accumulate=True) is out
    expected[1:] += to_torch(values[1:])
    assert torch.equal(tensor, expected)
    with refused("overlap"):
        WHOLE(values, out=wrap(tensor[0].expand(3, 4)))


@pytest.mark.parametrize(
    "dtype",
    ["bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"],
)
def test_small_floats_through_dlpack(jax, dtype):
    values = np.array([0.5, 3, -12, 96]).astype(dtype_of(dtype))
    for tensor in (to_torch(values), jax.numpy.array(values)):
        assert_same(ps.index[::-1](OnlyDLPack(tensor), copy=True), values[::-1])


def test_the_negative_and_conjugate_bits(torch):
    values = numbered((3,)) * np.complex64(1 + 2j)
    conjugate = torch.tensor(values).conj()
    assert conjugate.is_conj()
    assert conjugate.imag.is_neg()
    for x, expected in [(conjugate, values.conj()), (conjugate.imag, -values.imag)]:
        assert_same(TAIL(x), expected[1:])
        assert_same(WHOLE.grad(x, (3,)), expected)
        with refused("copy_required"):
            TAIL(x, copy=False)
        with refused("not_writable", "resolve_"):
            WHOLE(expected, out=x)


def test_a_tensor_that_requires_grad_is_only_read(torch):
    weight = torch.nn.Parameter(torch.ones(3))
    view = TAIL(weight, copy=False)
    assert (view.tolist(), view.flags.writeable) == ([1, 1], False)
    with refused("not_writable", match=r"pass x\.detach\(\)"):
        TAIL.assign(weight, 0)
    TAIL.assign(weight.detach(), 0)
    assert weight.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    "write",
    [
        lambda t: TAIL.assign(t, 5),
        lambda t: WHOLE([5, 5], out=t),
        lambda t: WHOLE(np.ma.ones(2), out=t),
        lambda t: WHOLE.grad([5, 5], (2,), out=t),
    ],
)
def test_autograd_notices_a_write(torch, write):
    saved = torch.ones(2)
    loss = (torch.ones(2, requires_grad=True) * saved).sum()
    write(saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        unversioned = torch.ones(2)
        write(unversioned)
    assert torch.equal(unversioned, saved)
    with refused("not_writable", "inference mode"):  # as PyTorch does
        write(unversioned)


def test_resizing_a_tensor_cannot_free_a_view(torch):
    x = torch.ones(3)
    view = TAIL(x)
    with pytest.raises(RuntimeError, match="not resizable"):
        x.resize_(10**6)
    assert view.tolist() == [1, 1]


def test_torch_tensors_that_are_no_arrays(torch):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        refusals = {
            "device meta": torch.ones(2, device="meta"),
            "to_dense": torch.ones(2).to_sparse(),
            "unbind": torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]),
            "dequantize": torch.quantize_per_tensor(torch.ones(2), 1, 0, torch.qint8),
            "torch.bits8, which NumPy lacks": torch.empty(2, dtype=torch.bits8),
        }
    for advice, x in refusals.items():
        with pytest.raises(TypeError, match=f"^x .*{advice}"):
            WHOLE(x)
    with pytest.raises(TypeError, match="x is a tensor whose memory cannot be read"):
        torch.vmap(WHOLE)(torch.ones(2, 2))


def test_a_torch_tensor_on_a_gpu_is_refused_with_advice(torch):
    class OnGPU(torch.Tensor):
        device = torch.device("cuda:0")

    with pytest.raises(TypeError, match=r"x is on the device cuda:0.*pass x\.cpu\(\)"):
        WHOLE(torch.ones(2).as_subclass(OnGPU))


def test_a_copy_is_safe_to_hand_to_torch(torch):
    flipped = torch.from_dlpack(ps.index[::-1](torch.arange(3), copy=True))
    assert flipped.tolist() == [2, 1, 0]


def test_traced_tensors_are_refused_with_advice(jax, tf):
    op, values = ps.index[::-2, None], numbered((3,))
    for trace in (jax.jit, tf.function):
        with pytest.raises(TypeError, match=r"has no values.*op\.native\(x\)"):
            trace(lambda x: op(x))(jax.numpy.array(values) if trace is jax.jit else tf.ones(3))
        advised = trace(lambda x: op.native(x))
        assert_same(np.asarray(advised(values)), values[::-2, None])


def test_tensorflow_strings_are_copied(tf):
    x = tf.constant(["a", "b"])
    assert TAIL(x).tolist() == [b"b"]
    with refused("copy_required"):
        TAIL(x, copy=False)


SHARDED = """
import jax, numpy as np, pyslice as ps
from jax.sharding import Mesh, NamedSharding, PartitionSpec
x = jax.device_put(np.arange(4), NamedSharding(Mesh(jax.devices("cpu"), "i"), PartitionSpec("i")))
print(len(x.devices()), ps.index[:0:-1](x))
try:
    ps.index[1:](x, copy=False)
except ps.SliceError as error:
    print(error.code)
"""


@pytest.mark.usefixtures("jax")
def test_a_sharded_jax_array_is_gathered():
    environment = os.environ | {"XLA_FLAGS": "--xla_force_host_platform_device_count=2"}
    output = subprocess.check_output([sys.executable, "-c", SHARDED], env=environment, text=True)
    assert output.splitlines() == ["2 [3 2 1]", "copy_required"]


PADDLE = """
import sys
sys.path.append(sys.argv[1])
import paddle, pyslice as ps
x = paddle.arange(4, dtype="float32").reshape([2, 2])
ps.index[0].assign(x, 9)
print(x.tolist(), ps.index[::-1](x.T, copy=False).tolist())
x.stop_gradient = False
print(ps.index[0](x).flags.writeable)
try:
    ps.index[0].assign(x, 1)
except ps.SliceError as error:
    print(error.code)
"""


def test_paddle_tensors():
    """In a process of its own, since Paddle may need an environment of its own."""
    python = needs.paddle_python()
    packages = Path(sys.modules["pyslice._pyslice"].__file__).parent.parent
    output = subprocess.check_output([python, "-c", PADDLE, packages], text=True)
    assert output.splitlines()[-3:] == [
        "[[9.0, 9.0], [2.0, 3.0]] [[9.0, 3.0], [9.0, 2.0]]",
        "False",
        "not_writable",
    ]


@pytest.mark.parametrize("kept_bytes", [0, 28])
def test_a_tensor_whose_storage_has_shrunk_is_refused(torch, kept_bytes):
    whole = torch.arange(8.0)
    tensors = whole, whole[4:], whole[1::3], whole.view(torch.bfloat16)
    whole.untyped_storage().resize_(kept_bytes)
    for x in tensors:
        for use in (TAIL, lambda x: TAIL.assign(x, 0), lambda x: TAIL.grad(x, (len(x) + 1,))):
            with pytest.raises(TypeError, match=f"its storage has {kept_bytes}"):
                use(x)


@pytest.mark.parametrize("transform", ["functionalize", "vmap", "grad"])
def test_a_tensor_inside_a_transform_is_refused(torch, transform):
    with pytest.raises(TypeError, match="memory cannot be read"):
        getattr(torch.func, transform)(TAIL)(torch.ones(2, 3))


@pytest.mark.filterwarnings("ignore")
def test_a_write_that_pytorch_would_follow_is_refused(torch):
    dual = torch.autograd.forward_ad
    with dual.dual_level():
        x = dual.make_dual(torch.ones(3), torch.ones(3))
        for target in (x, x[1:]):
            with refused("not_writable", "tangent"):
                TAIL.assign(target, 0)
        assert_same(TAIL(x), np.ones(2, "float32"))
    with refused("not_writable", "traced"):
        torch.jit.trace(lambda x: TAIL(torch.ones(4), out=x), torch.ones(3))


def test_an_exported_program_s_dim_is_a_name_and_stays_free(torch):
    seq = torch.export.Dim("seq", max=99)
    program = torch.export.export(torch.nn.ReLU(), (torch.ones(2, 6),), dynamic_shapes=[{1: seq}])
    shape = next(iter(program.graph.nodes)).meta["val"].shape
    name = str(shape[1])
    assert ps.index[0].shape(shape) == (name,)
    chain, x = ps.index[:, -1].to("onnx", shape), numbered((2, 9))
    assert_same(chain(x), x[:, -1])
    for needs_a_number in (
        lambda: TAIL.plan(shape),
        lambda: TAIL.grad(np.ones((1, 6)), shape),
        lambda: ps.index[: shape[1]],
        lambda: ps.tf.Slice([0], [shape[1]]),
        lambda: ps.Dim(0, shape[1]),
    ):
        with refused("unknown_value", name):
            needs_a_number()
    assert str(shape[1]) == name and not name.isdigit()
    dims = (seq, 2 * seq, torch.export.Dim("free", min=3), torch.export.Dim.AUTO)
    assert WHOLE.shape(dims) == (
        ps.Dim(0, 99, name="seq"),
        ps.Dim(0, 198, name="2*seq"),
        ps.Dim(3, None, name="free"),
        None,
    )


def test_jax_s_symbolic_dims_are_names(jax):
    shape = needs.module("jax.export").symbolic_shape("b, 2 * n, 3")
    assert ps.index[..., 1:].shape(shape) == ("b", "2*n", 2)


def test_jit_of_an_op_gets_the_message_for_a_tracer(jax):
    for function in (TAIL, TAIL.plan((3,)), TAIL.then(TAIL)):
        with pytest.raises(TypeError, match="JAX tracer"):
            jax.jit(function)(np.ones(3))


def test_tensorflow_s_composite_tensors_and_unknown_rank(tf):
    rows = tf.IndexedSlices(tf.ones((1, 2)), tf.constant([0]), tf.constant([3, 2]))
    for x in (tf.ragged.constant([[1], [2, 3]]), tf.sparse.from_dense([1, 0]), rows):
        with pytest.raises(TypeError, match=f"{type(x).__name__}, which is no dense array"):
            TAIL(x)
    assert TAIL.shape(tf.TensorShape(None)) is None
    assert TAIL.shape(tf.TensorShape([3, None])) == (2, None)


@pytest.mark.only_if(sys.platform == "linux", "reads affinities")
def test_workers_are_not_pinned_with_the_thread_that_openmp_binds(torch):
    program = """
import os
cores = os.sched_getaffinity(0)
import numpy as np, torch, pyslice as ps
assert len(os.sched_getaffinity(0)) == 1
before = set(os.listdir("/proc/self/task"))
ps.set_num_threads(2)
ps.index[::-1](np.ones(2**23), copy=True)
(worker,) = set(os.listdir("/proc/self/task")) - before
assert os.sched_getaffinity(int(worker)) == cores
"""
    binding = {"OMP_PROC_BIND": "close", "OMP_PLACES": "threads"}
    subprocess.run([sys.executable, "-c", program], env=os.environ | binding, check=True)
