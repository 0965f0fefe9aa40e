//! One actor's way into the open domains. Every operation is a function of a [`Caller`].

use std::{
    collections::HashMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex},
};

use engram_graph::{Graph, Signature};
use engram_index::IndexError;
use engram_model::{
    Date, Engram,
    text::{excerpt, fold, slug},
};
use engram_store::{Folder, plumbing::DomainId};

use crate::{
    Action, Error, Scope,
    access::Access,
    domain::{Domain, Equipment, Freshness, Indexed},
    lease::ActiveRun,
    scope::Level,
    shared::{Shared, Unavailable},
    sync::lock,
    view::{Member, View, Views},
};

/// How much of an unknown domain's name an error repeats.
const SHOWN_NAME_LENGTH: usize = 100;
const MAX_SESSION_LENGTH: usize = 80;

/// The domains that one actor can reach, with that actor's rights in them.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) shared: Arc<Shared>,
    pub(crate) access: Arc<Access>,
    /// The domains of which the actor can see at least the pages.
    domains: Vec<Arc<Domain>>,
    /// With pins, each domain is looked at once, and later calls get that same picture.
    pins: Option<Arc<Pins>>,
    freshness: Freshness,
    /// The latest views, which all callers that derive from one another share.
    views: Arc<Views>,
}

type Pins = Mutex<HashMap<DomainId, Arc<Indexed>>>;

/// Scopes, and the run that a caller belongs to.
impl Caller {
    /// Returns a caller that reaches every domain in `scope`.
    pub(crate) fn new(shared: Arc<Shared>, scope: Scope) -> Self {
        Self {
            access: Arc::new(Access::new(scope, &shared.domains, None)),
            domains: shared.domains.clone(),
            views: Arc::default(),
            shared,
            pins: None,
            freshness: Freshness::Scan,
        }
    }

    pub(crate) fn scope(&self) -> &Scope {
        self.access.scope()
    }

    /// Returns this caller with only those rights that `scope` has too.
    pub(crate) fn narrowed(&self, scope: Scope) -> Self {
        self.under(self.scope().narrow(scope), self.access.run().cloned())
    }

    /// Returns this caller with every domain but the named ones hidden.
    pub(crate) fn limited_to(&self, domains: Vec<String>) -> Self {
        let mut scope = self.scope().clone();
        scope.read = Some(domains);
        scope.comment.clear();
        self.narrowed(scope)
    }

    /// Returns this caller with the rights of `scope`, in the domains that it can read now.
    pub(crate) fn rescoped(&self, scope: Scope) -> Self {
        let readable = Self {
            domains: self.readable().cloned().collect(),
            ..self.clone()
        };
        readable.under(scope, self.access.run().cloned())
    }

    /// Returns this caller as `run` may use it: an agent that writes in one domain, by the verbs
    /// of its loop, for as long as it holds the lease.
    pub(crate) fn within(&self, run: ActiveRun) -> Result<Self, Error> {
        let own_name = || format!("process:{}-{}", run.kind, run.id);
        let mut scope = Scope::agent(run.actor.clone().unwrap_or_else(own_name));
        scope.read = Some(run.reads.clone());
        scope.write = Some(vec![run.domain.clone()]);
        scope.verbs = Some(run.kind.verbs());

        let mut caller = self.unpinned();
        let equipment = self.unwatched_equipment();
        for domain in &mut caller.domains {
            if let Some(worktree) = &run.worktree
                && domain.name == run.domain
            {
                *domain = Arc::new(domain.in_worktree(Folder::open(worktree)?, equipment));
            }
        }
        Ok(caller.under(self.scope().narrow(scope), Some(Arc::new(run))))
    }

    /// Returns a reader of this run's folders, which sees the whole queue and not only its items.
    pub(crate) fn outside_run(&self) -> Self {
        self.under(self.scope().clone().read_only(), None)
    }

    fn unwatched_equipment(&self) -> Equipment<'_> {
        Equipment {
            options: &self.shared.options,
            model: self.shared.models.id(),
            watcher: None,
        }
    }

    fn under(&self, scope: Scope, run: Option<Arc<ActiveRun>>) -> Self {
        let access = Access::new(scope, &self.domains, run);
        let mut caller = self.clone();
        caller
            .domains
            .retain(|domain| access.may(Action::ReadPages, domain));
        caller.access = Arc::new(access);
        caller
    }
}

/// Who acts, and when.
impl Caller {
    pub(crate) fn today(&self) -> Date {
        self.shared.options.today.unwrap_or_else(|| {
            let day = jiff::ZonedDateTime::now().date();
            Date::new(day.year(), day.month(), day.day()).expect("the clock gives a real day")
        })
    }

    pub(crate) fn signature(&self) -> Signature {
        let now = jiff::Timestamp::now();
        let now = match self.shared.options.today {
            Some(today) => format!("{today}T{}Z", now.strftime("%H:%M:%S")),
            None => format!("{now:.0}"),
        };
        Signature::new(&self.scope().actor, self.today(), now)
    }

    /// Returns the agent session that reports and retrievals are counted under.
    pub(crate) fn session(&self) -> String {
        let given = self.scope().session.as_deref().unwrap_or_default();
        let session = excerpt(&slug(given), MAX_SESSION_LENGTH);
        if session.is_empty() {
            return format!("{} {}", self.scope().actor, self.today());
        }
        session
    }
}

/// From names to domains. A domain that the actor may not read looks as if it did not exist.
impl Caller {
    /// Returns the domains in which the actor may do `action`.
    pub(crate) fn domains_for(&self, action: Action) -> impl Iterator<Item = &Arc<Domain>> {
        let domains = self.domains.iter();
        domains.filter(move |domain| self.access.may(action, domain))
    }

