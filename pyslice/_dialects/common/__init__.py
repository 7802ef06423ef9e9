"""What every dialect's module is made of."""

from pyslice._dialects.common.dialect import Dialect
from pyslice._dialects.common.sketch import Entry, Sketch
from pyslice._dialects.common.spelling import Args, Spelling
from pyslice._dialects.common.target import Limits, TargetOp, TargetSplit

__all__ = ["Args", "Dialect", "Entry", "Limits", "Sketch", "Spelling", "TargetOp", "TargetSplit"]
