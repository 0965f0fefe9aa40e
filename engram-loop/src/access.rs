//! The one place that decides what an actor may see and do.
//!
//! [`Access::refusal`] holds every rule. Whatever changes files, ledgers, runs or git asks for a
//! [`Permit`], which only this module can make.

use std::{collections::BTreeMap, sync::Arc};

use engram_store::plumbing::DomainId;

use crate::{Error, Loop, Scope, Verb, domain::Domain, lease::ActiveRun, scope::Level};

/// Something that an actor may or may not do in a domain. A front end asks
/// [`Memory::may`](crate::Memory::may) about one to decide what to offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Read the pages for people and their threads.
    ReadPages,
    /// Search, read and sweep the engrams.
    Read,
    /// Make this kind of change.
    Use(Verb),
    /// See the reflect queue and the pact, and decide on house rules.
    Curate,
    /// Run, pause or resume this loop.
    Run(Loop),
    /// Take in the team's changes to the domain, and push those made here.
    Exchange,
    /// Give and take rights, and clear the canary.
    Administer,
}

/// An [`Action`], or one of the finer steps that only this crate asks about.
#[derive(Clone, Copy)]
pub(crate) enum Attempt<'a> {
    Action(Action),
    /// Change the file at this path, which the verb's own rules have let through.
    ChangeEngram(&'a str),
    /// Change the manifest, or a page by a verb that is not meant for agents.
    ChangeReserved(&'a str),
    /// Name this machine as the evolve loop's home, which is the one change of a manifest that a
    /// run makes. People review it in the pull request.
    ProposeHome,
    /// Write a `verified` or like entry under another actor's name.
    SignForAnother(&'a str),
    RevisePact,
    /// Set a pin.
    Pin,
    /// Change or remove the pinned engram at this path.
    ChangePinned(&'a str),
    /// Make, change or remove the house rule at this path.
    ChangeHouseRule(&'a str),
    /// Alter or remove an entry of the append-only file at this path.
    RewriteRecord(&'a str),
    /// Keep, revert, accept, reject or approve what learning has left.
    Decide,
    Purge,
    /// Forget the past of every domain, or copy all of them elsewhere.
    OwnEverything,
}

/// A scope, worked out for the open domains.
#[derive(Clone)]
pub(crate) struct Access {
    scope: Scope,
    levels: BTreeMap<DomainId, Level>,
    /// The unattended run that the actor belongs to.
    run: Option<Arc<ActiveRun>>,
}

/// Proof that the rights for a change in one domain have been checked.
#[derive(Clone, Copy)]
pub(crate) struct Permit<'a> {
    domain: &'a Domain,
}

impl<'a> Permit<'a> {
    pub(crate) fn domain(self) -> &'a Domain {
        self.domain
    }
}

impl From<Action> for Attempt<'_> {
    fn from(action: Action) -> Self {
        Self::Action(action)
    }
}

impl From<Verb> for Attempt<'_> {
    fn from(verb: Verb) -> Self {
        Self::Action(Action::Use(verb))
    }
}

impl Access {
    pub(crate) fn new(scope: Scope, domains: &[Arc<Domain>], run: Option<Arc<ActiveRun>>) -> Self {
        let levels = domains
            .iter()
            .map(|domain| (domain.id, scope.level(&domain.name)))
            .collect();
        Self { scope, levels, run }
    }

    pub(crate) fn scope(&self) -> &Scope {
        &self.scope
    }

    pub(crate) fn run(&self) -> Option<&Arc<ActiveRun>> {
        self.run.as_ref()
    }

    /// Whether the actor has the right to `attempt` in `domain`.
    pub(crate) fn may<'a>(&self, attempt: impl Into<Attempt<'a>>, domain: &Domain) -> bool {
        self.refusal(attempt.into(), Some(domain)).is_none()
    }

    /// Like [`may`](Self::may), with an error that says why not. With no domain, it asks only
    /// whether there could be one in which the actor has that right.
    pub(crate) fn require<'a>(
        &self,
        attempt: impl Into<Attempt<'a>>,
        domain: Option<&Domain>,
    ) -> Result<(), Error> {
        match self.refusal(attempt.into(), domain) {
            Some(reason) => Err(Error::Forbidden(reason)),
            None => Ok(()),
        }
    }

    /// Gives leave to change `domain` now. A run gets none once its lease is gone.
    pub(crate) fn permit<'a, 'd>(
        &self,
        attempt: impl Into<Attempt<'a>>,
        domain: &'d Domain,
    ) -> Result<Permit<'d>, Error> {
        self.require(attempt, Some(domain))?;
        if let Some(run) = &self.run
            && !run.holds_lease()?
        {
            let reason = format!("run {} is over, so it can't write; stop now", run.id);
            return Err(Error::Forbidden(reason));
        }
        Ok(Permit { domain })
    }

    /// Says why the actor may not make `attempt` in `domain`, or returns `None` if it may.
    fn refusal(&self, attempt: Attempt<'_>, domain: Option<&Domain>) -> Option<String> {
        let scope = &self.scope;
        let actor = &scope.actor;
        let is_person = !scope.is_agent;
        let is_human = is_person && actor.starts_with("human:");
        let name = domain.map_or("", |domain| &domain.name);
        let level = match domain {
            Some(domain) => self
                .levels
                .get(&domain.id)
                .copied()
                .unwrap_or(Level::Hidden),
            // With no domain, only the verbs and the kind of actor are in question.
            None => Level::Admin,
        };
        let unless = |is_allowed: bool, reason: &dyn Fn() -> String| (!is_allowed).then(reason);

        match attempt {
            Attempt::Action(Action::ReadPages) => unless(level >= Level::Pages, &|| {
                format!("{actor} may not read the pages of `{name}`; ask its administrator")
            }),
            Attempt::Action(Action::Read) => unless(level >= Level::Read, &|| {
                format!("{actor} may not read the engrams of `{name}`; ask its administrator")
            }),
            Attempt::Action(Action::Use(verb)) if !scope.allows(verb) => Some(format!(
                "{actor} may not make this kind of change here; ask a person to"
            )),
            Attempt::Action(Action::Use(Verb::Comment)) => {
                self.refusal(Action::ReadPages.into(), domain)
            }
            Attempt::Action(Action::Use(_)) if level < Level::Write => Some(format!(
                "{actor} may read the domain `{name}` and not change it; ask a person to"
            )),
            Attempt::Action(Action::Use(Verb::Reflect) | Action::Curate) => {
                unless(level >= Level::Curate, &|| {
                    format!("{actor} may not curate `{name}`; ask a person who does")
                })
            }
            Attempt::Action(Action::Use(_)) => None,
            Attempt::Action(Action::Run(_)) if self.run.is_some() => {
                Some("an unattended run can't start, pause or resume a loop".into())
            }
            Attempt::Action(Action::Run(kind)) => self.refusal(kind.main_verb().into(), domain),
            Attempt::Action(Action::Exchange) => {
                let may_edit = self.refusal(Verb::Edit.into(), domain).is_none();
                unless(is_person && may_edit, &|| {
                    format!("{actor} may not push `{name}`")
                })
            }
            Attempt::Action(Action::Administer) => {
                let is_read_only = scope.verbs.as_ref().is_some_and(Vec::is_empty);
                unless(is_person && level >= Level::Admin && !is_read_only, &|| {
                    format!("{actor} may not administer `{name}`; ask its administrator")
                })
            }
            Attempt::ChangeEngram(path) => {
                let mut protected = self.run.iter().flat_map(|run| &run.protected);
                unless(protected.all(|protected| protected != path), &|| {
                    format!(
                        "{path} holds someone's unshared work, and is left for its author; say so \
                         in a thread"
                    )
                })
            }
            Attempt::ChangeReserved(path) => unless(is_person, &|| {
                format!("an agent can't change {path} this way; ask a person to")
            }),
            Attempt::ProposeHome => match &self.run {
                Some(run) if run.kind == Loop::Evolve => self.refusal(Verb::Fix.into(), domain),
                _ => Some("only a run of the evolve loop proposes a home for it".into()),
            },
            Attempt::SignForAnother(key) => unless(is_person, &|| {
                format!(
                    "`{key}` can only be signed by {actor}; verify or acknowledge instead of \
                     setting it"
                )
            }),
            Attempt::RevisePact => unless(is_person, &|| {
                "an agent can't change the pact; ask a person to".into()
            }),
            Attempt::Pin => unless(is_human, &|| {
                "only a person can pin an engram; propose it by setting `pinned` to `proposed`"
                    .into()
            }),
            Attempt::ChangePinned(path) => unless(is_human, &|| {
                format!("a person has pinned {path}, so only a person can change it; ask one to")
            }),
            Attempt::ChangeHouseRule(_) if is_human => self.refusal(Action::Curate.into(), domain),
            Attempt::ChangeHouseRule(path) => Some(format!(
                "{path} is a house rule, which only a person can make or change; ask one to"
            )),
            Attempt::RewriteRecord(path) => unless(is_person, &|| {
                format!(
                    "an agent can only add to {path}; reverse a row, or close a hypothesis, with the journal tool"
                )
            }),
            Attempt::Decide => unless(is_human, &|| {
                format!("only a person can decide this, and {actor} is none")
            }),
            Attempt::Purge => unless(is_person, &|| {
                "a purge can't be undone, so it is a person's to run".into()
            }),
            Attempt::OwnEverything => {
                let owns_all = scope.read.is_none() && scope.write.is_none();
                unless(is_person && owns_all && scope.allows(Verb::Undo), &|| {
                    "only the owner of the history can prune or move it".into()
                })
            }
        }
    }
}
