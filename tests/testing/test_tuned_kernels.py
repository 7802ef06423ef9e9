"""The kit's power over the defects of tuned code. PYSLICE_TEST_EFFORT=20 tries 20 seeds."""

import functools

import numpy as np
import pytest

import pyslice as ps
from pyslice.testing._objects import resolved
from pyslice.testing._running.options import Options
from pyslice.testing._running.subject import Subject
from tests.support import needs
from tests.support.effort import EFFORT
from tests.testing.tuned import DEFECTS, TWINS, build, is_supported

pytestmark = [pytest.mark.external, pytest.mark.only_if(is_supported(), "the C needs AVX2")]

_LIMITS = ("layouts", "thorough")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    needs.program("cc")
    return build(tmp_path_factory.mktemp("tuned"))


def functions(defect, library, options):
    empty = ps.testing.empty if options.get("isolate") else np.empty
    return {"kernel": None, defect.role: defect.make(library, empty)}


def is_caught(defect, library, seed):
    """Do what `check` does, but stop at the first failure and skip the diagnosis."""
    limits = {name: value for name, value in defect.options.items() if name in _LIMITS}
    options = {name: value for name, value in defect.options.items() if name != "layouts"}
    cases = list(map(resolved, ps.testing.cases(defect.constructor, seed=seed, **limits)))
    with Subject(Options(**functions(defect, library, options), **options), cases) as subject:
        return any(map(subject.run, cases))


@pytest.mark.parametrize("name", DEFECTS)
@pytest.mark.parametrize("seed", range(EFFORT))
def test_a_defect_is_caught(name, seed, library):
    assert is_caught(DEFECTS[name], library, seed)


@pytest.mark.parametrize("name", TWINS)
def test_its_twin_passes(name, library):
    """It passes a whole default run, and a shorter one with all the options of its defects."""
    twin = TWINS[name]
    check = functools.partial(ps.testing.check, constructor=twin.constructor)
    assert check(**functions(twin, library, {})).missed == ()
    options = {}
    for defect in DEFECTS.values():
        options |= defect.options if defect.twin == name else {}
    options |= {
        "layouts": ["contiguous", "transposed", "strided", "reversed", "broadcast", "unaligned"]
    }
    check(**functions(twin, library, options), cases=300 * EFFORT, **options)
