import torch

from tests.differential.frameworks import (
    assigned_value,
    describe,
    eagerly,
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
    return describe([piece.contiguous().numpy() for piece in as_list(run(case, tensor(case)))])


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


answers = one_by_one(value=value, gradient=gradient, assignment=assignment)
chain_answers = one_by_one(value=eagerly(run, torch.tensor, lambda y: y.contiguous().numpy()))
