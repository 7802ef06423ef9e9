/* This file proposes other ways to write a split. It reads them off the pieces that the split makes
 * of the shortest axis and of the longest. */
#include "plan/rule.h"
#include "translate/translate.h"

#include <assert.h>

static pyslice_status measure_axis(pyslice_chain chain, const pyslice_shape *shape,
                                   pyslice_split_survey *survey, pyslice_error *error) {
    struct {
        pyslice_form form;
        pyslice_binding binding;
    } *work = pyslice_allocate(1, sizeof *work);
    pyslice_reasoner *reasoner = work == NULL ? NULL : pyslice_open_reasoner();
    if (reasoner == NULL) {
        pyslice_release(work);
        return PYSLICE_FAIL(error, PYSLICE_OUT_OF_MEMORY, "no memory for a translation");
    }
    const pyslice_form *form = &work->form;
    pyslice_status status = pyslice_normalize(reasoner, chain, shape, &work->form, error);
    if (status == PYSLICE_OK) {
        const pyslice_op *split = chain.ops[pyslice_find_split(chain)];
        status = pyslice_bind(split, form->rank, &work->binding, error);
    }
    if (status == PYSLICE_OK) {
        survey->split = work->binding.spec->split;
        survey->rank = form->rank;
        const int64_t place = survey->split.axis = pyslice_wrap(survey->split.axis, form->rank);
        const bool is_new = form->sources[place] == PYSLICE_NO_SOURCE;
        const pyslice_axis_form *axis = is_new ? NULL : &form->axes[form->sources[place]];
        survey->min_length = is_new ? !form->emptied[place] : axis->min_count;
        survey->max_length = is_new ? !form->emptied[place] : axis->max_count;
    }
    pyslice_close_reasoner(reasoner);
    pyslice_release(work);
    return status;
}

static int64_t count_pieces(const pyslice_split_survey *survey) {
    int64_t fewest = 0;
    int64_t most = 0;
    const bool counted =
        pyslice_count_pieces(&survey->split, survey->min_length, &fewest) == PYSLICE_OK &&
        pyslice_count_pieces(&survey->split, survey->max_length, &most) == PYSLICE_OK;
    return counted && fewest == most && most <= PYSLICE_MAX_PIECES ? most : -1;
}

static void list_pieces(pyslice_split_survey *survey) {
    const int64_t longest = survey->max_length;
    int64_t short_end = 0;
    int64_t long_end = 0;
    int varying = 0;
    for (int64_t i = 0; i < survey->count; i++) {
        const pyslice_range low =
            pyslice_piece_range(&survey->split, survey->min_length, i, short_end);
        const pyslice_range high = pyslice_piece_range(&survey->split, longest, i, long_end);
        short_end = low.start + low.count;
        long_end = high.start + high.count;
        varying += low.count != high.count;
        survey->sizes[i] = low.count == high.count ? high.count : -1;
        /* After the piece whose size varies, positions count from the end. There is no -0, so the
         * end itself is INT64_MAX. */
        survey->indices[i] =
            varying == 0 ? long_end : (long_end == longest ? INT64_MAX : long_end - longest);
        if (survey->split.kind == PYSLICE_SPLIT_INDICES && i < survey->split.number) {
            survey->indices[i] = survey->split.values[i];
        }
    }
    survey->covered = varying == 0 && long_end < longest ? long_end : -1;
    if (varying > 1) {
        pyslice_release(survey->sizes);
        survey->sizes = NULL;
    }
}

pyslice_status pyslice_survey_split(pyslice_chain chain, const pyslice_shape *shape,
                                    pyslice_split_survey *survey, pyslice_error *error) {
    assert(pyslice_find_split(chain) >= 0);
    *survey = (pyslice_split_survey){.covered = -1};
    PYSLICE_TRY(measure_axis(chain, shape, survey, error));
    survey->count = count_pieces(survey);
    if (survey->count != 0 && survey->max_length > 0) {
        survey->first_size = pyslice_piece_range(&survey->split, survey->max_length, 0, 0).count;
    }
    if (survey->count < 0) {
        return PYSLICE_OK;
    }
    survey->sizes = pyslice_allocate((size_t)survey->count, sizeof(int64_t));
    survey->indices = pyslice_allocate((size_t)survey->count, sizeof(int64_t));
    if (survey->sizes == NULL || survey->indices == NULL) {
        pyslice_release(survey->sizes);
        pyslice_release(survey->indices);
        return PYSLICE_FAIL(error, PYSLICE_OUT_OF_MEMORY, "no memory for a translation");
    }
    list_pieces(survey);
    return PYSLICE_OK;
}
