# Written by `python -m tools`.
from collections.abc import Iterable
from typing import Any, Final, Self, final

@final
class Formulas(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    holds: Final[Any]
    first: Final[Any]
    size: Final[Any]

@final
class GraphPart(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    first: Final[int]
    last: Final[int]
    value: Final[int]
    jump: Final[int]
    period: Final[int]
    sign: Final[int]

@final
class InferredDim(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    min: Final[int]
    max: Final[int]
    unbounded: Final[bool]
    origins: Final[int]
    from_nowhere: Final[bool]
    source: Final[int]
    first: Final[int]
    last: Final[int]
    stages: Final[tuple[tuple[int, ...], ...] | None]

@final
class InferredShape(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    dims: Final[tuple[int | InferredDim, ...] | None]
    repeats: Final[int]

@final
class NoRoute(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    message: Final[str]
    obstacle: Final[int]

@final
class NormalForm(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    rules: Final[tuple[tuple[Rule, ...], ...]]
    sources: Final[tuple[int, ...]]
    emptied: Final[tuple[bool, ...]]

@final
class Param(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    name: Final[str]
    roles: Final[int]
    type: Final[int]
    flags: Final[int]

@final
class PeriodicRange(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    first: Final[int]
    last: Final[int]
    period: Final[int]
    phase: Final[int]
    width: Final[int]

@final
class Placed(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    refusal: Final[str | None]
    wrapped: Final[tuple[int, int]]
    clamped: Final[tuple[int, int]]
    taken: Final[Taken]

@final
class RouteOp(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    target_op: Final[int]
    rules: Final[tuple[Rule | None, ...]]

@final
class Rule(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    start: Final[Any]
    stop: Final[Any]
    step: Final[Any]
    min_length: Final[int]
    bounds_mode: Final[int]
    drop_mode: Final[int]
    is_known: Final[bool]
    is_sized: Final[bool]
    is_whole: Final[bool]

@final
class Run(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    piece: Final[int]
    repeats: Final[int]
    start: Final[int]
    size: Final[int]

@final
class Spec(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    entries: Final[tuple[SpecEntry, ...]]
    axes: Final[tuple[int, ...] | None]
    slots: Final[tuple[int, ...] | None]
    by_axis: Final[bool]
    needs_rank: Final[bool]
    certainty: Final[int]

@final
class SpecEntry(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    kind: Final[int]
    position: Final[int]
    axis: Final[int]
    start_name: Final[str | None]
    stop_name: Final[str | None]
    run_min_length: Final[int]
    rule: Final[Rule]

@final
class SplitSpec(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    axis: Final[Any]
    kind: Final[int | None]
    name: Final[str]
    number: Final[int]
    rest: Final[int]
    pieces_if_empty: Final[int]
    may_drop_tail: Final[bool]
    drop_axis: Final[bool]

@final
class SplitSurvey(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    split: Final[SplitSpec]
    rank: Final[int]
    min_length: Final[int]
    max_length: Final[int]
    pieces: Final[int]
    sizes: Final[tuple[int, ...] | None]
    indices: Final[tuple[int, ...] | None]
    covered: Final[int]
    first_size: Final[int]

@final
class Stage(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    kind: Final[int]
    number: Final[int]
    piece: Final[int]
    rule: Final[Rule]

@final
class Taken(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    first: Final[int]
    size: Final[int]
    step: Final[int]

@final
class Validity(tuple[Any, ...]):
    def __new__(cls, sequence: Iterable[Any]) -> Self: ...
    fitting: Final[tuple[tuple[PeriodicRange, ...], ...]]
    boxes: Final[tuple[tuple[tuple[PeriodicRange, ...], ...], ...]]
