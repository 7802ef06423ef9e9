"""Several commands take an op and a shape, and read them through this module."""

import argparse

from pyslice._notation.reading_ops import parse_op, parse_shape
from pyslice._pyslice import Op
from pyslice._shapes.dims import Dims


def add_op_and_shape(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "op",
        help="an op's repr, such as 'ps.tf.Slice(begin=[1], size=[-1])', or a NumPy index, such "
        "as '1:, ..., ::-1' or ':, past:past + seq'",
    )
    parser.add_argument(
        "--shape",
        help="the input's dims, such as batch,seq,768: a length, a name, ? for unknown, a range "
        "1..4096, or both, seq=1..4096; a sum such as past+seq; () for a scalar (default: an "
        "unknown rank)",
    )


def read_op_and_shape(args: argparse.Namespace) -> tuple[Op, Dims | None]:
    return parse_op(args.op), None if args.shape is None else parse_shape(args.shape)
