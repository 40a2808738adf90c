#include "settings.h"

#include <algorithm>
#include <cmath>

namespace wavepick_llama {
namespace {

void refuse_if(bool is_wrong, const char* why) {
    if (is_wrong) throw std::runtime_error(why);
}

// A NaN counts as on, so that wavepick sees it and refuses it.
bool is_on(Stage stage, const Settings& s) {
    switch (stage) {
        case Stage::penalties:
            return s.penalty_last_n != 0
                && (s.penalty_repeat != 1 || s.penalty_freq != 0 || s.penalty_present != 0);
        case Stage::top_k:
            return s.top_k > 0;
        case Stage::top_p:
            return !(s.top_p >= 1);
        case Stage::min_p:
            return !(s.min_p <= 0);
        case Stage::temperature:
            return s.temp != 1;
    }
    return false;
}

// The stages that do something, in their order.
class Stages {
public:
    explicit Stages(const Settings& settings) {
        for (Stage stage : settings.samplers) {
            if (!is_on(stage, settings)) continue;
            refuse_if(has(stage), "samplers lists a stage twice, and wavepick runs each once");
            list_.push_back(stage);
        }
    }

    bool has(Stage stage) const { return find(stage) != list_.end(); }
    bool starts_with(Stage stage) const { return find(stage) == list_.begin(); }
    bool in_order(Stage first, Stage then) const { return has(then) && find(first) < find(then); }

private:
    std::vector<Stage>::const_iterator find(Stage stage) const {
        return std::find(list_.begin(), list_.end(), stage);
    }

    std::vector<Stage> list_;
};

// Top-k commutes with min-p and with the temperature, so only the other pairs matter.
uint32_t order_of(const Stages& stages) {
    auto either_filter = [](auto holds) { return holds(Stage::top_p) || holds(Stage::min_p); };
    bool is_early = either_filter([&](Stage s) { return stages.in_order(Stage::temperature, s); });
    bool is_late = either_filter([&](Stage s) { return stages.in_order(s, Stage::temperature); });
    bool min_p_first = stages.in_order(Stage::min_p, Stage::top_p);
    bool whole_row = stages.in_order(Stage::top_p, Stage::top_k);
    refuse_if(is_early && is_late, "samplers has the temperature between top-p and min-p");
    refuse_if(min_p_first && whole_row, "samplers has top-p after min-p but before top-k");
    return (is_early ? 0 : WAVEPICK_ORDER_TEMPERATURE_LAST)
        | (min_p_first ? WAVEPICK_ORDER_MIN_P_FIRST : 0)
        | (whole_row ? WAVEPICK_ORDER_TOP_P_OF_WHOLE_ROW : 0);
}

// Newer versions of llama.cpp let a model name tokens that it must never draw.
template <typename Vocab>
auto suppressed(const Vocab* vocab, int32_t* count)
    -> decltype(llama_vocab_get_suppress_tokens(vocab, count)) {
    return llama_vocab_get_suppress_tokens(vocab, count);
}

[[maybe_unused]] const llama_token* suppressed(const void*, int32_t*) { return nullptr; }

}  // namespace

wavepick_sampling translate(const Settings& settings) {
    wavepick_sampling out;
    check(wavepick_sampling_defaults(&out, sizeof out));
    Stages stages(settings);

    if (stages.has(Stage::temperature)) out.temperature = std::max(settings.temp, 0.0f);
    if (stages.has(Stage::top_k)) out.top_k = settings.top_k;
    if (stages.has(Stage::top_p)) out.top_p = std::max(settings.top_p, 0.0f);
    if (stages.has(Stage::min_p)) out.min_p = std::min(settings.min_p, 1.0f);
    // Where the best token alone is left, no order or min_keep changes which it is.
    if (out.temperature != 0 && out.top_k != 1) {
        out.order = order_of(stages);
        refuse_if(
            settings.min_keep > 1 && (stages.has(Stage::top_p) || stages.has(Stage::min_p)),
            "wavepick has no min_keep above 1 for top-p and min-p");
        // No token reaches such a bar, and llama.cpp then keeps one, even of a tie.
        if (stages.has(Stage::min_p) && settings.min_p > 1) out.top_k = 1;
    }

    out.penalty_window = 0;
    if (stages.has(Stage::penalties)) {
        refuse_if(!stages.starts_with(Stage::penalties), "samplers must have the penalties first");
        int32_t window = settings.penalty_last_n == -1 ? settings.n_ctx : settings.penalty_last_n;
        refuse_if(window <= 0, "penalty_last_n must be 0 or more, or -1 with Settings::n_ctx");
        out.penalty_window = window;
        out.repetition_penalty = settings.penalty_repeat;
        out.frequency_penalty = settings.penalty_freq;
        out.presence_penalty = settings.penalty_present;
    }

    if (settings.n_probs > 0) {
        refuse_if(settings.n_probs > 256, "wavepick has no n_probs above 256");
        out.log_probs = WAVEPICK_LOG_PROBS_FINAL;
        out.best_count = settings.n_probs;
    }
    return out;
}

std::vector<wavepick_bias> bias_of(const llama_vocab* vocab, const Settings& settings) {
    std::vector<wavepick_bias> bias;
    for (const llama_logit_bias& own : settings.logit_bias) bias.push_back({own.token, own.bias});
    if (settings.ignore_eos) {
        for (llama_token token = 0; token < llama_vocab_n_tokens(vocab); token++) {
            if (llama_vocab_is_eog(vocab, token)) bias.push_back({token, -INFINITY});
        }
    }
    int32_t count = 0;
    const llama_token* banned = suppressed(vocab, &count);
    for (int32_t i = 0; i < count; i++) bias.push_back({banned[i], -INFINITY});
    return bias;
}

}  // namespace wavepick_llama
