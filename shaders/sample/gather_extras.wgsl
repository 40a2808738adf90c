// Fills a page of the extras in a row's slot from an engine's arrays, before `sample/gather` makes
// the rest. The last page's last launch also copies the rules' lists, and sorts the breakers.
//
// The host gives the lists' lengths, which fit the slot. The other bounds are those of
// `sample/arrays`.

#import sample/arrays

fn extra_word(setting: u32, number: Wide) -> u32 {
    let is_raised = setting > SETTING_DRY_WINDOW && i32(number.y) < 0;
    return select(select(narrowed(number), 0u, is_raised), number.x, setting < SETTING_DRY_WINDOW);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let row = params.first_row + group.y;
    let rows = rows_of(row);
    let slot = params.slots_at + row * params.slot_words;
    let extras = slot + 4u * SLOT_HEADER_QUADS;
    if (is_on(IS_FIRST_LAUNCH) && thread < RECORD_WORDS) {
        slots[extras + params.round * RECORD_WORDS + thread] = shared_word(thread);
    }
    storageBarrier();
    if (thread < ARRAYS && setting_of(thread) < SETTING_DRY_BREAKERS) {
        let number = number_at(open_numbers(thread, rows), 0u);
        slots[extras + setting_of(thread) - SETTING_STATE] = extra_word(setting_of(thread), number);
    }
    if (!is_on(IS_LAST_LAUNCH) || params.round != EXTRA_LISTS / RECORD_WORDS) {
        return;
    }
    var to = slot + 4u * SLOT_LIST_QUADS + params.stop_capacity + 2u * params.bias_capacity;
    var count = shared_word(EXTRA_LISTS % RECORD_WORDS);
    sort_list(SETTING_DRY_BREAKERS, rows, count, to, thread);
    for (var list = 1u; list <= LIST_STOP_SEQUENCES; list++) {
        to += count;
        count = shared_word(EXTRA_LISTS % RECORD_WORDS + list);
        let tokens = open_list(SETTING_DRY_BREAKERS + list, rows);
        for (var entry = thread; entry < count; entry += THREADS) {
            slots[to + entry] = token_at(tokens, entry);
        }
    }
}
