// This part of pyslice/testing.hpp names the case during which the process ends.
//
// The kernel runs in the caller's process, so its threads, a debugger and sanitizers work as usual.
#ifndef PYSLICE_TESTING_CRASHES_HPP
#define PYSLICE_TESTING_CRASHES_HPP

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#ifdef __ELF__
// A sanitizer ends the process with no signal. This is null unless one is linked.
extern "C" __attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)());
#endif

namespace pyslice {
namespace testing {
namespace detail {

// While a Watch lives, an end of the process is reported. Only one may live at a time.
class Watch {
  public:
    // Prints the report, given how the process ends and any address at which it faulted. It runs
    // in a signal handler, so it must not allocate.
    using Reporter = std::function<void(const char *ending, const char *address)>;

    explicit Watch(Reporter reporter) : reporter_(std::move(reporter)) {
        static const int registered = std::atexit(on_exit);
        (void)registered;
        current() = this;
#ifdef __ELF__
        if (__sanitizer_set_death_callback != nullptr) {
            __sanitizer_set_death_callback([] { report("was stopped by a sanitizer", nullptr); });
        }
#endif
#ifndef _WIN32
        stack_t stack = {}; // A kernel that overflows the stack leaves no room for a handler.
        stack.ss_sp = stack_.data();
        stack.ss_size = stack_.size();
        sigaltstack(&stack, &earlier_stack_);
#endif
        for (Signal &each : signals_) {
            each.handle();
        }
    }
    Watch(const Watch &) = delete;
    Watch &operator=(const Watch &) = delete;

    ~Watch() {
        current() = nullptr;
        for (const Signal &each : signals_) {
            each.restore();
        }
#ifndef _WIN32
        sigaltstack(&earlier_stack_, nullptr);
#endif
    }

  private:
    struct Signal {
        int number;
        const char *ending;
#ifdef _WIN32
        void (*earlier)(int);
        void handle() {
            earlier = std::signal(number, [](int received) {
                pass_on(received, nullptr);
                std::raise(received);
            });
        }
        void restore() const { std::signal(number, earlier); }
#else
        struct sigaction earlier;
        void handle() {
            struct sigaction action = {};
            action.sa_flags = SA_SIGINFO | SA_ONSTACK;
            action.sa_sigaction = on_signal;
            sigaction(number, &action, &earlier);
        }
        void restore() const { sigaction(number, &earlier, nullptr); }
#endif
    };

    static std::atomic<Watch *> &current() {
        static std::atomic<Watch *> watch{nullptr};
        return watch;
    }

    // Returns whether a watch was alive. It reports only once, since several threads may crash.
    static bool report(const char *ending, const char *address) {
        Watch *watch = current();
        if (watch != nullptr && !watch->is_claimed_.exchange(true)) {
            watch->reporter_(ending, address);
            watch->has_reported_ = true;
        }
        while (watch != nullptr && !watch->has_reported_) {
        }
        return watch != nullptr;
    }

    static void on_exit() {
        if (report("called exit", nullptr)) {
            std::_Exit(EXIT_FAILURE); // A status of 0 would pass the test.
        }
    }

    // Reports a signal, and leaves it to the handler that was there before.
    static void pass_on(int number, const char *address) {
        const Watch *watch = current();
        for (size_t i = 0; watch != nullptr && i < watch->signals_.size(); i++) {
            if (watch->signals_[i].number == number) {
                report(watch->signals_[i].ending, address);
                watch->signals_[i].restore();
            }
        }
    }

#ifndef _WIN32
    static void on_signal(int number, siginfo_t *info, void * /*context*/) {
        // A bad access happens again on return, so the earlier handler sees its address too.
        const bool is_access = (number == SIGSEGV || number == SIGBUS) && info->si_code > 0;
        pass_on(number, is_access ? static_cast<const char *>(info->si_addr) : nullptr);
        if (!is_access) {
            std::raise(number);
        }
    }

    std::vector<char> stack_ = std::vector<char>(size_t{1} << 18);
    stack_t earlier_stack_ = {};
#endif
    Reporter reporter_;
    std::atomic<bool> is_claimed_{false}, has_reported_{false};
    std::vector<Signal> signals_ = {
        {SIGSEGV, "crashed with SIGSEGV", {}}, {SIGFPE, "crashed with SIGFPE", {}},
        {SIGILL, "crashed with SIGILL", {}},   {SIGABRT, "aborted", {}},
        {SIGINT, "was interrupted", {}},       {SIGTERM, "was terminated", {}},
#ifndef _WIN32
        {SIGBUS, "crashed with SIGBUS", {}},   {SIGTRAP, "crashed with SIGTRAP", {}},
#endif
    };
};

} // namespace detail
} // namespace testing
} // namespace pyslice

#endif
