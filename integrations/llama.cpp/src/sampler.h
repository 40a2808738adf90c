// Draws a request's tokens, from llama.cpp's candidates or from a tensor of its graph.

#pragma once

#include "hip_slot.h"
#include "request.h"

namespace wavepick_llama {

class Sampler {
public:
    explicit Sampler(Request request);
    // A clone is attached to no context.
    Sampler(const Sampler& other);

    void accept(llama_token token) noexcept;
    void reset() noexcept;
    void copy_state(const Sampler& other) noexcept;
    void apply(llama_token_data_array& candidates) noexcept;
    const Report& report() const { return report_; }

    // Whether it can draw from logits in such buffers. If not, it logs why.
    bool attach(ggml_backend_buffer_type_t type, uint32_t outputs_a_sequence = 1) noexcept;
    // The graph that runs next has an output for this sampler.
    void await_row() noexcept { phase_ = Phase::awaited; }
    bool awaits_row() const { return phase_ == Phase::awaited; }
    // Draws ahead of apply(), which is then given that token as its one candidate.
    llama_token draw_ahead(const ggml_tensor* row) noexcept;

private:
    enum class Phase { idle, awaited, drawn, outdated };

    void outdate();
    wavepick_draw draw_on_cpu(const float* row);
    void draw_from(llama_token_data_array& candidates);
    void take_drawn(llama_token_data_array& candidates);

    Request request_;
    Owned<wavepick_picker> cpu_;
    std::unique_ptr<HipSlot> hip_;
    std::vector<float> row_;
    std::vector<wavepick_candidate> best_;
    Phase phase_ = Phase::idle;
    llama_token drawn_ = LLAMA_TOKEN_NULL;
    // That of mirostat or adaptive-p after the last draw.
    float state_ = 0;
    Report report_;
};

}  // namespace wavepick_llama
