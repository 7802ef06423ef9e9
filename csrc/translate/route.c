/* The route is found by a breadth-first search over sequences of the target ops that serve many
 * axes at once. Between two of those, each path may use target ops that serve a single axis, and
 * each such use costs one op. */
#include "platform/checked.h"
#include "translate/paths.h"

#include <assert.h>

enum {
    MAX_NODES = 8192,
    /* A route with fewer ops always wins. Ties go to earlier target ops, and then to fewer entries
     * and forward ones. */
    OP_COST = 1 << 30,
    LATER_OP_COST = 1 << 16,
};

static const int64_t unreached = INT64_MAX;

typedef struct node {
    const struct node *parent;
    struct node *next; /* the next node in the order of the search */
    int target_op;     /* the last op of the sequence */
    int64_t spent;     /* the cost of the sequence itself */
    int64_t costs[];   /* what each path adds to that in each of its states */
} node;

typedef struct search {
    const pyslice_target_op *target_ops;
    int target_op_count;
    int path_count;
    pyslice_path paths[PYSLICE_MAX_ENTRIES];
    int offsets[PYSLICE_MAX_ENTRIES + 1]; /* where each path's costs start in a node */
    node *first;
    int blocker; /* the last path that ruled a target op out, or -1 */
    pyslice_obstacle *obstacle;
    pyslice_form form;
    pyslice_route_op route_op;
    int states[PYSLICE_MAX_ENTRIES]; /* the state of each path, while the route is emitted */
} search;

static pyslice_status out_of_memory(pyslice_error *error) {
    return PYSLICE_FAIL(error, PYSLICE_OUT_OF_MEMORY, "no memory for a translation");
}

static int first_state(const pyslice_path *path) {
    return path->axis == PYSLICE_NO_SOURCE ? pyslice_not_added_state(path) : 0;
}

static int last_state(const pyslice_path *path) {
    return path->is_removed ? pyslice_removed_state(path) : 2 * path->primitive_count;
}

static bool is_single(const search *s, int target_op) {
    return target_op >= 0 && (s->target_ops[target_op].abilities & PYSLICE_ONE_AXIS);
}

static int64_t op_cost(int target_op) { return OP_COST + ((int64_t)target_op * LATER_OP_COST); }

static int64_t transition_cost(const search *s, const pyslice_transition *transition) {
    const int64_t entry = !pyslice_is_whole(&transition->rule) + (transition->rule.step != 1) +
                          (transition->rule.step < 0);
    return entry + (is_single(s, transition->target_op) ? op_cost(transition->target_op) : 0);
}

static bool relax(const search *s, const pyslice_transition *transition, const int64_t *before,
                  int64_t *after) {
    if (before[transition->from] == unreached ||
        before[transition->from] + transition_cost(s, transition) >= after[transition->to]) {
        return false;
    }
    after[transition->to] = before[transition->from] + transition_cost(s, transition);
    return true;
}

/* Works out a path's costs after the node's target op. Returns whether the path can be in any state
 * at all. */
static bool advance(const search *s, int index, node *child) {
    const pyslice_path *path = &s->paths[index];
    int64_t *costs = &child->costs[s->offsets[index]];
    for (int state = 0; state <= pyslice_removed_state(path); state++) {
        costs[state] = unreached;
    }
    const int64_t *before = costs;
    bool alive = child->parent == NULL;
    if (alive) {
        costs[first_state(path)] = 0;
    } else {
        before = &child->parent->costs[s->offsets[index]];
    }
    for (int i = 0; i < path->transition_count; i++) {
        if (path->transitions[i].target_op == child->target_op) {
            alive = relax(s, &path->transitions[i], before, costs) || alive;
        }
    }
    for (bool changed = alive; changed;) {
        changed = false;
        for (int i = 0; i < path->transition_count; i++) {
            if (is_single(s, path->transitions[i].target_op)) {
                changed = relax(s, &path->transitions[i], costs, costs) || changed;
            }
        }
    }
    return alive;
}

/* Returns whether, for every route through `b`, there is one through `a` that costs no more. */
static bool dominates(const search *s, const node *a, const node *b) {
    int64_t excess = a->spent - b->spent;
    for (int path = 0; path < s->path_count; path++) {
        int64_t worst = INT64_MIN;
        for (int i = s->offsets[path]; i < s->offsets[path + 1]; i++) {
            if (b->costs[i] != unreached) {
                if (a->costs[i] == unreached) {
                    return false;
                }
                worst = pyslice_max(worst, a->costs[i] - b->costs[i]);
            }
        }
        excess += worst;
    }
    return excess <= 0;
}

