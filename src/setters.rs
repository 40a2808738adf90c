//! Builder methods that only set the field of their name.

/// A field that is an `Option` gets `Some`, but not from a `const fn`.
macro_rules! setters {
    ($($(#[$doc:meta])* pub fn $field:ident($value:ident: $Value:ty);)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $field(self, $value: $Value) -> Self { Self { $field: $value.into(), ..self } }
    )*};
    ($($(#[$doc:meta])* pub const fn $field:ident($value:ident: $Value:ty);)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub const fn $field(self, $value: $Value) -> Self { Self { $field: $value, ..self } }
    )*};
}
