"""`pyslice audit` lists the Slice and Split nodes of an ONNX model, and flags the suspect ones."""

import argparse
import json

from pyslice._graphs.onnx.audit import audit
from pyslice._graphs.onnx.audit.display import text_of
from pyslice._graphs.onnx.audit.findings import KINDS
from pyslice._notation.pasted import unwrapped

_FLAGGED = 1


def _dim(text: str) -> tuple[str, str]:
    name, _, lengths = unwrapped(text).rpartition("=")
    if not name.strip():
        raise argparse.ArgumentTypeError(f"{text!a} is not of the form past=0:4096 or batch=1")
    return name.strip(), lengths


def _kinds(text: str) -> list[str]:
    words = unwrapped(text).lower().split(",")
    kinds = [kind.strip().replace("-", "_").replace(" ", "_") for kind in words]
    for kind in kinds:
        if kind not in (*KINDS, "any"):
            raise argparse.ArgumentTypeError(
                f"{kind!a} is no kind; they are {', '.join(KINDS)} and any"
            )
    return list(KINDS) if "any" in kinds else kinds


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="an ONNX file; its external weights are not read")
    parser.add_argument("--flagged", action="store_true", help="list only the flagged nodes")
    parser.add_argument(
        "--dim",
        action="append",
        type=_dim,
        default=[],
        metavar="NAME=RANGE",
        help="the values of an input's dim: batch=1, or past=0:4096 with both ends included",
    )
    parser.add_argument(
        "--fail-on",
        action="extend",
        type=_kinds,
        default=[],
        metavar="KIND",
        help=f"exit with status {_FLAGGED} on such a finding: {', '.join(KINDS)} or any",
    )


def _audit(args: argparse.Namespace) -> int:
    dims = dict(args.dim)
    if len(dims) < len(set(args.dim)):
        raise ValueError("--dim gives one name two ranges")
    record = audit(args.model, dims=dims).to_dict()
    if args.flagged:
        record["nodes"] = [node for node in record["nodes"] if node["findings"]]
    print(json.dumps(record) if args.json else text_of(record))
    return _FLAGGED if record["summary"]["findings"].keys() & set(args.fail_on) else 0


COMMANDS = {"audit": (_add_arguments, _audit)}
