// Copies a tile of a shard's logits to its record. The first tile also writes the header.
//
// The host has checked that the record has room for the shard's columns.

#include "../lib/shard/print.h"

DEVICE void shard_send(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Row row = open_columns(args, group_y(), 0, args.params.columns);
    u32 first = group_x() * 8 * STREAM_THREADS + group.thread;
    auto copy = [&](const auto* from, auto* to) {
        u32 bits[8];
        UNROLL(i, 8) bits[i] = from[lesser(first + i * STREAM_THREADS, row.length - 1)];
        UNROLL(i, 8)
            if (first + i * STREAM_THREADS < row.length) to[first + i * STREAM_THREADS] = bits[i];
    };
    if (u32* words = own_record(args) + SENT_HEADER; row.length != 0) {
        row.element() == ELEMENT_F32 ? copy(row.words(), words)
                                     : copy(row.halves(), reinterpret_cast<u16*>(words));
    }
    if (group_x() == 0) write_header(group, args, 0);
}
