/* Candidate rules are guessed from what the target takes at a few lengths, and are then proved or
 * refuted. */
#include "symbolic/fit.h"

const pyslice_history *pyslice_history_through(pyslice_reasoner *reasoner,
                                               const pyslice_history *base,
                                               const pyslice_rule *rules, int count) {
    for (int i = 0; i < count; i++) {
        base = pyslice_extend_history(reasoner, base, pyslice_rule_stage(rules[i]));
    }
    return base;
}

bool pyslice_histories_match(pyslice_reasoner *reasoner, const pyslice_scope *scope,
                             const pyslice_history *base, const pyslice_history *target,
                             const pyslice_history *candidate) {
    return pyslice_histories_differ(reasoner, target, candidate, base, scope->filled) ==
               PYSLICE_NO_LENGTH &&
           (scope->filled == scope->valid ||
            pyslice_histories_differ(reasoner, target, candidate, NULL, scope->valid) ==
                PYSLICE_NO_LENGTH) &&
           pyslice_history_accepts(reasoner, candidate, scope->valid);
}

typedef struct fitting {
    pyslice_reasoner *reasoner;
    const pyslice_scope *scope;
    const pyslice_history *base;
    const pyslice_history *target;
} fitting;

static bool rule_matches(const fitting *fit, pyslice_rule rule) {
    return pyslice_histories_match(fit->reasoner, fit->scope, fit->base, fit->target,
                                   pyslice_history_through(fit->reasoner, fit->base, &rule, 1));
}

/* A sample is what the target takes at one length of the base. */
typedef struct sample {
    int64_t length;
    pyslice_range range;
} sample;

static sample sample_at(const fitting *fit, int64_t x) {
    return (sample){pyslice_history_at(fit->reasoner, fit->base, NULL, x).count,
                    pyslice_history_at(fit->reasoner, fit->target, fit->base, x)};
}

/* Returns the sample at the longest base of which the target takes at least `least` elements. If a
 * range's start is clamped there, it is clamped everywhere. The sample's count is 0 if there is no
 * such base. */
static sample longest_sample(const fitting *fit, const pyslice_lengths *domain, int64_t least) {
    const pyslice_lengths *taking =
        pyslice_where(fit->reasoner, fit->target, domain, least, INT64_MAX);
    const pyslice_segments lengths = pyslice_trace(fit->reasoner, fit->base, NULL, taking);
    const int64_t longest = pyslice_extremes_of(lengths).max;
    for (int i = 0; i < lengths.count; i++) {
        pyslice_segment *segment = &lengths.items[i];
        if (pyslice_segment_extremes(segment).max == longest) {
            return sample_at(fit, segment->length.sign > 0 ? segment->domain.last
                                                           : segment->domain.first);
        }
    }
    return (sample){0, {0, 0, 1}};
}

static int64_t middle_of(pyslice_extremes range) {
    return range.min + (int64_t)(((uint64_t)range.max - (uint64_t)range.min) / 2);
}

/* Returns a negative number if the rule needs a higher stop to take as many elements as the sample,
 * a positive number if it needs a lower one, and otherwise 0. */
static int judge_stop(pyslice_rule rule, int64_t stop, const sample *seen) {
    pyslice_range range;
    rule.stop = stop;
    (void)pyslice_apply_rule(&rule, seen->length, &range, NULL);
    const int surplus = (range.count > seen->range.count) - (range.count < seen->range.count);
    return rule.step > 0 ? surplus : -surplus;
}

/* Narrows `stops` to those that agree with a sample. Bisection works because, among stops of one
 * sign, the count is monotonic. */
static bool narrow_stops(pyslice_rule rule, const sample *seen, pyslice_extremes *stops) {
    if (judge_stop(rule, stops->max, seen) < 0 || judge_stop(rule, stops->min, seen) > 0) {
        return false;
    }
    for (pyslice_extremes open = *stops; judge_stop(rule, stops->min, seen) < 0;) {
        const int64_t middle = middle_of(open);
        if (judge_stop(rule, middle, seen) < 0) {
            stops->min = open.min = middle + 1;
        } else {
            open.max = middle;
        }
    }
    for (pyslice_extremes open = *stops; judge_stop(rule, stops->max, seen) > 0;) {
        const int64_t middle = middle_of(open) + 1;
        if (judge_stop(rule, stops->min, seen) > 0) {
            return false;
        }
        if (judge_stop(rule, middle, seen) > 0) {
            stops->max = open.max = middle - 1;
        } else {
            open.min = middle;
        }
    }
    return true;
}

