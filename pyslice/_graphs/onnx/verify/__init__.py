"""`ps.onnx.equivalent`, which proves that a model gives the same outputs after a pass as before.

    tensors     a value as a map of indices (see `_fusion.proofs`); constants by their content
    moves       the nodes that only move data, as such maps
    nodes       what makes two nodes twins, and what makes a graph invalid
    prover      whether two tensors are the same
    reading     the pass over each model, which finds the twins
    confirming  shows that a difference is real
    judging     puts the questions in order, and gives the verdict

Read `reading.py` first.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from pyslice._graphs.onnx import protos
from pyslice._graphs.onnx.loading import load_model, read_dim_ranges
from pyslice._graphs.onnx.resolver import Model
from pyslice._graphs.onnx.verify.judging import Pair
from pyslice._shapes.questions import Verdict

if TYPE_CHECKING:
    from onnx import ModelProto


def _resolved(model: ModelProto | str | os.PathLike[str], label: str) -> Model:
    if isinstance(model, str | os.PathLike):
        onnx, path, model = protos.import_onnx(), model, load_model(model)
        try:  # The onnx package refuses a file outside the model's folder.
            onnx.load_external_data_for_model(model, os.path.dirname(os.path.abspath(path)))
        except onnx.checker.ValidationError as error:
            raise ValueError(f"the external weights of {path} cannot be read: {error}") from None
    protos.check_proto(model, label, "ModelProto")
    resolved = Model(model)
    resolved.check_expansion()
    return resolved


def equivalent(
    before: ModelProto | str | os.PathLike[str],
    after: ModelProto | str | os.PathLike[str],
    *,
    dims: Mapping[str, object] | None = None,
) -> Verdict:
    """Decide whether `after` gives the outputs of `before`, on every shape on which that runs.

    Each is a model or its file. `dims` narrows the inputs' dims, as for `audit`.

    A true verdict is a proof. A false one has a `counterexample`, the `values` of the dims there,
    and a `reason`. If neither is found, as when a node that computes has no twin in the other
    model, this raises SliceError with the code `undecidable`.
    """
    first, second = _resolved(before, "before"), _resolved(after, "after")
    return Pair(first.graph, second.graph, read_dim_ranges(first, dims)).verdict()


equivalent.__module__ = "pyslice.onnx"
