//! The short way: open a device, pass a slice, get a `Vec`.

mod checks;
pub(crate) mod devices;
pub(crate) mod explain;
pub(crate) mod head;
pub(crate) mod markov;
mod on_gpu;
mod open;
mod router;
pub(crate) mod shard;

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use self::checks::{
    check_for_sampling, check_for_scoring, check_for_top_k, check_requests, seeded,
};
use self::on_gpu::OnGpu;
use self::router::{Kind, Router};
use crate::logits::RawLogits;
use crate::ops::{top_k::unless_none, verify::validate_drafts};
use crate::wait::{Task, block_on};
use crate::{AttentionInputs, Draft, Scores, Scoring, Verified, cpu};
use crate::{DeviceInfo, Draw, Element, Logits, Ranked, Result, Sampling, TopK};

/// Runs the operations on logits in host memory. Threads may share it.
///
/// On a GPU each call copies its logits there, which takes longer than the operation. An engine
/// whose logits are already on the device uses the `wgpu31`, `wgpu30`, `vulkan` or `hip` module instead.
#[derive(Clone, Debug)]
pub struct Picker {
    device: DeviceInfo,
    /// `None` on the CPU.
    gpu: Option<Arc<dyn OnGpu>>,
    /// Only where it is free to use the CPU too.
    router: Option<Arc<Router>>,
}

// A trait object hides these. A panic leaves nothing half changed, as each call has its own buffers.
impl UnwindSafe for Picker {}
impl RefUnwindSafe for Picker {}
impl UnwindSafe for head::Head {}
impl RefUnwindSafe for head::Head {}
impl UnwindSafe for markov::Markov {}
impl RefUnwindSafe for markov::Markov {}

