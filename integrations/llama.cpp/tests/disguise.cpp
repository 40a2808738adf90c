#include "disguise.h"

#include <dlfcn.h>
#include <ggml-backend.h>
#include <wavepick.h>

#include "check.h"

static Disguise* worn;

Disguise::Disguise(const char* name) : name(name) { worn = this; }

Disguise::~Disguise() {
    CHECK(allocations == 0);
    worn = nullptr;
}

template <typename... Arguments> static void hip(const char* name, Arguments... arguments) {
    auto call = reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name));
    CHECK(call && call(arguments...) == 0);
}

#define WRAP(name) \
    extern "C" decltype(name) __real_##name, __wrap_##name; \
    auto __wrap_##name

WRAP(ggml_backend_buft_name)(ggml_backend_buffer_type_t type)->const char* {
    return worn ? worn->name : __real_ggml_backend_buft_name(type);
}

WRAP(ggml_backend_buft_is_host)(ggml_backend_buffer_type_t type)->bool {
    return (!worn || worn->only_tensors) && __real_ggml_backend_buft_is_host(type);
}

WRAP(ggml_backend_buffer_is_host)(ggml_backend_buffer_t buffer)->bool {
    return !worn && __real_ggml_backend_buffer_is_host(buffer);
}

WRAP(ggml_backend_buft_alloc_buffer)(ggml_backend_buffer_type_t, size_t size)
    ->ggml_backend_buffer_t {
    void* memory;
    // The test runtime aligns an allocation's end, and ggml needs its start aligned.
    hip("hipMalloc", &memory, size_t(GGML_PAD(size, 256)));
    worn->allocations++;
    return ggml_backend_cpu_buffer_from_ptr(memory, size);
}

WRAP(ggml_backend_buffer_free)(ggml_backend_buffer_t buffer)->void {
    hip("hipFree", ggml_backend_buffer_get_base(buffer));
    worn->allocations--;
    __real_ggml_backend_buffer_free(buffer);
}

WRAP(wavepick_slots_write)(
    const wavepick_slots* slots, size_t slot, const wavepick_request* request)
    ->wavepick_code {
    worn->slot_writes++;
    return __real_wavepick_slots_write(slots, slot, request);
}

WRAP(wavepick_record_hip)(const wavepick_bound* bound, void* stream)->wavepick_code {
    worn->launches++;
    return __real_wavepick_record_hip(worn->refuses_launches ? nullptr : bound, stream);
}
