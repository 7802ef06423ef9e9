"""Giving each case of a run the form in which a back end gets it.

A compiler pays for every model, so a case gets one form: the one that its edge classes have met
least. Only a class that has too few cases to meet every form has some of them run again.
"""

import contextlib
import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pyslice._dialects.common import Entry
from pyslice._dialects.common import sketch as sk
from pyslice._graphs.onnx.protos import import_onnx
from pyslice._graphs.onnx.schemas import schema_of
from pyslice.testing._forms import CHOICES, PARTS, USUAL_OPSET, Form, class_of, part_named
from pyslice.testing._generating.admission import admit
from pyslice.testing._limits import CaseLimits, listed
from pyslice.testing._models import (
    NEGATIVE_AXES,
    NoModelError,
    form_of,
    has_attribute_lists,
    is_own,
    newest_opset,
    read_part,
    settled,
    takes_int32,
)
from pyslice.testing._resolved import GIVEN, Constructor, ResolvedCase, name_of

# Opset 9 stands for the first version of each node, since few back ends read an older model.
_FIRST_OPSET = 9
_STEPS = 10  # This is the first opset in which Slice has steps.


class Forms:
    """The forms that a run of one op may use. `left_out` counts the cases that none can hold."""

    def __init__(self, constructor: Constructor, given: Mapping[str, object]) -> None:
        """`given` has a user's keywords, each with one value or several, or None for all."""
        self._constructor = constructor
        self._given = {
            field: _read_values(field, values)
            for field, values in given.items()
            if values is not None
        }
        self._bounds, self._dims, self._index_types = (
            [each for each in values if each in self._given.get(field, values)]
            for field, values in CHOICES.items()
        )
        self._opsets = self._choose_opsets()
        self.left_out = Counter[str]()

    def _choose_opsets(self) -> list[int]:
        """Return the run's opsets, with the newest, which is the plainest, first."""
        if "opset" in self._given:
            opsets = sorted(map(int, self._given["opset"]), reverse=True)
            if self._bounds == ["input"] and self._has_attributes(opsets[-1]):
                raise ValueError(
                    f"bounds is 'input', but in opset {opsets[-1]} the lists of "
                    f"{self._constructor.name} are attributes"
                )
            return opsets
        if not is_own(self._constructor):
            return [USUAL_OPSET]
        opsets = _versions(self._constructor.name)
        if self._given.keys() & {"bounds", "index_type"}:  # Attributes have neither.
            return [opset for opset in opsets if not self._has_attributes(opset)]
        return opsets

    def _has_attributes(self, opset: int) -> bool:
        return has_attribute_lists(self._constructor, opset)

    def __str__(self) -> str:
        """Return the user's keywords, as in "dims='named', opset=[11, 13]"."""
        shown = {name: its[0] if len(its) == 1 else its for name, its in self._given.items()}
        return ", ".join(f"{name}={value!r}" for name, value in shown.items())

    @property
    def classes(self) -> frozenset[str]:
        """Return the edge classes of the forms that a complete run is expected to use."""
        forms = []
        for opset in self._opsets:
            own = schema_of(self._constructor.name, opset) if is_own(self._constructor) else None
            types = self._index_types if own is None or takes_int32(own) else ["int64"]
            bounds = [""] if self._has_attributes(opset) else self._bounds
            forms += [
                Form(each, dims, each and index_type, opset)
                for each, dims, index_type in itertools.product(bounds, self._dims, types)
            ]
        return frozenset(edge for form in forms for edge in form.edges)

    @property
    def markable(self) -> frozenset[str]:
        """Return the edge classes of all forms. One list of marks may serve runs of several."""
        opsets = (class_of("opset", opset) for opset in range(1, newest_opset() + 1))
        return frozenset([*opsets, *PARTS])

    def of(self, case: ResolvedCase) -> list[Form]:
        """Return the forms that hold the case, the plainest first, or raise `NoModelError`."""
        opsets = self._opsets
        if "opset" in case.args:  # A Split stays on its own side of opset 18, if it can.
            is_new = case.args["opset"] >= USUAL_OPSET
            opsets = [each for each in opsets if (each >= USUAL_OPSET) == is_new] or opsets
        try:
            return self._within(case, opsets)
        except NoModelError:
            # The versions after the usual opset differ only in taking more dtypes.
            later = () if "opset" in self._given else range(USUAL_OPSET + 1, newest_opset() + 1)
            for opset in later:
                with contextlib.suppress(NoModelError):
                    return self._within(case, [opset])
            raise

    def _within(self, case: ResolvedCase, opsets: Sequence[int]) -> list[Form]:
        held, reasons = dict[Form, None](), list[NoModelError]()
        for opset, index_type in itertools.product(opsets, self._index_types):
            try:
                held[settled(case, Form(index_type=index_type, opset=opset))] = None
            except NoModelError as reason:
                reasons.append(reason)
        if not held:
            raise reasons[0]
        return _crossed(tuple(held), tuple(self._bounds), tuple(self._dims))

    def put(self, case: ResolvedCase, form: Form | None) -> ResolvedCase | None:
        """Return the case in this form, or None if that cannot hold it."""
        assert form is not None
        try:
            forms = self.of(case)
        except NoModelError:
            return None
        fitting = (each for each in forms if not _differences(each, form))
        return next((in_form(case, each) for each in fitting), None)

    def neighbours(self, case: ResolvedCase) -> dict[tuple[str, str | int], Form]:
        """Return the forms that differ from the case's own in one field, by its name and value."""
        own, found = form_of(case), dict[tuple[str, str | int], Form]()
        # Attributes are constant and int64, so to go to them would change more than the opset.
        needs_tensors = own.bounds == "input" or own.index_type == "int32"
        for form in self.of(case):
            if len(changes := _differences(form, own)) == 1 and (form.bounds or not needs_tensors):
                found.setdefault(changes[0], form)
        return found

    def plainer(self, case: ResolvedCase) -> list[Form]:
        """Return the forms that shrinking should try in place of the case's own."""
        forms = self.of(case)
        earlier = forms[: forms.index(form_of(case))]
        near = self.neighbours(case).values()
        return [form for form in earlier if form == forms[0] or form in near]

    def cross(
        self, cases: Iterable[ResolvedCase], limits: CaseLimits, may_repeat: bool
    ) -> Iterator[ResolvedCase]:
        """Yield each case in a form. With `may_repeat`, go on until each class has met all."""
        meetings, held = _Meetings(), dict[ResolvedCase, list[Form]]()
        has_given = False
        for drawn in cases:
            if GIVEN in drawn.notes or drawn.form is not None:
                has_given = True
                yield from self._given_case(drawn)
            elif (found := self._held(drawn, limits)) and found[0] not in held:
                case, held[found[0]] = found
                yield in_form(case, meetings.choose(case, case.edges, held[case]))
        if self.left_out and not held and not has_given:
            raise ValueError(
                f"no model can hold a case of {name_of(self._constructor)}: "
                + "; ".join(self.left_out)
            )
        if may_repeat:
            # A case that is in many classes spares the most models.
            for case in sorted(held, key=lambda each: -len(each.argument_edges)):
                yield from meetings.complete(case, held[case])

    def _given_case(self, case: ResolvedCase) -> Iterator[ResolvedCase]:
        """Yield a user's case in the form that an earlier run gave it, or else in enough forms."""
        try:
            forms = self.of(case)
        except NoModelError as reason:
            raise ValueError(f"extra holds {case.id}, but no model can hold it: {reason}") from None
        if case.form in forms:
            yield case
        else:
            yield from _Meetings().complete(case, forms)

    def _held(
        self, case: ResolvedCase, limits: CaseLimits
    ) -> tuple[ResolvedCase, list[Form]] | None:
        """Return the case, or the nearest one that a form holds, with its forms."""
        try:
            return case, self.of(case)
        except NoModelError as reason:
            nearest = self._nearest(case, limits) if is_own(self._constructor) else None
            if nearest is not None and (nearest.error is None) == (case.error is None):
                with contextlib.suppress(NoModelError):
                    return nearest, self.of(nearest)
            self.left_out[str(reason)] += 1
            return None

    def _nearest(self, case: ResolvedCase, limits: CaseLimits) -> ResolvedCase | None:
        """Return the case without what the run's opsets or its index type cannot say."""
        sketch, newest = case.sketch, self._opsets[0]

        def fitted(entry: Entry, met: int | None) -> Entry:
            axis, start, stop, step, marks = entry
            if newest < NEGATIVE_AXES and axis < 0:
                axis += len(case.plans[0].shape if met is None and case.plans else case.shape)
            if newest < _STEPS and step != 1:
                start, stop, step = (start, stop, 1) if step > 0 else (stop, start, 1)
            if self._index_types == ["int32"]:
                start, stop, step = (
                    min(max(n, sk.INT32_MIN), sk.INT32_MAX) for n in (start, stop, step)
                )
            return Entry(axis, start, stop, step, marks)

        entries = tuple(map(fitted, sketch.entries, case.spelling.axes_met(sketch)))
        sketch = sketch._replace(entries=entries)
        return admit(case.constructor, sketch, limits, case.dtype, case.layout, case.notes)


