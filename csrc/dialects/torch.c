/* The dialect torch has PyTorch's ATen operators. */
#include "dialects/common/axes.h"
#include "dialects/common/splits.h"

static pyslice_status take_from_dim(const pyslice_arg *dim, pyslice_rule rule,
                                    const char *start_name, const char *stop_name,
                                    pyslice_spec *spec) {
    const pyslice_list axes = pyslice_single(dim, "dim");
    pyslice_set_entry(&spec->entries[spec->count++], rule, start_name, stop_name, -1);
    pyslice_place_entries(&axes, spec);
    return PYSLICE_OK;
}

static pyslice_status lower_slice(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)rank;
    const pyslice_list step = pyslice_single(&args[3], "step");
    PYSLICE_TRY(pyslice_check_step(&step, 0, true, error));
    pyslice_rule rule = pyslice_make_rule(PYSLICE_CLAMPED, pyslice_scalar(&args[1]),
                                          pyslice_scalar(&args[2]), pyslice_item(&step, 0));
    if (args[1].form == PYSLICE_ARG_NONE) {
        pyslice_open_start(&rule);
    }
    if (args[2].form == PYSLICE_ARG_NONE) {
        pyslice_open_stop(&rule);
    }
    return take_from_dim(&args[0], pyslice_forward(rule), "start", "end", spec);
}

static pyslice_status lower_narrow(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                   pyslice_error *error) {
    (void)rank;
    const pyslice_list length = pyslice_single(&args[2], "length");
    PYSLICE_TRY(pyslice_check_not_negative(&length, 0, PYSLICE_OUT_OF_BOUNDS, error));
    const pyslice_rule rule = pyslice_make_rule(PYSLICE_SIZED, pyslice_scalar(&args[1]),
                                                pyslice_item(&length, 0), pyslice_known(1));
    return take_from_dim(&args[0], rule, "start", "length", spec);
}

static pyslice_status lower_select(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                   pyslice_error *error) {
    (void)rank;
    (void)error;
    return take_from_dim(&args[0], pyslice_index_rule(pyslice_scalar(&args[1])), "index", NULL,
                         spec);
}

static pyslice_status lower_flip(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                 pyslice_error *error) {
    (void)error;
    return pyslice_lower_flip(pyslice_list_of(&args[0], "dims"), PYSLICE_SCALAR_HAS_AXIS, rank,
                              spec);
}

static pyslice_status lower_squeeze(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                    pyslice_error *error) {
    (void)error;
    return pyslice_lower_squeeze(pyslice_single_or_list(&args[0], "dim"),
                                 PYSLICE_SCALAR_HAS_AXIS | PYSLICE_ONLY_IF_ONE, rank, spec);
}

static pyslice_status lower_unsqueeze(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                      pyslice_error *error) {
    (void)rank;
    (void)error;
    return pyslice_lower_new_axes(pyslice_single(&args[0], "dim"), spec);
}

static pyslice_status lower_split(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)rank;
    const char *name = "split_size_or_sections";
    pyslice_split_along(&args[1], "dim", spec);
    if (args[0].form == PYSLICE_ARG_LIST) {
        return pyslice_split_by_sizes(&args[0], name, PYSLICE_MAY_HAVE_NONE, spec, error);
    }
    spec->split.pieces_if_empty = 1;
    return pyslice_split_every(&args[0], name, 0, spec, error);
}

static pyslice_status lower_chunk(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)rank;
    pyslice_split_along(&args[1], "dim", spec);
    return pyslice_split_by_count(&args[0], "chunks", PYSLICE_SPLIT_CHUNKS, spec, error);
}

static pyslice_status lower_tensor_split(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                         pyslice_error *error) {
    (void)rank;
    pyslice_split_along(&args[1], "dim", spec);
    return pyslice_split_by_indices_or_count(&args[0], "indices_or_sections",
                                             PYSLICE_SPLIT_BALANCED, spec, error);
}

static pyslice_status lower_unbind(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                   pyslice_error *error) {
    (void)rank;
    pyslice_split_along(&args[0], "dim", spec);
    return pyslice_split_into_elements(NULL, "dim", spec, error);
}

