"""This module makes pyslice's thread pool known to threadpoolctl.

threadpoolctl has no entry point for plugins, so a library must import it and call its `register`.
"""

import sys


def register() -> None:
    """Register the pool, if threadpoolctl 3.2 or later is installed."""
    try:
        import threadpoolctl
    except ImportError:
        return
    if not hasattr(threadpoolctl, "register"):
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