@dataclass(frozen=True)
class BackEnd:
    """What `check_onnx` gives `check` in place of a kernel."""

    run: Callable[..., object]
    forms: Forms

    def __call__(self, model: object, feed: object) -> object:
        return self.run(model, feed)


def in_form(case: ResolvedCase, form: Form) -> ResolvedCase:
    notes = (*(note for note in case.notes if not part_named(note)), *form.edges)
    args = case.args if GIVEN in notes else None
    return ResolvedCase(
        case.constructor, case.sketch, case.dtypes, case.dtype, (case.layout,), notes, args
    )


def _read_values(field: str, given: object) -> list[str | int]:
    values = list(dict.fromkeys(read_part(field, each) for each in listed(given)))
    if not values:
        raise ValueError(f"{field} is empty, but at least one value is needed")
    return values


def _versions(kind: str) -> list[int]:
    """Return the usual opset, and then each older one in which the node changed."""
    defs = import_onnx().defs
    known = [opset for opset in range(_FIRST_OPSET, USUAL_OPSET) if defs.has(kind, opset, "")]
    changes = {max(defs.get_schema(kind, opset).since_version, _FIRST_OPSET) for opset in known}
    return [USUAL_OPSET, *sorted(changes, reverse=True)]


@functools.cache
def _crossed(held: Sequence[Form], bounds: Sequence[str], dims: Sequence[str]) -> list[Form]:
    return [
        form._replace(bounds=kind, dims=declared)
        for form in held
        for declared in dims
        for kind in (bounds if form.bounds else [""])
    ]


