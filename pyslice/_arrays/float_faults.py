"""csrc/python/hooks.h still names this module."""

from pyslice._arrays.arithmetic import exceptions_that_raise

faults_that_raise = exceptions_that_raise
