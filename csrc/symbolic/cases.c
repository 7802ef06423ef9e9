#include "symbolic/cases.h"

#include <assert.h>

static int64_t least_value(const pyslice_shape *shape, const pyslice_case *box, int axis,
                           int variable, int64_t value) {
    const int own = shape->dims[axis].variable;
    return own == variable ? value : pyslice_least_length(box->domains[own]);
}

bool pyslice_is_smaller(const pyslice_witness *witness, const pyslice_case *box, int variable,
                        int64_t value) {
    if (witness == NULL || !witness->found) {
        return true;
    }
    /* The difference of the two sums can pass 64 bits, so it is kept in two halves. */
    int64_t high = 0;
    int64_t low = 0;
    int64_t tie = 0;
    for (int axis = 0; axis < witness->shape->rank; axis++) {
        const int64_t excess =
            least_value(witness->shape, box, axis, variable, value) - witness->values[axis];
        high += excess / INT32_MAX;
        low += excess % INT32_MAX;
        tie = tie != 0 ? tie : excess;
    }
    high += low / INT32_MAX;
    low %= INT32_MAX;
    return high != 0 ? high < 0 : (low != 0 ? low : tie) < 0;
}

void pyslice_offer_witness(pyslice_witness *witness, const pyslice_case *box, int variable,
                           int64_t value) {
    if (witness == NULL || value == PYSLICE_NO_LENGTH ||
        !pyslice_is_smaller(witness, box, variable, value)) {
        return;
    }
    witness->found = true;
    for (int axis = 0; axis < witness->shape->rank; axis++) {
        witness->values[axis] = least_value(witness->shape, box, axis, variable, value);
    }
}

const pyslice_history *pyslice_history_of(pyslice_reasoner *reasoner, const pyslice_dim *dim,
                                          int input) {
    const pyslice_history *history = pyslice_root_history(reasoner, dim->variable, input);
    for (int i = 0; i < dim->stage_count; i++) {
        assert(pyslice_stage_is_sound(&dim->stages[i]));
        history = pyslice_extend_history(reasoner, history, dim->stages[i]);
    }
    return history;
}

pyslice_case *pyslice_first_case(pyslice_reasoner *reasoner, const pyslice_shape *shape) {
    const int rank = shape->rank == PYSLICE_ANY_RANK ? 0 : shape->rank;
    assert(rank >= 0 && rank <= PYSLICE_MAX_RANK);
    const pyslice_lengths **domains = PYSLICE_NEW(reasoner, const pyslice_lengths *, rank + 1);
    pyslice_case *state = PYSLICE_NEW(reasoner, pyslice_case, 1);
    *state = (pyslice_case){
        .domains = domains, .variable_count = rank + 1, .input_rank = rank, .rank = shape->rank};
    const pyslice_lengths *any = pyslice_lengths_between(reasoner, 0, INT64_MAX);
    for (int variable = 0; variable < rank; variable++) {
        domains[variable] = any;
    }
    domains[rank] = pyslice_lengths_between(reasoner, 1, 1);
    for (int axis = 0; axis < rank; axis++) {
        const pyslice_dim *dim = &shape->dims[axis];
        assert(dim->variable >= 0 && dim->variable < rank);
        const pyslice_history *history = pyslice_history_of(reasoner, dim, axis);
        const pyslice_lengths **domain = &domains[dim->variable];
        *domain = pyslice_variable_within(reasoner, *domain, dim->min, dim->max);
        if (dim->stage_count > 0) {
            *domain = pyslice_where(reasoner, history, *domain, 0, INT64_MAX);
        }
        if ((*domain)->count == 0) {
            pyslice_error why;
            pyslice_set_error(&why, PYSLICE_INVALID_SHAPE,
                              "no length fits both shape[%d] and the earlier dims of its name",
                              axis);
            pyslice_abandon(reasoner, &why);
        }
        state->inputs[axis] = state->slots[axis] = history;
    }
    return state;
}

