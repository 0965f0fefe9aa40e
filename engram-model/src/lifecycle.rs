use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Date, Period};

/// An engram's `status`: free text, in lower case. Absent and `current` both read as `stable`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Status(String);

/// What a [`Status`] means for trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// To be relied on. Any unknown status is live.
    Live,
    /// `draft`, `proposed` or `idea`.
    Tentative,
    /// `deprecated`, `superseded`, `archived` or `legacy`.
    Retired,
}

impl Status {
    /// The statuses that retire an engram.
    pub const RETIRED: &[&str] = &["deprecated", "superseded", "archived", "legacy"];
    /// The statuses of an engram that is not settled yet.
    pub const TENTATIVE: &[&str] = &["draft", "proposed", "idea"];

    /// Reads a status as written.
    pub fn new(text: &str) -> Self {
        let text = text.trim().to_lowercase();
        Self(if text.is_empty() || text == "current" {
            "stable".into()
        } else {
            text
        })
    }

    /// The status as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Live, tentative or retired.
    pub fn standing(&self) -> Standing {
        match self.as_str() {
            word if Self::RETIRED.contains(&word) => Standing::Retired,
            word if Self::TENTATIVE.contains(&word) => Standing::Tentative,
            _ => Standing::Live,
        }
    }

    /// Whether the status retires the engram.
    pub fn is_retired(&self) -> bool {
        self.standing() == Standing::Retired
    }

    /// Whether the status says that there is a successor.
    pub fn is_superseded(&self) -> bool {
        self.0 == "superseded"
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The first and last day on which an engram held. An absent bound is open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    /// The first day.
    pub valid_from: Option<Date>,
    /// The last day.
    pub valid_to: Option<Date>,
}

impl Window {
    /// Whether any day of `period` lies inside.
    pub fn covers(self, period: impl Into<Period>) -> bool {
        let period = period.into();
        self.valid_from.is_none_or(|from| from <= period.last())
            && self.valid_to.is_none_or(|to| to >= period.first())
    }

    /// Whether some day lies inside both.
    pub fn overlaps(self, other: Self) -> bool {
        let ends_first = |a: Self, b: Self| {
            Self {
                valid_from: b.valid_from,
                ..a
            }
            .is_inverted()
        };
        !ends_first(self, other) && !ends_first(other, self)
    }

    /// Whether it ends before it begins.
    pub fn is_inverted(self) -> bool {
        matches!((self.valid_from, self.valid_to), (Some(from), Some(to)) if to < from)
    }
}
