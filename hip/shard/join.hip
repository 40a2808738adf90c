// Puts a tile of the whole row together from the shards' logits, and leaves it in scratch as f32,
// where the sampler reads it. The first tile also checks the records, and notes a fault.
//
// A shard's tokens are cut to the vocabulary and to its record's room. A token that none has is
// −inf.

#include "../lib/shard/gathered.h"

DEVICE void shard_join(const Arguments& given) {
    constexpr u32 TILE = 8 * STREAM_THREADS;
    Workgroup group(STREAM_THREADS);
    if (group_x() == 0) {
        Request request(given);
        u32 fault = open_gathered(group, request).fault;
        bool is_noted = fault == STATUS_BAD_SHARDS && !request.slot.is_missing();
        if (group.thread == 0) notes_of(given)[NOTE_BAD_MAP] = is_noted ? NOTED_BAD_SHARDS : fault;
    } else {
        note_ranges(given, sent_by(given, own_shard(given)));
    }

    const Arguments& args = reload(given);
    const Params& params = args.params;
    // All the records as one row.
    Row all = {0, reinterpret_cast<const u8*>(args.gathered), args.constants.element};
    u32 per_word = all.element() == ELEMENT_F32 ? 1 : 2,
        room = (params.record_words - SENT_HEADER) * per_word;
    u32 tile = group_x() * TILE, first = tile + group.thread, places[8];
    UNROLL(i, 8) places[i] = NONE;
    KEEP_ROLLED
    for (u32 shard = 0; shard < params.shards; shard++) {
        ShardRange range = shard_ranges()[shard];
        if (range.first >= tile + TILE || tile >= range.first + range.count) continue;
        u32 start = u32(sent_by(args, shard) + SENT_HEADER - in_global(args.gathered)) * per_word;
        UNROLL(i, 8) {
            u32 column = first + i * STREAM_THREADS - range.first;
            if (column < lesser(range.count, room)) places[i] = start + column;
        }
    }
    Keys<1> bits;
    auto load = [&](const auto* elements) {
        UNROLL(i, 8) bits.octet[0][i] = elements[places[i] == NONE ? 0 : places[i]];
    };
    per_word == 1 ? load(all.words()) : load(all.halves());
    bits = all.widen(bits);
    u32* row = args.scratch + (group_y() * params.scratch_stride + params.transformed_offset);
    UNROLL(i, 8) {
        u32 token = first + i * STREAM_THREADS;
        if (token < params.columns)
            row[token] = places[i] == NONE ? FLOAT_MINUS_INFINITY : bits.octet[0][i];
    }
}
