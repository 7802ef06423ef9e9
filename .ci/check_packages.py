"""Checks, from the checkout's root, that an sdist and a wheel hold what they should."""

import sys
import tarfile
import zipfile
from pathlib import Path


def files_under(*folders: str) -> set[str]:
    paths = (path for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    return {path.as_posix() for path in paths if "__pycache__" not in path.parts}


def main(sdist: str, wheel: str) -> str | None:
    with tarfile.open(sdist) as archive:
        in_sdist = {name.partition("/")[2] for name in archive.getnames()}
    with zipfile.ZipFile(wheel) as archive:
        names = (entry.filename for entry in archive.infolist() if not entry.is_dir())
        in_wheel = {name for name in names if ".dist-info/" not in name}
    extension = {name for name in in_wheel if name.startswith("pyslice/_pyslice.cpython-")}
    core = files_under("csrc") - files_under("csrc/python")
    for_wheel = files_under("pyslice")
    for_wheel |= {name.replace("csrc", "pyslice/share/pyslice", 1) for name in core}
    for_sdist = files_under("benchmarks", "csrc", "docs", "examples", "pyslice", "tests", "tools")
    for_sdist |= {"CHANGELOG.md", "CONTRIBUTING.md", "README.md", "pyproject.toml"}
    defects = {
        "the sdist lacks": for_sdist - in_sdist,
        "the wheel lacks": for_wheel - in_wheel,
        # This includes any library that auditwheel had to graft on.
        "the wheel also holds": in_wheel - for_wheel - extension,
    }
    return "\n".join(f"{what} {sorted(names)}" for what, names in defects.items() if names) or None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
