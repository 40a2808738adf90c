// Puts a tile of the whole row together from the shards' logits, and leaves it in scratch as f32, where
// the sampler reads it. The first tile also checks the records, and notes a fault.
//
// A shard's tokens are cut to the vocabulary and to its record's room. A token that none has is −inf.

#import base/float
#import load/row
#import sample/notes
#import shard/gathered

const_assert TILE_VALUES == 8u * THREADS;

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    start_workgroup();
    let batch_row = params.first_row + invocation.group.y;
    if (as_uniform(invocation.group.x == 0u)) {
        let slot = open_slot(batch_row);
        let fault = open_gathered(slot, batch_row).fault;
        if (thread == 0u) {
            scratch[notes_at(batch_row) + NOTE_BAD_MAP] =
                select(fault, NOTED_BAD_SHARDS, (fault == STATUS_BAD_SHARDS) & !names_no_slot(slot.index));
        }
    } else {
        _ = note_ranges(sent_at(own_shard(), batch_row));
    }

    let tile = invocation.group.x * TILE_VALUES;
    let room = (params.record_words - SENT_HEADER) * PER_WORD;
    // In elements, from the start of the binding.
    var places = Octet(vec4(NONE), vec4(NONE));
    for (var shard = 0u; shard < params.shards; shard++) {
        let range = shard_ranges[shard];
        if ((range.x < tile + TILE_VALUES) & (tile < range.x + range.y)) {
#unroll i 2
            let columns = tile + thread + (4u * i + vec4(0u, 1u, 2u, 3u)) * THREADS - range.x;
            let own = (sent_at(shard, batch_row) + SENT_HEADER) * PER_WORD + columns;
            places[i] = select(places[i], own, columns < vec4(min(range.y, room)));
#endunroll
        }
    }
    var bits: Octet;
#unroll i 8
    let place = places[i / 4u][i % 4u];
    bits[i / 4u][i % 4u] = element_in(gathered[select(place / PER_WORD, 0u, place == NONE)], place);
#endunroll
    let first = params.scratch_at + invocation.group.y * params.scratch_stride + params.transformed_offset;
#unroll half 2
    let logits = select(key_bits(bits[half]), vec4(FLOAT_SIGN | FLOAT_INFINITY), places[half] == vec4(NONE));
#unroll i 4
    let token = tile + thread + (4u * half + i) * THREADS;
    if (token < params.columns) {
        scratch[first + token] = logits[i];
    }
#endunroll
#endunroll
}
