"""The part of the reader that takes whole ops and shapes, as the command line gives them."""

from __future__ import annotations

import ast
import codecs
import contextlib
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from pyslice._enums import ParamType
from pyslice._index import index
from pyslice._notation.pasted import odd_character, plain_index, unmistakable, unwrapped
from pyslice._notation.reading import (
    ALLOWED_IN_BOUND,
    HINTS,
    MAX_CHARACTERS,
    check_length,
    integer_of,
    only_item,
    read_term,
)
from pyslice._notation.syntax import (
    Bracket,
    Syntax,
    UnexpectedError,
    expected_after_item,
    first_operand,
)
from pyslice._pyslice import MAX_RANK, UNKNOWN, Chain, Op, SliceError, constructors
from pyslice._shapes.binding import params_of
from pyslice._shapes.dims import AnyDim, Dim, Dims, dim_of_term
from pyslice._terms.bound_text import (
    NAMED_NUMBERS,
    is_constant_word,
)

_T = TypeVar("_T")

_MAX_DIGITS = 600  # This is under the least limit that Python may set on int().
_NAME = re.compile(r"[^\W\d]\w*")
_ESCAPES_OF_REPR = re.compile(r"(?:[^\\]|\\[\\'\"nrtxuU])*")


@contextlib.contextmanager
def _as_syntax_error(subject: str, text: str) -> Iterator[None]:
    try:
        yield
    except UnexpectedError as error:
        ahead = text[error.position :][:20]
        place = f"character {error.position + 1} ({ahead!r})" if ahead else "its end"
        hint = HINTS.get(error.token) or odd_character(ahead[:1])
        problem = (error.problem or ALLOWED_IN_BOUND) + hint
        raise SliceError(f"cannot read {subject} at {place}: {problem}", "syntax") from None


def _read_alone(syntax: Syntax, node: ast.expr, read: Callable[[ast.expr], _T], closer: str) -> _T:
    """Read an item that must be a single operand. `closer` ends the list that it stands in."""
    first = first_operand(node)
    value = read(first)
    if first is not node:
        raise syntax.unexpected_after(first, expected_after_item(closer))
    return value


def _read_string(syntax: Syntax, node: ast.expr) -> str | None:
    written = syntax.token_of(node)
    if not written.startswith(("'", '"')):
        return None
    if _ESCAPES_OF_REPR.fullmatch(written):
        with contextlib.suppress(UnicodeError):
            escaped = written[1:-1].encode("ascii", "backslashreplace")
            return codecs.decode(escaped, "unicode_escape")
    raise syntax.unexpected(node, r"a backslash must start an escape such as \\, \n or \x1b")


def _read_integer(syntax: Syntax, node: ast.expr, problem: str) -> int:
    """Read an integer that may have a sign. `problem` is the message for anything else."""
    token = syntax.token_of(node.operand if isinstance(node, ast.UnaryOp) else node)
    if token[:1].isdigit():
        problem = f"expected an integer, with no leading 0 and at most {_MAX_DIGITS} digits"
    # With a leading 0, a mask could be meant as binary or as octal.
    is_clear = len(token) <= _MAX_DIGITS and not re.match(r"0[0_]*[1-9]", token)
    number = integer_of(token) if is_clear else None
    if number is None:
        raise syntax.unexpected(node, problem)
    return -number if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) else number


# Shapes

_SHAPE_LABEL = re.compile(r"shape\s*=\s*(?=[\w.]*\s*[(\[])")
_SHAPE_CLASS = re.compile(r"(?:\w+\.)*(?:Size|TensorShape|Shape)")
_TIMES = re.compile(r"\s*[x\u00d7]\s*")
_PRODUCT = re.compile(r"(?:[0-9]+|\?|-1)(?:\s*[x\u00d7]\s*(?:[0-9]+|\?|-1|[A-Z]))+")
_MAY_BE_PRODUCT = re.compile(r"[^\W\d]\w*x[0-9]+x[0-9]+|[A-Z](?:x(?:[A-Z]|[0-9]+))+|0x[0-9]+")
_HYPHENATED = re.compile(r"\w-[^\W\d]")  # `batch-size` may be meant as one name.
_EXPECTED_DIM = "expected a length, a name, ? or a range such as 1..4096"


