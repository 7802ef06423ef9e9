/* The dialect onnxruntime has ONNX's operators as onnxruntime's CPU kernels run them. */
#include "dialects/common/shared_ops.h"

static pyslice_status lower_slice(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)rank;
    const pyslice_ranges op = pyslice_onnx_ranges(args);
    PYSLICE_TRY(pyslice_add_ranges(&op, spec, error));
    for (int i = 0; i < spec->count; i++) {
        pyslice_set_special_values(&spec->entries[i], PYSLICE_NO_LIMITS,
                                   PYSLICE_LARGEST_STOP_IS_OPEN);
    }
    spec->min_rank = 1;
    pyslice_place_entries(&op.axes, spec);
    return PYSLICE_OK;
}

static pyslice_status lower_squeeze(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                    pyslice_error *error) {
    (void)error;
    return pyslice_lower_squeeze(pyslice_list_of(&args[0], "axes"),
                                 PYSLICE_EMPTY_IS_ALL | PYSLICE_REPEATS, rank, spec);
}

static const pyslice_opdef ops[] = {
    {
        .dialect = "onnxruntime",
        .name = "Slice",
        .kind = PYSLICE_OP_RANGE,
        .doc = "Slice as onnxruntime runs it.\n\n"
               "It is ONNX's, but an end of 2**31 - 1 or 2**63 - 1 means as far as possible in\n"
               "the step's direction, and an input of rank 0 is refused.",
        .lower = lower_slice,
        .params = {PYSLICE_ONNX_SLICE_PARAMS},
    },
    {
        .dialect = "onnxruntime",
        .name = "Split",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "Split as onnxruntime runs it.",
        .lower = pyslice_onnx_split,
        .params = {PYSLICE_ONNX_SPLIT_PARAMS},
    },
    {
        .dialect = "onnxruntime",
        .name = "SplitToSequence",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "SplitToSequence as onnxruntime runs it.",
        .lower = pyslice_onnx_split_to_sequence,
        .params = {PYSLICE_ONNX_SEQUENCE_PARAMS},
    },
    {
        .dialect = "onnxruntime",
        .name = "Squeeze",
        .kind = PYSLICE_OP_SQUEEZE,
        .doc = "Squeeze as onnxruntime runs it.\n\n"
               "It is ONNX's, but an empty list means every axis of length 1, and an axis may be\n"
               "named twice.",
        .lower = lower_squeeze,
        .params = {{"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, PYSLICE_OR_NONE, 0}},
    },
    {
        .dialect = "onnxruntime",
        .name = "Unsqueeze",
        .kind = PYSLICE_OP_UNSQUEEZE,
        .doc = "Unsqueeze as onnxruntime runs it.",
        .lower = pyslice_onnx_unsqueeze,
        .params = {{"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, 0, 0}},
    },
};

const pyslice_dialect pyslice_onnxruntime_dialect = PYSLICE_DIALECT("onnxruntime", ops);
