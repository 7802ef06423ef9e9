/* The dialect onnx has the operators as the ONNX specification defines them. */

#include "dialects/common/shared_ops.h"
#include "dialects/common/splits.h"

enum { FIRST_UNEVEN_OPSET = 18 };

static pyslice_status lower_slice(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)rank;
    const pyslice_ranges op = pyslice_onnx_ranges(args);
    return pyslice_lower_ranges(&op, spec, error);
}

static pyslice_status check_split_arguments(const pyslice_arg *sizes, const pyslice_arg *count,
                                            int64_t opset, pyslice_error *error) {
    if (opset < 1) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT,
                            "opset is %" PRId64 ", but it must be at least 1", opset);
    }
    if (sizes->form == PYSLICE_ARG_NONE && count->form == PYSLICE_ARG_NONE) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT,
                            "split and num_outputs are both None, but one of them is needed");
    }
    if (sizes->form != PYSLICE_ARG_NONE && count->form != PYSLICE_ARG_NONE &&
        opset >= FIRST_UNEVEN_OPSET) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT,
                            "split and num_outputs are both given, but opset %" PRId64
                            " allows only one of them",
                            opset);
    }
    if (sizes->form == PYSLICE_ARG_LIST && count->form == PYSLICE_ARG_SCALAR &&
        sizes->count != count->scalar) {
        return PYSLICE_FAIL(error, PYSLICE_LENGTH_MISMATCH,
                            "split has length %" PRId64 " and num_outputs is %" PRId64
                            ", but they must be equal",
                            sizes->count, count->scalar);
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_onnx_split(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)rank;
    const int64_t opset = args[3].scalar;
    PYSLICE_TRY(check_split_arguments(&args[0], &args[2], opset, error));
    pyslice_split_along(&args[1], "axis", spec);
    if (args[0].form != PYSLICE_ARG_NONE) {
        return pyslice_split_by_sizes(&args[0], "split", 0, spec, error);
    }
    const pyslice_split_kind kind =
        opset >= FIRST_UNEVEN_OPSET ? PYSLICE_SPLIT_CEILING : PYSLICE_SPLIT_EQUAL;
    return pyslice_split_by_count(&args[2], "num_outputs", kind, spec, error);
}

pyslice_status pyslice_onnx_split_to_sequence(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                              pyslice_error *error) {
    (void)rank;
    pyslice_split_along(&args[1], "axis", spec);
    if (args[0].form == PYSLICE_ARG_NONE) {
        PYSLICE_TRY(pyslice_split_into_elements(NULL, "split", spec, error));
        spec->split.drop_axis = args[2].scalar == 0;
        return PYSLICE_OK;
    }
    if (args[0].form == PYSLICE_ARG_LIST) {
        return pyslice_split_by_sizes(&args[0], "split", 0, spec, error);
    }
    return pyslice_split_every(&args[0], "split", 1, spec, error);
}

static pyslice_status lower_squeeze(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                    pyslice_error *error) {
    (void)error;
    return pyslice_lower_squeeze(pyslice_list_of(&args[0], "axes"), 0, rank, spec);
}

pyslice_status pyslice_onnx_unsqueeze(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                      pyslice_error *error) {
    (void)rank;
    (void)error;
    return pyslice_lower_new_axes(pyslice_list_of(&args[0], "axes"), spec);
}

static const pyslice_opdef ops[] = {
    {
        .dialect = "onnx",
        .name = "Slice",
        .kind = PYSLICE_OP_RANGE,
        .doc = "ONNX's Slice: starts[i]:ends[i]:steps[i] on axes[i], by default the leading\n"
               "ones.\n\n"
               "As in NumPy, except that a negative step clamps its start to the first element,\n"
               "where NumPy would give an empty result.",
        .lower = lower_slice,
        .params = {PYSLICE_ONNX_SLICE_PARAMS},
    },
    {
        .dialect = "onnx",
        .name = "Split",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "ONNX's Split: sizes that total the axis, or a number of outputs.\n\n"
               "From opset 18, all outputs but the last have ceil(length / num_outputs)\n"
               "elements. Before it, num_outputs must divide the axis.",
        .lower = pyslice_onnx_split,
        .params = {PYSLICE_ONNX_SPLIT_PARAMS},
    },
    {
        .dialect = "onnx",
        .name = "SplitToSequence",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "ONNX's SplitToSequence: one size for every piece, or sizes that total the axis.\n\n"
               "Without split the pieces have one element, and lose the axis if keepdims is 0.",
        .lower = pyslice_onnx_split_to_sequence,
        .params = {PYSLICE_ONNX_SEQUENCE_PARAMS},
    },
    {
        .dialect = "onnx",
        .name = "Squeeze",
        .kind = PYSLICE_OP_SQUEEZE,
        .doc = "ONNX's Squeeze: removes axes, which must have length 1; by default, all such.",
        .lower = lower_squeeze,
        .params = {{"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, PYSLICE_OR_NONE, 0}},
    },
    {
        .dialect = "onnx",
        .name = "Unsqueeze",
        .kind = PYSLICE_OP_UNSQUEEZE,
        .doc = "ONNX's Unsqueeze: adds axes of length 1 at these places in the result.",
        .lower = pyslice_onnx_unsqueeze,
        .params = {{"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, 0, 0}},
    },
};

const pyslice_dialect pyslice_onnx_dialect = PYSLICE_DIALECT("onnx", ops);