static int64_t final_cost(const search *s, const node *end, int path) {
    return end->costs[s->offsets[path] + last_state(&s->paths[path])];
}

static int64_t total_cost(const search *s, const node *end) {
    int64_t total = end->spent;
    for (int path = 0; path < s->path_count; path++) {
        total = pyslice_add_saturating(total, final_cost(s, end, path));
    }
    return total;
}

/* Makes the node that follows `parent` with one more target op. `*made` is NULL if the longer
 * sequence is impossible or gains nothing. */
static pyslice_status extend(search *s, const node *parent, int target_op, node **made,
                             pyslice_error *error) {
    const size_t costs = (size_t)s->offsets[s->path_count];
    node *child = pyslice_allocate(1, sizeof(node) + (costs * sizeof(int64_t)));
    if (child == NULL) {
        return out_of_memory(error);
    }
    child->parent = parent;
    child->next = NULL;
    child->target_op = target_op;
    child->spent = parent == NULL ? 0 : parent->spent + op_cost(target_op);
    bool useful = true;
    for (int path = 0; path < s->path_count && useful; path++) {
        useful = advance(s, path, child);
        s->blocker = useful ? s->blocker : path;
    }
    for (const node *other = s->first; other != NULL && useful; other = other->next) {
        useful = !dominates(s, other, child);
    }
    if (!useful) {
        pyslice_release(child);
    }
    *made = useful ? child : NULL;
    return PYSLICE_OK;
}

static pyslice_status refuse(const search *s, pyslice_error *error) {
    int blamed = s->blocker;
    for (int path = s->path_count - 1; path >= 0 && s->blocker < 0; path--) {
        bool can_end = false;
        for (const node *end = s->first; end != NULL; end = end->next) {
            can_end = can_end || final_cost(s, end, path) != unreached;
        }
        blamed = can_end ? blamed : path;
    }
    return pyslice_refuse_path(&s->form, &s->paths[pyslice_max(blamed, 0)], s->obstacle, error);
}

static pyslice_status find_best(search *s, const node **best, pyslice_error *error) {
    PYSLICE_TRY(extend(s, NULL, -1, &s->first, error));
    node *last = s->first;
    int count = 1;
    int64_t least = unreached;
    *best = NULL;
    for (const node *current = s->first; current != NULL; current = current->next) {
        if (total_cost(s, current) < least) {
            least = total_cost(s, current);
            *best = current;
        }
        for (int target_op = 0; target_op < s->target_op_count && count < MAX_NODES; target_op++) {
            if (!is_single(s, target_op) && current->spent + op_cost(target_op) < least) {
                PYSLICE_TRY(extend(s, current, target_op, &last->next, error));
                count += last->next != NULL;
                last = last->next != NULL ? last->next : last;
            }
        }
    }
    if (*best != NULL) {
        return PYSLICE_OK;
    }
    return count < MAX_NODES ? refuse(s, error)
                             : PYSLICE_FAIL(error, PYSLICE_LIMIT_EXCEEDED,
                                            "no route was found among the first %d", MAX_NODES);
}

/* Returns the transition that gave a path its cost in `state`, or NULL at the start of the route.
 * It prefers an op for single axes to the node's own op, so that axes are added late. */
static const pyslice_transition *last_transition(const search *s, const node *at, int index,
                                                 int state) {
    const pyslice_path *path = &s->paths[index];
    const int64_t *costs = &at->costs[s->offsets[index]];
    const pyslice_transition *shared = NULL;
    for (int i = 0; i < path->transition_count; i++) {
        const pyslice_transition *transition = &path->transitions[i];
        if (transition->to != state) {
            continue;
        }
        const int64_t before = costs[state] - transition_cost(s, transition);
        if (is_single(s, transition->target_op) && costs[transition->from] == before) {
            return transition;
        }
        if (shared == NULL && at->parent != NULL && transition->target_op == at->target_op &&
            at->parent->costs[s->offsets[index] + transition->from] == before) {
            shared = transition;
        }
    }
    return shared;
}

/* Gives `sink` one op of the route. `transitions` holds one for each path, or NULL for a path that
 * stays as it is. */
static pyslice_status emit_op(search *s, int target_op,
                              const pyslice_transition *const *transitions,
                              pyslice_route_sink *sink, void *context) {
    assert(target_op >= 0 && target_op < s->target_op_count);
    s->route_op.target_op = target_op;
    s->route_op.count = 0;
    for (int i = 0; i < s->path_count; i++) {
        const int not_added = pyslice_not_added_state(&s->paths[i]);
        const int before = s->states[i];
        s->states[i] = transitions[i] != NULL ? transitions[i]->to : before;
        if (before < not_added || s->states[i] < not_added) {
            s->route_op.is_new[s->route_op.count] = before == not_added;
            s->route_op.rules[s->route_op.count++] =
                transitions[i] != NULL ? transitions[i]->rule : pyslice_whole_axis.rule;
        }
    }
    return sink(context, &s->route_op);
}

