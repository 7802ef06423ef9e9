from typing import Any

import numpy as np
from numpy.typing import NDArray

def read_dlpack(capsule: object, /) -> tuple[NDArray[Any], int, int, int, int]: ...
def view_memory(
    owner: object,
    address: int,
    nbytes: int,
    dtype: np.dtype[Any],
    offset: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    /,
) -> NDArray[Any]: ...
