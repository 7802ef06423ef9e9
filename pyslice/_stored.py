"""Ops as JSON data, and ops, plans and dims as pickles."""

import reprlib
from collections.abc import Mapping
from typing import Any

from pyslice._chains import has_expressions
from pyslice._index import basic_index, emptied_axes, index
from pyslice._pyslice import UNKNOWN, Op, Plan, SliceError, constructors, join_ops
from pyslice._shapes.reading import read_stored
from pyslice._shapes.stored import restore_dim as restore_dim
from pyslice._shapes.stored import restore_formula as restore_formula

VERSION = 1
EXPRESSIONS_VERSION = 2  # the same, but a bound may be an expression's text
_KEYS = ("version", "dialect", "op", "args")


def to_dict(op: Op) -> dict[str, Any]:
    args = {name: _to_json(value) for name, value in op.args.items()}
    version = EXPRESSIONS_VERSION if has_expressions(op) else VERSION
    return dict(zip(_KEYS, (version, op.dialect, op.name, args), strict=True))


def from_dict(d: Mapping[str, Any]) -> Op:
    """The op that `op.to_dict()` describes."""
    op = _read_op(d)
    if d["version"] == VERSION and has_expressions(op):
        raise SliceError(
            f"from_dict: a bound is an expression, which version {VERSION} cannot hold; "
            f"version {EXPRESSIONS_VERSION} is needed"
        )
    return op


def _read_op(d: Mapping[str, Any]) -> Op:
    _, dialect, name, args = header = _read_header(d)
    if (dialect, name) != (None, "Chain"):
        return _plain_op(*header)
    if list(args) != ["ops"] or not isinstance(args["ops"], list | tuple):
        raise SliceError(
            f"from_dict: a Chain's args = {_brief(args)}; only a list 'ops' is allowed"
        )
    return join_ops(*[_plain_op(*_read_header(each)) for each in args["ops"]])


from_dict.__module__ = "pyslice"  # so that pickles hold only public names


def reduce_op(op: Op) -> tuple[Any, ...]:
    return from_dict, (to_dict(op),)


def reduce_plan(plan: Plan) -> tuple[Any, ...]:
    """A plan is stored as ops and a shape, so that loading one makes every check again."""
    op = index[basic_index(plan)]
    if emptied := emptied_axes(plan):
        lengths = (0 if axis in emptied else None for axis in range(len(plan.shape)))
        op = op.then(index[tuple(slice(length) for length in lengths)])
    return Op.plan, (op, plan.input_shape)


def _to_json(value: object) -> object:
    if isinstance(value, tuple):
        return [_to_json(item) for item in value]
    if isinstance(value, Op):
        return to_dict(value)
    return "?" if value is UNKNOWN else value


def _from_json(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_unmark(item) for item in value]
    return _unmark(value)


def _unmark(value: object) -> object:
    return UNKNOWN if isinstance(value, str) and value == "?" else value


def _brief(value: object) -> str:
    try:
        return reprlib.repr(value)
    except ValueError:  # an integer too long to print
        return f"<{type(value).__name__}>"


def _read_header(d: object) -> tuple[int, Any, Any, Mapping[str, Any]]:
    if not isinstance(d, Mapping):
        raise TypeError(f"from_dict: an op must be a mapping, not {type(d).__name__}")
    version = d.get("version")
    if type(version) is not int or version not in (VERSION, EXPRESSIONS_VERSION):
        raise SliceError(
            f"from_dict: version = {_brief(version)}; this pyslice reads version {VERSION}, and "
            f"version {EXPRESSIONS_VERSION}",
            "unsupported_version",
        )
    if set(d) != set(_KEYS):
        raise SliceError(f"from_dict: the keys are {_brief(list(d))}; they must be {list(_KEYS)}")
    if not isinstance(d["args"], Mapping):
        raise TypeError(f"from_dict: args must be a mapping, not {type(d['args']).__name__}")
    return version, d["dialect"], d["op"], d["args"]


def _choose(key: str, value: object, choices: Mapping[str, Any]) -> Any:
    if not isinstance(value, str) or value not in choices:
        raise SliceError(f"from_dict: {key} = {_brief(value)}; {', '.join(choices)} are allowed")
    return choices[value]


def _plain_op(version: int, dialect: object, name: object, args: Mapping[str, Any]) -> Op:
    constructor = _choose("op", name, _choose("dialect", dialect, constructors))
    values = {key: _from_json(value) for key, value in args.items()}
    op: Op = constructor(**values) if version == VERSION else read_stored(constructor, values)
    return op
