// This part of pyslice/testing.hpp makes one call of a kernel, and judges it.
#ifndef PYSLICE_TESTING_TRIAL_HPP
#define PYSLICE_TESTING_TRIAL_HPP

#include "call.hpp"

#include <cinttypes>
#include <exception>
#include <new>

namespace pyslice {
namespace testing {
namespace detail {

class Trial {
  public:
    // Each round has other values, and every other one has its buffers against the other guard.
    Trial(const Case &of, int round, const Options &options)
        : case_(of), call_(of, round % 2 == 1, options), values_(of, round) {
        if (of.is_gradient) {
            prepare_gradient();
        } else {
            prepare_op();
        }
        for (const Buffer &each : call_.input_buffers_) {
            each.pages().forbid_writes();
        }
    }

    void run(const Kernel &kernel) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
        try {
            kernel(call_);
        } catch (const std::bad_alloc &) {
            call_.fail("it ran out of memory");
        } catch (const std::exception &error) {
            thrown_ = std::string(": ") + error.what();
            call_.refuse();
        } catch (...) {
            thrown_ = " with an exception";
            call_.refuse();
        }
#else
        kernel(call_);
#endif
    }

    bool is_skipped() const { return call_.is_skipped_; }

    // Returns what the kernel did wrong, or "". A skip excuses neither a shape nor a stray write.
    std::string problem() const {
        char text[PLACE_BYTES];
        for (const Buffer &each : call_.outputs_) {
            if (describe_place(each.stray_write(), text) && call_.problem_.empty()) {
                return std::string("it wrote ") + text;
            }
        }
        if (!call_.problem_.empty() || call_.is_skipped_) {
            return call_.problem_;
        }
        if (!case_.error.empty()) {
            return call_.is_refused_ ? "" : "it must refuse this case, for " + case_.error;
        }
        if (call_.is_refused_) {
            return "it refused a valid case" + thrown_;
        }
        if (call_.outputs_.size() != call_.expected_.size()) {
            return "it gave " + std::to_string(call_.outputs_.size()) + " outputs, not " +
                   std::to_string(call_.expected_.size());
        }
        for (size_t i = 0; i < call_.outputs_.size(); i++) {
            const std::vector<char> &bytes = call_.expected_[i].bytes;
            if (!std::equal(bytes.begin(), bytes.end(), call_.outputs_[i].data())) {
                return "output " + std::to_string(i) + difference(i);
            }
        }
        return "";
    }

    // Prints what is known of a crash at this address. It does not allocate.
    void print_crash(const char *address) const {
        char text[PLACE_BYTES];
        if (!call_.problem_.empty()) {
            std::fprintf(stderr, "  problem    %s\n", call_.problem_.c_str());
        }
        if (describe_place(address, text)) {
            std::fprintf(stderr, "  access     %s\n", text);
        }
    }

  private:
    static constexpr size_t PLACE_BYTES = 128;

    char *add_input(int64_t size, size_t shift, int64_t offset) {
        const auto item = static_cast<int64_t>(case_.item_size);
        call_.input_buffers_.emplace_back(size * item, shift, call_.at_end_, call_.options_);
        char *data = call_.input_buffers_.back().data();
        call_.inputs_.push_back(data + (offset * item));
        return data;
    }

    char *expect(const Ints &shape) {
        call_.expected_.push_back({shape, std::vector<char>(size_of(shape) * case_.item_size)});
        return call_.expected_.back().bytes.data();
    }

    void prepare_op() {
        const size_t item = case_.item_size;
        char *x = add_input(case_.storage_size, case_.misalignment, case_.stored.offset);
        if (case_.is_sparse) {
            for (const Output &output : case_.outputs) {
                for_each(output.shape, output.stored,
                         [&](int64_t, int64_t place) { values_.fill(x + (place * item), item); });
            }
        } else {
            values_.fill(x, case_.storage_size * item);
        }
        for (const Output &output : case_.outputs) {
            char *y = expect(output.shape);
            for_each(output.shape, output.stored, [&](int64_t i, int64_t place) {
                std::memcpy(y + (i * item), x + (place * item), item);
            });
        }
    }

    // The values of dy are whole numbers, so small that their sums are exact in any order.
    void prepare_gradient() {
        const FloatType type(case_);
        const uint64_t most = type.exact_up_to();
        const uint64_t choices = 1 + ((most - 1) / (case_.most_terms ? case_.most_terms : 1));
        std::vector<uint64_t> totals(size_of(case_.shape));
        char *dx = expect(case_.shape);
        for (const Output &output : case_.outputs) {
            char *dy = add_input(size_of(output.shape), 0, 0);
            for_each(output.shape, output.logical, [&](int64_t i, int64_t place) {
                const uint64_t drawn = 1 + (values_.next() % choices), room = most - totals[place];
                const uint64_t value = drawn < room ? drawn : room;
                type.store(dy + (i * type.size), value);
                type.store(dx + (place * type.size), totals[place] += value);
            });
        }
    }

    // Says where an address lies, if it is in or near one of the buffers.
    bool describe_place(const char *at, char (&text)[PLACE_BYTES]) const {
        for (const std::deque<Buffer> *buffers : {&call_.input_buffers_, &call_.outputs_}) {
            const char *kind = buffers == &call_.outputs_ ? "output" : "the read-only input";
            for (size_t i = 0; i < buffers->size(); i++) {
                const Buffer &buffer = (*buffers)[i];
                if (buffer.pages().surrounds(at)) {
                    std::snprintf(
                        text, PLACE_BYTES,
                        "at byte %" PRId64 " of %s %" PRIu64 ", which has %" PRIu64 " bytes",
                        int64_t{at - buffer.data()}, kind, uint64_t{i}, uint64_t{buffer.size()});
                    return true;
                }
            }
        }
        return false;
    }

    std::string difference(size_t output) const {
        const size_t item = case_.item_size;
        const Call::Expected &expected = call_.expected_[output];
        const char *found = call_.outputs_[output].data();
        const int64_t size = size_of(expected.shape);
        int64_t wrong = 0, first = 0;
        bool is_unwritten = true;
        for (int64_t i = 0; i < size; i++) {
            const char *ours = &expected.bytes[i * item], *theirs = found + (i * item);
            if (std::memcmp(ours, theirs, item) != 0) {
                first = wrong++ == 0 ? i : first;
                is_unwritten =
                    is_unwritten && std::equal(ours, ours + item, theirs,
                                               [](char a, char b) { return (a ^ b) == char(~0); });
            }
        }
        Ints index(expected.shape.size());
        for (size_t axis = index.size(); axis-- > 0; first /= expected.shape[axis]) {
            index[axis] = first % expected.shape[axis];
        }
        return ", of shape " + text_of(expected.shape) + ", is " +
               (is_unwritten ? "unchanged" : "wrong") + " in " + std::to_string(wrong) +
               " of its " + std::to_string(size) + " elements, first at " + text_of(index);
    }

    const Case &case_;
    Call call_;
    Values values_;
    std::string thrown_;
};

} // namespace detail
} // namespace testing
} // namespace pyslice

#endif
