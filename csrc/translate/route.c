/* A breadth-first search over sequences of the tools that serve many axes at once. Between two of
 * those, each track may use the tools that serve one axis, at the cost of an op each time. */
#include "platform/checked.h"
#include "translate/paths.h"

enum {
    MAX_NODES = 8192,
    /* Fewer ops beat everything; then earlier tools; then fewer entries, and forward ones. */
    OP_COST = 1 << 30,
    TOOL_COST = 1 << 16,
};

static const int64_t unreached = INT64_MAX;

typedef struct node {
    const struct node *parent;
    struct node *next; /* in the order of the search */
    int target_op;     /* the last of the sequence */
    int64_t spent;     /* on the sequence itself */
    int64_t costs[];   /* what each track adds to that in each of its states */
} node;

typedef struct search {
    const pyslice_target_op *target_ops;
    int target_op_count;
    int track_count;
    pyslice_track tracks[PYSLICE_MAX_ENTRIES];
    int offsets[PYSLICE_MAX_ENTRIES + 1]; /* of each track's costs in a node */
    node *first;
    int blocker; /* the last track that ruled a tool out, or -1 */
    pyslice_obstacle *obstacle;
    pyslice_form form;
    pyslice_route_op leg;
    int states[PYSLICE_MAX_ENTRIES]; /* while the route is told */
} search;

static pyslice_status out_of_memory(pyslice_error *error) {
    return PYSLICE_FAIL(error, PYSLICE_OUT_OF_MEMORY, "no memory for a translation");
}

static int first_state(const pyslice_track *track) {
    return track->axis == PYSLICE_NO_SOURCE ? pyslice_unborn_state(track) : 0;
}

static int last_state(const pyslice_track *track) {
    return track->is_removed ? pyslice_gone_state(track) : 2 * track->atom_count;
}

static bool is_single(const search *s, int target_op) {
    return target_op >= 0 && (s->target_ops[target_op].abilities & PYSLICE_ONE_AXIS);
}

static int64_t op_cost(int target_op) { return OP_COST + ((int64_t)target_op * TOOL_COST); }

static int64_t move_cost(const search *s, const pyslice_track_move *move) {
    const int64_t entry =
        !pyslice_is_whole(&move->rule) + (move->rule.step != 1) + (move->rule.step < 0);
    return entry + (is_single(s, move->target_op) ? op_cost(move->target_op) : 0);
}

static bool relax(const search *s, const pyslice_track_move *move, const int64_t *before,
                  int64_t *after) {
    if (before[move->from] == unreached ||
        before[move->from] + move_cost(s, move) >= after[move->to]) {
        return false;
    }
    after[move->to] = before[move->from] + move_cost(s, move);
    return true;
}

/* Returns whether the track is anywhere at all after the node's tool. */
static bool advance(const search *s, int index, node *child) {
    const pyslice_track *track = &s->tracks[index];
    int64_t *costs = &child->costs[s->offsets[index]];
    for (int state = 0; state <= pyslice_gone_state(track); state++) {
        costs[state] = unreached;
    }
    const int64_t *before = costs;
    bool alive = child->parent == NULL;
    if (alive) {
        costs[first_state(track)] = 0;
    } else {
        before = &child->parent->costs[s->offsets[index]];
    }
    for (int i = 0; i < track->move_count; i++) {
        if (track->moves[i].target_op == child->target_op) {
            alive = relax(s, &track->moves[i], before, costs) || alive;
        }
    }
    for (bool changed = alive; changed;) {
        changed = false;
        for (int i = 0; i < track->move_count; i++) {
            if (is_single(s, track->moves[i].target_op)) {
                changed = relax(s, &track->moves[i], costs, costs) || changed;
            }
        }
    }
    return alive;
}