def parse_shape(text: str, subject: str = "the shape") -> Dims:
    """Return the dims that a text lists, such as `batch, seq=1..8, ?` or `1x3x224x224`."""
    check_length(text, subject, MAX_CHARACTERS)
    text = unwrapped(text)
    with _as_syntax_error(subject, text):
        if _MAY_BE_PRODUCT.fullmatch(text):
            raise UnexpectedError(
                0, "this may be one dim or several; part dims by commas, or quote a name"
            )
        if _PRODUCT.fullmatch(text):
            text = _TIMES.sub(",", text)
        if label := _SHAPE_LABEL.match(text):
            text = " " * label.end() + text[label.end() :]  # An error counts these characters too.
        syntax = Syntax(text)
        items, closer = _listed_dims(syntax)
        if len(items) > MAX_RANK:
            raise syntax.unexpected(items[MAX_RANK], f"at most {MAX_RANK} items are allowed")
        return tuple([_read_dim(syntax, item, closer, subject) for item in items])


def _listed_dims(syntax: Syntax) -> tuple[list[ast.expr], str]:
    """Return the items of `1, 3`, `(1, 3)` or `torch.Size([1, 3])`, and their closing bracket."""
    outer = syntax.bracket_of(syntax.items[0]) if len(syntax.items) == 1 else None
    if outer is None or (outer.name and not _SHAPE_CLASS.fullmatch(outer.name)):
        return syntax.items, ""
    inner = syntax.bracket_of(outer.items[0]) if outer.name and len(outer.items) == 1 else None
    bracket = inner if inner and not inner.name else outer
    return bracket.items, bracket.closer


def _read_dim(syntax: Syntax, node: ast.expr, closer: str, subject: str) -> AnyDim:
    def length(node: ast.expr) -> int:
        return _read_alone(syntax, node, lambda n: _read_integer(syntax, n, _EXPECTED_DIM), closer)

    def name_or_length(node: ast.expr) -> str | int:
        name = _read_dim_name(syntax, node)
        return length(node) if name is None else name

    separators, parts = syntax.split(node, "..", "=", "= ..")
    if separators:
        name = None
        if separators != "..":
            name = _read_dim_name(syntax, parts.pop(0) or node)
            if name is None or parts == [None]:
                raise syntax.unexpected(node, _EXPECTED_DIM)
        least, most = (length(part) if part else None for part in (parts[0], parts[-1]))
        return Dim(least or 0, most, name=name)
    text = syntax.text_of(node)
    if text == "?" or text.lower() in ("none", "null"):
        return None
    is_computed = not isinstance(node, ast.Name | ast.BoolOp) and _NAME.search(text)
    if is_computed and not _HYPHENATED.search(text):
        term = read_term(syntax, node, f"a dim of {subject}", {})
        return dim_of_term(term, {})
    dim = _read_alone(syntax, node, name_or_length, closer)
    return None if dim == -1 else dim


def _read_dim_name(syntax: Syntax, node: ast.expr) -> str | None:
    """Return the name that the node is, if it is one. In quotes, `past + seq` is one name."""
    word = syntax.token_of(node)
    if is_constant_word(word):
        raise syntax.unexpected(
            node, f"write ? for an unknown length, or {word!r} in quotes for a name"
        )
    if _NAME.fullmatch(word) and word not in NAMED_NUMBERS:
        return word
    return _read_string(syntax, node)


# Ops

# An index without brackets starts with no name, or with one that an operator follows.
_BARE_INDEX = re.compile(
    rf"(?:None|Ellipsis|True|False|{'|'.join(map(re.escape, NAMED_NUMBERS))})\b"
    r"|[^\w\[]|\d|\w+\s*[-+*/%:,;]|m(?:in|ax)\("
)
_PACKAGE = re.compile(r"(?:ps|pyslice)\.")
_CONSTANTS = {"None": None, "True": True, "False": False, "UNKNOWN": UNKNOWN, "?": UNKNOWN}
_EXPECTED_OP = f"expected a NumPy index, Chain or a dialect: {', '.join(constructors)}"
_EXPECTED_VALUE = (
    "expected an integer, a list, an index in quotes or a constant: None, True, False, UNKNOWN"
)


def parse_op(text: str) -> Op:
    """Return the op that a text writes, such as `1:, ::2`, `x[1:][0]` or `tf.Slice([1], [2])`.

    It raises SliceError, or TypeError if an argument has the wrong type.
    """
    check_length(text, "the op", MAX_CHARACTERS)
    text = plain_index(text, "the op")
    if _BARE_INDEX.match(text):
        return index[text]
    with _as_syntax_error("the op", text):
        syntax = Syntax(text)
        return _read_op(syntax, only_item(syntax, _EXPECTED_OP), "")


def _read_op(syntax: Syntax, node: ast.expr, closer: str) -> Op:
    """Read an op, and each subscript or `.then(op)` that follows it."""
    links = node.values if isinstance(node, ast.BoolOp) else [node]
    ops = [_read_alone(syntax, links[0], lambda first: _read_call(syntax, first), closer)]
    for link in links[1:]:
        ops.append(_read_alone(syntax, link, lambda n: _read_link(syntax, n, closer), closer))
    return ops[0] if len(ops) == 1 else Chain(ops)


