"""Rewrites from real models, most with a reshape on named dims, and from bug reports."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tests.proofs.rules import Rule
from tests.proofs.xla_rules import cat, write


def same(x):
    return x


def heads(x, h):
    batch, seq, width = x.shape
    return x.reshape(batch, seq, h, width // h).transpose(0, 2, 1, 3)


def join_heads(x, order=(0, 2, 1, 3)):
    batch, h, seq, width = x.shape
    return x.transpose(order).reshape(batch, seq, h * width)


def share_heads(x, g):
    batch, h, seq, width = x.shape
    return np.broadcast_to(x[:, :, None], (batch, h, g, seq, width)).reshape(
        batch, h * g, seq, width
    )


def windows(x, p):
    b, h, w, c = x.shape
    return x.reshape(b, h // p, p, w // p, p, c).swapaxes(2, 3).reshape(-1, p, p, c)


def join_windows(y, shape, order=(0, 1, 3, 2, 4, 5)):
    (b, h, w, c), p = shape, y.shape[1]
    return y.reshape(b, h // p, w // p, p, p, c).transpose(order).reshape(shape)


def patches(x, p, order=(0, 2, 4, 1, 3, 5)):
    b, c, h, w = x.shape
    blocks = x.reshape(b, c, h // p, p, w // p, p).transpose(order)
    return blocks.reshape(b, (h // p) * (w // p), c * p * p)


def tubelets(x, p):
    b, t, h, w, c = x.shape
    return x.reshape(b, t // p, p, h // p, p, w // p, p, c).transpose(0, 1, 3, 5, 2, 4, 6, 7)


DCR, CRD = (0, 3, 5, 1, 2, 4), (0, 1, 3, 5, 2, 4)  # ONNX's two orders of the new channels


def to_depth(x, p, order=DCR):
    b, c, h, w = x.shape
    blocks = x.reshape(b, c, h // p, p, w // p, p).transpose(order)
    return blocks.reshape(b, c * p * p, h // p, w // p)


def to_space(x, p, order=DCR):
    b, depth, h, w = x.shape
    lengths = (b, depth // (p * p), h, p, w, p)
    blocks = x.reshape([lengths[axis] for axis in order]).transpose(np.argsort(order))
    return blocks.reshape(b, lengths[1], h * p, w * p)


def phases(x, *starts):
    return cat(1, *[x[..., int(row) :: 2, int(column) :: 2] for row, column in starts])


def shuffle(x, g):
    b, c, h, w = x.shape
    return x.reshape(b, g, c // g, h, w).swapaxes(1, 2).reshape(x.shape)


def rows(x):
    return x.reshape(x.shape[0] * x.shape[1], *x.shape[2:])


def pairs(x):
    return x.reshape(*x.shape[:-1], x.shape[-1] // 2, 2)


# fmt: off
HEADS = "h > 0 and d % h == 0"
BLOCKS = "p > 0 and h % p == 0 and w % p == 0"
RESHAPES = {
    "heads and back": Rule(
        "b s d", lambda x, *, h: join_heads(heads(x, h)), same, "h > 0", "d % h == 0"),
    "joined heads and back": Rule(
        "b h s e", lambda x: heads(join_heads(x), x.shape[1]), same, "h > 0",
        wrong=lambda x: heads(join_heads(x, (0, 1, 2, 3)), x.shape[1])),
    "first heads": Rule(
        "b s d", lambda x, *, h, k: heads(x, h)[:, :k],
        lambda x, *, d, h, k: heads(x[..., : k * (d // h)], k), f"{HEADS} and k > 0", "k <= h"),
    "one head": Rule(
        "b s d", lambda x, *, h, k: heads(x, h)[:, k],
        lambda x, *, d, h, k: x[..., k * (d // h) : (k + 1) * (d // h)],
        f"{HEADS} and k < h", "k >= 0"),
    "last tokens of heads": Rule(
        "b s d", lambda x, *, h, k: heads(x, h)[:, :, k:], lambda x, *, h, k: heads(x[:, k:], h),
        HEADS, wrong=lambda x, *, h, k: heads(x[k:], h)),
    "cache of heads": Rule(
        "b s d; b t d", lambda x, y, *, h: cat(2, heads(x, h), heads(y, h)),
        lambda x, y, *, h: heads(cat(1, x, y), h), HEADS,
        wrong=lambda x, y, *, h: heads(cat(1, y, x), h)),
    "keys of a packed projection": Rule(
        "b s d", lambda x, *, h: heads(np.split(x, 3, -1)[1], h),
        lambda x, *, h: heads(x, 3 * h)[:, h : 2 * h], "h > 0 and d % (3 * h) == 0",
        wrong=lambda x, *, h: heads(x, 3 * h)[:, 1::3]),
    "shared key heads": Rule(
        "b h s e", lambda x, *, g: share_heads(x, g), lambda x, *, g: np.repeat(x, g, 1), "g >= 0",
        wrong=lambda x, *, g: np.tile(x, (1, g, 1, 1))),
    "rotary halves": Rule(
        "b s d", lambda x, *, d: x.reshape(*x.shape[:2], 2, d // 2)[:, :, ::-1].reshape(x.shape),
        lambda x, *, d: cat(2, x[..., d // 2 :], x[..., : d // 2]), guard="d % 2 == 0"),
    "rotary pairs": Rule(
        "b s d", lambda x: np.stack([x[..., 1::2], x[..., ::2]], -1).reshape(x.shape),
        lambda x: pairs(x)[..., ::-1].reshape(x.shape), "d % 2 == 0",
        wrong=lambda x: pairs(x)[..., ::-1, :].reshape(x.shape)),
    "windows and back": Rule(
        "b h w c", lambda x, *, p: join_windows(windows(x, p), x.shape), same,
        f"{BLOCKS} and c > 0",
        wrong=lambda x, *, p: join_windows(windows(x, p), x.shape, (0, 2, 3, 1, 4, 5))),
    "shifted windows and back": Rule(
        "b h w c",
        lambda x, *, j, k:
            np.roll(join_windows(windows(np.roll(x, j, (1, 2)), 7), x.shape), k, (1, 2)),
        same, "h % 7 == 0 and w % 7 == 0 and c > 0", "j + k == 0"),
    "padded windows and back": Rule(
        "b h w c",
        lambda x, *, h, w: join_windows(
            windows(y := np.pad(x, ((0, 0), (0, -h % 7), (0, -w % 7), (0, 0))), 7), y.shape
        )[:, :h, :w],
        same, guard="c > 0"),
    "first window": Rule(
        "b h w c", lambda x, *, p: windows(x, p)[0], lambda x, *, p: x[0, :p, :p],
        f"{BLOCKS} and c > 0", "h > 0 and w > 0"),
    "patches are space to depth": Rule(
        "b c h w", lambda x, *, p: patches(x, p),
        lambda x, *, p: rows(to_depth(x, p, CRD).transpose(2, 3, 0, 1)).swapaxes(0, 1), BLOCKS,
        wrong=lambda x, *, p: rows(to_depth(x, p).transpose(2, 3, 0, 1)).swapaxes(0, 1)),
    "patches of the top rows": Rule(
        "b c h w", lambda x, *, k: patches(x[:, :, : 16 * k], 16),
        lambda x, *, k, w: patches(x, 16)[:, : k * (w // 16)], "h % 16 == 0 and w % 16 == 0",
        wrong=lambda x, *, k, h: patches(x, 16)[:, : k * (h // 16)]),
    "tubelets and back": Rule(
        "b t h w c",
        lambda x, *, p: tubelets(x, p).transpose(0, 1, 4, 2, 5, 3, 6, 7).reshape(x.shape),
        same, BLOCKS, "t % p == 0"),
    "space to depth and back": Rule(
        "b c h w", lambda x, *, p: to_space(to_depth(x, p), p), same, BLOCKS,
        wrong=lambda x, *, p: to_space(to_depth(x, p), p, CRD)),
    "pixel shuffle and back": Rule(
        "b c h w", lambda x, *, p: to_depth(to_space(x, p, CRD), p, CRD), same,
        "p > 0", "c % (p * p) == 0"),
    "two pixel unshuffles": Rule(
        "b c h w", lambda x: to_depth(to_depth(x, 2, CRD), 2, CRD)[:, ::16],
        lambda x: to_depth(x, 4, CRD)[:, ::16], "h % 4 == 0 and w % 4 == 0",
        wrong=lambda x: to_depth(x, 4)[:, ::16]),
    "nearest upsampling": Rule(
        "b c h w", lambda x, *, p: x.repeat(p, 2).repeat(p, 3),
        lambda x, *, p: to_space(np.tile(x, (1, p * p, 1, 1)), p), "p > 0",
        wrong=lambda x, *, p: np.tile(x, (p, p))),
    "channel shuffle and back": Rule(
        "b c h w", lambda x, *, c, g: shuffle(shuffle(x, g), c // g), same,
        "g > 0 and c > 0 and c % g == 0", wrong=lambda x, *, g: shuffle(shuffle(x, g), g)),
    "channel shuffle of two branches": Rule(
        "b c h w; b c h w", lambda x, y: shuffle(cat(1, x, y), 2)[:, ::2], lambda x, y: x,
        wrong=lambda x, y: y),
    "flattened reverse": Rule(
        "a b c d", lambda x: np.flip(x).ravel(), lambda x: x.ravel()[::-1],
        wrong=lambda x: x.T.ravel()[::-1]),
    "flattened concat": Rule(
        "a c d; b c d", lambda x, y: cat(0, x, y).ravel(),
        lambda x, y: cat(0, x.ravel(), y.ravel()),
        wrong=lambda x, y: cat(0, x.T.ravel(), y.ravel())),
    "flattened slice": Rule(
        "b s d", lambda x, *, j, k: rows(x[j:k]), lambda x, *, s, j, k: rows(x)[j * s : k * s],
        wrong=lambda x, *, j, k: rows(x)[j:k]),
    "flattened pad": Rule(
        "n d", lambda x, *, j, k: np.pad(x, ((j, k), (0, 0))).ravel(),
        lambda x, *, d, j, k: np.pad(x.ravel(), (j * d, k * d)), guard="d > 0"),
    "flattened roll": Rule(
        "n d", lambda x, *, k: np.roll(x, k, 0), lambda x, *, d, k: np.roll(x, k * d),
        wrong=lambda x, *, k: np.roll(x, k, 1)),
    "two rolls": Rule(
        "n", lambda x, *, j, k: np.roll(np.roll(x, j), k), lambda x, *, j, k: np.roll(x, j + k),
        wrong=lambda x, *, j, k: np.roll(x, j - k)),
    "two tiles": Rule(
        "n", lambda x, *, j, k: np.tile(np.tile(x, j), k), lambda x, *, j, k: np.tile(x, j * k),
        "n > 0 and j != 0", "j > 0"),
    "two repeats": Rule(
        "n", lambda x, *, j, k: x.repeat(j).repeat(k), lambda x, *, j, k: x.repeat(j * k),
        "j >= 0 and k >= 0", wrong=lambda x, *, j, k: np.tile(x.repeat(j), k)),
    "wrapping is tiling": Rule(
        "n", lambda x, *, n, k: np.pad(x, (0, k * n), "wrap"), lambda x, *, k: np.tile(x, k + 1),
        guard="k >= 0"),
    "frames that do not overlap": Rule(
        "n", lambda x: sliding_window_view(x, 4)[::4], lambda x: x.reshape(-1, 4),
        "n >= 4", "n % 4 == 0"),
    "frames of a slice": Rule(
        "n", lambda x, *, k, w: sliding_window_view(x[k:], w),
        lambda x, *, k, w: sliding_window_view(x, w)[k:], "k >= 0", "k + w <= n"),
}
REPORTED = {
    "split and join": Rule(
        "b 4", lambda x: cat(1, *np.split(x, [2, 3], 1)), same,
        wrong=lambda x: cat(1, x[:, 2:3], x[:, :2], x[:, 3:])),
    "phases are space to depth": Rule(
        "b c h w", lambda x: to_depth(x, 2), lambda x: phases(x, "00", "01", "10", "11"),
        "h % 2 == 0 and w % 2 == 0", wrong=lambda x: phases(x, "00", "10", "01", "11")),
    "read from a ring": Rule(
        "n", lambda x, *, i, k: np.roll(x, -i)[:k], lambda x, *, i, k: cat(0, x[i:], x)[:k],
        "0 <= i < n and 0 <= k <= n", wrong=lambda x, *, i, k: x[i : i + k]),
    "one reshape before two slices": Rule(
        "1 n 2", lambda x: [x[:, :2].reshape(1, 4), x[:, 2:4].reshape(1, 4)],
        lambda x: np.split(x.reshape(1, -1), [4, 8], 1)[:2], "n >= 4",
        wrong=lambda x: np.split(x.reshape(1, 8), [4, 8], 1)[:2]),
    "step by a reshape": Rule(
        "m n", lambda x: x[:, ::2], lambda x: pairs(x)[..., 0], guard="n % 2 == 0"),
    "split after channels last": Rule(
        "b c h w", lambda x: np.split(x.transpose(0, 2, 3, 1), 2, 3),
        lambda x: [half.transpose(0, 2, 3, 1) for half in np.split(x, 2, 1)],
        wrong=lambda x: [half.transpose(0, 2, 3, 1) for half in np.split(x, 2, 3)]),
    "read after a write": Rule(
        "n; m", lambda x, y, *, i, j, k: write(x, y, [i])[j:k], lambda x, y, *, j, k: x[j:k],
        "0 <= i <= n - m and 0 <= j <= k", "k <= i or i + m <= j"),
}
# fmt: on
MODEL_RULES = RESHAPES | REPORTED