impl Picker {
    /// The best entries of each row.
    ///
    /// ```
    /// use wavepick::{Picker, TopK};
    ///
    /// let best = Picker::auto().top_k(&[0.5, 3.0, -1.0, 2.0_f32], &TopK::new(2).values(true))?;
    /// assert_eq!((best.indices, best.values), (vec![1, 3], vec![3.0, 2.0]));
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    pub fn top_k<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        options: &TopK,
    ) -> Result<Ranked<T>> {
        block_on(self.top_k_async(logits, options))
    }

    /// The index of each row's largest value, or `None` for an empty row.
    ///
    /// ```
    /// let best = wavepick::Picker::auto().argmax(&[0.5, 3.0, f32::NAN, 3.0])?;
    /// assert_eq!(best, [Some(1)]);
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    pub fn argmax<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
    ) -> Result<Vec<Option<u32>>> {
        block_on(self.argmax_async(logits))
    }

    /// A step of decoding: draws a token from each row, and [advances](Sampling::advance) its
    /// request. `requests` has one entry for each row. For one row, it can be the request itself.
    ///
    /// ```
    /// use wavepick::{Picker, Sampling};
    ///
    /// let (picker, mut request) = (Picker::auto(), Sampling::new().top_k(2).history(&[0]));
    /// for _ in 0..3 {
    ///     let draw = &picker.step(&[0.5, 3.0, -1.0, 2.0_f32], &mut request)?[0];
    ///     assert!(matches!(draw.token, Some(1 | 3)));
    /// }
    /// assert_eq!(request.progress().generated, 3);
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    pub fn step<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        requests: &mut (impl AsMut<[Sampling]> + ?Sized),
    ) -> Result<Vec<Draw>> {
        block_on(self.step_async(logits, requests))
    }

    /// Draws as [`step`](Self::step) does, and leaves the requests where they are. So one that has a
    /// seed draws with the same noise until it is advanced.
    ///
    /// ```
    /// use wavepick::{Picker, Sampling};
    ///
    /// let request = Sampling::new().temperature(0.8).top_k(2).seed(7);
    /// let draw = &Picker::auto().sample(&[0.5, 3.0, -1.0, 2.0_f32], &request)?[0];
    /// assert!(matches!(draw.token, Some(1 | 3)));
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    pub fn sample<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        requests: &(impl AsRef<[Sampling]> + ?Sized),
    ) -> Result<Vec<Draw>> {
        block_on(self.sample_async(logits, requests))
    }

    /// Verifies a draft for each request, and gives the tokens that plain decoding would.
    ///
    /// The logits hold each request's rows in turn: one for each token of its draft, and one more.
    /// A draft has at most 255 tokens.
    ///
    /// ```
    /// use wavepick::{Logits, Picker, Sampling, Shape};
    ///
    /// let rows = [[0.0, 9.0, 0.0], [0.0, 0.0, 9.0], [9.0, 0.0, 0.0_f32]];
    /// let logits = Logits::new(rows.as_flattened(), Shape::new(3, 3));
    /// let mut requests = [Sampling::new().temperature(0.5)];
    /// let verified = &Picker::cpu().verify(logits, &requests, &[&[1, 0]])?[0];
    /// assert_eq!((verified.accepted, verified.draws[1].token), (1, Some(2)));
    /// verified.draws.iter().for_each(|draw| requests[0].advance(draw));
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    pub fn verify<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        requests: &(impl AsRef<[Sampling]> + ?Sized),
        drafts: &[&[u32]],
    ) -> Result<Vec<Verified>> {
        block_on(self.verify_async(logits, requests, drafts))
    }

    /// [`verify`](Self::verify), for drafts that may be trees, or have [probabilities](Draft::probs).
    ///
    /// ```
    /// use wavepick::{Draft, Logits, NONE, Picker, Sampling, Shape};
    ///
    /// // The text goes on with 0 or with 1, and 1 is followed by 2.
    /// let tree = Draft::new(&[0, 1, 2]).parents(&[NONE, NONE, 1]);
    /// let rows = [[0.0, 9.0, 0.0], [0.0; 3], [0.0, 0.0, 9.0], [9.0, 0.0, 0.0_f32]];
    /// let logits = Logits::new(rows.as_flattened(), Shape::new(4, 3));
    /// let request = Sampling::new().temperature(0.5);
    /// let verified = &Picker::cpu().verify_drafts(logits, &request, &[tree])?[0];
    /// assert_eq!((&verified.path[..], verified.draws[2].token), (&[1, 2][..], Some(0)));
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    pub fn verify_drafts<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        requests: &(impl AsRef<[Sampling]> + ?Sized),
        drafts: &[Draft<'_>],
    ) -> Result<Vec<Verified>> {
        block_on(self.verify_drafts_async(logits, requests, drafts))
    }

    /// The log-probability and the rank of each of some tokens, as a prompt's log-probabilities and
    /// evaluation need. `ids` has the tokens of each row in turn.
    ///
    /// ```
    /// use wavepick::{Picker, Scoring};
    ///
    /// let scores = Picker::auto().score(&[0.0, 2.0, 2.0_f32], &[2, 0], &Scoring::new(2))?;
    /// assert_eq!(scores.ranks, [2, 3]);
    /// assert!((scores.log_probs[0] - scores.log_probs[1] - 2.0).abs() < 1e-4);
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    pub fn score<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        ids: &[u32],
        options: &Scoring,
    ) -> Result<Scores> {
        block_on(self.score_async(logits, ids, options))
    }

    /// Non-causal attention of each query to the rows of a ring. The output has the queries' shape.
    ///
    /// ```
    /// use wavepick::{AttentionInputs, AttentionShape, Picker};
    ///
    /// let kv = [[4.0; 4], [9.0; 4], [2.0; 4]];
    /// let (query, no_sink) = ([0.0; 4], [f32::NEG_INFINITY]);
    /// let inputs = AttentionInputs::new(AttentionShape::new(1, 1, 4, 3), &query, kv.as_flattened(), &no_sink);
    /// // The last row and the first, with equal scores.
    /// let output = Picker::auto().attention(&inputs.ring(2, 2))?;
    /// assert!(output.iter().all(|value| (value - 3.0).abs() < 1e-5));
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    pub fn attention(&self, inputs: &AttentionInputs<'_>) -> Result<Vec<f32>> {
        block_on(self.attention_async(inputs))
    }

    /// [`attention`](Self::attention), without blocking while a GPU works. The CPU works when polled.
    pub async fn attention_async(&self, inputs: &AttentionInputs<'_>) -> Result<Vec<f32>> {
        inputs.validate()?;
        let Some(gpu) = &self.gpu else { return cpu::attention(inputs) };
        gpu.attention(inputs).await
    }

    /// [`top_k`](Self::top_k), without blocking while a GPU works. The CPU works when polled.
    pub async fn top_k_async<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        options: &TopK,
    ) -> Result<Ranked<T>> {
        let logits = logits.into();
        check_for_top_k(&logits, options)?;
        let (logits, raw) = (&logits, &logits.raw());
        let on_cpu = || cpu::top_k(logits, options);
        self.route(Kind::top_k(options), raw, on_cpu, |gpu| {
            Box::pin(async { gpu.top_k(raw, options).await?.completed(logits, options) })
        })
        .await
    }

    /// [`argmax`](Self::argmax), without blocking while a GPU works. The CPU works when polled.
    pub async fn argmax_async<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
    ) -> Result<Vec<Option<u32>>> {
        let logits = logits.into();
        let best =
            self.top_k_async(logits, &TopK::new(1).paged(logits.page_table.is_some())).await?;
        Ok(best.indices.into_iter().map(unless_none).collect())
    }

    /// [`step`](Self::step), without blocking while a GPU works. The CPU works when polled.
    pub async fn step_async<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        requests: &mut (impl AsMut<[Sampling]> + ?Sized),
    ) -> Result<Vec<Draw>> {
        let requests = requests.as_mut();
        let draws = self.sample_async(logits, requests).await?;
        requests.iter_mut().zip(&draws).for_each(|(request, draw)| request.advance(draw));
        Ok(draws)
    }

    /// [`sample`](Self::sample), without blocking while a GPU works. The CPU works when polled.
    pub async fn sample_async<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        requests: &(impl AsRef<[Sampling]> + ?Sized),
    ) -> Result<Vec<Draw>> {
        let (logits, requests) = (logits.into(), requests.as_ref());
        check_for_sampling(&logits, requests)?;
        let (requests, raw) = (&seeded(requests)?, &logits.raw());
        let (kind, on_cpu) = (Kind::sample(requests, false), || cpu::sample(&logits, requests));
        self.route(kind, raw, on_cpu, |gpu| gpu.sample(raw, requests)).await
    }

    /// [`verify`](Self::verify), without blocking while a GPU works. The CPU works when polled.
    pub async fn verify_async<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        requests: &(impl AsRef<[Sampling]> + ?Sized),
        drafts: &[&[u32]],
    ) -> Result<Vec<Verified>> {
        let chains = Vec::from_iter(drafts.iter().map(|tokens| Draft::new(tokens)));
        self.verify_drafts_async(logits, requests, &chains).await
    }

    /// [`verify_drafts`](Self::verify_drafts), without blocking while a GPU works. The CPU works when polled.
    pub async fn verify_drafts_async<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        requests: &(impl AsRef<[Sampling]> + ?Sized),
        drafts: &[Draft<'_>],
    ) -> Result<Vec<Verified>> {
        let (logits, requests) = (logits.into(), requests.as_ref());
        check_requests(&logits, requests)?;
        validate_drafts(&logits.batch(), requests, drafts)?;
        let (requests, raw) = (&seeded(requests)?, &logits.raw());
        let (kind, on_cpu) =
            (Kind::sample(requests, true), || cpu::verify(&logits, requests, drafts));
        self.route(kind, raw, on_cpu, |gpu| gpu.verify(raw, requests, drafts)).await
    }

    /// [`score`](Self::score), without blocking while a GPU works. The CPU works when polled.
    pub async fn score_async<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        ids: &[u32],
        options: &Scoring,
    ) -> Result<Scores> {
        let logits = logits.into();
        check_for_scoring(&logits, ids, options)?;
        let (kind, raw) = (Kind::Score { transforms: options.transforms() }, &logits.raw());
        let on_cpu = || cpu::score(&logits, ids, options);
        self.route(kind, raw, on_cpu, |gpu| gpu.score(raw, ids, options)).await
    }

    async fn route<'a, T>(
        &'a self,
        kind: Kind,
        logits: &RawLogits<'_>,
        on_cpu: impl FnOnce() -> Result<T>,
        on_gpu: impl FnOnce(&'a dyn OnGpu) -> Task<'a, T>,
    ) -> Result<T> {
        let Some(gpu) = self.gpu.as_deref() else { return on_cpu() };
        let Some(router) = &self.router else { return on_gpu(gpu).await };
        let (element, shape) = (logits.element, logits.maps.batch(&logits.shape));
        let bytes = shape.rows.saturating_mul(shape.columns).saturating_mul(element.bytes());
        router.run(kind, bytes, on_cpu, || on_gpu(gpu)).await
    }
}
