"""Where `pyslice vectors` writes, and what it leaves when it is cut short."""

import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pyslice._cli import main
from pyslice.testing._vectors import writing

on_posix = pytest.mark.only_if(os.name == "posix", reason="needs modes, links and signals")
WORDS = ["vectors", "tf.Split", "--max-rank", "1", "--quiet"]


def write(output):
    return main([*WORDS, "--cases", "3", "-o", str(output)])


def names_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def interrupted(*items):
    yield from items
    raise KeyboardInterrupt


def test_a_dash_is_standard_output(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert write("-") == 0
    assert capsys.readouterr().out.count("\n") == 3 and names_in(tmp_path) == []


@on_posix
def test_dev_stdout_is_written_through(capfd):
    """Here standard output is a regular file, as after `>> log`."""
    os.write(1, b"before\n")
    assert write("/dev/stdout") == 0
    os.write(1, b"after\n")
    first, *lines, last = capfd.readouterr().out.splitlines()
    assert (first, len(lines), last) == ("before", 3, "after")


@on_posix
def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert write(path) == 0
        assert pipe.read().count("\n") == 3 and path.is_fifo()


@on_posix
@pytest.mark.parametrize("mode", [0o600, 0o666, 0o444])
def test_a_file_keeps_its_mode_and_the_links_to_it(tmp_path, mode):
    path, link = tmp_path / ("long" * 62), tmp_path / "link"
    path.write_text("old")
    path.chmod(mode)
    link.symlink_to(path)
    assert write(link) == 0
    assert link.is_symlink() and path.read_text().count("\n") == 3
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    assert write(tmp_path / "new") == 0
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_an_interrupted_run_leaves_the_old_file(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        writing.write_text(interrupted("{}\n"), str(path))
    assert names_in(tmp_path) == [path.name] and path.read_text() == "old"


@on_posix
def test_sigterm_leaves_the_old_file(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_text("old")
    words = ["vectors", "tf.StridedSlice", "--max-rank", "2", "--cases", "1000000", "-o", path]
    with subprocess.Popen([sys.executable, "-m", "pyslice", *words]) as process:
        try:
            while len(names_in(tmp_path)) < 2 and process.poll() is None:
                time.sleep(0.01)
        finally:
            process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert names_in(tmp_path) == [path.name] and path.read_text() == "old"


FILES = [("one/inner/a", b"a"), ("two/b", b"b")]


@pytest.mark.parametrize("exists", [False, True])
def test_a_folder_appears_whole_or_not_at_all(tmp_path, exists):
    folder = tmp_path / "tests"
    if exists:
        folder.mkdir()
    before = names_in(tmp_path)

    def watched():
        for file in FILES:
            yield file
            assert not (folder / "one").exists()

    with pytest.raises(KeyboardInterrupt):
        writing.write_folder(interrupted(*FILES), str(folder))
    assert names_in(tmp_path) == before
    writing.write_folder(watched(), str(folder))
    assert names_in(folder) == ["one", "one/inner", "one/inner/a", "two", "two/b"]
    assert list(tmp_path.iterdir()) == [folder] and (folder / "two/b").read_bytes() == b"b"


def test_an_empty_folder_is_filled_in_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    writing.write_folder(FILES, ".")
    assert Path("two/b").read_bytes() == b"b"


@pytest.mark.parametrize(("output", "message"), [(".", "holds 'mine'"), ("mine", "directory")])
def test_a_folder_never_replaces_anything(tmp_path, output, message):
    (tmp_path / "mine").write_text("mine")
    with pytest.raises(OSError, match=message):
        writing.write_folder(FILES, str(tmp_path / output))
    assert names_in(tmp_path) == ["mine"] and (tmp_path / "mine").read_text() == "mine"
