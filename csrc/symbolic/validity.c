/* This file finds the shapes that a chain accepts, and merges their boxes where it can. */
#include <string.h>

#include "symbolic/chain_cases.h"

typedef const pyslice_lengths *const *box;

typedef struct validity_question {
    pyslice_chain chain;
    const pyslice_shape *shape;
    bool allow_unknown;
    pyslice_validity *validity;
} validity_question;

static bool same_ranges(const pyslice_lengths *a, const pyslice_lengths *b) {
    return a->count == b->count &&
           memcmp(a->ranges, b->ranges, (size_t)a->count * sizeof *a->ranges) == 0;
}

static const pyslice_lengths *unite(pyslice_reasoner *reasoner, const pyslice_lengths *a,
                                    const pyslice_lengths *b) {
    pyslice_lengths *both = PYSLICE_NEW(reasoner, pyslice_lengths, 1);
    both->count = a->count + b->count;
    both->ranges = PYSLICE_NEW(reasoner, pyslice_periodic_range, both->count);
    for (int i = 0; i < both->count; i++) {
        both->ranges[i] = i < a->count ? a->ranges[i] : b->ranges[i - a->count];
    }
    pyslice_tidy_lengths(both);
    return both;
}

/* Returns the same set as `valid`, in a form that reads better. If the set lacks only a few of the
 * fitting lengths between its ends, it is rewritten as the runs between those holes. Interleaved
 * ranges would hide how little it excludes. */
static const pyslice_lengths *plainest(pyslice_reasoner *reasoner, const pyslice_lengths *valid,
                                       const pyslice_lengths *fitting) {
    enum { FEW = 64 };
    const int64_t last = pyslice_greatest_length(valid);
    int64_t first = pyslice_least_length(valid);
    const pyslice_lengths *hull = pyslice_variable_within(reasoner, fitting, first, last);
    if (pyslice_count_lengths(hull) - pyslice_count_lengths(valid) > FEW) {
        return valid;
    }
    const pyslice_lengths *plain = pyslice_lengths_between(reasoner, 1, 0);
    for (;;) {
        hull = pyslice_variable_within(reasoner, hull, first, last);
        const int64_t hole = pyslice_first_missing(
            reasoner, hull, pyslice_variable_within(reasoner, valid, first, last));
        if (hole == PYSLICE_NO_LENGTH) {
            plain = unite(reasoner, plain, hull);
            return plain->count <= valid->count ? plain : valid;
        }
        plain = unite(reasoner, plain, pyslice_variable_within(reasoner, hull, first, hole - 1));
        first = hole + 1;
    }
}

static bool are_disjoint(pyslice_reasoner *reasoner, const pyslice_lengths *a,
                         const pyslice_lengths *b) {
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    bool disjoint = true;
    for (int i = 0; disjoint && i < a->count; i++) {
        for (int j = 0; disjoint && j < b->count; j++) {
            pyslice_periodic_range range = a->ranges[i];
            disjoint = !pyslice_clip_range(&range, b->ranges[j].first, b->ranges[j].last) ||
                       pyslice_sieve_range(reasoner, &range, &b->ranges[j]).count == 0;
        }
    }
    pyslice_rewind_memory(reasoner, mark);
    return disjoint;
}

/* Returns the union of two boxes if they are equal, or differ in only one variable and are disjoint
 * in it. Otherwise it returns NULL. Boxes can only overlap if the chain `has_unknown` values. */
static box merge(pyslice_reasoner *reasoner, box a, box b, int variable_count, bool has_unknown) {
    int differing = -1;
    pyslice_spend(reasoner, 1);
    for (int variable = 0; variable < variable_count; variable++) {
        if (!same_ranges(a[variable], b[variable])) {
            if (differing >= 0) {
                return NULL;
            }
            differing = variable;
        }
    }
    if (has_unknown && differing >= 0 && !are_disjoint(reasoner, a[differing], b[differing])) {
        return NULL;
    }
    const pyslice_lengths **merged = PYSLICE_NEW(reasoner, const pyslice_lengths *, variable_count);
    for (int variable = 0; variable < variable_count; variable++) {
        merged[variable] =
            variable == differing ? unite(reasoner, a[variable], b[variable]) : a[variable];
    }
    return merged;
}

static void add_box(pyslice_reasoner *reasoner, pyslice_validity *found, box added,
                    int variable_count, bool has_unknown) {
    for (int i = found->count - 1; i >= 0; i--) {
        const box merged = merge(reasoner, found->boxes[i], added, variable_count, has_unknown);
        if (merged != NULL) {
            added = merged;
            found->boxes[i] = found->boxes[--found->count];
            i = found->count;
        }
    }
    PYSLICE_PUSH(reasoner, box, found->boxes, found->count, added);
}

static void find_validity(pyslice_reasoner *reasoner, void *context) {
    const validity_question *question = context;
    pyslice_walk_context shared = {
        .reasoner = reasoner, .allow_unknown = question->allow_unknown, .to_run = true};
    const pyslice_case *first = pyslice_first_ranked_case(reasoner, question->shape);
    pyslice_chain_case_iterator iterator =
        pyslice_begin_chain_cases(&shared, question->chain, first);
    iterator.walk.boxes_only = iterator.split == NULL;
    bool has_unknown = false;
    for (int i = 0; i < question->chain.count; i++) {
        has_unknown |= question->chain.ops[i]->unknown_name != NULL;
    }
    pyslice_validity found = {first->domains, NULL, 0};
    for (pyslice_chain_case *chain_case = NULL;
         (chain_case = pyslice_next_chain_case(&iterator)) != NULL;) {
        add_box(reasoner, &found, chain_case->state->domains, first->input_rank, has_unknown);
    }
    if (found.count == 0) {
        pyslice_refuse_all(&shared);
    }
    for (int i = 0; i < found.count; i++) {
        const int count = first->input_rank;
        const pyslice_lengths **plain = PYSLICE_NEW(reasoner, const pyslice_lengths *, count);
        for (int variable = 0; variable < count; variable++) {
            plain[variable] = plainest(reasoner, found.boxes[i][variable], found.fitting[variable]);
        }
        found.boxes[i] = plain;
    }
    *question->validity = found;
}

pyslice_status pyslice_find_validity(pyslice_reasoner *reasoner, pyslice_chain chain,
                                     const pyslice_shape *shape, bool allow_unknown,
                                     pyslice_validity *validity, pyslice_error *error) {
    validity_question question = {chain, shape, allow_unknown, validity};
    return pyslice_attempt(reasoner, find_validity, &question, error);
}
