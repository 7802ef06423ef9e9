#include "python/binding.h"

static PyMethodDef methods[] = {{NULL, NULL, 0, NULL}};

int pyslice_py_init_reasoning(PyObject *module) { return PyModule_AddFunctions(module, methods); }
