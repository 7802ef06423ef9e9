"""How the rows of the main table speed up with more threads."""

import statistics
from collections.abc import Sequence

import pyslice as ps
from benchmarks.rows import pyslice_call
from benchmarks.timing import Contender, Settings, milliseconds, print_table, race
from benchmarks.workloads import workloads


def run(names: Sequence[str], rounds: int) -> None:
    most = ps.get_num_threads()
    counts = sorted({most, *(2**power for power in range(most.bit_length()))})
    rows, speeds = [], []
    for row in workloads():
        for gradient in (False, True) if not names or row.name in names else ():
            call = pyslice_call(row, gradient)
            contenders = {str(n): Contender(call, Settings(threads=n)) for n in counts}
            alone, *others = race(contenders, min(rounds, 3)).values()
            speeds.append([alone / other for other in others])
            rows.append([row.name + " grad" * gradient, milliseconds(alone)])
    if not rows:
        return
    speeds.append([statistics.geometric_mean(column) for column in zip(*speeds, strict=True)])
    rows.append(["geometric mean", ""])
    print_table(
        "Speed on more threads, as a multiple of one's",
        ["Row", "1, in ms", *map(str, counts[1:])],
        ([*row, *(f"{s:.2f}" for s in speed)] for row, speed in zip(rows, speeds, strict=True)),
    )
