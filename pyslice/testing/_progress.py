"""Showing how far a long run has come: with tqdm if it is installed, or else as one plain line."""

import contextlib
import math
import sys
import warnings
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import Any, Self, TypeAlias, TypeVar

# These are the seconds before anything is shown, and between updates on a screen and in a log.
_FIRST_PROGRESS = 1.0
_SCREEN_INTERVAL = 0.5
_LOG_INTERVAL = 5.0

_Bar: TypeAlias = Any  # a tqdm
_Item = TypeVar("_Item")


class Progress:
    """A count that appears on standard error after a second, and is erased at the end.

    It appears only on a terminal or in a notebook. With `in_logs`, any other stream gets a line
    now and then. With `quiet` it only counts.
    """

    def __init__(self, title: str, *, in_logs: bool = False, quiet: bool = False) -> None:
        self.count = 0
        self.failures = 0
        self._title = title
        self._activity = ""
        self._total: int | None = None
        self._is_on_screen = _is_screen(sys.stderr)
        is_shown = not quiet and sys.stderr is not None and (self._is_on_screen or in_logs)
        self._due = monotonic() + _FIRST_PROGRESS if is_shown else math.inf
        self._bar: _Bar = None
        self._width = 0  # This is the length of the plain line that is on the screen.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._erase()

    def start(self, activity: str, total: int | None) -> None:
        """Count from 0 again. The number of failures is kept."""
        self._erase()
        self._activity, self._total, self.count = activity, total, 0

    def step(self) -> None:
        self.count += 1
        if monotonic() >= self._due:
            # A terminal that has gone away must not end the run.
            with contextlib.suppress(OSError, ValueError):
                self._show()
            self._due = monotonic() + (_SCREEN_INTERVAL if self._is_on_screen else _LOG_INTERVAL)

    def watch(self, items: Iterable[_Item]) -> Iterator[_Item]:
        """Yield the items, and count each once the caller has dealt with it."""
        for item in items:
            yield item
            self.step()

    def _show(self) -> None:
        label = f"{self._title}: {self._activity}"
        failed = f"{self.failures} failed" if self.failures else ""
        if self._is_on_screen and self._bar is None and not self._width:
            self._bar = _open_bar(label, self.count, self._total)
        if self._bar is not None:
            self._bar.n = self.count
            self._bar.set_postfix_str(failed)  # This also draws the bar.
            return
        done = f"{self.count} of {self._total}" if self._total else str(self.count)
        line = f"{label}, {done}, {failed}" if failed else f"{label}, {done}"
        if self._is_on_screen:
            self._width = len(line)  # The numbers only grow, so the line covers the last one.
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)

    def _erase(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            if self._bar is not None:
                self._bar.close()
            elif self._width:
                print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
        self._bar, self._width = None, 0


def _open_bar(label: str, count: int, total: int | None) -> _Bar:
    """Return a tqdm bar, or None if tqdm is not installed."""
    try:
        # In a notebook without widgets, tqdm warns before it falls back to text.
        with warnings.catch_warnings(action="ignore"):
            from tqdm.auto import tqdm
    except ImportError:
        return None

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # The monitor is a thread, which a forked child would lose.

    return Bar(desc=label, initial=count, total=total, unit="case", leave=False)


def _is_screen(stream: object) -> bool:
    """Return whether a stream is a terminal or a notebook's cell, and nothing has captured it."""
    notebook = sys.modules.get("ipykernel.iostream")
    if notebook is not None and isinstance(stream, notebook.OutStream):
        return True
    try:
        return hasattr(stream, "isatty") and bool(stream.isatty())
    except (OSError, ValueError):  # The stream is closed.
        return False
