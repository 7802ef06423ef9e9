// This part of pyslice/testing.hpp is what a kernel sees of a case.
#ifndef PYSLICE_TESTING_CALL_HPP
#define PYSLICE_TESTING_CALL_HPP

#include "cases.hpp"
#include "memory.hpp"

#include <deque>
#include <functional>

namespace pyslice {
namespace testing {

namespace detail {
class Trial;
}

// A Call is what a kernel gets: one case, with its input, and the means to answer.
class Call {
  public:
    const std::string &id() const { return case_.id; }
    const std::string &dtype() const { return case_.dtype; }
    size_t item_size() const { return case_.item_size; }
    const Ints &shape() const { return case_.shape; }
    const Ints &strides() const { return case_.stored.strides; } // They count elements.
    bool is_in(const std::string &edge_class) const {
        return ("; " + case_.edges + "; ").find("; " + edge_class + "; ") != std::string::npos;
    }

    // Returns the input's first element. For a gradient, it returns that of one piece of dy.
    const void *input(size_t piece = 0) const { return inputs_.at(piece); }
    size_t input_count() const { return inputs_.size(); }

    // These give an argument by its name in Python. One that is None is an empty list.
    bool has(const char *name) const { return argument(name).is_given; }
    const Ints &list(const char *name) const { return argument(name).values; }
    const std::string &text(const char *name) const { return argument(name).text; }
    int64_t integer(const char *name) const {
        if (list(name).size() != 1) {
            detail::give_up("this argument is not one integer: ", name);
        }
        return list(name)[0];
    }

    // These are the right shapes of the op's results, for a kernel that does not work them out.
    std::vector<Ints> result_shapes() const {
        std::vector<Ints> shapes;
        shapes.reserve(case_.outputs.size());
        for (const detail::Output &each : case_.outputs) {
            shapes.push_back(each.shape);
        }
        return shapes;
    }

    // Says that the next output has this shape, and returns the buffer for it, in C order.
    void *output(const Ints &shape) {
        const size_t place = outputs_.size();
        const bool is_expected = place < expected_.size();
        const bool is_right = is_expected && shape == expected_[place].shape;
        if (is_expected && !is_right) {
            fail("output " + std::to_string(place) + " has the shape " + detail::text_of(shape) +
                 ", not " + detail::text_of(expected_[place].shape));
        }
        const auto size = static_cast<uint64_t>(detail::size_of(shape));
        const bool fits = is_right || size <= MOST_WRONG_ELEMENTS;
        outputs_.emplace_back(fits ? size * item_size() : 0, 0, at_end_, options_);
        char *data = outputs_.back().data();
        if (is_right) { // Each byte starts out wrong, so none can pass without being written.
            const std::vector<char> &bytes = expected_[place].bytes;
            std::transform(bytes.begin(), bytes.end(), data,
                           [](char byte) { return static_cast<char>(~byte); });
        }
        return data;
    }

    void refuse() { is_refused_ = true; } // Throwing an exception does the same.
    void skip() { is_skipped_ = true; }   // The kernel does not support this case.

  private:
    friend class detail::Trial;

    static constexpr uint64_t MOST_WRONG_ELEMENTS = uint64_t{1} << 28;

    struct Expected {
        Ints shape;
        std::vector<char> bytes;
    };

    Call(const detail::Case &of, bool at_end, const Options &options)
        : case_(of), options_(options), at_end_(at_end) {}

    const detail::Argument &argument(const char *name) const {
        for (const detail::Argument &each : case_.arguments) {
            if (each.name == name) {
                return each;
            }
        }
        detail::give_up("the op has no parameter with the name ", name);
    }

    void fail(const std::string &problem) { problem_ = problem_.empty() ? problem : problem_; }

    const detail::Case &case_;
    Options options_;
    bool at_end_; // Each buffer ends at a guard, or else it starts at one.
    std::vector<const void *> inputs_;
    std::deque<detail::Buffer> input_buffers_, outputs_;
    std::vector<Expected> expected_;
    bool is_refused_ = false, is_skipped_ = false;
    std::string problem_;
};

using Kernel = std::function<void(Call &)>;

} // namespace testing
} // namespace pyslice

#endif
