//! What a rule is. The rules themselves are in `rules`.

use std::fmt;

use engram_model::{Level, Manifest, text::slug};
use serde::Serialize;

use crate::{context::Context, flag::Flag};

/// One kind of decay that the sweep looks for.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Rule {
    /// Its name, as in `--rule` and in a manifest's `rules`.
    pub name: &'static str,
    /// Its family.
    pub family: Family,
    /// When it fires, in one line.
    pub summary: &'static str,
    /// Why that matters, what it leaves alone, and what to do.
    pub explanation: &'static str,
    /// Its level in a domain that sets none.
    pub default_level: Level,
    /// Whether some of its findings are mechanical.
    pub can_fix: bool,
    /// The least priority of its findings.
    #[serde(skip)]
    pub(crate) weight: u32,
    /// Lists only this many findings a domain, and counts the rest.
    #[serde(skip)]
    pub(crate) max_listed: Option<usize>,
    #[serde(skip)]
    pub(crate) check: fn(&Context<'_>) -> Vec<Flag>,
}

/// A group of rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Family {
    /// What time has done.
    Temporal,
    /// Links, size and form.
    Structural,
    /// The same thing twice.
    Redundancy,
    /// What only a model can see.
    Meaning,
    /// What feedback and reviews have shown.
    Usage,
}

/// The values that a rule has unless it sets its own.
pub(crate) const DEFAULTS: Rule = Rule {
    name: "",
    family: Family::Structural,
    summary: "",
    explanation: "",
    default_level: Level::Warning,
    can_fix: false,
    weight: 0,
    max_listed: None,
    check: |_| Vec::new(),
};

impl Rule {
    /// Returns the rule's level in the domain of `manifest`.
    pub fn level(&self, manifest: &Manifest) -> Level {
        manifest.level(self.name).unwrap_or(self.default_level)
    }
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] = &[
        Self::Temporal,
        Self::Structural,
        Self::Redundancy,
        Self::Meaning,
        Self::Usage,
    ];

    /// Returns the family with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|family| family.to_string() == slug(name))
    }
}

impl fmt::Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}
