from typing import Any

from numpy.typing import NDArray

def read_dlpack(capsule: object, /) -> tuple[NDArray[Any], int, int, int, int]: ...
