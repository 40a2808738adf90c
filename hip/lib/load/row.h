// A row of logits, read as keys.
//
// Every read is inside the row's length, which `open_range` keeps within the columns that the host
// checked against the buffer, whatever the starts and lengths hold.
#pragma once

#include "adjusted_load.h"

// Octets as they are fetched. Decoding is apart, so that other work can hide the loads.
template <u32 OCTETS> struct Fetched {
    Octets<OCTETS> places;
    Keys<OCTETS> bits;
    ChunkBits chunk_bits[OCTETS];
};

struct Row {
    // Within the part of the batch that the launch covers.
    u32 index;
    const u8* values;
    u32 element_type;
    u32 length;
    // The sign bit to rank the smallest first, and otherwise 0.
    u32 flip;
    u32* scratch;
    Adjustments adjustments;

    DEVICE u32 element() const { return opaque_scalar(element_type); }
    DEVICE const u32* words() const { return reinterpret_cast<const u32*>(values); }
    DEVICE const u16* halves() const { return reinterpret_cast<const u16*>(values); }
    DEVICE u32 octets() const { return divide_up(length, 8); }

    DEVICE u32 own_bits(u32 column) const {
        return element() == ELEMENT_F32 ? words()[column] : halves()[column];
    }

    DEVICE u32 float_bits(u32 column) const {
        if (element() == ELEMENT_F32) return words()[column];
        return element() == ELEMENT_F16 ? widen_f16(halves()[column]) : u32(halves()[column]) << 16;
    }

    DEVICE u32 widen(u32 own_bits) const {
        if (element() == ELEMENT_F32) return own_bits;
        return element() == ELEMENT_F16 ? widen_f16(own_bits) : own_bits << 16;
    }

    DEVICE u32 key(u32 column) const {
        return adjustments.apply(key_of(float_bits(column) ^ flip), column);
    }

    template <u32 OCTETS> DEVICE Fetched<OCTETS> fetch(Octets<OCTETS> places) const {
        Fetched<OCTETS> fetched = {places};
        // Octets below this are whole and aligned.
        u32 wide = reinterpret_cast<u64>(values) % sizeof(Quad) == 0 ? length / 8 : 0;
        bool is_ragged = false;
        UNROLL(step, OCTETS) {
            u32 octet = places.octet[step];
            is_ragged |= (octet >= wide) & (8 * octet < length);
            if (8 * octet < length)
                fetched.chunk_bits[step] = adjustments.fetch(octet / CHUNK_OCTETS);
        }
        if (is_ragged) {
            element() == ELEMENT_F32 ? fetch_singly(fetched, words())
                                     : fetch_singly(fetched, halves());
        } else if (element() == ELEMENT_F32) {
            UNROLL(step, OCTETS) {
                u32 octet = places.octet[step];
                if (octet < wide) fetched.bits.load_octet(step, words() + 8 * octet);
            }
        } else {
            Quad pairs[OCTETS] = {};
            UNROLL(step, OCTETS) {
                u32 octet = places.octet[step];
                if (octet < wide) pairs[step] = load_quad(halves() + 8 * octet);
            }
            UNROLL(step, OCTETS)
                UNROLL(i, 8) {
                    fetched.bits.octet[step][i] = u16(pairs[step].word[i / 2] >> i % 2 * 16);
                }
        }
        return fetched;
    }

    template <u32 OCTETS, class Element>
    DEVICE void fetch_singly(Fetched<OCTETS>& fetched, const Element* elements) const {
        UNROLL(step, OCTETS)
            UNROLL(i, 8) {
                u32 column = lesser(8 * fetched.places.octet[step] + i, length - 1);
                fetched.bits.octet[step][i] = elements[column];
            }
    }

    // The logits as the bits of f32s. Past the row they are any bits.
    template <u32 OCTETS> DEVICE Keys<OCTETS> widen(Keys<OCTETS> own_bits) const {
        if (element() == ELEMENT_F16) {
            own_bits.change_each([](u32 bits) { return widen_f16(bits); });
        } else if (element() == ELEMENT_BF16) {
            own_bits.change_each([](u32 bits) { return bits << 16; });
        }
        return own_bits;
    }

    template <u32 OCTETS> DEVICE Keys<OCTETS> decode(const Fetched<OCTETS>& fetched) const {
        Keys<OCTETS> keys = widen(fetched.bits);
        keys.change_each([&](u32 bits) { return key_of(bits ^ flip); });
        UNROLL(step, OCTETS) {
            u32 first = 8 * fetched.places.octet[step];
            adjustments.apply(keys.octet[step], fetched.chunk_bits[step], first / 8);
            if (first + 8 > length) {
                UNROLL(i, 8)
                    if (first + i >= length) keys.octet[step][i] = KEY_PADDING;
            }
        }
        return keys;
    }

    template <u32 OCTETS> DEVICE Keys<OCTETS> load(Octets<OCTETS> places) const {
        return decode(fetch(places));
    }

    DEVICE Keys<1> load_octet(u32 octet) const { return load(Octets<1>{{octet}}); }
};

DEVICE Row open_columns(const Arguments& args, u32 index, u32 start, u32 length) {
    u64 first = u64(index) * args.params.stride + start;
    const u8* values = args.logits + (first << (args.constants.element == ELEMENT_F32 ? 2 : 1));
    u32* scratch = args.scratch + index * args.params.scratch_stride;
    return {index, values, args.constants.element, length, 0, scratch};
}

// An i32 or an i64, clamped to an i32 that is not negative.
DEVICE u32 range_entry(const i32* list, u32 place, bool is_wide) {
    i32 low = list[place << is_wide], last = list[(place << is_wide) + is_wide];
    return last < 0 ? 0 : is_wide && (last > 0 || low < 0) ? 0x7FFFFFFF : low;
}

// The part of a row that top-k looks at: the twin of `src/ops/ranges.rs`.
DEVICE Row open_range(const Arguments& args, u32 index) {
    const Params& params = args.params;
    u32 flags = params.range_flags;
    u32 start = args.starts ? range_entry(args.starts, index, flags & STARTS_ARE_WIDE) : 0;
    start = lesser(start, params.columns);
    u32 length = params.columns;
    if (args.lengths) {
        u32 place = params.sequence_phase + index;
        u32 sequence = place / params.rows_per_sequence;
        u32 later_rows = (sequence + 1) * params.rows_per_sequence - 1 - place;
        u32 whole = range_entry(args.lengths, sequence, flags & LENGTHS_ARE_WIDE);
        u32 unseen = flags & LENGTHS_ARE_ENDS ? start : later_rows;
        length = (whole - lesser(whole, unseen)) / params.compression;
    }
    Row row = open_columns(args, index, start, lesser(length, params.columns - start));
    row.flip = args.constants.smallest ? FLOAT_SIGN : 0;
    return row;
}
