"""`pyslice vectors`: the cases of `ps.testing.check`, for test suites in other languages."""

import argparse
import contextlib
import json
import re
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from pyslice._pyslice import constructors
from pyslice._terms.typed import plain_text
from pyslice.testing._case import Case
from pyslice.testing._generating.stream import released, stream
from pyslice.testing._layouts import LAYOUTS
from pyslice.testing._limits import INDEX_BITS, Limits, read_limits
from pyslice.testing._progress import CommandProgress
from pyslice.testing._values import has_gradient
from pyslice.testing._vectors import common, onnx_tests, version_1, version_2, writing

_VERSION_1_CASES = 1000
_VERSION_1_LIMITS = (
    "min_rank",
    "max_rank",
    "dtypes",
    "index_bits",
    "negative_steps",
    "masks",
    "empty",
)
_VERSION_2_LIMITS = ("max_size", "layouts", "in_bounds", "multiple_of")
_SIZE = re.compile(
    r"(?P<number>\d{1,20})(?:(?P<sign>\*\*|\^|<<|e)(?P<power>\d{1,2}))?(?P<rest>[+-]\d{1,20})?"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # An option that is not given is None, so that it leaves the defaults of --thorough alone.
    add = parser.add_argument
    add("op", help="such as onnx.Slice")
    add("-o", "--output", metavar="FILE", help="by default standard output; for onnx, a directory")
    add(
        "--format",
        choices=("jsonl", "c", "onnx"),
        help="by default c if FILE ends in .h, else jsonl; onnx is ONNX's backend tests",
    )
    add(
        "--format-version",
        type=int,
        choices=(1, 2),
        help="1 has small cases, as lists of positions; 2 has large ones too, as offsets and "
        "strides. By default 1, unless another option needs 2",
    )
    add("--cases", type=int, metavar="N", help="how many; by default 1000, or in version 2 all")
    add("--seed", type=int, default=0, metavar="N")
    add("--refusals", action="store_true", help="make a fifth of the cases invalid")
    add("--prefix", metavar="NAME", help="starts the names of C data or tests; such as onnx_slice")
    add("--quiet", action="store_true", help="show no progress")
    limit = parser.add_argument_group("limits", "What a restricted kernel supports.").add_argument
    off: dict[str, Any] = {"action": "store_const", "const": False}
    limit("--min-rank", type=int, metavar="N")
    limit("--max-rank", type=int, metavar="N")
    limit("--dtypes", type=_names, metavar="A,B", help="such as float32,uint8")
    limit("--index-bits", type=int, choices=INDEX_BITS)
    limit("--no-negative-steps", dest="negative_steps", **off)
    limit("--no-masks", dest="masks", **off)
    limit("--no-empty", dest="empty", **off, help="no empty input or result")
    newer = parser.add_argument_group("version 2", "Each of these chooses it.").add_argument
    on: dict[str, Any] = {"action": "store_const", "const": True}
    newer("--max-size", type=_size, metavar="N", help="most elements in an input; such as 2**20")
    newer("--layouts", type=_names, metavar="A,B", help=f"some of {', '.join(LAYOUTS)}")
    newer("--in-bounds", **on, help="no bound needs wrapping or clamping")
    newer(
        "--multiple-of",
        type=_multiples,
        metavar="N[,N]",
        help="what lengths, starts and counts on the last axes are multiples of",
    )
    newer("--thorough", **on, help="every layout and numeric dtype, and inputs past 2**31 elements")
    newer("--grad", **on, help="describe each case's gradient too")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _size(text: str) -> int:
    found = _SIZE.fullmatch(
        re.sub(r"(?<=\d)_(?=\d)|\s*([*^<+-])\s*", r"\1", plain_text(text).strip())
    )
    if found is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 4096, 1_000_000 or 2**20")
    number, power = int(found["number"]), int(found["power"] or 1)
    size: int = {"<<": number << power, "e": number * 10**power}.get(found["sign"], number**power)
    return size + int(found["rest"] or 0)


def _multiples(text: str) -> int | tuple[int, ...]:
    try:
        numbers = tuple(map(int, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like 4 or 8,16") from None
    return numbers if len(numbers) > 1 else numbers[0]


def run(args: argparse.Namespace) -> int:
    constructor = _find_constructor(args.op)
    if args.output == "-":
        args.output = None
    args.format = args.format or ("c" if (args.output or "").endswith((".h", ".hpp")) else "jsonl")
    version = _read_version(args)
    _check_format(args)
    limits = _read_limits(args)
    prefix = _read_prefix(args.prefix, constructor)
    wanted = _VERSION_1_CASES if args.cases is None and version == 1 else args.cases
    draw = released if version == 1 else stream
    cases = draw(constructor, wanted, args.seed, args.refusals, limits)
    is_talking = not args.quiet and not args.json
    left_out: Counter[str] = Counter()
    with _cleaning_up_when_ended(), CommandProgress(shown=is_talking) as progress:
        progress.start("cases", wanted)
        cases = progress.watch(cases)
        if args.format == "onnx":
            writing.write_folder(onnx_tests.files(cases, prefix, left_out), args.output)
        else:
            title = _title(constructor, args.seed, limits)
            _write(_text(cases, version, args, prefix, title), args.output)
    if args.json and args.output is not None:
        summary = {"version": version, "output": args.output, "format": args.format}
        summary["count"] = progress.count - left_out.total()
        print(json.dumps(summary | ({"left_out": left_out} if args.format == "onnx" else {})))
        return 0
    if is_talking and progress.count < (wanted or 0):
        print(f"pyslice: found only {progress.count} distinct cases", file=sys.stderr)
    for reason, count in left_out.items():
        print(f"pyslice: left out {count} of {progress.count} cases: {reason}", file=sys.stderr)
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


def _read_version(args: argparse.Namespace) -> int:
    names = (*_VERSION_2_LIMITS, "thorough", "grad")
    newer = [f"--{name.replace('_', '-')}" for name in names if getattr(args, name) is not None]
    newer += ["--format onnx"] * (args.format == "onnx")
    if newer and args.format_version == 1:
        raise ValueError(f"--format-version is 1, but {newer[0]} needs version 2")
    return 2 if newer or args.format_version == 2 else 1


def _check_format(args: argparse.Namespace) -> None:
    if args.format == "c" and args.json and args.output is None:
        raise ValueError("--json with --format c needs --output, since a header is not JSON")
    if args.format != "onnx":
        return
    if not args.output:
        raise ValueError("--format onnx needs --output, the directory to write")
    layouts = [name for name in args.layouts or () if name != "contiguous"]
    for is_asked, option, reason in (
        (args.refusals, "--refusals", "ONNX's tests cannot expect an error"),
        (args.grad, "--grad", "ONNX has no gradient of these ops"),
        (layouts, f"--layouts {','.join(layouts)}", "ONNX's tensors are contiguous"),
    ):
        if is_asked:
            raise ValueError(f"--format onnx does not take {option}, since {reason}")


def _read_limits(args: argparse.Namespace) -> Limits:
    names = (*_VERSION_1_LIMITS, *_VERSION_2_LIMITS)
    given = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    if args.format == "onnx":
        given = {"layouts": ["contiguous"], "max_size": onnx_tests.DEFAULT_MAX_SIZE} | given
    limits = read_limits(given, thorough=bool(args.thorough))
    if args.grad and not any(map(has_gradient, limits.dtypes)):
        raise ValueError(f"--dtypes is {','.join(args.dtypes)}, but --grad needs a floating one")
    return limits


def _read_prefix(given: str | None, constructor: type[Any]) -> str:
    if given is None:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", constructor.name)
        return f"{constructor.dialect}_{words.lower()}"
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", given):
        raise ValueError(
            f"--prefix is {given!r}, but it must be a C name that starts with a letter"
        )
    return given


def _title(constructor: type[Any], seed: int, limits: Limits) -> str:
    settings = ", ".join(filter(None, [f"seed={seed}", str(limits)]))
    return f"Written by `pyslice vectors` for {constructor.dialect}.{constructor.name}: {settings}"


def _text(
    cases: Iterable[Case], version: int, args: argparse.Namespace, prefix: str, title: str
) -> Iterable[str]:
    records: Iterable[dict[str, Any]]
    if version == 1:
        records, c_header = map(version_1.record, cases), version_1.c_header
    else:
        records = (version_2.record(case, grad=bool(args.grad)) for case in cases)
        c_header = version_2.c_header
    return (
        c_header(records, prefix, title) if args.format == "c" else map(common.json_line, records)
    )


def _write(text: Iterable[str], output: str | None) -> None:
    if output is None:
        sys.stdout.writelines(text)
    else:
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
