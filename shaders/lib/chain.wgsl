// Appending tokens to a slot. One thread does it, once no other reads the slot.
//
// The ring is indexed modulo its capacity, so any length stays inside it.

#import slot

// A length that reaches this goes back by one lap, so that it never wraps.
const LONGEST_LENGTH = 0xF0000000u;

fn append_token(token: u32, stops: bool) {
    let length = slot_word(SLOT_LENGTH);
    let position = slot_word(SLOT_POSITION);
    let first = own_slot.first_word;
    if (params.ring_capacity != 0u) {
        slots[first + ring_word(length % params.ring_capacity)] = token;
    }
    let lap = select(0u, max(params.ring_capacity, 1u), length >= LONGEST_LENGTH);
    slots[first + SLOT_LENGTH] = length + 1u - lap;
    slots[first + SLOT_POSITION] = position + 1u;
    slots[first + SLOT_STOPPED] = select(0u, token + 1u, stops);
}
