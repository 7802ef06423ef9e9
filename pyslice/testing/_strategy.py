"""A Hypothesis strategy, which draws cases with the same code as a seeded run."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, Unpack, cast

from pyslice.testing._generating.argument_cases import draw_case, small
from pyslice.testing._generating.drawing import Drawer, Source
from pyslice.testing._generating.move_cases import draw_move
from pyslice.testing._limits import read_flag
from pyslice.testing._objects import Case, LimitOptions, limits_of
from pyslice.testing._resolved import Constructor, ResolvedCase, read_constructor

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_T = TypeVar("_T")


def strategy(
    constructor: Constructor, *, valid: bool = True, **limits: Unpack[LimitOptions]
) -> "SearchStrategy[Case]":
    """Return a Hypothesis strategy for an op's valid cases, or for those that must be refused.

    It takes the limits of `check`, and shrinks to low ranks, short axes and small bounds. Its
    inputs have at most 4,096 elements, unless `max_size` is given.
    """
    within = limits_of(limits)
    drawer = Drawer(read_constructor(constructor), small(within))
    if not within.is_size_given:  # Hypothesis fails an example that is slow.
        within = drawer.limits
    read_flag("valid", valid)
    try:
        from hypothesis import strategies as st
    except ModuleNotFoundError as error:
        raise ImportError("ps.testing.strategy needs Hypothesis: pip install hypothesis") from error

    class DrawnSource(Source):
        def __init__(self, draw: st.DrawFn) -> None:
            self._draw = draw

        def integer(self, least: int, most: int) -> int:
            return self._draw(st.integers(least, most))

        def chance(self, percent: int) -> bool:
            # The range is kept short, so that the shrinker spends its steps on what matters.
            odds = round(100 / min(percent, 100 - percent))
            pick = self.integer(0, odds - 1)
            return pick == odds - 1 if percent <= 50 else pick > 0

        def several(self, draw: Callable[[Source], _T], least: int, most: int) -> list[_T]:
            # Hypothesis can delete an item only if it is made of a few choices. So each item
            # starts with a choice that, when it is shrunk to 0, leaves the item out.
            switched = st.tuples(st.integers(0, 7), sourced(draw))
            items = self._draw(st.lists(switched, min_size=least, max_size=most))
            off = [place for place, (on, _) in enumerate(items) if not on][: len(items) - least]
            return [item for place, (_, item) in enumerate(items) if place not in off]

    @st.composite
    def sourced(draw: st.DrawFn, function: Callable[[Source], _T]) -> _T:
        return function(DrawnSource(draw))

    def attempt(source: Source) -> ResolvedCase | None:
        dtype = source.choice(drawer.limits.dtypes)
        if valid and source.chance(25):
            return draw_move(constructor, within, source, dtype)
        return draw_case(constructor, drawer, source, valid, dtype)

    drawn = sourced(attempt).filter(lambda case: case is not None)
    return cast("SearchStrategy[ResolvedCase]", drawn).map(Case)


strategy.__module__ = "pyslice.testing"
