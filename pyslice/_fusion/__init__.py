"""This package runs a function that only moves data in as few passes as it can: `ps.fuse`.

The function is called on a `StandIn` for each array. Every NumPy call on one is written in terms of
a few primitives, which the binding records as steps on a `Tape`. The core then composes the steps
into strided regions, and moves those. Read `fused` first, which has `Fused` and its plan.

- `stand_in` hands each call to `calls`, `joins` or `padding`, and `refusals` words their errors.
- `operands` brings real arrays and values onto a tape, and `results` takes the results off it.
- `steps` reads a tape, and `replay` does its steps again on other arrays.
- `inputs` chooses by the kind of array: `lazy` serves Dask, and `selections` serves datasets.
- `gradients`, `explain` and `proofs` answer the other questions about a function.
"""
