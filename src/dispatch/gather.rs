//! Sampling with no slots of the caller's: each call first makes some in its scratch, from arrays.

use super::driver::Pass;
use super::operand::Operand;
use super::program::Program;
use super::{Context, Gpu};
use crate::error::{Error, Result, at_most};
use crate::kernel::gather::{self, ARRAYS, LONGEST_SORTED_LIST, PAGES, RECORD_WORDS};
use crate::kernel::{Params, Role, slot::flag};
use crate::ops::rules::RULE_LISTS;
use crate::ops::sampling::MAX_BEST;
use crate::{
    Array, ElementType, Exchange, SamplerOptions, Setting, SettingArrays, Shape, SlotCapacity, plan,
};

#[derive(Clone, Debug)]
pub(super) struct Gather<G: Gpu> {
    program: Program<G>,
    /// Only for a sampler with a stage that reads them.
    for_extras: Option<Program<G>>,
    widest: SlotCapacity,
}

/// With its record, and on a 32-byte sector as any slot is.
pub(super) fn slot_words(capacity: &SlotCapacity) -> u64 {
    (capacity.words() + RECORD_WORDS.next_multiple_of(8)) as u64
}

impl<List> SettingArrays<List> {
    /// The stages and the widths to [prepare](Context::prepare_sampler_for_arrays) for. The history's is
    /// rounded up, so that one which grows is seldom prepared for.
    pub fn needs(&self) -> (SamplerOptions, SlotCapacity) {
        use Setting::*;
        let (shared, has) = (&self.shared, |setting| self.get(setting).is_some());
        let widest = SlotCapacity {
            history: self.width(History).checked_next_power_of_two().unwrap_or(usize::MAX),
            bias: self.width(BiasTokens),
            stop_tokens: self.width(StopTokens),
            sequences: self.sequence_words(),
            has_counts: false,
        };
        let adjusts = [RepetitionPenalty, FrequencyPenalty, PresencePenalty].into_iter().any(has)
            || shared.clone().penalty_window(1).has_penalties()
            || widest.bias > 0
            || (widest.stop_tokens > 0 && (has(MinTokens) || shared.min_tokens > 0));
        let (log_probs, flags) =
            (shared.log_probs.map(|(_, best)| best), gather::extra_flags(self));
        let options = SamplerOptions::new()
            .bias_and_penalties(adjusts)
            .transforms(flags & flag("TRANSFORMS") != 0)
            .guidance(flags & flag("GUIDED") != 0)
            .history_rules(flags & flag("RULES") != 0)
            .extra_samplers(flags & flag("RANGED") != 0);
        (SamplerOptions { log_probs, ..options }, widest)
    }

    /// The least [`Exchange`] that serves whatever the arrays may hold.
    pub fn least_exchange(&self, vocabulary: usize, count_kept: bool) -> Exchange {
        use Setting::*;
        let (mut worst, has) = (self.shared.clone(), |setting| self.get(setting).is_some());
        if has(TopNSigma) || has(Mirostat) {
            return Exchange::Logits;
        }
        let own = [&mut worst.temperature, &mut worst.top_p, &mut worst.min_p];
        for (_, value) in [Temperature, TopP, MinP].into_iter().zip(own).filter(|it| has(it.0)) {
            *value = 0.5;
        }
        if has(TopK) {
            worst = worst.top_k(MAX_BEST + 1);
        }
        if gather::extra_flags(self) & flag("RANGED") != 0 {
            worst = worst.typical_p(0.5);
        }
        Exchange::least_for(&worst, vocabulary, count_kept)
    }

    fn sequence_words(&self) -> usize {
        RULE_LISTS.iter().fold(0, |sum, &list| self.width(list).saturating_add(sum))
    }
}

