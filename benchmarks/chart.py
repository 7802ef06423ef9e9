"""The main table as a picture."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.rows import Result

MARKS = {
    "NumPy": ("o", "#0072b2"),
    "PyTorch": ("s", "#d55e00"),
    "JAX": ("^", "#009e73"),
    "onnxruntime": ("D", "#cc79a7"),
    "TensorFlow": ("v", "#e69f00"),
    "OpenCV": ("P", "#555555"),
}


def draw(results: Sequence[Result], path: Path) -> None:
    figure = Figure(figsize=(8, 1.5 + 0.21 * len(results)), layout="constrained")
    axes = figure.subplots()
    for peer, (marker, color) in MARKS.items():
        points = [(r.speedup(peer), i) for i, r in enumerate(results) if peer in r.times]
        if points:
            ratios, places = zip(*points, strict=True)
            axes.scatter(ratios, places, s=22, marker=marker, color=color, label=peer)
    axes.axvline(1, color="black", linewidth=1.2, label="pyslice")
    axes.set_xscale("log")
    ticks = [tick for tick in (0.5, 1, 2, 5, 10, 20, 50, 100, 200) if tick < axes.get_xlim()[1]]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_xlabel("Time, as a multiple of pyslice's (further right is slower)")
    axes.set_yticks(range(len(results)), [r.name for r in results], fontsize=8)
    axes.set_ylim(len(results) - 0.4, -0.6)
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper center", ncols=7, frameon=False, fontsize=8)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "pyslice"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
