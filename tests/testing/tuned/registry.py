"""Every defect, the right kernel that it is a defect of, and an input that shows it."""

import dataclasses

import numpy as np

import pyslice as ps

from . import wrappers
from .simulated import crops, launches, pieces, scatters, sessions, updates
from .trials import Trial


@dataclasses.dataclass(frozen=True)
class Defect:
    constructor: type
    role: str  # "kernel", "grad", "update" or "update_grad"
    code: type
    twin: str
    name: str | None = None  # None for a twin
    kind: str = "right"
    witness: Trial | None = None
    options: dict = dataclasses.field(default_factory=dict)

    @property
    def is_native(self):
        return issubclass(self.code, wrappers.Native)

    def make(self, library=None, empty=np.empty):
        """Return a function with fresh state. Only a native one needs the library."""
        return self.code(self.name, library, empty).run


DEFECTS: dict[str, Defect] = {}
TWINS: dict[str, Defect] = {}


def twin(twin_name, constructor, role, code):
    """Registers a right kernel, and returns the function that registers its defects."""
    right = TWINS[twin_name] = Defect(constructor, role, code, twin_name)

    def add(name, kind, witness, **options):
        fields = {"name": name, "kind": kind, "witness": witness, "options": options}
        DEFECTS[name] = dataclasses.replace(right, **fields)

    return add


def bounds(text):
    """Return the starts, ends and steps of an index of ranges, such as "1:, ::-2"."""
    starts, ends, steps = [], [], []
    for entry in text.split(","):
        start, end, step = (part.strip() for part in [*entry.split(":"), ""][:3])
        steps.append(int(step or 1))
        starts.append(int(start or (0 if steps[-1] > 0 else -1)))
        ends.append(int(end or (2**62 if steps[-1] > 0 else -(2**62))))
    return starts, ends, steps


def onnx(text, *args, **fields):
    starts, ends, steps = bounds(text)
    return Trial(ps.onnx.Slice(starts, ends, None, steps), *args, **fields)


def tf(text, *args, **fields):
    return Trial(ps.tf.StridedSlice(*bounds(text)), *args, **fields)


def crop(begin, size, *args):
    return Trial(ps.tf.Slice(begin, size), *args)


def torch(arguments, *args, **fields):
    return Trial(ps.torch.Slice(*arguments), *args, **fields)


def flip(axis, *args):
    return Trial(ps.numpy.Flip(axis), *args)


def split_v(sizes, rows, *args, **fields):
    return Trial(ps.tf.SplitV(sizes, 1), (rows, sum(sizes)), *args, **fields)


def split(sizes, rows, **fields):
    return Trial(ps.onnx.Split(sizes, axis=1), (rows, sum(sizes)), **fields)


def chunk(chunks, dim, *args, **fields):
    return Trial(ps.torch.Chunk(chunks, dim), *args, **fields)


HUGE = (2**31 + 8,)
EARLY = torch((0, 1), (4,))

