import torch

from tests.differential.frameworks import (
    as_source,
    assigned_value,
    describe,
    eagerly,
    narrowed,
    one_by_one,
    output_gradient,
)
from tests.support.arrays import as_list, numbered

VERSION = torch.__version__
FUNCTIONS = {
    "Slice": torch.ops.aten.slice.Tensor,
    "Narrow": torch.narrow,
    "Select": torch.select,
    "Flip": torch.flip,
    "Squeeze": lambda x, dim: torch.squeeze(x) if dim is None else torch.squeeze(x, dim),
    "Unsqueeze": torch.unsqueeze,
    "Split": torch.split,
    "Chunk": torch.chunk,
    "TensorSplit": lambda x, indices_or_sections, dim: x.tensor_split(indices_or_sections, dim),
    "Unbind": torch.unbind,
}


def run(case, x):
    return FUNCTIONS[case["op"]](x, **case["args"])


def tensor(case):
    return torch.tensor(numbered(case["shape"]))


def value(case):
    return describe([array(piece) for piece in as_list(run(case, tensor(case)))])


def gradient(case):
    x = tensor(case).requires_grad_()
    pieces = as_list(run(case, x))
    if not pieces:
        return None
    dys = [torch.tensor(output_gradient(y.shape, piece)) for piece, y in enumerate(pieces)]
    return describe(torch.autograd.grad(pieces, x, dys)[0].numpy())


def assignment(case):
    x = tensor(case)
    view = run(case, x)
    if case["op"] == "Flip" or not isinstance(view, torch.Tensor):
        return None
    view.copy_(torch.tensor(assigned_value(view.shape)))
    return describe(x.numpy())


def scatter(case):
    function = {"Slice": torch.slice_scatter, "Select": torch.select_scatter}.get(case["op"])
    if function is None:
        return None
    x = tensor(case)
    value = torch.tensor(assigned_value(run(case, x).shape))
    return describe(function(x, value, **case["args"]).numpy())


def update_gradient(case):
    if case["op"] not in ("Slice", "Narrow", "Select", "Squeeze", "Unsqueeze"):
        return None
    x = tensor(case).requires_grad_()
    y = x.clone()
    view = run(case, y)
    value = torch.zeros(narrowed(view.shape), requires_grad=True)
    view.copy_(value)
    dy = torch.tensor(output_gradient(x.shape))
    return describe([each.numpy() for each in torch.autograd.grad(y, [x, value], dy)])


def array(y):
    return y.contiguous().numpy()


source = as_source(torch.tensor, array, torch=torch)
answers = one_by_one(
    value=value,
    gradient=gradient,
    assignment=assignment,
    scatter=scatter,
    update_gradient=update_gradient,
    source=source,
)
chain_answers = one_by_one(value=eagerly(run, torch.tensor, array), source=source)
