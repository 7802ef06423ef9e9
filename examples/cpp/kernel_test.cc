// The kernel must give what pyslice gives, and refuse what pyslice refuses.
#include "kernel.h"

#include <gtest/gtest.h>
#include <pyslice.h>

#include <functional>
#include <numeric>
#include <random>
#include <set>

namespace {

// Its elements are distinct, so a wrong one cannot pass for the right one.
Tensor make_tensor(const Ints &shape) {
    const int64_t size = std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies{});
    Tensor tensor{shape, std::vector<float>(size)};
    std::iota(tensor.data.begin(), tensor.data.end(), 1.0F);
    return tensor;
}

pyslice_status run_oracle(const Tensor &x, const SliceArgs &args, Tensor &y, pyslice_error &error) {
    const pyslice_named_arg named[] = {
        pyslice_list_arg("starts", args.starts.data(), args.starts.size()),
        pyslice_list_arg("ends", args.ends.data(), args.ends.size()),
        pyslice_list_arg("axes", args.axes.data(), args.axes.size()),
        pyslice_list_arg("steps", args.steps.data(), args.steps.size()),
    };
    pyslice_op *op = nullptr;
    PYSLICE_TRY(pyslice_create_op("onnx", "Slice", named, std::size(named), &op, &error));
    pyslice_plan plan;
    const auto status = pyslice_plan_slice(op, x.shape.data(), x.shape.size(), &plan, &error);
    pyslice_destroy_op(op);
    PYSLICE_TRY(status);
    y = make_tensor(Ints(plan.shape, plan.shape + plan.rank));
    return pyslice_copy_slice(&plan, sizeof(float), x.data.data(), y.data.data(), &error);
}

class Slice : public testing::Test {
  protected:
    std::set<pyslice_status> outcomes; // of the cases so far

    testing::AssertionResult agrees(const Ints &shape, const SliceArgs &args) {
        using testing::PrintToString;
        const Tensor x = make_tensor(shape);
        Tensor expected;
        pyslice_error error;
        const pyslice_status status = run_oracle(x, args, expected, error);
        outcomes.insert(status);
        const std::optional<Tensor> y = slice_kernel(x, args);
        if (y ? status == PYSLICE_OK && y->shape == expected.shape && y->data == expected.data
              : status != PYSLICE_OK) {
            return testing::AssertionSuccess();
        }
        const auto describe = [](const Tensor &tensor) {
            return PrintToString(tensor.data) + " of shape " + PrintToString(tensor.shape);
        };
        return testing::AssertionFailure()
               << "shape " << PrintToString(shape) << ", starts " << PrintToString(args.starts)
               << ", ends " << PrintToString(args.ends) << ", axes " << PrintToString(args.axes)
               << ", steps " << PrintToString(args.steps)
               << "\n  kernel:  " << (y ? describe(*y) : "refuses")
               << "\n  pyslice: " << (status == PYSLICE_OK ? describe(expected) : error.message);
    }
};

TEST_F(Slice, EveryRangeOfShortAxes) {
    const Ints values = {0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6, INT64_MAX, INT64_MIN};
    for (int64_t length = 0; length <= 5; length++) {
        for (const int64_t start : values) {
            for (const int64_t end : values) {
                for (const int64_t step : values) {
                    ASSERT_TRUE(agrees({length}, {{start}, {end}, {0}, {step}}));
                }
            }
        }
    }
    EXPECT_EQ(outcomes, (std::set{PYSLICE_OK, PYSLICE_ZERO_STEP}));
}

TEST_F(Slice, RandomAxesAndRefusals) {
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): a failure must repeat
    const auto draw = [&](int64_t low, int64_t high) {
        return std::uniform_int_distribution<int64_t>(low, high)(random);
    };
    const auto draw_list = [&](int64_t count, int64_t low, int64_t high) {
        Ints list(count);
        for (int64_t &value : list) {
            value = draw(low, high);
        }
        return list;
    };
    for (int i = 0; i < 20000; i++) {
        const int64_t rank = draw(1, 4);
        const int64_t count = draw(0, rank);
        const int64_t end_count = draw(0, 19) == 0 ? count + 1 : count;
        const Ints shape = draw_list(rank, 0, 5);
        ASSERT_TRUE(agrees(shape, {draw_list(count, -7, 7), draw_list(end_count, -7, 7),
                                   draw_list(count, -rank, rank), draw_list(count, -3, 3)}));
    }
    // The cases reached every kind of refusal.
    EXPECT_EQ(outcomes, (std::set{PYSLICE_OK, PYSLICE_LENGTH_MISMATCH, PYSLICE_ZERO_STEP,
                                  PYSLICE_AXIS_OUT_OF_RANGE, PYSLICE_REPEATED_AXIS}));
}

} // namespace
