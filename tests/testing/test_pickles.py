"""New pickles of the kit's objects name nothing private, and carry a version."""

import pickle
import pickletools

import numpy as np
import pytest

import pyslice as ps
from tests.testing.kernels import torch_copy
from tests.testing.reports import failure_of

SLICE = ps.torch.Slice
WRONG = {
    "kernel": {"kernel": lambda x, **args: np.flip(torch_copy(x, **args))},
    "grad": {"grad": lambda dy, shape, **args: np.zeros(shape, dy.dtype)},
    "shape": {"shape": lambda shape, **args: shape},
    "update": {"update": lambda x, value, **args: x},
    "update_grad": {"update_grad": lambda dy, shape, **args: (dy, np.zeros(shape, dy.dtype))},
}


def report_of(role):
    return failure_of(constructor=SLICE, cases=12, max_size=50, **{"kernel": None} | WRONG[role])


def parts():
    report = report_of("kernel")
    return [report, report.groups[0], report.smallest, report.smallest.case]


def test_a_pickle_names_nothing_private():
    functions = [ps.testing.check, ps.testing.cases, ps.testing.case, ps.testing.strategy]
    stored = pickle.dumps([*parts(), ps.testing.CheckError(report_of("grad")), *functions], 2)
    names = {arg for code, arg, _ in pickletools.genops(stored) if code.name == "GLOBAL"}
    assert {name for name in names if name.startswith("pyslice")} == {
        "pyslice.torch Slice",
        *(f"pyslice.testing {name}" for name in ("Case", "Failure", "Group", "Report")),
        *(f"pyslice.testing {function.__name__}" for function in functions),
    }


def test_a_later_version_is_refused():
    for part in parts():
        state = part.__getstate__()
        with pytest.raises(ps.SliceError, match=f"pickled {type(part).__name__}") as refusal:
            object.__new__(type(part)).__setstate__(state | {"version": state["version"] + 1})
        assert refusal.value.code == "unsupported_version"


@pytest.mark.parametrize("role", WRONG)
def test_a_report_and_its_parts_come_back(role):
    report = report_of(role)
    twin = pickle.loads(pickle.dumps(report))
    assert (repr(twin), twin._repr_html_()) == (repr(report), report._repr_html_())
    assert twin.passed == report.passed and twin.smallest is twin.groups[0].smallest
    assert {each for group in twin.groups for each in group.failures} == set(twin.failures)
    for part in (report.groups[0], report.smallest):
        assert repr(pickle.loads(pickle.dumps(part))) == repr(part)
