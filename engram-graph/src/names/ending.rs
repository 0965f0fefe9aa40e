//! A cheap test that rules out most engrams when a tier is scanned for a key.
//!
//! Folding a name, making its slug and dropping folders from its front all keep its last ASCII
//! letters and digits, apart from their case. A name can thus have a key only if both end alike.

use engram_model::Summary;

use super::tier::Tier;

/// The endings of one engram's names.
pub(super) struct Endings {
    path: Ending,
    permalink: Ending,
    title: Ending,
    /// Aliases are rare, so an engram that has any is always looked at.
    has_aliases: bool,
}

impl Endings {
    pub(super) fn of(summary: &Summary) -> Self {
        Self {
            path: Ending::of(summary.bare_path()),
            permalink: Ending::of(&summary.permalink),
            title: Ending::of(&summary.title),
            has_aliases: !summary.aliases.is_empty(),
        }
    }

    /// Returns whether the engram might have a key with this ending in `tier`.
    pub(super) fn allow(&self, tier: Tier, key: Ending) -> bool {
        match tier {
            Tier::Path | Tier::Stem | Tier::Suffix => self.path.agrees_with(key),
            Tier::Permalink => self.permalink.agrees_with(key),
            Tier::Title => self.title.agrees_with(key),
            Tier::Alias => self.has_aliases,
            Tier::Id | Tier::Route | Tier::Parent => true,
            Tier::Slug => {
                self.has_aliases
                    || self.path.agrees_with(key)
                    || self.permalink.agrees_with(key)
                    || self.title.agrees_with(key)
            }
        }
    }
}

/// The last four ASCII letters and digits of a name in lower case, the last in the lowest byte.
#[derive(Clone, Copy)]
pub(super) struct Ending {
    bytes: u32,
    /// Masks the bytes that are known. Fewer than four are known if the name is short, or if a
    /// character beyond ASCII comes first, since folding may change that and what precedes it.
    known: u32,
}

impl Ending {
    pub(super) fn of(name: &str) -> Self {
        let mut ending = Self { bytes: 0, known: 0 };
        let mut shift = 0;
        for byte in name.bytes().rev() {
            if shift == u32::BITS || !byte.is_ascii() {
                break;
            }
            if byte.is_ascii_alphanumeric() {
                ending.bytes |= u32::from(byte.to_ascii_lowercase()) << shift;
                ending.known |= u32::from(u8::MAX) << shift;
                shift += u8::BITS;
            }
        }
        ending
    }

    fn agrees_with(self, other: Self) -> bool {
        (self.bytes ^ other.bytes) & self.known & other.known == 0
    }
}
