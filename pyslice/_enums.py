"""The core's enumerations. Its headers explain them, and its records hold their plain values."""

import enum

from pyslice._pyslice import list_enums

for _name, _is_flags, _members in list_enums():
    globals()[_name] = (enum.IntFlag if _is_flags else enum.IntEnum)(_name, _members)
