"""These are the calls of a fused function and of its plan. The extension implements both."""

# Narrow overloads come before broad ones; tests/types checks them.
# mypy: disable-error-code="overload-overlap"
from typing import Any, Generic, TypeAlias, overload, type_check_only

from numpy.typing import NDArray
from typing_extensions import TypeVar

from pyslice._stubs.arguments import Dask, NotDask, OutOrOuts

_Returned_co = TypeVar("_Returned_co", covariant=True)  # what the plain function returns
_Integer = TypeVar("_Integer")  # the type of any other keyword; a plan has none, so it gives Never

_One: TypeAlias = Calls[NDArray[Any], _Integer]
_List: TypeAlias = Calls[list[Any], _Integer]
_Tuple: TypeAlias = Calls[tuple[object, ...], _Integer]

# A type cannot say "any one of the arrays", so a Dask array is seen in the first two places. Where
# the function's annotation holds Any, as np.ndarray does, mypy gives up if overloads with different
# types of `self` match. That is why the last one, for any other annotation, takes no Dask array.
@type_check_only
class Calls(Generic[_Returned_co, _Integer]):
    @overload
    def __call__(self, /, *arrays: object, out: OutOrOuts, **integers: _Integer) -> OutOrOuts: ...
    @overload
    def __call__(
        self: _One[_Integer],
        x: Dask,
        /,
        *arrays: object,
        out: None = None,
        **integers: _Integer,
    ) -> Dask: ...
    @overload
    def __call__(
        self: _One[_Integer],
        x: object,
        y: Dask,
        /,
        *arrays: object,
        out: None = None,
        **integers: _Integer,
    ) -> Dask: ...
    @overload
    def __call__(
        self: _One[_Integer], /, *arrays: object, out: None = None, **integers: _Integer
    ) -> _Returned_co: ...
    @overload
    def __call__(
        self: _List[_Integer],
        x: Dask,
        /,
        *arrays: object,
        out: None = None,
        **integers: _Integer,
    ) -> list[Dask]: ...
    @overload
    def __call__(
        self: _List[_Integer],
        x: object,
        y: Dask,
        /,
        *arrays: object,
        out: None = None,
        **integers: _Integer,
    ) -> list[Dask]: ...
    @overload
    def __call__(
        self: _List[_Integer], /, *arrays: object, out: None = None, **integers: _Integer
    ) -> _Returned_co: ...
    @overload
    def __call__(
        self: _Tuple[_Integer],
        x: Dask,
        /,
        *arrays: object,
        out: None = None,
        **integers: _Integer,
    ) -> tuple[Dask, ...]: ...
    @overload
    def __call__(
        self: _Tuple[_Integer],
        x: object,
        y: Dask,
        /,
        *arrays: object,
        out: None = None,
        **integers: _Integer,
    ) -> tuple[Dask, ...]: ...
    @overload
    def __call__(
        self: _Tuple[_Integer], /, *arrays: object, out: None = None, **integers: _Integer
    ) -> _Returned_co: ...
    @overload
    def __call__(
        self, /, *arrays: NotDask, out: None = None, **integers: _Integer
    ) -> _Returned_co: ...
