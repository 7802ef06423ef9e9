"""The solver's budget, its absence, and Ctrl-C while it runs."""

import itertools
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

import pyslice as ps
from pyslice._terms import solver
from pyslice._terms.algebra import all_of, equal, within
from tests.terms.test_shortening import draw

Index = ps.numpy.Index

# This is `:1` but where a**3 + b**3 == c**3, which by Euler is nowhere.
GAP = "(a*a*a + b*b*b - c*c*c)"
FERMAT = f":min(max({GAP}, -{GAP}), 1); a=1:, b=1:"


def printed_by(program):
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=300
    )
    assert not done.stderr
    return done.stdout


def test_a_hard_question_ends_and_names_the_budget(monkeypatch):
    monkeypatch.setattr(solver, "WORK_ALLOWED", 700_000)
    with pytest.raises(ps.SliceError, match="700,000 steps") as refusal:
        ps.equivalent(Index(FERMAT), Index(":1"), (1,))
    assert refusal.value.code == "undecidable"


@pytest.mark.parametrize("first_attempt", [1, 300, 1000, 3000, 100_000])
def test_a_new_attempt_keeps_what_the_search_has_found(monkeypatch, first_attempt):
    monkeypatch.setattr(solver, "_FIRST_ATTEMPT", first_attempt)
    verdict = ps.equivalent(Index(":a * b; a=2:"), Index(":min(a * b, 5)"), ("n",))
    points = itertools.product(range(9), range(2, 9), range(9))
    differing = [(n, a, b) for n, a, b in points if range(n)[: a * b] != range(n)[: min(a * b, 5)]]
    assert tuple(verdict.values.values()) == min(differing, key=lambda at: (sum(at), at))


def test_the_smallest_values_are_nearest_to_0_and_at_a_tie_not_negative(tier):
    rng = random.Random(0)
    for _ in range(tier.count(60)):
        ranges = {name: (rng.choice([-6, -2, 0]), 6) for name in "ab"}
        (term, text), wanted = draw(rng, ranges, 3), rng.randint(-4, 4)
        points = itertools.product(*[range(low, high + 1) for low, high in ranges.values()])
        expected = min(
            [(a, b) for a, b in points if eval(text, {"a": a, "b": b}) == wanted],
            key=lambda at: (sum(map(abs, at)), [(abs(x), x < 0) for x in at]),
            default=None,
        )
        found = solver.smallest(all_of(within(ranges), equal(term, wanted)), "ab", solver.Budget())
        assert (found and tuple(found.values())) == expected, (text, wanted, ranges)


def test_the_passing_of_time_changes_no_verdict(monkeypatch):
    hours = itertools.count(step=3600)
    for clock in ("time", "monotonic", "perf_counter", "process_time"):
        monkeypatch.setattr(time, clock, lambda: next(hours))
    verdict = ps.equivalent(Index(":seq - 5"), Index(":max(seq - 5, 0)"), ("seq",))
    assert verdict.counterexample == (3,)


INTERRUPTED = f"""
import os, signal, threading, time, z3
import pyslice as ps
from pyslice._terms import solver

signal.signal(signal.SIGINT, signal.default_int_handler)
solver.WORK_ALLOWED = solver._FIRST_ATTEMPT = 2**31  # only the signal can end the search
check, has_begun = z3.Solver.check, threading.Event()
z3.Solver.check = lambda *args: has_begun.set() or check(*args)

def ask():
    ps.equivalent(ps.numpy.Index({FERMAT!r}), ps.index[:1], (1,))

def press():
    has_begun.wait()
    time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGINT)

def ask_in_a_worker():
    threading.Thread(target=ask, daemon=True).start()
    while True:
        time.sleep(0.01)

for wait in (ask, ask_in_a_worker):
    has_begun.clear()
    try:
        threading.Thread(target=press).start()
        wait()
    except KeyboardInterrupt:
        print(ps.equivalent(ps.index[":k"], ps.index[":min(k, 2)"], (5,)).values, flush=True)
os._exit(0)
"""


@pytest.mark.only_if(os.name == "posix", reason="it sends itself a signal")
def test_ctrl_c_reaches_the_main_thread_and_the_solver_still_works():
    assert printed_by(INTERRUPTED) == "{'k': 3}\n" * 2


def test_a_question_can_be_asked_at_exit():
    program = """
import atexit, z3, pyslice as ps
atexit.register(lambda: print(ps.equivalent(ps.index[":k"], ps.index[":min(k, 2)"], (5,)).values))
"""
    assert printed_by(program) == "{'k': 3}\n"


def test_only_questions_need_the_solver():
    printed = printed_by("""
import sys
sys.modules["z3"] = None
import pyslice as ps
op = ps.numpy.Index("-k:")
print(op.shape(("n",)), op.requires(("n",)), op.bind(k=2).shape((5,)))
print(ps.equivalent(ps.index[1:], ps.index[2:], ("n",)))
try:
    ps.equivalent(op, ps.numpy.Index("n - k:"), ("n",))
except ImportError as error:
    print(error)
""")
    assert "(n if k == 0 else min(k, n),) () (2,)" in printed
    assert "differ on (2,)" in printed
    assert "pip install z3-solver" in printed


def test_no_hint_names_this_package():
    """On PyPI, those names are not this project's."""
    hint = re.compile(r"""\binstall(?:[\s"']|-[-\w]+\s)+pyslice|pyslice(?:[-_]ops)?\[""")
    sources = list(Path(ps.__file__).parent.rglob("*.py"))
    assert sources and hint.search("pip install 'pyslice[solver]'")
    assert [path.name for path in sources if hint.search(path.read_text("utf-8"))] == []
