// Loads, stores and atomics in LDS. A variant is the place of the operand that holds the data.

#include "../waits.h"
#include "transfer.h"

namespace rdna {
namespace {

// A card would read 0 outside the workgroup's share, and drop a store.
u8* place_of(Wave& wave, u32 address, u32 bytes) {
    std::vector<u8>& lds = wave.group->lds;
    if (u64(address) + bytes > lds.size()) {
        FAIL("reaches LDS at %u, out of the range of its %zu bytes", address, lds.size());
    }
    if (wave.step->instruction->transfer.update && address % bytes != 0) FAIL("is not aligned");
    return lds.data() + address;
}

// STRIDE is 0 for one address. Otherwise there are two, and it is their offsets' unit, in values.
template <u32 STRIDE> u32 offset_of(const Instruction& in, u32 part) {
    return STRIDE == 0 ? in.offset : in.pair_offsets[part] * STRIDE * in.transfer.bytes;
}

template <u32 STRIDE> void load(Wave& wave, const Instruction& in) {
    Transfer transfer = in.transfer;
    u32 bases[MOST_LANES];
    std::copy_n(wave.vector(in.operands[1].first), wave.lanes, bases);
    for (u32 part = 0; part < (STRIDE == 0 ? 1 : 2); part++) {
        u32 number = in.operands[0].first + part * transfer.bytes / 4, checked = ~0u;
        FOR_SET_BITS(lane, wave.exec()) {
            u32 address = bases[lane] + offset_of<STRIDE>(in, part);
            const u8* place = place_of(wave, address, transfer.bytes);
            if (address != checked) check_lds_load(wave, checked = address, transfer.bytes);
            load_lane(wave, transfer, number, lane, place);
        }
    }
    mark_loaded(wave, in.operands[0]);
    issue(wave, LDS, false);
}

template <u32 STRIDE> void store(Wave& wave, const Instruction& in) {
    Transfer transfer = in.transfer;
    wave.grid->clock++;
    for (u32 part = 0; part < (STRIDE == 0 ? 1 : 2); part++) {
        FOR_SET_BITS(lane, wave.exec()) {
            u32 base = wave.vector(in.operands[in.variant - 1].first)[lane];
            u32 address = base + offset_of<STRIDE>(in, part);
            u8* place = place_of(wave, address, transfer.bytes);
            Stored stored(wave, transfer, in.operands[in.variant + part].first, lane, place);
            check_lds_store(wave, address, transfer.bytes, stored.from(place));
            if (in.returns_old) load_lane(wave, transfer, in.operands[0].first, lane, place);
            stored.write(place);
        }
    }
    if (in.returns_old) mark_loaded(wave, in.operands[0]);
    issue(wave, LDS, true);
}

// Adds the count of the active lanes to one word, and gives each of them what was there.
void append(Wave& wave, const Instruction& in) {
    wave.grid->clock++;
    u8* place = place_of(wave, in.offset, 4);
    u32 sum;
    std::memcpy(&sum, place, 4);
    FOR_SET_BITS(lane, wave.exec()) {
        load_lane(wave, in.transfer, in.operands[0].first, lane, place);
        sum++;
    }
    check_lds_store(wave, in.offset, 4, {place, reinterpret_cast<const u8*>(&sum), true});
    std::memcpy(place, &sum, 4);
    mark_loaded(wave, in.operands[0]);
    issue(wave, LDS, true);
}

template <u32 STRIDE>
void define_pair(Definitions& all, const char* middle, const char* type, Transfer transfer) {
    all[format("ds_load_%s%s", middle, type)] = {
        .run = load<STRIDE>, .loads = true, .transfer = transfer};
    all[format("ds_store_%s%s", middle, type)] = {
        .run = store<STRIDE>, .transfer = transfer, .variant = 1};
}

}  // namespace

void define_lds(Definitions& all) {
    for (auto [name, transfer] : LOADS_BY_NAME) {
        if (transfer.half) continue;
        all[format("ds_load_%s", name)] = {.run = load<0>, .loads = true, .transfer = transfer};
    }
    for (auto [name, transfer] : STORES_BY_NAME) {
        all[format("ds_store_%s", name)] = {.run = store<0>, .transfer = transfer, .variant = 1};
    }
    all["ds_append"] = {.run = append, .loads = true, .transfer = {4}};
    for (u8 bytes : {4, 8}) {
        std::string type = format("b%u", 8 * bytes);
        define_pair<1>(all, "2addr_", type.c_str(), {bytes});
        define_pair<64>(all, "2addr_stride64_", type.c_str(), {bytes});
        for (auto [name, kind, update] : ATOMICS) {
            Transfer transfer = {.bytes = bytes, .update = update};
            all[format("ds_%s_%c%u", name, kind, 8 * bytes)] = {
                .run = store<0>, .transfer = transfer, .variant = 1};
            all[format("ds_%s_rtn_%c%u", name, kind, 8 * bytes)] = {
                .run = store<0>, .loads = true, .transfer = transfer, .variant = 2};
        }
    }
}

}  // namespace rdna
