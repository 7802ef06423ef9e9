from pyslice._stubs.records import Param

MAX_RANK: int
MAX_ENTRIES: int
MAX_PIECES: int
MAX_NAMES: int
ANY_RANK: int
NO_SOURCE: int

def list_enums() -> list[tuple[str, bool, dict[str, int]]]: ...
def list_params(constructor: type, /) -> tuple[Param, ...]: ...
def format_index(index: tuple[object, ...], /) -> str: ...
