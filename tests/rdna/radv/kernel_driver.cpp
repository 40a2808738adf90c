// Preloaded before Mesa's drm-shim, which poses as an RX 7900 XTX and runs nothing. This adds what
// the shim leaves out of amdgpu: buffers that are freed, an address space, submissions, and
// timelines that advance.
//
// WAVEPICK_TEST_CARDS  is gfx1100, or gfx1201 to have the same card report itself as RDNA 4

#include <cstdarg>

#include <dlfcn.h>
#include <libdrm/amdgpu_drm.h>
#include <sys/mman.h>

#include "command_processor.h"

namespace rdna {
namespace {

// The host maps a buffer by an offset in the device's file, which no other file has.
constexpr u64 BUFFER_OFFSETS = u64(1) << 60, PAGE_BYTES = 4096;

int shim(int file, unsigned long request, void* argument) {
    static auto next =
        reinterpret_cast<int (*)(int, unsigned long, ...)>(dlsym(RTLD_NEXT, "ioctl"));
    return next(file, request, argument);
}

std::string processor() {
    const char* asked = std::getenv("WAVEPICK_TEST_CARDS");
    return asked ? asked : "gfx1100";
}

struct Card {
    // A submission runs at once, and holds this until it ends.
    std::mutex mutex;
    Memory memory;
    CommandProcessor commands{processor(), memory};
    u32 last_handle = 0;
    std::map<u32, std::span<u8>> buffers;
    std::map<u32, u64> timelines;

    int create(drm_amdgpu_gem_create& asked) {
        u64 bytes = asked.in.bo_size;
        void* host =
            mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (host == MAP_FAILED) return -1;
        asked.out = {++last_handle};
        buffers[last_handle] = {static_cast<u8*>(host), bytes};
        return 0;
    }

    void close(u32 handle) {
        auto closed = buffers.extract(handle);
        if (closed) munmap(closed.mapped().data(), closed.mapped().size());
    }

    void map(const drm_amdgpu_gem_va& asked) {
        u64 address = canonical(asked.va_address);
        memory.unmap(address);
        bool maps = asked.operation == AMDGPU_VA_OP_MAP || asked.operation == AMDGPU_VA_OP_REPLACE;
        if (!maps || asked.handle == 0) return;
        std::span<u8> bytes = buffers.at(asked.handle).subspan(asked.offset_in_bo);
        memory.map({address, std::min<u64>(asked.map_size, bytes.size()), bytes.data()});
    }

    void submit(const drm_amdgpu_cs_in& submission) {
        auto* chunks = reinterpret_cast<const drm_amdgpu_cs_chunk* const*>(submission.chunks);
        for (const drm_amdgpu_cs_chunk* chunk : std::span(chunks, submission.num_chunks)) {
            if (chunk->chunk_id == AMDGPU_CHUNK_ID_IB) {
                auto& buffer = *reinterpret_cast<const drm_amdgpu_cs_chunk_ib*>(chunk->chunk_data);
                commands.run(buffer.va_start, buffer.ib_bytes / 4);
            } else if (chunk->chunk_id == AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL) {
                auto* first =
                    reinterpret_cast<const drm_amdgpu_cs_chunk_syncobj*>(chunk->chunk_data);
                for (const auto& signal : std::span(first, 4 * chunk->length_dw / sizeof *first)) {
                    timelines[signal.handle] = signal.point;
                }
            }
        }
    }

