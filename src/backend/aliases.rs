//! The names of [`crate::dispatch`], over one backend's types.

macro_rules! aliases {
    ($Gpu:ty, $Slice:ty) => {
        aliases!(@owned $Gpu: Context Slots PreparedTopK PreparedSampler PreparedScoring PreparedHead PreparedMarkov PreparedAttention);
        aliases!(@borrowed $Slice: TopKBuffers SamplerBuffers ScoreBuffers HeadBuffers MarkovBuffers<Token> AttentionBuffers<Ring>);
    };
    (@owned $Gpu:ty: $($name:ident)*) => {$(
        #[doc = concat!("A [`", stringify!($name), "`](crate::dispatch::", stringify!($name), ") on this backend.")]
        pub type $name = crate::dispatch::$name<$Gpu>;
    )*};
    (@borrowed $Slice:ty: $($name:ident $(<$Value:ident>)?)*) => {$(
        #[doc = concat!("[`", stringify!($name), "`](crate::dispatch::", stringify!($name), ") of this backend.")]
        pub type $name<'a $(, $Value = $Slice)?> = crate::dispatch::$name<$Slice $(, $Value)?>;
    )*};
}
