"""`op.native` on PyTorch's tensors."""

import pytest

import pyslice as ps
from tests.native import checks
from tests.support import needs
from tests.support.arrays import as_list, numbered
from tests.support.compare import assert_same, refused

pytestmark = pytest.mark.external
ix = ps.index


@pytest.fixture
def torch():
    module = needs.module("torch")
    module.compiler.reset()
    return module


def module_of(torch, op):
    class Sliced(torch.nn.Module):
        def forward(self, x):
            return op.native(x)

    return Sliced()


def test_eager(torch):
    checks.check_eager("torch", 400, torch.tensor)


def test_autograd_and_the_meta_device(torch):
    for op, source in checks.drawn("torch autograd", 200):
        shape = source["shapes"][0]
        x = torch.tensor(numbered(shape), requires_grad=True)
        pieces = as_list(op.native(x))
        (sum((piece**2).sum() / 2 for piece in pieces) + 0 * x.sum()).backward()
        assert_same(x.grad.numpy(), checks.expected_gradient(source, shape), source)
        on_meta = as_list(op.native(torch.empty(shape, device="meta")))
        assert [(each.shape, each.is_meta) for each in on_meta] == [(p.shape, True) for p in pieces]


def test_a_view_stays_one_and_a_flip_copies_only_the_slice(torch):
    x = torch.zeros(1000)
    assert ps.tf.Slice([2], [5]).native(x).data_ptr() == x[2:].data_ptr()
    assert ix[3::-1].native(x).untyped_storage().nbytes() == 16


@pytest.mark.parametrize("dynamic", [False, True])
def test_compile_without_a_graph_break(torch, dynamic):
    for op, source in checks.drawn(f"torch compile {dynamic}", 20):
        torch.compiler.reset()
        compiled = torch.compile(op.native, fullgraph=True, dynamic=dynamic, backend="eager")
        for shape in source["shapes"]:
            checks.check_result(compiled(torch.tensor(numbered(shape))), source, shape)


def test_compiled_code_tells_ops_apart(torch):
    @torch.compile(fullgraph=True, backend="aot_eager")
    def both(first, second, x):
        return first.native(x), second.native(x)

    x = torch.arange(6.0)
    for a, b in [(1, 2), (2, 1), (3, 3)]:
        found = both(ix[a:], ix[b::-1], x)
        assert [each.tolist() for each in found] == [x.tolist()[a:], x.tolist()[b::-1]]


def test_compile_falls_back_on_fixed_lengths(torch):
    """PyTorch has no form of this that is right on every length."""
    op = ps.onnx.Slice([-4], [-99], [0], [-1])
    compiled = torch.compile(op.native, fullgraph=True, dynamic=True, backend="eager")
    assert [compiled(torch.arange(n)).tolist() for n in (6, 2, 5)] == [[2, 1, 0], [0], [1, 0]]


def test_compiled_code_refuses_what_the_op_refuses(torch):
    compiled = torch.compile(ps.tf.Slice([1], [4]).native, dynamic=True, backend="eager")
    assert compiled(torch.arange(9)).tolist() == [1, 2, 3, 4]
    with pytest.raises((ps.SliceError, RuntimeError)):
        compiled(torch.arange(3))


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("op", "right"),
    [
        (
            ps.tf.StridedSlice([0, 1], [0, 0], [-2, 1], begin_mask=1, end_mask=3),
            lambda x: x[::-2, 1:],
        ),
        (ps.onnx.Slice([-3], [2**63 - 1], [1]).then(ix[-1, None]), lambda x: x[-1, None, -3:]),
        (ps.tf.SplitV([2, -1], 1), lambda x: [x[:, :2], x[:, 2:]]),
    ],
)
def test_export_with_dynamic_dims(torch, op, right, strict):
    dims = {axis: torch.export.Dim(f"n{axis}", min=5) for axis in range(2)}
    program = torch.export.export(
        module_of(torch, op), (torch.ones(6, 8),), dynamic_shapes=(dims,), strict=strict
    )
    for shape in [(5, 5), (6, 8), (11, 7)]:
        found = as_list(program.module()(torch.tensor(numbered(shape))))
        assert_same([each.numpy() for each in found], as_list(right(numbered(shape))))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(("strict", "dropped"), [(False, 0), (False, 1), (True, 0)])
