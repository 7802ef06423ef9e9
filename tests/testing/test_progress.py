import io
import os
import sys

import pytest

from pyslice.testing import _progress
from pyslice.testing._progress import CommandProgress, Progress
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
        """What a person sees."""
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
def test_a_terminal_has_one_line_that_is_rewritten_and_then_erased(clock):
    with Terminal() as terminal:
        with Progress("onnx.Slice") as progress:
            progress.start("cases", 200)
            clock.now = 0.9
            progress.step()
            assert terminal.rows() == [""] and terminal.received == ""
            clock.now = 4
            progress.step(failed=True)
            assert terminal.rows() == [
                "onnx.Slice: 2 of 200 cases (1%), 1 failed, about 7 min left"
            ]
            for _ in range(97):
                progress.step()
            assert terminal.received.count("\r") == 1
            clock.now = 10
            progress.step()
            assert terminal.rows() == [
                "onnx.Slice: 100 of 200 cases (50%), 1 failed, about 10 s left"
            ]
            progress.start("shrinking", None)
            clock.now = 11
            progress.step()
            assert terminal.rows() == ["onnx.Slice: shrinking (1), 1 failed"]
        print("next", file=sys.stderr, flush=True)
        assert terminal.rows() == ["next", ""]


@on_posix
def test_the_line_is_plain_text_that_fits_and_is_erased_after_an_exception(clock):
    with Terminal(columns=20) as terminal:
        with pytest.raises(KeyboardInterrupt), Progress("\x1b[2J\nonnx.Slice") as progress:
            progress.start("cases", 200)
            clock.now = 2
            progress.step()
            assert [len(row) for row in terminal.rows()] == [19]
            raise KeyboardInterrupt
        assert terminal.rows() == [""] and "\x1b" not in terminal.received


@on_posix
@pytest.mark.parametrize(("total", "last"), [(3, "3 of 3 cases (100%)"), (None, "3 cases")])
def test_a_command_leaves_its_last_line(clock, total, last):
    with Terminal() as terminal:
        with CommandProgress(shown=True) as progress:
            progress.start("cases", total)
            clock.now = 2
            assert list(progress.watch("abc")) == ["a", "b", "c"]
        assert terminal.rows() == [last, ""]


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

    closed = io.StringIO()
    closed.close()
    for stream in (None, closed, HungUp(), object()):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", stream)
            assert run_for_a_minute(clock) == 6


CELL = """
import contextlib, io
from pyslice.testing import _progress

def run():
    with _progress.Progress("<b>op</b>") as progress:
        progress.start("cases", 2)
        progress.step(failed=True)
        progress.step()

run()
_progress._FIRST_PROGRESS = _progress._REWRITE_INTERVAL = 0
with contextlib.redirect_stderr(io.StringIO()):
    run()
run()
"""


@pytest.mark.external
def test_a_notebook_has_one_display_that_is_updated_and_then_emptied():
    nbformat, nbclient = needs.module("nbformat"), needs.module("nbclient")
    needs.module("ipykernel")
    shown = []

    class Client(nbclient.NotebookClient):
        def process_message(self, message, *rest):
            if "data" in message["content"]:
                shown.append((message["msg_type"], message["content"]["data"]))
            return super().process_message(message, *rest)

    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    Client(notebook, timeout=600, startup_timeout=300).execute()
    assert [kind for kind, _ in shown] == ["display_data", *["update_display_data"] * 2]
    assert shown[1][1] == {"text/plain": "<b>op</b>: 2 of 2 cases (100%), 1 failed"}
    assert [output.data for output in notebook.cells[0].outputs] == [{"text/plain": ""}]
