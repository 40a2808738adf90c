// DRY's breakers, from llama.cpp's strings to a vocabulary's tokens.

#pragma once

#include <deque>
#include <map>
#include <set>

#include "wavepick_llama.h"

namespace wavepick_llama {

struct Breakers {
    // llama.cpp's limits, on a string's bytes and on the tokens of its rest.
    static constexpr size_t LONGEST_STRING = 40, LONGEST_REST = 20;

    Breakers() = default;
    Breakers(const llama_vocab* vocab, const std::vector<std::string>& strings);

    // The shortest breaker that a text ends in, or an empty one. With no sequences it finds none.
    std::vector<llama_token> at_end_of(const std::deque<llama_token>& text) const;

    // Those whose text has a whole string, in order.
    std::vector<llama_token> tokens;
    // A sequence is a token whose text ends in a string's start, and then the tokens of the
    // string's rest.
    std::map<std::vector<llama_token>, std::set<llama_token>> heads_by_rest;
};

}  // namespace wavepick_llama
