/* The dialect tf has TensorFlow's operators. */
#include "dialects/common/axes.h"
#include "dialects/common/masked.h"
#include "dialects/common/shared_ops.h"
#include "dialects/common/splits.h"

static pyslice_status lower_strided_slice(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                          pyslice_error *error) {
    const pyslice_masked op = pyslice_masked_of(args);
    return pyslice_lower_masked(&op, rank, spec, error);
}

pyslice_status pyslice_tf_slice(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                pyslice_error *error) {
    const pyslice_list begins = pyslice_list_of(&args[0], "begin");
    const pyslice_list sizes = pyslice_list_of(&args[1], "size");
    const pyslice_list *const lists[] = {&begins, &sizes};
    int count = 0;
    PYSLICE_TRY(pyslice_count_axes(lists, 2, rank, spec, &count, error));
    for (int i = 0; i < count; i++) {
        const pyslice_value size = pyslice_item(&sizes, i);
        PYSLICE_TRY(pyslice_check_not_negative(&begins, i, PYSLICE_OUT_OF_BOUNDS, error));
        if (size.value < -1) {
            return pyslice_refuse_item(&sizes, i, PYSLICE_OUT_OF_BOUNDS,
                                       "it must be at least 0, or -1 for the rest of the axis",
                                       error);
        }
        const pyslice_rule rule =
            pyslice_make_rule(PYSLICE_SIZED, pyslice_item(&begins, i), size, pyslice_known(1));
        pyslice_entry *entry = pyslice_add_entry(spec, rule, &begins, &sizes);
        pyslice_set_special_values(entry, PYSLICE_INSIDE_AXIS, PYSLICE_MINUS_ONE_IS_END);
    }
    return PYSLICE_OK;
}

pyslice_status pyslice_tf_split_v(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)rank;
    pyslice_split_along(&args[1], "axis", spec);
    return pyslice_split_by_sizes(&args[0], "size_splits", PYSLICE_MAY_HAVE_REST, spec, error);
}

pyslice_status pyslice_tf_split(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                pyslice_error *error) {
    (void)rank;
    pyslice_split_along(&args[1], "axis", spec);
    return pyslice_split_by_count(&args[0], "num_split", PYSLICE_SPLIT_EQUAL, spec, error);
}

pyslice_status pyslice_tf_unpack(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                 pyslice_error *error) {
    (void)rank;
    pyslice_split_along(&args[1], "axis", spec);
    return pyslice_split_into_elements(&args[0], "num", spec, error);
}

static pyslice_status lower_squeeze(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                    pyslice_error *error) {
    (void)error;
    return pyslice_lower_squeeze(pyslice_list_of(&args[0], "axis"),
                                 PYSLICE_EMPTY_IS_ALL | PYSLICE_REPEATS, rank, spec);
}

pyslice_status pyslice_tf_expand_dims(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                      pyslice_error *error) {
    (void)rank;
    (void)error;
    return pyslice_lower_new_axes(pyslice_single(&args[0], "axis"), spec);
}

pyslice_status pyslice_tf_reverse(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)error;
    return pyslice_lower_flip(pyslice_list_of(&args[0], "axis"), 0, rank, spec);
}

static const pyslice_opdef ops[] = {
    {
        .dialect = "tf",
        .name = "StridedSlice",
        .kind = PYSLICE_OP_RANGE,
        .doc = "tf.strided_slice: a NumPy index spelled as three lists and five masks.\n\n"
               "Mask bits count entries, not axes. An entry is the first of these that its bits\n"
               "make it: an ellipsis, a new axis, a shrink (the index begin[i]), or the range\n"
               "begin[i]:end[i]:strides[i], whose masked bounds are left open.",
        .lower = lower_strided_slice,
        .params = {PYSLICE_MASKED_PARAMS},
    },
    {
        .dialect = "tf",
        .name = "Slice",
        .kind = PYSLICE_OP_SIZED,
        .doc = "tf.slice: size[i] elements from begin[i], for every axis.\n\n"
               "A size of -1 is the rest of the axis. Nothing wraps and nothing is clamped.",
        .lower = pyslice_tf_slice,
        .params = {{"begin", PYSLICE_ROLE_START, PYSLICE_INTS, 0, 0},
                   {"size", PYSLICE_ROLE_SIZE, PYSLICE_INTS, 0, 0}},
    },
    {
        .dialect = "tf",
        .name = "SplitV",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "tf.split with sizes, which total the axis. One may be -1, for the remainder.",
        .lower = pyslice_tf_split_v,
        .params = {{"size_splits", PYSLICE_ROLE_PIECE_SIZES, PYSLICE_INTS, PYSLICE_PER_PIECE, 0},
                   {"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTIONAL, 0}},
    },
    {
        .dialect = "tf",
        .name = "Split",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "tf.split with a number of equal pieces, which must divide the axis.",
        .lower = pyslice_tf_split,
        .params = {{"num_split", PYSLICE_ROLE_PIECE_COUNT, PYSLICE_INT, 0, 0},
                   {"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTIONAL, 0}},
    },
    {
        .dialect = "tf",
        .name = "Unpack",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "tf.unstack: a piece for each position on the axis, without that axis.\n\n"
               "If num is given, it must be the length of the axis.",
        .lower = pyslice_tf_unpack,
        .params = {{"num", PYSLICE_ROLE_AXIS_LENGTH, PYSLICE_INT, PYSLICE_OR_NONE, 0},
                   {"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTIONAL, 0}},
    },
    {
        .dialect = "tf",
        .name = "Squeeze",
        .kind = PYSLICE_OP_SQUEEZE,
        .doc = "tf.squeeze: removes axes, which must have length 1; if none is named, all such.",
        .lower = lower_squeeze,
        .params = {{"axis", PYSLICE_ROLE_AXIS, PYSLICE_INTS, PYSLICE_OPTIONAL, 0}},
    },
    {
        .dialect = "tf",
        .name = "ExpandDims",
        .kind = PYSLICE_OP_UNSQUEEZE,
        .doc = "tf.expand_dims: adds an axis of length 1 at this place in the result.",
        .lower = pyslice_tf_expand_dims,
        .params = {{"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT, 0, 0}},
    },
    {
        .dialect = "tf",
        .name = "ReverseV2",
        .kind = PYSLICE_OP_FLIP,
        .doc = "tf.reverse: reverses the listed axes.",
        .lower = pyslice_tf_reverse,
        .params = {{"axis", PYSLICE_ROLE_AXIS, PYSLICE_INTS, 0, 0}},
    },
};

const pyslice_dialect pyslice_tf_dialect = PYSLICE_DIALECT("tf", ops);
