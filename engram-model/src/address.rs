use std::fmt;

use serde::{Serialize, Serializer};

/// Where an engram lives: `engram://<domain>/<permalink>`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    domain: String,
    permalink: String,
}

pub(crate) const SCHEMES: [&str; 2] = ["engram://", "crystalline://"];

impl Address {
    /// The address of `permalink` in `domain`.
    pub fn new(domain: impl Into<String>, permalink: impl Into<String>) -> Self {
        Self {
            domain: domain.into(),
            permalink: permalink.into(),
        }
    }

    /// Reads an `engram://` or `crystalline://` address; any other text gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let (domain, permalink) = strip_scheme(text.trim())?.split_once('/')?;
        (!domain.is_empty() && !permalink.is_empty()).then(|| Self::new(domain, permalink))
    }

    /// The domain's name.
    pub fn domain(&self) -> &str {
        &self.domain
    }

    /// The engram's name within its domain.
    pub fn permalink(&self) -> &str {
        &self.permalink
    }
}

fn strip_scheme(text: &str) -> Option<&str> {
    SCHEMES.iter().find_map(|scheme| {
        text.get(..scheme.len())?
            .eq_ignore_ascii_case(scheme)
            .then(|| &text[scheme.len()..])
    })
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
