#include "pyslice/version.h"

int pyslice_version(void) { return PYSLICE_VERSION; }
