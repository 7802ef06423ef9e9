"""A split's cost is linear in its pieces. Valgrind counts the instructions, so nothing is timed."""

import os
import re

import numpy as np
import pytest

import pyslice as ps
from tests.robustness.child import run_python
from tests.support import needs

FEW, MANY = 500, 4000


def split_calls(count):
    x = np.ones((4, 2 * count), np.float32)
    sizes = [2] * count
    op = ps.tf.SplitV(sizes, 1)
    views = np.split(x, count, 1)
    apart, interleaved = [view.copy() for view in views], np.split(x.copy(), count, 1)
    return {
        "views": lambda: ps.split_v(x, sizes, 1),
        "copies": lambda: op(x, copy=True),
        "casts": lambda: op(x, dtype=np.float64),
        "out": lambda: op(x, out=apart),
        "interleaved out": lambda: op(x, out=interleaved),
        "gradient": lambda: op.grad(views, x.shape),
        "accumulate": lambda: op.grad(apart, x.shape, out=x, accumulate=True),
        "chain": lambda: op.then(ps.index[::-1])(x, copy=True),
        "plans": lambda: op.plan(x.shape),
        "named shapes": lambda: op.shape(("batch", "n")),
        "stored": lambda: ps.from_dict(op.to_dict()),
    }


def run_between_marks():
    ps.set_num_threads(1)
    for call in split_calls(40).values():
        call()
    calls = [call for count in (FEW, MANY) for call in split_calls(count).values()]
    for call in calls:
        os.getppid()
        call()
    os.getppid()


@pytest.mark.external
def test_instructions_grow_in_line_with_pieces(tmp_path):
    counts = tmp_path / "counts"
    options = ["--tool=callgrind", "--dump-before=getppid", f"--callgrind-out-file={counts}"]
    run_python(
        f"from {__name__} import run_between_marks as run; run()",
        prefix=[needs.program("valgrind"), *options],
    )
    names = list(split_calls(1))
    dumps = sorted(tmp_path.glob("counts.*"), key=lambda path: int(path.suffix[1:]))
    totals = [int(re.search(r"^summary: (\d+)", path.read_text(), re.M)[1]) for path in dumps]
    few, many = np.reshape(totals[-2 * len(names) :], (2, -1))
    assert (few > FEW).all()
    growth = dict(zip(names, (many / MANY) / (few / FEW), strict=True))
    print(growth)
    # Quadratic work would make each piece 8 times dearer; a sort makes it 1.3 times.
    assert {name: ratio for name, ratio in growth.items() if ratio > 1.5} == {}
