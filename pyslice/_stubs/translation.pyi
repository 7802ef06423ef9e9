from typing import Any, TypeAlias

_Entry: TypeAlias = tuple[int | None, int | None, int, bool] | None

def find_route(
    op: object, encoded: object, tools: tuple[tuple[int, ...], ...], /
) -> list[tuple[int, tuple[_Entry, ...]]]: ...
def survey_cut(op: object, encoded: object, /) -> tuple[Any, ...]: ...
