#include "breakers.h"

#include <algorithm>

namespace wavepick_llama {
namespace {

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
                if (tokens.empty() || tokens.back() != token) tokens.push_back(token);
                continue;
            }
            for (size_t shared = 1; shared < own.size() && shared <= text.size(); shared++) {
                if (text.compare(text.size() - shared, shared, own, 0, shared) != 0) continue;
                std::vector<llama_token> rest = tokens_of(vocab, own.substr(shared));
                rest.resize(std::min(rest.size(), LONGEST_REST));
                heads_by_rest[rest].insert(token);
            }
        }
    }
}

std::vector<llama_token> Breakers::at_end_of(const std::deque<llama_token>& text) const {
    if (heads_by_rest.empty()) return {};
    if (std::binary_search(tokens.begin(), tokens.end(), text.back())) return {text.back()};
    for (size_t length = 0; length <= LONGEST_REST && length < text.size(); length++) {
        auto head = text.end() - length - 1;
        auto found = heads_by_rest.find({head + 1, text.end()});
        if (found != heads_by_rest.end() && found->second.count(*head)) return {head, text.end()};
    }
    return {};
}

}  // namespace wavepick_llama
