//! The results of recent sweeps, kept so that paging through a long queue sweeps only once.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use engram_index::Vectors;
use engram_model::Checksum;
use engram_sweep::Report;

use crate::sync::lock;

/// How many results are kept. One visit to the maintenance page takes two for each domain.
const MAX_KEPT_SWEEPS: usize = 16;

/// What one sweep found.
pub(crate) struct Swept {
    pub(crate) report: Report,
    pub(crate) notices: Vec<String>,
    /// Whether every rule ran to its end.
    pub(crate) is_complete: bool,
    pub(crate) lookups: Lookups,
}

/// Whether anything was at each domain and path that a sweep asked about. Such a path may lie in an
/// ignored folder, which no watcher reports on.
pub(crate) type Lookups = HashMap<(String, String), bool>;

/// Everything on which the result of a sweep depends.
pub(crate) struct SweepInputs {
    /// The rules and the day, and which domains were read and reported on.
    pub(crate) request: String,
    /// The version of each domain's folder, and the length of each ledger that was read.
    pub(crate) versions: Vec<u64>,
    /// The stamp of each checkout whose code the domains describe.
    pub(crate) heads: Vec<Checksum>,
    pub(crate) vectors: Vec<Arc<Vectors>>,
}

/// The latest result for each of a few requests.
#[derive(Default)]
pub(crate) struct Sweeps(Mutex<Vec<(SweepInputs, Arc<Swept>)>>);

impl Swept {
    /// Whether `exists` still answers each lookup as it was answered for this sweep.
    pub(crate) fn lookups_agree(&self, exists: impl Fn(&str, &str) -> bool) -> bool {
        let mut lookups = self.lookups.iter();
        lookups.all(|((domain, path), existed)| exists(domain, path) == *existed)
    }
}

impl Sweeps {
    pub(crate) fn get(&self, inputs: &SweepInputs) -> Option<Arc<Swept>> {
        let sweeps = lock(&self.0);
        let (_, swept) = sweeps.iter().find(|(kept, _)| kept.equals(inputs))?;
        Some(Arc::clone(swept))
    }

    pub(crate) fn keep(&self, inputs: SweepInputs, swept: &Arc<Swept>) {
        let mut sweeps = lock(&self.0);
        sweeps.retain(|(kept, _)| kept.request != inputs.request);
        sweeps.truncate(MAX_KEPT_SWEEPS - 1);
        sweeps.insert(0, (inputs, Arc::clone(swept)));
    }
}

impl SweepInputs {
    fn equals(&self, other: &Self) -> bool {
        let mut vectors = self.vectors.iter().zip(&other.vectors);
        self.request == other.request
            && self.versions == other.versions
            && self.heads == other.heads
            && vectors.all(|(ours, theirs)| are_same(ours, theirs))
    }
}

/// A store gives the same `Arc` for as long as its file is unchanged, and a new one if it has none.
fn are_same(first: &Arc<Vectors>, second: &Arc<Vectors>) -> bool {
    Arc::ptr_eq(first, second) || (first.dimensions() == 0 && second.dimensions() == 0)
}
