// What the runtime's API and its lane schedulers share.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <sys/mman.h>

struct Launch {
    std::string name;
    void (*kernel)(const void*);
    uint32_t groups[2];
    uint32_t threads;
    uint32_t lds_bytes;
    std::vector<char> arguments;
};

// Each runs one launch at a time, to its end.
void run_at_32(const Launch& launch);
void run_at_64(const Launch& launch);

// A fault that a real card would hang on, or get wrong in silence.
[[noreturn]] inline void fault(const std::string& where, const char* what) {
    std::fprintf(stderr, "HIP test runtime: %s: %s\n", where.c_str(), what);
    std::abort();
}

// Memory that ends, to the next 16 bytes, at a page that cannot be touched.
class Guarded {
    static constexpr size_t PAGE = 4096;
    size_t mapped;
    char* base;

public:
    explicit Guarded(size_t bytes) : mapped((bytes + PAGE - 1) / PAGE * PAGE + 2 * PAGE) {
        base = static_cast<char*>(
            mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        if (is_mapped()) mprotect(base + PAGE, mapped - 2 * PAGE, PROT_READ | PROT_WRITE);
    }

    Guarded(const Guarded&) = delete;
    ~Guarded() { munmap(base, mapped); }

    bool is_mapped() const { return base != MAP_FAILED; }
    char* last(size_t bytes) const { return base + mapped - PAGE - (bytes + 15) / 16 * 16; }
};
