"""Other libraries' classes. A library that is not loaded has made nothing, so none is imported."""

import sys


def is_instance(x: object, module: str, name: str) -> bool:
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and isinstance(x, kind)
