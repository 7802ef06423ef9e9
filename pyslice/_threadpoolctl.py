"""Makes the thread pool known to threadpoolctl, without ever importing it.

threadpoolctl has no entry point: a library must call its `register`. That happens here at once if
it is loaded, and otherwise just after someone imports it.
"""

import sys
from typing import Any

_NAME = "threadpoolctl"


def install() -> None:
    if (loaded := sys.modules.get(_NAME)) is not None:
        _register(loaded)
    else:
        # It stays for good: taking it out could make another thread's import skip a finder.
        sys.meta_path.insert(0, _Finder())


def _register(threadpoolctl: Any) -> None:
    if not hasattr(threadpoolctl, "register"):  # before version 3.2
        return

    class PysliceController(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = internal_api = "pyslice"
        filename_prefixes = ("_pyslice",)
        check_symbols = ("pyslice_get_num_threads",)

        def get_num_threads(self) -> int:
            return int(self.dynlib.pyslice_get_num_threads())

        def set_num_threads(self, num_threads: int) -> None:
            self.dynlib.pyslice_set_num_threads(max(1, min(num_threads, 2**31 - 1)))

        def get_version(self) -> str:
            return str(sys.modules["pyslice"].__version__)

    threadpoolctl.register(PysliceController)


class _Finder:
    """Finds nothing itself. It only wraps the loader that the other finders give threadpoolctl."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != _NAME:
            return None
        finders: list[Any] = list(sys.meta_path)
        for finder in finders[finders.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec)
                return spec
        return None


class _Loader:
    def __init__(self, spec: Any) -> None:
        self._spec = spec
        self._loader = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        _register(module)
