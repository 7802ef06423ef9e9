/* One dialect defines each of these lowerings, and others use it unchanged. The comments list the
 * parameters that it expects. */
#ifndef PYSLICE_SHARED_OPS_H
#define PYSLICE_SHARED_OPS_H

#include "dialects/common/axes.h"

pyslice_lowering pyslice_tf_slice;       /* (begin, size) */
pyslice_lowering pyslice_tf_split;       /* (num_split, axis) */
pyslice_lowering pyslice_tf_split_v;     /* (size_splits, axis) */
pyslice_lowering pyslice_tf_unpack;      /* (num, axis) */
pyslice_lowering pyslice_tf_expand_dims; /* (axis) */
pyslice_lowering pyslice_tf_reverse;     /* (axis) */
pyslice_lowering pyslice_onnx_unsqueeze; /* (axes) */

/* ---- What the dialects onnx and onnxruntime have in common ---- */

/* clang-format off */
#define PYSLICE_ONNX_SLICE_PARAMS                                                                  \
    {"starts", PYSLICE_ROLE_START, PYSLICE_INTS, 0, 0},                                            \
    {"ends", PYSLICE_ROLE_STOP, PYSLICE_INTS, 0, 0},                                               \
    {"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, PYSLICE_OR_NONE, 0},                                 \
    {"steps", PYSLICE_ROLE_STEP, PYSLICE_INTS, PYSLICE_OR_NONE, 0}

#define PYSLICE_ONNX_SPLIT_PARAMS                                                                  \
    {"split", PYSLICE_ROLE_PIECE_SIZES, PYSLICE_INTS, PYSLICE_OR_NONE | PYSLICE_PER_PIECE, 0},     \
    {"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTION, 0},                                   \
    {"num_outputs", PYSLICE_ROLE_PIECE_COUNT, PYSLICE_INT, PYSLICE_OR_NONE | PYSLICE_KEYWORD, 0},  \
    {"opset", PYSLICE_ROLE_OPTION, PYSLICE_INT, PYSLICE_OPTION | PYSLICE_STATIC, 18}

#define PYSLICE_ONNX_SEQUENCE_PARAMS                                                               \
    {"split", PYSLICE_ROLE_PIECE_SIZE | PYSLICE_ROLE_PIECE_SIZES, PYSLICE_INT_OR_INTS,             \
     PYSLICE_OR_NONE | PYSLICE_PER_PIECE, 0},                                                      \
    {"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTION, 0},                                   \
    {"keepdims", PYSLICE_ROLE_OPTION, PYSLICE_INT, PYSLICE_OPTION | PYSLICE_STATIC, 1}
/* clang-format on */

/* Reads the arguments of ONNX's Slice. */
static inline pyslice_ranges pyslice_onnx_ranges(const pyslice_arg *args) {
    return (pyslice_ranges){
        .starts = pyslice_list_of(&args[0], "starts"),
        .stops = pyslice_list_of(&args[1], "ends"),
        .axes = pyslice_list_of(&args[2], "axes"),
        .steps = pyslice_list_of(&args[3], "steps"),
        .bounds_mode = PYSLICE_CLAMPED_INSIDE,
    };
}

pyslice_lowering pyslice_onnx_split;
pyslice_lowering pyslice_onnx_split_to_sequence;

#endif
