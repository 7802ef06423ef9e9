// This runs a kernel of NumPy's split through pyslice/testing.hpp, from a plain main. The argument
// says how the kernel behaves; test_runner.py says what must then be reported.
#include <pyslice/testing.hpp>

#include <cmath>
#include <iostream>
#include <map>
#include <stdexcept>
#include <thread>

#include "numpy_split.h"

namespace {

using pyslice::testing::Call;
using pyslice::testing::Ints;

const char *chosen_mode = "";
bool is(const char *mode) { return std::strcmp(chosen_mode, mode) == 0; }

int64_t size_of(const Ints &shape) {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<int64_t>{});
}

Ints c_strides(const Ints &shape) {
    Ints strides(shape.size(), 1);
    for (size_t axis = shape.size(); axis-- > 1;) {
        strides[axis - 1] = strides[axis] * shape[axis];
    }
    return strides;
}

// Returns where element i of a piece lies in an array with these strides.
int64_t place_of(const Call &call, size_t piece, const Ints &shape, const Ints &strides,
                 int64_t i) {
    const auto rank = static_cast<int64_t>(shape.size());
    const int64_t axis = (call.integer("axis") + rank) % rank, length = call.shape()[axis];
    int64_t start = static_cast<int64_t>(piece) * shape[axis];
    if (call.text("indices_or_sections")[0] == '[') {
        start = piece == 0 ? 0 : call.list("indices_or_sections")[piece - 1];
        start = start < 0 ? std::max<int64_t>(start + length, 0) : start;
    }
    int64_t place = start * strides[axis];
    for (size_t each = shape.size(); each-- > 0; i /= shape[each]) {
        place += i % shape[each] * strides[each];
    }
    return place;
}

void split(Call &call) {
    const auto item = static_cast<int64_t>(call.item_size());
    const Ints strides = is("ignores strides") && call.is_in("transposed input")
                             ? c_strides(call.shape())
                             : call.strides();
    const auto *x = static_cast<const char *>(call.input());
    size_t piece = 0;
    for (const Ints &shape : call.result_shapes()) {
        auto *y = static_cast<char *>(call.output(shape));
        const int64_t size = size_of(shape);
        for (int64_t i = 0; i < size; i++) {
            std::memcpy(y + (i * item), x + (place_of(call, piece, shape, strides, i) * item),
                        item);
        }
        if (is("aligned and padded") &&
            (reinterpret_cast<uintptr_t>(y) % 64 != 0 || y[(size * item) + 15] == 0)) {
            call.refuse();
        }
        if (is("writes before") && reinterpret_cast<uintptr_t>(y) % 4096 != 0) {
            y[-1] = 0;
        }
        piece++;
    }
}

// Adds two positive floats of 2 bytes, which have this many bits after their exponent.
uint16_t add_short_floats(uint16_t a, uint16_t b, int bits) {
    const auto value = [&](uint16_t x) {
        return x == 0 ? 0 : std::ldexp((x % (1 << bits)) + (1 << bits), x >> bits);
    };
    int exponent = 0;
    const double fraction = std::frexp(value(a) + value(b), &exponent);
    return static_cast<uint16_t>(((exponent - bits - 2) << bits) + (fraction * (2 << bits)));
}

template <class Number, class Add> void scatter(Call &call, Add add) {
    auto *dx = static_cast<Number *>(call.output(call.shape()));
    std::fill_n(dx, size_of(call.shape()), Number{0});
    const Ints strides = c_strides(call.shape());
    size_t piece = 0;
    for (const Ints &shape : call.result_shapes()) {
        const auto *dy = static_cast<const Number *>(call.input(piece));
        for (int64_t i = 0; i < size_of(shape); i++) {
            Number &total = dx[place_of(call, piece, shape, strides, i)];
            total = is("gradient") ? add(total, dy[i]) : dy[i];
        }
        piece++;
    }
}

void gradient(Call &call) {
    const int bits = call.dtype() == "bfloat16" ? 7 : 10;
    if (call.item_size() == 2) {
        scatter<uint16_t>(call,
                          [&](uint16_t a, uint16_t b) { return add_short_floats(a, b, bits); });
    } else if (call.item_size() == 4) {
        scatter<float>(call, std::plus<float>{});
    } else {
        scatter<double>(call, std::plus<double>{});
    }
}

int recurse(const volatile char *outer) {
    const volatile char frame[512] = {*outer};
    return *frame == 0 ? recurse(frame) + *frame : 0;
}

void misbehave(Call &call) {
    static std::map<std::string, int> calls;
    auto *x = static_cast<volatile char *>(const_cast<void *>(call.input()));
    const bool has_elements = size_of(call.shape()) > 0;
    if (is("skips all") || (is("skips all with elements") && has_elements)) {
        call.skip();
    } else if (is("goes stale") && call.dtype() != "bool" && ++calls[call.id()] > 2) {
        call.refuse();
    } else if (is("throws")) {
        throw std::runtime_error("no way");
    } else if (is("reads before") && x[-1] == 0) {
        call.output({});
    } else if (is("writes to its input") && has_elements) {
        *x = 0;
    } else if (is("crashes in a thread")) {
        std::thread([&] { *x = 0; }).join();
    } else if (is("overflows the stack")) {
        recurse("");
    } else if (is("fails and then aborts") && has_elements) {
        std::abort();
    } else if (is("exits")) {
        std::exit(0);
    } else if (is("misspells")) {
        call.list("axes");
    } else if (!is("does nothing") && !is("fails and then aborts")) {
        split(call);
    }
}

} // namespace

int main(int /*count*/, char **words) { // NOLINT(bugprone-exception-escape)
    chosen_mode = words[1];
    pyslice::testing::Options options;
    if (is("aligned and padded")) {
        options.alignment = 64;
        options.padding = 16;
    }
    const auto report = std::strstr(chosen_mode, "gradient")
                            ? pyslice::testing::check_grad(numpy_split_vectors, gradient)
                            : pyslice::testing::check(numpy_split_vectors, misbehave, options);
    std::cout << report;
    return report ? 0 : 1;
}
