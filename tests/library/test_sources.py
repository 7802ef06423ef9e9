"""The structure of the C sources: calls run one way, and no two headers define the same name."""

import graphlib
import re
import subprocess
import sysconfig

import numpy as np
import pytest

from tests.support import needs

CSRC = needs.ROOT / "csrc"

COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.S)
MACRO = re.compile(r"^#define (\w+)(.*)", re.M)
DIRECTIVE = re.compile(r"^#.*", re.M)
# clang-format starts each definition in the first column, and indents all that is inside one.
FUNCTION = re.compile(r"^(\w[^;{}=()]*?)\b(\w+)\([^;{}]*\) \{", re.M)
VARIABLE = re.compile(r"^(\w[^;{}=()]*?)\b(\w+)(?:\[\w*\])? =", re.M)
PROTOTYPE = re.compile(r"^\w[^;{}=]*;", re.M)
# The name of a member, after "." or "->", refers to no function.
NAME = re.compile(r"(?<![.\w])(?<!->)[A-Za-z_]\w*")


def read_sources():
    return {p.relative_to(CSRC).as_posix(): p.read_text() for p in sorted(CSRC.rglob("*.[ch]"))}


def with_macros_expanded(names, macros):
    found, waiting = set(), set(names)
    while waiting:
        found |= waiting
        waiting = {name for macro in waiting for name in macros.get(macro, ())} - found
    return found


def find_uses(sources):
    """Return, for each module, the other modules whose functions or tables it names.

    A module is a C file together with the header of the same name. What a macro names counts for
    the module that uses the macro.
    """
    homes, macros, names = {}, {}, {}
    for path, source in sources.items():
        module = path[: -len(".c")]
        text = COMMENT_OR_LITERAL.sub("", source).replace("\\\n", "")
        for macro, body in MACRO.findall(text):
            macros.setdefault(macro, set()).update(NAME.findall(body))
        code = PROTOTYPE.sub("", DIRECTIVE.sub("", text))
        for specifiers, name in FUNCTION.findall(code) + VARIABLE.findall(code):
            # Names without this prefix are static, and may be used again in another file.
            if name.startswith("pyslice_") and specifiers.strip():
                homes[name] = module
        names.setdefault(module, set()).update(NAME.findall(code))
    return {
        module: {homes[name] for name in with_macros_expanded(used, macros) if name in homes}
        - {module}
        for module, used in names.items()
    }


def find_loop(sources):
    """Return the modules of one loop of calls, or an empty set if there is none."""
    try:
        graphlib.TopologicalSorter(find_uses(sources)).prepare()
    except graphlib.CycleError as error:
        return set(error.args[1])
    return set()


def test_no_files_call_each_other_in_a_loop():
    sources = read_sources()
    assert find_loop(sources) == set()


def test_each_folder_uses_only_those_below_it():
    layers = [
        "python",
        "oracle",
        "dialects",
        "translate",
        "symbolic",
        "regions",
        "plan",
        "move",
        "kernels",
        "platform",
    ]
    for module, used in find_uses(read_sources()).items():
        own, *others = (each.split("/")[0] for each in (module, *used))
        if own in layers:
            assert not set(others) & set(layers[: layers.index(own)]), module


@pytest.mark.parametrize(
    ("path", "addition"),
    [
        ("move/tiling.c", "static void up(void) { pyslice_zero(NULL); }"),
        ("symbolic/cases.c", "static void *const up = pyslice_next_rank;"),
        ("kernels/loops.h", "static inline void up(void) { pyslice_copy_short_portable(); }"),
        ("plan/rule.h", "#define UP pyslice_resolve()\nstatic inline void up(void) { UP; }"),
        ("platform/base.c", "static void up(void) { pyslice_bind(); }"),
    ],
)
def test_a_planted_loop_is_found(path, addition):
    sources = read_sources()
    sources[path] += addition
    assert path[: -len(".c")] in find_loop(sources)


# A file includes at most one of the kernels' templates, after the lines that give its parameters.
TEMPLATES = {
    "kernels/lanes.h": ["#define VECTOR_BYTES 16"],
    "kernels/squares.h": ["#define LANES 1", "typedef int vector;"],
}


@pytest.mark.external
@pytest.mark.parametrize("template", list(TEMPLATES))
def test_all_headers_can_be_included_together(template):
    others = TEMPLATES.keys() - {template}
    headers = [path for path in read_sources() if path.endswith(".h") and path not in others]
    # Python.h has to come first.
    lines = ["#define TARGET", *TEMPLATES[template]]
    lines += [f'#include "{path}"' for path in ["python/binding.h", *headers]]
    folders = [CSRC, CSRC / "include", sysconfig.get_path("include"), np.get_include()]
    command = [needs.program("cc"), "-std=c11", "-fsyntax-only", "-xc", "-"]
    command += [f"-I{folder}" for folder in folders]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "redefined" not in done.stderr
