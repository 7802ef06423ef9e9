"""The kit's power over misread ops, which show without a large input."""

import json

import pytest

import pyslice as ps
from tests.support import needs
from tests.support.effort import mostly_sweep
from tests.testing.narrow_kernels import NARROW
from tests.testing.power import first_failure
from tests.testing.unseen import KERNELS
from tests.testing.wrong_kernels import WRONG

# They are sorted by op, since the kit remembers the cases of the last few.
NAMES = sorted(WRONG, key=lambda name: repr(WRONG[name].constructor))

SHORT = {"cases": 1000, "max_size": 5000}


@pytest.mark.parametrize("name", mostly_sweep(NAMES))
def test_a_wrong_kernel_is_caught_explained_and_reproduced(name):
    wrong = WRONG[name]
    functions = {"kernel": None, wrong.role: wrong.make()}
    with pytest.raises(ps.testing.CheckError) as caught:
        ps.testing.check(constructor=wrong.constructor, **functions, **SHORT | wrong.options)
    report = caught.value.report
    assert report.passed, "a kernel that is never right proves nothing"
    if wrong.cause is not None:
        assert any(wrong.cause in cause for cause in report.causes), report.causes

    fresh = wrong.make()
    names = ("kernel", "grad", "infer", getattr(fresh, "__name__", "kernel"))
    exception = report.smallest.exception
    with pytest.raises(AssertionError if exception is None else type(exception)):
        exec(report.snippet, dict.fromkeys(names, fresh))


@pytest.mark.parametrize("name", mostly_sweep(NARROW))
def test_a_kernel_that_is_wrong_on_a_narrow_path_is_caught(name):
    wrong = NARROW[name]
    assert first_failure(wrong.constructor, wrong.role, wrong.make(), wrong.options)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cache_append_wraps_like_a_ring", {}),
        ("half_of_head_is_taken_for_rotate_half", {}),
        ("tiles_per_row_rounded_down", {}),
        ("broadcast_value_is_tiled", {"thorough": True, "cases": 200}),
    ],
)
def test_a_near_miss_of_a_fast_path_is_caught(name, options):
    (wrong,) = [each for each in KERNELS if each.name == name]
    assert first_failure(wrong.op_class, wrong.role, wrong.wrong(), options)


def test_enough_of_them_need_no_option_at_all():
    assert sum(wrong.role == "kernel" and not wrong.options for wrong in WRONG.values()) >= 25


@pytest.mark.external
def test_they_span_the_kinds_of_fault_in_public_reports():
    lines = (needs.outside_cases() / "reports.jsonl").read_text().splitlines()
    assert {json.loads(line)["kind"] for line in lines} <= {wrong.kind for wrong in WRONG.values()}
