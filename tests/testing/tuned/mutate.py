"""Measures a judge by the share of mutants of the right C kernels that it catches.

Some mutants change only speed. The fuzz judge tells them from real defects: save what it catches
with --caught FILE, and give @FILE to the other judge.
"""

import argparse
import collections
import functools
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import pyslice as ps

from . import children, mutants
from .fuzz import draw_trials
from .library import COMPILE, SOURCES, Library
from .registry import TWINS
from .trials import dirty, same_bits

SLICE = "native_slice", "native_slice_grad"
FLIP = "native_flip", None
SPLIT = "native_split", "native_split_grad"
FUZZ_TRIALS = {SLICE[0]: 4500, SLICE[1]: 1500, FLIP[0]: 1500, SPLIT[0]: 1200, SPLIT[1]: 1200}


def users_of(file):
    """Return the twins that may run a file's code, as pairs of a kernel and its gradient."""
    if file == "splits.c":
        return [SPLIT]
    return [SLICE, FLIP] if file in ("nests.c", "slices.c") else [SLICE, FLIP, SPLIT]


def fuzz_judge():
    """Works out NumPy's answers once, for every child to inherit."""
    rng, calls = np.random.default_rng(0), []
    for name, count in FUZZ_TRIALS.items():
        for trial in draw_trials(TWINS[name], count):
            calls.append((name, trial.op.args, *trial.prepare(TWINS[name].role, rng)))
    random.Random(0).shuffle(calls)

    def passes(library, pairs):
        kernels = {name: TWINS[name].make(library, dirty) for p in pairs for name in p if name}
        return all(
            same_bits(kernels[name](*inputs, **args), want)
            for name, args, inputs, want in calls
            if name in kernels
        )

    return passes


def kit_judge():
    def passes(library, pairs):
        for name, grad_name in pairs:
            kernel = TWINS[name].make(library)
            grad = TWINS[grad_name].make(library) if grad_name else None
            try:
                for case in ps.testing.cases(TWINS[name].constructor):
                    case.check(kernel, grad=grad)
            except AssertionError:
                return False
        return True

    return passes


JUDGES = {"fuzz": fuzz_judge, "kit": kit_judge}


class Workshop:
    """Keeps a precompiled header and the right objects, so that a mutant costs one small file."""

    def __init__(self, folder):
        self.folder = Path(folder)
        for header in SOURCES.glob("*.h"):
            shutil.copy(header, folder)
        self.cc("tuned.h")
        self.objects = {file: f"{file}.o" for file in mutants.right_sources()}
        for file, text in mutants.right_sources().items():
            self.compile(text, self.objects[file])

    def cc(self, *arguments):
        command = [*COMPILE, "-O1", "-w", *arguments]
        subprocess.run(command, cwd=self.folder, capture_output=True, check=True)

    def compile(self, text, target):
        (self.folder / "source.c").write_text(text)
        self.cc("-c", "source.c", "-o", target)

    def link(self, mutant=None):
        """Only children may load the result, because its path is used again."""
        objects = dict(self.objects)
        if mutant:
            objects[mutant.file] = "mutant.o"
            self.compile(mutant.text, "mutant.o")
        self.cc("-shared", *objects.values(), "-o", "mutant.so")
        return Library(self.folder / "mutant.so")


def judge_all(chosen, passes, seconds):
    """Yields each mutant's name and outcome; that is "invalid" if it does not compile."""
    with tempfile.TemporaryDirectory() as folder:
        workshop = Workshop(folder)
        right = functools.partial(passes, workshop.link(), [SLICE, FLIP, SPLIT])
        if (outcome := children.outcome(right, seconds)) != "passed":
            raise SystemExit(f"the judge refuses the right kernels: {outcome}")
        for name, mutant in chosen.items():
            try:
                run = functools.partial(passes, workshop.link(mutant), users_of(mutant.file))
            except subprocess.CalledProcessError:
                yield name, "invalid"
            else:
                yield name, children.outcome(run, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__, fromfile_prefix_chars="@")
    parser.add_argument("names", nargs="*", help="mutants to rerun, in place of a sample")
    parser.add_argument("--judge", choices=JUDGES, default="fuzz")
    parser.add_argument("--count", type=int, default=150, help="the size of the sample")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=int, default=15, help="after which a mutant has hung")
    parser.add_argument("--caught", type=Path, help="a file for the names of those caught")
    options = parser.parse_args()
    known = mutants.all_mutants()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no such mutants: {' '.join(unknown)}")
    shuffled = random.Random(options.seed).sample(list(known), len(known))
    chosen = {name: known[name] for name in options.names or shuffled[: options.count]}

    outcomes = {}
    for name, outcome in judge_all(chosen, JUDGES[options.judge](), options.seconds):
        outcomes[name] = outcome
        print(f"{outcome:8}{name}", flush=True)
    survivors = [name for name, outcome in outcomes.items() if outcome == "passed"]
    caught = [name for name, outcome in outcomes.items() if outcome not in ("passed", "invalid")]
    if options.caught:
        options.caught.write_text("".join(f"{name}\n" for name in caught))
    total = len(caught) + len(survivors)
    print(f"\ncaught {len(caught)} of {total} ({len(caught) / max(total, 1):.0%})")
    print(dict(collections.Counter(outcomes.values())))
    for name in survivors:
        print(f"survived {name}  {known[name].change}")


if __name__ == "__main__":
    main()
