//! The address by which an engram is named from any domain.

use std::fmt;

use serde::{Serialize, Serializer};

/// Where an engram lives: `engram://<domain>/<permalink>`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    domain: String,
    permalink: String,
}

/// The schemes that are read. Only the first is written.
pub(crate) const SCHEMES: [&str; 2] = ["engram://", "crystalline://"];

impl Address {
    /// Returns the address of `permalink` in `domain`.
    pub fn new(domain: impl Into<String>, permalink: impl Into<String>) -> Self {
        Self {
            domain: domain.into(),
            permalink: permalink.into(),
        }
    }

    /// Reads an `engram://` or `crystalline://` address; any other text gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let (domain, permalink) = strip_scheme(text.trim())?.split_once('/')?;
        if domain.is_empty() || permalink.is_empty() {
            return None;
        }
        Some(Self::new(domain, permalink))
    }

    /// Returns the domain's name.
    pub fn domain(&self) -> &str {
        &self.domain
    }

    /// Returns the engram's name within its domain.
    pub fn permalink(&self) -> &str {
        &self.permalink
    }
}

fn strip_scheme(text: &str) -> Option<&str> {
    for scheme in SCHEMES {
        if let Some((start, rest)) = text.split_at_checked(scheme.len())
            && start.eq_ignore_ascii_case(scheme)
        {
            return Some(rest);
        }
    }
    None
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "engram://{}/{}", self.domain, self.permalink)
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
