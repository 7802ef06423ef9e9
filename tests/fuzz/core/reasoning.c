/* What is said of a family of shapes must hold on the member that the model ran. */
#include "fuzz.h"

typedef struct {
    const tensor *result; /* NULL unless the member is valid */
    int64_t pieces_before;
} expectation;

static bool compare_shape(void *context, const pyslice_inferred *shape, int64_t repeats) {
    expectation *expected = context;
    const tensor *result = expected->result;
    const bool is_the_piece = 0 <= expected->pieces_before && expected->pieces_before < repeats;
    expected->pieces_before -= repeats;
    if (result != NULL && is_the_piece && shape->rank != PYSLICE_ANY_RANK) {
        REQUIRE(shape->rank == result->rank);
        for (int axis = 0; axis < shape->rank; axis++) {
            REQUIRE(shape->dims[axis].min <= result->shape[axis]);
            REQUIRE(shape->dims[axis].max >= result->shape[axis]);
        }
    }
    return expected->pieces_before > -MOST_PIECES;
}

static void draw_family(const tensor *member, pyslice_shape *family) {
    family->rank = member->rank;
    for (int axis = 0; axis < member->rank; axis++) {
        const int64_t length = member->shape[axis];
        const int kind = draw_below(6);
        pyslice_dim *dim = &family->dims[axis];
        *dim = (pyslice_dim){.variable = axis, .min = length, .max = length};
        if (kind == 5 && axis > 0 && member->shape[axis - 1] == length) {
            *dim = dim[-1];
        } else if (kind > 1) {
            dim->min = kind == 2 ? length / 2 : 0;
            dim->max = kind == 3 && length < INT32_MAX ? length + draw_below(256) : INT64_MAX;
        }
        if (verbose) {
            (void)fprintf(stderr, "variable %d in [%lld, %lld]\n", dim->variable,
                          (long long)dim->min, (long long)dim->max);
        }
    }
}

/* A refusal may say that the answer is not known, but not that the member is invalid. */
static void check_answer(pyslice_status status, const pyslice_error *error, bool member_is_valid) {
    if (status == PYSLICE_OK || status == PYSLICE_OUT_OF_MEMORY) {
        return;
    }
    require_worded(status, error);
    if (verbose) {
        (void)fprintf(stderr, "%s\n", error->message);
    }
    REQUIRE(!member_is_valid || status == PYSLICE_UNDECIDABLE || status == PYSLICE_UNKNOWN_VALUE ||
            status == PYSLICE_UNTRANSLATABLE || status == PYSLICE_LIMIT_EXCEEDED);
}

void check_reasoning(pyslice_chain chain, const tensor *input, int64_t piece,
                     const tensor *result) {
    pyslice_shape family;
    draw_family(input, &family);
    draw_failed_allocation();
    pyslice_reasoner *reasoner = pyslice_open_reasoner();
    if (reasoner == NULL) {
        return;
    }
    pyslice_error error;
    pyslice_status status = PYSLICE_OK;
    const int question = draw_below(4);
    if (question == 0) {
        pyslice_verdict verdict;
        status = pyslice_decide_equivalence(reasoner, chain, chain, &family, draw_one_in(2),
                                            &verdict, &error);
        REQUIRE(status != PYSLICE_OK || verdict.equivalent);
    } else if (question == 1) {
        pyslice_form form;
        status = pyslice_normalize(reasoner, chain, &family, &form, &error);
    } else {
        expectation expected = {result, piece};
        family.rank = draw_one_in(8) ? PYSLICE_ANY_RANK : family.rank;
        status = pyslice_infer(reasoner, chain, &family, compare_shape, &expected, &error);
    }
    check_answer(status, &error, result != NULL);
    pyslice_close_reasoner(reasoner);
    require_no_leak();
}
