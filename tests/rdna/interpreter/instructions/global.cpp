// Loads, stores and atomics in the device's memory: by address, through a buffer's descriptor, and
// into scalar registers. A variant is the place of the operand that holds the data.
//
// Flat and scratch accesses are left out on purpose: a kernel that has one is slower than need be.

#include "../waits.h"
#include "transfer.h"

namespace rdna {
namespace {

std::optional<Region> region_of(Grid& grid, Span span) {
    u64 bytes = span.end - span.first;
    for (const Region& region : grid.known_regions) {
        if (region.holds(span.first, bytes)) return region;
    }
    std::optional<Region> found = grid.memory.find(span.first, bytes);
    if (found) grid.known_regions.push_back(*found);
    if (!found && grid.memory.is_shared) return Region{0, ~u64(0), nullptr};
    return found;
}

Region required_region(Grid& grid, Span span) {
    std::optional<Region> found = region_of(grid, span);
    if (!found) FAIL("reaches %#lx to %#lx, out of any buffer's range", span.first, span.end);
    return *found;
}

// Where each active lane's value lies. Only a load's lanes may lie in several allocations.
struct Access {
    u64 addresses[MOST_LANES];
    Span span = {~u64(0), 0};
    Region region;
    bool is_scattered = false;

    Access(Wave& wave, u32 bytes, auto address_of) {
        FOR_SET_BITS(lane, wave.exec()) {
            u64 address = addresses[lane] = address_of(lane);
            span = {std::min(span.first, address), std::max(span.end, address + bytes)};
        }
        if (wave.exec() == 0) return;
        is_scattered = wave.step->instruction->loads && !region_of(*wave.grid, span);
        if (!is_scattered) region = required_region(*wave.grid, span);
    }
};

// With a scalar base the vector part is an offset. Without, it is the whole address.
Access by_address(Wave& wave, const Instruction& in) {
    const Operand& own = in.operands[in.loads || in.returns_old ? 1 : 0];
    u64 base = wave.scalar<u64>(in.operands.back()) + in.offset;
    const u32 *low = wave.vector(own.first), *high = wave.vector(own.first + 1);
    return Access(wave, in.transfer.bytes, [&](u32 lane) {
        return base + low[lane] + (own.count > 1 ? u64(high[lane]) << 32 : 0);
    });
}

// A raw buffer's descriptor.
struct Buffer {
    u64 address;
    u32 bytes;

    Buffer(const Wave& wave, const Operand& operand) {
        const u32* words = wave.scalars + operand.first;
        if (field(words[1], 16, 16) != 0) FAIL("has a strided buffer, which is not modelled");
        // Addresses have 48 bits, and the upper half of them is written with its sign.
        address = i64((words[0] | u64(words[1]) << 32) << 16) >> 16;
        bytes = words[2];
    }

