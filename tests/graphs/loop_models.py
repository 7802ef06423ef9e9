"""Real models with loops, resizes and quantized layers, from three toolchains.

Each is an `Architecture` whose `build` gives the ONNX model itself. Those of `FROM_TENSORFLOW` need
tf2onnx, which only the comparison that is run by hand uses.
"""

import contextlib
import io
import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np

from tests.graphs.zoo.models import Architecture
from tests.support import needs

FRAMES = {"x": ("float32", ["batch", "seq", 8])}
IMAGE = {"x": ("float32", ["batch", 3, "h", "w"])}
PIXELS = {"x": ("float32", ["batch", "h", "w", 3])}
TOKENS = {"x": ("int64", ["batch", "seq"])}
_SIZES = {"batch": (2, 1, 3, 1, 2), "seq": (7, 2, 12, 33, 20)}
_SIZES |= {"h": (24, 20, 37, 50, 90), "w": (32, 41, 30, 19, 10)}


def _architecture(build, inputs):
    names = [n for _, shape in inputs.values() for n in shape if isinstance(n, str)]
    samples = [{name: _SIZES[name][place] for name in names} for place in range(5)]

    def quietly():
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            logging.disable(logging.WARNING)
            try:
                return build(made)
            finally:
                logging.disable(logging.NOTSET)

    made = Architecture(quietly, inputs, samples)
    return made


def _scripted(make, *, is_traced=False):
    def build(architecture):
        torch, file = needs.module("torch"), io.BytesIO()
        torch.manual_seed(0)
        module = make(torch).eval()
        (x,) = architecture.feeds(architecture.samples[0]).values()
        axes = {i: n for i, n in enumerate(architecture.inputs["x"][1]) if isinstance(n, str)}
        torch.onnx.export(
            module if is_traced else torch.jit.script(module),
            (torch.from_numpy(x),),
            file,
            input_names=["x"],
            dynamic_axes={"x": axes},
            dynamo=False,
            opset_version=17,
        )
        return needs.module("onnx").load_from_string(file.getvalue())

    return build


def _quantized(build, form=None):
    """After quantize_dynamic, or after quantize_static with the format `form`."""

    def quantize(architecture):
        tools = needs.module("onnxruntime.quantization")
        feeds = map(architecture.feeds, architecture.samples[:1])

        class Reader(tools.CalibrationDataReader):
            def get_next(self):
                return next(feeds, None)

        with tempfile.TemporaryDirectory() as folder:
            before, after = Path(folder, "before.onnx"), Path(folder, "after.onnx")
            needs.module("onnx").save(build(architecture), before)
            if form is None:
                options = {"EnableSubgraph": True}
                unsigned = tools.QuantType.QUInt8
                tools.quantize_dynamic(before, after, weight_type=unsigned, extra_options=options)
            else:
                kinds = dict.fromkeys(("activation_type", "weight_type"), tools.QuantType.QUInt8)
                tools.quantize_static(before, after, Reader(), tools.QuantFormat[form], **kinds)
            return needs.module("onnx").load(after)

    return quantize


