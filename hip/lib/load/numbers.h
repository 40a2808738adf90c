// Octets as the sampler's survey reads them: the bits of f32s, with −inf for NaN and padding. It
// needs only the best as a key, and the rest as floats. Making keys of them all and turning those
// back would take a third of its time.
#pragma once

#include "row.h"

template <u32 OCTETS> struct Numbers {
    Octets<OCTETS> places;
    Keys<OCTETS> bits;
    bool had_nan;

    DEVICE Numbers(const Row& row, Octets<OCTETS> places, Keys<OCTETS> given)
        : places(places), bits(given) {
        u32 largest = 0;
        UNROLL(step, OCTETS) {
            u32 first = 8 * places.octet[step];
            if (first + 8 > row.length) {
                UNROLL(i, 8)
                    if (first + i >= row.length) bits.octet[step][i] = FLOAT_MINUS_INFINITY;
            }
            UNROLL(i, 8) largest = greater(largest, 2 * bits.octet[step][i]);
        }
        had_nan = largest > 2 * FLOAT_INFINITY;
        if (!had_nan) return;
        bits.change_each([](u32 own) {
            return opaque_vector(2 * own > 2 * FLOAT_INFINITY ? FLOAT_MINUS_INFINITY : own);
        });
    }

    // As integers, positive floats rise with their values, and negative ones fall.
    DEVICE u32 best_key(u32 step) const {
        i32 highest = i32(bits.octet[step][0]);
        u32 lowest = bits.octet[step][0];
        UNROLL(i, 8) {
            highest = greater(highest, i32(bits.octet[step][i]));
            lowest = lesser(lowest, bits.octet[step][i]);
        }
        return key_of(highest >= 0 ? u32(highest) : lowest);
    }

    DEVICE Keys<OCTETS> keys() const {
        Keys<OCTETS> keys = bits;
        keys.change_each([](u32 own) { return key_of(own); });
        return keys;
    }
};

template <u32 OCTETS> DEVICE Keys<OCTETS> bits_of_keys(Keys<OCTETS> keys) {
    keys.change_each([](u32 key) { return key_float(key); });
    return keys;
}

template <u32 OCTETS>
DEVICE Numbers<OCTETS> decode_numbers(const Row& row, const Fetched<OCTETS>& fetched) {
    bool is_plain = row.adjustments.layers == 0;
    return {row, fetched.places,
        is_plain ? row.widen(fetched.bits) : bits_of_keys(row.decode(fetched))};
}