def _read_link(syntax: Syntax, node: ast.expr, closer: str) -> Op:
    bracket = syntax.bracket_of(node)
    if bracket and not bracket.name and bracket.opener == "[":
        return _read_subscript(syntax, bracket)
    if not syntax.text_of(node).startswith("."):
        problem = expected_after_item(closer) if closer else "expected nothing more"
        raise syntax.unexpected(node, problem)
    if bracket is None or _dotted_name(bracket.name) + bracket.opener != ".then(":
        raise syntax.unexpected(node, "expected 'then' and '('")
    if len(bracket.items) != 1:
        raise UnexpectedError(bracket.inside.stop, "expected one op in then()")
    return _read_op(syntax, bracket.items[0], ")")


def _read_subscript(syntax: Syntax, bracket: Bracket) -> Op:
    return index[unmistakable(syntax.text[bracket.inside])]


def _dotted_name(token: str) -> str:
    """Return the name without spaces, and without `ps.` in front."""
    name = "".join(token.split())
    return name[found.end() :] if (found := _PACKAGE.match(name)) else name


def _read_call(syntax: Syntax, node: ast.expr) -> Op:
    bracket = syntax.bracket_of(node)
    if bracket and bracket.opener == "[" and (not bracket.name or _NAME.match(bracket.name)):
        return _read_subscript(syntax, bracket)  # It is index[...], x[...] or [...].
    name = _dotted_name(bracket.name if bracket else syntax.token_of(node))
    dialect, _, op_name = name.partition(".")
    if name != "Chain":
        if dialect not in constructors:
            raise syntax.unexpected(node, _EXPECTED_OP)
        if op_name not in constructors[dialect]:
            choices = ", ".join(constructors[dialect])
            raise syntax.unexpected(node, f"expected one of the dialect's ops: {choices}")
    if bracket is None:
        raise syntax.unexpected_after(node, "expected '('")
    if name == "Chain":
        return _read_chain(syntax, bracket)
    return _construct(syntax, constructors[dialect][op_name], bracket)


def _split_keyword(syntax: Syntax, node: ast.expr) -> tuple[str | None, ast.expr]:
    """Return the keyword of an argument, if it has one, and its value."""
    separators, parts = syntax.split(node, "=")
    if not separators:
        return None, node
    keyword, value = parts
    if keyword is None or not _NAME.fullmatch(syntax.token_of(keyword)):
        raise syntax.unexpected(node, "expected a keyword")
    if value is None:
        raise syntax.unexpected_after(node, _EXPECTED_VALUE)
    return syntax.token_of(keyword), value


def _read_chain(syntax: Syntax, call: Bracket) -> Op:
    if len(call.items) == 1:
        keyword, value = _split_keyword(syntax, call.items[0])
        ops = syntax.bracket_of(value)
        if keyword in (None, "ops") and ops and not ops.name:
            return Chain([_read_op(syntax, item, ops.closer) for item in ops.items])
    raise UnexpectedError(call.inside.start, "expected a list of ops")


def _construct(syntax: Syntax, constructor: type[Op], call: Bracket) -> Op:
    params = params_of(constructor)
    lists = {param.name for param in params if param.type == ParamType.INTS}
    positional: list[object] = []
    keywords: dict[str, object] = {}
    for place, item in enumerate(call.items):
        keyword, node = _split_keyword(syntax, item)
        if keyword in keywords or (keyword is None and keywords):
            raise syntax.unexpected(item, "expected a keyword that has not been given yet")
        value = _read_argument(syntax, node, ")")
        name = keyword or (params[place].name if place < len(params) else None)
        if name in lists and isinstance(value, int | str) and syntax.bracket_of(node):
            value = [value]  # Where only a list will do, `(1)` can mean nothing else.
        if keyword is None:
            positional.append(value)
        else:
            keywords[keyword] = value
    return constructor(*positional, **keywords)


def _read_argument(syntax: Syntax, node: ast.expr, closer: str) -> object:
    def read(node: ast.expr) -> object:
        bracket = syntax.bracket_of(node)
        if bracket and not bracket.name:
            values = [_read_argument(syntax, item, bracket.closer) for item in bracket.items]
            return values[0] if bracket.is_grouping else values
        if (string := _read_string(syntax, node)) is not None:
            return string
        if (word := _dotted_name(syntax.token_of(node))) in _CONSTANTS:
            return _CONSTANTS[word]
        return _read_integer(syntax, node, _EXPECTED_VALUE)

    return _read_alone(syntax, node, read, closer)