/* Looks among `stops` for one that gives the target's lengths. Each failure rules out the stop that
 * was tried and all those on one side of it. The nearest few are tried first, and then it
 * bisects. */
static bool fit_stop(const fitting *fit, pyslice_rule *rule, sample seen, pyslice_extremes stops) {
    enum { NEAREST_TRIES = 4 };
    for (int tries = 0; narrow_stops(*rule, &seen, &stops); tries++) {
        const int64_t nearest = rule->step > 0 ? stops.min : stops.max;
        rule->stop = tries < NEAREST_TRIES ? nearest : middle_of(stops);
        const pyslice_history *candidate =
            pyslice_history_through(fit->reasoner, fit->base, rule, 1);
        const int64_t x = pyslice_histories_differ(fit->reasoner, fit->target, candidate, NULL,
                                                   fit->scope->valid);
        if (x == PYSLICE_NO_LENGTH) {
            return rule_matches(fit, *rule);
        }
        seen = sample_at(fit, x);
    }
    return false;
}

static bool fit_bounds(const fitting *fit, sample seen, int64_t step, pyslice_rule *rule) {
    const int64_t starts[] = {0, seen.range.start, seen.range.start - seen.length};
    const bool at_edge = seen.range.start == (step > 0 ? 0 : seen.length - 1);
    const bool needs_elements = fit->scope->filled->count > 0;
    for (int i = at_edge || !needs_elements ? 0 : 1; i < 3; i++) {
        const unsigned flags = i == 0 ? PYSLICE_OPEN_START : 0;
        *rule = pyslice_clamped_rule(starts[i], 0, step, flags | PYSLICE_OPEN_STOP);
        if (rule_matches(fit, *rule)) {
            return true;
        }
        rule->flags = (uint8_t)flags;
        if (fit_stop(fit, rule, seen, (pyslice_extremes){0, INT64_MAX}) ||
            fit_stop(fit, rule, seen, (pyslice_extremes){INT64_MIN, -1})) {
            return true;
        }
    }
    return false;
}

/* Fits a target that takes at most one element. Any step that is at least as long as the span
 * between the bounds will do for that. */
static bool fit_single(const fitting *fit, sample seen, int direction, pyslice_rule *rule) {
    if (fit_bounds(fit, seen, direction, rule)) {
        return true;
    }
    if (!fit_bounds(fit, seen, direction * INT64_MAX, rule)) {
        return false;
    }
    rule->step = direction;
    const pyslice_history *span = pyslice_history_through(fit->reasoner, fit->base, rule, 1);
    rule->step *=
        pyslice_max(pyslice_history_extremes(fit->reasoner, span, fit->scope->valid).max, 1);
    return true;
}

static bool fit_range(const fitting *fit, pyslice_rule *rule) {
    const pyslice_scope *scope = fit->scope;
    const sample anywhere = longest_sample(fit, scope->valid, 1);
    if (anywhere.range.count == 0) {
        *rule = pyslice_clamped_rule(0, 0, 1, PYSLICE_OPEN_START);
        return true;
    }
    const sample several = longest_sample(fit, scope->valid, 2);
    const sample filled =
        scope->filled == scope->valid ? anywhere : longest_sample(fit, scope->filled, 1);
    const sample samples[] = {anywhere, filled};
    const int count = filled.range.count > 0 && filled.length != anywhere.length ? 2 : 1;
    for (int i = 0; i < count; i++) {
        if (several.range.count > 0
                ? fit_bounds(fit, samples[i], several.range.step, rule)
                : fit_single(fit, samples[i], 1, rule) || fit_single(fit, samples[i], -1, rule)) {
            return true;
        }
    }
    return false;
}

