"""Cases as a Hypothesis strategy."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from pyslice.testing._case import Case, LimitOptions, read_constructor
from pyslice.testing._generating.argument_cases import draw_case, small
from pyslice.testing._generating.drawing import Drawer, Source
from pyslice.testing._generating.move_cases import draw_move
from pyslice.testing._limits import read_flag, read_limits

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_T = TypeVar("_T")


def strategy(
    constructor: type[Any], *, valid: bool = True, **limits: Unpack[LimitOptions]
) -> "SearchStrategy[Case]":
    """A Hypothesis strategy for cases of an op: valid ones, or ones that must be refused.

    It takes the limits of `check`, and shrinks to low ranks, short axes and small bounds. Its
    inputs have at most 4,096 elements, unless `max_size` is given.
    """
    within = read_limits(limits)
    drawer = Drawer(read_constructor(constructor), small(within))
    if not within.is_size_given:  # Hypothesis fails an example that is slow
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
            # Few values, so that the shrinker spends its steps on what matters.
            odds = round(100 / min(percent, 100 - percent))
            pick = self.integer(0, odds - 1)
            return pick == odds - 1 if percent <= 50 else pick > 0

        def several(self, draw: Callable[[Source], _T], least: int, most: int) -> list[_T]:
            # Hypothesis deletes only items of a few choices, so each has one that switches it off.
            switched = st.tuples(st.integers(0, 7), sourced(draw))
            items = self._draw(st.lists(switched, min_size=least, max_size=most))
            off = [place for place, (on, _) in enumerate(items) if not on][: len(items) - least]
            return [item for place, (_, item) in enumerate(items) if place not in off]

    @st.composite
    def sourced(draw: st.DrawFn, function: Callable[[Source], Any]) -> Any:
        return function(DrawnSource(draw))

    def attempt(source: Source) -> Case | None:
        dtype = source.choice(drawer.limits.dtypes)
        if valid and source.chance(25):
            return draw_move(constructor, within, source, dtype)
        return draw_case(constructor, drawer, source, valid, dtype)

    return sourced(attempt).filter(lambda case: case is not None)
