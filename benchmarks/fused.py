"""The tables of `ps.fuse`: its jobs, their gradients, and the same jobs on small arrays."""

from collections.abc import Sequence
from dataclasses import replace

import pyslice as ps
from benchmarks import rows
from benchmarks.jobs import Job
from benchmarks.overhead import time_statements
from benchmarks.peers import Jax, Peer, Torch
from benchmarks.timing import print_table, spread


def run_jobs(chosen: Sequence[Job], gradient: bool, peers: Sequence[Peer], rounds: int) -> None:
    if gradient and not any(type(peer) in (Torch, Jax) for peer in peers):
        print("\nThe gradients of fused jobs are left out, since they need PyTorch or JAX.")
        return
    results = [
        rows.measure(job, gradient, peers, rounds)
        for job in map(replace, chosen)  # A copy of a job frees its arrays when it is done.
        if job.has_gradient or not gradient
    ]
    rows.report(results)


def run_small(chosen: Sequence[Job], rounds: int) -> None:
    cells, ratios = [], []
    for job in chosen:
        xs, fused = job.inputs(job.small_shapes), ps.fuse(job.function)
        plan = fused.plan(*job.small_shapes)
        names = {"f": job.function, "g": fused, "plan": plan, "xs": xs}
        expected = job.function(*xs).copy()
        for call in (fused, plan):
            rows.check(f"{job.name}: {call!r}", [call(*xs)], [expected])
        plain, *ours = time_statements(("f(*xs).copy()", "g(*xs)", "plan(*xs)"), names, rounds)
        ratios.append([time / plain for time in ours])
        figures = [*(time * 1e6 for time in (plain, *ours)), *ratios[-1]]
        cells.append([job.name, expected.nbytes, *(f"{figure:.2f}" for figure in figures)])
    if cells:
        cells.append(["all", *[""] * 4, *(spread(each, max) for each in zip(*ratios, strict=True))])
    print_table(
        "Fused jobs on small arrays, in µs, against the plain function and a copy of its result",
        ["Job", "Bytes", "Plain", "Call", "Plan", "Call / plain", "Plan / plain"],
        cells,
    )