static bool fit_index(const fitting *fit, pyslice_rule *rule) {
    const pyslice_scope *scope = fit->scope;
    sample seen = {1, {0, 1, 1}};
    if (scope->filled->count > 0) {
        seen = sample_at(fit, pyslice_least_length(scope->filled));
    }
    *rule = pyslice_sized_rule(seen.range.start, 1, PYSLICE_DROP);
    if (rule_matches(fit, *rule)) {
        return true;
    }
    rule->start -= seen.length;
    return rule_matches(fit, *rule);
}

bool pyslice_fit_range(pyslice_reasoner *reasoner, const pyslice_scope *scope,
                       const pyslice_history *base, const pyslice_history *target,
                       pyslice_rule *rule) {
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    const bool found = fit_range(&(fitting){reasoner, scope, base, target}, rule);
    pyslice_rewind_memory(reasoner, mark);
    return found;
}

/* ---- Several rules ---- */

static void add_rule(pyslice_reasoner *reasoner, pyslice_rules *rules, pyslice_rule rule) {
    PYSLICE_PUSH(reasoner, pyslice_rule, rules->items, rules->count, rule);
}

static pyslice_rule first_elements(int64_t count, int64_t step) {
    return pyslice_clamped_rule(0, count, step, PYSLICE_OPEN_START);
}

static pyslice_rule from_position(int64_t start, int64_t step) {
    return pyslice_clamped_rule(start, 0, step, PYSLICE_OPEN_STOP);
}

/* Adds ranges that take what `rule` does wherever it is valid. */
static void add_as_ranges(pyslice_reasoner *reasoner, pyslice_rules *rules, pyslice_rule rule) {
    const int64_t size = rule.stop;
    const int direction = rule.step > 0 ? 1 : -1;
    if (rule.bounds_mode == PYSLICE_SLIDING && rule.start >= 0 && size > 0) {
        add_rule(reasoner, rules, first_elements(pyslice_add_saturating(rule.start, size), 1));
        add_rule(reasoner, rules, from_position(-size, 1));
    } else if (rule.bounds_mode == PYSLICE_SLIDING || rule.bounds_mode == PYSLICE_SIZED) {
        add_rule(reasoner, rules,
                 from_position(rule.start < 0 ? pyslice_min(rule.start, -size) : rule.start, 1));
        add_rule(reasoner, rules, first_elements(size, 1));
    } else if (rule.bounds_mode == PYSLICE_EXTENT && (rule.flags & PYSLICE_OPEN_STOP) == 0) {
        const int64_t stride = direction * pyslice_max(rule.step, -INT64_MAX);
        add_rule(reasoner, rules,
                 pyslice_clamped_rule(rule.start, 0, direction, rule.flags | PYSLICE_OPEN_STOP));
        add_rule(reasoner, rules, first_elements(pyslice_max(direction * size, 0), stride));
    } else {
        pyslice_rule range = pyslice_clamped_rule(rule.start, rule.stop, rule.step, rule.flags);
        if (rule.bounds_mode == PYSLICE_CLAMPED_INSIDE && rule.step < 0 && range.start < 0) {
            range.bounds_mode = PYSLICE_CLAMPED_INSIDE;
        }
        add_rule(reasoner, rules, range);
    }
}

enum { LONGEST_RUN = 8 };

/* A fusion is a way to replace a run of rules by one rule or none. */
typedef struct fusion {
    int64_t cost; /* the cost of the best way to do all the rules up to the run's end */
    int from;
    bool is_identity;
    pyslice_rule rule;
} fusion;

/* A rule that NumPy cannot write costs more than any number of rules that it can. */
static int64_t cost_of(const pyslice_rule *rule) {
    return rule->bounds_mode == PYSLICE_CLAMPED_INSIDE ? INT32_MAX : 1;
}

static bool fit_run(const fitting *fit, bool as_index, fusion *option) {
    const pyslice_mark mark = pyslice_mark_memory(fit->reasoner);
    option->is_identity = !as_index && pyslice_histories_match(fit->reasoner, fit->scope, fit->base,
                                                               fit->target, fit->base);
    const bool found = option->is_identity ||
                       (as_index ? fit_index(fit, &option->rule) : fit_range(fit, &option->rule));
    pyslice_rewind_memory(fit->reasoner, mark);
    return found;
}

