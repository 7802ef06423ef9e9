/* This file makes a class for each op of each dialect, from the core's tables. */
#include "python/ops/op.h"

#include "python/arguments/signature.h"
#include "python/docs/docs.h"
#include "python/values/records.h"

/* These are written once, while the module loads. */
static pyslice_py_class *constructors;
static int constructor_count;

int pyslice_py_lower(pyslice_py_op *self, const pyslice_opdef *def) {
    pyslice_entry entries[PYSLICE_MAX_ENTRIES];
    pyslice_error error;
    if (pyslice_lower(def, self->arguments.args, PYSLICE_ANY_RANK, entries, &self->op, &error) !=
        PYSLICE_OK) {
        pyslice_py_raise(&error);
        return -1;
    }
    const size_t size = (size_t)self->op.spec.count * sizeof *entries;
    self->memory = PyMem_Malloc(size);
    if (self->memory == NULL) {
        PyErr_NoMemory();
        return -1;
    }
    self->op.spec.entries = memcpy(self->memory, entries, size);
    pyslice_py_finish_op(self);
    return 0;
}

static int count_params(const pyslice_opdef *def) {
    int count = 0;
    while (def->params[count].name != NULL) {
        count++;
    }
    return count;
}

const pyslice_py_class *pyslice_py_class_of(const pyslice_opdef *def) {
    const pyslice_py_class *found = constructors;
    while (found->def != def) {
        found++;
    }
    return found;
}

PyObject *pyslice_py_construct(const pyslice_py_class *op_class, PyObject *const *objects) {
    const pyslice_opdef *def = op_class->def;
    pyslice_py_op *self = pyslice_py_allocate_op(op_class->type);
    if (self == NULL) {
        return NULL;
    }
    self->values = PyTuple_New(count_params(def));
    if (self->values == NULL ||
        pyslice_py_read_arguments(def, objects, &self->arguments, self->values) < 0 ||
        pyslice_py_lower(self, def) < 0) {
        Py_CLEAR(self);
    }
    return (PyObject *)self;
}

/* Returns the op that Python makes of the arguments, or None if it finds nothing to read. */
static PyObject *read_expressions(const pyslice_py_class *op_class, PyObject *const *objects) {
    const pyslice_opdef *def = op_class->def;
    PyObject *given = PyDict_New();
    for (int i = 0; given != NULL && def->params[i].name != NULL; i++) {
        if (objects[i] != NULL &&
            PyDict_SetItemString(given, def->params[i].name, objects[i]) < 0) {
            Py_CLEAR(given);
        }
    }
    return given != NULL
               ? pyslice_py_call(PYSLICE_HOOK_READ_EXPRESSIONS, "(ON)", op_class->type, given)
               : NULL;
}

PyObject *pyslice_py_construct_any(const pyslice_py_class *op_class, PyObject *const *objects) {
    if (pyslice_py_may_have_expressions(op_class->def, objects)) {
        PyObject *op = read_expressions(op_class, objects);
        if (op != Py_None) {
            return op;
        }
        Py_DECREF(op);
    }
    return pyslice_py_construct(op_class, objects);
}

/* Returns NULL if the type is not the class of a dialect's op. */
static const pyslice_py_class *find_class(const PyObject *type) {
    for (int i = 0; i < constructor_count; i++) {
        if ((PyObject *)constructors[i].type == type) {
            return &constructors[i];
        }
    }
    return NULL;
}

static PyObject *call_class(PyObject *type, PyObject *const *args, size_t nargsf,
                            PyObject *kwnames) {
    const pyslice_py_class *found = find_class(type);
    assert(found != NULL);
    pyslice_py_signature signature = {.function = found->def->name};
    PyObject *slots[PYSLICE_PY_MAX_SLOTS];
    (void)pyslice_py_add_params(&signature, 0, found->def);
    if (pyslice_py_match(&signature, args, nargsf, kwnames, slots) < 0) {
        return NULL;
    }
    return pyslice_py_construct_any(found, slots);
}

static PyObject *new_op(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    return PyVectorcall_Call((PyObject *)type, args, keywords);
}

