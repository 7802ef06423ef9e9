/* The readers in this file return an array, None if they cannot make one, or NULL. */
#include "python/arrays/borrow.h"

#include "python/arrays/dlpack.h"
#include "python/arrays/lists.h"

static const char *const use_names[] = {"read", "view", "write"};
static PyObject *copy_keyword;

/* Consumes an object, and does what np.asarray does. */
static PyObject *as_array(PyObject *object) {
    if (object != NULL && !PyArray_CheckExact(object)) {
        Py_SETREF(object, PyArray_FromAny(object, NULL, 0, 0, NPY_ARRAY_ENSUREARRAY, NULL));
    }
    return object;
}

/* Consumes a memoryview. NumPy reads any format but that of one native number, which is the same
 * letter in `struct` and in NumPy. */
static PyObject *view_buffer(PyObject *memory) {
    const Py_buffer *buffer = PyMemoryView_GET_BUFFER(memory);
    const char letter = buffer->format[0];
    if (letter == 0 || buffer->format[1] != 0 || strchr("?bBhHiIlLqQefd", letter) == NULL ||
        buffer->suboffsets != NULL || buffer->buf == NULL) {
        return as_array(memory);
    }
    PyArray_Descr *descr = PyArray_DescrFromType(letter);
    if (PyDataType_ELSIZE(descr) != buffer->itemsize) {
        Py_DECREF(descr);
        return as_array(memory);
    }
    PyObject *array =
        PyArray_NewFromDescr(&PyArray_Type, descr, buffer->ndim, buffer->shape, buffer->strides,
                             buffer->buf, buffer->readonly ? 0 : NPY_ARRAY_WRITEABLE, NULL);
    if (array == NULL) {
        Py_DECREF(memory);
    } else if (PyArray_SetBaseObject((PyArrayObject *)array, memory) < 0) {
        Py_CLEAR(array);
    }
    return array;
}

static PyObject *from_buffer(PyObject *x) {
    PyObject *memory = PyObject_CheckBuffer(x) ? PyMemoryView_FromObject(x) : NULL;
    if (memory == NULL) {
        return pyslice_py_forgive() ? Py_NewRef(Py_None) : NULL;
    }
    return view_buffer(memory);
}

static bool declined_conversion(void) {
    const bool declined =
        PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_ValueError);
    if (declined) {
        PyErr_Clear();
    }
    return declined;
}

static PyObject *call_array_method(PyObject *x) {
    PyObject *args[] = {x, Py_False};
    PyObject *array = PyObject_VectorcallMethod(PYSLICE_NAME(__array__), args, 1, copy_keyword);
    if (array == NULL && PyErr_ExceptionMatches(PyExc_TypeError)) {
        PyErr_Clear(); /* The class may be from before NumPy 2. */
        array = PyObject_CallMethodNoArgs(x, PYSLICE_NAME(__array__));
    }
    return as_array(array);
}

/* Some classes ignore `copy`, and a write to their copy would be lost. So they are asked twice. */
static PyObject *share_by_array_method(PyObject *x) {
    PyArrayObject *first = (PyArrayObject *)call_array_method(x);
    PyArrayObject *second = first != NULL ? (PyArrayObject *)call_array_method(x) : NULL;
    PyObject *shared = NULL;
    if (second != NULL) {
        const bool is_shared =
            PyArray_DATA(first) == PyArray_DATA(second) || PyArray_SIZE(first) == 0;
        shared = Py_NewRef(is_shared ? (PyObject *)first : Py_None);
    }
    Py_XDECREF(first);
    Py_XDECREF(second);
    return shared == NULL && declined_conversion() ? Py_NewRef(Py_None) : shared;
}

