"""JAX under jit. A whole batch is compiled as one function, which is many times cheaper."""

import jax
import numpy as np
from jax import lax

from tests.differential.frameworks import (
    CRASHED,
    assigned_value,
    attempt,
    describe,
    narrowed,
    one_by_one,
    output_gradient,
    pasted,
    through,
)
from tests.support.arrays import as_list, numbered

VERSION = jax.__version__
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_disable_most_optimizations", True)
QUICK_TO_COMPILE = {"xla_cpu_use_fusion_emitters": False}
FUNCTIONS = {
    "Slice": lax.slice,
    "DynamicSlice": lax.dynamic_slice,
    "Rev": lax.rev,
    "Squeeze": lax.squeeze,
    "ExpandDims": lax.expand_dims,
    "Split": lax.split,
}


def starts_of(case):
    """A dynamic slice's starts are operands of the compiled function, not constants in it."""
    starts = case["args"]["start_indices"] if case["op"] == "DynamicSlice" else []
    return [(np.int64 if case["wide"] else np.int32)(start) for start in starts]


def run(case, x, starts):
    operands = {"start_indices": starts} if case["op"] == "DynamicSlice" else {}
    return as_list(FUNCTIONS[case["op"]](x, **case["args"] | operands))


def aspects(case, x, starts, dys):
    pieces, pull_back = jax.vjp(lambda x: run(case, x, starts), x)
    results = {"value": pieces}
    if pieces:
        results["gradient"] = pull_back(dys)[0]
    if case["op"] == "DynamicSlice":
        value = assigned_value(pieces[0].shape)
        results["assignment"] = lax.dynamic_update_slice(x, value, starts)

        def update(x, part):
            return lax.dynamic_update_slice(x, jax.numpy.broadcast_to(part, value.shape), starts)

        _, pull_back = jax.vjp(update, x, np.zeros(narrowed(value.shape), np.float32))
        results["update_gradient"] = pull_back(output_gradient(x.shape))
    if "source" in case:
        results["source"] = pasted(case, x, jax=jax)
    return results


def shapes(case, shape):
    x = jax.ShapeDtypeStruct(shape, np.float32)
    return [y.shape for y in jax.eval_shape(lambda *args: run(case, *args), x, starts_of(case))]


def static(case):
    dims = [
        f"d{axis}" if dim is None else str(dim) for axis, dim in enumerate(case["blur"]["shape"])
    ]
    try:
        pieces = shapes(case, jax.export.symbolic_shape(",".join(dims)))
    except Exception:  # JAX gives up on whatever it cannot prove for every length.
        return None
    return [[dim if isinstance(dim, int) else None for dim in shape] for shape in pieces]


def run_together(cases, piece_shapes):
    operands = [
        (
            numbered(case["shape"]),
            starts_of(case),
            [output_gradient(s, i) for i, s in enumerate(ys)],
        )
        for case, ys in zip(cases, piece_shapes, strict=True)
    ]
    compiled = jax.jit(
        lambda batch: [aspects(case, *each) for case, each in zip(cases, batch, strict=True)],
        compiler_options=QUICK_TO_COMPILE if len(cases) > 1 else None,
    )
    return [{key: describe(value) for key, value in each.items()} for each in compiled(operands)]


def answers(cases):
    yield 0, "value", CRASHED  # A crash cannot be traced to its case, so the runner asks again.
    traced = [attempt(shapes, case, case["shape"]) for case in cases]
    valid = [number for number, answer in enumerate(traced) if "result" in answer]

    def run_some(numbers):
        return run_together([cases[n] for n in numbers], [traced[n]["result"] for n in numbers])

    together = attempt(run_some, valid)
    for number, case in enumerate(cases):
        outcome = traced[number]
        if number in valid and "result" in together:
            outcome = {"result": [together["result"][valid.index(number)]]}
        elif number in valid:
            outcome = attempt(run_some, [number])
        if "refused" in outcome:
            yield number, "value", outcome
            continue
        for aspect, result in outcome["result"][0].items():
            yield number, aspect, {"result": result}
        if "blur" in case:
            yield number, "static", attempt(static, case)


def chain_value(job):
    def run_all(inputs):
        if "source" in job:  # The source makes the same ops, and CI has time for one compilation.
            return [pasted(job, x, jax=jax) for x in inputs]
        return [through(job["steps"], x, lambda s, x: run(s, x, starts_of(s))) for x in inputs]

    compiled = jax.jit(run_all, compiler_options=QUICK_TO_COMPILE)
    return [describe(pieces) for pieces in compiled([numbered(s) for s in job["shapes"]])]


chain_answers = one_by_one(value=chain_value)
