// This part of pyslice/testing.hpp gives a kernel buffers in which a stray access shows.
#ifndef PYSLICE_TESTING_MEMORY_HPP
#define PYSLICE_TESTING_MEMORY_HPP

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace pyslice {
namespace testing {

// What a kernel may assume of its buffers. By default they are aligned only for their elements.
struct Options {
    size_t alignment = 1; // Each buffer starts at a multiple of this power of two.
    size_t padding = 0;   // The kernel may read this many bytes past the end of a buffer.
};

namespace detail {

// Ends the program for a reason that is not the kernel's doing.
[[noreturn]] inline void give_up(const char *reason, const char *detail = "") {
    std::fprintf(stderr, "pyslice: %s%s\n", reason, detail);
    std::abort();
}

// Pages are zeros between two guards, which cannot be accessed. They cost memory only once used.
class Pages {
  public:
    explicit Pages(size_t bytes) : size_((bytes + page() - 1) / page() * page()) {
        const size_t whole = size_ + (2 * GUARD_BYTES);
#ifdef _WIN32
        base_ = static_cast<char *>(VirtualAlloc(nullptr, whole, MEM_RESERVE, PAGE_NOACCESS));
        const bool mapped =
            base_ && (!size_ || VirtualAlloc(begin(), size_, MEM_COMMIT, PAGE_READWRITE));
#else
        const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        base_ = static_cast<char *>(mmap(nullptr, whole, PROT_NONE, flags, -1, 0));
        const bool mapped =
            base_ != MAP_FAILED && mprotect(begin(), size_, PROT_READ | PROT_WRITE) == 0;
#endif
        if (!mapped) {
            give_up("there is no memory for a buffer; give pyslice_add_vectors a --max-size");
        }
    }
    Pages(const Pages &) = delete;
    Pages &operator=(const Pages &) = delete;
#ifdef _WIN32
    ~Pages() { VirtualFree(base_, 0, MEM_RELEASE); }
#else
    ~Pages() { munmap(base_, size_ + (2 * GUARD_BYTES)); }
#endif

    char *begin() const { return base_ + GUARD_BYTES; }
    char *end() const { return begin() + size_; }
    bool surrounds(const char *at) const { return at >= base_ && at < end() + GUARD_BYTES; }

    void forbid_writes() const {
#ifdef _WIN32
        DWORD before = 0;
        const bool done = !size_ || VirtualProtect(begin(), size_, PAGE_READONLY, &before);
#else
        const bool done = mprotect(begin(), size_, PROT_READ) == 0;
#endif
        if (!done) {
            give_up("an input could not be made read-only");
        }
    }

  private:
    // A guard is many pages, so that a stray row does not leap over it.
    static constexpr size_t GUARD_BYTES = size_t{1} << 20;

#ifdef _WIN32
    static size_t page() { return 4096; }
#else
    static size_t page() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }
#endif

    size_t size_;
    char *base_;
};

// A buffer lies against one of its guards. The rest of its pages hold a mark, which shows a write.
class Buffer {
  public:
    // `shift` is how far past an aligned address it starts.
    Buffer(size_t bytes, size_t shift, bool at_end, const Options &options)
        : pages_(bytes + shift + options.padding + options.alignment), bytes_(bytes) {
        const size_t latest = pages_.end() - pages_.begin() - bytes - options.padding - shift;
        const size_t alignment = shift != 0 && options.alignment < 16 ? 16 : options.alignment;
        data_ = pages_.begin() + (at_end ? latest / alignment * alignment : 0) + shift;
        std::memset(pages_.begin(), MARK, data_ - pages_.begin());
        std::memset(end(), MARK, pages_.end() - end());
    }

    char *data() const { return data_; }
    char *end() const { return data_ + bytes_; }
    size_t size() const { return bytes_; }
    const Pages &pages() const { return pages_; }

    // Returns a byte outside the buffer that was written to, or null.
    const char *stray_write() const {
        const auto is_changed = [](char byte) { return byte != MARK; };
        const char *before = std::find_if(pages_.begin(), data_, is_changed);
        const char *after = std::find_if(end(), pages_.end(), is_changed);
        return before != data_ ? before : after != pages_.end() ? after : nullptr;
    }

  private:
    static constexpr char MARK = 0x5A;

    Pages pages_;
    size_t bytes_;
    char *data_;
};

} // namespace detail
} // namespace testing
} // namespace pyslice

#endif
