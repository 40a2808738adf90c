#include "settings.h"

#include <algorithm>
#include <cmath>

namespace wavepick_llama {
namespace {

void refuse_if(bool is_wrong, const std::string& why) {
    if (is_wrong) throw std::runtime_error(why);
}

// A NaN counts as on, so that wavepick sees it and refuses it.
bool is_on(Stage stage, const Settings& s) {
    switch (stage) {
        case Stage::penalties:
            return s.penalty_last_n != 0
                && (s.penalty_repeat != 1 || s.penalty_freq != 0 || s.penalty_present != 0);
        case Stage::dry:
            return s.dry_multiplier != 0 && !(s.dry_base < 1) && s.dry_penalty_last_n != 0;
        case Stage::top_n_sigma:
            return !(s.top_n_sigma <= 0);
        case Stage::typical_p:
            return !(s.typ_p >= 1);
        case Stage::xtc:
            return !(s.xtc_probability <= 0 || s.xtc_threshold > 0.5f);
        case Stage::adaptive_p:
            return !(s.adaptive_target < 0);
        case Stage::top_k:
            return s.top_k > 0;
        case Stage::top_p:
            return !(s.top_p >= 1);
        case Stage::min_p:
            return !(s.min_p <= 0);
        case Stage::temperature:
            return s.temp != 1 || !(s.dynatemp_range <= 0);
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
        // Wherever it is listed, llama.cpp runs it last.
        std::stable_partition(
            list_.begin(), list_.end(), [](Stage own) { return own != Stage::adaptive_p; });
    }

    bool has(Stage stage) const { return find(stage) != list_.end(); }
    bool has_default_order() const { return std::is_sorted(list_.begin(), list_.end()); }

    // Whether none that comes later in the default order is ahead of it.
    bool is_on_time(Stage stage) const {
        return std::none_of(list_.begin(), find(stage), [&](Stage own) { return own > stage; });
    }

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

size_t window_of(int32_t last_n, const Settings& settings, const std::string& name) {
    int32_t window = last_n == -1 ? settings.n_ctx : last_n;
    refuse_if(window <= 0, name + " must be 0 or more, or -1 with Settings::n_ctx");
    return window;
}

void translate_history(const Settings& s, const Stages& stages, wavepick_sampling& out) {
    if (stages.has(Stage::penalties)) {
        refuse_if(!stages.is_on_time(Stage::penalties), "samplers must have the penalties first");
        out.penalty_window = window_of(s.penalty_last_n, s, "penalty_last_n");
        out.repetition_penalty = s.penalty_repeat;
        out.frequency_penalty = s.penalty_freq;
        out.presence_penalty = s.penalty_present;
    }
    if (stages.has(Stage::dry)) {
        refuse_if(
            !stages.is_on_time(Stage::dry),
            "samplers must have DRY before the filters and the temperature");
        out.dry_window = window_of(s.dry_penalty_last_n, s, "dry_penalty_last_n");
        out.dry_multiplier = s.dry_multiplier;
        out.dry_base = s.dry_base;
        refuse_if(s.dry_allowed_length < 0, "dry_allowed_length must be 0 or more");
        out.dry_allowed_length = s.dry_allowed_length;
    }
}

// Returns whether any is on that needs the default order.
bool translate_extras(const Settings& s, const Stages& stages, wavepick_sampling& out) {
    if (stages.has(Stage::top_n_sigma)) out.top_n_sigma = s.top_n_sigma;
    if (stages.has(Stage::typical_p)) out.typical_p = std::max(s.typ_p, 0.0f);
    if (stages.has(Stage::xtc)) {
        out.xtc_probability = std::min(s.xtc_probability, 1.0f);
        out.xtc_threshold = std::max(s.xtc_threshold, 0.0f);
    }
    if (stages.has(Stage::temperature) && !(s.dynatemp_range <= 0)) {
        out.temperature = s.temp;
        out.dynatemp_range = s.dynatemp_range;
        out.dynatemp_exponent = s.dynatemp_exponent;
    }
    if (stages.has(Stage::adaptive_p)) {
        out.adaptive_target = std::min(s.adaptive_target, 1.0f);
        out.adaptive_decay = std::clamp(s.adaptive_decay, 0.0f, 1.0f);
    }
    out.min_keep = std::max(s.min_keep, 0);
    return stages.has(Stage::top_n_sigma) || stages.has(Stage::typical_p) || stages.has(Stage::xtc)
        || out.dynatemp_range != 0;
}

void translate_filters(const Settings& s, const Stages& stages, wavepick_sampling& out) {
    if (stages.has(Stage::temperature)) out.temperature = std::max(s.temp, 0.0f);
    if (stages.has(Stage::top_k)) out.top_k = s.top_k;
    if (stages.has(Stage::top_p)) out.top_p = std::max(s.top_p, 0.0f);
    if (stages.has(Stage::min_p)) out.min_p = std::min(s.min_p, 1.0f);
    if (translate_extras(s, stages, out)) {
        refuse_if(
            !stages.has_default_order(),
            "samplers must be in the default order with top-n-sigma, typical-p, XTC or dynamic "
            "temperature");
        out.order = WAVEPICK_ORDER_LLAMA_CPP;
    } else if (out.temperature != 0 && out.top_k != 1) {
        // Where the best token alone is left, no order changes which it is.
        out.order = order_of(stages);
        // No token reaches such a bar, and llama.cpp then keeps its least number, even of a tie.
        if (stages.has(Stage::min_p) && s.min_p > 1) {
            out.top_k = std::min(out.top_k - 1, std::max<size_t>(out.min_keep, 1) - 1) + 1;
        }
    }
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
    out.penalty_window = out.dry_window = 0;
    if (settings.mirostat != 0) {
        // It replaces the whole list.
        refuse_if(settings.mirostat < 0, "mirostat must be 0, 1 or 2");
        out.temperature = std::max(settings.temp, 0.0f);
        out.mirostat = settings.mirostat;
        out.mirostat_tau = settings.mirostat_tau;
        out.mirostat_eta = settings.mirostat_eta;
    } else {
        Stages stages(settings);
        translate_history(settings, stages, out);
        translate_filters(settings, stages, out);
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
