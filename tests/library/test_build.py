"""These tests run setup.py on three small files, to see what it compiles and what it links."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import needs

pytestmark = pytest.mark.external

FILES = {
    "sources.txt": "plan\n",
    "include/value.h": "#define VALUE 1\n",
    "plan/user.c": '#include "value.h"\nint user(void) { return VALUE; }\n',
    "plan/other.c": "#include <assert.h>\nvoid other(int x) { assert(x != 12345); (void)x; }\n",
    "python/module.c": "#include <Python.h>\n#include <numpy/numpyconfig.h>\nint module;\n",
}
EVERYTHING = {"user", "other", "module"}


class Tree:
    def __init__(self, root):
        self.root = root
        (root / "pyslice").mkdir(parents=True)
        shutil.copy(needs.ROOT / "setup.py", root)
        (root / "setup.cfg").write_text("[options]\npackages = pyslice\n")
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name, text):
        """Write a file with a time long past, so that only its contents can show a change."""
        path = self.root / "csrc" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (1e9, 1e9))

    def build(self, options="--inplace", **variables):
        """Build, and return the names of the files that were compiled."""
        done = subprocess.run(
            [sys.executable, "setup.py", "build_ext", *options.split()],
            cwd=self.root,
            env={"PATH": os.environ["PATH"], **variables},
            capture_output=True,
            text=True,
            check=True,
        )
        return set(re.findall(r" -c csrc/\S*?(\w+)\.c ", done.stdout + done.stderr))

    def extension(self, folder="pyslice"):
        (path,) = self.root.glob(f"{folder}/_pyslice.*")
        return path.read_bytes()


@pytest.fixture
def tree(tmp_path):
    needs.module("setuptools")
    needs.program("cc")
    tree = Tree(tmp_path / "a checkout")
    assert tree.build() == EVERYTHING
    return tree


def test_only_what_changed_is_compiled(tree):
    assert tree.build() == set()
    tree.write("plan/other.c", "int edited;\n")
    assert tree.build() == {"other"}
    tree.write("include/value.h", "#define VALUE 2\n")
    assert tree.build() == {"user"}
    tree.write("plan/value.h", "#define VALUE 3\n")  # hides the other
    assert tree.build() == {"user"}


def test_other_flags_compile_everything(tree):
    assert tree.build(CFLAGS="-O1") == EVERYTHING
    assert tree.build("--inplace --force") == EVERYTHING


def test_a_removed_file_is_not_linked(tree):
    assert b"x != 12345" in tree.extension()
    (tree.root / "csrc/plan/other.c").unlink()
    assert tree.build() == set()
    assert b"x != 12345" not in tree.extension()


def test_a_failed_compile_leaves_nothing_to_reuse(tree):
    tree.write("plan/other.c", "not C")
    for _ in range(2):
        with pytest.raises(subprocess.CalledProcessError):
            tree.build()


def test_asserts_are_on_in_place_only_unless_asked_for(tree):
    tree.build(PYSLICE_ASSERTS="0")
    assert b"x != 12345" not in tree.extension()
    tree.build("--build-lib out", CFLAGS="-O1")
    assert b"x != 12345" not in tree.extension("out/pyslice")
    tree.build("--build-lib out", PYSLICE_ASSERTS="1")
    assert b"x != 12345" in tree.extension("out/pyslice")
