#include "symbolic/walk.h"

#include <assert.h>
#include <inttypes.h>

#include "plan/rule.h"
#include "symbolic/unknowns.h"

/* ---- Refusals ---- */

static void note_rank(pyslice_walk_context *shared, const pyslice_case *state,
                      const pyslice_error *why) {
    pyslice_offer_witness(shared->refused, state, -1, 0);
    /* Ranks are tried in ascending order. The rank that gets furthest along the chain has the true
     * reason. If an axis is out of range for every rank, the highest rank makes the best
     * message. */
    const bool is_of_axis =
        why->status == PYSLICE_AXIS_OUT_OF_RANGE && shared->why.status == why->status;
    const bool is_further = state->next_op + is_of_axis > shared->why_op;
    if (shared->why.status == PYSLICE_OK || (is_further && !shared->why_is_length)) {
        shared->why = *why;
        shared->why_op = state->next_op;
    }
}

void pyslice_note_lengths(pyslice_walk_context *shared, const pyslice_op *op,
                          pyslice_extremes lengths, int axis, const pyslice_error *longest) {
    if (shared->why_is_length) {
        return;
    }
    shared->why_is_length = true;
    shared->why = *longest;
    if (lengths.min < lengths.max) {
        pyslice_set_error(&shared->why, PYSLICE_NO_VALID_LENGTH,
                          "no length that axis %d can have, from %" PRId64 " to %" PRId64
                          ", is valid; for one, %s",
                          axis, lengths.min, lengths.max, longest->message);
    }
    (void)pyslice_blame_op(op->def, shared->why.status, &shared->why);
}

static void note_entry(pyslice_walk_context *shared, const pyslice_op *op,
                       const pyslice_case *state, const pyslice_entry *entry, int axis) {
    const pyslice_extremes lengths = pyslice_slot_extremes(shared->reasoner, state, axis);
    pyslice_error longest;
    if ((entry->rule.flags & PYSLICE_UNKNOWN_BOUNDS) == 0) {
        (void)pyslice_refuse_entry(entry, axis, lengths.max, &longest);
    } else {
        pyslice_set_error(&longest, PYSLICE_OUT_OF_BOUNDS,
                          "axis %d of length %" PRId64 " is too short, whatever ps.UNKNOWN is",
                          axis, lengths.max);
    }
    pyslice_note_lengths(shared, op, lengths, axis, &longest);
}

_Noreturn void pyslice_refuse_all(pyslice_walk_context *shared) {
    if (shared->why.status == PYSLICE_OK) {
        pyslice_set_error(&shared->why, PYSLICE_NO_VALID_LENGTH, "no shape that fits is valid");
    }
    pyslice_abandon(shared->reasoner, &shared->why);
}

bool pyslice_bind_case(pyslice_walk_context *shared, const pyslice_op *op,
                       const pyslice_case *state, pyslice_binding *binding) {
    pyslice_error why;
    if (pyslice_bind(op, state->rank, binding, &why) != PYSLICE_OK) {
        note_rank(shared, state, &why);
        return false;
    }
    if (binding->spec->has_unknown && !shared->allow_unknown) {
        pyslice_set_error(&why, PYSLICE_UNKNOWN_VALUE,
                          "%s holds ps.UNKNOWN, which only shape inference accepts",
                          op->unknown_name != NULL ? op->unknown_name : "an argument");
        pyslice_abandon_op(shared->reasoner, op, &why);
    }
    return true;
}

/* ---- The walk ---- */

static void push(pyslice_walk *walk, pyslice_case *state) {
    state->next = walk->stack;
    walk->stack = state;
}

pyslice_walk pyslice_begin_walk(pyslice_walk_context *shared, pyslice_chain chain,
                                pyslice_case *from) {
    from->next_op = 0;
    from->next = NULL;
    return (pyslice_walk){shared, chain, from, NULL, false};
}

