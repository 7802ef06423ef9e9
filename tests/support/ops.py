"""The product's registry of ops, and what they give on concrete and dynamic shapes."""

import itertools
import json
import math
import re

import pyslice as ps
from pyslice._dialects import dialect_named
from pyslice._pyslice import constructors
from tests.support.arrays import positions

CONSTRUCTORS = [each for ops in constructors.values() for each in ops.values()]


def name_of(constructor):
    return f"{constructor.dialect}.{constructor.name}"


def make_op(case, **replaced):
    return getattr(getattr(ps, case["dialect"]), case["op"])(**case["args"] | replaced)


def chain_of(source):
    """Of a chain from chains.py. One of a single step is that op."""
    ops = [make_op(step) for step in source["steps"]]
    return ps.Chain(ops) if ops[1:] else ops[0]


def as_dims(declared):
    """Of a shape as cases and chains hold it, with ranges as pairs."""
    return declared and [ps.Dim(*dim) if isinstance(dim, list | tuple) else dim for dim in declared]


def fault_warnings(op, shape):
    return [each.message for each in op.explain(shape).warnings if each.code == "known_fault"]


def example_case(dialect, fault):
    op, shape, args, declared, unknown, _ = fault.example
    case = {"dialect": dialect, "op": op, "args": args, "shape": shape, "wide": dialect != "tflite"}
    if declared or dialect == "migraphx":
        case["blur"] = {"shape": declared or shape, "unknown": unknown}
    return json.loads(json.dumps(case))


def translated(source, dialect):
    """Of a chain from chains.py; or the error, if there is no translation."""
    op = ps.Chain(map(make_op, source["steps"]))
    try:
        return op.to(dialect, as_dims(source["declared"]), **source["options"])
    except ps.SliceError as error:
        if error.code not in ("untranslatable", "undecidable"):
            raise
        return error


def reason_for(refusal, dialect):
    """The key of the fault that it names, or else its kind."""
    faults = (
        fault.key for fault in dialect_named(dialect).faults if fault.text[:-1] in str(refusal)
    )
    kinds = {"cannot be done with": "options", "split": "no such split", "": "no such slice"}
    return next(faults, None) or next(kind for text, kind in kinds.items() if text in str(refusal))


def with_unknown(rng, op):
    """`op` with one value, or one whole argument, unknown."""
    for _ in range(20):
        name, value = rng.choice(list(op.args.items()))
        if isinstance(value, tuple) and value and rng.random() < 0.6:
            at = rng.randrange(len(value))
            value = (*value[:at], ps.UNKNOWN, *value[at + 1 :])
        elif isinstance(value, str):
            value = re.sub(r"-?\d+", "?", value, count=1)
        else:
            value = ps.UNKNOWN
        try:
            return type(op)(**{**op.args, name: value})
        except (ps.SliceError, TypeError):
            continue
    raise AssertionError(f"nothing in {op} may be unknown")


def outcome(op, shape):
    """The shapes and elements of the result, or None for a refusal."""
    try:
        result = op(positions(shape))
    except ps.SliceError:
        return None
    if isinstance(result, list):
        return [(piece.shape, piece.tolist()) for piece in result]
    return result.shape, result.tolist()


def shapes_of(op, shape):
    result = op.shape(shape)
    return result if isinstance(result, list) else [result]


def interval(dim, unbounded=math.inf):
    """A dim of ours, or a framework's pair of bounds, as (least, most)."""
    if isinstance(dim, int):
        return dim, dim
    if dim is None or isinstance(dim, str):
        return 0, unbounded
    low, high = (dim.min, dim.max) if isinstance(dim, ps.Dim) else dim
    return low, unbounded if high is None else high


def within(inner, outer):
    """Whether every list of shapes that `inner` allows, `outer` allows too."""

    def dim_within(a, b):
        return interval(b)[0] <= interval(a)[0] and interval(a)[1] <= interval(b)[1]

    def shape_within(a, b):
        return b is None or (a is not None and len(a) == len(b) and all(map(dim_within, a, b)))

    return len(inner) == len(outer) and all(map(shape_within, inner, outer))


def fitting(shape, longest=math.inf):
    """Each concrete shape that fits, with the lengths of its names.

    A dim goes at most `longest` past its least length.
    """
    ranges, keys = {}, []
    for axis, dim in enumerate(shape):
        keys.append((dim if isinstance(dim, str) else getattr(dim, "name", None)) or axis)
        low, high = interval(dim)
        own = range(low, min(high, low + longest) + 1)
        known = ranges.get(keys[-1], own)
        ranges[keys[-1]] = range(max(own.start, known.start), min(own.stop, known.stop))
    for values in itertools.product(*ranges.values()):
        lengths = dict(zip(ranges, values, strict=True))
        names = {key: value for key, value in lengths.items() if isinstance(key, str)}
        yield tuple(lengths[key] for key in keys), names


def fitting_shapes(shape, longest):
    return [concrete for concrete, _ in fitting(shape, longest)]
