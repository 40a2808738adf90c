// A tournament, for a small k in many short rows. A quad takes a row, and each of its lanes keeps
// the best key that is left in each of its OCTETS octets. A round finds the first octet with the
// best of those, and the quad reads it again, two keys a lane, for the winner and the octet's next
// best.
//
// A row has at most OCTETS chunks, and no column past its end is read. A row past the batch's is
// read as the last one, and writes nothing.

#include "../lib/select/output.h"
#include "../lib/workgroup/subgroup.h"

// Inverted, the lowest place is the largest, and 0 stands for NONE.
DEVICE u32 first_in_quad(u32 place) { return ~quad_max(~place); }

template <u32 OCTETS, bool PAGED> DEVICE void top_k_quad(const Arguments& args) {
    u32 index = group_y() * (STREAM_THREADS / 4) + thread_index() / 4;
    u32 member = thread_index() % 4;
    Row row = open_range(args, lesser(index, args.params.part_rows - 1));

    // Left to itself, clang would put the maxima off and hold every key until then.
    u32 best_left[OCTETS];
    UNROLL(batch, OCTETS / MAX_OCTETS) {
        Keys<MAX_OCTETS> keys = row.load(strided<MAX_OCTETS>(4 * MAX_OCTETS * batch + member, 4));
        UNROLL(i, MAX_OCTETS) best_left[MAX_OCTETS * batch + i] = opaque_vector(keys.max_of(i));
    }

    // The last winner. Only what ranks after it is left.
    u32 last_key = KEY_MAX, last_column = 0;
    bool has_lost = false;
    KEEP_ROLLED
    for (u32 slot = 0; slot < args.params.k; slot++) {
        u32 best = KEY_PADDING, own_octet = NONE;
        UNROLL(i, OCTETS) best = greater(best, best_left[i]);
        best = quad_max(best);
        UNROLL(i, OCTETS)
            own_octet = lesser(own_octet, best_left[i] == best ? 4 * i + member : NONE);
        u32 octet = first_in_quad(own_octet), first = 8 * octet + 2 * member;

        u32 keys[2] = {}, candidate = NONE, next = KEY_PADDING;
        if (first < row.length) {
            UNROLL(i, 2) keys[i] = row.key(lesser(first + i, row.length - 1));
            if (first + 1 == row.length) keys[1] = KEY_PADDING;
        }
        UNROLL(i, 2) {
            bool may_win = (keys[i] == best) & ((best != last_key) | (first + i > last_column));
            candidate = lesser(candidate, may_win ? first + i : NONE);
        }
        last_column = first_in_quad(candidate);
        last_key = best;

        UNROLL(i, 2)
            next =
                greater(next, keys[i] < best + (first + i > last_column) ? keys[i] : KEY_PADDING);
        next = quad_max(next);
        UNROLL(i, OCTETS) best_left[i] = 4 * i + member == octet ? next : best_left[i];
        if (member == 0 && index < args.params.part_rows) {
            has_lost |=
                write_entry<PAGED>(args, row, slot, best == KEY_PADDING ? NONE : last_column);
        }
    }
    if (PAGED && member == 0 && index < args.params.part_rows) write_status(args, index, has_lost);
}
