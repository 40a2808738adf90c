// Counts, in workgroup memory, how often each token of a tile is in a request's penalty window, and
// flags those that its bias or its minimum length names.
//
// Every tile reads the whole of the lists, and drops the ids outside it. The window is clamped to
// the ring's capacity, and a draft to the rows of its sequence.

#import load/tile
#import sample/min_length
#import sample/request

// A token's word is these flags, and how often it came after the prompt.
const IN_PROMPT = 0x20000000u;
const STOPS_TOO_SOON = 0x40000000u;
const HAS_BIAS = 0x80000000u;

// A tile's first token, and how many of its tokens the row has.
struct Tokens {
    first: u32,
    size: u32,
}

var<workgroup> token_counts: array<atomic<u32>, TILE>;

// A flag of 0 counts the token.
fn note_token(tile: Tokens, token: u32, flag: u32) {
    let place = token - tile.first;
    if (place < tile.size) {
        if (flag == 0u) {
            atomicAdd(&token_counts[place], 1u);
        } else {
            atomicOr(&token_counts[place], flag);
        }
    }
}

// `index` counts from the start of the whole history.
fn note_history(slot: Slot, tile: Tokens, token: u32, index: u32) {
    note_token(tile, token, select(0u, IN_PROMPT, index < slot.header.prompt_length));
}

// The ring's last `count` tokens. Few are in the tile, so they are sifted sixteen at a time first.
fn note_ring(slot: Slot, tile: Tokens, count: u32) {
    let capacity = params.ring_capacity;
    let oldest = slot.header.length - count;
    let oldest_place = oldest % capacity;
    // The first and last quads of the window, and the last of the ring, may be used only in part.
    let ring_quads = divide_up(capacity, 4u);
    let quads = min(count / 4u + 3u, ring_quads);
    for (var first = thread; first < quads; first += 4u * THREADS) {
        var inside = 0u;
#unroll step 4
        let unwrapped = oldest_place / 4u + min(first + step * THREADS, quads - 1u);
        let quad = min(unwrapped, unwrapped - ring_quads);
        let offsets = slots[first_ring_quad(slot) + quad] - tile.first;
        let size = select(0u, tile.size, first + step * THREADS < quads);
#unroll i 4
        inside |= select(0u, 1u << (4u * step + i), offsets[i] < size);
#endunroll
#endunroll
        for (; inside != 0u; inside &= inside - 1u) {
            let bit = firstTrailingBit(inside);
            let unwrapped = oldest_place / 4u + first + bit / 4u * THREADS;
            let quad = min(unwrapped, unwrapped - ring_quads);
            let place = 4u * quad + bit % 4u;
            let age = min(place - oldest_place, place - oldest_place + capacity);
            if ((place < capacity) & (age < count)) {
                let token = slots[first_ring_quad(slot) + quad][bit % 4u];
                note_history(slot, tile, token, oldest + age);
            }
        }
    }
}

// The window is the end of the ring's tokens, and then the draft's earlier ones.
fn count_tokens(request: Request, tile: Tokens) {
#unroll step 8
    atomicStore(&token_counts[step * THREADS + thread], 0u);
#endunroll
    atomicStore(&has_other_token, 0u);
    workgroupBarrier();

    let slot = request.slot;
    let length = history_length(slot);
    let window = min(slot.header.window, params.ring_capacity);
    let from_draft = min(slot.drafted, window);
    let from_ring = min(window - from_draft, slot.header.length);
    if (from_ring != 0u) {
        note_ring(slot, tile, from_ring);
    }
#if READS_DRAFTS
    if (thread < from_draft) {
        let token = drafts[params.drafts_at + request.batch_row - thread - 1u];
        note_history(slot, tile, token, length - thread - 1u);
    }
#endif
    if (length < slot.header.min_length && has_stop_token(slot, tile.first, tile.size)) {
        seek_other_token(request.row, slot);
        for (var entry = thread; entry < slot.header.stop_count; entry += THREADS) {
            note_token(tile, stop_token(slot, entry), STOPS_TOO_SOON);
        }
    }
    for (var entry = thread; entry < bias_count(slot); entry += THREADS) {
        note_token(tile, bias_token(slot, entry), HAS_BIAS);
    }
    workgroupBarrier();
}
