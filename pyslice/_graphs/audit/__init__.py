"""What each Slice and Split of an ONNX model does, and what is suspect about it."""

from pyslice._graphs.audit.loading import load_model
from pyslice._graphs.audit.report import audit

__all__ = ["audit", "load_model"]
