"""The planted bugs. A URL credits a report of the same kind, which may be about another model."""

from typing import NamedTuple


class Entry(NamedTuple):
    """`model` names a class, and `switch` its bug.

    `witness` and `traced_at` give only the sizes that differ from the class's example.
    """

    name: str
    model: str
    switch: str
    description: str
    witness: dict
    traced_at: dict | None = None
    dynamo: bool = False


# fmt: off
ENTRIES = (
    Entry("gpt2_short_mask", "text.Gpt2", "short_mask",
          "The causal buffer covers 256 positions, and the context is 512.",
          {"seq": 7, "past": 300}),
    Entry("gpt2_traced_last_token", "text.Gpt2", "traced_last",
          "The index of the last token is frozen at the traced length.",
          {"seq": 12}),
    # https://github.com/neuralmagic/sparseml/pull/1826
    Entry("llama_short_rotary", "text.Llama", "short_rotary",
          "The rotary cache has 128 rows, and the context is 512.",
          {"past": 122}, dynamo=True),
    Entry("llama_rotary_cut_to_seq", "text.Llama", "rotary_cut_to_seq",
          "The rotary cache is cut to the new tokens, and indexed by positions after the past.",
          {"past": 3}, {"past": 0}),
    Entry("verifier_keeps_last_zero", "text.Verifier", "last_zero",
          "The draft's logits are [-(seq - 1):], which is everything when there is no draft.",
          {"seq": 1}),
    Entry("mistral_negative_start", "text.Mistral", "negative_start",
          "The cache is kept from total - window, which wraps until the window is full.",
          {"seq": 4, "past": 20}, dynamo=True),
    Entry("mistral_mask_cut_alone", "text.Mistral", "mask_cut_alone",
          "The mask is cut to the sliding window, and the keys are not.",
          {"seq": 1, "past": 32}, {"past": 9}),
    Entry("mpt_short_alibi", "text.Mpt", "short_alibi",
          "The ALiBi table is sliced from 256 - total, which wraps for longer contexts.",
          {"seq": 1, "past": 256}),
    Entry("whisper_offset_from_one", "text.WhisperDecoder", "offset_from_one",
          "Positions start one too late, so the slice runs off the table at the last step.",
          {"seq": 4, "past": 444}),
    Entry("roberta_no_room_for_offset", "text.Roberta", "no_room_for_offset",
          "Positions start at 2, in a table of 512 rows.",
          {"seq": 511}),
    Entry("roberta_short_type_ids", "text.Roberta", "short_type_ids",
          "The buffer of token types has 128 entries.",
          {"seq": 129}),
    Entry("shaw_clipped_on_one_side", "text.ShawEncoder", "clipped_on_one_side",
          "Relative distances are clipped only from above, so far ones wrap around the table.",
          {"seq": 80}),
    # https://github.com/huggingface/optimum/issues/473
    Entry("longformer_traced_branch", "text.Longformer", "traced_branch",
          "The padding to whole windows is under an `if` that the trace did not take.",
          {"seq": 21}, {"seq": 16}),
    # https://github.com/vllm-project/vllm-omni/pull/1241
    Entry("longformer_minus_zero", "text.Longformer", "minus_zero",
          "The padding is removed by [:-padding], which is empty when there is none.",
          {"seq": 16}),
    # https://github.com/RVC-Boss/GPT-SoVITS/issues/633
    Entry("vits_traced_max", "text.VitsEncoder", "traced_max",
          "Python's max was traced on a short text, so the relative keys are never padded.",
          {"seq": 10}, {"seq": 4}),
    Entry("vit_no_row_for_class", "vision.Vit", "no_row_for_class",
          "The table of positions has a row for each patch, and none for the class token.",
          {"height": 320, "width": 320}),
    Entry("vit_odd_pairs", "vision.Vit", "odd_pairs",
          "Even and odd patches are averaged, and their numbers may differ.",
          {"height": 48, "width": 80}, dynamo=True),
    Entry("dit_small_grid", "vision.Dit", "small_grid",
          "The central crop of the positions starts below 0 for latents over 48.",
          {"height": 56}, dynamo=True),
    # https://github.com/vllm-project/vllm-omni/pull/1241
    Entry("swin_minus_zero", "vision.Swin", "minus_zero",
          "The windows' padding is removed by [:-padding], which is empty when there is none.",
          {"height": 64}),
    # https://github.com/milesial/Pytorch-UNet/issues/32
    Entry("swin_crop_swapped", "vision.Swin", "crop_swapped",
          "The crop has the height and the width swapped, which square images hide.",
          {"height": 40, "width": 56}, {"height": 40, "width": 40}),
    # https://github.com/huggingface/pytorch-image-models/issues/1844
    Entry("swin_traced_crop_branch", "vision.Swin", "traced_crop_branch",
          "The crop of the windows' padding is under an `if` that the trace did not take.",
          {"height": 40, "width": 56}, {"height": 64, "width": 96}),
    Entry("swin_odd_merge", "vision.Swin", "odd_merge",
          "Patch merging joins even and odd rows without padding an odd height.",
          {"height": 44}),
    # https://github.com/qubvel-org/segmentation_models.pytorch/issues/545
    Entry("unet_symmetric_crop", "vision.ValidUnet", "symmetric_crop",
          "The skip loses the same margin on both sides, which is too little for odd sizes.",
          {"height": 65}),
    # https://github.com/huggingface/diffusers/issues/12843
    Entry("restorer_traced_crop", "vision.Restorer", "traced_crop",
          "The final crop is frozen at the traced size, and cuts larger images short.",
          {"height": 100}),
    # https://github.com/ultralytics/yolov5/issues/7268
    Entry("yolo_odd_focus", "vision.Yolo", "odd_focus",
          "The Focus stem joins even and odd pixels of an image that may have an odd size.",
          {"width": 97}),
    Entry("yolo_cached_grid", "vision.Yolo", "cached_grid",
          "The grid of cell offsets was made for images up to 160.",
          {"height": 192}, dynamo=True),
    # https://github.com/pytorch/pytorch/issues/60391
    Entry("yolo_traced_levels", "vision.Yolo", "traced_levels",
          "The boxes are divided into levels at the traced number of cells.",
          {"height": 32, "width": 32}),
    Entry("whisper_half_floor", "audio.WhisperEncoder", "half_floor",
          "Positions are cut to frames // 2, and the convolution rounds up.",
          {"frames": 41}),
    # https://github.com/espnet/espnet_onnx/issues/24
    Entry("conformer_short_table", "audio.Conformer", "short",
          "The table of relative positions reaches 128 steps from its centre.",
          {"frames": 600}),
    Entry("conformer_mask_step", "audio.Conformer", "mask_step",
          "The mask is subsampled by [4::4], which suits the convolutions for half the lengths.",
          {"frames": 41}),
    Entry("streaming_negative_keep", "audio.StreamingConformer", "negative_keep",
          "The cache keeps [:frames - look_ahead], which wraps for a short last chunk.",
          {"frames": 3}),
    Entry("streaming_cache_from_chunk", "audio.StreamingConformer", "cache_from_chunk",
          "The convolution's next cache is cut from the chunk alone, which may be too short.",
          {"frames": 5}, dynamo=True),
    # https://github.com/k2-fsa/icefall/pull/1108
    Entry("zipformer_traced_branch", "audio.Zipformer", "traced_branch",
          "The last frame is repeated under an `if` that the trace did not take.",
          {"frames": 41}),
    # https://github.com/ailia-ai/ailia-models/pull/1894
    Entry("speaker_unrolled_windows", "audio.SpeakerEmbedder", "unrolled",
          "The sliding windows are nine fixed slices, so later frames are ignored.",
          {"frames": 100}),
    Entry("vocos_cached_envelope", "audio.Vocos", "cached_envelope",
          "The inverse STFT's envelope was computed for 400 frames.",
          {"frames": 401}),
    # https://github.com/vllm-project/vllm-omni/pull/1241
    Entry("encodec_minus_zero", "audio.Encodec", "minus_zero",
          "The extra padding is removed by [:-extra], which is empty for whole frames.",
          {"samples": 400}, dynamo=True),
    Entry("demucs_traced_trim", "audio.Demucs", "traced_trim",
          "The central trim lost its `if delta` in the trace, and is empty when delta is 0.",
          {"samples": 400}),
    Entry("stft_short_reflection", "audio.Stft", "short_reflection",
          "The reflection's slices are clamped on clips shorter than half a frame.",
          {"samples": 30}),
)
# fmt: on
