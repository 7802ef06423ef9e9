"""`pyslice explain`."""

import argparse
import json

from pyslice._cli.arguments import add_op_and_shape, read_op_and_shape


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_op_and_shape(parser)


def run(args: argparse.Namespace) -> int:
    op, shape = read_op_and_shape(args)
    explanation = op.explain(shape)
    print(json.dumps(explanation.to_dict()) if args.json else explanation)
    return 0
