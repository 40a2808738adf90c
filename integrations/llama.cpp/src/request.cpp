#include "request.h"

#include <algorithm>
#include <random>

#include "settings.h"

namespace wavepick_llama {

Request::Request(const llama_vocab* vocab, const Settings& settings)
    : settings_(translate(settings)),
      bias_(bias_of(vocab, settings)),
      columns_(llama_vocab_n_tokens(vocab)),
      given_seed_(settings.seed) {
    reset();
    // Has wavepick check the values now, while there is a caller to tell.
    next();
}

void Request::accept(llama_token token) {
    if (settings_.penalty_window == 0) return;
    if (window_.size() == settings_.penalty_window) window_.pop_front();
    window_.push_back(token);
    accepted_++;
}

void Request::reset() {
    // A random seed is chosen here, so that clones and a slot share it, as llama.cpp's clones do.
    settings_.seed = given_seed_ == LLAMA_DEFAULT_SEED ? std::random_device()() : given_seed_;
    position_ = 0;
    accepted_ = 0;
    window_.clear();
}

Owned<wavepick_request> Request::next() const {
    std::vector<llama_token> history = last(accepted_);
    wavepick_sampling now = settings_;
    now.position = position_;
    now.history = history.data();
    now.history_count = history.size();
    now.bias = bias_.data();
    now.bias_count = bias_.size();
    return create<wavepick_request>(wavepick_request_create, &now);
}

std::vector<llama_token> Request::last(uint64_t count) const {
    return {window_.end() - std::min<uint64_t>(count, window_.size()), window_.end()};
}

}  // namespace wavepick_llama
