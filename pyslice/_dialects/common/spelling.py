"""How one op writes a sketch as arguments, and reads its arguments back."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, TypeAlias

from pyslice._dialects.common import sketch as sk
from pyslice._dialects.common.sketch import Entry, Sketch
from pyslice._enums import OpKind, ParamFlag, ParamType, Role
from pyslice._notation.index import index_text
from pyslice._pyslice import Op, Param, SliceError, list_params
from pyslice._shapes.binding import term_args

Args: TypeAlias = dict[str, Any]
# Entries name their axes, or one does; or they meet the axes in order, all of them or as NumPy's.
Placement: TypeAlias = Literal["named", "single", "every", "listed"]

_FIELDS = {Role.AXIS: "axis", Role.START: "start", Role.STOP: "stop", Role.SIZE: "stop"}
_FIELDS[Role.STEP] = "step"
_MASKS = {Role[mask.upper()]: mask for mask in sk.MASKS}
_SPLIT_FORMS = {
    Role.PIECE_COUNT: sk.COUNT,
    Role.PIECE_SIZE: sk.SIZE,
    Role.PIECE_SIZES: sk.SIZES,
    Role.POSITIONS: sk.INDICES,
    Role.AXIS_LENGTH: sk.LENGTH,
}


class Spelling:
    """It follows from the roles in the core's table. A dialect's subclass adds the rest."""

    own_marks: tuple[str, ...] = ()
    own_options: tuple[str, ...] = ()
    # Options under which the op reads the same numbers differently, with a name for each.
    variants: Mapping[str, str] = MappingProxyType({})

    def __init__(self, constructor: Any) -> None:
        self.constructor = constructor
        self.dialect: str = constructor.dialect
        self.name: str = constructor.name
        self.kind = OpKind(constructor._kind)
        self._params = list_params(constructor)
        self._by_field = self._having(_FIELDS)
        self._by_mask = self._having(_MASKS)
        self._by_split_form = self._having(_SPLIT_FORMS)
        self.index_name = self.name_of(Role.INDEX)
        self.packed_name = self.name_of(Role.PACKED_MASKS)
        self.has_masks = bool(self._by_mask or self.packed_name)
        self.takes_sizes = self.name_of(Role.SIZE) is not None
        # Those of an entry's start, stop and step that the op has.
        self.fields = {"start", "stop", "step"}
        if self.index_name is None:
            self.fields &= self._by_field.keys()
        self.names_axes = "axis" in self._by_field
        self.placement = self._placement()
        self.marks = (*self._marks(), *self.own_marks)
        self.options = (*self._options(), *self.own_options)
        self.split_forms = self._split_forms()

    def name_of(self, role: Role) -> str | None:
        return next((param.name for param in self._params if param.roles & role), None)

    @property
    def axis_name(self) -> str:
        return self._by_field["axis"].name

    @property
    def field_names(self) -> dict[str, str]:
        """The parameters that hold a value for each entry, with the field that each is."""
        return {param.name: field for field, param in self._by_field.items()}

    @cached_property
    def backward(self) -> bool:
        """Whether it has negative steps, which is the core's to say."""
        try:
            return "step" in self.fields and bool(self.make(Sketch((), (Entry(step=-1),))))
        except SliceError:
            return False

    def _having(self, meanings: dict[Role, str]) -> dict[str, Param]:
        return {m: p for p in self._params for role, m in meanings.items() if p.roles & role}

    def _may_be_none(self, field: str) -> bool:
        return field in self._by_field and bool(self._by_field[field].flags & ParamFlag.NULLABLE)

    def _placement(self) -> Placement:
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
        is_implied = self.kind == OpKind.SPLIT and forms in ((), (sk.LENGTH,))
        return (sk.UNSAID,) * is_implied + forms

    def tidy(self, sketch: Sketch) -> Sketch:
        """The sketch without whatever this op cannot spell."""
        options = sketch.options.intersection((*self.options, sk.SHORT_LIST, sk.LONG_LIST))
        entries = sketch.entries
        if self.placement == "single" or sk.SCALAR_AXIS in options:
            entries = entries[:1] or (Entry(),)
        if sk.NO_AXES in options and not self.fields:
            entries, options = (), options - {sk.SCALAR_AXIS}
        entries = tuple(self._tidy(entry, place, options) for place, entry in enumerate(entries))
        return Sketch(sketch.shape, entries, options, sketch.split_form, sketch.split_values)

    def _tidy(self, entry: Entry, place: int, options: frozenset[str]) -> Entry:
        return Entry(
            (place if sk.NO_AXES in options else entry.axis) if self.names_axes else 0,
            entry.start if "start" in self.fields else 0,
            entry.stop if "stop" in self.fields else 0,
            entry.step if "step" in self.fields and sk.NO_STEPS not in options else 1,
            entry.marks and entry.marks.intersection(self.marks),
        )

    def axes_met(self, sketch: Sketch) -> list[int | None]:
        """The input axis that each entry meets, if any."""
        rank, entries = len(sketch.shape), sketch.entries
        if self.kind == OpKind.UNSQUEEZE:
            return [None] * len(entries)
        if self.names_axes:
            return [e.axis % rank if -rank <= e.axis < rank else None for e in entries]
        skipped = max(rank - sum(entry.meets_axis for entry in entries), 0)
        axis, axes = 0, list[int | None]()
        for entry in entries:
            axes.append(axis if entry.meets_axis and axis < rank else None)
            axis += skipped if entry.kind == sk.ELLIPSIS else entry.meets_axis
        return axes

    def make(self, sketch: Sketch) -> Op:
        op: Op = self.constructor(**self.write(sketch))
        return op

    def write(self, sketch: Sketch) -> Args:
        """The arguments that say what the sketch does, whether or not they are valid."""
        if self.index_name is not None:
            return {self.index_name: index_text(entry.as_index() for entry in sketch.entries)}
        args = {param.name: self._column(sketch, field) for field, param in self._by_field.items()}
        if self._by_mask:
            masks = sketch.masks()
            args |= {param.name: masks[mask] for mask, param in self._by_mask.items()}
        if (param := self._by_split_form.get(sketch.split_form)) is not None:
            is_list = sketch.split_form in (sk.SIZES, sk.INDICES)
            args[param.name] = sketch.split_values if is_list else sketch.split_values[0]
        return args

    def _column(self, sketch: Sketch, field: str) -> Any:
        """One field of every entry."""
        if sk.OMITTED.get(field) in sketch.options:
            return None
        if self.placement == "single" or (field == "axis" and sk.SCALAR_AXIS in sketch.options):
            entry = sketch.entries[0]
            return None if sk.OPEN.get(field) in entry.marks else getattr(entry, field)
        values = tuple([getattr(entry, field) for entry in sketch.entries])
        if field == ("stop" if "stop" in self.fields else "step"):
            values = values[:-1] if sk.SHORT_LIST in sketch.options else values
            values += (1,) * (sk.LONG_LIST in sketch.options)
        return values

    def idiomatic(self, sketch: Sketch) -> Sketch:
        """The sketch as the framework's users would write it, for a translation."""
        steps = {entry.step for entry in sketch.entries}
        may_omit = sk.NO_STEPS in self.options and not self.has_masks
        return sketch.with_options(sk.NO_STEPS) if may_omit and steps == {1} else sketch

    def read(self, op: Op) -> tuple[Args, dict[str, int]]:
        """The arguments that hold the entries' values, and the masks, named as in a sketch."""
        args = term_args(op)
        masks = {mask: args[param.name] for mask, param in self._by_mask.items()}
        return {name: args[name] for name in self.field_names}, {
            mask: bits if isinstance(bits, int) else int("".join(map(str, bits[::-1])) or "0", 2)
            for mask, bits in masks.items()
        }

    def sketch_of(self, op: Op, shape: tuple[int, ...]) -> Sketch:
        """A sketch that `write` turns back into the op's arguments, or the nearest to one.

        The op may hold no unknown value.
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
        for form, name in self._split_names():
            value, is_list = args[name], form in (sk.SIZES, sk.INDICES)
            if value is not None and isinstance(value, tuple) == is_list:
                yield sketch._replace(split_form=form, split_values=value if is_list else (value,))
        yield sketch._replace(split_form=sk.UNSAID)

    def entries_of(self, op: Op, rank: int) -> tuple[Entry, ...]:
        if self.index_name is not None:
            return tuple(map(Entry.of_index, term_args(op)[self.index_name]))
        values, masks = self.read(op)
        columns = {self.field_names[name]: value for name, value in values.items()}
        opened = [mark for f, mark in sk.OPEN.items() if f in columns and columns[f] is None]
        lists = {
            f: v if isinstance(v, tuple) else (v,) for f, v in columns.items() if v is not None
        }
        entries = []
        for place in range(max(map(len, lists.values()), default=0)):
            numbers = {field: each[place] for field, each in lists.items() if place < len(each)}
            marks = (mask for mask, bits in masks.items() if bits >> place & 1)
            entries.append(Entry(place)._replace(**numbers).marked(*opened, *marks))
        return tuple(entries)

    def replace(self, op: Op, name: str, value: object) -> Op:
        """The op with another value for an argument or a mask that `read` gives."""
        name = self._by_mask[name].name if name in self._by_mask else name
        changed: Op = self.constructor(**{**op.args, name: value})
        return changed

    def options_of(self, op: Op) -> set[str]:
        """Those of its own options that change how the op reads its numbers."""
        return set()

    def is_portable(self, op: Op) -> bool:
        """Whether earlier versions of the framework read the op alike. Translations need that."""
        return True

    def ignored(self, op: Op) -> Iterator[str]:
        """A warning for each option of the op that has no effect."""
        return iter(())
