/* The dialect openvino has OpenVINO's operators, as its core library evaluates them. */
#include "dialects/common/axes.h"
#include "dialects/common/masked.h"
#include "dialects/common/splits.h"

static pyslice_status lower_strided_slice(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                          pyslice_error *error) {
    pyslice_masked op = pyslice_masked_of(args);
    op.new_axis_mask = &args[5].mask;
    op.shrink_axis_mask = &args[6].mask;
    op.ellipsis_mask = &args[7].mask;
    op.shrink_ignores_stride = true;
    PYSLICE_TRY(pyslice_lower_masked(&op, rank, spec, error));
    for (int i = 0; i < spec->count; i++) {
        if (pyslice_is_range(&spec->entries[i])) {
            spec->entries[i].rule.bounds_mode = PYSLICE_CLAMPED_INSIDE;
        }
    }
    return PYSLICE_OK;
}

static pyslice_status lower_slice(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)rank;
    const pyslice_ranges op = {
        .starts = pyslice_list_of(&args[0], "start"),
        .stops = pyslice_list_of(&args[1], "stop"),
        .steps = pyslice_list_of(&args[2], "step"),
        .axes = pyslice_list_of(&args[3], "axes"),
        .bounds_mode = PYSLICE_CLAMPED_INSIDE,
    };
    spec->min_rank = 1;
    return pyslice_lower_ranges(&op, spec, error);
}

static pyslice_status lower_variadic_split(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                           pyslice_error *error) {
    (void)rank;
    pyslice_split_along(&args[0], "axis", spec);
    return pyslice_split_by_sizes(&args[1], "split_lengths",
                                  PYSLICE_MAY_HAVE_REST | PYSLICE_MAY_HAVE_NONE, spec, error);
}

static pyslice_status lower_split(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)rank;
    pyslice_split_along(&args[0], "axis", spec);
    return pyslice_split_by_count(&args[1], "num_splits", PYSLICE_SPLIT_EQUAL, spec, error);
}

static pyslice_status lower_squeeze(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                    pyslice_error *error) {
    (void)error;
    const unsigned reading =
        PYSLICE_EMPTY_IS_ALL | PYSLICE_REPEATS | PYSLICE_SCALAR_HAS_AXIS | PYSLICE_ONLY_IF_ONE;
    return pyslice_lower_squeeze(pyslice_list_of(&args[0], "axes"), reading, rank, spec);
}

/* OpenVINO drops repeated numbers before it works out the result's rank. */
static pyslice_status lower_unsqueeze(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                      pyslice_error *error) {
    (void)rank;
    const pyslice_list axes = pyslice_list_of(&args[0], "axes");
    PYSLICE_TRY(pyslice_check_some_axes(&axes, error));
    PYSLICE_TRY(pyslice_lower_new_axes(axes, spec));
    if (spec->certainty != PYSLICE_KNOWN_AXES && axes.count > 1) {
        spec->certainty = PYSLICE_UNKNOWN_RANK;
    }
    int kept = 0;
    for (int i = 0; i < spec->count; i++) {
        int first = 0;
        while (pyslice_item(&axes, first).value != pyslice_item(&axes, i).value) {
            first++;
        }
        if (first == i) {
            spec->entries[kept++] = spec->entries[i];
        }
    }
    spec->count = kept;
    return PYSLICE_OK;
}

static pyslice_status lower_reverse(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                    pyslice_error *error) {
    (void)error;
    return pyslice_lower_flip(pyslice_list_of(&args[0], "axis"), PYSLICE_REPEATS, rank, spec);
}

