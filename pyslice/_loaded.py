"""This module recognises the objects of other libraries without importing those libraries."""

import sys


def is_instance(x: object, module: str, name: str) -> bool:
    """Return whether `x` is an instance of the class `name` of `module`.

    A module that is not loaded cannot have made `x`, so it need not be imported.
    """
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and isinstance(x, kind)
