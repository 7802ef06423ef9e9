#include "python/fusion/passes.h"

#include "platform/checked.h"
#include "regions/primitives.h"

typedef pyslice_py_tape_step step;

enum {
    /* A concatenation may have this many regions for each operand, on top of the usual limit. */
    REGIONS_PER_OPERAND = 16,
    /* A tape of up to this many steps is worked out on the stack. */
    FEW_STEPS = 16,
};

/* This is what is known of a step while the passes are being found. */
typedef struct node {
    pyslice_regions regions;
    int uses;        /* the steps that have yet to read it */
    bool is_whole;   /* Every element reaches a result, or a cast that may warn of it. */
    bool is_swollen; /* It is a view that repeats elements, and so takes no memory in NumPy. */
    /* The slices that are whole take the positions [low, high) of one axis, and all of the rest. */
    int axis;
    int64_t low, high;
} node;

typedef struct finder {
    pyslice_py_layouts layouts;
    pyslice_py_passes *passes;
    node *nodes;
    bool writes_early; /* An array is written before it swells, if it would have several regions. */
} finder;

static PyArray_Descr *descr_of(const finder *work, const step *x) {
    return work->layouts.ignores_casts ? NULL : x->descr;
}

static int64_t itemsize_of(const finder *work, const step *x) {
    return descr_of(work, x) != NULL ? PyDataType_ELSIZE(x->descr) : 1;
}

static bool may_warn(const finder *work, const step *x) {
    return x->may_warn && !work->layouts.ignores_casts;
}

/* ---- Which steps are needed ---- */

/* Notes a slice that is used whole. The pieces of a split or a roll together cover their operand.
 */
static void note_slice(node *operand, const step *slice) {
    const step *x = slice->operands[0];
    const pyslice_range *ranges = (const pyslice_range *)slice->numbers;
    int axis = 0;
    while (axis < x->rank && ranges[axis].count == x->shape[axis]) {
        axis++;
    }
    if (axis == x->rank) {
        operand->is_whole = true;
        return;
    }
    const pyslice_range range = ranges[axis];
    if (range.step != 1 || slice->size / range.count != x->size / x->shape[axis]) {
        return;
    }
    const int64_t stop = range.start + range.count;
    const bool touches = operand->high > 0 && operand->axis == axis &&
                         range.start <= operand->high && stop >= operand->low;
    operand->axis = axis;
    operand->low = touches ? pyslice_min(operand->low, range.start) : range.start;
    operand->high = touches ? pyslice_max(operand->high, stop) : stop;
    operand->is_whole |= operand->high - operand->low == x->shape[axis];
}

/* Returns whether NumPy gives the same values and warnings if it does a cast region by region,
 * under the caller's np.errstate. A number beyond an integer's range gives what NumPy's loop for
 * that layout makes of it. The warning of a lost imaginary part could be an error after a write. */
static bool casts_by_region(const step *x) {
    PyArray_Descr *from = x->operands[0]->descr;
    const int to = x->descr->type_num;
    return x->size > 0 && x->object == NULL && pyslice_py_is_numeric(from) &&
           (PyTypeNum_ISCOMPLEX(to) || PyTypeNum_ISBOOL(to) ||
            (PyTypeNum_ISFLOAT(to) && !PyTypeNum_ISCOMPLEX(from->type_num)));
}

/* Returns whether only NumPy, running the whole tape, gives a step's values and warnings. */
static bool needs_numpy(const finder *work, const step *x) {
    const node *own = &work->nodes[x->index];
    if (own->uses == 0 && !may_warn(work, x)) {
        return false;
    }
    if (x->descr == NULL || !pyslice_py_moves_as_bytes(x->descr)) {
        return true;
    }
    pyslice_operation operation;
    return may_warn(work, x) &&
           !pyslice_py_find_copy(x->descr, x->operands[0]->descr, &operation) &&
           !(own->is_whole && casts_by_region(x));
}

