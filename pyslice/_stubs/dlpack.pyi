import numpy as np

def read_dlpack(capsule: object, /) -> tuple[np.ndarray, int, int, int, int]: ...
def view_memory(
    owner: object,
    address: int,
    nbytes: int,
    dtype: np.dtype,
    offset: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    /,
) -> np.ndarray: ...
