/* Lowerings that one dialect defines and others use unchanged, with the same parameters. */
#ifndef PYSLICE_SHARED_OPS_H
#define PYSLICE_SHARED_OPS_H

#include "pyslice/dialect.h"

pyslice_lowering pyslice_tf_slice;       /* (begin, size) */
pyslice_lowering pyslice_tf_split;       /* (num_split, axis) */
pyslice_lowering pyslice_tf_split_v;     /* (size_splits, axis) */
pyslice_lowering pyslice_tf_unpack;      /* (num, axis) */
pyslice_lowering pyslice_tf_expand_dims; /* (axis) */
pyslice_lowering pyslice_tf_reverse;     /* (axis) */
pyslice_lowering pyslice_onnx_unsqueeze; /* (axes) */

#endif
