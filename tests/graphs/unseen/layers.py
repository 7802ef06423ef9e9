"""What the architectures share."""

import torch
from torch import nn

WIDTH, HEADS, HEAD, VOCABULARY = 8, 2, 4, 32


class Model(nn.Module):
    """`bug` names the switch that is on, if any. No switch changes a weight.

    `inputs` gives each input's dims, `example` the sizes to export at, and `ranges` the least and
    greatest size that a deployer would state. An input named "ids" holds tokens.
    """

    def __init__(self, bug):
        super().__init__()
        self.bug = bug
        self.build()

    def table(self, name, rows, *shape, bug=None, short=None):
        """Register a random table, of which the switch `bug` keeps only the first rows."""
        values = torch.randn(rows, *shape)
        self.register_buffer(name, values[:short].clone() if self.bug == bug else values)


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.qkv = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH)

    def project(self, x):
        parts = self.qkv(self.norm(x)).split(WIDTH, dim=-1)
        return [part.reshape(x.shape[0], x.shape[1], HEADS, HEAD).transpose(1, 2) for part in parts]

    def attend(self, q, k, v, bias=None, allowed=None):
        scores = q @ k.transpose(-1, -2) * HEAD**-0.5
        if bias is not None:
            scores = scores + bias
        if allowed is not None:
            scores = torch.where(allowed, scores, -1e4)
        return self.out((scores.softmax(-1) @ v).transpose(1, 2).flatten(2))

    def forward(self, x, bias=None, allowed=None):
        return self.attend(*self.project(x), bias, allowed)


def feed_forward():
    return nn.Sequential(
        nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
    )


def at_least_zero(size):
    """Return max(size, 0) in a way that both exporters record."""
    return size.clamp(min=0) if torch.is_tensor(size) else torch.sym_max(size, 0)


def missing(size, unit):
    """Return the padding that makes a size a multiple of the unit."""
    return (unit - size % unit) % unit
