// Whether a card would be sure to show one wave what another stored, in this launch. A fault does
// not depend on a stale value being read: it is enough that one could be.
#pragma once

#include "wave.h"

namespace rdna {

// The bytes that a store finds, and those that it leaves. To store what was there races with
// nothing.
struct Change {
    const u8 *before, *after;
    bool is_atomic;
};

// Each is called before the access takes effect.
void check_lds_load(Wave& wave, u32 address, u32 bytes);
void check_lds_store(Wave& wave, u32 address, u32 bytes, Change change);

// A quick test, for all of a wave's lanes at once.
bool may_have_been_stored(const Grid& grid, Span span);

// Copies what a load brings back.
void load_checked(Wave& wave, const Region& region, Span read, bool is_scalar, u8* to);

void check_global_store(Wave& wave, Span written, Change change);

// With one lane's address, before the atomic is put in flight.
void note_atomic(Wave& wave, u64 address);

// A load that is in flight, even at a barrier, may come after another wave's store.
bool is_being_loaded(const Wave& wave, Span span);
void overtake_loads(Wave& wave, const Region& region, Span written, Change change);

void invalidate_l0(Wave& wave);
void invalidate_l1(Wave& wave);

// Notes which of its stores the wave has waited for, as it comes to a barrier.
void come_to_barrier(Wave& wave);
void pass_barrier(Workgroup& group);

}  // namespace rdna
