// DRY's breakers, from llama.cpp's strings to a vocabulary's tokens.

#pragma once

#include "wavepick_llama.h"

namespace wavepick_llama {

struct Breakers {
    Breakers() = default;
    Breakers(const llama_vocab* vocab, const std::vector<std::string>& strings);

    // Those whose text has a whole string.
    std::vector<llama_token> tokens;
    // A token whose text ends in a string's start, and then the tokens of its rest.
    std::vector<std::vector<llama_token>> sequences;
};

}  // namespace wavepick_llama
