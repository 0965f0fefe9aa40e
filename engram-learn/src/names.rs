//! Short ids, and the names of enum variants.

use std::fmt::Debug;

use engram_model::Checksum;

/// The number of hex digits in an id.
const ID_LENGTH: usize = 10;

/// Returns a short, stable id for whatever `parts` identify.
pub fn short_id(parts: &[&str]) -> String {
    Checksum::of(parts.join("\0")).to_string()[..ID_LENGTH].to_owned()
}

/// Returns the name of an enum variant in lower case, as people read and type it.
pub(crate) fn variant_name(variant: impl Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

/// Returns the one of `variants` whose name is `text`, in any letter case.
pub(crate) fn parse_variant<T: Copy + Debug>(variants: &[T], text: &str) -> Option<T> {
    variants
        .iter()
        .copied()
        .find(|variant| variant_name(variant).eq_ignore_ascii_case(text.trim()))
}
