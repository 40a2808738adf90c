#include "request.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "settings.h"

namespace wavepick_llama {

Request::Request(const llama_vocab* vocab, const Settings& settings)
    : settings_(translate(settings)),
      bias_(bias_of(vocab, settings)),
      columns_(llama_vocab_n_tokens(vocab)),
      given_seed_(settings.seed) {
    if (settings_.dry_window != 0) breakers_ = {vocab, settings.dry_sequence_breakers};
    reset();
    // Has wavepick check the values now, while there is a caller to tell.
    next();
}

void Request::accept(llama_token token) {
    if (std::exchange(drawn_, LLAMA_TOKEN_NULL) == token) settings_.state = drawn_state_;
    if (window() == 0) return;
    if (window_.size() == window()) window_.pop_front();
    window_.push_back(token);
    accepted_++;
    // llama.cpp takes the breaker that starts last, so one with another inside it never counts.
    std::vector<llama_token> breaker = breakers_.at_end_of(window_);
    if (breaker.empty() || accepted_ - breaker.size() < breaker_start_) return;
    breaker_start_ = accepted_ - breaker.size();
    if (breaker.size() > 1) latest_breaker_ = breaker;
}

void Request::count_draw(llama_token token, float state) {
    position_++;
    drawn_ = token;
    drawn_state_ = state;
    if (settings_.mirostat != 0) settings_.state = state;
}

void Request::reset() {
    // A random seed is chosen here, so that clones and a slot share it, as llama.cpp's clones do.
    settings_.seed = given_seed_ == LLAMA_DEFAULT_SEED ? std::random_device()() : given_seed_;
    settings_.state = drawn_state_ = NAN;
    drawn_ = LLAMA_TOKEN_NULL;
    position_ = 0;
    accepted_ = breaker_start_ = 0;
    window_.clear();
    latest_breaker_.clear();
}

Owned<wavepick_request> Request::next() const {
    std::vector<llama_token> history = last(accepted_);
    wavepick_sampling now = settings_;
    now.position = position_;
    now.history = history.data();
    now.history_count = history.size();
    now.bias = bias_.data();
    now.bias_count = bias_.size();
    now.dry_breakers = breakers_.tokens.data();
    now.dry_breaker_count = breakers_.tokens.size();
    wavepick_tokens sequence = {latest_breaker_.data(), latest_breaker_.size()};
    now.dry_breaker_sequences = &sequence;
    now.dry_breaker_sequence_count = 1;
    return create<wavepick_request>(wavepick_request_create, &now);
}

wavepick_slot_capacity Request::capacity() const {
    auto room = sized<wavepick_slot_capacity>();
    room.history = window();
    room.bias = bias_.size();
    room.sequences = breakers_.tokens.size() + Breakers::LONGEST_REST + 1;
    return room;
}

std::vector<llama_token> Request::last(uint64_t count) const {
    return {window_.end() - std::min<uint64_t>(count, window_.size()), window_.end()};
}

}  // namespace wavepick_llama