/* Returns the op whose two lists are the halves of `iargs`, which is a tuple or ps.UNKNOWN. */
static PyObject *construct_from_halves(const pyslice_py_class *op_class, PyObject *iargs) {
    const pyslice_opdef *def = op_class->def;
    if (!PyTuple_Check(iargs)) {
        return pyslice_py_construct(op_class, (PyObject *[]){iargs, iargs});
    }
    const Py_ssize_t count = PyTuple_GET_SIZE(iargs);
    if (count % 2 != 0) {
        pyslice_error error;
        const pyslice_status status = PYSLICE_FAIL(
            &error, PYSLICE_LENGTH_MISMATCH,
            "iargs has length %d, but it must hold all of %s and then as many values of %s",
            (int)count, def->params[0].name, def->params[1].name);
        (void)pyslice_blame_op(def, status, &error);
        pyslice_py_raise(&error);
        return NULL;
    }
    PyObject *first = PyTuple_GetSlice(iargs, 0, count / 2);
    PyObject *second = first != NULL ? PyTuple_GetSlice(iargs, count / 2, count) : NULL;
    PyObject *op =
        second != NULL ? pyslice_py_construct_any(op_class, (PyObject *[]){first, second}) : NULL;
    Py_XDECREF(first);
    Py_XDECREF(second);
    return op;
}

static PyObject *from_iargs(PyObject *type, PyObject *const *args, Py_ssize_t count,
                            PyObject *kwnames) {
    const pyslice_py_class *op_class = find_class(type);
    const pyslice_opdef *def = op_class->def;
    const pyslice_opdef joined = {
        .dialect = def->dialect,
        .name = def->name,
        .kind = def->kind,
        .params = {{"iargs", PYSLICE_ROLE_OPTION, PYSLICE_INTS, PYSLICE_LOOSE | PYSLICE_PACKED, 0}},
    };
    pyslice_py_signature signature = {.function = "from_iargs"};
    PyObject *slots[PYSLICE_PY_MAX_SLOTS];
    (void)pyslice_py_add_params(&signature, 0, &joined);
    if (pyslice_py_match(&signature, args, (size_t)count, kwnames, slots) < 0) {
        return NULL;
    }
    if (pyslice_py_is_list(slots[0]) && pyslice_py_may_have_expressions(&joined, slots)) {
        PyObject *items = PySequence_Tuple(slots[0]);
        PyObject *op = items != NULL ? construct_from_halves(op_class, items) : NULL;
        Py_XDECREF(items);
        return op;
    }
    pyslice_py_arguments arguments;
    pyslice_py_begin_arguments(&arguments, NULL, 0);
    PyObject *values = PyTuple_New(1);
    PyObject *op = NULL;
    if (values != NULL && pyslice_py_read_arguments(&joined, slots, &arguments, values) == 0) {
        op = construct_from_halves(op_class, PyTuple_GET_ITEM(values, 0));
    }
    pyslice_py_end_arguments(&arguments);
    Py_XDECREF(values);
    return op;
}

static PyMethodDef iargs_methods[] = {
    {"from_iargs", (PyCFunction)(void (*)(void))from_iargs,
     METH_FASTCALL | METH_KEYWORDS | METH_CLASS, pyslice_py_from_iargs_doc},
    {NULL, NULL, 0, NULL},
};

/* Appends formatted text to `*text`, which becomes NULL on failure. */
static void append(PyObject **text, const char *format, ...) {
    if (*text != NULL) {
        va_list values;
        va_start(values, format);
        PyUnicode_AppendAndDel(text, PyUnicode_FromFormatV(format, values));
        va_end(values);
    }
}

/* Returns the docstring, which starts with the signature in the form that `inspect` reads. */
static PyObject *document(const pyslice_opdef *def) {
    PyObject *text = PyUnicode_FromFormat("%s(", def->name);
    bool starred = false;
    for (const pyslice_param *param = def->params; param->name != NULL; param++) {
        const bool keyword = param->flags & PYSLICE_KEYWORD;
        append(&text, "%s%s%s", param == def->params ? "" : ", ", keyword && !starred ? "*, " : "",
               param->name);
        starred = keyword;
        if (text != NULL && (param->flags & PYSLICE_OPTIONAL)) {
            PyObject *value = pyslice_py_default_value(param);
            if (value == NULL) {
                Py_CLEAR(text);
            }
            append(&text, "=%R", value);
            Py_XDECREF(value);
        }
    }
    append(&text, ")\n--\n\n%s", def->doc != NULL ? def->doc : "");
    return text;
}

/* Sets an attribute of a class, and steals the reference to `value`. */
static int set_class_attribute(PyTypeObject *type, const char *name, PyObject *value) {
    const int status = value != NULL ? PyDict_SetItemString(type->tp_dict, name, value) : -1;
    Py_XDECREF(value);
    PyType_Modified(type);
    return status;
}

