"""Ops from the nodes of `torch.export` and FX graphs, against those graphs as they run."""

import itertools
import operator

import numpy as np
import pytest

import pyslice as ps
from tests.support import needs
from tests.support.compare import assert_same

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def torch():
    return needs.module("torch")


def step(cache, x):
    torch = needs.module("torch")
    past, seq = cache.shape[1], x.shape[1]
    both = torch.cat([cache, x], 1)
    total = both.size(1)
    return (
        both[:, past : past + seq],
        both[:, -past:],
        both[:, : total // 2, 1::2],
        both[:, total % 3 :],
        both[:, : torch.sym_max(seq - 2, 0)],
        both.narrow(1, past, seq).flip(1).unsqueeze(0).squeeze(0),
        both[1, :, -1],
        *both.split([past, seq], dim=1),
        *both.chunk(2, -1),
        *both.unbind(0),
    )


def module_of(torch, function):
    return type("Step", (torch.nn.Module,), {"forward": lambda self, a, b: function(a, b)})()


def check_nodes(torch, module, names_at):
    """Run the graph, compare each op with its node, and return the ops."""
    ops = {}
    for each in module.graph.nodes:
        try:
            ops[each] = ps.torch.from_node(each)
        except ps.SliceError as error:
            assert each.name in str(error)
    for past, seq in itertools.product((0, 1, 2, 5), (0, 1, 4)):
        inputs = [torch.rand(2, n, 4) for n in (past, seq)]
        runner = torch.fx.Interpreter(module, garbage_collect_values=False)
        runner.run(*inputs)
        values = names_at(runner.env, past, seq)
        for each, op in ops.items():
            x, result = runner.env[each.args[0]], runner.env[each]
            pieces = list(result) if isinstance(result, list | tuple) else [result]
            got = op.bind(**values)(x.numpy())
            got = got if isinstance(got, list) else [got]
            assert [(a.shape, a.tolist()) for a in got] == [(a.shape, a.tolist()) for a in pieces]
    return ops


def test_an_exported_program(torch):
    dynamic = [{1: torch.export.Dim.DYNAMIC}] * 2
    samples = (torch.rand(2, 5, 4), torch.rand(2, 7, 4))
    program = torch.export.export(module_of(torch, step), samples, dynamic_shapes=dynamic)
    inputs = [each for each in program.graph.nodes if each.op == "placeholder"]
    past, seq = (str(each.meta["val"].shape[1]) for each in inputs)
    for each in list(program.graph.nodes):  # PyTorch's own checks would refuse some lengths.
        if "assert" in str(each.target):
            program.graph.erase_node(each)
    ops = check_nodes(
        torch, program.graph_module, lambda env, *n: dict(zip((past, seq), n, strict=True))
    )
    assert len(ops) >= 15 and "UNKNOWN" not in repr(list(ops.values()))
    first, op = next(iter(ops.items()))
    assert op == ps.torch.Slice(1, past, f"{past} + {seq}")
    (_, length, _) = op.shape(first.args[0].meta["val"].shape)
    assert str(length) == seq


def test_a_traced_graph(torch):
    def function(cache, x):
        past, both = cache.shape[1], torch.cat([cache, x], 1)
        return both[:, past : past + x.size(1), None], torch.narrow(both, 1, length=past, start=0)

    module = torch.fx.symbolic_trace(module_of(torch, function))
    ops = check_nodes(torch, module, lambda env, *_: {k.name: v for k, v in env.items()})
    assert [op.name for op in ops.values()] == ["Index", "Narrow"]
    assert ps.UNKNOWN not in [value for op in ops.values() for value in op.args.values()]


READ = [
    "x[1:]",
    "x[0]",
    "x.relu()[:, -1, None]",
    "(2 * x)[x.shape[0] - 1]",
    "x.split(1)[0][0]",
    "x[1:][0]",
    "x.max(1)[0][..., 1:]",
    "self.linear(x)[1:]",
    "self.perm[: x.size(dim=0)]",
    "x[: x.shape[1:][1]]",
    "x.squeeze(0, 2)",
    "x[:1].squeeze(0, 1)",
    "x[:1].squeeze((0, 1))",
    "x.squeeze(())",
    "x.squeeze()",
    "x.squeeze(axis=1)",
    "x.unsqueeze(axis=0)",
    "x.flip(0, 2)",
    "x.flip(-1)",
    "x.flip(dims=[0])",
    "torch.flip(x, ())",
    "torch.narrow(input=x, axis=2, start=-3, length=2)",
    "torch.narrow_copy(x, 2, 1, x.size(0))",
    "torch.select(x, 2, index=-1)",
    "torch.split(x, split_size_or_sections=[1, 3], dim=2)",
    "x.split(split_size=3, dim=2)",
    "x.split_with_sizes([1, 3], axis=2)",
    "x.tensor_split(3, 2)",
    "torch.tensor_split(x, indices=[3, 1], dim=2)",
    "x.unsafe_chunk(3, axis=2)",
    "x.unbind(axis=2)",
    "torch.ops.aten.slice(x, dim=2, end=-1, step=2)",
    "torch.ops.aten.squeeze.dims(x, [0, 1])",
]
# These may be refused, or be left with an unknown argument.
OTHERS = [
    "x[x > 3]",
    "x[..., self.perm]",
    "x[self.perm[1]]",
    "x[self.perm[1] + 0]",
    "x[[0, 1]]",
    "x[x.shape[0] > 1]",
    "x[True]",
    "x[x.shape[1:2]]",
    "x.max(1)[0]",
    "x.sort()[1:]",
    "x.split(1)[1:]",
    "x.nonzero(as_tuple=True)[0]",
    "torch.where(x > 3)[0]",
    "self.pool(x)[0]",
    "self.flip(x)",
    "x.shape[1:]",
    "x.stride()[0]",
    "x.flip(x.shape[1:2] * 1)",
    "x.tensor_split(x.shape[1:], 2)",
    "x[self.perm[0] :]",
    "torch.ops.pyslice_tests.flip(x, [0])",
    "torch.ops.prims.squeeze(x, [1])",
    "torch.narrow_copy(x, 2, 0, 1, out=x.new_empty(0))",
    "(x * 1).squeeze_(1)",
]


@pytest.fixture(scope="module")
def model_of(torch):
    library = torch.library.Library("pyslice_tests", "DEF")
    library.define("flip(Tensor x, int[] dims) -> Tensor")
    library.impl("flip", lambda x, dims: x + 1, "CompositeExplicitAutograd")

    def make(expressions):
        scope = {"torch": torch}
        exec(f"def forward(self, x): return ({', '.join(expressions)},)", scope)
        model = type("Model", (torch.nn.Module,), {"forward": scope["forward"]})()
        model.perm = torch.nn.Parameter(torch.tensor([3, 0, 2, 1]), requires_grad=False)
        model.linear, model.flip = torch.nn.Linear(4, 4), torch.nn.ReLU()
        model.pool = torch.nn.MaxPool1d(2, return_indices=True)
        return model

    yield make
    del library


def graphs_of(torch, tracer, model, x):
    """Return each graph with its inputs."""
    if tracer == "fx":
        return [(torch.fx.symbolic_trace(model), [x])]
    if tracer == "export":
        return [(torch.export.export(model, (x,)).module(), [x])]
    graphs = []
    torch.compiler.reset()
    torch.compile(model, backend=lambda graph, inputs: graphs.append((graph, inputs)) or graph)(x)
    return graphs


def right_nodes(torch, module, inputs):
    """Return the nodes that are read as known ops. Each op must give what its node gives."""
    runner = torch.fx.Interpreter(module, garbage_collect_values=False)
    runner.run(*inputs)
    values = {node.name: value for node, value in runner.env.items() if type(value) is int}
    right = []
    for node, result in runner.env.items():
        try:
            op = ps.torch.from_node(node).bind(**values)
        except ps.SliceError as error:
            assert node.name in str(error)
            continue
        x = runner.env[node.args[0] if node.args else node.kwargs["input"]]
        assert isinstance(x, torch.Tensor), node.format_node()
        expected = list(result) if isinstance(result, list | tuple) else result
        if "UNKNOWN" not in repr(op) and "?" not in repr(op):
            found = op(x.numpy())
            assert_same(found, torch.utils._pytree.tree_map(np.asarray, expected), node.name)
            right.append(node)
        else:
            assert isinstance(node.args[1], slice) or node.target is not operator.getitem, op
    return right


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tracer", ["fx", "dynamo", "export"])
def test_every_form_gives_the_right_op_or_none(torch, model_of, tracer):
    x = torch.arange(8.0).reshape(2, 1, 4)
    with torch.no_grad():
        ((module, inputs),) = graphs_of(torch, tracer, model_of(READ), x)
        right = right_nodes(torch, module, inputs)
        # An exported program, and one of dynamo, returns each piece of a split by itself.
        for node in module.graph.output_node().all_input_nodes:
            assert node in right or (tracer != "fx" and node.args[0] in right), node.format_node()
        others = [each for each in OTHERS if tracer != "export" or "perm[1]" not in each]
        for module, inputs in graphs_of(torch, tracer, model_of(others), x):
            right_nodes(torch, module, inputs)


def test_the_inputs_of_a_graph_without_samples(torch):
    def function(x: "torch.LongTensor", k, n: int, items: list[torch.Tensor], *rest):
        return x[k:], x[n], x[k + 1], x["key"], x.flip(k), items[0], rest[0]

    graph = torch.fx.symbolic_trace(function).graph
    tail, row, *unread, flipped, item, other = graph.output_node().args[0]
    assert ps.torch.from_node(tail) == ps.index[ps.UNKNOWN :]  # k may be negative.
    assert ps.torch.from_node(row) == ps.index[ps.UNKNOWN]
    assert ps.torch.from_node(flipped) == ps.torch.Flip(ps.UNKNOWN)
    for node in (*unread, item, other):
        with pytest.raises(ps.SliceError, match=node.name):
            ps.torch.from_node(node)


def test_shape_propagation_tells_a_tensor_from_a_tuple(torch):
    module = torch.fx.symbolic_trace(lambda x: (x.double()[0], x.max(0)[0]))
    row, largest = module.graph.output_node().args[0]
    with pytest.raises(ps.SliceError, match="ShapeProp"):
        ps.torch.from_node(row)
    needs.module("torch.fx.passes.shape_prop").ShapeProp(module).propagate(torch.ones(2, 2))
    assert ps.torch.from_node(row) == ps.index[0]
    with pytest.raises(ps.SliceError, match="does not slice a tensor"):
        ps.torch.from_node(largest)


def test_a_value_from_the_data_may_be_negative(torch):
    module = module_of(torch, lambda x, k: torch.ops.aten.slice(x, 0, k.item(), None))
    program = torch.export.export(module, (torch.rand(5), torch.tensor(2)))
    (found,) = (each for each in program.graph.nodes if "slice" in str(each.target))
    assert ps.torch.from_node(found).args["start"] is ps.UNKNOWN


def test_refusals(torch):
    graph = torch.fx.symbolic_trace(module_of(torch, lambda x, i: x.relu()[i])).graph
    by_target = {each.target: each for each in graph.nodes}
    with pytest.raises(ps.SliceError, match="'relu' is a relu, not one of slice"):
        ps.torch.from_node(by_target["relu"])
    with pytest.raises(ps.SliceError, match=r"index\[0\] may be a tensor"):
        ps.torch.from_node(by_target[operator.getitem])
    with pytest.raises(TypeError, match=r"torch\.fx\.Node, not str"):
        ps.torch.from_node("slice")
