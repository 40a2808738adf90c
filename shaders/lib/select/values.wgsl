// Top-k's values, which are of the logits' own type. The host has checked the place.

fn store_value(element: u32, bits: u32) {
    if (ELEMENT_BYTES == 4u) {
        atomicStore(&values[element], bits);
    } else {
        // The word's other half may belong to another workgroup, or to the caller.
        let shift = element % 2u * 16u;
        atomicAnd(&values[element / 2u], ~(0xFFFFu << shift));
        atomicOr(&values[element / 2u], bits << shift);
    }
}