static void arrange(pyslice_reasoner *reasoner, const pyslice_binding *binding,
                    pyslice_case *state) {
    const pyslice_history *axes[PYSLICE_MAX_RANK];
    for (int axis = 0; axis < binding->rank; axis++) {
        axes[axis] = state->slots[axis];
    }
    state->rank = 0;
    for (int slot = 0; slot < binding->slot_count; slot++) {
        const int8_t axis = binding->slots[slot];
        const bool is_new = axis == PYSLICE_NO_SOURCE;
        const int drop_mode = is_new ? PYSLICE_KEEP : binding->axes[axis]->rule.drop_mode;
        if (drop_mode != PYSLICE_DROP) {
            state->drop_if_one[state->rank] = drop_mode == PYSLICE_DROP_IF_ONE;
            state->slots[state->rank++] =
                is_new ? pyslice_root_history(reasoner, state->input_rank, PYSLICE_NO_SOURCE)
                       : axes[axis];
        }
    }
}

static bool may_be_too_short_to_run(pyslice_reasoner *reasoner, const pyslice_binding *binding,
                                    const pyslice_case *state) {
    for (int axis = 0; axis < binding->rank; axis++) {
        const int64_t least = binding->axes[axis]->run_min_length;
        if (least > 0 && pyslice_slot_extremes(reasoner, state, axis).min < least) {
            return true;
        }
    }
    return false;
}

/* Pushes the parts of the box in which the result is empty as separate cases, and narrows `state`
 * to the rest. Returns false if nothing is left. */
static bool set_empty_parts_aside(pyslice_walk *walk, pyslice_case *state) {
    pyslice_reasoner *reasoner = walk->shared->reasoner;
    for (int slot = 0; slot < state->rank; slot++) {
        pyslice_case *empty = pyslice_copy_case(reasoner, state);
        if (pyslice_impose_stage(reasoner, empty, slot, pyslice_within(0, 0), NULL)) {
            push(walk, empty);
        }
        if (!pyslice_impose_stage(reasoner, state, slot, pyslice_within(1, INT64_MAX), NULL)) {
            return false;
        }
    }
    return true;
}

/* Narrows the box of an op's result to the shapes on which each axis of its input has the entry's
 * `run_min_length`. Returns false if there are none. */
static bool keep_long_enough(pyslice_walk_context *shared, const pyslice_op *op,
                             const pyslice_binding *binding, pyslice_case *input,
                             pyslice_case *result) {
    input->domains = result->domains;
    input->variable_count = result->variable_count;
    for (int axis = 0; axis < binding->rank; axis++) {
        const pyslice_entry *entry = binding->axes[axis];
        const pyslice_stage long_enough = pyslice_within(entry->run_min_length, INT64_MAX);
        if (!pyslice_impose_stage(shared->reasoner, input, axis, long_enough, shared->refused)) {
            const pyslice_extremes lengths = pyslice_slot_extremes(shared->reasoner, input, axis);
            pyslice_error longest;
            (void)pyslice_refuse_short_axis(entry, axis, lengths.max, entry->run_min_length,
                                            &longest);
            pyslice_note_lengths(shared, op, lengths, axis, &longest);
            return false;
        }
    }
    result->domains = input->domains;
    return true;
}

static bool apply_op(pyslice_walk *walk, const pyslice_op *op, pyslice_case *state) {
    pyslice_walk_context *shared = walk->shared;
    pyslice_reasoner *reasoner = shared->reasoner;
    pyslice_binding binding;
    if (!pyslice_bind_case(shared, op, state, &binding)) {
        return false;
    }
    if (binding.spec->certainty != PYSLICE_KNOWN_AXES) {
        pyslice_error why;
        if (!pyslice_apply_uncertain(reasoner, binding.spec, state, &why)) {
            (void)pyslice_blame_op(op->def, why.status, &why);
            note_rank(shared, state, &why);
            return false;
        }
        return true;
    }
    const bool is_checked = shared->to_run && may_be_too_short_to_run(reasoner, &binding, state);
    pyslice_case *input = is_checked ? pyslice_copy_case(reasoner, state) : NULL;
    for (int axis = 0; axis < binding.rank; axis++) {
        if (!pyslice_impose_rule(reasoner, state, axis, binding.axes[axis]->rule,
                                 shared->refused)) {
            note_entry(shared, op, state, binding.axes[axis], axis);
            return false;
        }
    }
    arrange(reasoner, &binding, state);
    return !is_checked || (set_empty_parts_aside(walk, state) &&
                           keep_long_enough(shared, op, &binding, input, state));
}

