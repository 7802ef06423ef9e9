"""Each dialect's public module, its stub, and its name in the types of `pyslice`."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pyslice import _pyslice
from pyslice._dialects.common import Dialect
from pyslice._enums import OpKind, ParamFlag, ParamType, Role
from tools.source import NOTICE, WIDTH, annotated, bracketed, exploded, overloads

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


def _module(dialect: Dialect) -> str:
    """Return the text of `pyslice/<name>.py`."""
    lazy = [f'{name}="{module}"' for name, module in sorted(dialect.graph_functions.items())]
    fill = bracketed("_namespace.fill(", ["globals()", f'"{dialect.name}"', *lazy], ")")
    summary = f'"""Slices and splits as {dialect.full_name} means them."""'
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


def _imports(body: str, functions: Mapping[str, str]) -> Iterator[str]:
    words = set(re.findall(r"\w+", body))
    names = {module: [n for n in text.split() if n in words] for module, text in _IMPORTS.items()}
    for name, module in sorted(functions.items()):
        names.setdefault(module, []).append(name)
    yield f"from typing import {', '.join(names.pop('typing'))}\n"
    for module, used in sorted(names.items()):
        if used:
            line = f"from {module} import {', '.join(used)}"
            yield line if len(line) <= WIDTH else exploded(f"from {module} import (", used, ")")


def _stub(dialect: Dialect) -> str:
    """Return the text of `pyslice/<name>.pyi`."""
    ops, functions = _pyslice.constructors[dialect.name], dialect.graph_functions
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


def files(root: Path, dialects: Sequence[Dialect]) -> dict[str, str]:
    texts = {"pyslice/__init__.py": _package(root)}
    for dialect in dialects:
        texts[f"pyslice/{dialect.name}.py"] = _module(dialect)
        texts[f"pyslice/{dialect.name}.pyi"] = _stub(dialect)
    return texts