add = twin("native_slice", ps.onnx.Slice, "kernel", wrappers.Slice)
add("size_class_too_wide", "size class", onnx(":, 1:34", (2, 40), "float16"))
add("streamed_copy_tail", "lost tail", onnx("1:", (2**17 + 2,), "uint8"))
add("byte_pack_saturates", "values", onnx("::2", (64,), "uint8"))
add("half_pack_saturates", "values", onnx("::2", (64,), "float16"))
add("step_four_loads_three", "shuffle", onnx("::4", (80,), "uint8"))
add("gather_multiplies_in_16_bits", "narrowed offset", onnx(":, 1:2", (16, 2400)))
add("drop_alpha_tail_pitch", "lost tail", onnx(":, :3", (18, 4), "uint8"))
add("mirror_takes_any_backward_step", "fast path", onnx("::-2", (40, 3), "uint8"))
add("swap_assumes_three_channels", "fast path", onnx(":, 2::-1", (20, 4), "uint8"))
add("scalar_count_in_16_bits", "narrowed count", onnx("::-2", (2**17 + 2,), "uint8"))
add("columns_last_full_block", "tile corner", onnx(":, ::2", (128, 5)))
add("merge_by_quotient", "merge", onnx(":, :6:2", (2, 7)))
add("divide_by_float_reciprocal", "fast division", onnx(":, ::2, ::2", (2, 81, 9)))
add("locate_five_axes", "rank", onnx("::2, ::2, ::2, ::2, ::2, ::2", (3,) * 6))
add("shards_drop_remainder", "threads", onnx(":, 1:", (301, 513)))
add("shard_resumes_with_unit_step", "threads", onnx("::2", (2**18 + 2,)))
add("shards_in_whole_lines", "threads", onnx("1:, 1:", (2050, 66)))
add(
    "transpose_corner",
    "tile corner",
    onnx(":", (9, 9), layout="transposed"),
    layouts=["transposed"],
)
add(
    "splat_by_memset",
    "contiguity",
    onnx(":", (2, 16), "float16", "broadcast"),
    layouts=["broadcast"],
)
add("every_second_reads_past_end", "overrun", onnx("1::2", (32,)), isolate=True)
add("drop_alpha_writes_past_end", "overrun", onnx(":, :3", (17, 4), "uint8"), isolate=True)
add("pixel_columns_start_early", "overrun", onnx(":, :2, :3", (257, 3, 4), "uint8"), isolate=True)
add(
    "offset_in_int",
    "narrowed offset",
    onnx(f"{2**31}::2", HUGE, "uint8"),
    thorough=True,
    isolate=True,
)

add = twin("native_flip", ps.numpy.Flip, "kernel", wrappers.Flip)
add("reverse_remainder_keeps_lanes", "shuffle", flip(0, (72,)))
add("reverse_splits_eight_bytes", "shuffle", flip(0, (32,), "int64"))
add("divide_by_short_magic", "fast division", flip((1, 3), (300, 300, 2, 2)))
add("mirror_reads_before_start", "overrun", flip(0, (20, 3), "uint8"), isolate=True)
add(
    "reverse_aligns_by_elements",
    "alignment",
    flip(0, (16,), "float32", "unaligned"),
    layouts=["unaligned"],
    isolate=True,
)

add = twin("native_slice_grad", ps.onnx.Slice, "grad", wrappers.SliceGrad)
add("tail_judged_before_peeling", "alignment", onnx(":, 1:65", (2, 67)))
add("streamed_zero_tail", "lost tail", onnx(":5", (2**16 + 1,), "float16"))
add("spread_high_half_width", "shuffle", onnx("::2", (40,), "float16"))
add("spanning_skips_zeros", "unwritten zeros", onnx("::2", (5,)))
add("empty_skips_zeros", "unwritten zeros", onnx("2:2", (5,)))
add("spread_writes_past_end", "overrun", onnx("1::2", (32,)), isolate=True)

add = twin("native_split", ps.tf.SplitV, "kernel", wrappers.Split)
add("batch_restarts_offset", "many pieces", split_v([1] * 65, 2))
add("block_uses_narrower_pitch", "tile corner", split_v([10, 30], 300))
add("unzip_four_swaps_middle", "shuffle", split_v([1] * 4, 16))
add("five_pieces_unzipped_as_four", "fast path", split_v([1] * 5, 16))

add = twin("native_split_grad", ps.tf.SplitV, "grad", wrappers.SplitGrad)
add("zip_tail_from_shard_start", "threads", split_v([1, 1], 2**16 + 2))
add(
    "missing_zeros_first_block",
    "missing gradient",
    split_v([10, 30], 300, missing=(1,)),
    missing_grads=True,
)

