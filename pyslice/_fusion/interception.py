"""This module lets a stand-in pass through `np.ascontiguousarray`.

NumPy offers that call to no other class of array: it asks for the data, which a stand-in does not
have. So while a function that was seen to do this is traced, the name refers to a wrapper. For
anything but a stand-in, the wrapper calls NumPy's own.
"""

import functools
import threading
from collections import Counter
from collections.abc import Callable

import numpy as np

from pyslice._fusion import calls
from pyslice._traced import Traced

_NAME = "ascontiguousarray"
_NUMPYS: Callable[..., object] = np.ascontiguousarray
_lock = threading.Lock()
_tracers = Counter[int]()  # by the id of a namespace that has the wrapper


@functools.wraps(_NUMPYS)
def _wrapper(a: object, dtype: None = None, **keywords: object) -> object:
    if isinstance(a, Traced):
        return calls.ascontiguousarray(a, dtype)
    return _NUMPYS(a, dtype, **keywords)


def _count(namespaces: list[dict[str, object]], change: int) -> None:
    with _lock:
        for namespace in namespaces:
            _tracers[id(namespace)] += change
            if namespace.get(_NAME) in (_NUMPYS, _wrapper):
                namespace[_NAME] = _wrapper if _tracers[id(namespace)] else _NUMPYS


def intercepting(function: Callable[..., object]) -> Callable[..., object]:
    """Return `function` with the wrapper in place, in NumPy and in the function's own module."""
    namespaces = [vars(np), getattr(function, "__globals__", {})]

    called: Callable[..., object] = _wrapper if function is _NUMPYS else function

    def intercepted(*arrays: object, **integers: int) -> object:
        _count(namespaces, 1)
        try:
            return called(*arrays, **integers)
        finally:
            _count(namespaces, -1)

    return intercepted
