"""Contexts: what is known of the input at one point of a chain, and the proofs that hold there.

A `CoreContext` holds the input as dims, which is enough for constant ops and needs no solver. A
`TermContext` holds it as terms, for ops with expressions. Each has a `GraphPlace`, which says
what the real framework knows of the same input, since the framework's faults depend on that.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from pyslice._answers import CannotTell, NoAnswer, answer_of, ask
from pyslice._chains import has_expressions, has_split, require_known
from pyslice._dialects import dialect_named, spelling_of
from pyslice._dialects.common.fault import Fault, Use, is_fixed
from pyslice._pyslice import ANY_RANK, Chain, Op, trace_split
from pyslice._shapes.binding import ranges_of, terms_of
from pyslice._shapes.by_core import (
    covering_result,
    covering_shape,
    result_shapes,
    with_one_name_each,
)
from pyslice._shapes.by_terms import conditions_of, results_of
from pyslice._shapes.dims import AnyDim, Dim, Dims, bounds, definition_of, staged_form, unnamed
from pyslice._shapes.questions import does_the_same, equivalent, exact_shapes
from pyslice._shapes.scope import Scope, hidden, is_hidden, read_scope
from pyslice._terms.algebra import (
    LONGEST,
    Condition,
    Lengths,
    Term,
    all_of,
    atoms_within,
    between,
    equal,
    minimum,
    named,
    names_in,
    negate,
    signed_names,
    sole_name,
    span_of,
    summed,
    within,
)
from pyslice._terms.printing import text_of
from pyslice._terms.rewriting import without_conditionals
from pyslice._terms.shortening import holds, known_ranges, shorten
from pyslice._terms.solver import Budget, is_possible
from pyslice._translation.refusals import Untranslatable
from pyslice._translation.targets import Target

_MODEST = 2**15  # A bound must not overflow while its names are this near 0.


class Candidate(NamedTuple):
    """Ops of the target that a proposer offers as a translation.

    before, after: Ops that surround `ops` and are clear of faults already, because they are
        themselves translations of constant ops.
    is_proved: Whether the whole is known to be exact. The core's search is steered by proofs, so
        what it finds needs no second one.
    """

    ops: Sequence[Op]
    before: Sequence[Op] = ()
    after: Sequence[Op] = ()
    is_proved: bool = False

    @property
    def whole(self) -> list[Op]:
        return [*self.before, *self.ops, *self.after]


class Inflow(NamedTuple):
    """The shapes that can reach an op, and the shape that the framework infers for them."""

    dims: Dims | None
    declared: Dims | None

    def through(self, op: Op) -> Iterator[Inflow]:
        """Yield what each result of the op brings to the next one."""
        results = _shapes_after(op, self.dims)
        inferred = results if self.declared == self.dims else _shapes_after(op, self.declared)
        if len(inferred) != len(results):
            inferred = [covering_shape(inferred)] * len(results)
        for result, declared in zip(results, inferred, strict=True):
            yield Inflow(result, declared or result)


def _shapes_after(op: Op, dims: Dims | None) -> list[Dims | None]:
    """Return the shape of each result, or one shape for them all if their number is not known."""
    shapes = ask(result_shapes, op, dims)
    if not isinstance(shapes, NoAnswer):
        return shapes
    if dims is None or not has_split(op):
        return [None]
    split = trace_split(op, len(dims))
    axis = split.axis % len(dims)
    piece = () if split.drop_axis else (unnamed(0, bounds(dims[axis])[1]),)
    return [(*dims[:axis], *piece, *dims[axis + 1 :])]


def without_names(dims: Dims | None) -> Dims | None:
    """Return the dims as mere ranges, since a framework does not know that two are the same."""
    return None if dims is None else tuple(unnamed(*bounds(dim)) for dim in dims)


class GraphPlace(NamedTuple):
    """A point in the translated chain, as the real framework sees it.

    `inflows` has one item for each kind of piece that a split in front makes. `Use` explains
    `in_dynamic_graph`, `is_first` and `follows_expression`.
    """

    inflows: Sequence[Inflow]
    in_dynamic_graph: bool
    is_first: bool = True
    follows_expression: bool = False
    is_last: bool = True

    @staticmethod
    def at_input(dims: Dims | None) -> GraphPlace:
        declared = without_names(dims)
        is_dynamic = declared is None or not all(map(is_fixed, declared))
        return GraphPlace([Inflow(declared, declared)], is_dynamic)

    def after(self, op: Op) -> GraphPlace:
        inflows = dict.fromkeys(result for each in self.inflows for result in each.through(op))
        place = self._replace(inflows=list(inflows), is_first=False)
        if has_expressions(op):
            return place._replace(in_dynamic_graph=True, follows_expression=True)
        return place

    def reached_by(self, dims: Dims | None) -> GraphPlace:
        """Return the same place, for a caller that knows better which shapes come there."""
        return self._replace(inflows=[Inflow(dims, each.declared) for each in self.inflows])

    def faults_of(
        self, op: Op, lengths: Lengths | None = None, may_hold: Callable[[Condition], bool] = bool
    ) -> Iterator[tuple[Fault, Use]]:
        """Yield the faults that may strike the op here, but for those that are tolerated."""
        facts = (self.in_dynamic_graph, self.is_first, self.follows_expression, lengths)
        for dims, declared in self.inflows:
            use = Use(op, spelling_of(op), dims, declared, *facts)
            for fault in dialect_named(op.dialect).faults_in(use, may_hold):
                is_tolerated = fault.is_tolerated and (self.is_last or not fault.spoils_later_ops)
                if not is_tolerated:
                    yield fault, use


def is_exact_on(dims: Dims | None, op: Op, ops: Sequence[Op], target: Target) -> bool:
    """Return whether constant ops do what `op` does, on each shape that fits and that it takes."""
    return all(equivalent(op, Chain(each), dims, refusals=False) for each in target.readings(ops))


def _may_skip_lengths(dim: AnyDim) -> bool:
    """Return whether the core, which sees only the dim's range, may allow it too many lengths.

    So it is with `2 * n`, which is never odd. A plain sum such as `past + seq` fills its range.
    """
    if not isinstance(dim, Dim) or staged_form(dim) is not None:
        return False
    term, ranges, valid, _ = definition_of(dim)
    return valid is not True or not isinstance(term - sum(map(named, ranges)), int)


class CoreContext(NamedTuple):
    """The input of constant ops.

    dims: The shape as the core takes it, in which a length such as `2 * n` is one name.
    exact_dims: The shape with such lengths as they are, or None if it is not known.
    """

    target: Target
    place: GraphPlace
    dims: Dims | None
    exact_dims: Dims | None = None

    @property
    def rank(self) -> int | None:
        return None if self.dims is None else len(self.dims)

    @property
    def terms_know_more(self) -> bool:
        """Return whether terms can prove something here that the core cannot."""
        return any(map(_may_skip_lengths, self.exact_dims or ()))

    def on_terms(self, op: Op) -> TermContext:
        """Return the same context as terms, where bounds stay constant and no solver is asked."""
        assert self.exact_dims is not None
        scope = read_scope(self.exact_dims)._replace(dims=())
        return TermContext(self.target, self.place, scope, frozenset(), None).valid_for(op)

    def is_exact(self, op: Op, ops: Sequence[Op]) -> bool:
        if is_exact_on(self.dims, op, ops, self.target):
            return True
        return self.terms_know_more and self.on_terms(op).is_exact(op, ops)

    def valid_for(self, op: Op) -> CoreContext:
        """Return the context itself, but raise the op's own error if it is valid on no shape."""
        covering_result(op, self.dims)
        return self

    def after(self, op: Op) -> CoreContext:
        """Return the context of the op's result, or of any of its pieces."""
        exact_dims = None
        if self.terms_know_more:
            shapes = ask(exact_shapes, op, self.exact_dims)
            exact_dims = None if isinstance(shapes, NoAnswer) else covering_shape(shapes)
        dims = covering_result(op, self.dims)
        return CoreContext(self.target, self.place.after(op), dims, exact_dims)


