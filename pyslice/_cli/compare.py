"""`pyslice compare` shows what every framework makes of the same numbers."""

import argparse
import json

from pyslice._cli.arguments import add_op_and_shape, read_op_and_shape


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_op_and_shape(parser)


def run(args: argparse.Namespace) -> int:
    op, shape = read_op_and_shape(args)
    comparison = op.compare(shape)
    print(json.dumps(comparison.to_dict()) if args.json else comparison)
    return 0
