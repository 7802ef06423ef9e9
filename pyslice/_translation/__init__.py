"""Translation: `op.to` writes an op as ops of another dialect, and `op.source` as Python code.

A translation is exact on every shape that fits and that the source accepts, and no known fault of
the real target strikes it. So each candidate is proposed, proved, and kept clear of faults.

Read `loop.py` first, which does those three things. `parts.py` divides a chain for it, `by_core.py`
and `by_terms.py` are its two proposers, and `faults.py` is its last step. The main types are
`Target`, which has the ops that may be used; `Context`, which is the input at one point of a chain;
and `Translated`, which is a list of ops or the reason why there is none.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from pyslice._answers import NoAnswer, answer_of, ask
from pyslice._dialects.common import Limits
from pyslice._pyslice import Chain, Op, SliceError, constructors
from pyslice._shapes.dims import read_shape
from pyslice._translation.parts import translate_chain
from pyslice._translation.refusals import Translated, Untranslatable
from pyslice._translation.targets import Target, target_of

_DEFAULTS = dataclasses.asdict(Limits())


def translate(op: Op, /, dialect: str, shape: object, **options: object) -> Chain:
    """Answer `op.to`."""
    if not isinstance(dialect, str):
        raise TypeError(f"dialect must be a name such as 'onnx', not {type(dialect).__name__}")
    if dialect not in constructors:
        raise SliceError(
            f"dialect is {dialect!r}, but it must be one of {', '.join(sorted(constructors))}",
            "invalid_argument",
        )
    limits = read_limits(options)
    return Chain(translate_to(op, shape, limits, lambda each: target_of(dialect, each), dialect))


def read_limits(options: Mapping[str, Any]) -> Limits:
    """Check the options that a user gave to `op.to`."""
    for name, value in options.items():
        if name not in _DEFAULTS:
            raise TypeError(f"there is no option {name!r}; the options are {', '.join(_DEFAULTS)}")
        if type(value) is not type(_DEFAULTS[name]):
            wanted = type(_DEFAULTS[name]).__name__
            raise TypeError(f"{name} must be of type {wanted}, not {type(value).__name__}")
    limits = Limits(**options)
    if limits.index_bits not in (32, 64):
        raise SliceError(
            f"index_bits is {limits.index_bits}, but it must be 32 or 64", "invalid_argument"
        )
    return limits


def translate_to(
    op: Op, shape: object, limits: Limits, make_target: Callable[[Limits], Target], label: str
) -> list[Op]:
    """Return proved ops of a target, or raise the SliceError that a user should see.

    `make_target` gives the target under any limits, and `label` is its name in the message.
    """
    dims = read_shape(shape).dims

    def under(limits: Limits) -> Translated:
        return ask(translate_chain, op, dims, make_target(limits))

    problem = under(limits)
    if not isinstance(problem, NoAnswer) or problem.code != "untranslatable":
        return answer_of(problem)
    if limits.masks:  # At a high rank, masks run out of bits.
        ops = under(dataclasses.replace(limits, masks=False))
        if isinstance(ops, list):
            return ops
    if not isinstance(problem, Untranslatable):
        problem = Untranslatable(str(problem))
    obstacle = _limits_in_the_way(limits, under, problem)
    if obstacle is None and problem.lacks_bounds:
        obstacle = make_target(limits).weakness
    reason = str(problem) if obstacle is None else f"{str(problem).removesuffix('.')}; {obstacle}"
    name = f"{op.dialect}.{op.name}" if op.dialect else "the chain"
    raise SliceError(f"{name} has no exact form in {label}: {reason}", "untranslatable")


def _limits_in_the_way(
    limits: Limits, under: Callable[[Limits], Translated], problem: Untranslatable
) -> str | None:
    """Name the options without which there would be a translation, if there are such."""
    lifted = {name: value for name, value in _DEFAULTS.items() if getattr(limits, name) != value}
    trials = [{name: value} for name, value in lifted.items()]
    if len(lifted) > 1:
        trials.append(lifted)
    for trial in trials:
        if isinstance(under(dataclasses.replace(limits, **trial)), list):
            options = " and ".join(f"{name}={getattr(limits, name)}" for name in trial)
            text = f"that cannot be done with {options}"
            if "index_bits" in trial and problem.is_unbounded:
                text += "; if the axis is shorter than 2**31, say so: ps.Dim(0, 2**31 - 1)"
            return text
    return None
