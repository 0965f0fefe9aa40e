//! The rights that an account can have in a domain.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// What an account may do in a domain. Each right includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Right {
    /// Read reflections and comment on them.
    Comment,
    /// Read the engrams.
    Read,
    /// Change engrams and sections, and start an evolve or learn run.
    Write,
    /// Change the pact, work the reflect queue, start a reflect run, and decide on rules.
    Curate,
    /// Give and take rights, and clear the canary.
    Admin,
}

impl Right {
    /// Every right, from the least to the greatest.
    pub(crate) const ALL: [Self; 5] = [
        Self::Comment,
        Self::Read,
        Self::Write,
        Self::Curate,
        Self::Admin,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Comment => "comment",
            Self::Read => "read",
            Self::Write => "write",
            Self::Curate => "curate",
            Self::Admin => "admin",
        }
    }
}

impl fmt::Display for Right {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Right {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|right| right.name().eq_ignore_ascii_case(text.trim()))
            .ok_or("the rights are comment, read, write, curate and admin")
    }
}
