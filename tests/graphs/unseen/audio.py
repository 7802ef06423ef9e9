"""Speech encoders, streaming recognisers, codecs and vocoders."""

# ruff: noqa: RUF012

import torch
from torch import nn
from torch.nn import functional

from tests.graphs.unseen.layers import (
    HEAD,
    HEADS,
    WIDTH,
    Attention,
    Model,
    at_least_zero,
    feed_forward,
    missing,
)

MELS = 6


class MelModel(Model):
    inputs = {"mel": ("batch", MELS, "frames")}
    example = {"batch": 2, "frames": 40}
    ranges = {"batch": (1, 4), "frames": (8, 1000)}


class WhisperEncoder(MelModel):
    def build(self):
        self.first, self.second = nn.Conv1d(MELS, WIDTH, 3, 1, 1), nn.Conv1d(WIDTH, WIDTH, 3, 2, 1)
        self.attention, self.mlp = Attention(), feed_forward()
        self.table("positions", 1500, WIDTH)

    def forward(self, mel):
        x = functional.gelu(self.second(functional.gelu(self.first(mel)))).transpose(1, 2)
        x = x + self.positions[: mel.shape[2] // 2 if self.bug == "half_floor" else x.shape[1]]
        x = x + self.attention(x)
        return x + self.mlp(x)


class Conformer(MelModel):
    """ESPnet's encoder subsamples by 4, and has relative positions around a table's centre."""

    inputs = MelModel.inputs | {"mask": ("batch", "frames")}

    def build(self):
        self.first, self.second = nn.Conv1d(MELS, WIDTH, 3, 2), nn.Conv1d(WIDTH, WIDTH, 3, 2)
        self.attention, self.mlp = Attention(), feed_forward()
        table = torch.randn(511, HEAD)
        self.register_buffer("relative", table[128:-128].clone() if self.bug == "short" else table)

    def forward(self, mel, mask):
        x = self.second(self.first(mel).relu()).relu().transpose(1, 2)
        mask = mask[:, 4::4] if self.bug == "mask_step" else mask[:, :-2:2][:, :-2:2]
        (batch, length, _), centre = x.shape, self.relative.shape[0] // 2
        q, k, v = self.attention.project(x)
        scores = q @ self.relative[centre - length + 1 : centre + length].t()
        padded = functional.pad(scores, (1, 0)).reshape(batch, HEADS, scores.shape[3] + 1, length)
        bias = padded[:, :, 1:].reshape(scores.shape)[..., : scores.shape[3] // 2 + 1]
        x = x + self.attention.attend(q, k, v, bias, mask[:, None, None] > 0)
        return x + self.mlp(x)


class StreamingConformer(Model):
    """The last frames of a chunk are look-ahead, and stay out of the attention's cache."""

    look_ahead, context = 4, 6
    inputs = {
        "chunk": ("batch", "frames", WIDTH),
        "memory": ("batch", "cached", WIDTH),
        "conv_cache": ("batch", WIDTH, context),
    }
    example = {"batch": 2, "frames": 16, "cached": 24}
    ranges = {"batch": (1, 4), "frames": (1, 32), "cached": (0, 64)}

    def build(self):
        self.attention = Attention()
        self.conv = nn.Conv1d(WIDTH, WIDTH, self.context + 1, groups=WIDTH)

    def forward(self, chunk, memory, conv_cache):
        keys = self.attention.project(torch.cat([memory, chunk], 1))[1:]
        x = chunk + self.attention.attend(self.attention.project(chunk)[0], *keys)
        kept = chunk.shape[1] - self.look_ahead
        if self.bug != "negative_keep":
            kept = at_least_zero(kept)
        memory = torch.cat([memory, chunk[:, :kept]], 1)[:, -64:]
        x = x.transpose(1, 2)
        joined = torch.cat([conv_cache, x], 2)
        conv_cache = (x if self.bug == "cache_from_chunk" else joined)[..., -self.context :]
        return (x + self.conv(joined)).transpose(1, 2), memory, conv_cache


class Zipformer(MelModel):
    """One stack runs at half the frame rate."""

    def build(self):
        self.embed, self.attention = nn.Linear(MELS, WIDTH), Attention()
        self.table("weights", 2, 1)

    def forward(self, mel):
        x = self.embed(mel.transpose(1, 2))
        batch, length, _ = x.shape
        half, y = (length + 1) // 2, x
        if self.bug != "traced_branch" or 2 * half != length:
            y = torch.cat([x, x[:, -1:].expand(batch, 2 * half - length, WIDTH)], 1)
        y = (y.reshape(batch, half, 2, WIDTH) * self.weights.softmax(0)).sum(2)
        y = (y + self.attention(y))[:, :, None].expand(batch, half, 2, WIDTH).flatten(1, 2)
        return x + y[:, :length]


class SpeakerEmbedder(MelModel):
    """Windows that overlap by half are embedded one by one, and averaged."""

    size, hop = 8, 4

    def build(self):
        self.embed = nn.Sequential(nn.Linear(MELS * self.size, WIDTH), nn.Tanh())

    def forward(self, mel):
        if self.bug == "unrolled":
            starts = range(0, int(mel.shape[2]) - self.size + 1, self.hop)
            windows = torch.stack([mel[..., start : start + self.size] for start in starts], 2)
        else:
            starts = torch.arange(0, mel.shape[2] - self.size + 1, self.hop)
            windows = mel[..., starts[:, None] + torch.arange(self.size)]
        return self.embed(windows.transpose(1, 2).flatten(2)).mean(1)


class Vocos(MelModel):
    """The inverse STFT overlaps and adds, and divides by the sum of the squared windows."""

    size, hop = 16, 4

    def build(self):
        self.backbone = nn.Conv1d(MELS, self.size + 2, 7, padding=3)
        self.inverse = nn.ConvTranspose1d(self.size + 2, 1, self.size, self.hop, bias=False)
        self.register_buffer("squares", torch.hann_window(self.size).square()[None, None])
        self.register_buffer("cached", self.envelope(torch.ones(1, 1, 400)))

    def envelope(self, ones):
        return functional.conv_transpose1d(ones, self.squares, stride=self.hop)

    def forward(self, mel):
        wave, edge = self.inverse(self.backbone(mel).tanh()), self.size - self.hop
        if self.bug == "cached_envelope":
            envelope = self.cached[..., : wave.shape[2]]
        else:
            envelope = self.envelope(torch.ones_like(mel[:1, :1]))
        return wave[..., edge:-edge] / envelope[..., edge:-edge]


class WaveModel(Model):
    inputs = {"wave": ("batch", 1, "samples")}
    example = {"batch": 2, "samples": 403}
    ranges = {"batch": (1, 4), "samples": (16, 48000)}


class Encodec(WaveModel):
    """Causal convolutions pad on the left, and on the right to fill the last frame."""

    size, stride = 16, 8

    def build(self):
        self.encode = nn.Conv1d(1, WIDTH, self.size, self.stride)
        self.decode = nn.ConvTranspose1d(WIDTH, 1, self.size, self.stride)

    def forward(self, wave):
        extra, overlap = missing(wave.shape[2], self.stride), self.size - self.stride
        codes = functional.elu(self.encode(functional.pad(wave, (overlap, extra))))
        y = self.decode(codes)[..., :-overlap]
        return y[..., :-extra] if self.bug == "minus_zero" else y[..., : y.shape[2] - extra]


class Demucs(WaveModel):
    """The decoder's result is at least as long as the input, and is trimmed around its centre."""

    def build(self):
        self.encode, self.gate = nn.Conv1d(1, 4, 8, 4), nn.Conv1d(4, 8, 1)
        self.decode = nn.ConvTranspose1d(4, 2, 8, 4)

    def forward(self, wave):
        length = wave.shape[2]
        extra = missing(length, 4)
        x = self.encode(functional.pad(wave, (extra // 2, extra - extra // 2))).relu()
        y = self.decode(functional.glu(self.gate(x), 1))
        delta = y.shape[2] - length
        if self.bug != "traced_trim":
            y = y[..., delta // 2 : delta // 2 + length]
        elif delta > 0:
            y = y[..., delta // 2 : -(delta - delta // 2)]
        return y + wave


class Stft(WaveModel):
    """Frames are centred by a reflection that is made of slices, and a convolution transforms."""

    size, hop = 64, 16

    def build(self):
        self.transform = nn.Conv1d(1, 2 * MELS, self.size, self.hop, bias=False)

    def forward(self, wave):
        half, source = self.size // 2, wave
        if self.bug != "short_reflection":
            source = functional.pad(wave, (0, at_least_zero(half + 1 - wave.shape[2])))
        left, right = source[..., 1 : half + 1].flip(2), source[..., -half - 1 : -1].flip(2)
        real, imaginary = self.transform(torch.cat([left, wave, right], 2)).chunk(2, 1)
        return (real.square() + imaginary.square() + 1e-3).log()
