"""Runs what `op.to` writes in the real framework. No known fault excuses a difference here."""

import collections
import dataclasses
import itertools
import json

from tests.differential.frameworks import describe
from tests.support.chains import draw_chain, result_of
from tests.support.ops import reason_for, translated

JOBS_A_BATCH = 250
WITH_SOURCE = ("numpy", "tf", "torch", "jax", "paddle")


@dataclasses.dataclass
class Report:
    ran: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    refused: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    wrong: list = dataclasses.field(default_factory=list)


def job_for(source, steps):
    """Return a worker's job that runs these steps on the source's inputs, and the right results."""
    expected = [describe(result_of(source["steps"], shape)) for shape in source["shapes"]]
    job = {
        "steps": [{"op": step["op"], "args": step["args"], "wide": True} for step in steps],
        "declared": source["declared"],
        "shapes": source["shapes"],
        "counts": [len(pieces) for pieces in expected],
    }
    return json.loads(json.dumps(job)), expected


def jobs(dialect, seed, report):
    for number in itertools.count():
        source = draw_chain(seed, number)
        chain = translated(source, dialect)
        if isinstance(chain, Exception):
            report.refused[reason_for(chain, dialect)] += 1
        else:
            steps = [{"op": op.name, "args": dict(op.args)} for op in chain.ops]
            job, expected = job_for(source, steps)
            yield (
                source,
                job | ({"source": chain.source()} if dialect in WITH_SOURCE else {}),
                expected,
            )


def wrong_in(answers, expected):
    return {aspect: each for aspect, each in answers.items() if each != {"result": expected}}


def run(framework, dialect, count, seed=0):
    report = Report()
    stream = itertools.islice(jobs(dialect, seed, report), count)
    while batch := list(itertools.islice(stream, JOBS_A_BATCH)):
        replies = framework.answer([job for _, job, _ in batch])
        for (source, job, expected), answers in zip(batch, replies, strict=True):
            report.ran["static" if job["declared"] == job["shapes"][0] else "dynamic"] += 1
            if not wrong_in(answers, expected):
                continue
            # Run the job alone, so that no neighbour can be to blame.
            if wrong := wrong_in(*framework.answer([job]), expected):
                report.wrong.append({"source": source, "job": job, "right": expected, **wrong})
    return report
