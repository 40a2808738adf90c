// Stable compaction. Each thread flags up to 32 consecutive keys against a threshold, and one scan
// tells it where the selected ones go. They keep their order, so a tie goes to the lower index.

#import base/key
#import workgroup/reduce_scan

// Selects every key above `key`, and the first `ties` that equal it.
struct Threshold {
    key: u32,
    ties: u32,
}

// One bit a key, as (above the threshold, equal to it).
alias Flags = vec2<u32>;

struct Placement {
    selected: u32,
    first_slot: u32,
    // The keys (above the threshold, equal to it) up to the end of this workgroup's.
    counted: vec2<u32>,
}

fn flag_key(key: u32, threshold: Threshold, bit: u32) -> Flags {
    return select(Flags(0u), Flags(1u << bit), vec2(key > threshold.key, key == threshold.key));
}

fn flag_octet(keys: Octet, threshold: Threshold, first_bit: u32) -> Flags {
    var flags = Flags(0u);
#unroll i 8
    flags.x |= flag_key(keys[i / 4u][i % 4u], threshold, first_bit + i).x;
#endunroll
    if (threshold.ties != 0u) {
#unroll i 8
        flags.y |= flag_key(keys[i / 4u][i % 4u], threshold, first_bit + i).y;
#endunroll
    }
    return flags;
}

// Both counts in one word: a workgroup flags at most 32,768 keys.
fn pack_counts(flags: Flags) -> u32 {
    return countOneBits(flags.x) | (countOneBits(flags.y) << 16u);
}

fn unpack_counts(counts: u32) -> vec2<u32> {
    return vec2(counts & 0xFFFFu, counts >> 16u);
}

fn selected_count(counted: vec2<u32>, threshold: Threshold) -> u32 {
    return counted.x + min(counted.y, threshold.ties);
}

// `earlier` counts the keys that came before this workgroup's.
fn scan_flags(flags: Flags, threshold: Threshold, earlier: vec2<u32>) -> Placement {
    let scan = workgroup_scan(pack_counts(flags));
    let before = earlier + unpack_counts(scan.before);
    let ties_left = threshold.ties - min(before.y, threshold.ties);
    var ties = select(flags.y, 0u, ties_left == 0u);
    while (countOneBits(ties) > ties_left) {
        ties ^= 1u << firstLeadingBit(ties);
    }
    let counted = earlier + unpack_counts(scan.total);
    return Placement(flags.x | ties, selected_count(before, threshold), counted);
}
