import ctypes

import pytest

from tests.robustness import calls
from tests.robustness.growth import leaks, traced_memory


def find_leaks(named_calls, rounds):
    with traced_memory():
        return {name: found for name, call in named_calls.items() if (found := leaks(call, rounds))}


def test_planted_leaks_are_found():
    allocate = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(
        ("PyMem_RawMalloc", ctypes.pythonapi)
    )
    kept = []
    planted = {"block": lambda: allocate(32), "reference": lambda: kept.append(calls.X)}
    found = find_leaks(planted, 200)
    assert found["block"] == {"memory"}
    assert "WATCHED[1]" in found["reference"]


def test_no_native_call_leaks():
    assert find_leaks(calls.NATIVE, 200) == {}


def test_no_fused_call_leaks():
    """The collector cannot see into a tape, so a cycle through one would stay for good."""
    fused = {name: call for name, call in calls.LAYERED.items() if "fused" in name}
    assert find_leaks(fused, 40) == {}


@pytest.mark.external
def test_a_million_calls_leak_nothing():
    assert find_leaks(calls.NATIVE, 10**6 // len(calls.NATIVE) + 1) == {}


@pytest.mark.external
def test_no_layered_call_leaks():
    assert find_leaks(calls.LAYERED, 300) == {}
