// Appending tokens to a slot. One thread does it, after a barrier by which the others have used
// all that they read of the slot.
//
// The ring is indexed modulo its capacity, so any length stays inside it.

#import sample/slot

// A length that reaches this goes back by one lap, so that it never wraps.
const LONGEST_LENGTH = 0xF0000000u;

fn append_token(token: u32, stops: bool) {
    var counters = own_slot.header;
    let length = counters.length;
    if (params.ring_capacity != 0u) {
        let place = length % params.ring_capacity;
        slots[first_ring_quad() + place / 4u][place % 4u] = token;
    }
    let lap = select(0u, max(params.ring_capacity, 1u), length >= LONGEST_LENGTH);
    counters.length = length + 1u - lap;
    counters.position += 1u;
    counters.stopped = select(0u, token + 1u, stops);
    own_slot.header = counters;
    store_slot_counters(own_slot.first_quad, counters);
}
