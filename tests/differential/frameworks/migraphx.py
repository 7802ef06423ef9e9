"""MIGraphX's reference target, through the driver that .ci/migraphx.sh builds."""

import functools
import json
import os
import subprocess
from pathlib import Path

from tests.differential.frameworks import DRIVER_FOLDER, Crash, one_by_one

FOLDER = Path(os.environ[DRIVER_FOLDER])
VERSION = (FOLDER / "version").read_text().partition("-")[0]
DEFAULT_UPPER_LIMIT = 2**31 - 1  # MIGraphX has no dim without an upper limit.


@functools.cache
def driver():
    pipe = subprocess.PIPE
    return subprocess.Popen([FOLDER / "driver"], stdin=pipe, stdout=pipe, text=True)


def limited(dim):
    least, most = [0, None] if dim is None else dim if isinstance(dim, list) else (dim, dim)
    return least if least == most else [least, DEFAULT_UPPER_LIMIT if most is None else most]


def ask(declared, steps, shapes):
    request = {"declared": list(map(limited, declared)), "steps": steps, "shapes": shapes}
    print(json.dumps(request), file=driver().stdin, flush=True)
    line = driver().stdout.readline()
    if not line:
        driver().communicate()
        driver.cache_clear()
        raise Crash
    reply = json.loads(line)
    if "refused" in reply:
        raise RuntimeError(reply["refused"].rpartition("/")[2])  # Drop the source file's folder.
    return reply


def step(case, fed=()):
    """The arguments in `fed` are inputs of the operator, and the others its attributes."""
    attributes = {name: value for name, value in case["args"].items() if name not in fed}
    inputs = [case["args"][name] for name in fed]
    return {"name": case["op"].lower(), "attributes": attributes, "inputs": inputs}


def value(case, declared=None, fed=()):
    (y,) = ask(declared or case["shape"], [step(case, fed)], [case["shape"]])["runs"]
    return [[y["shape"], y["flat"]]]


def strides(case):
    if case["op"] == "Reverse":  # Only this op copies.
        return None
    reply = ask(case["shape"], [step(case)], [])
    rows = zip(reply["most"], reply["strides"], strict=True)
    return [stride for length, stride in rows if length > 1 and 0 not in reply["most"]]


def fed(*names):
    def aspect(case):
        return value(case, case["blur"]["shape"], names) if case["op"] == "Slice" else None

    return aspect


def static(case):
    reply = ask(case["blur"]["shape"], [step(case)], [])
    ranges = zip(reply["least"], reply["most"], strict=True)
    return [[[least, None if most == DEFAULT_UPPER_LIMIT else most] for least, most in ranges]]


def chain_value(job):
    """Return a chain's results. MIGraphX's scalar has the shape (1,), but stands for rank 0."""
    steps, shapes = list(map(step, job["steps"])), job["shapes"]
    if job["declared"] is None:  # A program must have a known rank.
        replies = [ask([None] * len(shape), steps, [shape]) for shape in shapes]
    else:
        replies = [ask(job["declared"], steps, shapes)]
    runs = (y for reply in replies for y in reply["runs"])
    return [[[[] if y["scalar"] and y["shape"] == [1] else y["shape"], y["flat"]]] for y in runs]


answers = one_by_one(
    value=value,
    strides=strides,
    ranged=lambda case: value(case, case["blur"]["shape"]),
    fed_bounds=fed("starts", "ends"),
    fed_axes=fed("axes"),
    fed_all=fed("starts", "ends", "axes"),
    static=static,
)
chain_answers = one_by_one(value=chain_value)
