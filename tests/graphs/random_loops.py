"""Random loops that are like real ones: they count, grow, shrink, gather and stop by a test."""

from tests.graphs.onnx_models import INT64_MAX
from tests.support import needs

# Each makes `z` from the carried `y`. The counter is `i`, and the carried integer `t`.
STEPS = (
    "z = Neg(y)",
    "z = Concat<axis=0>(y, x)",
    "z = Concat<axis=0>(y, w)",
    "z = Concat<axis=0>(y, y)",
    "z = Slice(y, one, far)",
    "z = Slice(y, zero, back)",
    "z = Slice(x, zero, tv)",
    "z = Slice(x, iv, far)",
    "z = Add(y, w)",
    "z = Identity(w)",
    "p = Slice(y, back, far)  z = Concat<axis=0>(y, p)",
    "e = Add(iv, one)  p = Slice(x, iv, e)  z = Concat<axis=0>(y, p)",
    "s = Mul(iv, three)  e = Add(s, three)  p = Slice(x, s, e)  z = Concat<axis=0>(y, p)",
    "p = Concat<axis=0>(y, pair)  s = Neg(three)  z = Slice(p, s, far)",
    "p = Pad(y, pads)  z = Slice(p, zero, far, zero, three)",
    "odd = Mod(iv, two)  is_odd = Equal(odd, one)  z = If(is_odd) <"
    "then_branch = a() => (float[?] p) { p = Concat<axis=0>(y, pair) },"
    "else_branch = b() => (float[?] q) { q = Slice(y, one, far) }>",
    "z = Loop(k, , y) <body = c(int64 j, bool on, float[?] p) => (bool on2, float[?] q) {"
    "on2 = Identity(on)  q = Concat<axis=0>(p, pair) }>",
    "z = Loop(i, , y) <body = c(int64 j, bool on, float[?] p) => (bool on2, float[?] q) {"
    "on2 = Identity(on)  q = Slice(p, one, far) }>",
)
COUNTING = ("Add(tv, one)", "Add(tv, three)", "Sub(tv, one)", "Add(tv, iv)", "Identity(tv)")
TESTS = (
    "again = Identity(go)",
    "again = Less(next, n)",
    "again = Greater(next, zero)",
    "again = Less(iv, m)",
    "again = Less(m, n)",
    "size = Shape(z)  again = Less(size, nine)",
    "size = Shape(z)  again = Greater(size, two)",
    "same = Equal(next, n)  again = Not(same)",
    "a1 = Less(next, n)  a2 = Less(iv, three)  again = And(a1, a2)",
    "a1 = Less(next, n)  a2 = Less(iv, three)  again = Or(a1, a2)",
    "total = ReduceSum(z)  again = Less(total, limit)",
)
_CONSTANTS = {"zero": 0, "one": 1, "two": 2, "three": 3, "nine": 9, "back": -1, "far": INT64_MAX}


def random_loop(rng):
    """It takes `x` of the shape (n,), `w` of the shape (m,), and the integer `k`."""
    constants = ", ".join(f"int64[1] {name} = {{{n}}}" for name, n in _CONSTANTS.items())
    first = rng.choice(["Identity(x)", "Identity(w)", "Slice(x, zero, zero)", "Identity(pair)"])
    most, row = rng.choice(["n", "kv", "fewer", "nine"]), rng.choice("?2")
    piece = rng.choice(["x", "z", "pair"])
    text = f"""
    <ir_version: 9, opset_import: ["": 18]> g (float[n] x, float[m] w, int64 k) => (float[?] last)
    <{constants}, float[2] pair = {{1, 2}}, float[1] limit = {{9}}, int64[2] pads = {{1, 1}}> {{
        n = Shape(x)  m = Shape(w)  first = {first}  start = Identity({rng.choice(["zero", "m"])})
        kv = Reshape(k, one)  fewer = Sub(n, two)  most = Squeeze({most})
        begins = Less({rng.choice(["zero, n", "start, n", "zero, one"])})
        none = SequenceEmpty()  single = SequenceConstruct(w)
        last, count, list, stack = Loop(most, {rng.choice(["begins", "begins", ""])}, first, start,
            {rng.choice(["none", "none", "single"])}) <body = body(
            int64 i, bool[1] go, float[?] y, int64[1] tv, seq(float[?]) before
        ) => (bool[1] again, float[?] z, int64[1] next, seq(float[?]) after,
              float[{row}] row) {{
            iv = Reshape(i, one)  {rng.choice(STEPS)}
            next = {rng.choice(COUNTING)}  {rng.choice(TESTS)}
            after = SequenceInsert(before, {piece})  row = Identity(pair)
        }}>
        longer = SequenceInsert(list, x)  joined = ConcatFromSequence<axis=0>(longer)
        pieces = SequenceLength(list)  listed = Reshape(pieces, one)  ones = Expand(limit, listed)
        cut = Slice(x, zero, count)
    }}"""
    return needs.module("onnx").parser.parse_model(text)
