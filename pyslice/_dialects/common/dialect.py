"""`Dialect`, through which all other code reaches a framework's package."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from pyslice._dialects.common.fault import Fault, Use
from pyslice._dialects.common.spelling import Spelling
from pyslice._dialects.common.target import Limits, TargetOp, TargetSplit
from pyslice._enums import OpKind
from pyslice._pyslice import Op, constructors
from pyslice._terms.algebra import Condition, Join, Test

if TYPE_CHECKING:
    from pyslice._dialects.common.calls import Call


class Dialect:
    """Everything that Python knows about one framework. Only `name` is required.

    name: The dialect's name in the core's registry, such as "torch".
    full_name: The framework's name in a sentence, such as "PyTorch".
    spellings: A subclass of `Spelling` for each op whose parameters' roles do not say how all of
        its arguments are written. The attribute of this name has an instance for every op.

    These are for translation:

    slicers: Yields the ways to slice that are allowed under the given limits, the most idiomatic
        first. Ops that squeeze, unsqueeze or flip are used without being listed.
    splits: The ways to split, the most idiomatic first.
    weakness: The usual reason why a slice has no translation. A refusal quotes it.

    These describe the real framework:

    repeats: The forms of split that it reads just as a better-known framework does. A warning
        about those forms names only the other framework.
    tested_on: The version that the tests run, if they can run one.
    recorded_on: Otherwise, a description of the version whose recorded answers the tests replay.
    faults: The known bugs of that version.

    These are for a framework that is used from Python:

    calls: Returns the Python calls that do one op. `op.source` prints them, and `op.native` makes
        them.
    tensor_classes: The module and the name of each class of tensor that `op.native` takes. If there
        are any, the package has a `native.py` with a function `make_runner`.
    graph_functions: The further functions of the namespace `ps.<name>`, each with the module that
        defines it. `python -m tools` writes them into the namespace and its stub.
    """

    def __init__(
        self,
        name: str,
        slicers: Callable[[Limits], Iterable[TargetOp]] = lambda limits: (),
        splits: Sequence[TargetSplit] = (),
        *,
        full_name: str = "",
        spellings: Mapping[str, type[Spelling]] | None = None,
        weakness: str = "",
        repeats: Sequence[str] = (),
        tested_on: str = "",
        recorded_on: str = "",
        faults: Sequence[Fault] = (),
        calls: Callable[[Op], list[Call]] | None = None,
        tensor_classes: Sequence[tuple[str, str]] = (),
        graph_functions: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        self.full_name = full_name or name
        self.spellings = {
            op: (spellings or {}).get(op, Spelling)(constructor)
            for op, constructor in constructors[name].items()
        }
        self.slicers = slicers
        self.splits = splits
        self.weakness = weakness or f"no ops of {name} do that on all of those lengths"
        self.repeats = repeats
        self.tested_on = tested_on
        self.recorded_on = recorded_on
        self.faults = faults
        self.calls = calls
        self.tensor_classes = tensor_classes
        self.graph_functions = graph_functions or {}

    @property
    def title(self) -> str:
        """Return the name with the tested version, such as "torch 2.13.0"."""
        return f"{self.name} {self.tested_on}".strip()

    def faults_in(self, use: Use, may_hold: Callable[[Condition], bool]) -> Iterator[Fault]:
        """Yield the faults that may spoil the result of this use of an op.

        A fault may strike only for some values of the op's names. `may_hold` says whether such a
        condition can be true.
        """
        for fault in self.faults:
            if not fault.can_strike(use.op):
                continue
            strikes = fault.strikes(use)
            if isinstance(strikes, Test | Join):
                strikes = may_hold(strikes)
            if strikes:
                yield fault

    def of_kind(self, kind: OpKind) -> list[Spelling]:
        """Return the spellings of this dialect's ops of one kind."""
        return [spelling for spelling in self.spellings.values() if spelling.kind == kind]