static PyObject *by_protocols(PyObject *x, pyslice_py_use use) {
    PyObject *array = from_buffer(x);
    if (array != Py_None) {
        return array;
    }
    int has_interface = pyslice_py_has_attribute(x, PYSLICE_NAME(__array_interface__));
    if (has_interface == 0) {
        has_interface = pyslice_py_has_attribute(x, PYSLICE_NAME(__array_struct__));
    }
    const int has_method =
        has_interface == 0 ? pyslice_py_has_attribute(x, PYSLICE_NAME(__array__)) : 0;
    if (has_interface == 0 && has_method == 0) {
        return array;
    }
    Py_DECREF(array);
    if (has_interface < 0 || has_method < 0) {
        return NULL;
    }
    if (has_method && use != PYSLICE_PY_TO_READ) {
        return share_by_array_method(x);
    }
    array = as_array(Py_NewRef(x));
    if (array == NULL && has_method && PyErr_ExceptionMatches(PyExc_ValueError)) {
        PyErr_Clear(); /* Python converts it again, and words the error. */
        Py_RETURN_NONE;
    }
    return array;
}

static PyObject *from_unknown_type(PyObject *x, pyslice_py_place place, pyslice_py_use use) {
    const int is_on_gpu = pyslice_py_has_attribute(x, PYSLICE_NAME(__cuda_array_interface__));
    if (is_on_gpu != 0) {
        return is_on_gpu < 0 ? NULL
                             : pyslice_py_call(PYSLICE_HOOK_REFUSE_DEVICE, "(ON)", Py_None,
                                               pyslice_py_name_of(place));
    }
    return by_protocols(x, use);
}

static PyObject *from_dlpack(PyObject *x, pyslice_py_place place, pyslice_py_use use) {
    bool is_view = false;
    PyObject *array = pyslice_py_from_dlpack(x, place, &is_view);
    if (array != NULL && !is_view && use != PYSLICE_PY_TO_READ) {
        Py_SETREF(array, Py_NewRef(Py_None));
    }
    if (array != NULL || !PyErr_ExceptionMatches(PyExc_BufferError)) {
        return array;
    }
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    const int has_other_way =
        PyObject_CheckBuffer(x) ? 1 : pyslice_py_has_attribute(x, PYSLICE_NAME(__array__));
    if (has_other_way == 0) {
        PyErr_Restore(type, value, traceback);
        return NULL;
    }
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
    return has_other_way < 0 ? NULL : by_protocols(x, use);
}

/* Python reads a tensor that is not ordinary, or refuses it with a remedy. */
static PyObject *from_framework(PyObject *x, int kind, pyslice_py_place place, pyslice_py_use use) {
    const bool writes = use == PYSLICE_PY_TO_WRITE;
    PyObject *array = NULL;
    if (kind == PYSLICE_PY_PYTORCH) {
        array = pyslice_py_view_ordinary_tensor(x, writes);
    } else if (kind == PYSLICE_PY_BUFFER_TENSOR && !writes) {
        array = from_buffer(x);
    }
    if (array == Py_None) {
        Py_CLEAR(array);
    }
    if (array != NULL || !pyslice_py_forgive()) {
        return array;
    }
    return pyslice_py_call(PYSLICE_HOOK_BORROW_TENSOR, "(ONs)", x, pyslice_py_name_of(place),
                           use_names[use]);
}

static PyObject *by_kind(PyObject *x, int kind, pyslice_py_place place, pyslice_py_use use) {
    switch (kind) {
    case PYSLICE_PY_NDARRAY:
        return Py_NewRef(x);
    case PYSLICE_PY_SUBCLASS:
    case PYSLICE_PY_OWN_READS:
    case PYSLICE_PY_OWN_WRITES:
        return PyArray_View((PyArrayObject *)x, NULL, &PyArray_Type);
    case PYSLICE_PY_PYTORCH:
    case PYSLICE_PY_BUFFER_TENSOR:
    case PYSLICE_PY_TENSOR:
        return from_framework(x, kind, place, use);
    case PYSLICE_PY_DLPACK:
        return from_dlpack(x, place, use);
    case PYSLICE_PY_PROTOCOLS:
        return from_unknown_type(x, place, use);
    case PYSLICE_PY_IMMUTABLE:
        return use == PYSLICE_PY_TO_WRITE ? Py_NewRef(Py_None) : by_protocols(x, use);
    case PYSLICE_PY_BYTES:
        return from_buffer(x);
    case PYSLICE_PY_NO_MEMORY:
        return use == PYSLICE_PY_TO_READ ? pyslice_py_read_list(x) : Py_NewRef(Py_None);
    default:
        Py_RETURN_NONE;
    }
}

