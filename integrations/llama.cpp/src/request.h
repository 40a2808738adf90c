// A sampler's settings and how far it has come. A copy goes on with the same text.

#pragma once

#include <deque>

#include "handles.h"
#include "wavepick_llama.h"

namespace wavepick_llama {

class Request {
public:
    Request(const llama_vocab* vocab, const Settings& settings);

    void accept(llama_token token);
    void reset();
    // Like llama.cpp's random numbers, the noise moves on with each draw, and not with accept().
    void count_draw() { position_++; }

    // wavepick's request for the next draw.
    Owned<wavepick_request> next() const;

    const wavepick_sampling& settings() const { return settings_; }
    size_t columns() const { return columns_; }
    size_t bias_count() const { return bias_.size(); }
    uint32_t position() const { return position_; }
    // How many tokens the penalties have been given since the last reset.
    uint64_t accepted() const { return accepted_; }
    // The last `count` of them, or as many as their window holds.
    std::vector<llama_token> last(uint64_t count) const;

private:
    wavepick_sampling settings_;
    std::vector<wavepick_bias> bias_;
    size_t columns_;
    uint32_t given_seed_;
    uint32_t position_;
    uint64_t accepted_;
    std::deque<llama_token> window_;
};

}  // namespace wavepick_llama
