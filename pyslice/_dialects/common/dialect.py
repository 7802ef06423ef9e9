"""All that Python knows of a framework beyond the core's table of its ops."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from pyslice._dialects.common.fault import Fault, Use
from pyslice._dialects.common.spelling import Spelling
from pyslice._dialects.common.target import Limits, TargetOp, TargetSplit
from pyslice._enums import OpKind
from pyslice._pyslice import constructors
from pyslice._terms.algebra import Condition, Join, Test


class Dialect:
    def __init__(
        self,
        name: str,
        slicers: Callable[[Limits], Iterable[TargetOp]] = lambda limits: (),
        splits: Sequence[TargetSplit] = (),
        *,
        spellings: Mapping[str, type[Spelling]] | None = None,
        weakness: str = "",
        repeats: Sequence[str] = (),
        tested_on: str = "",
        recorded_on: str = "",
        faults: Sequence[Fault] = (),
    ) -> None:
        """
        slicers, splits: what a translation may use, the most idiomatic first. It also uses the ops
            that squeeze, unsqueeze and flip, which need no description.
        spellings: by name, for the ops that their parameters' roles do not describe in full.
        weakness: the usual reason why a slice has no translation.
        repeats: the forms of split that it reads as a better-known framework does, so that a
            warning need not name it.
        tested_on: the version of the real framework that was run, if any.
        recorded_on: or else, in words, the version whose recorded answers the tests replay.
        faults: where that one departs from the dialect.
        """
        self.name, self.slicers, self.splits, self.repeats = name, slicers, splits, repeats
        self.tested_on, self.recorded_on, self.faults = tested_on, recorded_on, faults
        self.weakness = weakness or f"no ops of {name} do that on all of those lengths"
        self.spellings = {
            op: (spellings or {}).get(op, Spelling)(constructor)
            for op, constructor in constructors[name].items()
        }

    @property
    def title(self) -> str:
        return f"{self.name} {self.tested_on}".strip()

    def faults_in(self, use: Use, may_hold: Callable[[Condition], bool] = bool) -> Iterator[Fault]:
        """`may_hold` decides a condition on names. By default, each is taken to be possible."""
        for fault in self.faults:
            found = fault.can_strike(use.op) and fault.strikes(use)
            if may_hold(found) if isinstance(found, Test | Join) else found:
                yield fault

    def of_kind(self, kind: OpKind) -> list[Spelling]:
        return [spelling for spelling in self.spellings.values() if spelling.kind == kind]
