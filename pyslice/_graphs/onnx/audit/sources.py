"""The line of the user's Python that a node came from, where the exporter stored it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from onnx import NodeProto

# PyTorch's dynamo exporter stores a traceback, with the innermost frame last. Its TorchScript
# exporter, with verbose=True, stores the innermost first, or one frame of a scripted function.
_TRACEBACK_KEY = "pkg.torch.onnx.stack_trace"
_TRACEBACK = re.compile(
    r'^ *File "(.+)", line (\d{1,9}).*(?:\n {4}(?! *File ")(.*))?', re.MULTILINE
)
_TRACED = re.compile(r"^(.+)\((\d{1,9})\): \S+$", re.MULTILINE)
_TORCH = re.compile(r"(^|[/\\])(torch|onnxscript)[/\\]|^<eval_with_key>|^<frozen ")
_LONGEST_TEXT = 100_000


class Source(NamedTuple):
    place: str  # such as "model.py:12"
    code: str  # the text of that line, or empty if it was not stored


def source_of(node: NodeProto) -> Source | None:
    """Return the innermost frame that is not PyTorch's own."""
    stored = [item.value for item in node.metadata_props if item.key == _TRACEBACK_KEY]
    for text in (*stored, node.doc_string):
        if not isinstance(text, str) or len(text) > _LONGEST_TEXT:  # bytes, if it is not UTF-8
            continue
        frames = _TRACEBACK.findall(text)[::-1] or [(*each, "") for each in _TRACED.findall(text)]
        for file, line, code in frames:
            if not _TORCH.search(file):
                return Source(f"{file}:{line}", code.strip() if stored else "")
    return None