int pyslice_py_name_class(PyTypeObject *type, const char *dialect, const char *name) {
    if (set_class_attribute(type, "dialect", Py_BuildValue("z", dialect)) < 0) {
        return -1;
    }
    return set_class_attribute(type, "name", PyUnicode_FromString(name));
}

static PyTypeObject *make_class(const pyslice_opdef *def) {
    PyObject *doc = document(def);
    const char *doc_text = doc != NULL ? PyUnicode_AsUTF8(doc) : NULL;
    char name[96];
    (void)snprintf(name, sizeof name, "pyslice.%s.%s", def->dialect, def->name);
    PyType_Slot slots[] = {
        {Py_tp_doc, (void *)doc_text}, {Py_tp_new, (void *)new_op}, {0, NULL}, {0, NULL}};
    if (def->params[0].flags & PYSLICE_IN_IARGS) {
        slots[2] = (PyType_Slot){Py_tp_methods, iargs_methods};
    }
    PyType_Spec spec = {name, 0, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
    PyTypeObject *type =
        doc_text != NULL
            ? (PyTypeObject *)PyType_FromSpecWithBases(&spec, (PyObject *)&pyslice_py_op_type)
            : NULL;
    Py_XDECREF(doc);
    if (type == NULL) {
        return NULL;
    }
    type->tp_vectorcall = call_class;
    if (pyslice_py_name_class(type, def->dialect, def->name) < 0 ||
        set_class_attribute(type, "_kind", PyLong_FromLong(def->kind)) < 0 ||
        set_class_attribute(type, "_is_split", PyBool_FromLong(def->kind == PYSLICE_OP_SPLIT)) <
            0) {
        Py_CLEAR(type);
    }
    return type;
}

static int add_dialect(PyObject *by_dialect, const pyslice_dialect *dialect) {
    PyObject *by_name = PyDict_New();
    int status = by_name != NULL ? PyDict_SetItemString(by_dialect, dialect->name, by_name) : -1;
    for (int i = 0; status == 0 && i < dialect->count; i++) {
        const pyslice_opdef *def = &dialect->ops[i];
        PyTypeObject *type = make_class(def);
        constructors[constructor_count++] = (pyslice_py_class){def, type};
        status = type != NULL ? PyDict_SetItemString(by_name, def->name, (PyObject *)type) : -1;
    }
    Py_XDECREF(by_name);
    return status;
}

static pyslice_py_record_type param_record = {
    .name = PYSLICE_RECORD_NAME("Param"),
    .format = "(sIiI)",
    .fields = {{"name", "str"}, {"roles", "int"}, {"type", "int"}, {"flags", "int"}},
};

static PyObject *make_param(const void *params, int index) {
    const pyslice_param *param = (const pyslice_param *)params + index;
    return pyslice_py_record(&param_record, param->name, param->roles, (int)param->type,
                             param->flags);
}

static PyObject *list_params(PyObject *Py_UNUSED(module), PyObject *type) {
    const pyslice_py_class *found = find_class(type);
    if (found == NULL) {
        return PyErr_Format(PyExc_TypeError, "%R is not the class of a dialect's op", type);
    }
    return pyslice_py_tuple_of(make_param, found->def->params, count_params(found->def));
}

static PyMethodDef methods[] = {
    {"list_params", list_params, METH_O, "Return the parameters of an op's class."},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_add_constructors(PyObject *module) {
    if (pyslice_py_add_records(module, (pyslice_py_record_type *[]){&param_record, NULL}) < 0 ||
        PyModule_AddFunctions(module, methods) < 0) {
        return -1;
    }
    size_t total = 0;
    for (int i = 0; pyslice_dialects[i] != NULL; i++) {
        total += (size_t)pyslice_dialects[i]->count;
    }
    constructor_count = 0;
    constructors = PyMem_RawMalloc(total * sizeof *constructors);
    PyObject *by_dialect = constructors != NULL ? PyDict_New() : PyErr_NoMemory();
    int status =
        by_dialect != NULL ? PyModule_AddObjectRef(module, "constructors", by_dialect) : -1;
    for (int i = 0; status == 0 && pyslice_dialects[i] != NULL; i++) {
        status = add_dialect(by_dialect, pyslice_dialects[i]);
    }
    Py_XDECREF(by_dialect);
    return status;
}
