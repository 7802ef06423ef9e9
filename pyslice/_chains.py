"""Taking chains apart."""

from pyslice._pyslice import Chain, Op


def around_split(op: Op) -> tuple[Chain, Op, Chain]:
    """The ops in front of a chain's split, the split, and the ops after it."""
    ops = op.ops
    place = next(place for place, each in enumerate(ops) if each._is_split)
    return Chain(ops[:place]), ops[place], Chain(ops[place + 1 :])
