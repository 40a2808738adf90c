// Stable compaction. Each thread marks up to 32 consecutive keys against a cut, and one scan
// tells it where the chosen ones go. They keep their order, so a tie goes to the lower index.

#import select/radix_select

// One bit a key, as (above the cut, equal to it).
alias Marks = vec2<u32>;

struct Placement {
    chosen: u32,
    first_slot: u32,
    // The keys (above the cut, equal to it) up to the end of this workgroup's.
    counted: vec2<u32>,
}

fn mark(key: u32, cut: Cut, bit: u32) -> Marks {
    return select(Marks(0u), Marks(1u << bit), vec2(key > cut.key, key == cut.key));
}

fn mark_octet(keys: Octet, cut: Cut, first_bit: u32) -> Marks {
    var marks = Marks(0u);
#unroll i 8
    marks.x |= mark(keys[i / 4u][i % 4u], cut, first_bit + i).x;
#endunroll
    if (cut.ties != 0u) {
#unroll i 8
        marks.y |= mark(keys[i / 4u][i % 4u], cut, first_bit + i).y;
#endunroll
    }
    return marks;
}

// Both counts in one word: a workgroup marks at most 32,768 keys.
fn pack_counts(marks: Marks) -> u32 {
    return countOneBits(marks.x) | (countOneBits(marks.y) << 16u);
}

fn unpack_counts(counts: u32) -> vec2<u32> {
    return vec2(counts & 0xFFFFu, counts >> 16u);
}

fn chosen_count(counted: vec2<u32>, cut: Cut) -> u32 {
    return counted.x + min(counted.y, cut.ties);
}

// `earlier` counts the keys that came before this workgroup's.
fn place_marks(marks: Marks, cut: Cut, earlier: vec2<u32>) -> Placement {
    let scan = workgroup_scan(pack_counts(marks));
    let before = earlier + unpack_counts(scan.before);
    let ties_left = cut.ties - min(before.y, cut.ties);
    var ties = select(marks.y, 0u, ties_left == 0u);
    while (countOneBits(ties) > ties_left) {
        ties ^= 1u << firstLeadingBit(ties);
    }
    let counted = earlier + unpack_counts(scan.total);
    return Placement(marks.x | ties, chosen_count(before, cut), counted);
}
