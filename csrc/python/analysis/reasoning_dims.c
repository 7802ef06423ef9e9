#include "python/analysis/reasoning.h"

static const char capsule_name[] = "pyslice.dims";

typedef struct encoded_dims {
    pyslice_shape shape;
    pyslice_stage stages[];
} encoded_dims;

/* Python holds a stage as a tuple of these fields. pyslice/_shapes/stored.py knows their order. */
enum {
    KIND,
    NUMBER,
    INDEX,
    START,
    STOP,
    STEP,
    MIN_LENGTH,
    BOUNDS_MODE,
    DROP_MODE,
    FLAGS,
    STAGE_FIELDS
};

static PyObject *make_stage(const void *stages, int index) {
    const pyslice_stage *stage = (const pyslice_stage *)stages + index;
    const pyslice_rule *rule = &stage->rule;
    const int64_t fields[STAGE_FIELDS] = {
        stage->kind, stage->number,    stage->index,      rule->start,     rule->stop,
        rule->step,  rule->min_length, rule->bounds_mode, rule->drop_mode, rule->flags};
    return pyslice_py_tuple(fields, STAGE_FIELDS);
}

PyObject *pyslice_py_stages(const pyslice_stage *stages, int count) {
    return pyslice_py_tuple_of(make_stage, stages, count);
}

static int refuse_damaged(void) {
    PyErr_Clear();
    pyslice_py_refuse("invalid_shape", "a dim's stored form is damaged");
    return -1;
}

static bool is_tuple_of(PyObject *object, Py_ssize_t size) {
    return PyTuple_Check(object) && PyTuple_GET_SIZE(object) == size;
}

static bool read_fields(PyObject *tuple, int64_t *fields, int count) {
    for (int i = 0; i < count; i++) {
        PyObject *item = PyTuple_GET_ITEM(tuple, i);
        int overflow = 0;
        if (!PyLong_Check(item)) {
            return false;
        }
        fields[i] = PyLong_AsLongLongAndOverflow(item, &overflow);
        if (overflow != 0) {
            return false;
        }
    }
    return true;
}

static bool read_stage(PyObject *tuple, pyslice_stage *stage) {
    int64_t fields[STAGE_FIELDS];
    if (!is_tuple_of(tuple, STAGE_FIELDS) || !read_fields(tuple, fields, STAGE_FIELDS) ||
        (uint64_t)fields[KIND] > PYSLICE_STAGE_TAIL ||
        (uint64_t)(fields[BOUNDS_MODE] | fields[DROP_MODE] | fields[FLAGS]) > UINT8_MAX) {
        return false;
    }
    *stage = (pyslice_stage){(pyslice_stage_kind)fields[KIND],
                             fields[NUMBER],
                             fields[INDEX],
                             {.start = fields[START],
                              .stop = fields[STOP],
                              .step = fields[STEP],
                              .min_length = fields[MIN_LENGTH],
                              .bounds_mode = (uint8_t)fields[BOUNDS_MODE],
                              .drop_mode = (uint8_t)fields[DROP_MODE],
                              .flags = (uint8_t)fields[FLAGS]}};
    return pyslice_stage_is_sound(stage);
}

/* The stage's `index` is called `piece` here, because tuples have a method of that name. */
pyslice_py_record_type pyslice_py_stage_record = {
    .name = PYSLICE_RECORD_NAME("Stage"),
    .format = "(iLLN)",
    .fields = {{"kind", "int"}, {"number", "int"}, {"piece", "int"}, {"rule", "Rule"}},
};

PyObject *pyslice_py_read_stage(PyObject *Py_UNUSED(module), PyObject *stored) {
    pyslice_stage stage;
    if (!read_stage(stored, &stage)) {
        (void)refuse_damaged();
        return NULL;
    }
    return pyslice_py_record(&pyslice_py_stage_record, (int)stage.kind, (long long)stage.number,
                             (long long)stage.index, pyslice_py_rule(&stage.rule));
}

enum { VARIABLE, MIN, MAX, STAGES, DIM_FIELDS };

static bool read_dim(PyObject *tuple, int rank, pyslice_stage *stages, pyslice_dim *dim) {
    int64_t fields[STAGES];
    if (!read_fields(tuple, fields, STAGES) || fields[VARIABLE] < 0 || fields[VARIABLE] >= rank ||
        fields[MIN] < 0) {
        return false;
    }
    PyObject *listed = PyTuple_GET_ITEM(tuple, STAGES);
    *dim = (pyslice_dim){(int)fields[VARIABLE], fields[MIN], fields[MAX], stages,
                         (int)PyTuple_GET_SIZE(listed)};
    for (int i = 0; i < dim->stage_count; i++) {
        if (!read_stage(PyTuple_GET_ITEM(listed, i), &stages[i])) {
            return false;
        }
    }
    return true;
}

static Py_ssize_t count_stages(PyObject *dims) {
    if (!PyTuple_Check(dims) || PyTuple_GET_SIZE(dims) > PYSLICE_MAX_RANK) {
        return refuse_damaged();
    }
    Py_ssize_t count = 0;
    for (Py_ssize_t axis = 0; axis < PyTuple_GET_SIZE(dims); axis++) {
        PyObject *dim = PyTuple_GET_ITEM(dims, axis);
        if (!is_tuple_of(dim, DIM_FIELDS) || !PyTuple_Check(PyTuple_GET_ITEM(dim, STAGES))) {
            return refuse_damaged();
        }
        count += PyTuple_GET_SIZE(PyTuple_GET_ITEM(dim, STAGES));
    }
    return count <= INT32_MAX ? count : refuse_damaged();
}

static void release_dims(PyObject *capsule) {
    PyMem_Free(PyCapsule_GetPointer(capsule, capsule_name));
}

PyObject *pyslice_py_encode_dims(PyObject *Py_UNUSED(module), PyObject *dims) {
    const Py_ssize_t stage_count = dims == Py_None ? 0 : count_stages(dims);
    if (stage_count < 0) {
        return NULL;
    }
    encoded_dims *encoded =
        PyMem_Malloc(sizeof *encoded + ((size_t)stage_count * sizeof(pyslice_stage)));
    if (encoded == NULL) {
        return PyErr_NoMemory();
    }
    pyslice_shape *shape = &encoded->shape;
    pyslice_stage *stages = encoded->stages;
    shape->rank = dims == Py_None ? PYSLICE_ANY_RANK : (int)PyTuple_GET_SIZE(dims);
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!read_dim(PyTuple_GET_ITEM(dims, axis), shape->rank, stages, &shape->dims[axis])) {
            PyMem_Free(encoded);
            (void)refuse_damaged();
            return NULL;
        }
        stages += shape->dims[axis].stage_count;
    }
    PyObject *capsule = PyCapsule_New(encoded, capsule_name, release_dims);
    if (capsule == NULL) {
        PyMem_Free(encoded);
    }
    return capsule;
}

int pyslice_py_read_dims(PyObject *encoded, pyslice_shape *shape) {
    const encoded_dims *dims = PyCapsule_GetPointer(encoded, capsule_name);
    if (dims == NULL) {
        return -1;
    }
    shape->rank = dims->shape.rank;
    for (int axis = 0; axis < shape->rank; axis++) {
        shape->dims[axis] = dims->shape.dims[axis];
    }
    return 0;
}