def _differences(form: Form, other: Form) -> list[tuple[str, str | int]]:
    """Return the form's fields, with their values, in which both apply and they differ."""
    theirs = other.parts
    return [(field, ours) for field, ours in form.parts.items() if ours != theirs.get(field, ours)]


def _choices(form: Form) -> tuple[object, ...]:
    """Return the things in a form that each edge class should meet.

    Bounds and dims are a pair, because together they decide what a compiler knows of the result.
    """
    return form.opset, form.index_type, (form.bounds, form.dims)


@functools.cache
def _all_choices(forms: Sequence[Form]) -> set[object]:
    return {choice for form in forms for choice in _choices(form)}


class _Meetings:
    """The edge classes that have met each of the `_choices` so far."""

    def __init__(self) -> None:
        self._met = defaultdict[object, set[str]](set)

    def _best(self, edges: frozenset[str], forms: Sequence[Form]) -> tuple[int, list[Form]]:
        """Return the most new meetings that one form can bring, and the forms that do."""
        new = {choice: len(edges - self._met[choice]) for choice in _all_choices(tuple(forms))}
        if not any(new.values()):  # Most of a long run ends here.
            return 0, list(forms)
        gains = [sum(new[choice] for choice in _choices(form)) for form in forms]
        most = max(gains)
        return most, [form for form, its in zip(forms, gains, strict=True) if its == most]

    def choose(self, case: ResolvedCase, edges: frozenset[str], forms: Sequence[Form]) -> Form:
        """Return a form in which the classes meet the most that is new, and record that they do."""
        _, best = self._best(edges, forms)
        # The opset is picked first, or an old one would be rare, since it has few forms.
        opsets = sorted({form.opset for form in best})
        opset = opsets[(case.digest >> 8) % len(opsets)]
        best = [form for form in best if form.opset == opset]
        form = best[(case.digest >> 16) % len(best)]
        for choice in _choices(form):
            self._met[choice] |= edges
        return form

    def complete(self, case: ResolvedCase, forms: Sequence[Form]) -> Iterator[ResolvedCase]:
        """Yield the case in more forms, until the classes of its arguments have met them all."""
        while self._best(case.argument_edges, forms)[0]:
            yield in_form(case, self.choose(case, case.argument_edges, forms))
