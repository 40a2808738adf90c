// A slot's table of the penalties' counts, which spares a step most of a long history.
//
// It stands for the history up to a multiple of RECOUNT_STEP, and only while no token leaves the
// window. A row reads it if the slot's stamp says so, and otherwise makes it again, for its draw to
// stamp. So rows that share a slot all read, or all write the same words.
//
// It has two words for each tile, with where the tile's entries start and how many there are. Both
// are clamped to the table. A shard has only some of the tiles, and so goes without.
#pragma once

#include "request.h"

// An entry is a token's place in its tile, and above that its count after the prompt, which is 0
// for a token that is only in the prompt.
constexpr u32 ENTRY_PLACES = 2048;

struct CountTable {
    const Request& request;
    const Params& params = request.args.params;

    // The ring is read by whole quads.
    DEVICE u32 ring_words() const { return 4 * divide_up(params.ring_capacity, 4); }
    DEVICE u32* words() const { return request.slot.ring() + ring_words(); }
    DEVICE u32 size() const { return params.slot_words - params.ring_offset - ring_words(); }
    DEVICE u32* of_tile(u32 tile) const { return words() + 2 * tile; }

    DEVICE u32& entry(u32 place) const {
        return words()[2 * COUNTED_TILES + lesser(place, size() - 2 * COUNTED_TILES - 1)];
    }

    // How many of the history's first tokens it is for.
    DEVICE u32 length() const {
        u32 all = request.history_length();
        u32 penalised = all - lesser(all, request.header[SLOT_FIRST_PENALISED]);
        bool serves = (request.header[SLOT_WINDOW] >= greater(penalised, 1u))
            & (all < LONGEST_COUNTED) & (size() > 2 * COUNTED_TILES)
            & !request.args.constants.sharded;
        return serves ? request.header[SLOT_LENGTH] / RECOUNT_STEP * RECOUNT_STEP : 0;
    }

    DEVICE u32 stamp() const {
        return params.columns * (LONGEST_COUNTED / RECOUNT_STEP) + length() / RECOUNT_STEP;
    }

    DEVICE bool is_stale() const {
        return (length() != 0) & (request.header[SLOT_COUNT_STAMP] != stamp());
    }
};
