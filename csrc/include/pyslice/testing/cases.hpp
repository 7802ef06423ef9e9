// This part of pyslice/testing.hpp reads the vectors of any op into one type, and makes values.
#ifndef PYSLICE_TESTING_CASES_HPP
#define PYSLICE_TESTING_CASES_HPP

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

struct pyslice_vector_arg; // The header of the vectors defines it.

namespace pyslice {
namespace testing {

using Ints = std::vector<int64_t>;

namespace detail {

inline int64_t size_of(const Ints &shape) {
    uint64_t size = 1; // A kernel may name any shape, so this must be allowed to wrap.
    for (const int64_t length : shape) {
        size *= static_cast<uint64_t>(length);
    }
    return static_cast<int64_t>(size);
}

inline std::string text_of(const Ints &values) {
    std::string text;
    for (const int64_t value : values) {
        text += (text.empty() ? "" : ", ") + std::to_string(value);
    }
    return "[" + text + "]";
}

struct View {
    int64_t offset;
    Ints strides;
};

// Calls `visit(i, place)` for each element i of a shape, in C order, with its place in the view.
template <class Visit> void for_each(const Ints &shape, const View &view, Visit visit) {
    const int64_t size = size_of(shape), row = shape.empty() ? 1 : shape.back();
    const int64_t step = shape.empty() ? 0 : view.strides.back();
    Ints index(shape.size());
    for (int64_t first = 0, place = view.offset; first < size; first += row) {
        for (int64_t i = 0; i < row; i++) {
            visit(first + i, place + (i * step));
        }
        for (int axis = static_cast<int>(shape.size()) - 2; axis >= 0; axis--) {
            if (++index[axis] < shape[axis]) {
                place += view.strides[axis];
                break;
            }
            place -= (shape[axis] - 1) * view.strides[axis];
            index[axis] = 0;
        }
    }
}

struct Argument {
    std::string name, text; // The text is an index, or else the value as a report shows it.
    bool is_given;
    Ints values;
};

struct Output {
    Ints shape;
    View logical, stored;
};

struct Case {
    std::string id, dtype, edges, error, layout;
    size_t item_size, misalignment;
    bool is_sparse, is_gradient;
    Ints shape;
    int64_t storage_size;
    View stored;
    std::vector<Argument> arguments;
    std::vector<Output> outputs;
    size_t most_terms; // of a gradient's sums

    Ints complexity() const {
        return {size_of(shape), static_cast<int64_t>(shape.size() + outputs.size())};
    }

    // Returns the lines that say which case this is.
    std::string text() const {
        std::string listed;
        for (const Argument &each : arguments) {
            listed += (listed.empty() ? "" : ", ") + each.name + "=" + each.text;
        }
        return "  case       " + id + "\n  arguments  " + listed + "\n  input      " + dtype + " " +
               text_of(shape) + ", " + layout + "\n  edges      " + edges + "\n";
    }
};

// Reads a vector as a case of the op, or as one of its gradient.
template <class Vector, class Arg = pyslice_vector_arg>
Case read_case(const Vector &vector, bool as_gradient) {
    const auto list = [](const int64_t *values, size_t count) {
        return Ints(values, values + count);
    };
    Case found;
    found.id = vector.id;
    found.dtype = as_gradient ? vector.grad.dtype : vector.dtype;
    found.edges = vector.edges;
    found.error = vector.error ? vector.error : "";
    found.layout = as_gradient ? "contiguous" : vector.input.layout;
    found.item_size = as_gradient ? vector.grad.item_size : vector.item_size;
    found.misalignment = vector.input.misalignment;
    found.is_sparse = vector.input.is_sparse != 0;
    found.is_gradient = as_gradient;
    found.shape = list(vector.shape, vector.rank);
    found.storage_size = vector.input.storage_size;
    found.stored = {vector.input.storage_offset, list(vector.input.storage_strides, vector.rank)};
    found.most_terms = vector.grad.most_terms;

    Arg given[sizeof vector.args / sizeof(Arg)];
    std::memcpy(given, &vector.args, sizeof given);
    const char *name = vector.parameters;
    for (const Arg &arg : given) {
        using Form = decltype(arg.form);
        const Ints values = list(arg.values, arg.count);
        const std::string text = arg.form == Form::PYSLICE_VECTOR_NONE ? "None"
                                 : arg.form == Form::PYSLICE_VECTOR_SCALAR
                                     ? std::to_string(values[0])
                                 : arg.form == Form::PYSLICE_VECTOR_LIST ? text_of(values)
                                                                         : arg.text;
        const char *end = name + std::strcspn(name, ";");
        found.arguments.push_back(
            {std::string(name, end), text, arg.form != Form::PYSLICE_VECTOR_NONE, values});
        name = end + std::strspn(end, "; ");
    }
    for (size_t i = 0; i < vector.output_count; i++) {
        const auto &y = vector.outputs[i];
        found.outputs.push_back({list(y.shape, y.rank),
                                 {y.logical_offset, list(y.logical_strides, y.rank)},
                                 {y.storage_offset, list(y.storage_strides, y.rank)}});
    }
    return found;
}

// These are the values of one call. They are random bits, and the same in every run.
class Values {
  public:
    Values(const Case &of, int round) : state_(static_cast<uint64_t>(round)) {
        for (const char letter : of.id) {
            state_ = next() + static_cast<unsigned char>(letter);
        }
        const auto has = [&](const char *word) { return of.dtype.find(word) != std::string::npos; };
        // A float lacks the top bit of its exponent, so that it is no NaN, whose bits may change.
        mask_ = has("bool")                      ? 0x0101010101010101
                : has("float") || has("complex") ? 0xBFFFBFFFBFFFBFFF
                                                 : ~uint64_t{0};
    }

    uint64_t next() { // This is the SplitMix64 generator.
        uint64_t bits = state_ += 0x9E3779B97F4A7C15;
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
        return bits ^ (bits >> 31);
    }

    void fill(char *to, size_t bytes) {
        for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
            const uint64_t bits = next() & mask_;
            std::memcpy(to + done, &bits, bytes - done < sizeof bits ? bytes - done : sizeof bits);
        }
    }

  private:
    uint64_t state_, mask_;
};

// A float type is known by its size, and by how many bits follow its exponent.
struct FloatType {
    size_t size;
    int fraction_bits;

    explicit FloatType(const Case &of)
        : size(of.item_size), fraction_bits(size == 8                ? 52
                                            : size == 4              ? 23
                                            : of.dtype == "bfloat16" ? 7
                                                                     : 10) {}

    // Every whole number up to this one is a value of the type.
    uint64_t exact_up_to() const { return uint64_t{2} << fraction_bits; }

    void store(char *to, uint64_t whole) const {
        const auto wide = static_cast<double>(whole);
        uint64_t bits = 0;
        std::memcpy(&bits, &wide, sizeof bits);
        const uint64_t bias = (uint64_t{1} << ((8 * size) - fraction_bits - 2)) - 1;
        bits = whole == 0 ? 0 : (bits - ((1023 - bias) << 52)) >> (52 - fraction_bits);
        std::memcpy(to, &bits, size); // The machine is taken to be little-endian.
    }
};

} // namespace detail
} // namespace testing
} // namespace pyslice

#endif