static int data_operands(const step *x) {
    return x->primitive == PYSLICE_PY_CONVERT ? 1 : x->operand_count;
}

/* Goes back from the results, and counts the uses of each step. */
static void count_uses(finder *work, const step *last) {
    for (const step *x = last; x != NULL; x = x->previous) {
        const node *own = &work->nodes[x->index];
        const bool is_read = x == last || may_warn(work, x);
        work->passes->sources[x->index] = (pyslice_py_source){x, 0};
        work->passes->needs_numpy |= !work->layouts.only_describes && needs_numpy(work, x);
        for (int i = 0; (is_read || own->uses > 0) && x->size > 0 && i < data_operands(x); i++) {
            node *operand = &work->nodes[x->operands[i]->index];
            operand->uses++;
            if (x->primitive == PYSLICE_PY_SLICE && own->is_whole) {
                note_slice(operand, x);
            } else {
                operand->is_whole |= is_read || own->is_whole;
            }
        }
    }
}

/* ---- Writes ---- */

static pyslice_operand operand_of(const finder *work, const step *x) {
    return (pyslice_operand){&work->nodes[x->index].regions, x->rank, x->shape};
}

static pyslice_status append_all(pyslice_regions *result, const pyslice_regions *regions) {
    for (int64_t i = 0; i < regions->count; i++) {
        PYSLICE_TRY(pyslice_push_region(result, &regions->items[i]));
    }
    return PYSLICE_OK;
}

/* Gives `result` the regions of a step as they are. Its last user takes them over. */
static pyslice_status share(finder *work, const step *x, pyslice_regions *result) {
    node *own = &work->nodes[x->index];
    if (own->uses > 1) {
        return append_all(result, &own->regions);
    }
    *result = own->regions;
    own->regions = (pyslice_regions){0};
    return PYSLICE_OK;
}

/* Adds a write, which takes over the regions. `scale` turns their `to` numbers into bytes. */
static void add_write(finder *work, const step *x, pyslice_regions *regions, int64_t scale,
                      bool is_rehearsal) {
    pyslice_py_passes *passes = work->passes;
    for (int64_t i = 0; i < regions->count; i++) {
        pyslice_region *region = &regions->items[i];
        passes->sources[region->source].last_reader = passes->count;
        region->to *= scale;
        for (int loop = 0; loop < region->depth; loop++) {
            region->loops[loop].to *= scale;
        }
    }
    passes->writes[passes->count++] = (pyslice_py_write){x, *regions, is_rehearsal};
    *regions = (pyslice_regions){0};
}

/* Gives a step a pass of its own, so that it is a source for the steps after it. */
static pyslice_status write_out(finder *work, const step *x) {
    pyslice_regions *regions = &work->nodes[x->index].regions;
    if (regions->count == 1 && regions->items[0].source == x->index) {
        return PYSLICE_OK; /* It is a source already. */
    }
    add_write(work, x, regions, itemsize_of(work, x), false);
    return pyslice_add_source(regions, x->index, x->rank, x->shape, NULL, itemsize_of(work, x));
}

/* ---- The primitives ---- */

/* A move is what a step, or a result's layout, does to one operand. */
typedef struct move {
    const step *by;
    const step *operand;
    int64_t start;          /* in a concatenation */
    const int64_t *strides; /* of a result */
    int64_t most;           /* the regions that it may give */
} move;

static pyslice_status try_move(const finder *work, const move *job, pyslice_regions *result) {
    const step *x = job->by;
    const pyslice_operand operand = operand_of(work, job->operand);
    switch (x->primitive) {
    case PYSLICE_PY_SLICE:
        return pyslice_slice_regions(operand, (const pyslice_range *)x->numbers, result);
    case PYSLICE_PY_PERMUTE:
        return pyslice_permute_regions(operand, x->numbers, result);
    case PYSLICE_PY_BROADCAST:
        return pyslice_broadcast_regions(operand, x->rank, x->shape, result);
    case PYSLICE_PY_WINDOWS:
        return pyslice_window_regions(operand, (int)x->numbers[0], x->shape[x->rank - 1], result);
    case PYSLICE_PY_CONCATENATE:
        return pyslice_place_regions(operand, (int)x->numbers[0], job->start,
                                     x->shape[x->numbers[0]], result);
    default:
        return pyslice_stride_regions(operand, job->strides, result);
    }
}

