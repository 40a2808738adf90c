#include "hip_slot.h"

#include <cstdio>
#include <utility>

namespace wavepick_llama {

std::optional<size_t> HipSlot::card_of(ggml_backend_buffer_type_t type) {
    size_t card;
    char more;
    if (std::sscanf(ggml_backend_buft_name(type), "ROCm%zu%c", &card, &more) != 1) return {};
    return card;
}

HipSlot::HipSlot(ggml_backend_buffer_type_t type, size_t card, const Request& request)
    : type_(type) {
    // ggml does not show its stream, so all of this goes on the null one.
    auto context = create<wavepick_context>(wavepick_context_create_hip, card, nullptr);

    wavepick_slot_capacity capacity = request.capacity();
    slots_ = create<wavepick_slots>(wavepick_slots_create, context.get(), 1, &capacity);

    auto options = sized<wavepick_sampler_options>();
    auto first = request.next();
    options.stages_for = first.get();
    // llama.cpp's caller says which token follows, and it need not be the one that was drawn.
    options.unchained = true;
    buffers_.shape = {1, request.columns(), 0};
    prepared_ = create<wavepick_prepared>(
        wavepick_prepare_sampler, context.get(), WAVEPICK_F32, buffers_.shape, &options);

    uint64_t scratch, results;
    check(wavepick_scratch_size(prepared_.get(), &scratch));
    check(wavepick_results_size(prepared_.get(), &results));
    memory_.reset(ggml_backend_buft_alloc_buffer(type, GGML_PAD(scratch, 16) + results));
    if (!memory_) throw std::runtime_error("the card has no memory for the sampler's scratch");
    void* base = ggml_backend_buffer_get_base(memory_.get());
    buffers_.scratch = {base, scratch, 0, 0};
    buffers_.results = {base, results, GGML_PAD(scratch, 16), 0};
}

bool HipSlot::holds(const ggml_tensor* row) const {
    return ggml_backend_buffer_get_type(row->buffer) == type_;
}

void HipSlot::catch_up(const Request& request) {
    // If an edit fails, the next draw writes the slot afresh.
    std::optional<Held> held = std::exchange(held_, std::nullopt);
    // No edit sets a state or a breaker.
    if (held && !request.has_state() && held->breaker == request.latest_breaker()) {
        std::vector<llama_token> added = request.last(request.accepted() - held->accepted);
        check(wavepick_slots_append(slots_.get(), 0, added.data(), added.size()));
        if (held->position + added.size() != request.position()) {
            check(wavepick_slots_write_position(slots_.get(), 0, request.position()));
        }
    } else {
        check(wavepick_slots_write(slots_.get(), 0, request.next().get()));
    }
    held_ = Held{request.accepted(), request.position(), request.latest_breaker()};
}

wavepick_draw HipSlot::draw(const Request& request, const float* row, float& state) {
    catch_up(request);
    buffers_.logits = {row, request.columns() * sizeof(float), 0, 0};
    auto bound =
        create<wavepick_bound>(wavepick_bind_sampler, prepared_.get(), slots_.get(), &buffers_);
    check(wavepick_record_hip(bound.get(), nullptr));

    wavepick_draw draw;
    auto room = sized<wavepick_draws>();
    room.draws = &draw;
    room.capacity = 1;
    room.states = &state;
    check(wavepick_results_read(prepared_.get(), buffers_.results, 1, &room));
    return draw;
}

}  // namespace wavepick_llama
