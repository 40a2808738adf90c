//! Every shard's record of one row, checked against each other.

use std::cmp::Reverse;
use std::ops::Range;

use super::Call;
use super::print::{lists_print, settings_print};
use crate::cpu::gumbel_max::noise_of;
use crate::cpu::max_score::MaxScore;
use crate::cpu::ranking::Entry;
use crate::error::{Error, Result, holds};
use crate::exact::gumbel::gumbel;
use crate::exact::mass::min_p_distance;
use crate::ops::record::*;
use crate::ops::shard::validate_tiling;
use crate::{Element, Exchange, Sampling};

/// A token that a shard lists.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub entry: Entry,
    pub logit: f32,
    pub raw: f32,
}

pub(super) struct Sent<'a> {
    pub words: &'a [u32],
    pub tokens: Range<usize>,
    pub offers: Vec<Offer>,
    pub best: Vec<Offer>,
    /// Not if it has only stop tokens, which another shard's tokens ban.
    pub counts: bool,
}

pub(super) struct Gathered<'a>(pub Vec<Sent<'a>>);

pub(super) fn tokens_of(record: &[u32]) -> Range<usize> {
    let first = record[SENT_FIRST] as usize;
    first..first.saturating_add(record[SENT_TOKENS] as usize)
}

pub(super) fn disagreement(shard: usize, on: impl std::fmt::Display) -> Error {
    let value = format!("a list in which shard {shard} differs on {on}");
    Error::invalid("gathered", value, "this step's records, from the same call on every shard")
}

/// Each shard's words in turn.
pub(super) fn by_shard(gathered: &[u32], shards: usize, each: u64) -> Result<Vec<&[u32]>> {
    holds("gathered", gathered.len() as u64, each.saturating_mul(shards as u64), "words")?;
    Ok((0..shards).map(|shard| &gathered[shard * each as usize..][..each as usize]).collect())
}

impl<T: Element> Call<'_, T> {
    pub(super) fn open<'a>(
        &self,
        gathered: &'a [u32],
        row: usize,
        request: &Sampling,
    ) -> Result<Gathered<'a>> {
        let (Layout { shard, words, .. }, rows) = (self.layout, self.batch().rows);
        let prints = [settings_print(request, self.agreed), lists_print(request)];
        let mut all = Vec::new();
        for (number, own) in
            by_shard(gathered, shard.shards, rows as u64 * words as u64)?.iter().enumerate()
        {
            let record = &own[row * words..][..words];
            let sent = (record[..=SENT_LISTS] == prints).then(|| self.read(record)).flatten();
            let on =
                || format!("the call or its drafts, or on the settings, seed or text of row {row}");
            all.push(sent.ok_or_else(|| disagreement(number, on()))?);
        }
        validate_tiling(
            &Vec::from_iter(all.iter().map(|own| own.tokens.clone())),
            shard.vocabulary,
        )?;
        let has_other = |own: &Sent| own.words[SENT_FLAGS] & SAYS_OTHER != 0;
        if all.iter().any(has_other) {
            all.iter_mut().for_each(|own| own.counts = has_other(own));
        }
        Ok(Gathered(all))
    }

    /// `None` for a record that no shard could have written.
    fn read<'a>(&self, words: &'a [u32]) -> Option<Sent<'a>> {
        let (layout, tokens) = (&self.layout, tokens_of(words));
        let list = |start: usize, count: u32, raws: Option<usize>| {
            let offer = |place: usize| {
                let &[logit, token] = words.get(start + 2 * place..)?.first_chunk()?;
                let raw =
                    f32::from_bits(*words.get(raws.map_or(start + 2 * place, |at| at + place))?);
                let logit = f32::from_bits(logit);
                let is_valid = logit > f32::NEG_INFINITY && tokens.contains(&(token as usize));
                is_valid.then(|| Offer { entry: Entry::new(logit, token, false), logit, raw })
            };
            (0..count as usize).map(offer).collect::<Option<_>>()
        };
        let offers = list(SENT_HEADER, words[SENT_OFFERS], layout.raws())?;
        let best = list(layout.best, words[SENT_BEST], None)?;
        let room = 4 * (words.len() - SENT_HEADER) / layout.element.bytes();
        let fits = layout.exchange != Exchange::Logits || tokens.len() <= room;
        fits.then_some(Sent { words, tokens, offers, best, counts: true })
    }
}

impl Gathered<'_> {
    pub fn counted(&self) -> impl Iterator<Item = &Sent<'_>> + Clone {
        self.0.iter().filter(|own| own.counts)
    }

    pub fn has_flag(&self, flag: u32) -> bool {
        self.0.iter().any(|own| own.words[SENT_FLAGS] & flag != 0)
    }

    /// The best logit, if any is above −inf.
    pub fn top(&self) -> Option<f32> {
        let tops = self.counted().map(|own| f32::from_bits(own.words[SENT_TOP]));
        tops.filter(|&top| top > f32::NEG_INFINITY).reduce(f32::max)
    }

    /// The whole row's front within min-p, from its last token to the best.
    pub fn front(&self, request: &Sampling) -> Vec<Offer> {
        let Some(top) = self.top() else { return Vec::new() };
        let floor =
            MaxScore::new(top, request.filter_temperature()).floor(min_p_distance(request.min_p));
        let (max_score, noise) = (MaxScore::new(top, request.temperature), noise_of(request));
        let mut front = Vec::from_iter(self.counted().flat_map(|own| &own.offers).copied());
        front.sort_unstable_by_key(|own| own.entry);
        let mut leader = None;
        front.retain(|&Offer { entry, logit, .. }| {
            let lead =
                i64::from(gumbel(noise.word(entry.index))) - i64::from(max_score.distance(logit));
            let own = Some((lead, Reverse(entry.index)));
            leader = leader.max(own);
            leader == own && logit >= floor
        });
        front.reverse();
        front
    }
}