add = twin("launch", ps.tf.StridedSlice, "kernel", launches.StridedSlice)
add("step_in_int", "narrowed step", tf(f"::{2**32 + 1}", (3,)))
add("merges_across_dropped_axis", "merge", tf(":, 1:2, :, 1:", (2, 2, 2, 3)))
add("pitch_in_short", "narrowed offset", tf(":, :3", (2, 40000)))
add("coordinates_in_half", "narrowed offset", tf(":, ::2", (2, 4201), "float16"))
add("half_pairs_stay_in_order", "shuffle", tf("::-1", (64,), "float16"))
add("vector_load_checks_first_row", "alignment", tf(":, 4:36", (2, 37)))
add("specialization_is_reused", "stale cache", tf("1:33", (40,), before=(tf(":32", (40,)),)))
add("large_launch_flushes_subnormals", "values", tf("1:", (5000,)))
add("wide_rows_through_double", "values", tf("1:", (130,), "int64"))
add("images_through_float_texture", "values", tf("1:", (2, 2, 2, 4), "int32"))
add("grid_y_limit", "launch limit", tf(":, 1:", (65536, 3)))
add("grid_stride_rounds_down", "lost tail", tf("1:", (2**18 + 2,)))
add("block_capped_without_loop", "launch limit", tf(":, 1:", (2, 8194)))
add("tile_corner", "tile corner", tf(":, 1:", (33, 34)))
add("last_group_of_tiles", "tile corner", tf(":, 1:", (288, 65)))
add("rows_per_block_round_down", "lost tail", tf(":, 1:", (200, 101)))
add("offset_in_float", "narrowed offset", tf("-8:", HUGE, "uint8"), thorough=True)

add = twin("crop", ps.tf.Slice, "kernel", crops.Slice)
add("long_axis_repeats", "narrowed count", crop([0], [32769], (224000,)))
add("block_test_sees_three_axes", "contiguity", crop([0] * 5, [2, 2, 2, 2, 2], (2, 3, 2, 2, 2)))
add("double_buffer_repeats_odd_chunk", "lost tail", crop([1], [-1], (40000,)))
add("pack_of_four_ignores_begin", "packed channels", crop([0, 1, 0, 0], [2, 4, 2, 2], (2, 8, 2, 2)))
add(
    "padded_block_keeps_its_lane",
    "packed channels",
    crop([0, 1, 0, 0], [2, 17, 2, 2], (2, 20, 2, 2)),
)
add(
    "pack_of_eight_read_as_four",
    "packed channels",
    crop([0, 4, 0, 0], [2, 8, 2, 2], (2, 16, 2, 2), "float16"),
)
add("dma_pitch_in_16_bits", "narrowed offset", crop([0, 1], [2, 3], (2, 16400)))
add("dma_lines_in_12_bits", "narrowed count", crop([0, 0, 1], [2, -1, 2], (2, 4097, 3)))
add("large_block_is_a_view", "aliasing", crop([1], [-1], (20000,)), view=False)
add("complex_has_no_path", "dtype", crop([1], [2], (4,), "complex64"), thorough=True)

add = twin("session", ps.torch.Slice, "kernel", sessions.Slice)
add(
    "plan_key_lacks_step",
    "stale cache",
    torch((0, 0, 4, 2), (4,), before=(torch((0, 0, 2), (4,)),)),
)
add(
    "plan_key_lacks_input_length",
    "stale cache",
    torch((1, 0, 2), (2, 4), before=(torch((1, 0, 2), (2, 3)),)),
)
add(
    "plan_key_keeps_low_bytes",
    "stale cache",
    torch((0, 256, 258), (300,), before=(torch((0, 0, 2), (300,)),)),
)
add(
    "evicted_key_stays",
    "stale cache",
    torch((0, 1), (4,), before=(EARLY, *(torch((0, 2), (n,)) for n in range(5, 69)))),
)
add("weights_cached_by_address", "stale cache", torch((0, 1), (4096,), refills=True))
add(
    "small_results_share_a_ring", "aliasing", torch((0, 1), (4,), after=(EARLY,) * 4), thorough=True
)
add(
    "large_results_share_an_arena",
    "aliasing",
    torch((0, 1), (20000,), after=(torch((0, 2), (30000,)),)),
    thorough=True,
)
add(
    "offset_in_32_bits", "narrowed offset", torch((0, 2**31, None, 2), HUGE, "uint8"), thorough=True
)
add("size_in_int", "narrowed count", torch((0, 0, 4), HUGE, "uint8"), thorough=True)
add(
    "ignores_strides",
    "contiguity",
    torch((0, 1, 2), (3, 2), layout="transposed"),
    layouts=["transposed"],
)
add(
    "takes_column_major_as_dense",
    "contiguity",
    torch((0, 1), (32, 32), layout="transposed"),
    layouts=["transposed"],
)
add(
    "dense_test_drops_sign",
    "contiguity",
    torch((0, 1), (2, 2, 2), layout="reversed"),
    layouts=["reversed"],
)
add(
    "assumes_unit_inner_stride",
    "contiguity",
    torch((0, 1), (9, 9), layout="strided"),
    layouts=["strided"],
)
add(
    "bounce_buffer_filled_once",
    "alignment",
    torch((0, 1), (9000,), layout="unaligned"),
    layouts=["unaligned"],
)

