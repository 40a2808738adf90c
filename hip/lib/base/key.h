// Integer keys that are larger for a value that ranks earlier. Every element type is first widened
// to f32, which loses nothing.
//
// Padding is 0, a number is the sign bit plus or minus its magnitude's bits, and every NaN is just
// below the numbers.
#pragma once

#include "layout.h"

constexpr u32 FLOAT_SIGN = 0x80000000;
constexpr u32 FLOAT_INFINITY = 0x7F800000;
constexpr u32 FLOAT_MINUS_INFINITY = FLOAT_SIGN | FLOAT_INFINITY;
constexpr u32 FLOAT_ONE = 0x3F800000;

constexpr u32 KEY_PADDING = 0;
constexpr u32 KEY_WORST_INFINITY = FLOAT_SIGN - FLOAT_INFINITY;
constexpr u32 KEY_NAN = KEY_WORST_INFINITY - 1;
constexpr u32 KEY_MAX = 0xFFFFFFFF;

DEVICE u32 key_of(u32 bits) {
    u32 key = bits >= FLOAT_SIGN ? 0 - bits : bits + FLOAT_SIGN;
    // With the best infinity lifted to the word's end, the NaNs above it wrap round to the others.
    constexpr u32 LIFT = KEY_WORST_INFINITY - 1;
    return greater(key + LIFT, KEY_NAN + LIFT) - LIFT;
}

// The f32 bits of a key's magnitude, its sign, and its value.
DEVICE u32 key_magnitude(u32 key) { return key < FLOAT_SIGN ? FLOAT_SIGN - key : key - FLOAT_SIGN; }
DEVICE u32 key_sign(u32 key) { return ~key & FLOAT_SIGN; }
DEVICE u32 key_float(u32 key) { return key_sign(key) | key_magnitude(key); }

// An octet is eight keys from a multiple of eight.
template <u32 OCTETS> struct Keys {
    u32 octet[OCTETS][8];

    DEVICE void set_four(u32 step, u32 first, Quad quad) {
        UNROLL(i, 4) octet[step][first + i] = quad.word[i];
    }

    DEVICE void load_octet(u32 step, const u32* aligned) {
        set_four(step, 0, load_quad(aligned));
        set_four(step, 4, load_quad(aligned + 4));
    }

    template <class Change> DEVICE void change_each(Change change) {
        UNROLL(step, OCTETS)
            UNROLL(i, 8) octet[step][i] = change(octet[step][i]);
    }

    // Of the first octet. Indexing would move the keys out of their registers.
    DEVICE u32 at(u32 place) const {
        u32 key = octet[0][0];
        UNROLL(i, 7) {
            u32 other = opaque_vector(octet[0][i + 1]);
            key = place == i + 1 ? other : key;
        }
        return key;
    }

    DEVICE u32 max_of(u32 step) const {
        u32 top = KEY_PADDING;
        UNROLL(i, 8) top = greater(top, octet[step][i]);
        return top;
    }

    DEVICE u32 max() const {
        u32 top = KEY_PADDING;
        UNROLL(step, OCTETS) top = greater(top, max_of(step));
        return top;
    }

    DEVICE bool has_nan() const {
        bool found = false;
        UNROLL(step, OCTETS)
            UNROLL(i, 8) found |= octet[step][i] == KEY_NAN;
        return found;
    }
};

// The octets that a thread has in flight, by their places in a row.
template <u32 OCTETS> struct Octets {
    u32 octet[OCTETS];
};

constexpr u32 PAST_EVERY_ROW = 0x10000000;
// The values that one maximum stands for.
constexpr u32 CHUNK = 32;
constexpr u32 CHUNK_OCTETS = CHUNK / 8;

template <u32 OCTETS> DEVICE Octets<OCTETS> strided(u32 first, u32 gap) {
    Octets<OCTETS> places;
    UNROLL(step, OCTETS) places.octet[step] = first + step * gap;
    return places;
}
