#include "hook.h"

#include <cstring>

namespace wavepick_llama {
namespace {

constexpr char NAME[] = "wavepick_token";

// It rides in the node's op_params, which argmax does not use, so it lasts as long as the graph.
// The node's own source would not do for the row: the scheduler may swap that for a copy.
struct Link {
    Sampler* sampler;
    const ggml_tensor* row;
};

static_assert(sizeof(Link) <= sizeof(ggml_tensor::op_params));

std::optional<Link> link_of(const ggml_tensor* node) {
    if (node->op != GGML_OP_ARGMAX || std::strcmp(node->name, NAME) != 0) return {};
    Link link;
    std::memcpy(&link, node->op_params, sizeof link);
    return link;
}

}  // namespace

void add_placeholder(Sampler& sampler, ggml_context* context, llama_sampler_data& data) {
    Link link = {&sampler, data.logits};
    // Both nodes work on one float, and the view keeps the whole row allocated until they have run.
    ggml_tensor* first = ggml_view_1d(context, data.logits, 1, 0);
    data.logits = ggml_fill(context, first, 0);
    data.candidates = ggml_set_name(ggml_argmax(context, first), NAME);
    std::memcpy(data.candidates->op_params, &link, sizeof link);
}

Hook::Hook(llama_context_params& params)
    : next_(params.cb_eval), next_data_(params.cb_eval_user_data) {
    params.cb_eval = on_node;
    params.cb_eval_user_data = this;
}

// The scheduler asks about each node. At a yes it computes up to that node, waits for the backend,
// and calls again.
bool Hook::on_node(ggml_tensor* node, bool ask, void* hook) {
    Hook& self = *static_cast<Hook*>(hook);
    std::optional<Link> link = link_of(node);
    // A sequence with no output in this ubatch has its nodes too, on another's row.
    bool is_due = link && link->sampler->awaits_row();
    if (ask) {
        self.next_wants_node_ = self.next_ && self.next_(node, true, self.next_data_);
        return is_due || self.next_wants_node_;
    }
    if (is_due) {
        llama_token token = link->sampler->draw_ahead(link->row);
        ggml_backend_tensor_set(node, &token, 0, sizeof token);
    }
    return !self.next_wants_node_ || self.next_(node, false, self.next_data_);
}

}  // namespace wavepick_llama
