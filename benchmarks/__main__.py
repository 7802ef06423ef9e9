"""Times pyslice against NumPy, a plain copy and the peers that are installed, in Markdown."""

import argparse
import importlib.util
import multiprocessing
import platform
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyslice as ps
from benchmarks import inplace, native, overhead, rows, scaling, sums, sweep, threads, updates
from benchmarks.peers import load_peers
from benchmarks.workloads import workloads

TABLES = ("rows", "updates", "sums", "overhead", "native", "inplace", "sweep", "threads", "scaling")


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor() or platform.machine()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    names = [row.name for row in workloads()]
    add = parser.add_argument
    add("--tables", nargs="+", choices=TABLES, default=TABLES, help="default: all")
    add("--rows", nargs="+", choices=names, default=[], metavar="ROW", help=", ".join(names))
    add("--numpy-only", action="store_true", help="leave out the other peers")
    add("--rounds", type=positive, default=5, help="turns for each contender (default: 5)")
    add("--cases", type=positive, default=300, help="in the sweep (default: 300)")
    add("--seed", type=int, default=0, help="of the sweep (default: 0)")
    add("--chart", type=Path, metavar="FILE", help="draw the main table; needs matplotlib")
    options = parser.parse_args()

    with_torch = not options.numpy_only and importlib.util.find_spec("torch") is not None
    peers = load_peers(options.numpy_only or not {"rows", "updates"} & set(options.tables))
    print(f"{processor()}, {platform.system()}, Python {platform.python_version()}")
    versions = [f"{peer.name} {peer.library.__version__}" for peer in peers]
    print(", ".join([f"pyslice {ps.__version__}", *versions]))
    ps.show_config()

    if "rows" in options.tables:
        results = rows.measure_all(options.rows, peers, options.rounds)
        rows.report(results)
        if options.chart:
            from benchmarks import chart

            chart.draw(results, options.chart)
    if "updates" in options.tables:
        updates.run(options.rows, peers, options.rounds)
    if "sums" in options.tables:
        sums.run(options.rounds, with_torch)
    if "overhead" in options.tables:
        overhead.run(options.rounds, with_torch)
    if "native" in options.tables:
        native.run(options.rounds)
    if "inplace" in options.tables:
        inplace.run(options.rows, options.rounds)
    if "sweep" in options.tables:
        sweep.run(options.cases, options.seed, options.rounds)
    if "threads" in options.tables:
        threads.run(options.rows, options.rounds)
    if "scaling" in options.tables:
        # In a used heap, the smaller results would get pages that are mapped already.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            fresh.submit(scaling.run, options.rounds).result()


if __name__ == "__main__":
    main()
