"""Models of images."""

# ruff: noqa: RUF012

import torch
from torch import nn
from torch.nn import functional

from tests.graphs.unseen.layers import WIDTH, Attention, Model, feed_forward, missing


class ImageModel(Model):
    inputs = {"image": ("batch", 3, "height", "width")}
    example = {"batch": 2, "height": 64, "width": 96}
    ranges = {"batch": (1, 4), "height": (32, 320), "width": (32, 320)}


class Vit(ImageModel):
    """After its block, neighbouring patches are merged in pairs."""

    def build(self):
        self.patches = nn.Conv2d(3, WIDTH, 16, 16)
        self.table("cls", 1, 1, WIDTH)
        self.table("positions", 401, WIDTH, bug="no_row_for_class", short=400)
        self.attention, self.mlp = Attention(), feed_forward()

    def forward(self, image):
        x = self.patches(image).flatten(2).transpose(1, 2)
        x = torch.cat([self.cls.expand(x.shape[0], -1, -1), x], 1)
        x = x + self.positions[: x.shape[1]]
        x = x + self.attention(x)
        cls, patches = x[:, :1], x[:, 1:]
        even = patches[:, ::2] if self.bug == "odd_pairs" else patches[:, :-1:2]
        x = torch.cat([cls, (even + patches[:, 1::2]) / 2], 1)
        return x + self.mlp(x)


class Dit(Model):
    """The table of positions is cropped around its centre, as in Stable Diffusion 3."""

    inputs = {"latent": ("batch", 4, "height", "width")}
    example = {"batch": 2, "height": 16, "width": 24}
    ranges = {"batch": (1, 4), "height": (8, 64), "width": (8, 64)}

    def build(self):
        self.patches, self.attention = nn.Conv2d(4, WIDTH, 2, 2), Attention()
        self.out = nn.Linear(WIDTH, 16)
        grid = torch.randn(32, 32, WIDTH)
        self.register_buffer("grid", grid[4:28, 4:28].clone() if self.bug == "small_grid" else grid)

    def forward(self, latent):
        x = self.patches(latent)
        (height, width), side = x.shape[2:], self.grid.shape[0]
        top, left = (side - height) // 2, (side - width) // 2
        positions = self.grid[top : top + height, left : left + width].reshape(1, -1, WIDTH)
        x = x.flatten(2).transpose(1, 2) + positions
        x = self.out(x + self.attention(x)).transpose(1, 2)
        return functional.pixel_shuffle(x.reshape(-1, 16, height, width), 2)


class Swin(ImageModel):
    """One shifted block, without its masks, is followed by patch merging."""

    window, shift = 4, 2
    example = {"batch": 2, "height": 40, "width": 56}

    def build(self):
        self.patches, self.attention = nn.Conv2d(3, WIDTH, 4, 4), Attention()
        self.merge = nn.Linear(4 * WIDTH, WIDTH)

    def windows(self, x):
        size, (batch, height, width, _) = self.window, x.shape
        x = x.roll((-self.shift, -self.shift), (1, 2))
        x = x.reshape(batch, height // size, size, width // size, size, WIDTH).transpose(2, 3)
        x = self.attention(x.reshape(-1, size * size, WIDTH))
        x = x.reshape(batch, height // size, width // size, size, size, WIDTH).transpose(2, 3)
        return x.reshape(batch, height, width, WIDTH).roll((self.shift, self.shift), (1, 2))

    def forward(self, image):
        x = self.patches(image).permute(0, 2, 3, 1)
        height, width = x.shape[1:3]
        below, right = missing(height, self.window), missing(width, self.window)
        y = self.windows(functional.pad(x, (0, 0, 0, right, 0, below)))
        if self.bug == "minus_zero":
            y = y[:, :-below, :-right]
        elif self.bug == "crop_swapped":
            y = y[:, :width, :height]
        elif self.bug != "traced_crop_branch" or below > 0 or right > 0:
            y = y[:, :height, :width]
        x = x + y
        if self.bug != "odd_merge":
            x = functional.pad(x, (0, 0, 0, width % 2, 0, height % 2))
        return self.merge(torch.cat([x[:, i::2, j::2] for j in (0, 1) for i in (0, 1)], -1))


class ValidUnet(ImageModel):
    """The original U-Net has no padding, and crops each skip connection around its centre."""

    def build(self):
        self.first, self.middle = nn.Conv2d(3, 4, 3), nn.Conv2d(4, 8, 3)
        self.up, self.last = nn.ConvTranspose2d(8, 4, 2, 2), nn.Conv2d(8, 2, 3)

    def forward(self, image):
        skip = self.first(image).relu()
        x = self.up(self.middle(functional.max_pool2d(skip, 2)).relu())
        top, left = (skip.shape[2] - x.shape[2]) // 2, (skip.shape[3] - x.shape[3]) // 2
        if self.bug == "symmetric_crop":
            skip = skip[:, :, top:-top, left:-left]
        else:
            skip = skip[:, :, top : top + x.shape[2], left : left + x.shape[3]]
        return self.last(torch.cat([skip, x], 1))


class Restorer(ImageModel):
    """This U-Net pads its input, doubles the resolution, and crops the padding off again."""

    def build(self):
        self.first, self.down = nn.Conv2d(3, 4, 3, padding=1), nn.Conv2d(4, 8, 4, 4)
        self.up, self.last = nn.ConvTranspose2d(8, 4, 4, 4), nn.Conv2d(4, 12, 3, padding=1)

    def forward(self, image):
        height, width = image.shape[2:]
        skip = self.first(functional.pad(image, (0, missing(width, 4), 0, missing(height, 4))))
        x = functional.pixel_shuffle(self.last(skip + self.up(self.down(skip).relu())), 2)
        if self.bug == "traced_crop":
            height, width = int(height), int(width)
        return x[:, :, : 2 * height, : 2 * width]


class Yolo(ImageModel):
    """A Focus stem feeds two levels of an anchor-free head."""

    def build(self):
        self.stem, self.down = nn.Conv2d(12, 8, 5, 4, 2), nn.Conv2d(8, 8, 3, 2, 1)
        self.head = nn.Conv2d(8, 7, 1)
        side = torch.arange(20.0 if self.bug == "cached_grid" else 40.0)
        self.register_buffer("grid", torch.stack(torch.meshgrid(side, side, indexing="xy")))

    def forward(self, image):
        if self.bug != "odd_focus":
            image = functional.pad(image, (0, image.shape[3] % 2, 0, image.shape[2] % 2))
        x = torch.cat([image[..., i::2, j::2] for j in (0, 1) for i in (0, 1)], 1)
        fine = functional.silu(self.stem(x))
        decoded = []
        for level, stride in (fine, 8), (functional.silu(self.down(fine)), 16):
            centre, size, scores = self.head(level).sigmoid().split([2, 2, 3], 1)
            centre = (centre + self.grid[:, : level.shape[2], : level.shape[3]]) * stride
            decoded.append(torch.cat([centre, size, scores], 1).flatten(2))
        boxes, count = torch.cat(decoded, 2), decoded[0].shape[2]
        if self.bug == "traced_levels":
            count = int(count)
        return boxes, boxes[:, 4:, :count].amax(2), boxes[:, 4:, count:].amax(2)
