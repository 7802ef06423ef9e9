"""Builds the one extension. Only baseline flags: kernels name their own instruction sets."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


def compile_in_parallel(compiler: Any) -> None:
    """setuptools builds extensions side by side, but the files of each one at a time."""
    compile_files = compiler.compile

    def compile_each(sources: list[str], **options: Any) -> list[str]:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return list(pool.map(lambda source: compile_files([source], **options)[0], sources))

    compiler.compile = compile_each


class BuildExtension(build_ext):
    def build_extension(self, ext: Extension) -> None:
        strict = bool(os.environ.get("PYSLICE_WERROR"))
        if self.compiler.compiler_type == "msvc":
            ext.extra_compile_args = ["/std:c11", "/experimental:c11atomics", *["/WX"] * strict]
        else:
            ext.extra_compile_args = ["-std=c11", "-fvisibility=hidden", "-Wall", "-Wextra"]
            ext.extra_compile_args += ["-Werror"] * strict
            if sys.platform != "win32":
                ext.extra_compile_args.append("-pthread")
                ext.extra_link_args.append("-pthread")
            compile_in_parallel(self.compiler)
        super().build_extension(ext)


def files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path("csrc").rglob(pattern))


setup(
    ext_modules=[
        Extension(
            "pyslice._pyslice",
            sources=files("*.c"),
            depends=files("*.h"),
            include_dirs=["csrc/include", "csrc", numpy.get_include()],
        )
    ],
    cmdclass={"build_ext": BuildExtension},
)