    void pass_points(const drm_syncobj_timeline_array& list, bool sets) {
        for (u32 place = 0; place < list.count_handles; place++) {
            u64& own = timelines[reinterpret_cast<const u32*>(list.handles)[place]];
            u64& given = reinterpret_cast<u64*>(list.points)[place];
            (sets ? own : given) = sets ? given : own;
        }
    }
};

Card& the_card() {
    static Card& card = *new Card;
    return card;
}

// RADV chooses its compiler's target and its packets by these alone.
void report_rdna4(const drm_amdgpu_info& asked) {
    if (asked.query == AMDGPU_INFO_DEV_INFO) {
        auto& device = *reinterpret_cast<drm_amdgpu_info_device*>(asked.return_pointer);
        device.family = 152, device.external_rev = 0x51, device.device_id = 0x7550;
    } else if (asked.query == AMDGPU_INFO_HW_IP_INFO) {
        auto& engine = *reinterpret_cast<drm_amdgpu_info_hw_ip*>(asked.return_pointer);
        if (engine.hw_ip_version_major != 11) return;
        engine.hw_ip_version_major = 12;
        // The next field is the whole version. Older headers have it as padding.
        (&engine.available_rings)[1] = 0x0C0001;
    }
}

int control(int file, unsigned long request, void* argument) {
    Card& card = the_card();
    // A structure's size is part of a request, and grows with the kernel's version.
    switch (_IOC_NR(request)) {
        case _IOC_NR(DRM_IOCTL_AMDGPU_INFO): {
            int status = shim(file, request, argument);
            if (processor() == "gfx1201") report_rdna4(*static_cast<drm_amdgpu_info*>(argument));
            return status;
        }
        // The shim would print a complaint.
        case _IOC_NR(DRM_IOCTL_GET_CAP):
            if (static_cast<drm_get_cap*>(argument)->capability != DRM_CAP_ADDFB2_MODIFIERS) break;
            return static_cast<drm_get_cap*>(argument)->value = 0;
        case _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL):
            return 0;
    }
    std::unique_lock lock(card.mutex);
    switch (_IOC_NR(request)) {
        case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_CREATE):
            return card.create(*static_cast<drm_amdgpu_gem_create*>(argument));
        case _IOC_NR(DRM_IOCTL_GEM_CLOSE):
            return card.close(static_cast<drm_gem_close*>(argument)->handle), 0;
        case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_MMAP): {
            auto& asked = *static_cast<drm_amdgpu_gem_mmap*>(argument);
            return asked.out.addr_ptr = BUFFER_OFFSETS + PAGE_BYTES * asked.in.handle, 0;
        }
        case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_VA):
            return card.map(*static_cast<drm_amdgpu_gem_va*>(argument)), 0;
        case _IOC_NR(DRM_IOCTL_AMDGPU_CS):
            return card.submit(static_cast<drm_amdgpu_cs*>(argument)->in), 0;
        case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE):
            return static_cast<drm_syncobj_create*>(argument)->handle = ++card.last_handle, 0;
        case _IOC_NR(DRM_IOCTL_SYNCOBJ_QUERY):
            return card.pass_points(*static_cast<drm_syncobj_timeline_array*>(argument), false), 0;
        case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL):
            return card.pass_points(*static_cast<drm_syncobj_timeline_array*>(argument), true), 0;
    }
    lock.unlock();
    return shim(file, request, argument);
}

}  // namespace
}  // namespace rdna

extern "C" __attribute__((visibility("default"))) int ioctl(
    int file, unsigned long request, ...) noexcept {
    va_list rest;
    va_start(rest, request);
    void* argument = va_arg(rest, void*);
    va_end(rest);
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE) return rdna::shim(file, request, argument);
    try {
        return rdna::control(file, request, argument);
    } catch (const rdna::Fault& fault) {
        rdna::abort_on("RADV", fault);
    }
}

extern "C" __attribute__((visibility("default"))) void* mmap64(
    void* at, size_t bytes, int protection, int flags, int file, off64_t offset) noexcept {
    using namespace rdna;
    static auto next = reinterpret_cast<decltype(mmap64)*>(dlsym(RTLD_NEXT, "mmap64"));
    if (u64(offset) < BUFFER_OFFSETS) return next(at, bytes, protection, flags, file, offset);
    std::lock_guard lock(the_card().mutex);
    // With an old size of 0, this makes a second mapping of the same pages.
    u8* first = the_card().buffers.at((offset - BUFFER_OFFSETS) / PAGE_BYTES).data();
    return mremap(first, 0, bytes, MREMAP_MAYMOVE);
}
