import io
import os
import sys
import threading

import pytest

from pyslice.testing import _progress
from pyslice.testing._progress import Progress
from tests.support import needs

on_posix = pytest.mark.only_if(os.name == "posix", reason="needs a pseudo-terminal")


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(_progress, "monotonic", clock := Clock())
    return clock


@pytest.fixture
def no_tqdm(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)


class Terminal:
    """A real pseudo-terminal, which is standard error inside `with`."""

    def __init__(self, columns=80):
        import termios

        self.screen, device = os.openpty()
        termios.tcsetwinsize(device, (24, columns))
        self.stream = os.fdopen(device, "w")
        self.received = ""

    def __enter__(self):
        self.before, sys.stderr = sys.stderr, self.stream
        return self

    def __exit__(self, *exception):
        sys.stderr = self.before
        self.stream.close()
        os.close(self.screen)

    def rows(self):
        """Return the rows that a person would see."""
        os.write(self.stream.fileno(), b"\0")
        while not self.received.endswith("\0"):
            self.received += os.read(self.screen, 4096).decode()
        self.received = self.received[:-1]
        rows = []
        for line in self.received.split("\n"):
            row = ""
            for part in line.split("\r"):
                row = part + row[len(part) :]
            rows.append(row.rstrip())
        return rows


@on_posix
def test_a_terminal_has_one_line_that_is_rewritten_and_then_erased(clock, no_tqdm):
    with Terminal() as terminal:
        with Progress("onnx.Slice") as progress:
            progress.start("cases", 200)
            clock.now = 0.9
            progress.step()
            assert terminal.rows() == [""] and terminal.received == ""
            clock.now, progress.failures = 4, 1
            progress.step()
            assert terminal.rows() == ["onnx.Slice: cases, 2 of 200, 1 failed"]
            for _ in range(97):
                progress.step()
            assert terminal.received.count("\r") == 1
            clock.now = 10
            progress.step()
            assert terminal.rows() == ["onnx.Slice: cases, 100 of 200, 1 failed"]
            progress.start("shrinking", None)
            clock.now = 11
            progress.step()
            assert terminal.rows() == ["onnx.Slice: shrinking, 1, 1 failed"]
        print("next", file=sys.stderr, flush=True)
        assert terminal.rows() == ["next", ""]


@on_posix
def test_the_line_is_plain_text_and_is_erased_after_an_exception(clock, no_tqdm):
    with Terminal() as terminal:
        with pytest.raises(KeyboardInterrupt), Progress("onnx.Slice") as progress:
            progress.start("cases", 200)
            clock.now = 2
            progress.step()
            assert terminal.rows() != [""]
            raise KeyboardInterrupt
        assert terminal.rows() == [""] and "\x1b" not in terminal.received


@on_posix
@pytest.mark.external
def test_tqdm_draws_a_bar_that_fits_and_starts_no_thread(clock):
    needs.module("tqdm")
    threads = threading.enumerate()
    with Terminal(columns=100) as terminal:
        with Progress("onnx.Slice") as progress:
            progress.start("cases", 200)
            progress.step()
            assert terminal.rows() == [""]
            clock.now, progress.failures = 2, 1
            progress.step()
            (row,) = terminal.rows()
            assert row.startswith("onnx.Slice: cases:   1%|") and len(row) <= 100
            assert "2/200" in row and "1 failed" in row and threading.enumerate() == threads
        assert terminal.rows() == [""]


@pytest.mark.parametrize(("total", "last"), [(3, "3 of 3"), (None, "3")])
def test_a_command_s_log_gets_a_line_now_and_then(clock, capsys, total, last):
    with Progress("tf.Split", in_logs=True) as progress:
        progress.start("cases", total)
        for letter, now in zip(progress.watch("abc"), (2, 3, 9), strict=True):
            assert letter == "abc"[progress.count]
            clock.now = now
    first, second = capsys.readouterr().err.splitlines()
    assert first.startswith("tf.Split: cases, 1") and second == f"tf.Split: cases, {last}"


def run_for_a_minute(clock):
    with Progress("onnx.Slice") as progress:
        progress.start("cases", 6)
        for _ in range(6):
            clock.now += 10
            progress.step()
    return progress.count


def test_a_log_gets_nothing(clock, capfd):
    run_for_a_minute(clock)
    assert capfd.readouterr() == ("", "")


def test_a_run_survives_without_standard_error(clock, monkeypatch):
    class HungUp(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            raise OSError("hung up")

    closed = io.StringIO()
    closed.close()
    for stream in (None, closed, HungUp(), object()):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", stream)
            assert run_for_a_minute(clock) == 6


CELL = """
import contextlib, io, sys
from pyslice.testing import _progress

def run():
    with _progress.Progress("op") as progress:
        progress.start("cases", 2)
        progress.failures = 1
        progress.step()
        progress.step()

run()
_progress._FIRST_PROGRESS = _progress._SCREEN_INTERVAL = 0
with contextlib.redirect_stderr(io.StringIO()):
    run()
sys.modules['tqdm.auto'] = None
run()
del sys.modules['tqdm.auto']
run()
"""


@pytest.mark.external
def test_a_notebook_shows_the_line_or_the_bar_unless_it_is_captured():
    nbformat, nbclient = needs.module("nbformat"), needs.module("nbclient")
    needs.module("ipykernel"), needs.module("tqdm")
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    nbclient.NotebookClient(notebook, timeout=600, startup_timeout=300).execute()
    shown = str(notebook.cells[0].outputs)
    assert shown.count("op: cases, 2 of 2, 1 failed") == 1
    assert "op: cases:" in shown and "Warning" not in shown