/* If a move would give too many regions, its operand is written out first. */
static pyslice_status do_move(finder *work, const move *job, pyslice_regions *result) {
    const pyslice_status status = try_move(work, job, result);
    if (status == PYSLICE_OUT_OF_MEMORY || (status == PYSLICE_OK && result->count <= job->most)) {
        return status;
    }
    result->count = 0;
    PYSLICE_TRY(write_out(work, job->operand));
    return try_move(work, job, result);
}

static pyslice_status concatenate(finder *work, const step *x, pyslice_regions *result) {
    pyslice_loop loops[PYSLICE_MAX_RANK];
    pyslice_regions placed = {0};
    pyslice_status status = PYSLICE_OK;
    move job = {.by = x};
    for (int i = 0; status == PYSLICE_OK && i < x->operand_count; i++) {
        job.operand = x->operands[i];
        job.most = PYSLICE_MAX_REGIONS + (REGIONS_PER_OPERAND * (int64_t)i) + 1 - result->count;
        placed.count = 0;
        status = job.operand->size > 0 ? do_move(work, &job, &placed) : PYSLICE_OK;
        for (int64_t r = 0; status == PYSLICE_OK && r < placed.count; r++) {
            pyslice_region region = placed.items[r];
            region.loops = memcpy(loops, region.loops, (size_t)region.depth * sizeof *loops);
            status = pyslice_add_region(result, &region);
        }
        job.start += job.operand->shape[x->numbers[0]];
    }
    pyslice_release_regions(&placed);
    return status;
}

/* Returns whether casting `from` to `middle` and then to `to` is the same as casting it at once. It
 * is if `middle` holds every integer of `from`, unless a float would then meet an integer's end. */
static bool casts_at_once(PyArray_Descr *from, PyArray_Descr *middle, PyArray_Descr *to) {
    pyslice_operation operation;
    const bool is_float = PyTypeNum_ISFLOAT(middle->type_num);
    return (PyTypeNum_ISINTEGER(from->type_num) || PyTypeNum_ISBOOL(from->type_num)) &&
           (is_float ? PyDataType_ELSIZE(from) <= 4 && PyTypeNum_ISFLOAT(to->type_num)
                     : PyTypeNum_ISINTEGER(middle->type_num)) &&
           PyArray_CanCastTypeTo(from, middle, NPY_SAFE_CASTING) &&
           pyslice_py_find_copy(to, middle, &operation) &&
           pyslice_py_find_copy(to, from, &operation);
}

/* A region can cast once, so one that casts already may need a pass first. */
static pyslice_status cast(finder *work, const step *x, pyslice_regions *result) {
    const step *operand = x->operands[0];
    const pyslice_regions *regions = &work->nodes[operand->index].regions;
    PyArray_Descr *middle = descr_of(work, operand);
    for (int64_t i = 0; middle != NULL && i < regions->count; i++) {
        PyArray_Descr *from = work->passes->sources[regions->items[i].source].step->descr;
        if (from == NULL ||
            !(pyslice_py_same_dtype(from, middle) || casts_at_once(from, middle, x->descr))) {
            PYSLICE_TRY(write_out(work, operand));
            break;
        }
    }
    PYSLICE_TRY(share(work, operand, result));
    if (!work->nodes[x->index].is_whole && may_warn(work, x)) {
        pyslice_regions all = {0};
        const pyslice_status status = append_all(&all, result);
        add_write(work, x, &all, 1, true);
        return status;
    }
    return PYSLICE_OK;
}

