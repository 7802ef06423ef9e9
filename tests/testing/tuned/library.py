"""Compiles and loads the C kernels in native/."""

import ctypes
import dataclasses
import functools
import platform
import re
import subprocess
from pathlib import Path

SOURCES = Path(__file__).with_name("native")
DEFECT_NAMES = re.findall(
    r"^    (\w+),$", (SOURCES / "defects.h").read_text().lower(), re.MULTILINE
)
COMPILE = ["cc", "-std=c11", "-fPIC", "-pthread"]


def is_supported():
    """The C needs x86-64 to compile, and AVX2 to reach some of its defects."""
    cpu = Path("/proc/cpuinfo")
    return platform.machine() == "x86_64" and cpu.exists() and "avx2" in cpu.read_text()


@functools.cache
def load(path):
    # PyDLL keeps the GIL, because the defect's number is a global.
    handle = ctypes.PyDLL(str(path))
    for function in handle.tuned_slice, handle.tuned_slice_grad:
        function.argtypes = [ctypes.c_void_p] * 3 + [ctypes.c_int64] * 2
        function.restype = None
    handle.tuned_split.argtypes = [ctypes.c_void_p] * 2 + [ctypes.c_int64] * 3
    handle.tuned_split.restype = None
    return handle


@dataclasses.dataclass(frozen=True)
class Library:
    """The compiled kernels. It holds only a path, so that a kernel can be pickled."""

    path: Path

    def call(self, name, defect, *arguments):
        handle = load(self.path)
        ctypes.c_int.in_dll(handle, "tuned_defect").value = DEFECT_NAMES.index(
            defect or "no_defect"
        )
        getattr(handle, name)(*arguments)


def build(folder, flags=("-O2",)):
    """Compiles the files as one, since most of the time goes on reading immintrin.h."""
    path = Path(folder).resolve() / "tuned.so"
    text = "".join(f'#include "{source.name}"\n' for source in sorted(SOURCES.glob("*.c")))
    command = [*COMPILE, *flags, "-shared", "-I", SOURCES, "-o", path, "-x", "c", "-"]
    subprocess.run(command, input=text, text=True, check=True)
    return Library(path)
