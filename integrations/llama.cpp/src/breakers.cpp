#include "breakers.h"

#include <algorithm>

namespace wavepick_llama {
namespace {

// llama.cpp's limits, on a string's bytes and on the tokens of its rest.
constexpr size_t LONGEST_STRING = 40, LONGEST_REST = 20;

// For a call that fills a list, or else gives minus the room that it needs.
template <typename List, typename Fill> List filled(Fill fill) {
    List list(64, 0);
    int32_t count = fill(list.data(), list.size());
    if (count < 0) {
        list.resize(-count);
        count = fill(list.data(), list.size());
    }
    list.resize(std::max(count, 0));
    return list;
}

std::string text_of(const llama_vocab* vocab, llama_token token) {
    return filled<std::string>([&](char* out, int32_t room) {
        return llama_detokenize(vocab, &token, 1, out, room, false, true);
    });
}

std::vector<llama_token> tokens_of(const llama_vocab* vocab, const std::string& text) {
    return filled<std::vector<llama_token>>([&](llama_token* out, int32_t room) {
        return llama_tokenize(vocab, text.data(), text.size(), out, room, false, false);
    });
}

}  // namespace

Breakers::Breakers(const llama_vocab* vocab, const std::vector<std::string>& strings) {
    for (llama_token token = 0; token < llama_vocab_n_tokens(vocab); token++) {
        std::string text = text_of(vocab, token);
        for (const std::string& whole : strings) {
            std::string own = whole.substr(0, LONGEST_STRING);
            if (!own.empty() && text.find(own) != std::string::npos) {
                tokens.push_back(token);
                break;
            }
            for (size_t shared = 1; shared < own.size() && shared <= text.size(); shared++) {
                if (text.compare(text.size() - shared, shared, own, 0, shared) != 0) continue;
                std::vector<llama_token> sequence = tokens_of(vocab, own.substr(shared));
                sequence.resize(std::min(sequence.size(), LONGEST_REST));
                sequence.insert(sequence.begin(), token);
                sequences.push_back(sequence);
            }
        }
    }
}

}  // namespace wavepick_llama
