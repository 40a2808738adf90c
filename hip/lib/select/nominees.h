// Nominees spare a large k its search of the chunks. A row is dealt out to its tiles a chunk at a
// time, so that winners that crowd together spread evenly. Each tile lists its keys above a bar
// that passes a little more than its share of k. If k of all those lie above every bar, the best k
// are among them. Otherwise the chunks are searched after all.
//
// Scratch has a bar for each tile, and then room for all the nominees that `are_listed` allows.
#pragma once

#include "edge.h"

struct Nominees {
    const Arguments& args;
    const Row& row;
    u32 tiles = divide_up(row.length, LARGEST_TILE);
    // The winners that a tile has on average.
    u32 share = divide_up(args.params.k, greater(tiles, 1u));
    // For each tile's pairs of key and column.
    u32 room = 2u << highest_bit(2 * share + SPARE_NOMINEES - 1);

    DEVICE bool are_listed() const {
        return needs_maxima(args, row, args.params.k) && tiles * room <= args.constants.nominees;
    }

    DEVICE Pair* all() const {
        return reinterpret_cast<Pair*>(row.scratch + args.params.bins_offset);
    }

    DEVICE Octets<MAX_OCTETS> dealt_octets(u32 tile) const {
        u32 chunk = thread_index() / CHUNK_OCTETS * tiles + tile;
        return strided<MAX_OCTETS>(
            chunk * CHUNK_OCTETS + thread_index() % CHUNK_OCTETS, STREAM_THREADS * tiles);
    }

    // The quota is passed by chance in about one tile of 10,000.
    DEVICE void nominate(
        Claimant& group, Histogram& histogram, u32 tile, const Keys<MAX_OCTETS>& keys) const {
        Quad best = {};
        UNROLL(step, MAX_OCTETS)
            UNROLL(i, 8) best.word[i % 4] = greater(best.word[i % 4], keys.octet[step][i]);
        u32 quota = share + u32(3.75f * rough_exp2(0.5f * rough_log2(share))) + 3, top;
        u32 bar = histogram.select_among_maxima(group, best, quota, quota + quota / 4 + 4, top).key;

        Pair* own = all() + tile * room;
        u32 bits = flag_each(keys, [&](u32 key) { return key > bar; });
        for (u32 slot = group.claim(count_ones(bits)); bits != 0 && slot < room; bits &= bits - 1) {
            u32 octet = dealt_octets(tile).octet[0] + lowest_bit(bits) / 8 * STREAM_THREADS * tiles;
            u32 column = 8 * octet + lowest_bit(bits) % 8;
            own[slot++] = {row.key(column), column};
        }
        u32 count = group.finish_claims();
        for (u32 slot = count + group.thread; slot < room; slot += STREAM_THREADS) own[slot] = {};
        if (group.thread == 0) row.scratch[tile] = count > room ? KEY_MAX : bar;
    }

    // Gets this thread's nominees, and returns the range of all that lie above every bar. With none
    // its top is padding.
    DEVICE KeyRange load(Workgroup& group, Items& own) const {
        u32 best = KEY_PADDING;
        Quad pairs[4];
        UNROLL(step, 4) {
            u32 first = 2 * (step * group.threads + group.thread);
            pairs[step] = load_quad(all() + lesser(first, tiles * room - 2));
        }
        u32 bar = row.scratch[lesser(group.thread, tiles - 1)];
        UNROLL(i, 8) {
            bool is_there = 2 * (i / 2 * group.threads + group.thread) < tiles * room;
            own.keys[i] = is_there ? pairs[i / 2].word[i % 2 * 2] : KEY_PADDING;
            own.columns[i] = pairs[i / 2].word[i % 2 * 2 + 1];
            best = greater(best, own.keys[i]);
        }
        Pair ends = group.max(Pair{bar, best});
        return {ends.first + 1, ends.first < ends.second ? ends.second : KEY_PADDING};
    }
};
