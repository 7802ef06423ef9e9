"""Writes every generated file."""

from pathlib import Path

from tools import core_stubs

for path, text in core_stubs.files().items():
    (Path(__file__).parent.parent / path).write_text(text)