/* Finds the regions of a step that NumPy makes as a view. Writing out a swollen operand could take
 * any multiple of NumPy's memory, so PYSLICE_LIMIT_EXCEEDED asks for a search that writes early. */
static pyslice_status view(finder *work, const step *x, pyslice_regions *result) {
    const step *operand = x->operands[0];
    const bool was_swollen = work->nodes[operand->index].is_swollen;
    const bool swells = x->size > operand->size;
    work->nodes[x->index].is_swollen = was_swollen || swells;
    const move job = {x, operand, .most = work->writes_early && swells ? 1 : INT64_MAX};
    return was_swollen && !work->writes_early ? try_move(work, &job, result)
                                              : do_move(work, &job, result);
}

static pyslice_status find_regions(finder *work, const step *x, pyslice_regions *result) {
    const bool is_input = x->primitive == PYSLICE_PY_INPUT;
    switch (x->primitive) {
    case PYSLICE_PY_INPUT:
    case PYSLICE_PY_CONSTANT:
        return pyslice_add_source(
            result, x->index, x->rank, x->shape,
            is_input && work->layouts.inputs != NULL
                ? pyslice_py_strides_of((PyArrayObject *)work->layouts.inputs[x->index])
                : NULL,
            itemsize_of(work, x));
    case PYSLICE_PY_RESHAPE:
    case PYSLICE_PY_CONVERT:
        return share(work, x->operands[0], result);
    case PYSLICE_PY_CAST:
        return cast(work, x, result);
    case PYSLICE_PY_CONCATENATE:
        return concatenate(work, x, result);
    default:
        return view(work, x, result);
    }
}

static void finish_with(finder *work, const step *x) {
    node *own = &work->nodes[x->index];
    if (--own->uses <= 0) {
        pyslice_release_regions(&own->regions);
    }
}

static pyslice_status add_step(finder *work, const step *x) {
    node *own = &work->nodes[x->index];
    if (x->size == 0 || (own->uses == 0 && !may_warn(work, x))) {
        return PYSLICE_OK;
    }
    if (x->size > PYSLICE_MAX_REGION_SIZE / pyslice_max(itemsize_of(work, x), 1)) {
        return PYSLICE_OVERFLOW;
    }
    PYSLICE_TRY(find_regions(work, x, &own->regions));
    for (int i = 0; i < data_operands(x); i++) {
        finish_with(work, x->operands[i]);
    }
    /* Each user would go through all the regions of a long concatenation. */
    return own->uses > 1 && own->regions.count > PYSLICE_MAX_REGIONS ? write_out(work, x)
                                                                     : PYSLICE_OK;
}

static const int64_t *odd_strides(const finder *work, int place) {
    PyArrayObject *array =
        work->layouts.results != NULL ? (PyArrayObject *)work->layouts.results[place] : NULL;
    const bool is_plain =
        array == NULL || (PyArray_IS_C_CONTIGUOUS(array) && !work->layouts.ignores_casts);
    return is_plain ? NULL : pyslice_py_strides_of(array);
}

/* A result's layout may need a pass of its own, so all the layouts are tried before any is added.
 */
static pyslice_status add_results(finder *work, const step *last) {
    for (int round = work->layouts.results != NULL ? 0 : 1; round < 2; round++) {
        for (int i = 0; i < last->operand_count; i++) {
            const move job = {last, last->operands[i], 0, odd_strides(work, i), INT64_MAX};
            pyslice_regions regions = {0};
            pyslice_status status = PYSLICE_OK;
            if (job.strides != NULL && job.operand->size > 0) {
                status = do_move(work, &job, &regions);
            } else if (round == 1) {
                status = share(work, job.operand, &regions);
            }
            if (round == 1) {
                const int64_t scale = job.strides != NULL ? 1 : itemsize_of(work, job.operand);
                add_write(work, job.operand, &regions, scale, false);
                finish_with(work, job.operand);
            }
            pyslice_release_regions(&regions);
            PYSLICE_TRY(status);
        }
    }
    return PYSLICE_OK;
}