    // A card would read 0 past the end, and drop a store.
    u64 at(u64 offset, u32 count) const {
        if (offset + count > bytes)
            FAIL("reaches %lu, out of a binding's range of %u", offset, bytes);
        return address + offset;
    }
};

Access by_descriptor(Wave& wave, const Instruction& in) {
    Buffer buffer(wave, in.operands[2]);
    u64 shared = wave.scalar<u32>(in.operands[3]);
    return Access(wave, in.transfer.bytes, [&](u32 lane) {
        u32 own = in.offset + (in.has_vector_offset ? wave.vector(in.operands[1].first)[lane] : 0);
        return buffer.at(shared + own, in.transfer.bytes);
    });
}

using Addressing = Access(Wave&, const Instruction&);

template <Addressing FIND> void load(Wave& wave, const Instruction& in) {
    Transfer transfer = in.transfer;
    Access access = FIND(wave, in);
    bool may_race = wave.exec() != 0 && may_have_been_stored(*wave.grid, access.span);
    FOR_SET_BITS(lane, wave.exec()) {
        u64 address = access.addresses[lane];
        Span read = {address, address + transfer.bytes};
        if (access.is_scattered) access.region = required_region(*wave.grid, read);
        const u8* from = access.region.at(address);
        u8 seen[16];
        if (may_race) load_checked(wave, access.region, read, false, seen);
        load_lane(wave, transfer, in.operands[0].first, lane, may_race ? seen : from);
    }
    mark_loaded(wave, in.operands[0]);
    InFlight& own = issue(wave, LOADS, false);
    u64 most_bytes = transfer.bytes * std::popcount(wave.exec());
    if (access.span.end - access.span.first <= most_bytes) own.read = access.span;
}

template <Addressing FIND> void store(Wave& wave, const Instruction& in) {
    Transfer transfer = in.transfer;
    Access access = FIND(wave, in);
    // By address, what an atomic returns is an operand of its own, before the others.
    u32 data = in.operands[in.variant + (in.returns_old && FIND == by_address)].first;
    wave.grid->clock++;
    bool may_overtake = is_being_loaded(wave, access.span);
    FOR_SET_BITS(lane, wave.exec()) {
        Span span = {access.addresses[lane], access.addresses[lane] + transfer.bytes};
        u8* place = access.region.at(span.first);
        Stored stored(wave, transfer, data, lane, place);
        if (may_overtake) overtake_loads(wave, access.region, span, stored.from(place));
        check_global_store(wave, span, stored.from(place));
        if (in.returns_old) load_lane(wave, transfer, in.operands[0].first, lane, place);
        stored.write(place);
    }
    if (transfer.update && wave.exec() != 0) {
        note_atomic(wave, access.addresses[std::countr_zero(wave.exec())]);
    }
    if (in.returns_old) mark_loaded(wave, in.operands[0]);
    issue(wave, in.returns_old ? LOADS : STORES, true);
}

// A load of words ignores the address's two low bits.
template <bool HAS_DESCRIPTOR> void load_scalars(Wave& wave, const Instruction& in) {
    auto [to, base, given] = std::tie(in.operands[0], in.operands[1], in.operands[2]);
    u32 bytes = in.transfer.bytes;
    u64 offset = in.offset
        + (given.kind == Operand::SCALAR ? wave.scalar<u32>(given) : wave.scalar<u64>(given));
    u64 address = HAS_DESCRIPTOR ? Buffer(wave, base).at(offset, std::min(bytes, 4u))
                                 : wave.scalar<u64>(base) + offset;
    if (address % std::min(bytes, 4u) != 0) FAIL("reads %#lx, which is not aligned", address);
    // Both compilers round a load up to a size that exists, so only its first word has to be in
    // range.
    Span span = {address, address + std::min(bytes, 4u)};
    std::optional<Region> region = region_of(*wave.grid, span);
    if (!region) FAIL("reads %#lx, out of any buffer's range", address);
    span.end = std::min(address + bytes, region->address + region->bytes);
    if (HAS_DESCRIPTOR) span.end = std::min(span.end, address - offset + Buffer(wave, base).bytes);

    u32* words = wave.scalars + to.first;
    if (bytes < 4) *words = 0;
    load_checked(wave, *region, span, true, reinterpret_cast<u8*>(words));
    if (in.transfer.is_signed) *words = signed_field(*words, 0, 8 * bytes);
    issue_scalar_load(wave, span);
}

template <Addressing FIND> void define_vectors(Definitions& all, const char* prefix, u32 data) {
    for (auto [name, transfer] : LOADS_BY_NAME) {
        all[format("%s_load_%s", prefix, name)] = {
            .run = load<FIND>, .loads = true, .transfer = transfer};
    }
    for (auto [name, transfer] : STORES_BY_NAME) {
        all[format("%s_store_%s", prefix, name)] = {
            .run = store<FIND>, .transfer = transfer, .variant = data};
    }
    for (u8 bytes : {4, 8}) {
        for (auto [name, kind, update] : ATOMICS) {
            all[format("%s_atomic_%s_%c%u", prefix, name, kind, 8 * bytes)] = {.run = store<FIND>,
                .transfer = {.bytes = bytes, .update = update},
                .variant = data};
        }
    }
}

void define_scalars(Definitions& all, const char* name, Transfer transfer) {
    all[format("s_load_%s", name)] = {
        .run = load_scalars<false>, .loads = true, .transfer = transfer};
    all[format("s_buffer_load_%s", name)] = {
        .run = load_scalars<true>, .loads = true, .transfer = transfer};
}

}  // namespace

void define_global(Definitions& all) {
    define_vectors<by_address>(all, "global", 1);
    define_vectors<by_descriptor>(all, "buffer", 0);
    for (auto [name, transfer] : LOADS_BY_NAME) {
        if (!transfer.half) define_scalars(all, name, transfer);
    }
    define_scalars(all, "b256", {32});
    define_scalars(all, "b512", {64});
}

}  // namespace rdna
