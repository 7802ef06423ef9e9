"""Each dialect's public module, its stub, and its name in the types of `pyslice`."""

import ast
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyslice import _pyslice
from pyslice._enums import OpKind, ParamFlag, ParamType, Role
from tools.source import NOTICE, WIDTH, annotated, bracketed, exploded, overloads

_GRAPH_FUNCTIONS = re.compile(
    r"^def (audit|from_model|from_node|to_model|to_nodes)\(", re.MULTILINE
)
_PACKED_FORMS = (("", "Certain"), ("[Unknown | Expression]", "Uncertain"))
_TYPES = {
    ParamType.INT: "Int{0}",
    ParamType.INTS: "Ints{0}",
    ParamType.INT_OR_INTS: "Int | Ints{0}",
    ParamType.BOOL: "bool",
    ParamType.MASK: "Mask",
    ParamType.BITS: "Mask",
    ParamType.INDEX: "BasicIndex{0}",
}
_BOUNDS = Role.START | Role.STOP | Role.SIZE | Role.INDEX | Role.PACKED_MASKS
_BOUNDS |= Role.PIECE_SIZE | Role.PIECE_SIZES | Role.POSITIONS
_IMPORTS = {
    "typing": "ClassVar final overload",
    "pyslice._pyslice": "Certain SliceOp SplitOp Squeezing Uncertain Unknown _Known_co",
    "pyslice._stubs.arguments": "BasicIndex Expression Int Ints LooseInts Mask",
}


def _graph_functions(root: Path, dialect: str) -> dict[str, str]:
    """The module of each function that reads or writes this dialect's graphs."""
    graphs = root / "pyslice" / "_graphs"
    modules = {
        name: ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        for path in (*graphs.glob(f"{dialect}.py"), *graphs.glob(f"{dialect}/**/*.py"))
        for name in _GRAPH_FUNCTIONS.findall(path.read_text(encoding="utf-8"))
    }
    return dict(sorted(modules.items()))


def _summary(root: Path, dialect: str) -> str:
    """The first line of the docstring of the dialect's own module."""
    path = root / "pyslice" / "_dialects" / f"{dialect}.py"
    docstring = path.exists() and ast.get_docstring(ast.parse(path.read_bytes()))
    return (docstring or f"Slices and splits as {dialect} means them.").splitlines()[0]


def _module(root: Path, dialect: str) -> str:
    lazy = [f'{name}="{module}"' for name, module in _graph_functions(root, dialect).items()]
    fill = bracketed("_namespace.fill(", ["globals()", f'"{dialect}"', *lazy], ")")
    summary = f'"""{_summary(root, dialect)}"""'
    return f"{NOTICE}\n{summary}\n\nfrom pyslice import _namespace\n\n{fill}\n"


def _type(param: _pyslice.Param, with_unknown: bool) -> str:
    template = "LooseInts{0}" if param.flags & ParamFlag.LOOSE else _TYPES[ParamType(param.type)]
    also = "[Unknown | Expression]" if param.roles & _BOUNDS else "[Unknown]"
    text = template.format(also if with_unknown and not param.flags & ParamFlag.STATIC else "")
    return text + " | None" if param.flags & ParamFlag.NULLABLE else text


def _class(op: type[Any]) -> str:
    parameters = inspect.signature(op).parameters.values()
    known, unknown = (
        ["cls", *annotated(parameters, {p.name: _type(p, each) for p in _pyslice.list_params(op)})]
        for each in (False, True)
    )
    signatures = [(known, f"{op.name}[{'Squeezing' if op._kind == OpKind.SQUEEZE else 'Certain'}]")]
    if unknown != known:
        signatures.append((unknown, f"{op.name}[Uncertain]"))
    base = "SplitOp" if op._kind == OpKind.SPLIT else "SliceOp"
    text = (
        f"@final\nclass {op.name}({base}[_Known_co]):\n"
        f"    dialect: ClassVar[str]\n{overloads('__new__', signatures, 1)}\n"
    )
    for unknowns, result in _PACKED_FORMS * hasattr(op, "from_iargs"):
        text += "    @overload\n    @classmethod\n"
        text += f"    def from_iargs(cls, iargs: LooseInts{unknowns}) -> {op.name}[{result}]: ...\n"
    return text


def _imports(body: str, functions: dict[str, str]) -> Iterator[str]:
    words = set(re.findall(r"\w+", body))
    names = {module: [n for n in text.split() if n in words] for module, text in _IMPORTS.items()}
    for name, module in functions.items():
        names.setdefault(module, []).append(name)
    yield f"from typing import {', '.join(names.pop('typing'))}\n"
    for module, used in sorted(names.items()):
        if used:
            line = f"from {module} import {', '.join(used)}"
            yield line if len(line) <= WIDTH else exploded(f"from {module} import (", used, ")")


def _stub(root: Path, dialect: str) -> str:
    ops, functions = _pyslice.constructors[dialect], _graph_functions(root, dialect)
    body = "\n".join(map(_class, ops.values()))
    names = sorted([*ops, *functions], key=lambda name: (not name.isupper(), name))  # as ruff does
    public = bracketed("__all__ = [", [f'"{name}"' for name in names], "]")
    return "\n".join([NOTICE, *_imports(body, functions), "", public, "", body])


def _package(root: Path) -> str:
    """`pyslice/__init__.py` as it is, with the dialects' imports written anew."""
    text = (root / "pyslice/__init__.py").read_text(encoding="utf-8")
    lines = [
        f"    from pyslice import {name} as {name}\n" for name in sorted(_pyslice.constructors)
    ]
    start = text.index("\n", text.index("# Written by")) + 1
    return "".join([text[:start], *lines, "\n", text[text.index("    # ", start) :]])


def files(root: Path) -> dict[str, str]:
    texts = {"pyslice/__init__.py": _package(root)}
    for dialect in _pyslice.constructors:
        texts[f"pyslice/{dialect}.py"] = _module(root, dialect)
        texts[f"pyslice/{dialect}.pyi"] = _stub(root, dialect)
    return texts
