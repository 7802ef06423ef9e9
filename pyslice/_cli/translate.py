"""`pyslice translate` writes an op in another framework's dialect."""

import argparse
import json

from pyslice._cli.arguments import add_op_and_shape, read_op_and_shape
from pyslice._dialects import dialects_with_source
from pyslice._pyslice import SliceError, constructors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_op_and_shape(parser)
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


def run(args: argparse.Namespace) -> int:
    op, shape = read_op_and_shape(args)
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