    pub(crate) fn readable(&self) -> impl Iterator<Item = &Arc<Domain>> {
        self.domains_for(Action::Read)
    }

    /// Returns the readable domain `name`.
    pub(crate) fn domain(&self, name: &str) -> Result<&Arc<Domain>, Error> {
        self.domain_for(Action::Read, name)
    }

    /// Returns the domain `name`, from among those in which the actor may do `action`.
    pub(crate) fn domain_for(&self, action: Action, name: &str) -> Result<&Arc<Domain>, Error> {
        let folded = fold(name);
        let mut domains = self.domains_for(action);
        if let Some(domain) = domains.find(|domain| fold(&domain.name) == folded) {
            return Ok(domain);
        }
        if let Some(domain) = self
            .unavailable()
            .find(|domain| fold(&domain.name) == folded)
        {
            return Err(unavailable_error(domain));
        }
        Err(Error::UnknownDomain {
            name: excerpt(name, SHOWN_NAME_LENGTH),
            known: self
                .domains_for(action)
                .map(|domain| domain.name.clone())
                .collect(),
        })
    }

    /// Returns the named readable domains, or all if there are no names.
    pub(crate) fn select(&self, names: &[String]) -> Result<Vec<&Arc<Domain>>, Error> {
        self.select_for(Action::Read, names)
    }

    /// Returns the named domain, or the only one if there is no name.
    pub(crate) fn named_or_only(&self, name: Option<&str>) -> Result<&Arc<Domain>, Error> {
        match self.select(name.map(str::to_owned).as_slice())?[..] {
            [only] => Ok(only),
            _ => Err(Error::invalid(
                "this works on one domain; name it with --domain",
            )),
        }
    }

    /// Returns the named domain, or else the only one, from among those that have pages.
    pub(crate) fn with_pages(&self, name: Option<&str>) -> Result<&Arc<Domain>, Error> {
        let how_to_start = "Reflection is off here; `engram reflect init --domain NAME` switches \
                            it on";
        self.switched_on(Action::ReadPages, name, "reflection", how_to_start)
    }

    /// Returns the named domain, or else the only one, from among those that keep a journal.
    pub(crate) fn with_journal(&self, name: Option<&str>) -> Result<&Arc<Domain>, Error> {
        let how_to_start = "the journal is off here; add the line `journal: on` to the \
                            frontmatter of the domain's MANIFEST.md";
        self.switched_on(Action::Read, name, "journal", how_to_start)
    }

    /// Returns one notice for each registered domain that could not be opened.
    pub(crate) fn setup_notices(&self) -> Vec<String> {
        let notices = self.unavailable().map(|Unavailable { name, reason }| {
            format!("the domain `{name}` is left out: {reason}")
        });
        notices.collect()
    }

    fn select_for(&self, action: Action, names: &[String]) -> Result<Vec<&Arc<Domain>>, Error> {
        let mut named = Vec::new();
        for name in names {
            named.push(self.domain_for(action, name)?.id);
        }
        let mut domains: Vec<_> = self.domains_for(action).collect();
        if domains.is_empty() {
            return Err(self
                .unavailable()
                .last()
                .map_or(Error::NoDomains, unavailable_error));
        }
        domains.retain(|domain| named.is_empty() || named.contains(&domain.id));
        Ok(domains)
    }

    fn switched_on(
        &self,
        action: Action,
        name: Option<&str>,
        switch: &str,
        how_to_start: &str,
    ) -> Result<&Arc<Domain>, Error> {
        let mut domains = self.select_for(action, name.map(str::to_owned).as_slice())?;
        domains.retain(|domain| domain.manifest().is_on(switch));
        match domains[..] {
            [only] => Ok(only),
            [] => Err(Error::invalid(how_to_start)),
            _ => {
                let names: Vec<_> = domains.iter().map(|domain| domain.name.as_str()).collect();
                Err(Error::Invalid(format!(
                    "several domains have a {switch}; name one of them as the domain: {}",
                    names.join(", ")
                )))
            }
        }
    }

    fn unavailable(&self) -> impl Iterator<Item = &Unavailable> {
        let unavailable = self.shared.unavailable.iter();
        unavailable.filter(|domain| self.scope().level(&domain.name) >= Level::Read)
    }
}

/// Views.
impl Caller {
    /// Runs one operation under its name in the log. The log gets the kind of a failure and never
    /// its message, which may quote a note or a query.
    pub(crate) fn operate<T>(
        &self,
        name: &'static str,
        operation: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _span = tracing::info_span!("operation", name).entered();
        let started = std::time::Instant::now();
        let result = operation();
        let milliseconds = started.elapsed().as_millis();
        match &result {
            Ok(_) => tracing::info!(milliseconds, "done"),
            Err(error) => tracing::info!(milliseconds, kind = ?error.kind(), "failed"),
        }
        result
    }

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
    /// is rebuilt, and `work` then runs once more.
    pub(crate) fn with_view<T>(
        &self,
        names: &[String],
        mut work: impl FnMut(&View) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let domains = self.select(names)?;
        let mut attempt = || work(&*self.view(&domains)?);
        // tantivy may panic on bytes that are not what it wrote.
        match catch_unwind(AssertUnwindSafe(&mut attempt)) {
            Ok(Err(Error::Index(IndexError::Damaged(_)))) | Err(_) => {}
            Ok(result) => return result,
        }
        tracing::warn!("an index is damaged, and is rebuilt");
        self.release_pins();
        for domain in &domains {
            domain.tracker.reset()?;
        }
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

fn unavailable_error(domain: &Unavailable) -> Error {
    Error::DomainUnavailable {
        name: domain.name.clone(),
        reason: domain.reason.clone(),
    }
}
