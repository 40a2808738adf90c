// The numbers are those of Mesa's `sid.h` and its tables of registers.
//
// Each packet runs to its end before the next, so a missing barrier between dispatches does not
// show here. Vulkan's validation layers check those.

#include "command_processor.h"

#include <algorithm>

namespace rdna {
namespace {

enum Register : u32 {
    NUM_THREAD_X = 0xB81C,
    NUM_THREAD_Y = 0xB820,
    NUM_THREAD_Z = 0xB824,
    PGM_LO = 0xB830,
    PGM_HI = 0xB834,
    PGM_RSRC1 = 0xB848,
    PGM_RSRC2 = 0xB84C,
    USER_DATA = 0xB900,
};

enum Opcode : u32 {
    NOP = 0x10,
    CLEAR_STATE = 0x12,
    DISPATCH_DIRECT = 0x15,
    CONTEXT_CONTROL = 0x28,
    WRITE_DATA = 0x37,
    WAIT_REG_MEM = 0x3C,
    INDIRECT_BUFFER = 0x3F,
    COPY_DATA = 0x40,
    PFP_SYNC_ME = 0x42,
    EVENT_WRITE = 0x46,
    RELEASE_MEM = 0x49,
    DMA_DATA = 0x50,
    ACQUIRE_MEM = 0x58,
    SET_CONTEXT_REG = 0x69,
    SET_SH_REG = 0x76,
    SET_UCONFIG_REG = 0x79,
    SET_UCONFIG_REG_INDEX = 0x7A,
    SET_SH_REG_INDEX = 0x9B,
    SET_CONTEXT_REG_PAIRS = 0xB8,
    SET_CONTEXT_REG_PAIRS_PACKED = 0xB9,
    SET_SH_REG_PAIRS = 0xBA,
    SET_UCONFIG_REG_PAIRS = 0xBE,
};

// A clock's reading moves on by this much, whatever ran. It is no time.
constexpr u64 TICKS_A_READING = 100'000'000;

u64 address_in(std::span<const u32> body, u32 place) {
    return canonical(body[place] | u64(body[place + 1]) << 32);
}

}  // namespace

u8* CommandProcessor::host(u64 address, u64 bytes) const {
    std::optional<Region> region = memory.find(address, bytes);
    if (!region) FAIL("a packet reaches %#lx, out of any buffer's range", address);
    return region->at(address);
}

std::shared_ptr<const Program> CommandProcessor::program_at(u64 address, u32 lanes) {
    constexpr u32 S_CODE_END = 0xBF9F0000;
    const u8* first = host(address, 4);
    Region region = *memory.find(address, 4);
    Loaded& loaded = kernels[address];
    bool is_the_same = loaded.program && loaded.program->target.lanes == lanes
        && region.holds(address, loaded.code.size())
        && std::equal(loaded.code.begin(), loaded.code.end(), first);
    if (!is_the_same) {
        auto* end = reinterpret_cast<const u32*>(region.host + region.bytes);
        end = std::min(end, std::find(reinterpret_cast<const u32*>(first), end, S_CODE_END) + 1);
        loaded.code.assign(first, reinterpret_cast<const u8*>(end));
        Target target = {processor, lanes};
        loaded.program =
            std::make_shared<Program>(disassemble(loaded.code, target), target, address);
    }
    return loaded.program;
}

void CommandProcessor::dispatch(std::span<const u32> body) {
    u32 initiator = body[3], threads = field(at(NUM_THREAD_X), 0, 13);
    bool has_partial_group = field(initiator, 1, 1), starts_at_zero = field(initiator, 2, 1);
    if (field(at(NUM_THREAD_Y), 0, 13) * field(at(NUM_THREAD_Z), 0, 13) != 1 || !starts_at_zero) {
        FAIL("workgroups of several dimensions, and grids with an offset, are not modelled");
    }
    u64 entry = canonical(u64(at(PGM_LO)) << 8 | u64(at(PGM_HI)) << 40);
    Launch launch = {
        .name = format("the shader at %#lx", entry),
        .program = program_at(entry, field(initiator, 15, 1) ? 32 : 64),
        .groups = {body[0], body[1], body[2]},
        .threads = threads,
        .last_threads = has_partial_group ? field(at(NUM_THREAD_X), 16, 16) : threads,
        .lds_bytes = 512 * field(at(PGM_RSRC2), 15, 9),
        .resources = {at(PGM_RSRC1), at(PGM_RSRC2)},
        .user_scalars = {&at(USER_DATA), &at(USER_DATA) + 16},
    };
    run_and_log(launch, memory);
}

void CommandProcessor::copy_or_fill(std::span<const u32> body) {
    constexpr u32 NOWHERE = 2, FROM_PACKET = 2;
    u32 bytes = field(body[5], 0, 26);
    if (bytes == 0 || field(body[0], 20, 2) == NOWHERE) return;
    u8* to = host(address_in(body, 3), bytes);
    if (field(body[0], 29, 2) == FROM_PACKET) {
        std::fill_n(reinterpret_cast<u32*>(to), bytes / 4, body[1]);
    } else {
        std::memmove(to, host(address_in(body, 1), bytes), bytes);
    }
}

void CommandProcessor::run_packet(u32 opcode, std::span<const u32> body) {
    auto write = [&](u64 address, u64 value, u32 bytes) {
        std::memcpy(host(address, bytes), &value, bytes);
    };
    switch (opcode) {
        case SET_SH_REG:
        case SET_SH_REG_INDEX:
            std::ranges::copy(body.subspan(1), registers + field(body[0], 0, 10));
            return;
        case SET_SH_REG_PAIRS:
            for (u32 at = 0; at < body.size(); at += 2) registers[body[at] % 1024] = body[at + 1];
            return;
        case DISPATCH_DIRECT:
            return dispatch(body);
        case INDIRECT_BUFFER:
            return run(address_in(body, 0), field(body[2], 0, 20));
        case DMA_DATA:
            return copy_or_fill(body);
        case WRITE_DATA: {
            std::span data = body.subspan(3);
            bool is_to_register = field(body[0], 8, 4) == 0;
            if (is_to_register) return;
            std::memcpy(host(address_in(body, 1), data.size_bytes()), &data[0], data.size_bytes());
            return;
        }
        case COPY_DATA: {
            constexpr u32 FROM_CLOCK = 9;
            if (field(body[0], 0, 4) != FROM_CLOCK)
                FAIL("COPY_DATA is modelled only for the clock");
            return write(address_in(body, 3), ticks += TICKS_A_READING, 8);
        }
        case RELEASE_MEM: {
            enum { DISCARD, WORD, TWO_WORDS, CLOCK };
            u32 what = field(body[1], 29, 3);
            u64 value = what == CLOCK ? ticks += TICKS_A_READING : body[4] | u64(body[5]) << 32;
            if (what != DISCARD) write(address_in(body, 2), value, what == WORD ? 4 : 8);
            return;
        }
        // These wait, flush caches, or set up graphics.
        case NOP:
        case CLEAR_STATE:
        case CONTEXT_CONTROL:
        case WAIT_REG_MEM:
        case PFP_SYNC_ME:
        case EVENT_WRITE:
        case ACQUIRE_MEM:
        case SET_CONTEXT_REG:
        case SET_CONTEXT_REG_PAIRS:
        case SET_CONTEXT_REG_PAIRS_PACKED:
        case SET_UCONFIG_REG:
        case SET_UCONFIG_REG_PAIRS:
        case SET_UCONFIG_REG_INDEX:
            return;
    }
    FAIL("unknown packet %#x", opcode);
}

void CommandProcessor::run(u64 address, u32 words) {
    constexpr u32 PADDING = 0xFFFF1000;
    std::span left(reinterpret_cast<const u32*>(host(canonical(address), 4 * words)), words);
    while (!left.empty()) {
        u32 head = left[0], count = head == PADDING ? 0 : field(head, 16, 14) + 1;
        if (field(head, 30, 2) != 3 || count >= left.size()) FAIL("unknown packet %#x", head);
        run_packet(field(head, 8, 8), left.subspan(1, count));
        left = left.subspan(1 + count);
    }
}

}  // namespace rdna