impl<G: Gpu> Gather<G> {
    pub fn new(
        context: &Context<G>,
        largest: Shape,
        options: &SamplerOptions,
        widest: SlotCapacity,
    ) -> Result<Self> {
        widest.validate()?;
        for (name, width) in [("bias", widest.bias), ("stop_tokens", widest.stop_tokens)] {
            let reason = "the widest such array; a slot takes more";
            at_most(name, width as u64, LONGEST_SORTED_LIST as u64, reason)?;
        }
        let (bytes, most) = (4 * slot_words(&widest), context.limits.binding_bytes);
        let reason = "their histories must fit one storage binding";
        at_most("rows", largest.rows as u64, most / bytes, reason)?;
        let compile = |plan| Program::compile(context, ElementType::F32, largest, plan);
        let has_extras =
            options.has_transforms() || options.history_rules || options.extra_samplers;
        let for_extras = has_extras.then(plan::gather::for_extras).map(compile).transpose()?;
        Ok(Self { program: compile(plan::gather::plan(widest.history))?, for_extras, widest })
    }

    pub fn scratch_bytes(&self, rows: usize) -> u64 {
        4 * slot_words(&self.widest) * rows as u64
    }

    /// Checks the arrays, and gives the layout of their slots.
    pub fn check(&self, all: &SettingArrays<G::Slice<'_>>, rows: usize) -> Result<SlotCapacity> {
        use Setting::*;
        all.validate(rows, |&list| G::locate(list).size)?;
        let may_use_noise = all.shared.uses_noise()
            || all.get(Temperature).is_some()
            || gather::extra_flags(all) & flag("RANGED") != 0;
        if may_use_noise && all.shared.seed.is_random() && all.get(Seed).is_none() {
            let requirement = "given, as a binding could not take a new one for each request";
            return Err(Error::invalid("seed", "missing", requirement));
        }
        for (setting, array) in &all.arrays {
            let address = G::locate(array.list).address;
            if !address.is_multiple_of(4) {
                let value = format!("at byte {address}");
                return Err(Error::invalid(setting.name(), value, "at a multiple of 4 bytes"));
            }
        }
        let width = |setting: Setting, most: usize| {
            let (width, reason) =
                (all.width(setting), "the width that the sampler was prepared for");
            at_most(setting.name(), width as u64, most as u64, reason).map(|()| width)
        };
        let reason = "the widest such array; a slot takes more";
        at_most("dry_breakers", all.width(DryBreakers) as u64, LONGEST_SORTED_LIST as u64, reason)?;
        let (sequences, reason) = (all.sequence_words(), "what the sampler was prepared for");
        at_most("sequences", sequences as u64, self.widest.sequences as u64, reason)?;
        Ok(SlotCapacity {
            history: width(History, self.widest.history)?,
            bias: width(BiasTokens, self.widest.bias)?,
            stop_tokens: width(StopTokens, self.widest.stop_tokens)?,
            sequences,
            has_counts: false,
        })
    }

    /// The launches that fill the slots. A page's lists, and the record's, are in the last of its launches.
    /// `written` has the slots, and whatever else no array may overlap.
    pub fn passes<'p, 'a: 'p>(
        &'p self,
        all: &SettingArrays<G::Slice<'a>>,
        shape: &Shape,
        capacity: &SlotCapacity,
        written: &[(Option<G::Slice<'a>>, Operand)],
    ) -> Result<Vec<Pass<'p, G>>> {
        if shape.rows == 0 {
            return Ok(Vec::new());
        }
        let operand = |role, array: &Array<G::Slice<'a>>| {
            let words = array.number.bytes() as u64 / 4;
            let whole = Operand::whole(role, words * array.shape.with_offset(0).extent());
            (
                Some(array.list),
                Operand { first: words.saturating_mul(array.shape.offset as u64), ..whole },
            )
        };
        let map = all.get(Setting::IndexMap).map(|map| operand(Role::IndexMap, map));
        let launches_of = |program: &'p Program<G>, page| {
            let is_read =
                |(own, _): &&_| *own != Setting::IndexMap && gather::page_of(*own) == page;
            let read = Vec::from_iter(all.arrays.iter().filter(is_read).copied());
            let mut launches = Vec::from_iter(read.rchunks(ARRAYS.len()).rev());
            launches.resize(launches.len().max(1), &[]);

