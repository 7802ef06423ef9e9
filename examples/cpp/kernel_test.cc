// The kernel must give what pyslice gives, and refuse what pyslice refuses.
#include "kernel.h"

#include <gtest/gtest.h>
#include <pyslice/testing.hpp>

#include "onnx_slice.h"

TEST(Slice, AgreesWithPyslice) {
    const auto report = pyslice::testing::check(onnx_slice_vectors, [](auto &call) {
        const Slice slice = prepare_slice(call.shape(), call.list("starts"), call.list("ends"),
                                          call.has("axes") ? &call.list("axes") : nullptr,
                                          call.has("steps") ? &call.list("steps") : nullptr);
        run_slice(slice, call.shape(), call.item_size(), call.input(), call.output(slice.shape));
    });
    EXPECT_TRUE(report) << report;
}
