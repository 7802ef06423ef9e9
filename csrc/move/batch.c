/* The list of parts is divided into groups of neighbours, and each group into bands. One task moves
 * the same band of every part in a group. So parts that share cache lines, of the target or of a
 * source, go through them together, and a long list of small parts is shared among the threads. */
#include "move/batch.h"

#include "move/batch_thresholds.h"
#include "move/loom.h"
#include "platform/checked.h"
#include "platform/pool.h"

/* A turn is a part, or the parts of a weave. */
typedef struct turn {
    const pyslice_part *begin, *end;
    int64_t cost, traffic;
    int64_t most_bands; /* It is 1 if the turn is small. */
} turn;

typedef struct group {
    const pyslice_part *begin, *end;
    /* This turn has the most traffic. It goes first, and brings each band into the cache for the
     * others. */
    const pyslice_part *leader;
    int64_t bands, first_task;
} group;

typedef struct schedule {
    pyslice_policy policy;   /* for one thread */
    const pyslice_part *end; /* of the whole list */
    int threads;
    int64_t task_cost, band_traffic; /* what to aim at */
    /* These describe the group that is still open, which ends where the next turn begins. */
    const pyslice_part *begin;
    turn leader;
    int64_t turns, cost;
    /* These are the groups that wait for the next parallel loop. */
    int64_t tasks;
    int count;
    group groups[MAX_GROUPS];
} schedule;

/* Moves a band of `part`, or of the weave that it starts. Returns the part that comes next. */
static const pyslice_part *take_turn(const pyslice_part *part, const pyslice_part *end,
                                     pyslice_band band, const pyslice_policy *policy) {
    pyslice_weave weave;
    if (pyslice_find_weave(&weave, part, end, policy)) {
        pyslice_move_weave(&weave, band, policy);
        return part + weave.count;
    }
    if (band.count == 1) {
        pyslice_move_part(part, policy);
    } else {
        pyslice_move_band(part, band, policy);
    }
    return part + 1;
}

static void run_tasks(const void *context, int64_t begin, int64_t end) {
    const schedule *work = context;
    const group *parts = work->groups;
    for (int64_t task = begin; task < end; task++) {
        while (task >= parts->first_task + parts->bands) {
            parts++;
        }
        const pyslice_band band = {task - parts->first_task, parts->bands};
        const pyslice_part *after = take_turn(parts->leader, work->end, band, &work->policy);
        for (const pyslice_part *part = parts->begin; part < parts->end;) {
            part = part == parts->leader ? after : take_turn(part, work->end, band, &work->policy);
        }
    }
}

static void run_groups(schedule *work) {
    if (work->count > 0) {
        pyslice_parallel_for(run_tasks, work, work->tasks, work->threads);
    }
    work->count = 0;
    work->tasks = 0;
}

/* Returns how many bands a job needs, which all the threads share evenly. */
static int64_t count_bands(const schedule *work, int64_t traffic) {
    return pyslice_ceil_div(traffic, work->band_traffic * work->threads) * work->threads;
}

/* Ends the open group in front of `end`, and opens an empty one there. */
static void close_group(schedule *work, const pyslice_part *end) {
    if (work->turns > 0) {
        const int64_t bands =
            pyslice_min(count_bands(work, pyslice_max(work->cost, work->leader.traffic)),
                        work->leader.most_bands);
        work->groups[work->count++] =
            (group){work->begin, end, work->leader.begin, bands, work->tasks};
        work->tasks += bands;
    }
    if (work->count == MAX_GROUPS) {
        run_groups(work);
    }
    work->begin = end;
    work->turns = work->cost = 0;
    work->leader = (turn){end, end, 0, 0, 1};
}

/* Returns the bytes that a part reads and writes, plus the cost of setting it up. Unlike its
 * traffic, this counts no cache line again that it shares with another part. */
static int64_t cost_of(const pyslice_part *part) {
    int64_t read = part->operation.action == PYSLICE_ZERO ? 0 : part->itemsize;
    int64_t written = pyslice_target_itemsize(part);
    for (int i = 0; i < part->depth; i++) {
        read *= part->loops[i].from != 0 ? part->loops[i].count : 1;
        written *= part->loops[i].count;
    }
    return read + written + SETUP_TRAFFIC;
}

