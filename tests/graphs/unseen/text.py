"""Decoders with caches, and encoders of text."""

# ruff: noqa: RUF012

import torch
from torch import nn
from torch.nn import functional

from tests.graphs.unseen.layers import (
    HEAD,
    HEADS,
    VOCABULARY,
    WIDTH,
    Attention,
    Model,
    at_least_zero,
    feed_forward,
    missing,
)

CACHE = ("batch", HEADS, "past", HEAD)


class Transformer(Model):
    def build(self):
        self.embed, self.head = nn.Embedding(VOCABULARY, WIDTH), nn.Linear(WIDTH, VOCABULARY)
        self.attention, self.mlp = Attention(), feed_forward()

    def logits(self, x):
        return self.head(x + self.mlp(x))


class Decoder(Transformer):
    inputs = {"ids": ("batch", "seq"), "past_key": CACHE, "past_value": CACHE}
    example = {"batch": 2, "seq": 7, "past": 40}
    ranges = {"batch": (1, 8), "seq": (1, 64), "past": (0, 448)}

    def extend(self, past_key, past_value, k, v):
        return torch.cat([past_key, k], 2), torch.cat([past_value, v], 2)

    def distance(self, past, total):
        return torch.arange(past, total)[:, None] - torch.arange(total)


class Gpt2(Decoder):
    def build(self):
        super().build()
        self.positions = nn.Embedding(512, WIDTH)
        context = 256 if self.bug == "short_mask" else 512
        self.register_buffer("causal", torch.ones(1, 1, context, context).tril().bool())

    def forward(self, ids, past_key, past_value):
        seq, past = ids.shape[1], past_key.shape[2]
        x = self.embed(ids) + self.positions(torch.arange(past, past + seq))
        q, k, v = self.attention.project(x)
        k, v = self.extend(past_key, past_value, k, v)
        total = k.shape[2]
        allowed = self.causal[:, :, total - seq : total, :total]
        x = x + self.attention.attend(q, k, v, allowed=allowed)
        return self.logits(x[:, int(seq) - 1 if self.bug == "traced_last" else -1]), k, v