class TermContext(NamedTuple):
    """The input of ops whose bounds may be expressions.

    names: The names that a bound of the translation may use.
    budget: The solver's work that is left, or None if the solver must not be asked.
    knows_lengths: Whether `scope` has the input's lengths. If not, only `place` describes it.
    """

    target: Target
    place: GraphPlace
    scope: Scope
    names: frozenset[str]
    budget: Budget | None
    knows_lengths: bool = True

    @property
    def rank(self) -> int:
        return len(self.scope.lengths)

    def ranges(self) -> Dims:
        """Return a shape without names that the input fits."""
        spans = (span_of(n, known_ranges(self.scope.given)) for n in self.scope.lengths)
        return tuple(unnamed(max(low, 0), high if high < LONGEST else None) for low, high in spans)

    def for_core(self) -> CoreContext:
        return CoreContext(self.target, self.place, self.ranges())

    def is_exact(self, op: Op, ops: Sequence[Op]) -> bool:
        # A bound that had lost a name's sign would be proved only where that name is not negative.
        either_sign = {name for name, (low, _) in self.scope.ranges.items() if low < 0}
        assert all(names_in(term) & either_sign <= signed_names(term) for term in terms_of(*ops))
        chains = map(Chain, self.target.readings(ops))
        return all(does_the_same(op, chain, self.scope, self.budget) for chain in chains)

    def may_hold(self, condition: Condition) -> bool:
        """Return False only if the condition is proved to hold at no values of the names."""
        if self.budget is None:
            return not holds(negate(condition), self.scope.given)
        return is_possible(all_of(condition, self.scope.given), self.budget)

    def valid_for(self, op: Op) -> TermContext:
        """Return the context with only the values that the op accepts. If there are none, raise."""
        given = all_of(self.scope.given, conditions_of(op, self.scope))
        return self._replace(scope=self.scope._replace(given=given))

    def on(self, lengths: Sequence[Term]) -> TermContext:
        return self._replace(scope=self.scope._replace(lengths=tuple(lengths)))

    def behind(self, written: Sequence[Op]) -> TermContext:
        """Return the context with its place moved past these ops, and its lengths unchanged."""
        return self._replace(place=functools.reduce(GraphPlace.after, written, self.place))

    def after(self, op: Op, written: Sequence[Op] | None = None) -> TermContext | Untranslatable:
        """Return the context of the op's result, or of any of its pieces.

        `written` is the op's translation, unless the op stands for itself. A split must come alone.
        """
        lengths: Sequence[Term] | None
        if has_split(op):
            lengths = self._piece_lengths(op.ops[0])
        else:
            (lengths,) = results_of(op, self.scope).shapes
        if lengths is None:
            return Untranslatable("the rank between two of its ops depends on which lengths are 1")
        return self.on(lengths).behind(op.ops if written is None else written)

    def piece_sizes(self, split: Op) -> list[Term] | None:
        """Return the size of each piece, if their number is certain and they keep the axis."""
        spec, results = trace_split(split, ANY_RANK), ask(results_of, split, self.scope)
        if isinstance(results, CannotTell) and results.code == "unknown_value":
            return None
        shapes = answer_of(results).shapes
        if spec.drop_axis:
            return None
        return [self.short(shape[spec.axis]) for shape in shapes if shape is not None]

    def _piece_lengths(self, split: Op) -> list[Term]:
        """Return lengths that stand for those of every piece."""
        spec, lengths = trace_split(split, ANY_RANK), list(self.scope.lengths)
        sizes = set(self.piece_sizes(split) or ())
        if spec.drop_axis:
            del lengths[spec.axis]
        elif len(sizes) == 1:
            lengths[spec.axis] = sizes.pop()
        else:
            lengths[spec.axis] = minimum(hidden("the length of a piece"), lengths[spec.axis])
        return lengths

    def short(self, term: Term) -> Term:
        """Return the term in the form that has the shortest text, and no conditionals."""
        forms = map(without_conditionals, (shorten(term, self.scope.given), term))
        return min(forms, key=lambda form: len(text_of(form)))

    def can_write(self, bound: Term | None) -> bool:
        """Return whether the target has the bound's names, and integers wide enough for it."""
        most = self.target.limits.max_value
        if bound is None or isinstance(bound, int):
            return most == LONGEST or -most - 1 <= (bound or 0) <= most
        if not names_in(bound) <= self.names:
            return False
        if most < LONGEST and self._may_exceed(most, [bound], True):
            return False
        # Names near 2**63 would overflow any sum. What matters is that no constant makes it do so.
        sums = [bound, *(operand for atom in atoms_within(bound) for operand in atom.operands)]
        steps = [
            summed([part]) for each in sums if not isinstance(each, int) for part in each.parts
        ]
        constants = [each if isinstance(each, int) else each.constant for each in sums]
        if max(map(abs, constants)) > LONGEST:
            return False
        modest = dict.fromkeys(names_in(bound), (0, _MODEST))
        modest |= dict.fromkeys(signed_names(bound), (-_MODEST, _MODEST))
        large = [each for each in sums + steps if max(map(abs, span_of(each, modest))) > LONGEST]
        return not self._may_exceed(LONGEST, large, within(modest))

    def _may_exceed(self, most: int, terms: Sequence[Term], where: Condition) -> bool:
        fit = all_of(*[between(-most - 1, term, most) for term in terms])
        return self.may_hold(all_of(negate(fit), where))


