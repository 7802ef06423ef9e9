"""Calling the functions under test, and judging what they give back.

Read `subject.py` first. A `Subject` holds the user's functions and `Options`, and turns each case
into several trials. A `Trial` describes one call: an `InputRecipe` for its arrays (`inputs.py`),
and their place in memory. A `KernelCall` (`calls.py`) makes the arrays, calls the function, and
compares its answer with the oracle's (`comparing.py`). If they differ, the result is a `FailedCall`
(`failure.py`). With `isolate`, the call runs in a child process (`isolation/`). A `Replayer`
(`replay.py`) repeats calls on the functions as they were before the run.
"""
