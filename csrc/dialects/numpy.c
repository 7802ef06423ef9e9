/* The dialect numpy has NumPy's basic index, and its functions that only slice or split. */
#include "dialects/common/axes.h"
#include "dialects/common/splits.h"

static pyslice_status lower_index(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)rank;
    if (args[0].form == PYSLICE_ARG_UNKNOWN) {
        spec->certainty = PYSLICE_UNKNOWN_RANK;
        return PYSLICE_OK;
    }
    return pyslice_parse_index(args[0].text, args[0].count, spec, error);
}

static pyslice_status lower_split(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    (void)rank;
    pyslice_split_along(&args[1], "axis", spec);
    return pyslice_split_by_indices_or_count(&args[0], "indices_or_sections", PYSLICE_SPLIT_EQUAL,
                                             spec, error);
}

static pyslice_status lower_array_split(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                        pyslice_error *error) {
    (void)rank;
    pyslice_split_along(&args[1], "axis", spec);
    return pyslice_split_by_indices_or_count(&args[0], "indices_or_sections",
                                             PYSLICE_SPLIT_BALANCED, spec, error);
}

static pyslice_status lower_squeeze(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                    pyslice_error *error) {
    (void)error;
    const pyslice_list axes = pyslice_single_or_list(&args[0], "axis");
    return pyslice_lower_squeeze(axes, axes.is_scalar ? PYSLICE_SCALAR_HAS_AXIS : 0, rank, spec);
}

static pyslice_status lower_expand_dims(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                        pyslice_error *error) {
    (void)rank;
    (void)error;
    return pyslice_lower_new_axes(pyslice_single_or_list(&args[0], "axis"), spec);
}

static pyslice_status lower_flip(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                 pyslice_error *error) {
    (void)error;
    return pyslice_lower_flip(pyslice_single_or_list(&args[0], "axis"), 0, rank, spec);
}

static const pyslice_opdef ops[] = {
    {
        .dialect = "numpy",
        .name = "Index",
        .kind = PYSLICE_OP_RANGE,
        .doc = "A basic NumPy index, as a tuple or as text such as \"1:, ..., None, ::-1\".\n\n"
               "Arrays and booleans are refused: they select copies, not slices.",
        .lower = lower_index,
        .params = {{"index", PYSLICE_ROLE_INDEX, PYSLICE_INDEX, 0, 0}},
    },
    {
        .dialect = "numpy",
        .name = "Split",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "numpy.split: a number of equal pieces, or the positions to cut at.\n\n"
               "A number must divide the axis. Positions are slice bounds, so pieces may\n"
               "overlap.",
        .lower = lower_split,
        .params = {{"indices_or_sections", PYSLICE_ROLE_PIECE_COUNT | PYSLICE_ROLE_POSITIONS,
                    PYSLICE_INT_OR_INTS, PYSLICE_PER_PIECE, 0},
                   {"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTIONAL, 0}},
    },
    {
        .dialect = "numpy",
        .name = "ArraySplit",
        .kind = PYSLICE_OP_SPLIT,
        .doc = "numpy.array_split: as Split, but a number need not divide the axis.\n\n"
               "The first pieces then have one element more.",
        .lower = lower_array_split,
        .params = {{"indices_or_sections", PYSLICE_ROLE_PIECE_COUNT | PYSLICE_ROLE_POSITIONS,
                    PYSLICE_INT_OR_INTS, PYSLICE_PER_PIECE, 0},
                   {"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT, PYSLICE_OPTIONAL, 0}},
    },
    {
        .dialect = "numpy",
        .name = "Squeeze",
        .kind = PYSLICE_OP_SQUEEZE,
        .doc = "numpy.squeeze: removes axes, which must have length 1; by default, all such.",
        .lower = lower_squeeze,
        .params = {{"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT_OR_INTS, PYSLICE_OR_NONE, 0}},
    },
    {
        .dialect = "numpy",
        .name = "ExpandDims",
        .kind = PYSLICE_OP_UNSQUEEZE,
        .doc = "numpy.expand_dims: adds axes of length 1 at these places in the result.",
        .lower = lower_expand_dims,
        .params = {{"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT_OR_INTS, 0, 0}},
    },
    {
        .dialect = "numpy",
        .name = "Flip",
        .kind = PYSLICE_OP_FLIP,
        .doc = "numpy.flip: reverses axes; by default, all of them.",
        .lower = lower_flip,
        .params = {{"axis", PYSLICE_ROLE_AXIS, PYSLICE_INT_OR_INTS, PYSLICE_OR_NONE, 0}},
    },
};

const pyslice_dialect pyslice_numpy_dialect = PYSLICE_DIALECT("numpy", ops);
