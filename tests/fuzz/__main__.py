"""Build and run a fuzzer. `core` needs clang; `parsers` needs atheris and the extension."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FLAGS = shlex.split(
    "-std=c11 -O1 -gline-tables-only -Wall -Wextra -Werror -pthread -Icsrc -Icsrc/include "
    "-fsanitize=address,undefined -fno-sanitize-recover=all"
)


def core_command(folder):
    sources = [
        path for path in ROOT.glob("csrc/**/*.c") if "python" not in path.relative_to(ROOT).parts
    ]
    objects = []
    for source in sorted([*sources, *ROOT.glob("tests/fuzz/core/*.c")]):
        source = source.relative_to(ROOT)
        objects.append(folder / f"{'-'.join(source.with_suffix('').parts)}.o")
        # Only the product's branches guide the search. Its integers come from a table of edges,
        # so tracing comparisons would only slow it.
        guide = ["-fsanitize=fuzzer-no-link", "-fno-sanitize-coverage=trace-cmp"]
        flags = FLAGS + guide if source.parts[0] == "csrc" else FLAGS
        subprocess.run(["clang", *flags, "-c", source, "-o", objects[-1]], cwd=ROOT, check=True)
    program = folder / "program"
    subprocess.run(["clang", *FLAGS, "-fsanitize=fuzzer", *objects, "-o", program], check=True)
    return [program, "-max_len=400", "-len_control=0"], {}


def parsers_command(folder):
    import atheris

    # This runtime also serves an extension that was built with sanitizers and coverage.
    settings = {
        "LD_PRELOAD": f"{Path(atheris.path(), 'asan_with_fuzzer.so')} libstdc++.so.6",
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
        "PYTHONHASHSEED": "0",
        "PYTHONMALLOC": "malloc",
    }
    write = [sys.executable, "-m", "tests.fuzz.seeds", folder]
    subprocess.run(write, cwd=ROOT, env=os.environ | settings, check=True)
    options = ["-max_len=600", f"-dict={folder / 'words'}"]
    return [sys.executable, "-m", "tests.fuzz.guided", *options], settings


def main():
    commands = {"core": core_command, "parsers": parsers_command}
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("target", choices=commands)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--runs", type=int, default=-1, help="stop after this many inputs")
    parser.add_argument("--seed", type=int, default=0, help="0 picks one")
    parser.add_argument("--replay", type=Path, help="print and run one saved input")
    parser.add_argument(
        "--folder", type=Path, default=ROOT / "build" / "fuzz", help="for corpora and findings"
    )
    options = parser.parse_args()

    folder = options.folder.resolve() / options.target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    command, settings = commands[options.target](folder)
    command += [f"-artifact_prefix={folder}/", "-timeout=120", "-rss_limit_mb=4096"]
    if options.replay:
        command.append(options.replay.resolve())
        settings["PYSLICE_FUZZ_VERBOSE"] = "1"
    else:
        command += [f"-max_total_time={options.seconds}", f"-runs={options.runs}"]
        command += [f"-seed={options.seed}", "-verbosity=0", "-print_funcs=0", "-reload=0"]
        command += ["-print_final_stats=1", folder / "corpus"]
    if options.seed:
        # Addresses and the order of threads would steer a seeded run differently each time.
        command.append("-use_cmp=0")
        settings["PYSLICE_NUM_THREADS"] = "1"
    before = os.times().children_user + os.times().children_system
    status = subprocess.run(command, cwd=ROOT, env=os.environ | settings).returncode
    print(f"{os.times().children_user + os.times().children_system - before:.0f} s of CPU")
    return status


if __name__ == "__main__":
    sys.exit(main())
