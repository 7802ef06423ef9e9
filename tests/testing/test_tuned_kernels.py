"""The kit's power over the faults of tuned code. PYSLICE_TEST_EFFORT=20 tries 20 seeds."""

import functools

import numpy as np
import pytest

import pyslice as ps
from pyslice.testing._objects import resolved
from pyslice.testing._running.options import Options
from pyslice.testing._running.subject import Subject
from tests.support import needs
from tests.support.effort import EFFORT
from tests.testing.tuned import FAULTS, TWINS, build, is_supported

pytestmark = [pytest.mark.external, pytest.mark.only_if(is_supported(), "the C needs AVX2")]

_LIMITS = ("layouts", "thorough")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    needs.program("cc")
    return build(tmp_path_factory.mktemp("tuned"))


def functions(fault, library, options):
    empty = ps.testing.empty if options.get("isolate") else np.empty
    return {"kernel": None, fault.role: fault.make(library, empty)}


def is_caught(fault, library, seed):
    """What `check` does, but it stops at the first failure, and saves the diagnosis."""
    limits = {name: value for name, value in fault.options.items() if name in _LIMITS}
    options = {name: value for name, value in fault.options.items() if name != "layouts"}
    cases = list(map(resolved, ps.testing.cases(fault.constructor, seed=seed, **limits)))
    with Subject(Options(**functions(fault, library, options), **options), cases) as subject:
        return any(map(subject.run, cases))


@pytest.mark.parametrize("name", FAULTS)
@pytest.mark.parametrize("seed", range(EFFORT))
def test_a_fault_is_caught(name, seed, library):
    assert is_caught(FAULTS[name], library, seed)


@pytest.mark.parametrize("name", TWINS)
def test_its_twin_passes(name, library):
    """In a whole default run, and in a shorter one with all the options of its faults."""
    twin = TWINS[name]
    check = functools.partial(ps.testing.check, constructor=twin.constructor)
    assert check(**functions(twin, library, {})).missed == ()
    options = {}
    for fault in FAULTS.values():
        options |= fault.options if fault.twin == name else {}
    options |= {
        "layouts": ["contiguous", "transposed", "strided", "reversed", "broadcast", "unaligned"]
    }
    check(**functions(twin, library, options), cases=300 * EFFORT, **options)
