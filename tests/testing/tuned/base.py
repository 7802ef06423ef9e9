"""What every kernel here is made from."""

import numpy as np


class Kernel:
    """`run` is right unless `defect` names one of its defects."""

    def __init__(self, defect=None, library=None, empty=np.empty):
        self.defect = defect
        self.library = library
        self.empty = empty
        self.cache = {}

    def has(self, defect):
        return self.defect == defect

    def zeros(self, shape, dtype):
        array = self.empty(shape, dtype)
        array[...] = 0
        return array

    def copy(self, source):
        array = self.empty(source.shape, source.dtype)
        array[...] = source
        return array


def signed(number, bits):
    """Return the number as a signed integer of this width holds it."""
    half = 1 << (bits - 1)
    return (number + half) % (2 * half) - half
