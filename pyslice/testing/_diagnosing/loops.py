"""A plan as a kernel that merges axes sees it."""

from collections.abc import Sequence

from pyslice.testing._generating.spans import Span


def merged(outer: Span, inner: Span) -> Span | None:
    """One span for the two axes as one, if it can take the same elements."""
    pitch = outer.step * inner.length
    if outer.count > 1 and inner.count > 1 and pitch != inner.step * inner.count:
        return None
    step = inner.step if inner.count > 1 else pitch if outer.count > 1 else 1
    lead = outer.lead * inner.length + inner.lead
    return Span(outer.count * inner.count, step, lead, outer.trail * inner.length + inner.trail)


def loops_of(spans: Sequence[Span]) -> list[Span]:
    loops: list[Span] = []
    for span in spans:
        while loops and (both := merged(loops[-1], span)):
            loops.pop()
            span = both
        loops.append(span)
    return loops