/* Divides a case into the shapes on which a slot has length 1, and the others. The walk goes on
 * with the part that holds the smallest shape, so that it finds a small counterexample early. The
 * other part is pushed. */
static void branch(pyslice_walk *walk, pyslice_case *state, int slot) {
    pyslice_reasoner *reasoner = walk->shared->reasoner;
    const int variable = state->slots[slot]->variable;
    pyslice_case *other = pyslice_copy_case(reasoner, state);
    if (!pyslice_impose_stage(reasoner, other, slot, pyslice_within(1, 1), NULL)) {
        return;
    }
    pyslice_remove_slot(other, slot);
    const pyslice_stage not_one = {.kind = PYSLICE_STAGE_NOT_ONE};
    (void)pyslice_impose_stage(reasoner, state, slot, not_one, NULL);
    if (pyslice_least_length(other->domains[variable]) <
        pyslice_least_length(state->domains[variable])) {
        const pyslice_case smaller = *other;
        *other = *state;
        *state = smaller;
    }
    push(walk, other);
}

static void settle_drops(pyslice_walk *walk, pyslice_case *state) {
    pyslice_reasoner *reasoner = walk->shared->reasoner;
    for (int slot = state->rank - 1; slot >= 0; slot--) {
        if (!state->drop_if_one[slot]) {
            continue;
        }
        state->drop_if_one[slot] = false;
        const pyslice_extremes lengths = pyslice_slot_extremes(reasoner, state, slot);
        if (lengths.min > 1 || lengths.max < 1) {
            continue;
        }
        if (lengths.min < lengths.max && walk->shared->coarse) {
            pyslice_forget_rank(state);
            return;
        }
        if (lengths.min < lengths.max) {
            branch(walk, state, slot);
        } else {
            pyslice_remove_slot(state, slot);
        }
    }
}

static bool follow(pyslice_walk *walk, pyslice_case *state) {
    pyslice_reasoner *reasoner = walk->shared->reasoner;
    for (;;) {
        const bool is_done = state->next_op == walk->chain.count;
        if (!is_done || !walk->boxes_only || state->rank > PYSLICE_MAX_RANK) {
            settle_drops(walk, state);
        }
        if (state->rank > PYSLICE_MAX_RANK) {
            pyslice_error why;
            (void)pyslice_refuse_result_rank(state->rank, &why);
            note_rank(walk->shared, state, &why);
            return false;
        }
        if (state->rank == PYSLICE_ANY_RANK && state->least_rank == 0 && walk->unranked != NULL) {
            if (walk->unranked[state->next_op]) {
                return false;
            }
            walk->unranked[state->next_op] = true;
        }
        if (is_done) {
            return true;
        }
        if (state->rank == PYSLICE_ANY_RANK) {
            /* Follow the lowest rank first, and push the higher ones. */
            pyslice_case *higher = pyslice_next_rank(reasoner, state);
            if (higher != NULL) {
                push(walk, higher);
            }
        }
        if (!apply_op(walk, walk->chain.ops[state->next_op++], state)) {
            return false;
        }
    }
}

pyslice_case *pyslice_next_case(pyslice_walk *walk) {
    while (walk->stack != NULL) {
        pyslice_case *state = walk->stack;
        walk->stack = state->next;
        if (pyslice_is_smaller(walk->shared->bound, state, -1, 0) && follow(walk, state)) {
            return state;
        }
    }
    return NULL;
}
