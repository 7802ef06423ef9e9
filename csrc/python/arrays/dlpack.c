/* This file views another library's tensor, by its DLPack capsule or its address. NumPy's own
 * reader of capsules refuses bfloat16 and float8. Before NumPy 2.1 it also knows no versioned
 * capsule, so no tensor would be writable. */
#include "python/binding.h"

#include "platform/checked.h"
#include "python/arguments/integers.h"

/* These structs have the layouts of DLPack 1.x. */
typedef struct {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t rank;
    uint8_t type_code;
    uint8_t bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* in elements; NULL for C order */
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_legacy {
    dl_tensor tensor;
    void *context;
    void (*release)(struct dl_legacy *self);
} dl_legacy;

typedef struct dl_versioned {
    uint32_t major;
    uint32_t minor;
    void *context;
    void (*release)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

enum { DL_READ_ONLY = 1 };
enum { DL_CPU = 1, DL_CUDA_HOST = 3, DL_ROCM_HOST = 11 };

static const char legacy_owner[] = "pyslice.dltensor";
static const char versioned_owner[] = "pyslice.dltensor_versioned";

static void release(PyObject *owner) {
    /* The producer may run Python code, so a pending exception is set aside. */
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    if (PyCapsule_IsValid(owner, versioned_owner)) {
        dl_versioned *managed = PyCapsule_GetPointer(owner, versioned_owner);
        if (managed->release != NULL) {
            managed->release(managed);
        }
    } else {
        dl_legacy *managed = PyCapsule_GetPointer(owner, legacy_owner);
        if (managed->release != NULL) {
            managed->release(managed);
        }
    }
    PyErr_Restore(type, value, traceback);
}

/* Writes a tensor's strides in bytes. Returns the reason why the tensor cannot be read, or NULL if
 * it can. */
static const char *read_layout(const dl_tensor *tensor, int64_t itemsize, int64_t *strides) {
    const int32_t device = tensor->device_type;
    if (device != DL_CPU && device != DL_CUDA_HOST && device != DL_ROCM_HOST) {
        return "its data is not in the CPU's memory";
    }
    if (tensor->rank < 0 || tensor->rank > PYSLICE_MAX_RANK) {
        return "its rank is not between 0 and 64";
    }
    if (itemsize == 0 || (tensor->rank > 0 && tensor->shape == NULL)) {
        return "it has no item size or no shape";
    }
    bool empty = false;
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (tensor->shape[axis] < 0) {
            return "it has a negative length";
        }
        empty |= tensor->shape[axis] == 0;
        if (tensor->strides != NULL &&
            pyslice_mul_overflows(tensor->strides[axis], itemsize, &strides[axis])) {
            return "a stride does not fit in 64 bits";
        }
    }
    return tensor->data == NULL && !empty ? "it has elements but no data" : NULL;
}

static PyObject *view_tensor(const dl_tensor *tensor, bool writable) {
    const int itemsize = ((tensor->bits * tensor->lanes) + 7) / 8;
    int64_t strides[PYSLICE_MAX_RANK];
    const char *defect = read_layout(tensor, itemsize, strides);
    if (defect != NULL) {
        PyErr_SetString(PyExc_BufferError, defect);
        return NULL;
    }
    PyObject *name = PyUnicode_FromFormat("V%d", itemsize);
    PyArray_Descr *descr = NULL;
    const bool named = name != NULL && PyArray_DescrConverter(name, &descr) == NPY_SUCCEED;
    Py_XDECREF(name);
    if (!named) {
        return NULL;
    }
    static char nothing; /* NumPy would take a null pointer as a request to allocate. */
    char *data = tensor->data != NULL ? (char *)tensor->data + tensor->byte_offset : &nothing;
    return PyArray_NewFromDescr(&PyArray_Type, descr, tensor->rank, (const npy_intp *)tensor->shape,
                                tensor->strides != NULL ? (const npy_intp *)strides : NULL, data,
                                writable ? NPY_ARRAY_WRITEABLE : 0, NULL);
}

/* Returns a new capsule that releases the tensor. The producer's capsule is renamed, which stops it
 * from releasing the tensor too. */
static PyObject *take_over(PyObject *capsule, void *managed, bool versioned) {
    PyObject *owner = PyCapsule_New(managed, versioned ? versioned_owner : legacy_owner, release);
    if (owner != NULL) {
        (void)PyCapsule_SetName(capsule, versioned ? "used_dltensor_versioned" : "used_dltensor");
    }
    return owner;
}

static PyObject *read_dlpack(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const bool versioned = PyCapsule_IsValid(capsule, "dltensor_versioned");
    if (!versioned && !PyCapsule_IsValid(capsule, "dltensor")) {
        PyErr_SetString(PyExc_BufferError, "its __dlpack__ gave no unused DLPack capsule");
        return NULL;
    }
    void *managed = PyCapsule_GetPointer(capsule, versioned ? "dltensor_versioned" : "dltensor");
    const dl_versioned *header = managed;
    if (versioned && header->major != 1) {
        return PyErr_Format(PyExc_BufferError, "it has DLPack version %u; 1 is allowed",
                            (unsigned)header->major);
    }
    const dl_tensor *tensor = versioned ? &header->tensor : &((const dl_legacy *)managed)->tensor;
    /* A legacy capsule cannot say whether its tensor may be written. */
    const uint64_t flags = versioned ? header->flags : DL_READ_ONLY;
    PyObject *owner = take_over(capsule, managed, versioned);
    PyObject *array = owner != NULL ? view_tensor(tensor, (flags & DL_READ_ONLY) == 0) : NULL;
    if (array == NULL) {
        Py_XDECREF(owner);
        return NULL;
    }
    PyObject *result = PyArray_SetBaseObject((PyArrayObject *)array, owner) < 0
                           ? NULL
                           : Py_BuildValue("(OiiiK)", array, tensor->type_code, tensor->bits,
                                           tensor->lanes, (unsigned long long)flags);
    Py_DECREF(array);
    return result;
}

/* Returns whether every element lies among the first `room` items of the memory. It also gives each
 * axis of one element the stride 0. */
static bool fits_in(int64_t room, int64_t offset, int rank, const int64_t *shape,
                    int64_t *strides) {
    bool fits = offset >= 0 && offset < room;
    for (int axis = 0; fits && axis < rank; axis++) {
        int64_t reach = 0;
        strides[axis] = shape[axis] > 1 ? strides[axis] : 0;
        fits = !pyslice_mul_overflows(strides[axis], shape[axis] - 1, &reach) && reach >= 0 &&
               reach < room - offset;
        offset += fits ? reach : 0;
    }
    return fits;
}

static PyObject *view_memory(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *owner = NULL;
    PyObject *address = NULL;
    Py_ssize_t nbytes = 0;
    PyArray_Descr *descr = NULL;
    Py_ssize_t offset = 0;
    PyObject *lengths = NULL;
    PyObject *steps = NULL;
    int rank = 0;
    int count = 0;
    int64_t shape[PYSLICE_MAX_RANK];
    int64_t strides[PYSLICE_MAX_RANK] = {0};
    if (!PyArg_ParseTuple(args, "OOnO!nOO", &owner, &address, &nbytes, &PyArrayDescr_Type, &descr,
                          &offset, &lengths, &steps) ||
        pyslice_py_read_shape(lengths, "its shape", shape, &rank) < 0 ||
        pyslice_py_read_per_axis(steps, "its strides", strides, &count) < 0) {
        return NULL;
    }
    char *data = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred()) {
        return NULL;
    }
    const npy_intp size = PyDataType_ELSIZE(descr);
    if (size == 0 || PyArray_OverflowMultiplyList((const npy_intp *)shape, rank) == 0) {
        return PyArray_Empty(rank, (const npy_intp *)shape, (PyArray_Descr *)Py_NewRef(descr), 0);
    }
    nbytes = data != NULL ? nbytes : 0;
    if (!fits_in(nbytes / size, offset, rank, shape, strides)) {
        return PyErr_Format(PyExc_ValueError,
                            "its storage has %zd bytes, too few for its shape %S, as that of a "
                            "fake tensor or a freed parameter does",
                            nbytes, lengths);
    }
    for (int axis = 0; axis < rank; axis++) {
        strides[axis] *= size;
    }
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef(descr), rank,
                                           (const npy_intp *)shape, (const npy_intp *)strides,
                                           data + (offset * size), NPY_ARRAY_WRITEABLE, NULL);
    if (array != NULL && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(owner)) < 0) {
        Py_CLEAR(array);
    }
    return array;
}

static PyMethodDef methods[] = {
    {"view_memory", view_memory, METH_VARARGS,
     "view_memory(owner, address, nbytes, dtype, offset, shape, strides, /)\n--\n\n"
     "A writable array inside the owner's bytes. The offset and the strides count elements."},
    {"read_dlpack", read_dlpack, METH_O,
     "read_dlpack(capsule, /)\n--\n\n"
     "Consumes a capsule. Gives (a view of raw items, type code, bits, lanes, flags)."},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_dlpack(PyObject *module) { return PyModule_AddFunctions(module, methods); }
