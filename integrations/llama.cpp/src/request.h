// A sampler's settings and how far it has come. A copy goes on with the same text.

#pragma once

#include <algorithm>
#include <deque>

#include "breakers.h"
#include "handles.h"
#include "wavepick_llama.h"

namespace wavepick_llama {

class Request {
public:
    Request(const llama_vocab* vocab, const Settings& settings);

    void accept(llama_token token);
    void reset();
    // Like llama.cpp's random numbers, the noise moves on with each draw, and not with accept().
    void count_draw(llama_token token, float state);

    // wavepick's request for the next draw.
    Owned<wavepick_request> next() const;

    const wavepick_sampling& settings() const { return settings_; }
    size_t columns() const { return columns_; }
    // How many of the last tokens the penalties or DRY see.
    size_t window() const { return std::max(settings_.penalty_window, settings_.dry_window); }
    bool has_state() const { return settings_.mirostat != 0 || settings_.adaptive_target >= 0; }
    wavepick_slot_capacity capacity() const;
    // A string can give more sequences than wavepick takes, but only the latest in the text
    // matters.
    const std::vector<llama_token>& latest_breaker() const { return latest_breaker_; }
    uint32_t position() const { return position_; }
    // How many tokens its window has been given since the last reset.
    uint64_t accepted() const { return accepted_; }
    // The last `count` of them, or as many as the window holds.
    std::vector<llama_token> last(uint64_t count) const;

private:
    wavepick_sampling settings_;
    std::vector<wavepick_bias> bias_;
    Breakers breakers_;
    std::vector<llama_token> latest_breaker_;
    size_t columns_;
    uint32_t given_seed_;
    uint32_t position_;
    uint64_t accepted_;
    // How many of those came before the latest breaker.
    uint64_t breaker_start_;
    // Adaptive-p takes on the state of its last draw only if that token is accepted.
    llama_token drawn_;
    float drawn_state_;
    std::deque<llama_token> window_;
};

}  // namespace wavepick_llama
