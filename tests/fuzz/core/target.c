/* A libFuzzer target: a chain of any dialects' ops on any shape, against the plain model; or else
 * the primitives of a fused function. */
#include "fuzz.h"

#include <string.h>

#include "move/policy.h"

enum { LONGEST_CHAIN = 4, MOST_REASONED_PIECES = 2048 };

bool verbose;
static int most_threads;

static void draw_engine(void) {
    const pyslice_kernels *tables[PYSLICE_MAX_TABLES];
    pyslice_use_kernels(tables[draw_below(pyslice_list_kernels(tables))]);
    const int64_t tile_bytes = draw_one_in(2) ? 64 << draw_below(9) : 0;
    pyslice_force_large_paths(tile_bytes, draw_one_in(2));
    pyslice_set_num_threads(draw_one_in(64) ? most_threads : 1);
}

static pyslice_status plan_piece(pyslice_chain chain, const tensor *input, pyslice_purpose purpose,
                                 int64_t piece, pyslice_plan *plan, pyslice_error *error) {
    pyslice_pieces pieces;
    PYSLICE_TRY(pyslice_begin_pieces(chain, input->rank, input->shape, purpose, &pieces, error));
    if (pieces.count == 0) {
        return PYSLICE_FAIL(error, PYSLICE_OUT_OF_BOUNDS, "there are no pieces");
    }
    for (int64_t i = 0; i < piece; i++) {
        (void)pyslice_next_range(&pieces);
    }
    const pyslice_status status = pyslice_next_plan(&pieces, plan, error);
    if (input->origins != NULL && pieces.count <= MOST_PIECES && draw_one_in(2)) {
        check_split_moves(&pieces);
    }
    return status;
}

static void check_plan(const pyslice_plan *plan, const tensor *result) {
    REQUIRE(plan->rank == result->rank);
    REQUIRE(memcmp(plan->shape, result->shape, (size_t)plan->rank * sizeof(int64_t)) == 0);
    int64_t input_strides[PYSLICE_MAX_RANK];
    for (int axis = 0; axis < plan->input_rank; axis++) {
        const pyslice_range range = plan->ranges[axis];
        REQUIRE(range.count >= 2 || (range.step == 1 && (range.count == 1 || range.start == 0)));
        const int64_t last = range.start + ((range.count - 1) * range.step);
        REQUIRE(range.count == 0 || (range.start >= 0 && range.start < plan->input_shape[axis] &&
                                     last >= 0 && last < plan->input_shape[axis]));
        input_strides[axis] = result->origins == NULL ? draw_integer() : 1;
    }
    /* These have only to get through huge lengths and strides without overflow. */
    int64_t offset = 0;
    int64_t strides[PYSLICE_MAX_RANK];
    (void)pyslice_layout(plan, input_strides, &offset, strides, NULL);
    (void)pyslice_dense_strides(plan->input_rank, plan->input_shape, strides, NULL);
    (void)pyslice_hash_plan(plan);
    (void)pyslice_judge_plan(plan);
    if (result->origins != NULL) {
        check_slice_moves(plan, result);
    }
}

/* Reasoning takes a turn for each piece, and millions are allowed. */
static bool is_slow(pyslice_chain chain) {
    const int place = pyslice_find_split(chain);
    if (place < 0) {
        return false;
    }
    const pyslice_split_spec *split = &chain.ops[place]->spec.split;
    return split->kind != PYSLICE_SPLIT_EVERY && split->number > MOST_REASONED_PIECES;
}

/* The model follows one piece, and the ops after a split may refuse another. */
static bool accepts_every_piece(pyslice_chain chain, const tensor *input, pyslice_purpose purpose) {
    const int split = pyslice_find_split(chain);
    if (split < 0 || split == chain.count - 1) {
        return true;
    }
    pyslice_pieces pieces;
    pyslice_plan plan;
    pyslice_error error;
    bool accepts = pyslice_begin_pieces(chain, input->rank, input->shape, purpose, &pieces,
                                        &error) == PYSLICE_OK &&
                   pieces.count <= MOST_REASONED_PIECES;
    for (int64_t i = 0; accepts && i < pieces.count; i++) {
        accepts = pyslice_next_plan(&pieces, &plan, &error) == PYSLICE_OK;
    }
    return accepts;
}

static void check_chain(void) {
    tensor input;
    input.rank = draw_shape(input.shape);
    begin_tensor(&input);
    for (int axis = 0; verbose && axis < input.rank; axis++) {
        (void)fprintf(stderr, "shape[%d] = %lld\n", axis, (long long)input.shape[axis]);
    }
    const pyslice_purpose purpose = draw_one_in(4) ? PYSLICE_TO_INFER : PYSLICE_TO_RUN;
    const bool reasons = draw_one_in(16);

    const pyslice_op *ops[LONGEST_CHAIN];
    pyslice_chain chain = {ops, 0};
    tensor result = input;
    int64_t piece = 0;
    bool valid = true;
    for (int tries = 1 + draw_below(LONGEST_CHAIN); tries > 0; tries--) {
        const pyslice_op *op = draw_op(result.rank, pyslice_find_split(chain) < 0);
        if (op != NULL) {
            piece = op->spec.is_split && valid ? draw_below(MOST_PIECES) : piece;
            ops[chain.count++] = op;
            valid = valid && apply_op(op, purpose, &piece, &result);
        }
    }

    pyslice_plan plan;
    pyslice_error error;
    const pyslice_status status =
        pyslice_find_split(chain) < 0
            ? pyslice_resolve(chain, input.rank, input.shape, purpose, &plan, &error)
            : plan_piece(chain, &input, purpose, piece, &plan, &error);
    REQUIRE(valid == (status == PYSLICE_OK));
    if (valid) {
        check_plan(&plan, &result);
    } else {
        require_worded(status, &error);
    }
    if (reasons && !is_slow(chain)) {
        valid = valid && accepts_every_piece(chain, &input, purpose);
        check_reasoning(chain, &input, piece, valid ? &result : NULL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (most_threads == 0) {
        most_threads = pyslice_get_num_threads();
        verbose = getenv("PYSLICE_FUZZ_VERBOSE") != NULL;
    }
    begin_input(bytes, size);
    draw_engine();
    if (draw_one_in(4)) {
        check_regions();
    } else {
        check_chain();
    }
    end_input();
    return 0;
}
