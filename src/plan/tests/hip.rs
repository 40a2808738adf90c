//! Makes `hip/module.hip`, from the variants that plans ask for.

use std::collections::BTreeMap;

use super::{native_devices, plans};
use crate::ElementType::F32;
use crate::kernel::Constant::{CAPACITY, RANK_BY_COUNTING};
use crate::kernel::hip::{Variant, template_arguments};
use crate::kernel::tests::assert_generated;
use crate::kernel::{KernelId, tuning};

#[test]
fn the_generated_module_has_exactly_the_variants_that_plans_ask_for() {
    let (mut variants, mut most_threads) = (BTreeMap::new(), BTreeMap::new());
    for device in native_devices() {
        for kernel in plans(&device).into_iter().flat_map(|plan| plan.steps).map(|step| step.kernel)
        {
            let Variant { symbol, threads, lds_bytes, .. } = Variant::new(&kernel, F32);
            let limit = match kernel.id {
                KernelId::TopKSelect => tuning::MOST_TOP_K_THREADS,
                _ => tuning::STREAM_THREADS,
            };
            assert!(threads <= limit && threads % device.max_lanes == 0, "{kernel:?}");
            assert!(lds_bytes <= 8 * tuning::MOST_NATIVE_CANDIDATES, "{kernel:?}");
            // The native kernel sizes a list for itself.
            let capacity = kernel.value(CAPACITY);
            assert!(!kernel.has(RANK_BY_COUNTING) || capacity <= limit, "{kernel:?}");

            let most = most_threads.entry(kernel.id).or_default();
            *most = threads.max(*most);
            variants.insert((kernel.id, Vec::from_iter(template_arguments(&kernel))), symbol);
        }
    }
    assert!(most_threads.keys().eq(KernelId::ALL), "a kernel is never planned");

    let mut text = String::from("// Every kernel, in each variant that a plan can ask for.\n\n");
    text.extend(KernelId::ALL.iter().map(|id| format!("#include \"{}.hip\"\n", id.path())));
    text += "#include \"write_words.hip\"\n\n\
        #define KERNEL(symbol, most_threads, ...) \\\n    \
        ENTRY(symbol, most_threads, (RESIDENT_GROUPS<__VA_ARGS__>), Arguments) \
        { __VA_ARGS__(prefetched(args)); }\n\n";
    for ((id, arguments), symbol) in variants {
        let list = Vec::from_iter(arguments.iter().map(u32::to_string)).join(", ");
        let list = if arguments.is_empty() { list } else { format!("<{list}>") };
        text += &format!("KERNEL({symbol}, {}, {}{list})\n", most_threads[&id], id.name());
    }
    text += "\nENTRY(wavepick_write_words, STREAM_THREADS, 0, Words) { write_words(args); }\n";
    assert_generated("hip/module.hip", &text);
}
