//! How far an engram is to be trusted, and when it held.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::date::{Date, Period};

/// An engram's `status`: free text, in lower case. Absent and `current` both read as `stable`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Status(String);

/// What a [`Status`] means for trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// The engram is to be relied on. Any unknown status is live.
    Live,
    /// The status is `draft`, `proposed` or `idea`.
    Tentative,
    /// The status is `deprecated`, `superseded`, `archived` or `legacy`.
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
        if text.is_empty() || text == "current" {
            return Self("stable".into());
        }
        Self(text)
    }

    /// Returns the status as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns what the status means for trust.
    pub fn standing(&self) -> Standing {
        match self.as_str() {
            word if Self::RETIRED.contains(&word) => Standing::Retired,
            word if Self::TENTATIVE.contains(&word) => Standing::Tentative,
            _ => Standing::Live,
        }
    }

    /// Returns whether the status retires the engram.
    pub fn is_retired(&self) -> bool {
        self.standing() == Standing::Retired
    }

    /// Returns whether the status says that there is a successor.
    pub fn is_superseded(&self) -> bool {
        self.as_str() == "superseded"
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
    /// Returns whether any day of `period` lies inside the window.
    pub fn covers(self, period: impl Into<Period>) -> bool {
        let period = period.into();
        self.valid_from.is_none_or(|from| from <= period.last())
            && self.valid_to.is_none_or(|to| to >= period.first())
    }

    /// Returns whether some day lies inside both windows.
    pub fn overlaps(self, other: Self) -> bool {
        !self.ends_before(other.valid_from) && !other.ends_before(self.valid_from)
    }

    /// Returns whether the window ends before it begins.
    pub fn is_inverted(self) -> bool {
        self.ends_before(self.valid_from)
    }

    fn ends_before(self, start: Option<Date>) -> bool {
        match (self.valid_to, start) {
            (Some(last_day), Some(start)) => last_day < start,
            _ => false,
        }
    }
}
