"""This module has the one public exception that pyslice adds."""


class SliceError(ValueError, IndexError):
    """A value is bad, or a dialect refuses it. `code` is a stable name for the reason."""

    __module__ = "pyslice"

    def __init__(self, message: str, code: str = "invalid_argument") -> None:
        super().__init__(message)
        self.code = code
