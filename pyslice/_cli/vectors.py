"""`pyslice vectors`: the cases of `ps.testing.check`, for test suites in other languages."""

import argparse
import contextlib
import json
import re
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from pyslice._pyslice import constructors
from pyslice.testing._generating.stream import released
from pyslice.testing._limits import INDEX_BITS, Limits, read_limits
from pyslice.testing._progress import CommandProgress
from pyslice.testing._vectors import common, version_1, writing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("op", help="such as onnx.Slice")
    add("-o", "--output", metavar="FILE", help="by default, standard output")
    add("--format", choices=("jsonl", "c"), help="by default c if FILE ends in .h, else jsonl")
    add("--cases", type=int, default=1000, metavar="N", help="how many; by default 1000")
    add("--seed", type=int, default=0, metavar="N")
    add("--refusals", action="store_true", help="make a fifth of the cases invalid")
    add("--prefix", metavar="NAME", help="starts the names in a C header; such as onnx_slice")
    add("--quiet", action="store_true", help="show no progress")
    limit = parser.add_argument_group("limits", "What a restricted kernel supports.").add_argument
    limit("--min-rank", type=int, default=0, metavar="N")
    limit("--max-rank", type=int, metavar="N")
    limit("--dtypes", metavar="A,B", help="such as float32,uint8")
    limit("--index-bits", type=int, choices=INDEX_BITS, default=64)
    limit("--no-negative-steps", dest="negative_steps", action="store_false")
    limit("--no-masks", dest="masks", action="store_false")
    limit("--no-empty", dest="empty", action="store_false", help="no empty input or result")


def run(args: argparse.Namespace) -> int:
    constructor = _find_constructor(args.op)
    limits = _read_limits(args)
    if args.output == "-":
        args.output = None
    form = args.format or ("c" if (args.output or "").endswith((".h", ".hpp")) else "jsonl")
    if form == "c" and args.json and args.output is None:
        raise ValueError("--json with --format c needs --output, since a header is not JSON")
    prefix = _read_prefix(args.prefix, constructor)
    is_talking = not args.quiet and not args.json
    progress = CommandProgress(shown=is_talking)
    progress.start("cases", args.cases)
    cases = progress.watch(released(constructor, args.cases, args.seed, args.refusals, limits))
    text: Iterable[str]
    if form == "c":
        settings = ", ".join(filter(None, [f"seed={args.seed}", str(limits)]))
        title = f"Written by `pyslice vectors` for {constructor.dialect}.{constructor.name}"
        text = version_1.c_header(map(version_1.record, cases), prefix, f"{title}: {settings}")
    else:
        text = map(common.json_line, map(version_1.record, cases))
    with progress:
        _write(text, args.output)
    if args.json and args.output is not None:
        summary = {"output": args.output, "format": form, "count": progress.count}
        print(json.dumps({"version": version_1.VERSION, **summary}))
    elif is_talking and progress.count < args.cases:
        print(f"pyslice: found only {progress.count} distinct cases", file=sys.stderr)
    return 0


def _find_constructor(text: str) -> type[Any]:
    dialect, _, name = text.removeprefix("pyslice.").removeprefix("ps.").partition(".")
    if dialect not in constructors:
        raise ValueError(
            f"op is {text!r}, but it must be like onnx.Slice, with one of the dialects "
            f"{', '.join(constructors)}"
        )
    if name not in constructors[dialect]:
        raise ValueError(f"op is {text!r}, but {dialect} has {', '.join(constructors[dialect])}")
    return constructors[dialect][name]


def _read_limits(args: argparse.Namespace) -> Limits:
    names = ("min_rank", "max_rank", "negative_steps", "masks", "index_bits", "empty")
    given = {name: getattr(args, name) for name in names}
    if args.dtypes is not None:
        given["dtypes"] = [name.strip() for name in args.dtypes.split(",")]
    return read_limits(given)


def _read_prefix(given: str | None, constructor: type[Any]) -> str:
    if given is None:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", constructor.name)
        return f"{constructor.dialect}_{words.lower()}"
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", given):
        raise ValueError(
            f"--prefix is {given!r}, but it must be a C name that starts with a letter"
        )
    return given


def _write(text: Iterable[str], output: str | None) -> None:
    if output is None:
        sys.stdout.writelines(text)
        return
    with _cleaning_up_when_ended():
        writing.write_text(text, output)


@contextlib.contextmanager
def _cleaning_up_when_ended() -> Iterator[None]:
    """Lets `finally` blocks run before SIGTERM or SIGHUP ends the process."""
    received: list[int] = []

    def unwind(number: int, frame: object) -> None:
        if not received:  # a second signal must not stop the cleaning
            received.append(number)
            raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [each for each in signal.Signals if is_main and each.name in ("SIGTERM", "SIGHUP")]
    handled = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in handled:
            signal.signal(number, unwind)
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