/* Divides the rules into short runs, each of which one rule or none can replace, and returns the
 * cheapest such replacement. */
static pyslice_rules fuse_runs(const fitting *whole, pyslice_rules rules, bool as_index) {
    pyslice_reasoner *reasoner = whole->reasoner;
    const pyslice_history **histories =
        PYSLICE_NEW(reasoner, const pyslice_history *, rules.count + 1);
    fusion *best = PYSLICE_NEW(reasoner, fusion, rules.count + 1);
    histories[0] = whole->base;
    best[0].cost = 0;
    for (int end = 1; end <= rules.count; end++) {
        const pyslice_rule *last = &rules.items[end - 1];
        pyslice_history *history =
            pyslice_extend_history(reasoner, histories[end - 1], pyslice_rule_stage(*last));
        history->lengths = pyslice_trace(reasoner, history, NULL, whole->scope->valid);
        history->traced_on = whole->scope->valid;
        histories[end] = history;
        best[end] = (fusion){best[end - 1].cost + cost_of(last), end - 1, false, *last};
        for (int from = end > LONGEST_RUN ? end - LONGEST_RUN : 0; from < end; from++) {
            const fitting run = {reasoner, whole->scope, histories[from], history};
            fusion option = {.from = from};
            if (best[from].cost < best[end].cost &&
                fit_run(&run, as_index && end == rules.count, &option)) {
                option.cost = best[from].cost + !option.is_identity;
                best[end] = option.cost < best[end].cost ? option : best[end];
            }
        }
    }
    pyslice_rule *past = PYSLICE_NEW(reasoner, pyslice_rule, rules.count) + rules.count;
    pyslice_rules fused = {past, 0};
    for (int end = rules.count; end > 0; end = best[end].from) {
        if (!best[end].is_identity) {
            *--fused.items = best[end].rule;
            fused.count++;
        }
    }
    return fused;
}

/* Fuses the rules a few at a time, so that a long chain never makes a long history. */
static pyslice_rules fuse(const fitting *whole, pyslice_rules rules, bool as_index) {
    enum { WORK_PER_RUN = 1 << 14 };
    pyslice_rules fused = {rules.items, 0};
    for (int next = 0, before = INT32_MAX; next < rules.count || fused.count < before;) {
        for (int i = 0; i < LONGEST_RUN && next < rules.count; i++) {
            fused.items[fused.count++] = rules.items[next++];
        }
        before = fused.count;
        const pyslice_mark mark = pyslice_mark_memory(whole->reasoner);
        pyslice_grant(whole->reasoner, WORK_PER_RUN);
        const pyslice_rules fewer = fuse_runs(whole, fused, as_index && next == rules.count);
        for (fused.count = 0; fused.count < fewer.count; fused.count++) {
            fused.items[fused.count] = fewer.items[fused.count];
        }
        pyslice_rewind_memory(whole->reasoner, mark);
    }
    return fused;
}

pyslice_rules pyslice_fewest_rules(pyslice_reasoner *reasoner, const pyslice_scope *scope,
                                   const pyslice_history *base, const pyslice_history *target,
                                   bool as_index) {
    const fitting whole = {reasoner, scope, base, target};
    pyslice_rules rules = {NULL, 0};
    fusion option;
    if (fit_run(&whole, as_index, &option)) {
        if (!option.is_identity) {
            add_rule(reasoner, &rules, option.rule);
        }
        return rules;
    }
    const int count = target->depth - base->depth;
    const pyslice_stage **stages = pyslice_stages_after(reasoner, target, base->depth);
    for (int i = 0; i < count; i++) {
        if (!pyslice_stage_is_guard(stages[i])) {
            add_as_ranges(reasoner, &rules, stages[i]->rule);
        }
    }
    if (as_index) {
        add_rule(reasoner, &rules, pyslice_sized_rule(0, 1, PYSLICE_DROP));
    }
    return fuse(&whole, rules, as_index);
}
