"""`pyslice explain` shows what an op takes from a shape, step by step."""

import argparse
import json

from pyslice._cli.arguments import add_op_and_shape, read_op_and_shape
from pyslice._notation.reading_ops import parse_shape
from pyslice._pyslice import SliceError
from pyslice._shapes.dims import Dims


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_op_and_shape(parser)
    parser.add_argument(
        "--expected",
        action="append",
        metavar="SHAPE",
        help="the shape that you expected, to get the nearest ops that give it; for a split, once "
        "for every piece or once for each",
    )


def _expected(texts: list[str] | None, is_split: bool) -> Dims | list[Dims] | None:
    """Return the one shape that is expected, or a shape for each piece, or None."""
    shapes = [parse_shape(text, "--expected") for text in texts or ()]
    if len(shapes) > 1 and not is_split:
        raise SliceError(f"--expected is given {len(shapes)} times, but a slice has one result")
    if not shapes:
        return None
    return shapes[0] if len(shapes) == 1 else shapes


def run(args: argparse.Namespace) -> int:
    op, shape = read_op_and_shape(args)
    explanation = op.explain(shape, expected=_expected(args.expected, op._is_split))
    print(json.dumps(explanation.to_dict()) if args.json else explanation)
    return 0