def _greedy_decoder(torch):
    """Appends half as many tokens as its prompt has, and then more until one ends the text."""

    class Decoder(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.tokens, self.head = torch.nn.Embedding(20, 8), torch.nn.Linear(8, 20)
            self.positions = torch.nn.Parameter(torch.rand(64, 8))

        def step(self, y):
            hidden = self.tokens(y) + self.positions[: y.size(1)]
            return torch.cat([y, self.head(hidden[:, -1:]).argmax(-1)], 1)

        def forward(self, x):
            y = x
            for _ in range(x.size(1) // 2):
                y = self.step(y)
            new = y[:, x.size(1) :]
            while y.size(1) < 60 and bool((y[:, -1:] != 0).any()):
                y = self.step(y)
            return new, y[:, 1:]

    return Decoder()


def _stepped_cell(torch):
    """A gated cell that is written out, and whose states are gathered in a list."""

    class Cell(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.gates = torch.nn.Linear(14, 12)

        def forward(self, x):
            state, states = torch.zeros(x.size(0), 6), []
            for t in range(x.size(1)):
                both = self.gates(torch.cat([x[:, t], state], 1))
                keep = torch.sigmoid(both[:, :6])
                state = keep * state + (1 - keep) * torch.tanh(both[:, 6:])
                states.append(state)
            y = torch.stack(states, 1)
            return y[:, 1:] - y[:, :-1]

    return Cell()


def _streaming_encoder(torch):
    """Takes its input in chunks of four, each with the last two frames of the one before."""

    class Encoder(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.mix = torch.nn.Conv1d(8, 8, 3)

        def forward(self, x):
            if x.size(1) % 4 != 0:
                x = torch.cat([x, torch.zeros(x.size(0), 4 - x.size(1) % 4, 8)], 1)
            history, y = torch.zeros(x.size(0), 2, 8), torch.zeros(x.size(0), 0, 8)
            for i in range(x.size(1) // 4):
                window = torch.cat([history, x[:, 4 * i : 4 * i + 4]], 1)
                history = window[:, -2:]
                y = torch.cat([y, self.mix(window.transpose(1, 2)).transpose(1, 2)], 1)
            return y[:, ::2]

    return Encoder()


def _tagger(torch):
    class Tagger(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.tokens, self.head = torch.nn.Embedding(20, 8), torch.nn.Linear(6, 4)
            self.lstm = torch.nn.LSTM(8, 6, 2, batch_first=True, bidirectional=True)

        def forward(self, x):
            y, (last, _) = self.lstm(self.tokens(x))
            return self.head(y[:, :, :6] + y[:, :, 6:])[:, 1:-1], last[-2:]

    return Tagger()


def _pyramid(torch):
    """A small U-Net, which also looks at its input at 0.7 of the size."""
    functions = torch.nn.functional

    class Pyramid(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.down = torch.nn.Conv2d(3, 4, 3, 1, 1), torch.nn.Conv2d(4, 4, 3, 2, 1)
            self.last = torch.nn.Conv2d(8, 4, 1)

        def forward(self, x):
            fine = torch.relu(self.first(x))
            up = functions.interpolate(self.down(fine), scale_factor=2)
            both = torch.cat([fine, up[:, :, : x.size(2), : x.size(3)]], 1)
            y = self.last(both * torch.sigmoid(both))
            small = functions.interpolate(y, scale_factor=0.7, mode="bilinear")
            small = functions.avg_pool2d(small[:, :, 1:-1, 1:-1], 2)
            back = functions.interpolate(small[:, :2], size=x.shape[2:], mode="bilinear")
            return (back + y[:, 2:])[:, :, ::2]

    return Pyramid()


def _converted(make):
    def build(architecture):
        tf, tf2onnx = needs.module("tensorflow"), needs.module("tf2onnx")
        tf.keras.utils.set_random_seed(0)
        dtype, shape = architecture.inputs["x"]
        inputs = [tf.TensorSpec([n if isinstance(n, int) else None for n in shape], dtype, "x")]
        function = tf.function(make(tf), input_signature=inputs)
        model, _ = tf2onnx.convert.from_function(function, inputs, opset=17)
        for dim, name in zip(model.graph.input[0].type.tensor_type.shape.dim, shape, strict=True):
            if isinstance(name, str):
                dim.dim_param = name
        return model

    return build


def _keras_recurrence(tf):
    layers = tf.keras.layers
    both_ways = layers.Bidirectional(layers.LSTM(6, return_sequences=True))
    gated = layers.GRU(5, return_sequences=True)
    both_ways.build((None, None, 8))
    gated.build((None, None, 12))
    return lambda x: gated(both_ways(x)[:, 1:])[:, -3:]


def _tensor_arrays(tf):
    """A while loop that writes to a TensorArray, and a tf.map_fn, which is another."""

    def run(x):
        count, total = tf.shape(x)[1], tf.zeros_like(x[:, 0])
        rows = tf.TensorArray(tf.float32, count).unstack(tf.transpose(x, [1, 0, 2]))

        def step(i, total, sums):
            total = total * 0.5 + rows.read(i)
            return i + 1, total, sums.write(i, total)

        start = [0, total, tf.TensorArray(tf.float32, count)]
        sums = tf.while_loop(lambda i, *_: i < count, step, start)[-1].stack()
        steps = tf.map_fn(lambda item: item[1:] - item[:-1], tf.transpose(sums, [1, 0, 2]))
        return steps[:, : tf.shape(x)[1] // 2, :4]

    return run


def _while_decoder(tf):
    weights = np.eye(8, dtype="f4")

    def run(x):
        def step(i, y):
            return i + 1, tf.concat([y, tf.tanh(y[:, -1:] @ weights) + x[:, i : i + 1]], 1)

        shapes = [tf.TensorShape([]), tf.TensorShape([None, None, 8])]
        count = tf.shape(x)[1]
        _, y = tf.while_loop(lambda i, _: i < count, step, [0, x[:, :1]], shapes)
        y = tf.cond(count > 10, lambda: y[:, -10:], lambda: y[:, 1:])
        return y[:, ::2]

    return run


def _preprocessing(tf):
    """Halves an image in float arithmetic, crops it, and resizes it by 0.7."""

    def run(x):
        size = tf.cast(tf.cast(tf.shape(x)[1:3], tf.float32) * 0.5, tf.int32)
        half = tf.image.resize(x, size)
        crop = tf.image.central_crop(half, 0.5)
        size = tf.cast(tf.round(tf.cast(tf.shape(x)[1:3], tf.float32) * 0.75), tf.int32)
        square = tf.image.resize_with_crop_or_pad(tf.image.resize(x, size), 16, 16)
        size = tf.cast(tf.cast(tf.shape(x)[1:3], tf.float32) * 0.7, tf.int32)
        return crop[:, ::2], square[:, 1:], tf.image.resize(x, size)[:, 1:-1]

    return run


def _spectrogram(tf):
    kernel = np.ones((3, 8, 8), "f4")

    def run(x):
        wide = tf.nn.convolution(x, kernel, padding="SAME", dilations=2)
        frames = tf.signal.frame(wide, 4, 2, pad_end=True, axis=1)
        return frames[:, 1:, :2]

    return run


_traced_pyramid = _scripted(_pyramid, is_traced=True)
FROM_PYTORCH = {
    "greedy decoder": _architecture(_scripted(_greedy_decoder), TOKENS),
    "stepped cell": _architecture(_quantized(_scripted(_stepped_cell)), FRAMES),
    "streaming encoder": _architecture(_scripted(_streaming_encoder), FRAMES),
    "quantized LSTM": _architecture(_quantized(_scripted(_tagger, is_traced=True)), TOKENS),
    "pyramid, QLinear": _architecture(_quantized(_traced_pyramid, "QOperator"), IMAGE),
    "pyramid, QDQ": _architecture(_quantized(_traced_pyramid, "QDQ"), IMAGE),
}
FROM_TENSORFLOW = {
    "Keras LSTM and GRU": _architecture(_converted(_keras_recurrence), FRAMES),
    "TensorArrays": _architecture(_converted(_tensor_arrays), FRAMES),
    "while decoder": _architecture(_converted(_while_decoder), FRAMES),
    "image resizing": _architecture(_converted(_preprocessing), PIXELS),
    "framed signal": _architecture(_converted(_spectrogram), FRAMES),
}
