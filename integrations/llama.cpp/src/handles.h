// wavepick's C interface, with owners and exceptions.

#pragma once

#include <memory>
#include <stdexcept>

#include <wavepick.h>

namespace wavepick_llama {

inline void check(wavepick_code code) {
    if (code != WAVEPICK_OK) throw std::runtime_error(wavepick_error_message());
}

struct Free {
    void operator()(wavepick_bound* handle) const { wavepick_bound_free(handle); }
    void operator()(wavepick_context* handle) const { wavepick_context_free(handle); }
    void operator()(wavepick_picker* handle) const { wavepick_picker_free(handle); }
    void operator()(wavepick_prepared* handle) const { wavepick_prepared_free(handle); }
    void operator()(wavepick_request* handle) const { wavepick_request_free(handle); }
    void operator()(wavepick_slots* handle) const { wavepick_slots_free(handle); }
};

template <typename Handle> using Owned = std::unique_ptr<Handle, Free>;

// Calls a function whose last argument gets a new handle.
template <typename Handle, typename Function, typename... Arguments>
Owned<Handle> create(Function function, Arguments... arguments) {
    Handle* handle = nullptr;
    check(function(arguments..., &handle));
    return Owned<Handle>(handle);
}

template <typename Struct> Struct sized() {
    Struct zeroed{};
    zeroed.struct_size = sizeof zeroed;
    return zeroed;
}

}  // namespace wavepick_llama
