"""Generators of the files that follow from the core's tables."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
