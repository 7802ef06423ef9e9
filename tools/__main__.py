"""Writes every generated file."""

from tools import ROOT, call_stubs, core_stubs, namespaces

for path, text in (core_stubs.files() | call_stubs.files() | namespaces.files()).items():
    (ROOT / path).write_text(text)