            let batches = Vec::from_iter(launches.iter().map(|arrays| {
                let arrays =
                    ARRAYS.iter().zip(*arrays).map(|(&role, (_, array))| operand(role, array));
                (*shape, arrays.chain(map).chain(written.iter().copied()).collect())
            }));
            let shared = gather::shared(all, page);
            program.passes(&batches, |launch, part| {
                let ends = [launch == 0, launch + 1 == launches.len()];
                let own = gather::launch(shared, launches[launch], ends, |role| part.place(role));
                let slot_words = slot_words(capacity) as u32;
                Params { slot_words, ..capacity.params(part.place(Role::Slots), shape.rows, own) }
            })
        };
        let mut passes = Vec::new();
        if gather::extra_flags(all) != 0 {
            let requirement = "one with the stages that `SettingArrays::needs` gives";
            let refusal =
                || Error::invalid("the sampler", "without the extras' stages", requirement);
            for page in 0..PAGES {
                passes.extend(launches_of(
                    self.for_extras.as_ref().ok_or_else(refusal)?,
                    Some(page),
                )?);
            }
        }
        passes.extend(launches_of(&self.program, None)?);
        Ok(passes)
    }
}

/// Holds the headers that a device derives to the host's, bit for bit.
#[cfg(test)]
pub(crate) fn assert_headers_are_the_hosts<G: Gpu>(context: &Context<G>) {
    use crate::kernel::slot::Header;
    use crate::{NumberType, Order, Sampling};

    const ROWS: usize = 3000;
    let mut rng = fastrand::Rng::with_seed(7);
    let floats = [(Setting::Temperature, f32::MAX), (Setting::TopP, 1.0), (Setting::MinP, 1.0)];
    let floats = floats.map(|(setting, most)| {
        let edges = [0.0, -0.0, 1e-45, 1e-38, f32::MIN_POSITIVE, 0.5, most.next_down(), most];
        let edges = (0..512_usize).map(|row| edges[row >> (3 * setting as usize) & 7]);
        let any = (512..ROWS).map(|row| match row % 2 {
            0 => f32::from_bits(rng.u32(..=most.to_bits())),
            _ => rng.f32(),
        });
        (setting, Vec::from_iter(edges.chain(any)))
    });
    let (shape, capacity) = (Shape::new(ROWS, 1), SlotCapacity::new());
    let (gather, words) = (
        Gather::new(context, shape, &SamplerOptions::new(), capacity).unwrap(),
        slot_words(&capacity),
    );
    let uploaded = floats.each_ref().map(|(_, values)| context.upload(values).unwrap());
    let slots = context.create_buffer(gather.scratch_bytes(ROWS)).unwrap();
    for order in [Order::VLLM, Order::FISH] {
        let shared = Sampling::new().seed(u64::MAX - 5).order(order).top_k(9).max_tokens(4);
        let (mut on_host, mut on_device) =
            (SettingArrays::new(shared.clone()), SettingArrays::new(shared));
        for ((setting, values), buffer) in floats.iter().zip(&uploaded) {
            on_host = on_host.with(*setting, values[..].into());
            on_device =
                on_device.with(*setting, Array::new(G::slice(buffer, ..), NumberType::F32, shape));
        }
        let all = (Some(G::slice(&slots, ..)), Operand::whole(Role::Slots, ROWS as u64 * words));
        let passes = gather.passes(&on_device, &shape, &capacity, &[all]).unwrap();
        context.run(&[context.driver.bind(&passes).unwrap()]).unwrap();
        let found: Vec<u32> = context.read(G::slice(&slots, ..)).unwrap();
        for (request, slot) in
            on_host.requests(ROWS).unwrap().iter().zip(found.chunks(words as usize))
        {
            assert_eq!(
                slot[..Header::WORDS],
                capacity.front(request)[..Header::WORDS],
                "{request:?}"
            );
        }
    }
}