/* Emits the single-axis transitions that brought a path to `state` after the node's target op. */
static pyslice_status emit_singles(search *s, const node *at, int path, int state,
                                   pyslice_route_sink *sink, void *context) {
    const pyslice_transition *transition = last_transition(s, at, path, state);
    if (transition == NULL || !is_single(s, transition->target_op)) {
        return PYSLICE_OK;
    }
    PYSLICE_TRY(emit_singles(s, at, path, transition->from, sink, context));
    const pyslice_transition *transitions[PYSLICE_MAX_ENTRIES] = {NULL};
    transitions[path] = transition;
    return emit_op(s, transition->target_op, transitions, sink, context);
}

static pyslice_status emit_route(search *s, const node *at, const int *ends,
                                 pyslice_route_sink *sink, void *context) {
    if (at->parent != NULL) {
        const pyslice_transition *transitions[PYSLICE_MAX_ENTRIES] = {NULL};
        int starts[PYSLICE_MAX_ENTRIES] = {0};
        for (int path = 0; path < s->path_count; path++) {
            starts[path] = ends[path];
            do {
                transitions[path] = last_transition(s, at, path, starts[path]);
                assert(transitions[path] != NULL);
                starts[path] = transitions[path]->from;
            } while (is_single(s, transitions[path]->target_op));
        }
        PYSLICE_TRY(emit_route(s, at->parent, starts, sink, context));
        PYSLICE_TRY(emit_op(s, at->target_op, transitions, sink, context));
    }
    /* New axes come last, so that the rank is never higher than it has to be. */
    for (int pass = 0; pass < 2; pass++) {
        for (int path = 0; path < s->path_count; path++) {
            if ((s->paths[path].axis == PYSLICE_NO_SOURCE) == pass) {
                PYSLICE_TRY(emit_singles(s, at, path, ends[path], sink, context));
            }
        }
    }
    return PYSLICE_OK;
}

static pyslice_status run(search *s, pyslice_reasoner *reasoner, pyslice_route_sink *sink,
                          void *context, pyslice_error *error) {
    PYSLICE_TRY(pyslice_lay_paths(&s->form, s->paths, &s->path_count, error));
    int ends[PYSLICE_MAX_ENTRIES] = {0};
    s->offsets[0] = 0;
    for (int i = 0; i < s->path_count; i++) {
        pyslice_path *path = &s->paths[i];
        PYSLICE_TRY(pyslice_list_transitions(reasoner, &s->form, s->target_ops, s->target_op_count,
                                             path, error));
        s->offsets[i + 1] = s->offsets[i] + pyslice_removed_state(path) + 1;
        s->states[i] = first_state(path);
        ends[i] = last_state(path);
    }
    const node *best = NULL;
    PYSLICE_TRY(find_best(s, &best, error));
    return best == NULL ? PYSLICE_UNTRANSLATABLE : emit_route(s, best, ends, sink, context);
}

pyslice_status pyslice_find_route(pyslice_chain chain, const pyslice_shape *shape,
                                  const pyslice_target_op *target_ops, int target_op_count,
                                  pyslice_route_sink *sink, void *context,
                                  pyslice_obstacle *obstacle, pyslice_error *error) {
    assert(target_op_count >= 0 && target_op_count <= PYSLICE_MAX_TARGET_OPS);
    *obstacle = PYSLICE_OBSTACLE_OTHER;
    search *s = pyslice_allocate(1, sizeof *s);
    pyslice_reasoner *reasoner = s == NULL ? NULL : pyslice_open_reasoner();
    if (reasoner == NULL) {
        pyslice_release(s);
        return out_of_memory(error);
    }
    s->target_ops = target_ops;
    s->target_op_count = target_op_count;
    s->path_count = 0;
    s->first = NULL;
    s->blocker = -1;
    s->obstacle = obstacle;
    pyslice_status status = pyslice_normalize(reasoner, chain, shape, &s->form, error);
    if (status == PYSLICE_OK) {
        status = run(s, reasoner, sink, context, error);
    }
    for (node *current = s->first, *next = NULL; current != NULL; current = next) {
        next = current->next;
        pyslice_release(current);
    }
    for (int i = 0; i < s->path_count; i++) {
        pyslice_release(s->paths[i].transitions);
    }
    pyslice_close_reasoner(reasoner);
    pyslice_release(s);
    return status;
}
