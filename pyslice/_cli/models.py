"""The commands on ONNX models: `audit` finds where one goes wrong, and `verify` compares two."""

import argparse
import json

from pyslice._errors import SliceError
from pyslice._graphs.onnx.audit import audit
from pyslice._graphs.onnx.audit.display import text_of
from pyslice._graphs.onnx.audit.kinds import KINDS, SEVERITIES
from pyslice._graphs.onnx.verify import equivalent
from pyslice._notation.pasted import unwrapped

_FLAGGED = 1
_DIFFERENT = 1
_UNDECIDED = 3
_FAIL_ON = (*SEVERITIES, *KINDS, "any")


def _dim(text: str) -> tuple[str, str]:
    name, _, lengths = unwrapped(text).rpartition("=")
    if not name.strip():
        raise argparse.ArgumentTypeError(f"{text!a} is not of the form past=0:4096 or batch=1")
    return name.strip(), lengths


def _kinds(text: str) -> list[str]:
    words = unwrapped(text).lower().split(",")
    kinds = [kind.strip().replace("-", "_").replace(" ", "_") for kind in words]
    for kind in kinds:
        if kind not in _FAIL_ON:
            raise argparse.ArgumentTypeError(f"{kind!a} is none of {', '.join(_FAIL_ON)}")
    # A severity stands for the graver ones too.
    mildest = max((SEVERITIES.index(kind) for kind in kinds if kind in SEVERITIES), default=-1)
    return list(SEVERITIES) if "any" in kinds else [*kinds, *SEVERITIES[: mildest + 1]]


def _add_dims(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dim",
        action="append",
        type=_dim,
        default=[],
        metavar="NAME=RANGE",
        help="the values of an input's dim: batch=1, or past=0:4096 with both ends included",
    )


def _dims(args: argparse.Namespace) -> dict[str, str]:
    dims = dict(args.dim)
    if len(dims) < len(set(args.dim)):
        raise ValueError("--dim gives one name two ranges")
    return dims


def _add_audit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="an ONNX file; its external weights are not read")
    _add_dims(parser)
    parser.add_argument("--notes", action="store_true", help="show the harmless findings too")
    parser.add_argument("--nodes", action="store_true", help="list each slice, with its shapes")
    parser.add_argument(
        "--flagged", action="store_true", help="leave out the nodes with no finding, also of JSON"
    )
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="NODE",
        help="waive a node's findings: its name, a pattern with *, or its line, as in net.py:12",
    )
    parser.add_argument(
        "--fail-on",
        action="extend",
        type=_kinds,
        default=[],
        metavar="KIND",
        help=f"exit with status {_FLAGGED} on such a finding: {', '.join(_FAIL_ON)}",
    )


def _audit(args: argparse.Namespace) -> int:
    record = audit(args.model, dims=_dims(args), ignore=args.ignore).to_dict()
    if args.flagged:
        record["nodes"] = [node for node in record["nodes"] if node["findings"]]
    print(json.dumps(record) if args.json else text_of(record, notes=args.notes, nodes=args.nodes))
    found = {each[key] for each in record["findings"] for key in ("kind", "severity")}
    return _FLAGGED if found.intersection(args.fail_on) else 0


def _add_verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", help="an ONNX file")
    parser.add_argument("after", help="the file that a pass made of it")
    _add_dims(parser)


def _verify(args: argparse.Namespace) -> int:
    record: dict[str, object] = dict.fromkeys(("verdict", "counterexample", "values", "reason"))
    try:
        verdict = equivalent(args.before, args.after, dims=_dims(args))
    except SliceError as error:
        if error.code != "undecidable":
            raise
        text, status = str(error), _UNDECIDED
        record |= {"verdict": "undecided", "reason": text.removeprefix("undecidable: ")}
    else:
        text, status = repr(verdict)[1:-1], 0 if verdict else _DIFFERENT
        record["verdict"] = "equivalent" if verdict else "different"
        if verdict.values is not None:
            record |= {"counterexample": verdict.counterexample, "values": dict(verdict.values)}
            record["reason"] = verdict.reason
    print(json.dumps(record) if args.json else text)
    return status


COMMANDS = {"audit": (_add_audit, _audit), "verify": (_add_verify, _verify)}