class Llama(Decoder):
    def build(self):
        super().build()
        rows = 128 if self.bug == "short_rotary" else 512
        angles = torch.outer(torch.arange(rows), 1e4 ** -(torch.arange(0, HEAD, 2) / HEAD))
        self.register_buffer("cos", angles.repeat(1, 2).cos())
        self.register_buffer("sin", angles.repeat(1, 2).sin())

    def rotate(self, x, past, total):
        length = total - past if self.bug == "rotary_cut_to_seq" else total
        positions = torch.arange(past, total)
        cos, sin = self.cos[:length][positions], self.sin[:length][positions]
        return x * cos + torch.cat([-x[..., HEAD // 2 :], x[..., : HEAD // 2]], -1) * sin

    def step(self, ids, past_key, past_value):
        past, x = past_key.shape[2], self.embed(ids)
        total = past + ids.shape[1]
        q, k, v = self.attention.project(x)
        k, v = self.extend(past_key, past_value, self.rotate(k, past, total), v)
        return x, self.rotate(q, past, total), k, v, self.distance(past, total)

    def forward(self, ids, past_key, past_value):
        x, q, k, v, distance = self.step(ids, past_key, past_value)
        return self.logits(x + self.attention.attend(q, k, v, allowed=distance >= 0)), k, v


class Verifier(Llama):
    """This Llama scores a draft: all the tokens that it is given but the first."""

    def forward(self, ids, past_key, past_value):
        logits, k, v = super().forward(ids, past_key, past_value)
        drafted = ids.shape[1] - 1
        draft = logits[:, -drafted:] if self.bug == "last_zero" else logits[:, 1:]
        return logits[:, 0], draft, k, v


class Mistral(Llama):
    window = 32

    def forward(self, ids, past_key, past_value):
        x, q, k, v, distance = self.step(ids, past_key, past_value)
        allowed = (distance >= 0) & (distance < self.window)
        if self.bug == "mask_cut_alone":
            allowed = allowed[:, -self.window :]
        x = x + self.attention.attend(q, k, v, allowed=allowed)
        start = k.shape[2] - self.window
        if self.bug != "negative_start":
            start = at_least_zero(start)
        return self.logits(x), k[:, :, start:], v[:, :, start:]


class Mpt(Decoder):
    def build(self):
        super().build()
        length = 256 if self.bug == "short_alibi" else 512
        slopes = 2.0 ** (-8 * torch.arange(1, HEADS + 1) / HEADS)
        self.register_buffer("alibi", slopes[:, None, None] * torch.arange(1 - length, 1))

    def forward(self, ids, past_key, past_value):
        x = self.embed(ids)
        q, k, v = self.attention.project(x)
        k, v = self.extend(past_key, past_value, k, v)
        bias = self.alibi[:, :, self.alibi.shape[2] - k.shape[2] :]
        allowed = self.distance(past_key.shape[2], k.shape[2]) >= 0
        return self.logits(x + self.attention.attend(q, k, v, bias, allowed)), k, v


class WhisperDecoder(Decoder):
    inputs = Decoder.inputs | {"audio": ("batch", "frames", WIDTH)}
    example = Decoder.example | {"seq": 3, "frames": 11}
    ranges = {"batch": (1, 8), "seq": (1, 4), "past": (0, 444), "frames": (1, 1500)}

    def build(self):
        super().build()
        self.cross = Attention()
        self.table("positions", 448, WIDTH)

    def forward(self, ids, past_key, past_value, audio):
        past, seq = past_key.shape[2], ids.shape[1]
        offset = past + 1 if self.bug == "offset_from_one" else past
        x = self.embed(ids) + self.positions[offset : offset + seq]
        q, k, v = self.attention.project(x)
        k, v = self.extend(past_key, past_value, k, v)
        x = x + self.attention.attend(q, k, v, allowed=self.distance(past, past + seq) >= 0)
        x = x + self.cross.attend(self.cross.project(x)[0], *self.cross.project(audio)[1:])
        return self.logits(x), k, v


class Encoder(Transformer):
    inputs = {"ids": ("batch", "seq"), "mask": ("batch", "seq")}
    example = {"batch": 2, "seq": 16}
    ranges = {"batch": (1, 8), "seq": (1, 512)}


class Roberta(Encoder):
    def build(self):
        super().build()
        self.table("positions", 514, WIDTH, bug="no_room_for_offset", short=512)
        self.types = nn.Embedding(2, WIDTH)
        length = 128 if self.bug == "short_type_ids" else 514
        self.register_buffer("type_ids", torch.zeros(1, length, dtype=torch.long))

    def forward(self, ids, mask):
        batch, seq = ids.shape
        x = self.embed(ids) + functional.embedding(torch.arange(2, seq + 2), self.positions)
        x = x + self.types(self.type_ids[:, :seq].expand(batch, seq))
        return self.logits(x + self.attention(x, allowed=mask[:, None, None] > 0))


class ShawEncoder(Encoder):
    """Relative keys are looked up by a clipped distance, as in Wav2Vec2-BERT."""

    left, right = 64, 8

    def build(self):
        super().build()
        self.distances = nn.Embedding(self.left + self.right + 1, HEAD)

    def forward(self, ids, mask):
        x, place = self.embed(ids), torch.arange(ids.shape[1])
        distance = (place[None] - place[:, None]).clamp(max=self.right)
        if self.bug != "clipped_on_one_side":
            distance = distance.clamp(min=-self.left)
        q, k, v = self.attention.project(x)
        bias = torch.einsum("bhld,lrd->bhlr", q, self.distances(distance + self.left))
        return self.logits(x + self.attention.attend(q, k, v, bias, mask[:, None, None] > 0))


class Longformer(Encoder):
    """Only the local attention is here, in blocks that do not overlap."""

    window = 8
    example = {"batch": 2, "seq": 21}

    def forward(self, ids, mask):
        batch, seq = ids.shape
        padding = missing(seq, self.window)
        if self.bug != "traced_branch" or padding > 0:
            ids, mask = functional.pad(ids, (0, padding)), functional.pad(mask, (0, padding))
        x = self.embed(ids).reshape(-1, self.window, WIDTH)
        x = x + self.attention(x, allowed=mask.reshape(-1, 1, 1, self.window) > 0)
        x = self.logits(x).reshape(batch, -1, VOCABULARY)
        return x[:, :-padding] if self.bug == "minus_zero" else x[:, : x.shape[1] - padding]


class VitsEncoder(Encoder):
    window = 4
    ranges = {"batch": (1, 8), "seq": (1, 256)}

    def build(self):
        super().build()
        self.table("relative", 2 * self.window + 1, HEAD)

    def forward(self, ids, mask):
        batch, seq = ids.shape
        clip = (lambda size: max(size, 0)) if self.bug == "traced_max" else at_least_zero
        padding, start = clip(seq - self.window - 1), clip(self.window + 1 - seq)
        keys = functional.pad(self.relative, (0, 0, padding, padding))[start : start + 2 * seq - 1]
        x = self.embed(ids)
        q, k, v = self.attention.project(x)
        flat = functional.pad(q @ keys.t(), (0, 1)).reshape(batch, HEADS, 2 * seq * seq)
        skewed = functional.pad(flat, (0, seq - 1)).reshape(batch, HEADS, seq + 1, 2 * seq - 1)
        bias = skewed[:, :, :seq, seq - 1 :]
        return self.logits(x + self.attention.attend(q, k, v, bias, mask[:, None, None] > 0))
