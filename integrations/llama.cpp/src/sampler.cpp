#include "sampler.h"

#include <algorithm>
#include <cmath>

namespace wavepick_llama {
namespace {

void log(ggml_log_level level, const std::string& text) {
    ggml_log_callback callback;
    void* data;
    llama_log_get(&callback, &data);
    if (callback) callback(level, ("wavepick: " + text + "\n").c_str(), data);
}

llama_token token_of(const wavepick_draw& draw) {
    if (draw.token >= 0) return draw.token;
    if (draw.status & WAVEPICK_STATUS_NOTHING_KEPT) {
        throw std::runtime_error("every token is masked, banned or NaN");
    }
    throw std::runtime_error("the draw has no token, and status " + std::to_string(draw.status));
}

// Lays the logits out by token, with -inf for those that an earlier sampler removed.
void to_row(const llama_token_data_array& candidates, std::vector<float>& row) {
    // Usually all are in place. The early exit also stops GCC vectorising this, which is slower.
    size_t i = 0, count = std::min(candidates.size, row.size());
#pragma GCC unroll 8
    for (; i < count; i++) {
        if (size_t(candidates.data[i].id) != i) break;
        row[i] = candidates.data[i].logit;
    }
    std::fill(row.begin() + i, row.end(), -INFINITY);
    for (; i < candidates.size; i++) {
        const llama_token_data& own = candidates.data[i];
        if (size_t(own.id) >= row.size()) {
            throw std::runtime_error("token " + std::to_string(own.id) + " is not the model's");
        }
        row[own.id] = own.logit;
    }
}

// Its index, or the array's size if it is not there.
size_t find(const llama_token_data_array& candidates, llama_token token) {
    const llama_token_data* data = candidates.data;
    if (size_t(token) < candidates.size && data[token].id == token) return token;
    auto is_it = [&](const llama_token_data& own) { return own.id == token; };
    return std::find_if(data, data + candidates.size, is_it) - data;
}

// They fit, as each of them was a candidate.
void leave_best(const wavepick_draw& draw, float temperature, llama_token_data_array& candidates) {
    float divisor = temperature > 0 ? temperature : 1;
    candidates.size = 0;
    candidates.sorted = true;
    for (uint32_t i = 0; i < draw.best_count; i++) {
        const wavepick_candidate& own = draw.best[i];
        candidates.data[candidates.size++] = {
            own.token, own.logit / divisor, std::exp(own.log_prob)};
    }
    if (find(candidates, draw.token) == candidates.size) {
        float logit = candidates.data[0].logit + (draw.log_prob - draw.best[0].log_prob);
        candidates.data[candidates.size++] = {draw.token, logit, std::exp(draw.log_prob)};
    }
}

}  // namespace

Sampler::Sampler(Request request)
    : request_(std::move(request)),
      cpu_(create<wavepick_picker>(wavepick_picker_open, WAVEPICK_BACKEND_CPU)) {}

Sampler::Sampler(const Sampler& other) : Sampler(other.request_) {
    phase_ = other.phase_;
    drawn_ = other.drawn_;
    state_ = other.state_;
    report_ = other.report_;
}

void Sampler::accept(llama_token token) noexcept {
    // llama_sampler_sample() accepts what a failed draw gave, too.
    if (token == LLAMA_TOKEN_NULL) return;
    request_.accept(token);
    bool matters = request_.window() > 0 || request_.settings().adaptive_target >= 0;
    if (phase_ == Phase::drawn && matters) phase_ = Phase::outdated;
}

void Sampler::reset() noexcept {
    request_.reset();
    outdate();
}

void Sampler::copy_state(const Sampler& other) noexcept {
    request_ = other.request_;
    outdate();
}

void Sampler::outdate() {
    if (hip_) hip_->forget();
    if (phase_ == Phase::drawn) phase_ = Phase::outdated;
}

void Sampler::apply(llama_token_data_array& candidates) noexcept {
    try {
        if (phase_ != Phase::idle && candidates.size == 1) {
            take_drawn(candidates);
        } else {
            draw_from(candidates);
        }
        phase_ = Phase::idle;
        request_.count_draw(candidates.data[candidates.selected].id, state_);
    } catch (const std::exception& error) {
        report_.error = error.what();
        log(GGML_LOG_LEVEL_ERROR, report_.error);
        // Some of llama.cpp's callers index by `selected` unchecked, so it stays valid if it can.
        candidates.size = std::min<size_t>(candidates.size, 1);
        candidates.selected = int64_t(candidates.size) - 1;
        if (candidates.size > 0) candidates.data[0] = {LLAMA_TOKEN_NULL, -INFINITY, 0};
    }
}

void Sampler::draw_from(llama_token_data_array& candidates) {
    report_ = {};
    row_.resize(request_.columns());
    to_row(candidates, row_);
    wavepick_draw draw = draw_on_cpu(row_.data());
    llama_token token = token_of(draw);
    report_.kept = draw.kept;
    if (draw.best_count > 0) leave_best(draw, request_.settings().temperature, candidates);
    candidates.selected = find(candidates, token);
}

void Sampler::take_drawn(llama_token_data_array& candidates) {
    if (phase_ == Phase::awaited) {
        throw std::runtime_error("the sampler is attached to a context whose Hook did not run");
    }
    if (phase_ == Phase::outdated) {
        throw std::runtime_error("the hook has already drawn: accept and reset before decoding");
    }
    if (drawn_ == LLAMA_TOKEN_NULL) throw std::runtime_error(report_.error);
    if (candidates.data[0].id != drawn_ || candidates.data[0].logit == -INFINITY) {
        throw std::runtime_error("the hook's token was masked, or the output is another sampler's");
    }
    report_.error.clear();
    candidates.selected = 0;
}

wavepick_draw Sampler::draw_on_cpu(const float* row) {
    auto buffers = sized<wavepick_sampler_buffers>();
    buffers.logits = {row, request_.columns() * sizeof(float), 0, 0};
    buffers.shape = {1, request_.columns(), 0};

    wavepick_draw draw;
    best_.resize(request_.settings().best_count);
    auto room = sized<wavepick_draws>();
    room.draws = &draw;
    room.capacity = 1;
    room.states = &state_;
    room.best = best_.data();
    room.best_capacity = best_.size();

    Owned<wavepick_request> next = request_.next();
    wavepick_request* requests[] = {next.get()};
    check(wavepick_picker_sample(cpu_.get(), WAVEPICK_F32, &buffers, requests, 1, false, &room));
    return draw;
}

bool Sampler::attach(ggml_backend_buffer_type_t type, uint32_t outputs_a_sequence) noexcept {
    try {
        if (request_.settings().best_count > 0) throw std::runtime_error("n_probs is set");
        // Each output's penalties and noise would depend on what is accepted before it.
        if (outputs_a_sequence > 1) throw std::runtime_error("a sequence has several outputs");
        if (ggml_backend_buft_is_host(type)) return true;
        std::optional<size_t> card = HipSlot::card_of(type);
        if (!card)
            throw std::runtime_error(std::string("they are in ") + ggml_backend_buft_name(type));
        hip_ = std::make_unique<HipSlot>(type, *card, request_);
        return true;
    } catch (const std::exception& error) {
        log(GGML_LOG_LEVEL_WARN, std::string("logits will be copied to the host: ") + error.what());
        return false;
    }
}

llama_token Sampler::draw_ahead(const ggml_tensor* row) noexcept {
    phase_ = Phase::drawn;
    drawn_ = LLAMA_TOKEN_NULL;
    report_ = {};
    try {
        if (row->type != GGML_TYPE_F32 || size_t(ggml_nelements(row)) != request_.columns()) {
            throw std::runtime_error("the logits are not a float for each token of the vocabulary");
        }
        const auto* logits = static_cast<const float*>(row->data);
        wavepick_draw draw;
        if (hip_ && hip_->holds(row)) {
            report_.source = Source::hip_tensor;
            draw = hip_->draw(request_, logits, state_);
        } else if (ggml_backend_buffer_is_host(row->buffer)) {
            report_.source = Source::cpu_tensor;
            draw = draw_on_cpu(logits);
        } else {
            // The scheduler may run the output layer on another device than it named.
            report_.source = Source::copied_tensor;
            row_.resize(request_.columns());
            ggml_backend_tensor_get(row, row_.data(), 0, ggml_nbytes(row));
            draw = draw_on_cpu(row_.data());
        }
        drawn_ = token_of(draw);
        report_.kept = draw.kept;
    } catch (const std::exception& error) {
        report_.error = error.what();
    }
    return drawn_;
}

}  // namespace wavepick_llama
