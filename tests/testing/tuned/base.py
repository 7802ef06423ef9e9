"""What every kernel here is made from."""

import numpy as np


class Kernel:
    """`run` is right unless `fault` names one of its faults."""

    def __init__(self, fault=None, library=None, empty=np.empty):
        self.fault = fault
        self.library = library
        self.empty = empty
        self.cache = {}

    def has(self, fault):
        return self.fault == fault

    def zeros(self, shape, dtype):
        array = self.empty(shape, dtype)
        array[...] = 0
        return array

    def copy(self, source):
        array = self.empty(source.shape, source.dtype)
        array[...] = source
        return array


def signed(number, bits):
    """The number as a signed integer of this width holds it."""
    half = 1 << (bits - 1)
    return (number + half) % (2 * half) - half
