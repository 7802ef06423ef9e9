"""`Spelling`, which writes a sketch as one op's arguments, and reads those arguments back."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, TypeAlias

from pyslice._answers import ask
from pyslice._chains import Shape, kind_of
from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import Entry, Sketch
from pyslice._enums import OpKind, ParamFlag, ParamType, Role
from pyslice._notation.writing import index_argument
from pyslice._pyslice import Op, Param, list_params
from pyslice._shapes.binding import term_args

# An op's arguments by name. The type of each value depends on its parameter.
Args: TypeAlias = dict[str, Any]
# How an op's entries find their axes:
#   "named":  Each entry names its axis, as in onnx.Slice.
#   "single": There is one entry, which names its axis, as in torch.Slice.
#   "every":  There is one entry for every axis, in order, as in tf.Slice.
#   "listed": The entries meet the axes as those of a NumPy index do, as in tf.StridedSlice.
AxisNaming: TypeAlias = Literal["named", "single", "every", "listed"]

_FIELDS = {
    Role.AXIS: "axis",
    Role.START: "start",
    Role.STOP: "stop",
    Role.SIZE: "stop",
    Role.STEP: "step",
}
_MASKS = {Role[mask.upper()]: mask for mask in sk.MASKS}
_SPLIT_FORMS = {
    Role.PIECE_COUNT: sk.COUNT,
    Role.PIECE_SIZE: sk.SIZE,
    Role.PIECE_SIZES: sk.SIZES,
    Role.POSITIONS: sk.INDICES,
    Role.AXIS_LENGTH: sk.LENGTH,
}


class Spelling:
    """How one op's arguments correspond to a sketch.

    This class works that out from the roles of the op's parameters in the core's table. If the
    roles do not cover every argument, the dialect has a subclass that adds the rest. The main
    methods are `make`, from a sketch to an op, and `sketch_of`, from an op to a sketch.

    index_name: The parameter that holds a whole NumPy index, if there is one.
    packed_name: The parameter into which the masks are packed, if there is one.
    fields: Those of an entry's "start", "stop" and "step" that the op has.
    marks, options, split_forms: The parts of a sketch that the op can express.
    """

    # A subclass lists the marks and the options that it handles itself.
    own_marks: tuple[str, ...] = ()
    own_options: tuple[str, ...] = ()
    # Under these options the op reads the same numbers differently. Each has a name for messages.
    variants: Mapping[str, str] = MappingProxyType({})

    def __init__(self, constructor: type[Any]) -> None:
        self.constructor = constructor
        self.dialect: str = constructor.dialect
        self.name: str = constructor.name
        self.kind = OpKind(kind_of(constructor))
        self._params = list_params(constructor)
        self._by_field = self._params_by_meaning(_FIELDS)
        self._by_mask = self._params_by_meaning(_MASKS)
        self._by_split_form = self._params_by_meaning(_SPLIT_FORMS)
        self.index_name = self.name_of(Role.INDEX)
        self.packed_name = self.name_of(Role.PACKED_MASKS)
        self.has_masks = bool(self._by_mask or self.packed_name)
        self.takes_sizes = self.name_of(Role.SIZE) is not None
        self.fields = {"start", "stop", "step"}
        if self.index_name is None:
            self.fields &= self._by_field.keys()
        self.names_axes = "axis" in self._by_field
        self.placement = self._placement()
        self.marks = (*self._marks(), *self.own_marks)
        self.options = (*self._options(), *self.own_options)
        self.split_forms = self._split_forms()

    def name_of(self, role: Role) -> str | None:
        """Return the name of the first parameter that has this role, if any has it."""
        return next((param.name for param in self._params if param.roles & role), None)

    @property
    def axis_name(self) -> str:
        return self._by_field["axis"].name

    @property
    def field_names(self) -> dict[str, str]:
        """Return the field of `Entry` that each parameter holds, such as {"ends": "stop"}."""
        return {param.name: field for field, param in self._by_field.items()}

    @cached_property
    def backward(self) -> bool:
        """Return whether the op takes negative steps. The core is asked, by making such an op."""
        if "step" not in self.fields:
            return False
        return isinstance(ask(self.make, Sketch((), (Entry(step=-1),))), Op)

    def _params_by_meaning(self, meanings: dict[Role, str]) -> dict[str, Param]:
        """Return the parameters that have one of these roles, each under its role's meaning."""
        return {
            meaning: param
            for param in self._params
            for role, meaning in meanings.items()
            if param.roles & role
        }

    def _may_be_none(self, field: str) -> bool:
        return field in self._by_field and bool(self._by_field[field].flags & ParamFlag.NULLABLE)

    def _placement(self) -> AxisNaming:
        if self.names_axes:
            return "single" if self._by_field["axis"].type == ParamType.INT else "named"
        return "listed" if self.has_masks or self.index_name else "every"

    def _marks(self) -> Iterator[str]:
        if self.placement == "listed":
            yield from (mask for mask in sk.MASKS if mask in (self._by_mask or sk.MASKS))
        elif self.placement == "single":
            yield from (mark for field, mark in sk.OPEN.items() if self._may_be_none(field))

    def _options(self) -> Iterator[str]:
        if self.names_axes and self._by_field["axis"].type == ParamType.INT_OR_INTS:
            yield sk.SCALAR_AXIS
        yield from (option for field, option in sk.OMITTED.items() if self._may_be_none(field))
        if self.has_masks:
            yield from sk.STRAY_BITS

    def _split_forms(self) -> tuple[str, ...]:
        forms = tuple(self._by_split_form)
        if self.kind == OpKind.SPLIT and forms in ((), (sk.LENGTH,)):
            return (sk.UNSAID, *forms)  # An op that cannot say where to cut makes single elements.
        return forms

    def tidy(self, sketch: Sketch) -> Sketch:
        """Return the sketch without the parts that this op cannot express."""
        options = sketch.options.intersection((*self.options, sk.SHORT_LIST, sk.LONG_LIST))
        entries = sketch.entries
        if self.placement == "single" or sk.SCALAR_AXIS in options:
            entries = entries[:1] or (Entry(),)
        if sk.NO_AXES in options and not self.fields:
            entries, options = (), options - {sk.SCALAR_AXIS}
        entries = tuple(
            self._tidy_entry(each, place, options) for place, each in enumerate(entries)
        )
        return Sketch(sketch.shape, entries, options, sketch.split_form, sketch.split_values)

    def _tidy_entry(self, entry: Entry, place: int, options: frozenset[str]) -> Entry:
        return Entry(
            (place if sk.NO_AXES in options else entry.axis) if self.names_axes else 0,
            entry.start if "start" in self.fields else 0,
            entry.stop if "stop" in self.fields else 0,
            entry.step if "step" in self.fields and sk.NO_STEPS not in options else 1,
            entry.marks.intersection(self.marks) if entry.marks else entry.marks,
        )

    def axes_met(self, sketch: Sketch) -> list[int | None]:
        """Return the input axis that each entry meets, or None for an entry that meets none."""
        rank, entries = len(sketch.shape), sketch.entries
        if self.kind == OpKind.UNSQUEEZE:
            return [None] * len(entries)
        if self.names_axes:
            return [e.axis % rank if -rank <= e.axis < rank else None for e in entries]
        skipped = max(rank - sum(entry.meets_axis for entry in entries), 0)
        axes: list[int | None] = []
        axis = 0
        for entry in entries:
            axes.append(axis if entry.meets_axis and axis < rank else None)
            if entry.kind == sk.ELLIPSIS:
                axis += skipped
            elif entry.meets_axis:
                axis += 1
        return axes

    def make(self, sketch: Sketch) -> Op:
        """Return the op that the sketch describes, or raise SliceError if it is invalid."""
        op: Op = self.constructor(**self.write(sketch))
        return op

    def write(self, sketch: Sketch) -> Args:
        """Return the sketch as this op's arguments, whether or not they are valid."""
        if self.index_name is not None:
            return {self.index_name: index_argument([each.as_index() for each in sketch.entries])}
        args: Args = {
            param.name: self._column(sketch, field) for field, param in self._by_field.items()
        }
        if self._by_mask:
            masks = sketch.masks()
            args |= {param.name: masks[mask] for mask, param in self._by_mask.items()}
        if (param := self._by_split_form.get(sketch.split_form)) is not None:
            is_list = sketch.split_form in (sk.SIZES, sk.INDICES)
            args[param.name] = sketch.split_values if is_list else sketch.split_values[0]
        return args

    def _column(self, sketch: Sketch, field: str) -> int | tuple[int, ...] | None:
        """Return the argument that holds one field of every entry."""
        if sk.OMITTED.get(field) in sketch.options:
            return None
        if self.placement == "single" or (field == "axis" and sk.SCALAR_AXIS in sketch.options):
            entry = sketch.entries[0]
            return None if sk.OPEN.get(field) in entry.marks else getattr(entry, field)
        values = tuple([getattr(entry, field) for entry in sketch.entries])
        # If a list is to have the wrong length, it is the stops, or else the steps.
        if field == ("stop" if "stop" in self.fields else "step"):
            if sk.SHORT_LIST in sketch.options:
                values = values[:-1]
            if sk.LONG_LIST in sketch.options:
                values += (1,)
        return values

    def idiomatic(self, sketch: Sketch) -> Sketch:
        """Return the sketch as the framework's users would write it. Translations use this."""
        steps = {entry.step for entry in sketch.entries}
        may_omit = sk.NO_STEPS in self.options and not self.has_masks
        return sketch.with_options(sk.NO_STEPS) if may_omit and steps == {1} else sketch

    def read(self, op: Op) -> tuple[Args, dict[str, int]]:
        """Return the arguments that hold the entries' fields, and the masks as integers.

        The arguments keep the op's names, and the masks have the names of a sketch's marks.
        """
        args = term_args(op)
        masks = {mask: _as_mask(args[param.name]) for mask, param in self._by_mask.items()}
        return {name: args[name] for name in self.field_names}, masks

    def sketch_of(self, op: Op, shape: Shape) -> Sketch:
        """Return a sketch that `write` turns back into the op's arguments, or the nearest to one.

        Each split form and each option is tried, and is kept if more arguments then come out
        right. The op must not hold an unknown value.
        """
        plain = Sketch(shape, self.entries_of(op, len(shape)), frozenset(self.options_of(op)))
        args = op.args

        def count_wrong(sketch: Sketch) -> int:
            written = self.write(self.tidy(sketch))
            unsaid = {name: None for form, name in self._split_names() if name not in written}
            return sum(args[name] != value for name, value in (written | unsaid).items())

        best = min(self._read_splits(plain, args) if self.split_forms else [plain], key=count_wrong)
        for option in self.options:
            best = min(best, best.with_options(option), key=count_wrong)
        return self.tidy(best)

    def _split_names(self) -> Iterator[tuple[str, str]]:
        return ((form, param.name) for form, param in self._by_split_form.items())

    def _read_splits(self, sketch: Sketch, args: Mapping[str, Any]) -> Iterator[Sketch]:
        """Yield the sketch with each split form that the arguments may be in."""
        for form, name in self._split_names():
            value, is_list = args[name], form in (sk.SIZES, sk.INDICES)
            if value is not None and isinstance(value, tuple) == is_list:
                yield sketch._replace(split_form=form, split_values=value if is_list else (value,))
        yield sketch._replace(split_form=sk.UNSAID)

    def entries_of(self, op: Op, rank: int) -> tuple[Entry, ...]:
        """Return the op's entries. A subclass may need the input's rank to match up axes."""
        if self.index_name is not None:
            return tuple(map(Entry.of_index, term_args(op)[self.index_name]))
        values, masks = self.read(op)
        columns = {self.field_names[name]: value for name, value in values.items()}
        opened = [mark for field, mark in sk.OPEN.items() if columns.get(field, 0) is None]
        lists = {
            field: value if isinstance(value, tuple) else (value,)
            for field, value in columns.items()
            if value is not None
        }
        entries = []
        for place in range(max(map(len, lists.values()), default=0)):
            numbers = {field: each[place] for field, each in lists.items() if place < len(each)}
            marks = (mask for mask, bits in masks.items() if bits >> place & 1)
            entries.append(Entry(place)._replace(**numbers).marked(*opened, *marks))
        return tuple(entries)

    def replace(self, op: Op, name: str, value: object) -> Op:
        """Return the op with another value for one argument, or for a mask as `read` names it."""
        name = self._by_mask[name].name if name in self._by_mask else name
        changed: Op = self.constructor(**{**op.args, name: value})
        return changed

    def options_of(self, op: Op) -> set[str]:
        """Return those of `own_options` that the op uses and that change what its numbers mean."""
        return set()

    def is_portable(self, op: Op) -> bool:
        """Return whether older versions of the framework agree on the op.

        A translation uses only such ops.
        """
        return True

    def ignored(self, op: Op) -> Iterator[str]:
        """Yield a warning for each argument of the op that has no effect."""
        return iter(())


def _as_mask(bits: int | tuple[int, ...]) -> int:
    """Return a mask as an integer. OpenVINO writes one as a list of bits, lowest first."""
    if isinstance(bits, int):
        return bits
    return int("".join(map(str, reversed(bits))) or "0", 2)
