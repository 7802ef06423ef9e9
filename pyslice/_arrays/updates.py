"""csrc/python/hooks.h still names this module."""

from pyslice._arrays.dispatch import update as update
from pyslice._arrays.dispatch import update_grad as update_grad
