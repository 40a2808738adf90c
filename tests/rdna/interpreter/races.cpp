// The rules are those of LLVM's AMDGPU memory model. A compute unit has a vector cache, L0, and a
// group of them has L1. Both write through, and neither hears of another's stores. The scalar cache
// hears of no vector store at all. Atomics happen in L2, which all share.

#include "races.h"

#include "waits.h"

namespace rdna {
namespace {

// Calls `visit` with each word that the span touches, and a bit for each of its bytes there.
__attribute__((always_inline)) inline void each_word(Span span, auto visit) {
    for (u64 word = span.first / 4; 4 * word < span.end; word++) {
        u64 first = std::max(span.first, 4 * word), end = std::min(span.end, 4 * word + 4);
        visit(word, u8(low_bits(end - first) << first % 4));
    }
}

bool is_changed(Span span, u64 word, Change change) {
    u64 first = std::max(span.first, 4 * word), end = std::min(span.end, 4 * word + 4);
    const u8 *before = change.before + (first - span.first),
             *after = change.after + (first - span.first);
    return end - first == 4 ? std::memcmp(before, after, 4)
                            : std::memcmp(before, after, end - first);
}

// WGSL raises and polls a flag with relaxed atomics, which compile to plain accesses.
bool raises_flag(Change change) {
    u32 before, after;
    std::memcpy(&before, change.before, 4), std::memcpy(&after, change.after, 4);
    return before <= 1 && after == 1 && !change.is_atomic;
}

bool is_unseen(const Wave& wave, const Store& store, const Horizons& horizons) {
    return store.time > horizons[store.wave] && store.wave != wave.index;
}

// A word remembers one wave's stores, so another's store to its other bytes hides them.
void note(Store& store, const Wave& wave, u8 bytes, bool is_atomic, const Horizons& released) {
    bool is_own = store.wave == wave.index && store.group == wave.group->serial;
    if (is_own && store.time > released[wave.index]) bytes |= store.bytes;
    store = {wave.grid->clock, wave.group->serial, u8(wave.index), bytes, is_atomic};
}

// Null if the load is sure to see the store.
const char* why_unseen(const Wave& wave, const Store& store, bool is_scalar) {
    Scope scope = wave.step->instruction->scope;
    if (scope == Scope::DEVICE) return nullptr;
    if (is_scalar) return "from the scalar cache, which a vector store does not reach";
    if (store.time <= std::min(wave.invalidated_l0, wave.invalidated_l1)) return nullptr;
    if (store.group != wave.group->serial) {
        return "from a cache that another workgroup's store does not reach";
    }
    if (is_unseen(wave, store, wave.group->global_released)) {
        return "before a barrier has released another wave's store";
    }
    bool is_cached = wave.grid->spans_two_caches && scope == Scope::COMPUTE_UNIT;
    if (is_cached && is_unseen(wave, store, wave.acquired)) {
        return "from a cache that another wave's store may not reach";
    }
    return nullptr;
}

// The one race that the kernels have by design. They load a slot's header whole, also when a thread
// may be appending to that slot, and then make no use of its first four words. Such a load gets
// garbage there, which holds them to that. The fifth word has SLOT_TAG.
bool is_slot_counter(const Region& region, u64 address) {
    u64 flags = address / 16 * 16 + 16;
    return region.holds(flags, 4) && *reinterpret_cast<u32*>(region.at(flags)) >> 16 == 0x5107;
}

u32 garbage(const Wave& wave, u64 address) { return (address + wave.grid->clock) * 0x9E3779B9; }

Clock done_until(const Wave& wave, Counter counter) {
    for (const InFlight& access : wave.in_flight[counter]) {
        if (access.writes) return access.issued - 1;
    }
    return wave.grid->clock;
}

Clock global_done_until(const Wave& wave) {
    return std::min(done_until(wave, STORES), done_until(wave, LOADS));
}

// Before RDNA 4 a relaxed atomic store is a plain one. It still comes after another wave's atomic,
// if that wave waited for it and then updated a word whose later value this wave has waited for.
bool is_handed_over(const Wave& wave, const Store& store) {
    if (!store.is_atomic) return false;
    const LastAtomic& given = wave.grid->last_atomics[store.group][store.wave];
    const LastAtomic& taken = wave.grid->last_atomics[wave.group->serial][wave.index];
    bool has_returned = taken.returns_old && taken.time <= done_until(wave, LOADS);
    return store.time <= given.done && given.address == taken.address && given.time < taken.time
        && has_returned;
}

// Before RDNA 3, one compute unit's accesses keep their order, with no wait.
bool keeps_order(const Grid& grid) { return !grid.spans_two_caches && grid.family < Family::RDNA3; }

void each_load_of_others(const Wave& wave, Span span, auto visit) {
    for (Wave& other : wave.group->waves) {
        if (&other == &wave || other.state == Wave::ENDED) continue;
        for (Counter counter : {LOADS, SCALAR_LOADS}) {
            if (counter == LOADS && keeps_order(*wave.grid)) continue;
            for (const InFlight& load : other.in_flight[counter]) {
                if (load.read.overlaps(span)) visit(other, load);
            }
        }
    }
}

}  // namespace

void check_lds_load(Wave& wave, u32 address, u32 bytes) {
    Workgroup& group = *wave.group;
    each_word({address, address + bytes}, [&](u64 place, u8 own) {
        LdsWord& word = group.lds_words[place];
        bool races = is_unseen(wave, word.store, group.lds_released) && (word.store.bytes & own);
        if (races && !word.is_flag) {
            FAIL(
                "reads LDS at %u, with no barrier since wave %u wrote it", address,
                word.store.wave);
        }
        if (word.is_contested) FAIL("reads LDS at %u, which two waves wrote in a race", address);
        if (word.barrier != group.barriers_passed) word.readers = 0;
        word.barrier = group.barriers_passed;
        word.readers |= 1 << wave.index;
    });
}

void check_lds_store(Wave& wave, u32 address, u32 bytes, Change change) {
    Workgroup& group = *wave.group;
    Span span = {address, address + bytes};
    each_word(span, [&](u64 place, u8 own) {
        LdsWord& word = group.lds_words[place];
        bool changes = is_changed(span, place, change), is_atomic = change.is_atomic;
        bool races = is_unseen(wave, word.store, group.lds_released) && (word.store.bytes & own);
        bool is_contested = races && changes && !(is_atomic && word.store.is_atomic);
        if (is_atomic && (is_contested || word.is_contested)) {
            FAIL("updates LDS at %u, which two waves wrote in a race", address);
        }
        bool is_renewed = word.store.time <= group.lds_released[word.store.wave];
        word.is_contested = is_contested || (word.is_contested && !is_renewed);
        word.is_flag = bytes == 4 && raises_flag(change);
        u32 others = word.barrier == group.barriers_passed ? word.readers & ~(1 << wave.index) : 0;
        if (others && changes && own == 0xF && !word.is_flag) {
            u32 reader = std::countr_zero(others);
            FAIL("writes LDS at %u, with no barrier since wave %u read it", address, reader);
        }
        note(word.store, wave, own, is_atomic, group.lds_released);
    });
}

bool may_have_been_stored(const Grid& grid, Span span) {
    constexpr u64 PAGE_BYTES = 4 * Grid::PAGE_WORDS, MOST_PAGES = 16;
    if (grid.stores.empty()) return false;
    if (span.end - span.first > MOST_PAGES * PAGE_BYTES) return true;
    for (u64 page = span.first / PAGE_BYTES; page * PAGE_BYTES < span.end; page++) {
        if (grid.stores.contains(page)) return true;
    }
    return false;
}

void load_checked(Wave& wave, const Region& region, Span read, bool is_scalar, u8* to) {
    std::memcpy(to, region.at(read.first), read.end - read.first);
    each_word(read, [&](u64 word, u8 bytes) {
        auto page = wave.grid->stores.find(word / Grid::PAGE_WORDS);
        if (page == wave.grid->stores.end()) return;
        const Store& store = page->second[word % Grid::PAGE_WORDS];
        const char* cause = store.bytes & bytes ? why_unseen(wave, store, is_scalar) : nullptr;
        if (!cause) return;
        if (bytes != 0xF || !is_slot_counter(region, 4 * word)) {
            FAIL("reads %#lx %s", 4 * word, cause);
        }
        u32 wrong = garbage(wave, word);
        std::memcpy(to + (4 * word - read.first), &wrong, 4);
    });
}

void check_global_store(Wave& wave, Span written, Change change) {
    const Workgroup& group = *wave.group;
    each_word(written, [&](u64 word, u8 bytes) {
        Store& store = wave.grid->stores[word / Grid::PAGE_WORDS][word % Grid::PAGE_WORDS];
        bool is_coherent = change.is_atomic || wave.step->instruction->scope == Scope::DEVICE;
        bool is_other =
            store.group != group.serial || is_unseen(wave, store, group.global_released);
        bool races = is_other && (store.bytes & bytes) && !(is_coherent && store.is_atomic);
        if (races && is_changed(written, word, change) && !is_handed_over(wave, store)) {
            FAIL("writes %#lx, in a race with another wave's store", 4 * word);
        }
        note(store, wave, bytes, is_coherent, group.global_released);
    });
}

void note_atomic(Wave& wave, u64 address) {
    wave.grid->last_atomics[wave.group->serial][wave.index] = {
        address, wave.grid->clock, global_done_until(wave), wave.step->instruction->returns_old};
}

bool is_being_loaded(const Wave& wave, Span span) {
    bool is_found = false;
    each_load_of_others(wave, span, [&](Wave&, const InFlight&) { is_found = true; });
    return is_found;
}

void overtake_loads(Wave& wave, const Region& region, Span written, Change change) {
    each_load_of_others(wave, written, [&](Wave& other, const InFlight& load) {
        const Instruction& in = *load.step->instruction;
        bool is_uniform = load.read.end - load.read.first <= in.transfer.bytes;
        each_word(written, [&](u64 word, u8) {
            if (!load.read.overlaps({4 * word, 4 * word + 4})) return;
            if (!is_changed(written, word, change)) return;
            if (!is_uniform || !is_slot_counter(region, 4 * word)) {
                FAIL(
                    "writes %#lx, while wave %u waits for %s", 4 * word, other.index,
                    in.text.c_str());
            }
            u32 number = in.operands[0].first + word - load.read.first / 4;
            if (in.operands[0].kind == Operand::SCALAR) {
                other.scalars[number] = garbage(wave, word);
            } else {
                FOR_SET_BITS(lane, load.lanes) other.vector(number)[lane] = garbage(wave, word);
            }
        });
    });
}

void invalidate_l0(Wave& wave) {
    wave.invalidated_l0 = wave.grid->clock;
    wave.acquired = wave.group->global_released;
    wave.grid->counts.invalidations++;
}

void invalidate_l1(Wave& wave) { wave.invalidated_l1 = wave.grid->clock; }

void come_to_barrier(Wave& wave) {
    wave.lds_done = done_until(wave, LDS);
    wave.global_done = keeps_order(*wave.grid) ? wave.grid->clock : global_done_until(wave);
}

void pass_barrier(Workgroup& group) {
    std::shared_ptr<const Trip> longest;
    for (Wave& wave : group.waves) {
        group.lds_released[wave.index] = wave.lds_done;
        group.global_released[wave.index] = wave.global_done;
        lengthen(longest, wave.chain);
    }
    for (Wave& wave : group.waves) wave.state = Wave::RUNNING, wave.chain = longest;
    group.barriers_passed++;
}

}  // namespace rdna
