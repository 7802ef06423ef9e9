/* The way up to the Python package, whose modules load on first use. */
#include "python/binding.h"

PyObject *pyslice_py_slice_error;
PyObject *pyslice_py_unknown;

PyObject *pyslice_py_import(const char *module, const char *name) {
    PyObject *loaded = PyImport_ImportModule(module);
    if (loaded == NULL) {
        return NULL;
    }
    PyObject *found = PyObject_GetAttrString(loaded, name);
    Py_DECREF(loaded);
    return found;
}

PyObject *pyslice_py_call(const char *module, const char *function, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *args = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *callable = args != NULL ? pyslice_py_import(module, function) : NULL;
    PyObject *result = callable != NULL ? PyObject_Call(callable, args, NULL) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(args);
    return result;
}

static int adopt(PyObject *module, const char *source, const char *name, PyObject **slot) {
    *slot = pyslice_py_import(source, name);
    return *slot == NULL ? -1 : PyModule_AddObjectRef(module, name, *slot);
}

int pyslice_py_init_package(PyObject *module) {
    if (adopt(module, "pyslice._errors", "SliceError", &pyslice_py_slice_error) < 0) {
        return -1;
    }
    return adopt(module, "pyslice._unknown", "UNKNOWN", &pyslice_py_unknown);
}
