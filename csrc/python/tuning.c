/* The thread limit and the report of what is in use. */
#include "python/binding.h"

static PyObject *set_num_threads(PyObject *Py_UNUSED(module), PyObject *argument) {
    int64_t count = 0;
    if (pyslice_py_read_int(argument, "n", &count) < 0) {
        return NULL;
    }
    if (count < 1) {
        return pyslice_py_refuse("invalid_argument",
                                 "set_num_threads: n is %lld, but must be at least 1",
                                 (long long)count);
    }
    pyslice_set_num_threads(count > INT_MAX ? INT_MAX : (int)count);
    Py_RETURN_NONE;
}

static PyObject *get_num_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyLong_FromLong(pyslice_get_num_threads());
}

static PyObject *show_config(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    PySys_FormatStdout("threads: %d\n", pyslice_get_num_threads());
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"set_num_threads", set_num_threads, METH_O, NULL},
    {"get_num_threads", get_num_threads, METH_NOARGS, NULL},
    {"show_config", show_config, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_tuning(PyObject *module) { return PyModule_AddFunctions(module, methods); }
