//! One actor's way into the open domains. Every operation is a function of a [`Caller`].

mod domains;
mod views;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use engram_graph::Signature;
use engram_model::{
    Date,
    text::{excerpt, slug},
};
use engram_store::{Folder, plumbing::DomainId};

use crate::{
    Action, Error, Scope,
    access::Access,
    domain::{Domain, Equipment, Freshness, Indexed},
    lease::ActiveRun,
    shared::Shared,
    view::Views,
};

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
        scope.verbs = Some(run.verbs());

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

/// Returns the day by this machine's clock.
pub(crate) fn system_today() -> Date {
    let day = jiff::ZonedDateTime::now().date();
    Date::new(day.year(), day.month(), day.day()).expect("the clock gives a real day")
}

/// Who acts, and when.
impl Caller {
    pub(crate) fn today(&self) -> Date {
        self.shared.options.today.unwrap_or_else(system_today)
    }

    pub(crate) fn signature(&self) -> Signature {
        let now = jiff::Timestamp::now();
        let now = match self.shared.options.today {
            Some(today) => format!("{today}T{}Z", now.strftime("%H:%M:%S")),
            None => format!("{now:.0}"),
        };
        Signature::new(&self.scope().actor, self.today(), now)
    }

    /// Runs one operation under its name in the log. The log gets the kind of a failure and never
    /// its message, which may quote a note or a query.
    pub(crate) fn operate<T>(
        &self,
        name: &'static str,
        operation: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _span = tracing::info_span!("operation", name).entered();
        self.shared.follow_database();
        let fence = self.access.run().and_then(|run| run.fence.clone());
        let replica = self.shared.data.replica();
        let _fenced = replica
            .zip(fence)
            .map(|(replica, fence)| replica.borrow(fence));
        let started = std::time::Instant::now();
        let result = operation();
        let milliseconds = started.elapsed().as_millis();
        match &result {
            Ok(_) => tracing::info!(milliseconds, "done"),
            Err(error) => tracing::info!(milliseconds, kind = ?error.kind(), "failed"),
        }
        result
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