static const pyslice_opdef ops[] = {
    {
        .dialect = "torch",
        .name = "Slice",
        .kind = PYSLICE_OP_RANGE,
        .doc = "aten.slice: start:end:step on one axis, as in NumPy. The step is positive.",
        .lower = lower_slice,
        .params = {{"dim", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTIONAL, 0},
                   {"start", PYSLICE_ROLE_START, PYSLICE_INT, PYSLICE_OR_NONE, 0},
                   {"end", PYSLICE_ROLE_STOP, PYSLICE_INT, PYSLICE_OR_NONE, 0},
                   {"step", PYSLICE_ROLE_STEP, PYSLICE_INT, PYSLICE_OPTIONAL, 1}},
    },
    {
        .dialect = "torch",
        .name = "Narrow",
        .kind = PYSLICE_OP_WRAPPED_SIZED,
        .doc = "torch.narrow: length elements from start, which may count from the end.\n\n"
               "Nothing is clamped.",
        .lower = lower_narrow,
        .params = {{"dim", PYSLICE_ROLE_AXIS, PYSLICE_INT, 0, 0},
                   {"start", PYSLICE_ROLE_START, PYSLICE_INT, 0, 0},
                   {"length", PYSLICE_ROLE_SIZE, PYSLICE_INT, 0, 0}},
    },
    {
        .dialect = "torch",
        .name = "Select",
        .kind = PYSLICE_OP_SELECT,
        .doc = "torch.select: one position on an axis, without that axis.",
        .lower = lower_select,
        .params = {{"dim", PYSLICE_ROLE_AXIS, PYSLICE_INT, 0, 0},
                   {"index", PYSLICE_ROLE_START, PYSLICE_INT, 0, 0}},
    },
    {
        .dialect = "torch",
        .name = "Flip",
        .kind = PYSLICE_OP_FLIP,
        .doc = "torch.flip: reverses the listed axes.",
        .lower = lower_flip,
        .params = {{"dims", PYSLICE_ROLE_AXIS, PYSLICE_INTS, 0, 0}},
    },
    {
        .dialect = "torch",
        .name = "Squeeze",
        .kind = PYSLICE_OP_SQUEEZE,
        .doc = "torch.squeeze: removes those of the axes that have length 1.\n\n"
               "By default it looks at every axis.",
        .lower = lower_squeeze,
        .params = {{"dim", PYSLICE_ROLE_AXIS, PYSLICE_INT_OR_INTS, PYSLICE_OR_NONE, 0}},
    },
    {
        .dialect = "torch",
        .name = "Unsqueeze",
        .kind = PYSLICE_OP_UNSQUEEZE,
        .doc = "torch.unsqueeze: adds an axis of length 1 at this place in the result.",
        .lower = lower_unsqueeze,
        .params = {{"dim", PYSLICE_ROLE_AXIS, PYSLICE_INT, 0, 0}},
    },
    {
        .dialect = "torch",
        .name = "Split",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "torch.split: one size for every piece but the last, or sizes that total the\n"
               "axis.",
        .lower = lower_split,
        .params = {{"split_size_or_sections", PYSLICE_ROLE_PIECE_SIZE | PYSLICE_ROLE_PIECE_SIZES,
                    PYSLICE_INT_OR_INTS, PYSLICE_PER_PIECE, 0},
                   {"dim", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTIONAL, 0}},
    },
    {
        .dialect = "torch",
        .name = "Chunk",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "torch.chunk: pieces of ceil(length / chunks) elements, so perhaps fewer pieces.",
        .lower = lower_chunk,
        .params = {{"chunks", PYSLICE_ROLE_PIECE_COUNT, PYSLICE_INT, 0, 0},
                   {"dim", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTIONAL, 0}},
    },
    {
        .dialect = "torch",
        .name = "TensorSplit",
        .kind = PYSLICE_OP_SPLIT,
        .doc =
            "torch.tensor_split: a number of nearly equal pieces, or the positions to cut at.\n\n"
            "Pieces may overlap, and then their gradients add.",
        .lower = lower_tensor_split,
        .params = {{"indices_or_sections", PYSLICE_ROLE_PIECE_COUNT | PYSLICE_ROLE_POSITIONS,
                    PYSLICE_INT_OR_INTS, PYSLICE_PER_PIECE, 0},
                   {"dim", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTIONAL, 0}},
    },
    {
        .dialect = "torch",
        .name = "Unbind",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "torch.unbind: a piece for each position on the axis, without that axis.",
        .lower = lower_unbind,
        .params = {{"dim", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTIONAL, 0}},
    },
};

const pyslice_dialect pyslice_torch_dialect = PYSLICE_DIALECT("torch", ops);
