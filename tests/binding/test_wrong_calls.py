"""An error for the wrong arguments names the call that the user made."""

import pytest

import pyslice as ps

OP = ps.index[1:]
OWNERS = [ps, OP, OP.plan((4,)), ps.Dim(0, 4, name="n")]
CALLS = [
    (name, call)
    for owner in OWNERS
    for name in dir(owner)
    if not name.startswith("_")
    and callable(call := getattr(owner, name))
    and call is not ps.equivalent  # It takes any number of shapes.
    and (not isinstance(call, type) or call in (ps.Chain, ps.Dim))
]


@pytest.mark.parametrize(("name", "call"), CALLS, ids=[name for name, _ in CALLS])
def test_too_many_arguments(name, call):
    with pytest.raises(TypeError, match=rf"^([a-zA-Z]+\.)?{name}\(\) takes"):
        call(*[1] * 12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: OP.to("torch"), r"^to\(\) missing required argument 'shape'"),
        (lambda: OP.compare(OP, OP), r"^compare\(\) takes at most 1 positional argument \(2 given"),
        (lambda: OP.explain(), r"^explain\(\) missing required argument 'shape'"),
        (lambda: OP.explain((3,), expect=(2,)), r"^explain\(\) got an unexpected keyword"),
        (lambda: OP.requires((3,), op=OP), r"^requires\(\) got an unexpected keyword"),
        (lambda: OP.then(1), "^then: other"),
        (lambda: ps.Chain(OP), "^Chain: ops must be a list"),
        (lambda: ps.index(1), "'ps.index' object is not callable"),
    ],
)
def test_other_mistakes(call, message):
    with pytest.raises(TypeError, match=message):
        call()
