"""This module lets pyslice be imported from the root of a checkout that has no built extension.

There the sources hide the installed package, which has one.
"""

import importlib
import pkgutil
from collections.abc import MutableSequence


def use_installed_extension(path: MutableSequence[str]) -> None:
    """Extend the package's `path` to its installed copies, which hold the built extension."""
    path[:] = pkgutil.extend_path(list(path), "pyslice")
    try:
        importlib.import_module("pyslice._pyslice")
    except ModuleNotFoundError as error:
        raise ImportError(
            f"pyslice's extension is not built: run `pip install -e .` beside {path[0]}"
        ) from error
