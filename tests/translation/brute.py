"""Checks a translation by running both sides on every small shape."""

import pyslice as ps
from tests.support.ops import fitting_shapes, outcome

LONGEST = 9


def checked(op, dialect, shape, shapes=None, **options):
    """The translation once it has passed, or the code with which it was refused.

    A refusal for a known fault of the target has the code "fault".
    """
    shapes = fitting_shapes(shape, LONGEST) if shapes is None else shapes
    expected = [outcome(op, concrete) for concrete in shapes]
    try:
        chain = op.to(dialect, shape, **options)
    except ps.SliceError as error:
        if error.code != "untranslatable":
            assert expected == [None] * len(shapes), (op, shape, error)
        return "fault" if "known fault" in str(error) else error.code
    assert {part.dialect for part in chain.ops} <= {dialect}
    for concrete, result in zip(shapes, expected, strict=True):
        if result is not None:
            assert outcome(chain, concrete) == result, (op, chain, shape, concrete)
    return chain
