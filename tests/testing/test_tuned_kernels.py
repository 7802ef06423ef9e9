"""The kit's power over the defects of tuned code. PYSLICE_TEST_EFFORT=20 tries 20 seeds."""

import functools

import pytest

import pyslice as ps
from tests.support import needs
from tests.support.effort import EFFORT
from tests.testing.power import first_failure, tuned_function
from tests.testing.tuned import DEFECTS, TWINS, build, is_supported

pytestmark = [pytest.mark.external, pytest.mark.only_if(is_supported(), "the C needs AVX2")]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    needs.program("cc")
    return build(tmp_path_factory.mktemp("tuned"))


def functions(defect, library, options):
    return {"kernel": None, defect.role: tuned_function(defect, library, options)}


@pytest.mark.parametrize("name", DEFECTS)
@pytest.mark.parametrize("seed", range(EFFORT))
def test_a_defect_is_caught(name, seed, library):
    defect = DEFECTS[name]
    function = tuned_function(defect, library, defect.options)
    assert first_failure(defect.constructor, defect.role, function, defect.options, seed)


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
    check(**functions(twin, library, options), cases=200 * EFFORT, **options)
