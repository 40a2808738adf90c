//! A shard's steps on host memory. They run on the CPU, as a copy to a GPU would take longer.

use super::checks::{check_count, check_for_top_k, check_requests_of};
use crate::cpu::shard::{Call, top_k};
use crate::ops::record::Layout;
use crate::ops::shard::refuse;
use crate::ops::verify::validate_drafts;
use crate::{
    Draft, Draw, Element, Error, Exchange, Logits, Ranked, Result, SamplerOptions, Sampling, Shape,
    Shard, TopK, Verified,
};

/// One shard's part in sampling a batch on the CPU, from [`Shard::sampling`] or [`Shard::verifying`].
///
/// Gather what every shard [offers](Self::offer), one after another. With [`Exchange::Masses`], gather again what
/// each then [weighs](Self::weigh). Then [merge](Self::merge). No step changes a request or keeps any state.
///
/// Shards that overlap, leave a gap or disagree get an error from the step that follows a gather.
#[derive(Clone, Debug)]
pub struct ShardSampling<'a, T>(Call<'a, T>);

impl Shard {
    /// Its record for top-k, or with k = 1 for argmax. It takes no starts, lengths, pages or `index_order`.
    ///
    /// ```
    /// use wavepick::{Shard, TopK};
    ///
    /// let (first, second, options) = (Shard::new(0, 5, 2), Shard::new(3, 5, 2), TopK::new(2));
    /// let records = [
    ///     first.offer_top_k(&[0.5, 3.0, -1.0_f32], &options)?,
    ///     second.offer_top_k(&[2.0, 3.0, f32::MAX], &options)?, // The last column is padding.
    /// ];
    /// assert_eq!(first.merge_top_k::<f32>(1, &options, &records.concat())?.indices, [1, 4]);
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    pub fn offer_top_k<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        options: &TopK,
    ) -> Result<Vec<u32>> {
        let logits = self.without_padding(logits.into());
        self.validate_for_top_k(options)?;
        refuse([
            ("starts", logits.ranges.starts.is_some()),
            ("lengths", logits.ranges.lengths.is_some()),
        ])?;
        check_for_top_k(&logits, options)?;
        top_k::offer(self, &logits, options)
    }

    /// The top-k of so many whole rows, from every shard's record in turn.
    pub fn merge_top_k<T: Element>(
        &self,
        rows: usize,
        options: &TopK,
        gathered: &[u32],
    ) -> Result<Ranked<T>> {
        self.validate_for_top_k(options)?;
        Shape::new(rows, 0).validate()?;
        top_k::merge(self, rows, options, gathered)
    }

    /// Its part in drawing a token from each row. Masks and requests are in the whole vocabulary's ids, and a
    /// request that is not greedy needs a seed.
    pub fn sampling<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        requests: &'a (impl AsRef<[Sampling]> + ?Sized),
        exchange: Exchange,
    ) -> Result<ShardSampling<'a, T>> {
        let call = self.call(logits.into(), requests.as_ref(), None, exchange)?;
        check_count(call.requests, call.batch().rows)?;
        Ok(ShardSampling(call))
    }

    /// The same for [`Picker::verify_drafts`](crate::Picker::verify_drafts).
    pub fn verifying<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        requests: &'a (impl AsRef<[Sampling]> + ?Sized),
        drafts: &'a [Draft<'a>],
        exchange: Exchange,
    ) -> Result<ShardSampling<'a, T>> {
        let call = self.call(logits.into(), requests.as_ref(), Some(drafts), exchange)?;
        validate_drafts(&call.batch(), call.requests, drafts)?;
        Ok(ShardSampling(call))
    }

    fn without_padding<'a, T>(&self, logits: Logits<'a, T>) -> Logits<'a, T> {
        Logits { shape: self.unpadded(logits.shape), ..logits }
    }

    fn call<'a, T: Element>(
        &self,
        logits: Logits<'a, T>,
        requests: &'a [Sampling],
        drafts: Option<&'a [Draft<'a>]>,
        exchange: Exchange,
    ) -> Result<Call<'a, T>> {
        let logits = self.without_padding(logits);
        check_requests_of(&logits, requests, self.vocabulary)?;
        let options = requests
            .iter()
            .fold(SamplerOptions::new(), SamplerOptions::with_stages_for)
            .masks(logits.masks.bits.is_some())
            .token_map(logits.maps.tokens.is_some())
            .draft_probs(drafts.into_iter().flatten().any(|draft| draft.probs.is_some()));
        let layout = Layout::new((*self, exchange), T::TYPE, logits.shape.columns, &options)?;
        for (number, request) in
            requests.iter().enumerate().filter(|(_, own)| own.ended().is_none())
        {
            if request.seed.is_random() && request.uses_noise() {
                let value = format!("missing in request {number}");
                return Err(Error::invalid(
                    "seed",
                    value,
                    "given, as the shards share their noise",
                ));
            }
            let least = Exchange::least_for(request, self.vocabulary, false);
            if exchange < least {
                return Err(Error::invalid(
                    "exchange",
                    exchange,
                    format!("{least} for request {number}"),
                ));
            }
        }
        Ok(Call::new(logits, requests, drafts, layout))
    }
}

impl<T: Element> ShardSampling<'_, T> {
    /// Its record, which is as long as every other shard's.
    pub fn offer(&self) -> Result<Vec<u32>> {
        self.0.offer(None)
    }

    /// With [`Exchange::Masses`], its second record, from every shard's first. The two are equally long.
    pub fn weigh(&self, gathered: &[u32]) -> Result<Vec<u32>> {
        self.0.layout.validate_weighing()?;
        self.0.offer(Some(gathered))
    }

    /// The draws of the whole rows, from every shard's last record. [Advance](Sampling::advance) each
    /// shard's requests by them.
    ///
    /// `kept` is `None` for a filtered row with no top-k of up to 256, unless the exchange has every logit.
    pub fn merge(&self, gathered: &[u32]) -> Result<Vec<Draw>> {
        match self.0.drafts {
            None => self.0.merge(gathered),
            Some(_) => {
                Err(Error::invalid("drafts", "passed", "left out, or merged by `merge_drafts`"))
            }
        }
    }

    /// The same for a call that verifies.
    pub fn merge_drafts(&self, gathered: &[u32]) -> Result<Vec<Verified>> {
        let missing = || Error::invalid("drafts", "missing", "passed to `Shard::verifying`");
        self.0.verify(gathered, self.0.drafts.ok_or_else(missing)?)
    }
}
