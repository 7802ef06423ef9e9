#include "python/binding.h"

/* Steals `message`. */
static PyObject *raise_slice_error(const char *code, PyObject *message) {
    if (message == NULL) {
        return NULL;
    }
    PyObject *exception = PyObject_CallFunction(pyslice_py_slice_error, "Os", message, code);
    Py_DECREF(message);
    if (exception != NULL) {
        PyErr_SetObject(pyslice_py_slice_error, exception);
        Py_DECREF(exception);
    }
    return NULL;
}

PyObject *pyslice_py_raise(const pyslice_error *error) {
    if (error->status == PYSLICE_OUT_OF_MEMORY) {
        return PyErr_NoMemory();
    }
    /* A message may quote the user's text, cut in the middle of a character. */
    return raise_slice_error(
        pyslice_status_name(error->status),
        PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace"));
}

PyObject *pyslice_py_refuse(const char *code, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *message = PyUnicode_FromFormatV(format, values);
    va_end(values);
    return raise_slice_error(code, message);
}
