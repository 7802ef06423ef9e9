"""Real architectures with small random weights, and how to export and feed each.

A model's inputs are given as shapes in named lengths. `samples` are values of those names, of which
the first is the one that it is exported at.
"""

import contextlib
import io
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tests.support import needs

EXPORTERS = ("dynamo", "torchscript")
HEADS, WIDTH, LAYERS = 2, 32, 2


class Architecture(NamedTuple):
    build: Callable  # gives a torch module
    inputs: dict  # by name: a dtype and a shape
    samples: list

    def feeds(self, values):
        rng = np.random.default_rng(0)
        return {
            name: (rng.random([eval(str(n), {}, values) for n in shape]) + 1).astype(dtype)
            for name, (dtype, shape) in self.inputs.items()
        }


def _transformer(kind, settings, call, auto="AutoModel"):
    def build():
        torch, transformers = needs.module("torch"), needs.module("transformers")
        transformers.logging.set_verbosity_error()
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(kind, **settings)

        class Wrapper(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.model = getattr(transformers, auto).from_config(
                    config, attn_implementation="eager"
                )

            def forward(self, *inputs):
                return call(self.model, *inputs)

        return Wrapper().eval()

    return build


def _with_cache(model, ids, mask, *past):
    cache = needs.module("transformers").DynamicCache(config=model.config)
    for layer in range(LAYERS):
        cache.update(past[2 * layer], past[2 * layer + 1], layer)
    out = model(input_ids=ids, attention_mask=mask, past_key_values=cache, use_cache=True)
    return out[0], *(each for layer in cache.layers for each in (layer.keys, layer.values))


TEXT = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": LAYERS}
TEXT |= {"vocab_size": 50, "pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 0}
WIDE = TEXT | {"intermediate_size": 48}
GROUPED = WIDE | {"num_key_value_heads": HEADS}


def decoder(kind, settings):
    cache = ("float32", ["batch", HEADS, "past", WIDTH // HEADS])
    inputs = {"ids": ("int64", ["batch", "seq"]), "mask": ("int64", ["batch", "past + seq"])}
    inputs |= {f"past_{i}": cache for i in range(2 * LAYERS)}
    samples = [(2, 3, 5), (1, 4, 0), (1, 1, 0), (3, 1, 1), (2, 1, 9), (1, 13, 11)]
    build = _transformer(kind, settings, _with_cache, "AutoModelForCausalLM")
    return Architecture(
        build, inputs, [dict(zip(("batch", "seq", "past"), s, strict=True)) for s in samples]
    )


def encoder(kind, settings, lengths=(7, 1, 2, 12, 33)):
    build = _transformer(kind, settings, lambda model, ids: model(ids)[0])
    samples = [{"batch": 2 - i % 2, "seq": n} for i, n in enumerate(lengths)]
    return Architecture(build, {"ids": ("int64", ["batch", "seq"])}, samples)


def vision(kind, settings, sizes=((72, 88), (64, 64), (96, 40), (50, 67), (128, 100)), **options):
    build = _transformer(kind, settings, lambda model, pixels: model(pixels, **options)[0])
    samples = [{"batch": 2 - i % 2, "height": h, "width": w} for i, (h, w) in enumerate(sizes)]
    return Architecture(build, {"pixels": ("float32", ["batch", 3, "height", "width"])}, samples)


def speech(kind, settings):
    convolutions = {"conv_dim": [8, 8], "conv_stride": [5, 2], "conv_kernel": [10, 3]}
    positions = {"num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2}
    build = _transformer(kind, WIDE | convolutions | positions | settings, lambda m, x: m(x)[0])
    samples = [{"batch": 2 - i % 2, "samples": n} for i, n in enumerate((400, 20, 31, 137, 1000))]
    return Architecture(build, {"audio": ("float32", ["batch", "samples"])}, samples)


def _convolutional(forward, layers, sizes=((64, 96), (32, 32), (96, 64), (128, 160))):
    def build():
        torch = needs.module("torch")
        torch.manual_seed(0)

        class Network(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layers = torch.nn.ModuleList(layers(torch.nn))

            def forward(self, *inputs):
                return forward(torch, iter(self.layers), *inputs)

        return Network().eval()

    samples = [{"batch": 2 - i % 2, "height": h, "width": w} for i, (h, w) in enumerate(sizes)]
    return Architecture(build, {"pixels": ("float32", ["batch", 3, "height", "width"])}, samples)


def _unet_layers(nn):
    yield nn.Conv2d(3, 4, 3, padding=1)
    yield from (nn.Sequential(nn.MaxPool2d(2), nn.Conv2d(4, 4, 3, padding=1)) for _ in range(4))
    for _ in range(4):
        yield from (nn.ConvTranspose2d(4, 4, 2, stride=2), nn.Conv2d(8, 4, 3, padding=1))


def _unet(torch, layers, x):
    skips = []
    for _ in range(5):
        skips.append(x := next(layers)(x).relu())
    for skip in skips[-2::-1]:
        joined = torch.cat([skip, next(layers)(x)], 1)
        x = next(layers)(joined).relu()
    return x


def _neck_layers(nn):
    yield nn.Conv2d(12, 4, 3, padding=1)
    yield from (nn.Conv2d(4, 4, 3, stride=2, padding=1) for _ in range(4))
    yield from (nn.Conv2d(8, 4, 1) for _ in range(2))


def _neck(torch, layers, x):
    """A detector: the four phases of the image, a backbone, and a pyramid of features."""
    x = next(layers)(torch.cat([x[..., i::2, j::2] for i in (0, 1) for j in (0, 1)], 1))
    levels = [x := next(layers)(x).relu() for _ in range(4)]
    boxes = [x.flatten(2)]
    for level in (levels[2], levels[1]):
        x = next(layers)(torch.cat([torch.nn.functional.interpolate(x, scale_factor=2), level], 1))
        boxes.append(x.flatten(2))
    centres, sizes = torch.cat(boxes, 2).split(2, 1)
    return torch.cat([centres - sizes, centres + sizes], 1)


WINDOWS = {
    "embed_dim": 8,
    "depths": [2, 2],
    "num_heads": [2, 2],
    "window_size": 4,
    "image_size": 64,
}
ARCHITECTURES = {
    "gpt2": decoder("gpt2", TEXT),
    "llama": decoder("llama", GROUPED),
    "mistral": decoder("mistral", GROUPED | {"sliding_window": 8}),
    "gpt_neox": decoder("gpt_neox", WIDE),
    "phi3": decoder("phi3", GROUPED),
    "gptj": decoder("gptj", TEXT | {"rotary_dim": 4}),
    "falcon": decoder("falcon", TEXT | {"multi_query": False}),
    "gpt_neo": decoder(
        "gpt_neo",
        TEXT
        | {"attention_types": [[["global", "local"], 1]], "num_layers": LAYERS, "window_size": 4},
    ),
    "bert": encoder("bert", WIDE),
    "deberta": encoder(
        "deberta-v2", WIDE | {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}
    ),
    "swin": vision("swin", WINDOWS),
    "swinv2": vision("swinv2", WINDOWS),
    "vit": vision("vit", WIDE | {"patch_size": 8, "image_size": 32}, interpolate_pos_encoding=True),
    "wav2vec2": speech("wav2vec2", {}),
    "conformer": speech("wav2vec2-conformer", {"conv_depthwise_kernel_size": 3}),
    "sew": speech("sew", {}),
    "wavlm": speech("wavlm", {}),
    "unet": _convolutional(_unet, _unet_layers),
    "neck": _convolutional(_neck, _neck_layers),
}


def export(architecture, exporter):
    torch, onnx = needs.module("torch"), needs.module("onnx")
    inputs = tuple(map(torch.from_numpy, architecture.feeds(architecture.samples[0]).values()))
    names = list(architecture.inputs)
    axes = [
        {axis: n for axis, n in enumerate(shape) if isinstance(n, str)}
        for _, shape in architecture.inputs.values()
    ]
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()), torch.no_grad():
        warnings.simplefilter("ignore")
        module = architecture.build()
        if exporter == "dynamo":
            needs.module("onnxscript")
            program = torch.onnx.export(
                module, inputs, input_names=names, dynamic_shapes=(tuple(axes),), verbose=False
            )
            return program.model_proto
        file = io.BytesIO()
        dynamic = dict(zip(names, axes, strict=True))
        torch.onnx.export(
            module,
            inputs,
            file,
            input_names=names,
            dynamic_axes=dynamic,
            dynamo=False,
            opset_version=17,
        )
        return onnx.load_from_string(file.getvalue())


def optimized(model, folder, level="ORT_ENABLE_ALL", disabled=()):
    """After onnxruntime's graph optimizations, with the fused ops that they bring."""
    runtime = needs.module("onnxruntime")
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    options.optimized_model_filepath = str(folder / "optimized.onnx")
    options.graph_optimization_level = getattr(runtime.GraphOptimizationLevel, level)
    content, providers = model.SerializeToString(), ["CPUExecutionProvider"]
    runtime.InferenceSession(content, options, providers, disabled_optimizers=list(disabled))
    return needs.module("onnx").load(options.optimized_model_filepath)
