"""pyslice/testing.hpp, on the example's kernel with defects put in, and on misbehaving kernels."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

import pyslice as ps
from pyslice._cli import main
from tests.support import needs

pytestmark = pytest.mark.external

EXAMPLE = needs.ROOT / "examples" / "cpp"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{ps.get_include()}"]


def compile_cpp(*words, folder):
    subprocess.run([needs.program("c++"), *words], cwd=folder, check=True)


def run(*words):
    return subprocess.run(words, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Returns a function that runs the example's test after one change to its kernel."""
    folder = tmp_path_factory.mktemp("example")
    assert main(["vectors", "onnx.Slice", "--refusals", "-o", str(folder / "onnx_slice.h")]) == 0
    compile_cpp(
        "-std=c++17", "-O1", *STRICT, "-I.", "-c", EXAMPLE / "kernel_test.cc", folder=folder
    )

    def run_changed(right, wrong):
        source = (EXAMPLE / "kernel.cc").read_text()
        assert source.count(right) == 1
        (folder / "kernel.cc").write_text(source.replace(right, wrong))
        libraries = ["-lgtest_main", "-lgtest", "-pthread"]
        compile_cpp(
            "-std=c++17", "-O1", f"-I{EXAMPLE}", "kernel.cc", "kernel_test.o", *libraries,
            folder=folder,
        )  # fmt: skip
        return run(folder / "a.out")

    return run_changed


def test_the_example_passes(example):
    result = example("THREADS = 3", "THREADS = 2")
    assert result.returncode == 0 and "[  PASSED  ] 1 test" in result.stdout


DEFECTS = {
    "a lost tail": (
        "for (; i < count; i++)",
        "for (; i < count && (step != 1 || i == 0 || i % 4 != 0); i++)",
        "is unchanged in",
    ),
    "a 16-bit offset": ("(offset * size)", "(uint16_t(offset) * size)", "is wrong in"),
    "a path for a step of 2": ("eight[4], eight[6]", "eight[4], eight[7]", "input      float16"),
    "a write past the end": (
        "i + lanes <= count",
        "i < count && count > lanes",
        r"crashed with SIGSEGV.*access +at byte \d+ of ",
    ),
    "a read past the end": ("i + 4 < count", "i + 4 <= count", "of the read-only input 0"),
    "a thread's remainder": (
        "rows * t / THREADS, rows * (t + 1) / THREADS",
        "rows / THREADS * t, rows / THREADS * (t + 1)",
        "is unchanged in",
    ),
    "NumPy's clamp": (
        "(start, 0, length - 1)",
        "(start, -1, length - 1)",
        r"shape \[0\], not \[1\]",
    ),
    "a lost refusal": (" || is_named[axis]", "", "must refuse this case, for repeated_axis"),
}


@pytest.mark.parametrize("name", DEFECTS)
def test_the_example_catches(example, name):
    right, wrong, message = DEFECTS[name]
    result = example(right, wrong)
    assert result.returncode != 0 and re.search(message, result.stdout, re.S), result.stdout
    assert re.search(r"case +onnx\.Slice-[0-9a-f]{12}\n +arguments +starts=\[", result.stdout)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Returns a function that runs runner_test.cc, a plain C++11 `main`, in one of its modes."""
    folder = tmp_path_factory.mktemp("plain")
    options = ["--cases", "300", "--max-size", "5000", "--grad", "--thorough"]
    assert main(["vectors", "numpy.Split", *options, "-o", str(folder / "numpy_split.h")]) == 0
    source = Path(__file__).with_name("runner_test.cc")
    compile_cpp("-std=c++11", "-O1", *STRICT, "-I.", source, "-pthread", folder=folder)
    return lambda mode: run(folder / "a.out", mode)


@pytest.mark.parametrize("mode", ["right", "gradient", "aligned and padded"])
def test_a_right_kernel_passes_on_every_layout_and_dtype(plain, mode):
    result = plain(mode)
    assert result.returncode == 0 and " 0 failed and 0 were skipped" in result.stdout


@pytest.mark.parametrize(
    ("mode", "status", "message"),
    [
        ("skips all", 1, "Too little was tested"),
        ("skips all with elements", 1, "Too little was tested"),
        ("does nothing", 1, "it gave 0 outputs"),
        ("goes stale", 1, "it passed in an earlier call"),
        ("throws", 1, "it refused a valid case: no way"),
        ("ignores strides", 1, "is wrong in"),
        ("overwrites in a gradient", 1, "is wrong in"),
        ("writes before", 1, "it wrote at byte -1 of output 0"),
        ("reads before", -signal.SIGSEGV, "at byte -1 of the read-only input 0"),
        ("writes to its input", -signal.SIGSEGV, "at byte 0 of the read-only input 0"),
        ("crashes in a thread", -signal.SIGSEGV, "the kernel crashed with SIGSEGV in this case"),
        ("overflows the stack", -signal.SIGSEGV, "the kernel crashed with SIGSEGV in this case"),
        ("fails and then aborts", -signal.SIGABRT, "The smallest failure came earlier"),
        ("exits", 1, "the kernel called exit in this case"),
        ("misspells", -signal.SIGABRT, "no parameter with the name axes"),
    ],
)
def test_a_misbehaving_kernel_fails(plain, mode, status, message):
    result = plain(mode)
    assert result.returncode == status and message in result.stdout, result.stdout


def test_the_smallest_failure_comes_first(plain):
    shapes = re.findall(r"input +\w+ \[(.*)\]", plain("does nothing").stdout)
    assert len(shapes) == 3 and all("0" in shape.split(", ") for shape in shapes)
