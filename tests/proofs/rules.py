"""A rewrite rule, with a wrong version of it, and how to state one for every rank."""

import inspect
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import pyslice as ps

ARRAYS = ("x", "y", "z")
# Each of these stands for a name on every axis: `n` is n0, n1 and so on.
PER_AXIS = ("n", "m", "w", "s", "e", "t", "u", "lo", "hi")


class Rule(NamedTuple):
    """`a` may become `b` where `given` and `guard` hold.

    The wrong version has `wrong` in the place of `b`, or if there is none it lacks the `guard`.
    `shapes` has the dims of each input, as in "b s d; b t d".
    """

    shapes: str
    a: Callable
    b: Callable
    given: str = "True"
    guard: str = "True"
    wrong: Callable | None = None

    def right_version(self):
        return self._replace(given=f"({self.given}) and ({self.guard})")

    def wrong_version(self):
        return self.right_version()._replace(b=self.wrong) if self.wrong else self

    def verdict(self):
        inputs = [each.split() for each in self.shapes.split(";")]
        shapes = [[int(dim) if dim.isdigit() else dim for dim in dims] for dims in inputs]
        return ps.equivalent(self.a, self.b, *shapes, given=self.given)

    def has_step(self):
        return "p" in inspect.signature(self.a).parameters

    def at_rank(self, rank, step):
        """Return a rule that is written for every rank as one for this rank.

        In `shapes`, "n" has the dims n0, n1 and so on, and "n/a" has `a` for the one on `axis`.
        A function takes what it needs by name: the arrays, `axis`, the step `p`, an array of the
        names that one of PER_AXIS stands for, or any other name. A condition holds on every axis.
        """
        axis = rank // 2
        inputs = [each.strip().partition("/") for each in self.shapes.split(";")]
        shapes = [
            " ".join(own if own and i == axis else f"{name}{i}" for i in range(rank))
            for name, _, own in inputs
        ]

        def on_every_axis(condition):
            pattern = rf"\b({'|'.join(PER_AXIS)})\b"
            condition = re.sub(r"\bp\b", str(step), condition)
            copies = [re.sub(pattern, rf"\g<1>{i}", condition) for i in range(rank)]
            return " and ".join(f"({each})" for each in dict.fromkeys(copies))

        a, b, wrong = (
            each and _with_names(each, len(shapes), rank, {"axis": axis, "p": step})
            for each in (self.a, self.b, self.wrong)
        )
        return Rule("; ".join(shapes), a, b, *map(on_every_axis, (self.given, self.guard)), wrong)


def _with_names(function, count, rank, constants):
    """Return a function of `count` arrays, whose keyword-only integers are all single names."""
    wanted = list(inspect.signature(function).parameters)
    spread = {name: [f"{name}{i}" for i in range(rank)] for name in wanted if name in PER_AXIS}

    def call(*arrays, **integers):
        known = dict(zip(ARRAYS, arrays, strict=False)) | constants | integers
        for name, parts in spread.items():
            known[name] = np.array([integers[part] for part in parts], object)
        return function(*[known[name] for name in wanted])

    integers = [name for name in wanted if name not in (*ARRAYS, *constants)]
    keywords = [part for name in integers for part in spread.get(name, [name])]
    call.__signature__ = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in ARRAYS[:count]]
        + [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in keywords]
    )
    return call