pyslice_case *pyslice_first_ranked_case(pyslice_reasoner *reasoner, const pyslice_shape *shape) {
    if (shape->rank == PYSLICE_ANY_RANK) {
        pyslice_error why;
        pyslice_set_error(&why, PYSLICE_UNKNOWN_VALUE,
                          "shape is None, but the answer depends on the rank; give None for each "
                          "dim instead");
        pyslice_abandon(reasoner, &why);
    }
    return pyslice_first_case(reasoner, shape);
}

pyslice_case *pyslice_copy_case(pyslice_reasoner *reasoner, const pyslice_case *state) {
    pyslice_spend(reasoner, 4);
    pyslice_case *copy = PYSLICE_NEW(reasoner, pyslice_case, 1);
    *copy = *state;
    return copy;
}

void pyslice_set_domain(pyslice_reasoner *reasoner, pyslice_case *state, int variable,
                        const pyslice_lengths *domain) {
    assert(variable >= 0 && variable <= state->variable_count);
    const int count = state->variable_count;
    if (variable < count && state->domains[variable] == domain) {
        return;
    }
    const pyslice_lengths **domains = PYSLICE_NEW(reasoner, const pyslice_lengths *, count + 1);
    for (int i = 0; i < count; i++) {
        domains[i] = state->domains[i];
    }
    domains[variable] = domain;
    state->domains = domains;
    state->variable_count += variable == count;
}

static void set_slot(pyslice_case *state, int slot, const pyslice_history *history) {
    state->slots[slot] = history;
    if (history->input != PYSLICE_NO_SOURCE) {
        state->inputs[history->input] = history;
    }
}

void pyslice_append_stage(pyslice_reasoner *reasoner, pyslice_case *state, int slot,
                          pyslice_stage stage) {
    if (!pyslice_stage_is_guard(&stage)) {
        set_slot(state, slot, pyslice_extend_history(reasoner, state->slots[slot], stage));
    }
}

bool pyslice_impose_stage(pyslice_reasoner *reasoner, pyslice_case *state, int slot,
                          pyslice_stage stage, pyslice_witness *refused) {
    assert(slot >= 0 && slot < state->rank);
    if (!pyslice_stage_may_refuse(&stage)) {
        pyslice_append_stage(reasoner, state, slot, stage);
        return true;
    }
    pyslice_history *history = pyslice_extend_history(reasoner, state->slots[slot], stage);
    const pyslice_lengths *domain = pyslice_domain_of(state, history);
    const pyslice_lengths *accepted = NULL;
    if (history->tail != NULL) {
        accepted = pyslice_where(reasoner, history, domain, 0, INT64_MAX);
    } else {
        history->lengths = pyslice_trace(reasoner, history, NULL, domain);
        accepted = pyslice_domains_of(reasoner, history->lengths);
    }
    if (refused != NULL) {
        pyslice_offer_witness(refused, state, history->variable,
                              pyslice_first_missing(reasoner, domain, accepted));
    }
    if (accepted->count == 0) {
        return false;
    }
    if (pyslice_count_lengths(accepted) != pyslice_count_lengths(domain)) {
        pyslice_set_domain(reasoner, state, history->variable, accepted);
    } else if (pyslice_stage_is_guard(&stage)) {
        return true;
    }
    history->traced_on = history->tail != NULL ? NULL : pyslice_domain_of(state, history);
    set_slot(state, slot, history);
    return true;
}

bool pyslice_keep_filled(pyslice_reasoner *reasoner, pyslice_case *state) {
    for (int slot = 0; slot < state->rank; slot++) {
        const pyslice_history *history = state->slots[slot];
        const pyslice_lengths *filled =
            pyslice_where(reasoner, history, pyslice_domain_of(state, history), 1, INT64_MAX);
        if (filled->count == 0) {
            return false;
        }
        pyslice_set_domain(reasoner, state, history->variable, filled);
    }
    return true;
}

void pyslice_remove_slot(pyslice_case *state, int slot) {
    assert(slot >= 0 && slot < state->rank);
    state->rank--;
    for (int i = slot; i < state->rank; i++) {
        state->slots[i] = state->slots[i + 1];
        state->drop_if_one[i] = state->drop_if_one[i + 1];
    }
    state->drop_if_one[state->rank] = false;
}
