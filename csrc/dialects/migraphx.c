/* The dialect migraphx has the operators of AMD's MIGraphX. */
#include "dialects/common/axes.h"
#include "dialects/common/shared_ops.h"

static pyslice_status lower_slice(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                  pyslice_error *error) {
    pyslice_ranges op = {
        .axes = pyslice_list_of(&args[0], "axes"),
        .starts = pyslice_list_of(&args[1], "starts"),
        .stops = pyslice_list_of(&args[2], "ends"),
        .steps = {.count = PYSLICE_OMITTED},
        .bounds_mode = PYSLICE_CLAMPED,
    };
    if (op.axes.count == 0) {
        /* An op with no axes is refused only once it meets a shape, so that stored ones still
         * load. */
        spec->needs_rank = true;
        if (rank != PYSLICE_ANY_RANK) {
            return pyslice_check_some_axes(&op.axes, error);
        }
        op.axes.count = PYSLICE_OMITTED;
    }
    return pyslice_lower_ranges(&op, spec, error);
}

static pyslice_status lower_step(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                 pyslice_error *error) {
    (void)rank;
    const pyslice_list axes = pyslice_list_of(&args[0], "axes");
    const pyslice_list steps = pyslice_list_of(&args[1], "steps");
    const pyslice_list *const lists[] = {&axes, &steps};
    int count = 0;
    PYSLICE_TRY(pyslice_common_count(lists, 2, &count, error));
    if (count == PYSLICE_UNKNOWN_COUNT) {
        spec->others.rule = pyslice_forward(pyslice_step_rule(pyslice_unknown()));
    }
    for (int i = 0; i < count; i++) {
        PYSLICE_TRY(pyslice_check_step(&steps, i, true, error));
        pyslice_add_entry(spec, pyslice_forward(pyslice_step_rule(pyslice_item(&steps, i))), &steps,
                          &steps);
    }
    pyslice_place_entries(&axes, spec);
    return PYSLICE_OK;
}

static pyslice_status lower_squeeze(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                    pyslice_error *error) {
    (void)error;
    return pyslice_lower_squeeze(pyslice_list_of(&args[0], "axes"),
                                 PYSLICE_EMPTY_IS_ALL | PYSLICE_REPEATS, rank, spec);
}

static pyslice_status lower_reverse(const pyslice_arg *args, int rank, pyslice_spec *spec,
                                    pyslice_error *error) {
    (void)error;
    return pyslice_lower_flip(pyslice_list_of(&args[0], "axes"), PYSLICE_REPEATS, rank, spec);
}

static const pyslice_opdef ops[] = {
    {
        .dialect = "migraphx",
        .name = "Slice",
        .kind = PYSLICE_OP_RANGE,
        .doc = "MIGraphX's slice: starts[i]:ends[i] on axes[i], as in NumPy.\n\n"
               "It needs at least one axis.",
        .lower = lower_slice,
        .params = {{"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, 0, 0},
                   {"starts", PYSLICE_ROLE_START, PYSLICE_INTS, 0, 0},
                   {"ends", PYSLICE_ROLE_STOP, PYSLICE_INTS, 0, 0}},
    },
    {
        .dialect = "migraphx",
        .name = "Step",
        .kind = PYSLICE_OP_RANGE,
        .doc = "MIGraphX's step: ::steps[i] on axes[i]. Steps are positive.",
        .lower = lower_step,
        .params = {{"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, 0, 0},
                   {"steps", PYSLICE_ROLE_STEP, PYSLICE_INTS, 0, 0}},
    },
    {
        .dialect = "migraphx",
        .name = "Squeeze",
        .kind = PYSLICE_OP_SQUEEZE,
        .doc = "MIGraphX's squeeze: removes axes of length 1; if none is named, all such.",
        .lower = lower_squeeze,
        .params = {{"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, PYSLICE_OPTIONAL, 0}},
    },
    {
        .dialect = "migraphx",
        .name = "Unsqueeze",
        .kind = PYSLICE_OP_UNSQUEEZE,
        .doc = "MIGraphX's unsqueeze: adds axes of length 1 at these places in the result.",
        .lower = pyslice_onnx_unsqueeze,
        .params = {{"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, 0, 0}},
    },
    {
        .dialect = "migraphx",
        .name = "Reverse",
        .kind = PYSLICE_OP_FLIP,
        .doc = "MIGraphX's reverse: reverses the listed axes.",
        .lower = lower_reverse,
        .params = {{"axes", PYSLICE_ROLE_AXIS, PYSLICE_INTS, 0, 0}},
    },
};

const pyslice_dialect pyslice_migraphx_dialect = PYSLICE_DIALECT("migraphx", ops);