def test_an_exported_program_checks_the_lengths_0_and_1(torch, strict, dropped):
    """The tracer takes every length to be 2 or more."""
    op = ps.tf.Slice([0], [2 - dropped])

    class Sliced(torch.nn.Module):
        def forward(self, x):
            return op.native(x[dropped:])

    dims = ({0: torch.export.Dim.DYNAMIC},)
    program = torch.export.export(Sliced(), (torch.ones(6),), dynamic_shapes=dims, strict=strict)
    for module in (program.module(), program.run_decompositions().module()):
        assert module(torch.arange(4.0)).tolist() == [0, 1][dropped:]
        for length in (0, 1):
            with pytest.raises((RuntimeError, AssertionError)):
                module(torch.ones(length))


@pytest.mark.filterwarnings("ignore")
def test_a_trace_is_right_or_fails_on_other_lengths(torch):
    def traced(op, source):
        counts = {len(as_list(op.plan(shape))) for shape in source["shapes"]}
        if source["declared"] is None or len(counts) > 1:
            raise ps.SliceError("a trace has one rank and one number of pieces", "untranslatable")
        example = torch.tensor(numbered(source["shapes"][0]))
        # A trace cannot return an empty list, so `x` is returned too.
        function = torch.jit.trace(lambda x: (x, *as_list(op.native(x))), example)

        def run(x):
            pieces = list(function(torch.tensor(x))[1:])
            return pieces if op._is_split else pieces[0]

        return run

    checks.check_dynamic("torch trace", 100, traced, errors=RuntimeError)


def test_export_never_fixes_a_dynamic_dim_silently(torch):
    module = module_of(torch, ps.onnx.Slice([-4], [-99], [0], [-1]))
    with refused("untranslatable"):
        torch.export.export(module, (torch.ones(6),), dynamic_shapes=({0: torch.export.Dim.AUTO},))


@pytest.mark.filterwarnings("ignore")
def test_other_transforms(torch):
    op, x = ix[-2::-1], torch.arange(12.0).reshape(3, 4)
    assert torch.vmap(op.native)(x).tolist() == x.numpy()[:, -2::-1].tolist()
    traced = torch.jit.trace(lambda x: op.native(x), torch.ones(3))
    assert traced(torch.arange(5.0)).tolist() == [3, 2, 1, 0]


@pytest.mark.filterwarnings("ignore")
def test_a_trace_makes_libnd4j_s_check_of_a_far_bound(torch):
    op = ps.nd4j.StridedSlice([0] * 5, [1], [4], [1])
    traced = torch.jit.trace(lambda x: op.native(x), torch.ones(6))
    for length in (0, 1, 4, 9):  # An empty result is not checked.
        assert traced(torch.arange(length)).tolist() == list(range(length))[1:4]
    for length in (2, 3):
        with pytest.raises(RuntimeError):
            traced(torch.arange(length))


@pytest.mark.filterwarnings("ignore")
def test_a_traced_length_is_no_bound(torch):
    with refused("unknown_value", "traced by torch.jit"):
        torch.jit.trace(lambda x: ix[: x.shape[0] // 2].native(x), torch.ones(6))


def test_refusals(torch):
    with refused("out_of_bounds", "size[0] = 4"):
        ps.tf.Slice([1], [4]).native(torch.ones(3))
    with refused("unknown_value", "size"):
        ps.tf.Slice([1], [ps.UNKNOWN]).native(torch.ones(3))
    with pytest.raises(TypeError, match=r"op\.native\(x\)"):
        ix[0](torch.ones(3, device="meta"))
    with pytest.raises(TypeError, match=r"op\.native\(x\)"):
        torch.vmap(ix[0])(torch.ones(3, 3))
