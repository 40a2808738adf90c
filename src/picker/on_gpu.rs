//! The operations on host memory, whichever GPU backend runs them.

use std::fmt::Debug;

use crate::logits::RawLogits;
use crate::wait::Task;
use crate::{
    AttentionInputs, Draft, Draw, ElementType, Products, Ranked, Result, Sampling, Scores, Scoring,
    TopK, Verified, WeightShape,
};

/// Every input has been validated.
pub(super) trait OnGpu: Debug + Send + Sync {
    /// With no values.
    fn top_k<'a>(&'a self, _: &'a RawLogits, _: &'a TopK) -> Task<'a, Ranked<f32>>;
    fn sample<'a>(&'a self, _: &'a RawLogits, _: &'a [Sampling]) -> Task<'a, Vec<Draw>>;
    fn verify<'a>(
        &'a self,
        _: &'a RawLogits,
        _: &'a [Sampling],
        drafts: &'a [Draft],
    ) -> Task<'a, Vec<Verified>>;
    fn score<'a>(&'a self, _: &'a RawLogits, ids: &'a [u32], _: &'a Scoring) -> Task<'a, Scores>;
    fn attention<'a>(&'a self, _: &'a AttentionInputs) -> Task<'a, Vec<f32>>;
    fn load_head(&self, _: WeightShape, weights: &[u8], _: Products) -> Result<Box<dyn HeadOnGpu>>;
    fn load_markov(&self, _: WeightShape, w1: &[u8], w2: &[u8]) -> Result<Box<dyn MarkovOnGpu>>;
}

pub(super) trait HeadOnGpu: Send + Sync {
    fn logits<'a>(&'a self, hidden: &'a [u8], _: ElementType) -> Task<'a, Vec<f32>>;
    fn products(&self) -> Products;
}

pub(super) trait MarkovOnGpu: Send + Sync {
    fn draft<'a>(
        &'a self,
        _: &'a RawLogits,
        first_token: u32,
        noise: Option<&'a Sampling>,
    ) -> Task<'a, Vec<u32>>;
}

#[cfg(has_gpu)]
mod for_every_backend {
    use super::*;
    use crate::dispatch::host::{self, LoadedHead, LoadedMarkov};
    use crate::dispatch::{Context, Gpu};

    impl<G: Gpu> OnGpu for Context<G> {
        fn top_k<'a>(&'a self, rows: &'a RawLogits, k: &'a TopK) -> Task<'a, Ranked<f32>> {
            Box::pin(host::top_k(self, rows, k))
        }

        fn sample<'a>(
            &'a self,
            rows: &'a RawLogits,
            requests: &'a [Sampling],
        ) -> Task<'a, Vec<Draw>> {
            Box::pin(host::sample(self, rows, requests))
        }

        fn verify<'a>(
            &'a self,
            rows: &'a RawLogits,
            requests: &'a [Sampling],
            drafts: &'a [Draft],
        ) -> Task<'a, Vec<Verified>> {
            Box::pin(host::verify(self, rows, requests, drafts))
        }

        fn score<'a>(
            &'a self,
            rows: &'a RawLogits,
            ids: &'a [u32],
            how: &'a Scoring,
        ) -> Task<'a, Scores> {
            Box::pin(host::score(self, rows, ids, how))
        }

        fn attention<'a>(&'a self, inputs: &'a AttentionInputs) -> Task<'a, Vec<f32>> {
            Box::pin(host::attention(self, inputs))
        }

        fn load_head(
            &self,
            shape: WeightShape,
            weights: &[u8],
            products: Products,
        ) -> Result<Box<dyn HeadOnGpu>> {
            Ok(Box::new(LoadedHead::new(self, shape, weights, products)?))
        }

        fn load_markov(
            &self,
            shape: WeightShape,
            w1: &[u8],
            w2: &[u8],
        ) -> Result<Box<dyn MarkovOnGpu>> {
            Ok(Box::new(LoadedMarkov::new(self, shape, w1, w2)?))
        }
    }

    impl<G: Gpu> HeadOnGpu for LoadedHead<G> {
        fn logits<'a>(&'a self, hidden: &'a [u8], element: ElementType) -> Task<'a, Vec<f32>> {
            Box::pin(self.logits(hidden, element))
        }

        fn products(&self) -> Products {
            self.products
        }
    }

    impl<G: Gpu> MarkovOnGpu for LoadedMarkov<G> {
        fn draft<'a>(
            &'a self,
            rows: &'a RawLogits,
            first: u32,
            noise: Option<&'a Sampling>,
        ) -> Task<'a, Vec<u32>> {
            Box::pin(self.draft(rows, first, noise))
        }
    }
}