/* A large turn gets the bands that it needs, or a few for each thread if that is more. */
static turn measure_turn(const schedule *work, const pyslice_part *part) {
    pyslice_weave weave;
    const bool is_woven = pyslice_find_weave(&weave, part, work->end, &work->policy);
    turn next = {part, part + (is_woven ? weave.count : 1), 0, 0, 1};
    for (const pyslice_part *member = part; member < next.end; member++) {
        next.cost += cost_of(member);
    }
    next.traffic = is_woven ? next.cost : pyslice_part_traffic(part);
    if (next.traffic > work->band_traffic) {
        const int64_t wanted = pyslice_max(count_bands(work, next.traffic),
                                           (int64_t)work->threads * LEAST_BANDS_PER_THREAD);
        next.most_bands = is_woven ? wanted : pyslice_min(wanted, pyslice_most_bands(part));
    }
    return next;
}

/* Returns whether a turn is a part that is too large for one task, but needs blocks and not bands.
 */
static bool goes_alone(const schedule *work, const turn *next) {
    return next->traffic > work->band_traffic && next->cost > work->task_cost &&
           next->end == next->begin + 1 && next->most_bands < count_bands(work, next->traffic);
}

/* A group is full once it could not be cut into enough tasks. One with several bands also takes
 * only a few turns, since each band must set them all up. */
static bool has_room(const schedule *work, const turn *next) {
    if (work->leader.most_bands == 1 && next->most_bands == 1) {
        return work->cost < work->task_cost;
    }
    return work->turns < BANDED_TURNS && work->cost / work->leader.most_bands <
                                             pyslice_max(work->task_cost, 2 * work->band_traffic);
}

PYSLICE_NOINLINE static void move_in_groups(const pyslice_part *parts, int64_t count, int64_t cost,
                                            pyslice_policy policy) {
    schedule work;
    work.policy = policy;
    work.policy.threads = 1;
    work.threads = policy.threads;
    work.end = parts + count;
    work.task_cost = cost / pyslice_min((int64_t)policy.threads * TASKS_PER_THREAD, MAX_GROUPS);
    work.band_traffic = pyslice_clamp(
        policy.threads > 1 ? cost / policy.threads / LEAST_BANDS_PER_THREAD : cost,
        SMALLEST_BAND_TILES * policy.tile_bytes, LARGEST_BAND_TILES * policy.tile_bytes);
    work.turns = work.tasks = work.count = 0;
    close_group(&work, parts);
    for (turn next = {.end = parts}; next.end < work.end;) {
        next = measure_turn(&work, next.end);
        if (goes_alone(&work, &next)) {
            close_group(&work, next.begin);
            pyslice_move_part(next.begin, &policy);
            work.begin = next.end;
            continue;
        }
        if (work.turns > 0 && !has_room(&work, &next)) {
            close_group(&work, next.begin);
        }
        work.turns++;
        work.cost += next.cost;
        work.leader = next.traffic > work.leader.traffic ? next : work.leader;
    }
    close_group(&work, work.end);
    run_groups(&work);
}

/* A sum reads its target anyway, so it has nothing to gain by streaming. */
static pyslice_policy choose_policy(const pyslice_part *parts, int64_t count, int64_t cost) {
    const pyslice_part *largest = parts;
    int64_t most = 0;
    int64_t written = 0;
    for (const pyslice_part *part = parts; part < parts + count; part++) {
        const pyslice_action action = part->operation.action;
        const int64_t bytes = pyslice_count_items(part) * pyslice_target_itemsize(part);
        largest = bytes > most ? part : largest;
        most = pyslice_max(most, bytes);
        written += action == PYSLICE_ADD || action == PYSLICE_REHEARSE ? 0 : bytes;
    }
    const char *middle = largest->to;
    for (int i = 0; i < largest->depth; i++) {
        middle += largest->loops[i].count / 2 * largest->loops[i].to;
    }
    return pyslice_choose_policy(pyslice_max(cost, pyslice_part_traffic(largest)), written, middle);
}

void pyslice_move_parts(const pyslice_part *parts, int64_t count, const pyslice_policy *policy) {
    int64_t cost = 0;
    for (int64_t i = 0; i < count; i++) {
        cost += cost_of(&parts[i]);
    }
    const pyslice_policy small = pyslice_small_policy();
    if (cost > SMALL_BATCH_TILES * small.tile_bytes) {
        move_in_groups(parts, count, cost,
                       policy != NULL ? *policy : choose_policy(parts, count, cost));
        return;
    }
    for (const pyslice_part *part = parts; part < parts + count;) {
        part = take_turn(part, parts + count, (pyslice_band){0, 1}, &small);
    }
}

void pyslice_move_batch(const pyslice_part *parts, int64_t count) {
    if (count == 1) {
        pyslice_move_part(parts, NULL);
    } else {
        pyslice_move_parts(parts, count, NULL);
    }
}
