// A request that lives on a card, beside the logits of ggml's HIP backend.

#pragma once

#include <optional>

#include <ggml-cpp.h>

#include "request.h"

namespace wavepick_llama {

class HipSlot {
public:
    // HIP's number for the card, if this is a buffer type of ggml's HIP backend.
    static std::optional<size_t> card_of(ggml_backend_buffer_type_t type);

    HipSlot(ggml_backend_buffer_type_t type, size_t card, const Request& request);

    bool holds(const ggml_tensor* row) const;
    // The request has changed other than by accepting and drawing.
    void forget() { held_.reset(); }
    // ggml must have finished the row. This has finished with it on return.
    wavepick_draw draw(const Request& request, const float* row, float& state);

private:
    struct Held {
        uint64_t accepted;
        uint32_t position;
        std::vector<llama_token> breaker;
    };

    void catch_up(const Request& request);

    ggml_backend_buffer_type_t type_;
    ggml_backend_buffer_ptr memory_;
    Owned<wavepick_prepared> prepared_;
    Owned<wavepick_slots> slots_;
    wavepick_sampler_buffers buffers_ = sized<wavepick_sampler_buffers>();
    std::optional<Held> held_;
};

}  // namespace wavepick_llama
