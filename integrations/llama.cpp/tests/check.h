#pragma once

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#define CHECK(...) \
    ((__VA_ARGS__) \
            ? void() \
            : (std::fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #__VA_ARGS__), \
                  std::exit(1)))

// A function that changes a default `s`.
#define WITH(...) [](auto& s) { __VA_ARGS__; }

inline bool mentions(const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
}

// What the call throws, or nothing.
template <typename Call> std::string refusal_of(Call call) {
    try {
        call();
    } catch (const std::runtime_error& error) {
        return error.what();
    }
    return {};
}
