"""What share of the wrong kernels here a run catches: `python -m tests.testing.power`.

The tuned kernels need a C compiler and AVX2.
"""

import statistics
import sys
import tempfile

import numpy as np

import pyslice as ps
from pyslice.testing._limits import LIMIT_NAMES
from pyslice.testing._objects import resolved
from pyslice.testing._running.options import Options
from pyslice.testing._running.subject import Subject
from tests.testing import unseen
from tests.testing.narrow_kernels import NARROW
from tests.testing.tuned import DEFECTS, build
from tests.testing.unseen import second
from tests.testing.wrong_kernels import WRONG

LENGTHS = (100, 200, 500, 1000, 2000)


def tuned_function(defect, library, options):
    return defect.make(library, ps.testing.empty if options.get("isolate") else np.empty)


def first_failure(constructor, role, function, options, seed=0):
    """Return how many cases of a whole run it takes to catch a function, or None if it passes.

    This does what `check` does, but for the diagnosis.
    """
    judging = {n: v for n, v in options.items() if n not in (*LIMIT_NAMES, "cases")}
    choosing = {
        n: v for n, v in options.items() if n not in judging or n in ("thorough", "refusals")
    }
    cases = list(map(resolved, ps.testing.cases(constructor, seed=seed, **choosing)))
    with Subject(Options(**{"kernel": None, role: function}, **judging), cases) as subject:
        return next((count for count, case in enumerate(cases, 1) if subject.run(case)), None)


def counts_of(kernels, make):
    """Yield each kernel's count. They go by op, since the kit remembers a few ops' cases."""
    for name in sorted(kernels, key=lambda n: f"{kernels[n].constructor} {kernels[n].options}"):
        each = kernels[name]
        count = first_failure(each.constructor, each.role, make(each), each.options)
        print(f"{name}: {count or 'missed'}", file=sys.stderr)
        yield count


def counts_of_unseen(kernels):
    """Yield each kernel's count in a run with no option, in which its right twin must pass."""
    for each in sorted(kernels, key=lambda each: repr(each.op_class)):
        assert first_failure(each.op_class, each.role, each.right(), {}) is None, each.name
        count = first_failure(each.op_class, each.role, each.wrong(), {})
        print(f"{each.name}: {count or 'missed'}", file=sys.stderr)
        yield count


def main():
    with tempfile.TemporaryDirectory() as folder:
        library = build(folder)
        rows = {
            "Misread arguments": (WRONG, lambda each: each.make()),
            "Tuned code": (DEFECTS, lambda each: tuned_function(each, library, each.options)),
            "Narrow paths": (NARROW, lambda each: each.make()),
        }
        counts = {name: list(counts_of(*row)) for name, row in rows.items()}
    counts["First unseen set"] = list(counts_of_unseen(unseen.KERNELS))
    counts["Second unseen set"] = list(counts_of_unseen(second.KERNELS))
    counts["All"] = [count for row in counts.values() for count in row]
    print("| Wrong kernels | Number |", *(f"{n:,} cases |" for n in LENGTHS), "A whole run |")
    print("|---" * (len(LENGTHS) + 3) + "|")
    for name, row in counts.items():
        shares = (
            statistics.mean(count is not None and count <= most for count in row)
            for most in (*LENGTHS, np.inf)
        )
        print(f"| {name} | {len(row)} |", *(f"{share:.0%} |" for share in shares))


if __name__ == "__main__":
    main()