Context: TypeAlias = CoreContext | TermContext


def context_at_input(op: Op, dims: Dims | None, target: Target) -> Context:
    """Return the context at which the whole of an op is translated."""
    if dims is not None:  # Unlike None, a range remembers what an op has done to it.
        dims = tuple(Dim(0, None) if dim is None else dim for dim in dims)
    place = GraphPlace.at_input(dims)
    if not has_expressions(op):
        return CoreContext(target, place, None if dims is None else with_one_name_each(dims), dims)
    require_known(op, or_expression=True)
    scope = read_scope(dims or (), op)
    names = {name for name in scope.ranges if not is_hidden(name)}
    if target.reads_shape:
        scope = _with_readable_lengths(op, scope)
        names = {*ranges_of(op), *filter(None, map(sole_name, scope.lengths))}
    scope = scope._replace(dims=())
    context = TermContext(target, place, scope, frozenset(names), Budget(), dims is not None)
    return context if dims is None else context.valid_for(op)


def _with_readable_lengths(op: Op, scope: Scope) -> Scope:
    """Give each length a name of its own, for a target that reads its input's shape.

    Such a target can ask for the length `past + seq`, but not for `past` within it.
    """
    lengths = tuple(
        n if isinstance(n, int) or sole_name(n) else hidden(f"shape[{axis}]")
        for axis, n in enumerate(scope.lengths)
    )
    if lengths != scope.lengths:
        conditions_of(op, scope)  # This refuses an op that is valid nowhere, in the user's names.
    given = all_of(scope.given, *map(equal, lengths, scope.lengths))
    return scope._replace(lengths=lengths, given=given)
