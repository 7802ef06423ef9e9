"""`pyslice explain`, `compare` and `translate` are the commands that take an op and a shape."""

import argparse
import json

from pyslice._chains import has_split
from pyslice._dialects import dialects_with_source
from pyslice._notation.reading_ops import parse_op, parse_shape
from pyslice._pyslice import Op, SliceError, constructors
from pyslice._shapes.dims import Dims


def _add_op_and_shape(parser: argparse.ArgumentParser) -> None:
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


def _read_op_and_shape(args: argparse.Namespace) -> tuple[Op, Dims | None]:
    return parse_op(args.op), None if args.shape is None else parse_shape(args.shape)


def _add_explain_arguments(parser: argparse.ArgumentParser) -> None:
    _add_op_and_shape(parser)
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


def _explain(args: argparse.Namespace) -> int:
    op, shape = _read_op_and_shape(args)
    explanation = op.explain(shape, expected=_expected(args.expected, has_split(op)))
    print(json.dumps(explanation.to_dict()) if args.json else explanation)
    return 0


def _compare(args: argparse.Namespace) -> int:
    op, shape = _read_op_and_shape(args)
    comparison = op.compare(shape)
    print(json.dumps(comparison.to_dict()) if args.json else comparison)
    return 0


def _add_translate_arguments(parser: argparse.ArgumentParser) -> None:
    _add_op_and_shape(parser)
    parser.add_argument(
        "--to",
        required=True,
        type=str.lower,
        choices=list(constructors),
        metavar="DIALECT",
        help=f"the target: {', '.join(constructors)}",
    )
    parser.add_argument(
        "--no-negative-steps",
        dest="negative_steps",
        action="store_false",
        help="the target has no negative steps",
    )
    parser.add_argument(
        "--no-masks", dest="masks", action="store_false", help="the target has no masks"
    )
    parser.add_argument(
        "--index-bits",
        type=int,
        default=64,
        metavar="BITS",
        help="the width of the target's bounds (default: 64)",
    )
    parser.add_argument(
        "--source",
        action="store_true",
        help=f"print Python code in `x`, for {', '.join(dialects_with_source())}",
    )


def _translate(args: argparse.Namespace) -> int:
    op, shape = _read_op_and_shape(args)
    chain = op.to(
        args.to,
        shape,
        negative_steps=args.negative_steps,
        masks=args.masks,
        index_bits=args.index_bits,
    )
    if args.source and args.to not in (choices := dialects_with_source()):
        raise SliceError(f"--source needs --to one of {', '.join(choices)}, not {args.to}")
    if args.source:
        code = chain.source(shape=shape)
        print(json.dumps({"version": 1, "source": code}) if args.json else code)
    elif args.json:
        print(json.dumps(chain.to_dict()))
    else:
        print(repr(chain.ops[0] if len(chain.ops) == 1 else chain))
    return 0


COMMANDS = {
    "explain": (_add_explain_arguments, _explain),
    "compare": (_add_op_and_shape, _compare),
    "translate": (_add_translate_arguments, _translate),
}