static pyslice_status add_steps(finder *work, const pyslice_py_tape *tape) {
    count_uses(work, tape->last);
    if (work->passes->needs_numpy) {
        return PYSLICE_OK;
    }
    for (const step *x = tape->first; x != tape->last; x = x->next) {
        PYSLICE_TRY(add_step(work, x));
    }
    return add_results(work, tape->last);
}

static void drop_writes(pyslice_py_passes *passes) {
    while (passes->count > 0) {
        pyslice_release_regions(&passes->writes[--passes->count].regions);
    }
}

static pyslice_status search(finder *work, const pyslice_py_tape *tape) {
    memset(work->nodes, 0, (size_t)tape->count * sizeof *work->nodes);
    const pyslice_status status = add_steps(work, tape);
    for (int i = 0; i < tape->count; i++) {
        pyslice_release_regions(&work->nodes[i].regions);
    }
    return status;
}

int pyslice_py_find_passes(const pyslice_py_tape *tape, pyslice_py_layouts layouts,
                           pyslice_py_passes *passes) {
    const size_t count = (size_t)tape->count;
    /* Each step may be rehearsed and written out. */
    const size_t most = (2 * count) + (size_t)tape->last->operand_count;
    node few[FEW_STEPS];
    finder work = {layouts, passes, count <= FEW_STEPS ? few : PyMem_New(node, count), false};
    *passes = (pyslice_py_passes){
        .writes = PyMem_Malloc((most * sizeof *passes->writes) + (count * sizeof *passes->sources)),
    };
    pyslice_status status = PYSLICE_OUT_OF_MEMORY;
    if (work.nodes != NULL && passes->writes != NULL) {
        passes->sources = (pyslice_py_source *)(passes->writes + most);
        status = search(&work, tape);
    }
    if (status == PYSLICE_LIMIT_EXCEEDED) {
        drop_writes(passes);
        work.writes_early = true;
        status = search(&work, tape);
    }
    if (work.nodes != few) {
        PyMem_Free(work.nodes);
    }
    assert(status != PYSLICE_LIMIT_EXCEEDED);
    if (status == PYSLICE_OUT_OF_MEMORY) {
        PyErr_NoMemory();
    } else if (status != PYSLICE_OK) {
        pyslice_py_refuse("overflow", "the function has an array of more than 2**60 bytes");
    }
    return status == PYSLICE_OK ? 0 : -1;
}

void pyslice_py_release_passes(pyslice_py_passes *passes) {
    drop_writes(passes);
    PyMem_Free(passes->writes);
}

static PyObject *list_regions(const pyslice_regions *regions) {
    PyObject *list = PyList_New(regions->count);
    for (int64_t i = 0; list != NULL && i < regions->count; i++) {
        const pyslice_region *region = &regions->items[i];
        PyObject *loops =
            pyslice_py_tuple((const int64_t *)region->loops, 3 * (int64_t)region->depth);
        PyObject *item = Py_BuildValue("(iLLN)", region->source, (long long)region->to,
                                       (long long)region->from, loops);
        if (item == NULL) {
            Py_CLEAR(list);
        } else {
            PyList_SET_ITEM(list, i, item);
        }
    }
    return list;
}

PyObject *pyslice_py_list_writes(const pyslice_py_passes *passes) {
    PyObject *list = PyList_New(passes->count);
    for (int i = 0; list != NULL && i < passes->count; i++) {
        const pyslice_py_write *write = &passes->writes[i];
        PyObject *item = Py_BuildValue("(iNN)", write->step->index, list_regions(&write->regions),
                                       PyBool_FromLong(write->is_rehearsal));
        if (item == NULL) {
            Py_CLEAR(list);
        } else {
            PyList_SET_ITEM(list, i, item);
        }
    }
    return list;
}