PyObject *pyslice_py_borrow(PyObject *x, int kind, pyslice_py_place place, pyslice_py_use use) {
    PyObject *array = by_kind(x, kind, place, use);
    if (array == Py_None && use == PYSLICE_PY_TO_WRITE) {
        Py_SETREF(array, pyslice_py_call(PYSLICE_HOOK_REFUSE_DESTINATION, "(ON)", x,
                                         pyslice_py_name_of(place)));
    }
    return array;
}

/* ---- The same, for the package's Python ---- */

static PyObject *kind_of(PyObject *Py_UNUSED(module), PyObject *x) {
    const int kind = pyslice_py_kind_of(x);
    return kind < 0 ? NULL : pyslice_py_name_of_kind(kind);
}

static PyObject *borrow(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *x = NULL;
    pyslice_py_place place = {NULL, -1};
    int writes = 0;
    const int kind =
        PyArg_ParseTuple(args, "Os|p", &x, &place.name, &writes) ? pyslice_py_kind_of(x) : -1;
    return kind < 0 ? NULL
                    : pyslice_py_borrow(x, kind, place,
                                        writes ? PYSLICE_PY_TO_WRITE : PYSLICE_PY_TO_READ);
}

static PyObject *read_dlpack(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *x = NULL;
    pyslice_py_place place = {NULL, -1};
    bool is_view = false;
    PyObject *array = PyArg_ParseTuple(args, "Os", &x, &place.name)
                          ? pyslice_py_from_dlpack(x, place, &is_view)
                          : NULL;
    return array != NULL ? Py_BuildValue("(NO)", array, is_view ? Py_True : Py_False) : NULL;
}

static PyObject *view_storage(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *x = NULL;
    PyArray_Descr *descr = NULL;
    int writable = 0;
    return PyArg_ParseTuple(args, "OO!p", &x, &PyArrayDescr_Type, &descr, &writable)
               ? pyslice_py_view_storage(x, descr, writable)
               : NULL;
}

static PyObject *require_unmoved(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL;
    pyslice_py_place place = {NULL, -1};
    if (!PyArg_ParseTuple(args, "Os", &array, &place.name) ||
        pyslice_py_require_unmoved(array, place) < 0) {
        return NULL;
    }
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"kind_of", kind_of, METH_O,
     "kind_of(x, /)\n--\n\nReturn the name of the kind of array that x is."},
    {"borrow", borrow, METH_VARARGS,
     "borrow(x, name, writes=False, /)\n--\n\n"
     "Return an exact ndarray of x, or None if Python must convert x."},
    {"read_dlpack", read_dlpack, METH_VARARGS,
     "read_dlpack(x, name, /)\n--\n\n"
     "Return the array that x exports, and whether that lies on the memory of x."},
    {"view_storage", view_storage, METH_VARARGS,
     "view_storage(x, dtype, writable, /)\n--\n\nReturn an array on a PyTorch tensor's storage."},
    {"require_unmoved", require_unmoved, METH_VARARGS,
     "require_unmoved(array, name, /)\n--\n\n"
     "Refuse an array that was borrowed from a tensor which has been resized since."},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_borrowing(PyObject *module) {
    copy_keyword = PyTuple_Pack(1, PYSLICE_NAME(copy));
    return copy_keyword == NULL || pyslice_py_init_kinds() < 0 || pyslice_py_init_storages() < 0 ||
                   pyslice_py_init_dlpack_version() < 0
               ? -1
               : PyModule_AddFunctions(module, methods);
}
