"""These tests compare pyslice with the real frameworks. `python -m tests.differential` runs more.

Read `runner.py` first. It draws cases, and `client.py` sends them to `worker.py`, where an adapter
from `frameworks/` answers them. `compare.py` finds the differences.
"""
