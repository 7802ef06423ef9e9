"""The parts that every dialect's package is built from. Read `dialect.py` first.

- `dialect.py`: `Dialect`, the one object that a package registers.
- `sketch.py`: `Sketch` and `Entry`, which describe an op in no framework's spelling.
- `spelling.py`: `Spelling`, which turns a sketch into one op's arguments, and back.
- `target.py`: `TargetOp` and `TargetSplit`, which tell the translator what an op can do.
- `fault.py`: `Fault`, a known bug of a real framework, and `Use`, on which it is judged.
- `calls.py`: `Call` and `Program`, the Python code that does an op.
- `native.py`: `Library` and `Recipe`, with which `op.native` runs that code on a tensor.
"""

from pyslice._dialects.common.dialect import Dialect
from pyslice._dialects.common.sketch import Entry, Sketch
from pyslice._dialects.common.spelling import Args, Spelling
from pyslice._dialects.common.target import Limits, TargetOp, TargetSplit

__all__ = ["Args", "Dialect", "Entry", "Limits", "Sketch", "Spelling", "TargetOp", "TargetSplit"]