add = twin("split", ps.onnx.Split, "kernel", pieces.Split)
add("piece_number_in_a_byte", "many pieces", split([1] * 257, 2))
add("search_stops_at_empty_piece", "many pieces", split([1, 1, 0] + [1] * 6, 2))
add("even_test_sees_ends_and_total", "fast path", split([2, 1, 3, 2], 2))
add(
    "offset_table_is_reused",
    "stale cache",
    split([2, 1, 1, 1, 1], 2, before=(split([1, 1, 1, 1, 2], 2),)),
)
add("offset_table_in_16_bits", "narrowed offset", split([65536, 3], 1))
add("vector_width_ignores_offset", "alignment", split([1, 4, 3], 8))
add("three_way_grid_from_first_piece", "launch limit", split([10, 300, 10], 2))
add("pool_shards_by_mean_width", "threads", split([10, 300, 10, 10], 400))

add = twin("chunk_grad", ps.torch.Chunk, "grad", pieces.ChunkGrad)
add("short_last_piece_at_own_pitch", "many pieces", chunk(34, 0, (67,)))
add("last_batch_of_one_is_lost", "many pieces", chunk(33, 0, (33,)))
add("half_pairs_lose_odd_column", "lost tail", chunk(2, 1, (2, 130), "float16"))
add(
    "expanded_piece_is_one_value",
    "contiguity",
    chunk(2, 0, (4, 3), layout="broadcast"),
    layouts=["broadcast"],
)
add(
    "missing_piece_is_an_error",
    "missing gradient",
    chunk(3, 0, (5, 2), missing=(1, 2)),
    missing_grads=True,
)
add(
    "missing_piece_takes_no_room",
    "missing gradient",
    chunk(3, 0, (5, 2), missing=(1,)),
    missing_grads=True,
)

add = twin("scatter", ps.tf.StridedSlice, "grad", scatters.StridedSliceGrad)
add(
    "workspace_cleared_for_new_shapes",
    "stale cache",
    tf("5:", (1024,), before=(tf(":5", (1024,)),)),
)
add("clear_in_one_capped_grid", "unwritten zeros", tf("::2", (2**19 + 2,)))
add("padding_test_sees_two_axes", "unwritten zeros", tf("::2", (4, 32, 32)))
add("reversed_border_from_start", "unwritten zeros", tf("99:49:-1", (4096,)))
add("mixed_precision_scatter", "values", tf("::2", (2**15,)))
add("mask_by_multiplying", "values", tf("::2", (1024,), "float16"))
add("shards_overlap_and_add", "threads", tf("1:", (258, 256)))
add("clearing_overtakes_scatter", "threads", tf("::-1", (512, 256)))
add("half_atomic_clobbers_neighbour", "alignment", tf("1:", (20, 33), "float16"))

add = twin("update", ps.onnx.Slice, "update", updates.Update)
add("long_reversed_rows_go_forwards", "fast path", onnx("::-1", (64,)))
add("vector_store_clears_gaps", "overrun", onnx("::2", (40,)))
add(
    "skips_assignment_from_itself",
    "aliasing",
    onnx(":, :1", (3, 3), value=ps.torch.Slice(1, 2)),
    thorough=True,
)
add(
    "overlap_staged_by_halves",
    "aliasing",
    onnx("1:", (9,), value=ps.torch.Slice(0, 0, 8)),
    thorough=True,
)
add("broadcast_by_repeating", "broadcast value", onnx("1:", (3, 3), value=(2, 1)), thorough=True)

add = twin("update_grad", ps.torch.Slice, "update_grad", updates.UpdateGrad)
add("clears_from_first_to_last", "fast path", torch((0, 0, None, 2), (8192,)))
add("clears_by_subtracting", "values", torch((0, 1), (4096,), "float16"))
add(
    "sums_one_broadcast_axis",
    "broadcast value",
    torch((0, 1), (3, 2, 3), value=(3,)),
    thorough=True,
)
