"""Runs the tests, and prints how much of the C and the Python they cover.

Other arguments go to pytest. It needs gcc and the `coverage` extra. The build and the run are in a
copy of the checkout, so the extension that you work with is never instrumented.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("benchmarks", "csrc", "docs", "examples", "pyslice", "tests", "tools")
PAGES = ROOT / "build" / "coverage"
# -Og keeps lines apart, as -O0 does, without frames that overflow the tests' small stacks.
BUILD_SETTINGS = {"CC": "gcc", "CFLAGS": "-Og -fwrapv --coverage", "PYSLICE_ASSERTS": "1"}
GCOVR_OPTIONS = (
    "--filter=csrc/",
    r"--exclude-branches-by-pattern=.*\bassert\(.*",
    "--merge-mode-functions=merge-use-line-min",
    "--gcov-suspicious-hits-threshold=0",  # The kernels' loops do run billions of times.
)

# This says for each file how many lines and branches it has, and how many of them ran.
Counts = dict[str, Counter[str]]


def copy_checkout(copy: Path) -> None:
    built = shutil.ignore_patterns("*.so", "__pycache__")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=built)
    for path in ROOT.iterdir():
        if path.is_file() and not path.name.startswith("."):
            shutil.copy(path, copy)


def run_module(copy: Path, *words: str, check: bool = True, **settings: str) -> int:
    """Run `python -m` in the copy, with `settings` in its environment, and return its status."""
    # Without the path, a test's child process might import the installed package.
    environment = os.environ | {"PYTHONPATH": str(copy)} | settings
    command = [sys.executable, "-m", *words]
    return subprocess.run(command, cwd=copy, env=environment, check=check).returncode


def count_c(copy: Path, html: bool) -> Counts:
    options = [*GCOVR_OPTIONS, "--json-summary=c.json"]
    if html:
        (PAGES / "c").mkdir(parents=True, exist_ok=True)
        options.append(f"--html-details={PAGES / 'c' / 'index.html'}")
    run_module(copy, "gcovr", *options)
    return {
        file["filename"]: Counter(
            lines=file["line_total"],
            lines_run=file["line_covered"],
            branches=file["branch_total"],
            branches_run=file["branch_covered"],
        )
        for file in json.loads((copy / "c.json").read_text())["files"]
    }


def count_python(copy: Path, html: bool) -> Counts:
    run_module(copy, "coverage", "json", "--quiet", "-o", "python.json")
    if html:
        run_module(copy, "coverage", "html", "--quiet", "--directory", str(PAGES / "python"))
    return {
        name: Counter(
            lines=file["summary"]["num_statements"],
            lines_run=file["summary"]["covered_lines"],
            branches=file["summary"]["num_branches"],
            branches_run=file["summary"]["covered_branches"],
        )
        for name, file in json.loads((copy / "python.json").read_text())["files"].items()
    }


def describe(counts: Counter[str]) -> str:
    return ", ".join(
        f"{counts[f'{unit}_run'] / counts[unit]:6.1%} of {counts[unit]:5} {unit}"
        for unit in ("lines", "branches")
        if counts[unit]
    )


def print_summary(language: str, files: Counts) -> None:
    folders: Counts = defaultdict(Counter)
    for name, counts in files.items():
        folders["/".join(Path(name).parent.parts[:2])] += counts
    total = sum(folders.values(), Counter[str]())
    if not total["lines_run"]:
        sys.exit(f"No line of {language} was measured")
    print(f"\n{language + ' coverage:':24}{describe(total)}")
    for folder, counts in sorted(folders.items()):
        print(f"  {folder:22}{describe(counts)}")


def measure(copy: Path, html: bool, pytest_arguments: list[str]) -> int:
    """Build and test in `copy`, print the coverage, and return pytest's status."""
    copy_checkout(copy)
    run_module(copy, "setup", "--quiet", "build_ext", "--inplace", check=True, **BUILD_SETTINGS)
    measuring = ["--cov=pyslice", "--cov-branch", "--cov-report="]
    status = run_module(copy, "pytest", *measuring, *pytest_arguments, check=False)
    print_summary("C", count_c(copy, html))
    print_summary("Python", count_python(copy, html))
    return status


def main() -> int:
    parser = argparse.ArgumentParser("python -m tools.coverage", None, __doc__, allow_abbrev=False)
    parser.add_argument("--html", action="store_true", help="mark each line, in build/coverage/")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for the copy")
    options, pytest_arguments = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as temporary:
        return measure(Path(options.keep or temporary).resolve(), options.html, pytest_arguments)


if __name__ == "__main__":
    sys.exit(main())
