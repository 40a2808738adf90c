// One workgroup checks every shard's record of a row against the others, and against its own slot.
//
// The host has checked that the gathered records are all there.

#import shard/print
#import shard/tiling

struct Gathered {
    // The status of a row that the records cannot serve, or 0.
    fault: u32,
    // Those of any shard, but for SAYS_SUMS, which all must have.
    flags: u32,
}

fn sent_at(shard: u32, batch_row: u32) -> u32 {
    return params.gathered_at + (shard * params.batch_rows + batch_row) * params.record_words;
}

// Not a shard that has only stop tokens, which another's tokens ban.
fn is_counted(all: Gathered, at: u32) -> bool {
    return (all.flags & ~gathered[at + SENT_FLAGS] & SAYS_OTHER) == 0u;
}

fn open_gathered(slot: Slot, batch_row: u32) -> Gathered {
    let at = sent_at(own_shard(), batch_row);
    let settings = gathered[at + SENT_SETTINGS];
    let has_other_lists = gathered[at + SENT_LISTS] != gathered[sent_at(0u, batch_row) + SENT_LISTS];
    let said = (gathered[at + SENT_REFUSAL] << 16u) | (gathered[at + SENT_FLAGS] ^ SAYS_SUMS);
    let is_cut = note_ranges(at);
    let is_bad = are_bad_shards(is_cut | has_other_lists | (settings != settings_print(slot)));
    let all = workgroup_or(said);
    let has_bad_map = ((all >> 16u) & STATUS_BAD_MAP) != 0u;
    let refusal = select((all >> 16u) & STATUS_HISTORY_FULL, STATUS_BAD_MAP, has_bad_map);
    return Gathered(select(refusal, STATUS_BAD_SHARDS, is_bad), (all & 0xFFFFu) ^ SAYS_SUMS);
}