static const pyslice_opdef ops[] = {
    {
        .dialect = "openvino",
        .name = "StridedSlice",
        .kind = PYSLICE_OP_RANGE,
        .doc = "OpenVINO's StridedSlice: TensorFlow's, with masks that are lists of bits.\n\n"
               "A negative stride clamps its begin to the first element, as ONNX does. A\n"
               "shrink ignores its stride.",
        .lower = lower_strided_slice,
        .params = {{"begin", PYSLICE_ROLE_START, PYSLICE_INTS, 0, 0},
                   {"end", PYSLICE_ROLE_STOP, PYSLICE_INTS, 0, 0},
                   {"strides", PYSLICE_ROLE_STEP, PYSLICE_INTS, PYSLICE_OR_NONE, 0},
                   {"begin_mask", PYSLICE_ROLE_BEGIN_MASK, PYSLICE_BITS, PYSLICE_OPTION, 0},
                   {"end_mask", PYSLICE_ROLE_END_MASK, PYSLICE_BITS, PYSLICE_OPTION, 0},
                   {"new_axis_mask", PYSLICE_ROLE_NEW_AXIS_MASK, PYSLICE_BITS, PYSLICE_OPTION, 0},
                   {"shrink_axis_mask", PYSLICE_ROLE_SHRINK_AXIS_MASK, PYSLICE_BITS, PYSLICE_OPTION,
                    0},
                   {"ellipsis_mask", PYSLICE_ROLE_ELLIPSIS_MASK, PYSLICE_BITS, PYSLICE_OPTION, 0}},
    },
    {
        .dialect = "openvino",
        .name = "Slice",
        .kind = PYSLICE_OP_RANGE,
        .doc = "OpenVINO's Slice: start[i]:stop[i]:step[i] on axes[i], by default the leading\n"
               "ones.",
        .lower = lower_slice,
        .params = {{"start", PYSLICE_ROLE_START, PYSLICE_INTS, 0, 0},
                   {"stop", PYSLICE_ROLE_STOP, PYSLICE_INTS, 0, 0},
                   {"step", PYSLICE_ROLE_STEP, PYSLICE_INTS, 0, 0},
                   {"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, PYSLICE_OR_NONE, 0}},
    },
    {
        .dialect = "openvino",
        .name = "VariadicSplit",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "OpenVINO's VariadicSplit: sizes that total the axis. One may be -1.",
        .lower = lower_variadic_split,
        .params = {{"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT, 0, 0},
                   {"split_lengths", PYSLICE_ROLE_PIECE_SIZES, PYSLICE_INTS, PYSLICE_PER_PIECE, 0}},
    },
    {
        .dialect = "openvino",
        .name = "Split",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "OpenVINO's Split: a number of equal pieces, which must divide the axis.",
        .lower = lower_split,
        .params = {{"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT, 0, 0},
                   {"num_splits", PYSLICE_ROLE_PIECE_COUNT, PYSLICE_INT, 0, 0}},
    },
    {
        .dialect = "openvino",
        .name = "Squeeze",
        .kind = PYSLICE_OP_SQUEEZE,
        .doc = "OpenVINO's Squeeze: removes those of the axes that have length 1.\n\n"
               "If none is named, it looks at every axis.",
        .lower = lower_squeeze,
        .params = {{"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, PYSLICE_OR_NONE, 0}},
    },
    {
        .dialect = "openvino",
        .name = "Unsqueeze",
        .kind = PYSLICE_OP_UNSQUEEZE,
        .doc = "OpenVINO's Unsqueeze: adds axes of length 1 at these places in the result.\n\n"
               "It needs at least one, and a repeated number counts once.",
        .lower = lower_unsqueeze,
        .params = {{"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, 0, 0}},
    },
    {
        .dialect = "openvino",
        .name = "Reverse",
        .kind = PYSLICE_OP_FLIP,
        .doc = "OpenVINO's Reverse in its \"index\" mode: reverses the listed axes.",
        .lower = lower_reverse,
        .params = {{"axis", PYSLICE_ROLE_AXIS, PYSLICE_INTS, 0, 0}},
    },
};

const pyslice_dialect pyslice_openvino_dialect = PYSLICE_DIALECT("openvino", ops);
