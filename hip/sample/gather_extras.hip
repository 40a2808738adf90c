// Fills a page of the extras in a row's slot from an engine's arrays, before `sample/gather` makes
// the rest. The last page's last launch also copies the rules' lists, and sorts the breakers.
//
// The host gives the lists' lengths, which fit the slot. The other bounds are those of
// `sample/arrays`.

#include "../lib/sample/arrays.h"

DEVICE void sample_gather_extras(const Arguments& args) {
    const Params& params = args.params;
    gather::Arrays arrays = {args};
    u32 thread = thread_index();
    u32* slot = args.slots + arrays.row * params.slot_words;
    u32* extras = slot + 4 * SLOT_HEADER_QUADS;
    if (arrays.is_on(IS_FIRST_LAUNCH) && thread < RECORD_WORDS) {
        extras[params.round * RECORD_WORDS + thread] = arrays.shared_word(thread);
    }
    global_barrier();
    if (thread < gather::ARRAYS && arrays.setting(thread) < SETTING_DRY_BREAKERS) {
        u32 setting = arrays.setting(thread);
        u64 number = arrays.of(setting)[0];
        u32 count =
            setting > SETTING_DRY_WINDOW && number >> 63 != 0 ? 0 : gather::narrowed(number);
        extras[setting - SETTING_STATE] = setting < SETTING_DRY_WINDOW ? u32(number) : count;
    }
    if (!arrays.is_on(IS_LAST_LAUNCH) || params.round != EXTRA_LISTS / RECORD_WORDS) return;

    u32* to = slot + 4 * SLOT_LIST_QUADS + params.stop_capacity + 2 * params.bias_capacity;
    u32 count = arrays.shared_word(EXTRA_LISTS % RECORD_WORDS);
    gather::sort_list(arrays.of(SETTING_DRY_BREAKERS), {}, count, to);
    KEEP_ROLLED
    for (u32 list = 1; list <= LIST_STOP_SEQUENCES; list++) {
        to += count;
        count = arrays.shared_word(EXTRA_LISTS % RECORD_WORDS + list);
        gather::Numbers tokens = arrays.of(SETTING_DRY_BREAKERS + list);
        KEEP_ROLLED
        for (u32 entry = thread; entry < count; entry += STREAM_THREADS)
            to[entry] = tokens.token(entry);
    }
}
