// One workgroup applies bias and penalties to a span of the row's tokens.
//
// It reads the whole window and bias, and counts in workgroup memory the entries that fall in its
// span. The tokens that they touch are then dealt out evenly, since real histories crowd into low
// ids. Each gets a mark and its adjusted key in scratch; no other token is written.
//
// Ids outside the span are dropped, and the window is clamped to the ring's capacity.

#import request
#import workgroup
#import scratch_words

#if DRAFTS
@group(0) @binding(8) var<storage, INPUT_ACCESS> drafts: array<u32>;
#endif

const SPAN_RUNS = PATCH_SPAN / 32u;
// A token's touch is these flags, and how often it came after the prompt.
const IN_PROMPT = 0x40000000u;
const HAS_BIAS = 0x80000000u;

var<workgroup> touches: array<atomic<u32>, PATCH_SPAN>;
var<workgroup> run_marks: array<atomic<u32>, SPAN_RUNS>;
// How many marks the earlier runs have.
var<workgroup> run_ranks: array<u32, SPAN_RUNS>;

// The span's first token, and how many of its tokens the row has.
var<private> span_first: u32;
var<private> span_size: u32;

// A flag of 0 counts the token.
fn touch(token: u32, flag: u32) {
    let place = token - span_first;
    if (place < span_size) {
        atomicOr(&run_marks[place / 32u], 1u << (place % 32u));
        if (flag == 0u) {
            atomicAdd(&touches[place], 1u);
        } else {
            atomicOr(&touches[place], flag);
        }
    }
}

// The window is the end of the ring's tokens, and then the draft's earlier ones.
fn touch_window() {
    let capacity = params.ring_capacity;
    let length = slot_word(SLOT_LENGTH);
    let prompt_length = slot_word(SLOT_PROMPT_LENGTH);
    let window = min(slot_word(SLOT_WINDOW), capacity);
    let from_draft = min(own_slot.drafted, window);
    let from_ring = min(window - from_draft, length);
    let oldest = length - from_ring;
    let oldest_place = oldest % max(capacity, 1u);
    for (var first = thread; first < from_ring; first += 8u * THREADS) {
        var tokens: array<u32, 8>;
#unroll i 8
        let place = oldest_place + min(first + i * THREADS, from_ring - 1u);
        tokens[i] = slot_word(ring_word(min(place, place - capacity)));
#endunroll
#unroll i 8
        let age = first + i * THREADS;
        let flag = select(0u, IN_PROMPT, oldest + age < prompt_length);
        touch(select(NONE, tokens[i], age < from_ring), flag);
#endunroll
    }
#if DRAFTS
    if (thread < from_draft) {
        let flag = select(0u, IN_PROMPT, length + own_slot.drafted - thread - 1u < prompt_length);
        touch(drafts[params.drafts_at + batch_row() - thread - 1u], flag);
    }
#endif
}

// The place in the span of the mark that has `rank` marks before it.
fn marked_place(rank: u32) -> u32 {
    var run = 0u;
    for (var step = SPAN_RUNS / 2u; step > 0u; step /= 2u) {
        run += select(0u, step, run_ranks[run + step] <= rank);
    }
    let marks = atomicLoad(&run_marks[run]);
    let wanted = rank - run_ranks[run];
    var bit = 0u;
#unroll i 5
    const step = 16u >> i;
    bit += select(0u, step, countOneBits(marks << (32u - bit - step)) <= wanted);
#endunroll
    return 32u * run + bit;
}

// The bias is sorted by token, with one token's amounts in list order.
fn biased(logit: u32, token: u32) -> u32 {
    var entry = 0u;
    for (var step = 1u << firstLeadingBit(request.bias_count); step > 0u; step /= 2u) {
        if (entry + step <= request.bias_count && bias_token(entry + step - 1u) < token) {
            entry += step;
        }
    }
    var sum = logit;
    for (; entry < request.bias_count && bias_token(entry) == token; entry++) {
        let amount = bias_amount(entry);
        if (!is_finite(amount)) {
            return FLOAT_SIGN | FLOAT_INFINITY;
        }
        sum = select(sum, float_add(sum, amount), is_finite(sum));
    }
    return sum;
}

// The repetition, frequency and presence penalties.
alias Penalties = vec3<u32>;

fn penalised(logit: u32, count: u32, penalties: Penalties) -> u32 {
    let divided = float_divide(logit, penalties.x);
    let repeated = select(float_multiply(logit, penalties.x), divided, logit < FLOAT_SIGN);
    let amount = float_add(float_multiply(penalties.y, bitcast<u32>(f32(count))), penalties.z);
    return select(repeated, float_subtract(repeated, amount), count != 0u);
}

fn patch_token(place: u32, penalties: Penalties) {
    let token = span_first + place;
    var logit = key_bits(vec4(load_bits(token))).x;
    let touched = atomicLoad(&touches[place]);
    // A NaN stays one under a ban, so that its row is still flagged.
    if (touched >= HAS_BIAS && (logit & ~FLOAT_SIGN) <= FLOAT_INFINITY) {
        logit = biased(logit, token);
    }
    if ((touched & ~HAS_BIAS) != 0u && is_finite(logit)) {
        logit = penalised(logit, touched % IN_PROMPT, penalties);
    }
    scratch[patch_place(token)] = keys_of(vec4(logit), 0u).x;
}

// For a span that starts inside the row. It writes the marks of all the span's runs.
fn patch_span(span: u32) {
    span_first = span * PATCH_SPAN;
    span_size = min(row.length - span_first, PATCH_SPAN);
    let has_run = 32u * thread < span_size;
    let marks_at = row.scratch + params.marks_offset + span * SPAN_RUNS + thread;
    let penalties =
        Penalties(slot_word(SLOT_REPETITION), slot_word(SLOT_FREQUENCY), slot_word(SLOT_PRESENCE));
    if (request.refusal != 0u || !asks_for(FLAG_ADJUSTS)) {
        if (has_run) {
            scratch[marks_at] = 0u;
        }
        return;
    }

    for (var place = thread; place < PATCH_SPAN; place += THREADS) {
        atomicStore(&touches[place], 0u);
    }
    if (thread < SPAN_RUNS) {
        atomicStore(&run_marks[thread], 0u);
    }
    workgroupBarrier();
    touch_window();
    for (var entry = thread; entry < request.bias_count; entry += THREADS) {
        touch(bias_token(entry), HAS_BIAS);
    }
    workgroupBarrier();

    var marks = 0u;
    if (has_run) {
        marks = atomicLoad(&run_marks[thread]);
        scratch[marks_at] = marks;
    }
    let ranks = workgroup_scan(countOneBits(marks));
    if (thread < SPAN_RUNS) {
        run_ranks[thread] = ranks.before;
    }
    workgroupBarrier();
    for (var rank = thread; rank < ranks.total; rank += THREADS) {
        patch_token(marked_place(rank), penalties);
    }
}
