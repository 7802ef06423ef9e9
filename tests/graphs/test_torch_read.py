"""Ops from the nodes of `torch.export` and FX graphs, against those graphs as they run."""

import itertools
import operator

import pytest

import pyslice as ps
from tests.support import needs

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
    """Runs the graph, and holds each op against its node. Gives the ops."""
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
    for each in list(program.graph.nodes):  # PyTorch's own checks would refuse some lengths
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
