// A Sampler as a llama.cpp chain of two links.
//
// llama.cpp runs a link in the graph or on the host, never both. The first runs in the graph, if
// the chain is attached to a context. The second always runs on the host, where it can tell that
// the hook is missing. It also makes llama_sampler_sample() accept the token, which build 9222 does
// not do for one that a graph selected.

#include <utility>

#include "hook.h"
#include "sampler.h"

namespace wavepick_llama {
namespace {

using Shared = std::shared_ptr<Sampler>;

Sampler& of(const llama_sampler* link) { return **static_cast<Shared*>(link->ctx); }

llama_sampler* new_link(llama_sampler_i* interface, Shared sampler) {
    return llama_sampler_init(interface, new Shared(std::move(sampler)));
}

void free_link(llama_sampler* link) { delete static_cast<Shared*>(link->ctx); }

// A chain clones its links in turn, and the two clones have to share a Sampler too.
thread_local struct {
    const Sampler* original = nullptr;
    std::weak_ptr<Sampler> clone;
} cloning;

llama_sampler* clone_graph_link(const llama_sampler* link) noexcept {
    Shared clone = std::make_shared<Sampler>(of(link));
    cloning = {&of(link), clone};
    return new_link(link->iface, clone);
}

llama_sampler* clone_host_link(const llama_sampler* link) noexcept {
    auto [original, begun] = std::exchange(cloning, {});
    Shared clone = original == &of(link) ? begun.lock() : nullptr;
    return new_link(link->iface, clone ? clone : std::make_shared<Sampler>(of(link)));
}

// Without copy_state, a newer llama.cpp would replace a Sampler to which a graph points.
template <typename Interface, typename Copy>
auto set_copy_state(Interface& interface, Copy copy, int) -> decltype(void(interface.copy_state)) {
    interface.copy_state = copy;
}

template <typename Interface, typename Copy> void set_copy_state(Interface&, Copy, long) {}

llama_sampler_i graph_interface() {
    llama_sampler_i i{};
    i.name = [](const llama_sampler*) { return "wavepick-hook"; };
    i.apply = [](llama_sampler*, llama_token_data_array*) {};
    i.clone = clone_graph_link;
    i.free = free_link;
    // Newer versions also pass the most outputs that a sequence has.
    i.backend_init = [](llama_sampler* link, ggml_backend_buffer_type_t type, auto... outputs) {
        return of(link).attach(type, outputs...);
    };
    i.backend_apply = [](llama_sampler* link, ggml_context* context, ggml_cgraph*,
                          llama_sampler_data* data) { add_placeholder(of(link), context, *data); };
    i.backend_set_input = [](llama_sampler* link) { of(link).await_row(); };
    set_copy_state(i, [](const llama_sampler*, llama_sampler*) {}, 0);
    return i;
}

llama_sampler_i host_interface() {
    llama_sampler_i i{};
    i.name = [](const llama_sampler*) { return "wavepick"; };
    i.accept = [](llama_sampler* link, llama_token token) { of(link).accept(token); };
    i.apply = [](llama_sampler* link, llama_token_data_array* array) { of(link).apply(*array); };
    i.reset = [](llama_sampler* link) { of(link).reset(); };
    i.clone = clone_host_link;
    i.free = free_link;
    set_copy_state(
        i, [](const llama_sampler* from, llama_sampler* to) { of(to).copy_state(of(from)); }, 0);
    return i;
}

}  // namespace

llama_sampler* make_sampler(const llama_vocab* vocab, const Settings& settings) {
    static llama_sampler_i in_graph = graph_interface(), on_host = host_interface();
    if (!vocab) throw std::runtime_error("vocab is null");
    Shared sampler = std::make_shared<Sampler>(Request(vocab, settings));
    llama_sampler* chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
    llama_sampler_chain_add(chain, new_link(&in_graph, sampler));
    llama_sampler_chain_add(chain, new_link(&on_host, sampler));
    return chain;
}

Report last_draw(llama_sampler* sampler) {
    const llama_sampler* link = llama_sampler_chain_get(sampler, 0);
    if (!link || link->iface->free != free_link) {
        throw std::runtime_error("the sampler is not from make_sampler()");
    }
    return of(link).report();
}

}  // namespace wavepick_llama
