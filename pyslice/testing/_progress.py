"""How far a long run has come. A short run shows nothing."""

import contextlib
import math
import os
import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import Any, Self, TextIO, TypeVar

from pyslice._notation.words import printable

# Seconds before the first line, and between lines.
_FIRST_PROGRESS = 1.0
_REWRITE_INTERVAL = 0.5
_LOG_INTERVAL = 5.0
_USUAL_COLUMNS = 80

_Item = TypeVar("_Item")


class Progress:
    """One line on a terminal or in a notebook, which is gone at the end. A log gets nothing."""

    def __init__(self, title: str) -> None:
        self.count = 0
        self._title = title
        self._activity = ""
        self._total: int | None = None
        self._failures = 0
        self._started = monotonic()
        self._display = self._find_display(sys.stderr)
        self._due = math.inf if self._display is None else self._started + _FIRST_PROGRESS
        self._has_shown = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._due = math.inf
        if self._display is not None and self._has_shown:
            with contextlib.suppress(OSError, ValueError):
                self._finish(self._display)

    def start(self, activity: str, total: int | None) -> None:
        """Counts from 0 again. The failures so far are kept."""
        self._activity, self._total, self.count = activity, total, 0
        self._started = monotonic()

    def step(self, failed: bool = False) -> None:
        self.count += 1
        if failed:
            self._failures += 1
        if monotonic() >= self._due:
            self._show()

    def _show(self) -> None:
        assert self._display is not None
        self._has_shown = True
        # A terminal that has gone away must not end the run.
        with contextlib.suppress(OSError, ValueError):
            self._display.show(self._line())
        is_log = isinstance(self._display, _Log)
        self._due = monotonic() + (_LOG_INTERVAL if is_log else _REWRITE_INTERVAL)

    def _find_display(self, stream: TextIO | None) -> "_Display | None":
        if _goes_to_notebook(stream):
            return _Notebook()
        return _Terminal(stream) if stream is not None and _is_terminal(stream) else None

    def _line(self) -> str:
        parts = [self._counted() if self._total else f"{self._activity} ({self.count})"]
        if self._failures:
            parts.append(f"{self._failures} failed")
        if self._total and self.count < self._total:
            each = (monotonic() - self._started) / self.count
            parts.append(f"about {_duration(each * (self._total - self.count))} left")
        return printable(f"{self._title}: {', '.join(parts)}")

    def _counted(self) -> str:
        if not self._total:
            return f"{self.count} {self._activity}"
        total = max(self._total, self.count)
        return f"{self.count} of {total} {self._activity} ({self.count * 100 // total}%)"

    def _finish(self, display: "_Display") -> None:
        display.show("")


class CommandProgress(Progress):
    """A command's: the count alone, whose last line stays. A log gets a line now and then."""

    def __init__(self, *, shown: bool) -> None:
        self._is_wanted = shown
        super().__init__("")

    def watch(self, items: Iterable[_Item]) -> Iterator[_Item]:
        for item in items:
            yield item
            self.step()

    def _find_display(self, stream: TextIO | None) -> "_Display | None":
        if stream is None or not self._is_wanted:
            return None
        return _Terminal(stream) if _is_terminal(stream) else _Log(stream)

    def _line(self) -> str:
        return self._counted()

    def _finish(self, display: "_Display") -> None:
        display.show(self._line())
        if isinstance(display, _Terminal):
            print(file=display.stream, flush=True)


class _Terminal:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self._width = 0

    def show(self, line: str) -> None:
        # A line that wraps cannot be rewritten. Spaces erase on every terminal, unlike escapes.
        room = (os.get_terminal_size(self.stream.fileno()).columns or _USUAL_COLUMNS) - 1
        padded = line.ljust(self._width)[:room]
        self._width = len(line)
        print("\r" + padded, end="" if line else "\r", file=self.stream, flush=True)


class _Log:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def show(self, line: str) -> None:
        print(line, file=self._stream, flush=True)


class _Notebook:
    def __init__(self) -> None:
        self._handle: Any = None

    def show(self, line: str) -> None:
        from IPython.display import display

        if self._handle is None:
            self._handle = display({"text/plain": line}, raw=True, display_id=True)
        else:
            self._handle.update({"text/plain": line}, raw=True)


_Display = _Terminal | _Log | _Notebook


def _goes_to_notebook(stream: TextIO | None) -> bool:
    """Not if something in the notebook, such as pytest, captures the stream."""
    streams = sys.modules.get("ipykernel.iostream")
    return streams is not None and isinstance(stream, streams.OutStream)


def _is_terminal(stream: TextIO) -> bool:
    try:
        return stream.isatty()
    except (AttributeError, OSError, ValueError):  # a stand-in, or closed
        return False


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
