//! Which picture of its domains a caller reads from, and when it looks at the files again.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use engram_graph::Graph;
use engram_index::IndexError;
use engram_model::Engram;

use super::{Caller, Pins};
use crate::{
    Error,
    domain::{Domain, Freshness, Indexed},
    sync::lock,
    view::{Member, View},
};

impl Caller {
    /// Returns a caller whose reads all come from one picture of each domain.
    pub(crate) fn pinned(&self) -> Self {
        let mut caller = self.clone();
        caller.pins.get_or_insert_default();
        caller
    }

    /// Returns a caller that looks at the files again for each read.
    pub(crate) fn unpinned(&self) -> Self {
        Self {
            pins: None,
            ..self.clone()
        }
    }

    /// Returns a caller for the reads that follow a write or a sweep's listing, which have just
    /// scanned the folders.
    pub(crate) fn after_scan(&self) -> Self {
        Self {
            pins: Some(Arc::default()),
            freshness: Freshness::LastScan,
            ..self.clone()
        }
    }

    /// Returns a caller whose listings, indexes and vectors leave memory when it is dropped. A
    /// watching memory holds those in any case, so there the caller shares them.
    pub(crate) fn transient(&self) -> Self {
        if self.shared.watcher.is_some() {
            return self.clone();
        }
        let equipment = self.unwatched_equipment();
        let reopen = |domain: &Arc<Domain>| Arc::new(domain.reopened(equipment));
        Self {
            domains: self.domains.iter().map(reopen).collect(),
            views: Arc::default(),
            ..self.unpinned()
        }
    }

    /// Has the next read look at the files again, so that a pinned caller sees its own write.
    pub(crate) fn release_pins(&self) {
        if let Some(pins) = &self.pins {
            lock(pins).clear();
        }
    }

    /// Runs `work` on a view of the named domains, or of all. An index that turns out to be damaged
    /// is rebuilt, and `work` then runs once more. A panic with another cause becomes an error.
    pub(crate) fn with_view<T>(
        &self,
        names: &[String],
        mut work: impl FnMut(&View) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let domains = self.select(names)?;
        let mut attempt = || work(&*self.view(&domains)?);
        // tantivy may panic on bytes that are not what it wrote.
        let has_panicked = match catch_unwind(AssertUnwindSafe(&mut attempt)) {
            Ok(Err(Error::Index(IndexError::Damaged(_)))) => false,
            Ok(result) => return result,
            Err(_) => true,
        };
        self.release_pins();
        let mut has_found_damage = false;
        for domain in &domains {
            has_found_damage |= domain.tracker.verify()?;
        }
        if !has_found_damage {
            if has_panicked {
                let cause = "engram met a fault of its own, and the indexes are sound; please \
                             report what it printed about the panic";
                return Err(Error::System {
                    cause: cause.into(),
                });
            }
            // No checksum tells which index has the damage.
            for domain in &domains {
                domain.tracker.reset()?;
            }
        }
        tracing::warn!("an index is damaged, and is rebuilt");
        attempt()
    }

    /// Like [`with_view`](Self::with_view), for the one readable `domain`.
    pub(crate) fn with_view_of<T>(
        &self,
        domain: &Domain,
        mut work: impl FnMut(&View, &Indexed) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let name = std::slice::from_ref(&domain.name);
        self.with_view(name, |view| work(view, &view.members()[0].indexed))
    }

    /// Runs `work` on the graph of every readable domain.
    pub(crate) fn with_graph<T>(
        &self,
        mut work: impl FnMut(&Graph<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.with_view(&[], |view| work(view.graph()?))
    }

    /// Returns every note of `domain` as it is now, parsed. This needs no index.
    pub(crate) fn engrams(&self, domain: &Domain) -> Result<Arc<Vec<Engram>>, Error> {
        self.shared.catch_up();
        domain.tracker.engrams()
    }

    fn view(&self, domains: &[&Arc<Domain>]) -> Result<Arc<View>, Error> {
        let no_pins = Pins::default();
        let mut pins = lock(self.pins.as_deref().unwrap_or(&no_pins));
        if domains.iter().any(|domain| !pins.contains_key(&domain.id)) {
            self.shared.catch_up();
        }
        let mut members = Vec::new();
        for &domain in domains {
            let indexed = match pins.get(&domain.id) {
                Some(pinned) => Arc::clone(pinned),
                None => domain.tracker.current(self.freshness)?,
            };
            pins.insert(domain.id, Arc::clone(&indexed));
            members.push(Member {
                domain: Arc::clone(domain),
                indexed,
            });
        }
        Ok(self.views.of(members))
    }
}
