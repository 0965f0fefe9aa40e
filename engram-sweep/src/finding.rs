//! What a sweep reports.

use engram_model::{Address, Level};
use serde::Serialize;

use crate::{edit::Fix, rule::Family};

/// The result of a sweep.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The findings, the most pressing first.
    pub findings: Vec<Finding>,
    /// What rules that show only their worst findings left out.
    pub omitted: Vec<Omitted>,
    /// How many findings an `evolve_ack` silenced.
    pub acknowledged: usize,
    /// How many engrams were swept.
    pub engrams: usize,
}

/// One thing that the knowledge needs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's name.
    pub rule: &'static str,
    /// The rule's family.
    pub family: Family,
    /// Whether code can fix it.
    pub class: Class,
    /// How pressing it is, from the rule, the engram's salience and its inbound links.
    pub priority: u32,
    /// The level that the domain gives the rule.
    pub level: Level,
    /// The engram's address.
    pub address: Address,
    /// The engram's file, relative to the domain.
    pub path: String,
    /// The line, from 1.
    pub line: usize,
    /// What was seen.
    pub evidence: String,
    /// The one thing to do about it.
    pub action: String,
    /// Stands for the evidence in an `evolve_ack`.
    pub scope: String,
    /// How many cases with one cause it stands for. A sweep that names its rule lists each.
    pub count: usize,
    /// Whether its file is no engram, so that the manifest holds its acknowledgement.
    #[serde(skip)]
    #[doc(hidden)]
    pub is_acknowledged_in_manifest: bool,
    #[serde(skip)]
    pub(crate) fixes: Vec<Fix>,
}

/// Who can settle a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Class {
    /// The fix only finishes what the files already declare.
    Mechanical,
    /// The fix would change a claim, so it is a person's to make.
    Judgment,
}

/// Findings that were counted and not listed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Omitted {
    /// The rule.
    pub rule: &'static str,
    /// The domain.
    pub domain: String,
    /// How many findings were left out.
    pub count: usize,
}