/* Whether every route through `b` has one through `a` that costs no more. */
static bool dominates(const search *s, const node *a, const node *b) {
    int64_t excess = a->spent - b->spent;
    for (int track = 0; track < s->track_count; track++) {
        int64_t worst = INT64_MIN;
        for (int i = s->offsets[track]; i < s->offsets[track + 1]; i++) {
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

static int64_t final_cost(const search *s, const node *end, int track) {
    return end->costs[s->offsets[track] + last_state(&s->tracks[track])];
}

static int64_t total_cost(const search *s, const node *end) {
    int64_t total = end->spent;
    for (int track = 0; track < s->track_count; track++) {
        total = pyslice_add_saturating(total, final_cost(s, end, track));
    }
    return total;
}

/* `*made` is NULL if the longer sequence is impossible or pointless. */
static pyslice_status extend(search *s, const node *parent, int target_op, node **made,
                             pyslice_error *error) {
    const size_t costs = (size_t)s->offsets[s->track_count];
    node *child = pyslice_allocate(1, sizeof(node) + (costs * sizeof(int64_t)));
    if (child == NULL) {
        return out_of_memory(error);
    }
    child->parent = parent;
    child->next = NULL;
    child->target_op = target_op;
    child->spent = parent == NULL ? 0 : parent->spent + op_cost(target_op);
    bool useful = true;
    for (int track = 0; track < s->track_count && useful; track++) {
        useful = advance(s, track, child);
        s->blocker = useful ? s->blocker : track;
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
    for (int track = s->track_count - 1; track >= 0 && s->blocker < 0; track--) {
        bool can_end = false;
        for (const node *end = s->first; end != NULL; end = end->next) {
            can_end = can_end || final_cost(s, end, track) != unreached;
        }
        blamed = can_end ? blamed : track;
    }
    return pyslice_refuse_track(&s->form, &s->tracks[pyslice_max(blamed, 0)], s->obstacle, error);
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

/* The move that gave a track its cost in `state`: by a tool for single axes if possible, so that
 * axes are added late, or else by the node's tool. NULL at the start of the route. */
static const pyslice_track_move *last_move(const search *s, const node *at, int index, int state) {
    const pyslice_track *track = &s->tracks[index];
    const int64_t *costs = &at->costs[s->offsets[index]];
    const pyslice_track_move *shared = NULL;
    for (int i = 0; i < track->move_count; i++) {
        const pyslice_track_move *move = &track->moves[i];
        if (move->to != state) {
            continue;
        }
        const int64_t before = costs[state] - move_cost(s, move);
        if (is_single(s, move->target_op) && costs[move->from] == before) {
            return move;
        }
        if (shared == NULL && at->parent != NULL && move->target_op == at->target_op &&
            at->parent->costs[s->offsets[index] + move->from] == before) {
            shared = move;
        }
    }
    return shared;
}

/* `moves` has one for each track, or NULL for a track that stays as it is. */
static pyslice_status tell_leg(search *s, int target_op, const pyslice_track_move *const *moves,
                               pyslice_route_sink *sink, void *context) {
    s->leg.target_op = target_op;
    s->leg.count = 0;
    for (int i = 0; i < s->track_count; i++) {
        const int unborn = pyslice_unborn_state(&s->tracks[i]);
        const int before = s->states[i];
        s->states[i] = moves[i] != NULL ? moves[i]->to : before;
        if (before < unborn || s->states[i] < unborn) {
            s->leg.is_new[s->leg.count] = before == unborn;
            s->leg.rules[s->leg.count++] =
                moves[i] != NULL ? moves[i]->rule : pyslice_whole_axis.rule;
        }
    }
    return sink(context, &s->leg);
}

/* Tells the single-axis moves that brought a track to `state` after the node's tool. */
static pyslice_status tell_singles(search *s, const node *at, int track, int state,
                                   pyslice_route_sink *sink, void *context) {
    const pyslice_track_move *move = last_move(s, at, track, state);
    if (move == NULL || !is_single(s, move->target_op)) {
        return PYSLICE_OK;
    }
    PYSLICE_TRY(tell_singles(s, at, track, move->from, sink, context));
    const pyslice_track_move *moves[PYSLICE_MAX_ENTRIES] = {NULL};
    moves[track] = move;
    return tell_leg(s, move->target_op, moves, sink, context);
}

static pyslice_status tell_route(search *s, const node *at, const int *ends,
                                 pyslice_route_sink *sink, void *context) {
    if (at->parent != NULL) {
        const pyslice_track_move *moves[PYSLICE_MAX_ENTRIES] = {NULL};
        int starts[PYSLICE_MAX_ENTRIES] = {0};
        for (int track = 0; track < s->track_count; track++) {
            starts[track] = ends[track];
            do {
                moves[track] = last_move(s, at, track, starts[track]);
                starts[track] = moves[track]->from;
            } while (is_single(s, moves[track]->target_op));
        }
        PYSLICE_TRY(tell_route(s, at->parent, starts, sink, context));
        PYSLICE_TRY(tell_leg(s, at->target_op, moves, sink, context));
    }
    /* New axes come last, so that the rank is never higher than it has to be. */
    for (int pass = 0; pass < 2; pass++) {
        for (int track = 0; track < s->track_count; track++) {
            if ((s->tracks[track].axis == PYSLICE_NO_SOURCE) == pass) {
                PYSLICE_TRY(tell_singles(s, at, track, ends[track], sink, context));
            }
        }
    }
    return PYSLICE_OK;
}

static pyslice_status run(search *s, pyslice_reasoner *reasoner, pyslice_route_sink *sink,
                          void *context, pyslice_error *error) {
    PYSLICE_TRY(pyslice_lay_tracks(&s->form, s->tracks, &s->track_count, error));
    int ends[PYSLICE_MAX_ENTRIES] = {0};
    s->offsets[0] = 0;
    for (int i = 0; i < s->track_count; i++) {
        pyslice_track *track = &s->tracks[i];
        PYSLICE_TRY(pyslice_list_moves(reasoner, &s->form, s->target_ops, s->target_op_count, track,
                                       error));
        s->offsets[i + 1] = s->offsets[i] + pyslice_gone_state(track) + 1;
        s->states[i] = first_state(track);
        ends[i] = last_state(track);
    }
    const node *best = NULL;
    PYSLICE_TRY(find_best(s, &best, error));
    return best == NULL ? PYSLICE_UNTRANSLATABLE : tell_route(s, best, ends, sink, context);
}

pyslice_status pyslice_find_route(pyslice_chain chain, const pyslice_shape *shape,
                                  const pyslice_target_op *target_ops, int target_op_count,
                                  pyslice_route_sink *sink, void *context,
                                  pyslice_obstacle *obstacle, pyslice_error *error) {
    *obstacle = PYSLICE_OBSTACLE_OTHER;
    search *s = pyslice_allocate(1, sizeof *s);
    pyslice_reasoner *reasoner = s == NULL ? NULL : pyslice_open_reasoner();
    if (reasoner == NULL) {
        pyslice_release(s);
        return out_of_memory(error);
    }
    s->target_ops = target_ops;
    s->target_op_count = target_op_count;
    s->track_count = 0;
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
    for (int i = 0; i < s->track_count; i++) {
        pyslice_release(s->tracks[i].moves);
    }
    pyslice_close_reasoner(reasoner);
    pyslice_release(s);
    return status;
}
