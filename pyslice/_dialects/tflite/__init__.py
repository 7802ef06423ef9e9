"""Slices and splits as LiteRT (TensorFlow Lite) means them."""

from functools import partial

from pyslice._dialects import tf
from pyslice._dialects.common import Args, Dialect, Sketch, Spelling
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.tflite.faults import FAULTS
from pyslice._enums import Removal
from pyslice._pyslice import Op


class StridedSlice(Spelling):
    """This is TensorFlow's op with one more option, `offset`, under which `end` holds sizes."""

    own_options = (sk.OFFSET,)

    def write(self, sketch: Sketch) -> Args:
        return super().write(sketch) | {"offset": sk.OFFSET in sketch.options}

    def options_of(self, op: Op) -> set[str]:
        return {sk.OFFSET} if op.args["offset"] else set()


DIALECT = Dialect(
    "tflite",
    partial(tf.slicers, removal=Removal.REMOVE_BY_CLAMPED_INDEX),
    tf.SPLITS,
    full_name="LiteRT (TensorFlow Lite)",
    spellings={"StridedSlice": StridedSlice},
    repeats=(sk.SIZES, sk.COUNT),
    tested_on="2.4.1",
    faults=FAULTS,
)
