"""Finding the Python state that a function reads, to see if a fresh interpreter has the same.

A pickle holds a closure or a script's function together with all that it refers to, but it holds an
importable function only by name. Whatever such a function reads, such as `flags.FAST`, is made anew
by an import, and so loses any value that the caller has set since.

The search follows the names in the user's own code. It misses what only a library's code reads.
"""

import contextlib
import dis
import enum
import functools
import importlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from pyslice._notation.words import shorten

# A place is a module's name, and then the attribute, key or index of each step from there.
SettingPath = tuple[str | int, ...]
Settings = dict[SettingPath, str]  # Each value is a description, such as a repr.

ANOTHER_KERNEL = "the kernel cannot run in a fork, and a fresh interpreter would test another one"
ADVICE = "Make the setting on import or inside the kernel, or leave out isolate and timeout."

_PLAIN = (type(None), int, float, complex, str, bytes, enum.Enum, np.generic, np.dtype)
_LONGEST_PLACE = 12
_MOST_MEMBERS = 1000  # A larger container holds data, not settings.
# Each kind of wrapper holds these members, beside its ordinary attributes.
_PARTS: dict[type, tuple[str, ...]] = {
    FunctionType: ("__defaults__", "__kwdefaults__"),
    MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
}


def settings_of(function: object) -> Settings:
    """Describe each plain value and each function that this function reads from a module."""
    search = _Search()
    search.visit(function, None, frozenset())
    return search.found


@contextlib.contextmanager
def requiring(settings: Settings) -> Iterator[None]:
    """Raise after the block if this process has another value for one of the settings.

    A value that the block itself changes is not a setting, but a counter, a cache or a lazy start.
    """
    before = {place: _look_up(place) for place in settings}
    yield
    for place, theirs in settings.items():
        ours, _ = before[place]
        if ours not in (theirs, None) and _look_up(place) == before[place]:
            raise RuntimeError(
                f"{ANOTHER_KERNEL}: {'.'.join(map(str, place))} is {shorten(theirs, 100)} in this "
                f"process, but {shorten(str(ours), 100)} there. {ADVICE}"
            )


class _Search:
    def __init__(self) -> None:
        self.found: Settings = {}
        self._seen = set[object]()

    def visit(self, value: object, place: SettingPath | None, names: frozenset[str]) -> None:
        """Record a value, and go on to its members that the code reads.

        `place` is None for a value that the pickle holds. `names` are the attributes that the code
        which reached the value may read.
        """
        if place is not None and (text := _describe(value)) is not None:
            self.found[place] = text
        if _is_plain(value) or len(place or ()) > _LONGEST_PLACE:
            return
        place = _home(value) or place
        own = value if isinstance(value, FunctionType) and _is_users(_module_of(value)) else None
        if own is not None:
            names = _names_read(own.__code__)
        kind = value if isinstance(value, type) else type(value)
        classes = [each for each in kind.__mro__ if _is_users(each.__module__)]
        for each in classes:
            names = names.union(*map(_names_of_method, vars(each).values()))
        if (key := (id(value), place is None, names)) in self._seen:
            return
        self._seen.add(key)
        for each in classes:
            self.visit(each, None, names)
        if own is not None:
            self._visit_globals(own, place is not None, names)
        reads_all = own is not None or isinstance(value, dict | list | tuple)
        parts = ("__wrapped__", *_PARTS.get(type(value), ()))
        for name, member in _members(value).items():
            if reads_all or name in names or name in parts or (classes and type(member) in _PARTS):
                self.visit(member, None if place is None else (*place, name), names)

    def _visit_globals(
        self, function: FunctionType, is_imported: bool, names: frozenset[str]
    ) -> None:
        for name in sorted(names):
            if name in function.__globals__:
                place = (_module_of(function), name) if is_imported else None
                self.visit(function.__globals__[name], place, names)
            elif name in sys.modules:  # The function may import it.
                self.visit(sys.modules[name], None, names)


def _module_of(function: FunctionType) -> str:
    """Return the name of the function's real module. A decorator may change `__module__`."""
    return str(function.__globals__.get("__name__"))


def _names_of_method(member: object) -> frozenset[str]:
    parts = (member, *(getattr(member, name) for name in _PARTS.get(type(member), ())))
    codes = (each.__code__ for each in parts if isinstance(each, FunctionType))
    return frozenset().union(*map(_names_read, codes))


@functools.lru_cache(maxsize=1024)
def _names_read(code: CodeType) -> frozenset[str]:
    """Return the names that code may read, except for the globals that it assigns itself."""
    names = {*code.co_names, *(each for each in code.co_consts if isinstance(each, str))}
    names.update(*(_names_read(each) for each in code.co_consts if isinstance(each, CodeType)))
    stored = (each.argval for each in dis.get_instructions(code) if each.opname == "STORE_GLOBAL")
    return frozenset(names.difference(stored))


def _members(value: object) -> dict[str | int, object]:
    if isinstance(value, dict | list | tuple):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        is_small = len(value) <= _MOST_MEMBERS
        return {key: each for key, each in pairs if type(key) in (str, int)} if is_small else {}
    members = dict(getattr(value, "__dict__", ()))
    members |= {name: getattr(value, name) for name in _PARTS.get(type(value), ())}
    if isinstance(value, FunctionType):
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The cell is empty.
                members[name] = cell.cell_contents
    return members


def _home(value: object) -> SettingPath | None:
    """Return where an import finds the value, or None if a pickle holds more than its name."""
    if isinstance(value, ModuleType):
        return None if value.__name__ == "__main__" else (value.__name__,)
    if not isinstance(value, FunctionType | type) or value.__module__ == "__main__":
        return None
    found: object = sys.modules.get(value.__module__)
    names = value.__qualname__.split(".")
    for name in names:
        found = getattr(found, name, None)
    return (value.__module__, *names) if found is value else None


def _is_users(module: str) -> bool:
    """Return whether the module is neither an installed library's nor part of pyslice."""
    path = getattr(sys.modules.get(module), "__file__", None)
    return module == "__main__" or (path is not None and not path.startswith(_library_folders()))


@functools.cache
def _library_folders() -> tuple[str, ...]:
    installed = (*site.getsitepackages(), site.getusersitepackages())
    return f"{Path(__file__).parents[3]}{os.sep}", sysconfig.get_path("stdlib"), *installed


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple | set | frozenset):
        return len(value) <= _MOST_MEMBERS and all(isinstance(each, _PLAIN) for each in value)
    return isinstance(value, _PLAIN)


def _describe(value: object) -> str | None:
    """Return a text by which to compare the value across processes, or None if it has none."""
    if _is_plain(value):
        return repr(sorted(value, key=repr) if isinstance(value, set | frozenset) else value)
    if isinstance(value, FunctionType):
        code = value.__code__
        return f"{_module_of(value)}.{code.co_qualname} (line {code.co_firstlineno})"
    if callable(value):
        return f"the {type(value).__name__} {getattr(value, '__name__', '')}".rstrip()
    return None


def _look_up(place: SettingPath) -> tuple[str | None, int]:
    """Describe what this process has at the place, and count the members of its container."""
    module, *steps, last = place
    try:
        members = _members(importlib.import_module(str(module)))
        for step in steps:
            members = _members(members[step])
    except Exception:  # The import failed, or a step is only made at run time.
        return None, 0
    text = _describe(members[last]) if last in members else "not set"
    return text, len(members) if steps else 0
