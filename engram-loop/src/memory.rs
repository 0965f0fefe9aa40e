//! [`Memory`], the one handle that front ends hold. Each method is a thin call of an operation.

use std::{fmt, path::Path, time::Duration};

use engram_learn::RecordedEntry;
use engram_model::{Date, text::excerpt};
use engram_reflect::{PageInfo, PageSection};

use crate::{
    Action, Affected, Attachment, Checked, Context, Error, Evolve, Evolved, Excerpt, Found,
    HandoverStatus, Heartbeat, Home, Learner, Lineage, List, Listing, LogEntry, Loop, MemoryStatus,
    Options, PageLink, PinnedEngram, Reading, ReflectQueue, ReflectionPage, Remark, Route, Scope,
    Search, SearchMode, TagCount, Unshared, Writer,
    caller::Caller,
    heartbeat,
    lease::ActiveRun,
    ops::{
        self,
        recall::{Conversation, Cue, Recalled},
    },
    share,
    shared::Shared,
};

/// How much of an unknown run's id an error repeats.
const SHOWN_ID_LENGTH: usize = 40;

/// A set of domains, as one actor may see and change them. Clones share their caches.
#[derive(Clone)]
pub struct Memory {
    pub(crate) caller: Caller,
}

/// Opening, and what the actor may do.
impl Memory {
    /// Opens the domains for a person. It reads only the config and the manifests, so it is quick.
    pub fn open(options: Options) -> Result<Self, Error> {
        let shared = Shared::open(options)?;
        let scope = Scope::person(shared.options.actor(&shared.config));
        let names = shared.options.domains.clone();
        let mut caller = Caller::new(shared, scope);
        if !names.is_empty() {
            caller.select(&names)?;
            caller = caller.limited_to(names);
        }
        Ok(Self { caller })
    }

    /// Returns the same memory with only those rights that `scope` has too, so it never gives a
    /// right back. The actor and the session are taken from `scope`.
    #[must_use]
    pub fn narrowed(&self, scope: Scope) -> Self {
        Self {
            caller: self.caller.narrowed(scope),
        }
    }

    /// Returns the same memory under `scope`. Domains that this one can't read stay out of reach,
    /// but every other right is taken from `scope`. Prefer [`narrowed`](Self::narrowed).
    #[must_use]
    pub fn scoped(&self, scope: Scope) -> Self {
        Self {
            caller: self.caller.rescoped(scope),
        }
    }

    /// Returns the same memory without the domains that are tied to projects other than the one
    /// around `dir`.
    #[must_use]
    pub fn for_project(&self, dir: &Path) -> Self {
        let offered = (self.caller.readable())
            .filter(|domain| domain.is_offered_in(dir))
            .map(|domain| domain.name.clone());
        Self {
            caller: self.caller.limited_to(offered.collect()),
        }
    }

    /// Returns the memory as the unattended run `id` may use it. It writes only in the run's
    /// domain, sees only the run's items in the queue, can't delete, move, split or undo, and can't
    /// write at all once the run's lease is gone.
    pub fn for_run(&self, id: &str) -> Result<Self, Error> {
        let Some(run) = ActiveRun::find(&self.caller.shared.data, id) else {
            let id = excerpt(id, SHOWN_ID_LENGTH);
            return Err(Error::UnknownRun { id });
        };
        Ok(Self {
            caller: self.caller.within(run)?,
        })
    }

    /// Returns a memory that looks at each domain once, and answers all searches and look-ups from
    /// that picture until it writes. Use one for the several calls that make up one page.
    #[must_use]
    pub fn pinned(&self) -> Self {
        Self {
            caller: self.caller.pinned(),
        }
    }

    /// Returns who acts, and what they may do.
    pub fn scope(&self) -> &Scope {
        self.caller.scope()
    }

    /// Whether the actor may do `action` in `domain`. Every operation checks this for itself, so
    /// ask only to decide what to offer.
    pub fn may(&self, action: Action, domain: &str) -> bool {
        self.require(action, domain).is_ok()
    }

    /// Like [`may`](Self::may), with an error that says why not. It returns the name as the domain
    /// spells it. A domain in which the actor has no right at all is not found.
    pub fn require(&self, action: Action, domain: &str) -> Result<&str, Error> {
        let domain = self.caller.domain_for(Action::ReadPages, domain)?;
        self.caller.access.require(action, Some(domain))?;
        Ok(&domain.name)
    }

    /// Returns the names of the domains in which the actor may do `action`.
    pub fn domains_for(&self, action: Action) -> impl Iterator<Item = &str> {
        let domains = self.caller.domains_for(action);
        domains.map(|domain| domain.name.as_str())
    }
}

/// The set-up.
impl Memory {
    /// Returns the config under which the memory was opened.
    #[doc(hidden)]
    pub fn config(&self) -> &crate::Config {
        &self.caller.shared.config
    }

    /// Returns where config, history and cache are.
    pub fn home(&self) -> &Home {
        &self.caller.shared.options.home
    }

    /// Returns the day that the memory reasons from.
    pub fn today(&self) -> Date {
        self.caller.today()
    }

    /// Returns the names of the domains for work in the options' project, if that has a domain of its
    /// own and others belong to other projects. Else the list is empty, which stands for all.
    #[doc(hidden)]
    pub fn domains_here(&self) -> Vec<String> {
        let Some(folder) = &self.caller.shared.options.project else {
            return Vec::new();
        };
        let (of_projects, others): (Vec<_>, Vec<_>) = self
            .caller
            .readable()
            .partition(|domain| domain.manifest().is_of_project());
        let mut here = of_projects.clone();
        here.retain(|domain| domain.is_offered_in(folder));
        if here.is_empty() || here.len() == of_projects.len() {
            return Vec::new();
        }
        here.iter()
            .chain(&others)
            .map(|domain| domain.name.clone())
            .collect()
    }

    /// Returns the name and folder of each readable domain.
    pub fn roots(&self) -> impl Iterator<Item = (&str, &Path)> {
        let domains = self.caller.readable();
        domains.map(|domain| (domain.name.as_str(), domain.folder.root()))
    }

    /// Returns the folder of the domain `name`.
    pub fn root(&self, name: &str) -> Result<&Path, Error> {
        Ok(self.caller.domain(name)?.folder.root())
    }

    /// Returns the text of a domain's manifest, which is empty if it has none.
    pub fn manifest_text(&self, domain: Option<&str>) -> Result<String, Error> {
        self.run("manifest_text", |caller| {
            Ok(caller
                .named_or_only(domain)?
                .manifest()
                .source()
                .text()
                .to_owned())
        })
    }

    /// Returns what each domain's manifest says to an agent. It reads only the manifests.
    pub fn routes(&self) -> Vec<Route> {
        ops::routes::routes(&self.caller)
    }

    /// Says why the settings give no embedder. Whether its files are there is another matter.
    pub fn embedder_problem(&self) -> Option<String> {
        self.caller.shared.models.problem().map(str::to_owned)
    }

    /// Counts what the named domains hold, or all if there are no names. It downloads and embeds
    /// nothing.
    pub fn status(&self, domains: &[String]) -> Result<MemoryStatus, Error> {
        self.run("status", |caller| ops::status::status(caller, domains))
    }

    /// Brings index and vectors up to date, and fetches the model if needed. It can be interrupted
    /// and run again. Offline and without the model, it indexes the text and says so.
    pub fn sync(&self, domains: &[String], text_only: bool) -> Result<MemoryStatus, Error> {
        self.run("sync", |caller| {
            ops::status::sync(caller, domains, text_only)
        })
    }
}

/// Reading.
impl Memory {
    /// Finds the engrams that fit. Without a model it answers by text, and says so in its notices.
    pub fn search(&self, search: &Search) -> Result<Found, Error> {
        self.run("search", |caller| ops::search::search(caller, search))
    }

    /// Says that a newer model ranks better than the one whose vectors the home has. This is said
    /// once, so ask only when a person will read the answer.
    pub fn advice(&self) -> Option<String> {
        self.caller.shared.models.builtin.advice()
    }

    /// Lists engrams by folder, tag, type, status or date, a page at a time. It needs no model.
    pub fn list(&self, request: &List) -> Result<Listing, Error> {
        self.run("list", |caller| ops::list::list(caller, request))
    }

    /// Returns at most three current engrams that clearly bear on `prompt`, or none. It never
    /// downloads, and sends the prompt to a remote embedder only after the user's opt-in.
    pub fn recall(&self, prompt: &str, mode: SearchMode) -> Result<Found, Error> {
        let recalled = self.recall_for(Cue::Prompt(prompt), mode, &mut Conversation::default())?;
        Ok(recalled.found)
    }

    /// Like [`recall`](Self::recall), within a `conversation` and for a failed command too.
    #[doc(hidden)]
    pub fn recall_for(
        &self,
        cue: Cue<'_>,
        mode: SearchMode,
        conversation: &mut Conversation,
    ) -> Result<Recalled, Error> {
        self.run("recall", |caller| {
            ops::recall::recall(caller, cue, mode, conversation)
        })
    }

    /// Returns how many current engrams `domain` has, and the titles of the `limit` most useful, each
    /// with whether it is contradicted.
    #[doc(hidden)]
    pub fn useful_titles(
        &self,
        domain: &str,
        limit: usize,
    ) -> Result<(usize, Vec<(String, bool)>), Error> {
        self.run("titles", |caller| {
            ops::titles::useful_titles(caller, domain, limit)
        })
    }

    /// Reads the engram that `id` names: an address, a permalink, a path or a title. `domains`
    /// narrows the look-up.
    pub fn read(&self, id: &str, domains: &[String], excerpt: &Excerpt) -> Result<Reading, Error> {
        self.run("read", |caller| {
            ops::read::read(caller, id, domains, excerpt)
        })
    }

    /// Reads the picture or document that a note in `folder` of `domain` names as `target`.
    ///
    /// It is looked for beside the note, then from the top of the domain, and then by its name.
    /// Hidden and ignored files, source code and settings are not found, nor is a document that no
    /// engram links to.
    pub fn attachment(
        &self,
        domain: &str,
        folder: &str,
        target: &str,
    ) -> Result<Attachment, Error> {
        self.run("attachment", |caller| {
            ops::attachment::attachment(caller, domain, folder, target)
        })
    }

    /// Walks out from an engram, in both directions and across domains.
    pub fn context(
        &self,
        id: &str,
        domains: &[String],
        depth: usize,
        limit: usize,
    ) -> Result<Context, Error> {
        self.run("context", |caller| {
            ops::context::context(caller, id, domains, depth, limit)
        })
    }

    /// Returns the supersessions around an engram, and its backlinks.
    pub fn lineage(&self, id: &str, domains: &[String]) -> Result<Lineage, Error> {
        self.run("lineage", |caller| {
            ops::lineage::lineage(caller, id, domains)
        })
    }

    /// Returns the tags of the named domains, or of all, the most used first.
    pub fn tags(&self, domains: &[String]) -> Result<Vec<TagCount>, Error> {
        self.run("tags", |caller| ops::tags::tags(caller, domains))
    }

    /// Returns the latest changes in the named domains, or in all. With `id`, it returns only those
    /// of that engram, across its moves.
    pub fn log(
        &self,
        domains: &[String],
        id: Option<&str>,
        limit: usize,
    ) -> Result<Vec<LogEntry>, Error> {
        self.run("log", |caller| ops::log::log(caller, domains, id, limit))
    }

    /// Lists the engrams that some code bears on, those that are probably false first.
    ///
    /// `subject` is a git revision, for the changes since the branch left it, or else the path of a
    /// file or a folder. With none, it is the changes that are not committed.
    pub fn affected(&self, subject: Option<&str>, domains: &[String]) -> Result<Affected, Error> {
        self.run("affected", |caller| {
            ops::affected::affected(caller, subject, domains)
        })
    }

    /// Lists the pinned engrams and the pins that wait for a person, the most salient first.
    pub fn pins(&self, domains: &[String]) -> Result<Vec<PinnedEngram>, Error> {
        self.run("pins", |caller| ops::pins::pins(caller, domains))
    }

    /// Sweeps the files as they are now. It changes nothing.
    pub fn evolve(&self, evolve: &Evolve) -> Result<Evolved, Error> {
        self.run("evolve", |caller| ops::evolve::evolve(caller, evolve))
    }

    /// Sweeps for CI, with no model, network, index or ledger. Errors fail the check, and with
    /// `strict` warnings do too.
    pub fn check(&self, domains: &[String], strict: bool) -> Result<Checked, Error> {
        self.run("check", |caller| {
            ops::evolve::check(caller, domains, strict)
        })
    }
}

/// Handover. In each method, `domain` may be left out if only one keeps a journal.
impl Memory {
    /// Returns the entries of the last `days` days that have any, oldest first.
    pub fn journal(&self, domain: Option<&str>, days: usize) -> Result<Vec<RecordedEntry>, Error> {
        self.run("read_journal", |caller| {
            ops::handover::journal(caller, domain, days)
        })
    }

    /// Returns a digest of the journal's last seven days.
    pub fn journal_week(&self, domain: Option<&str>) -> Result<String, Error> {
        self.run("journal_week", |caller| {
            ops::handover::journal_week(caller, domain)
        })
    }

    /// Returns what an agent needs to carry on, in at most `budget` bytes. It runs the check
    /// command that the user's config names for the domain, for at most `check_limit`. An actor who
    /// may write there first has a change taken back that was cut short.
    pub fn wake(
        &self,
        domain: Option<&str>,
        budget: usize,
        check_limit: Duration,
    ) -> Result<String, Error> {
        self.run("wake", |caller| {
            ops::handover::wake(caller, domain, budget, check_limit)
        })
    }

    /// Says whether the agent's own loop is paused, and why its last cycle stopped.
    pub fn handover_status(&self, domain: Option<&str>) -> Result<HandoverStatus, Error> {
        self.run("handover_status", |caller| {
            ops::handover::status(caller, domain)
        })
    }

    /// Pauses the agent's own loop for `reason`, or with none ends the pause. An agent is refused.
    pub fn pause_handover(&self, domain: Option<&str>, reason: Option<&str>) -> Result<(), Error> {
        self.run("pause_handover", |caller| {
            ops::handover::set_pause(caller, domain, reason)
        })
    }
}

/// The pages for people. In each method, `domain` may be left out if only one has pages.
impl Memory {
    /// Derives the reflect queue from the files. Within an unattended run, it holds only what is
    /// left of that run's items.
    pub fn reflect_queue(&self, domain: Option<&str>) -> Result<ReflectQueue, Error> {
        self.run("reflect_queue", |caller| ops::pages::queue(caller, domain))
    }

    /// Lists the pages.
    pub fn reflection_pages(&self, domain: Option<&str>) -> Result<Vec<PageInfo>, Error> {
        self.run("list_pages", |caller| ops::pages::outline(caller, domain))
    }

    /// Reads a page and its threads.
    pub fn reflection(&self, domain: Option<&str>, page: &str) -> Result<ReflectionPage, Error> {
        self.run("read_page", |caller| ops::pages::page(caller, domain, page))
    }

    /// Reads a page section by section, each with its sources and whether it is out of date. An
    /// actor who may not read the engrams is told of no source.
    pub fn reflection_sections(
        &self,
        domain: Option<&str>,
        page: &str,
    ) -> Result<Vec<PageSection>, Error> {
        self.run("read_sections", |caller| {
            ops::pages::sections(caller, domain, page)
        })
    }

    /// Says where each of these link URLs leads when it stands on `page`.
    pub fn reflection_links(
        &self,
        domain: Option<&str>,
        page: &str,
        urls: &[String],
    ) -> Result<Vec<Option<PageLink>>, Error> {
        self.run("page_links", |caller| {
            ops::pages::links(caller, domain, page, urls)
        })
    }
}

/// Changing, learning and the loops.
impl Memory {
    /// Returns a writer with no options set.
    pub fn writer(&self) -> Writer<'_> {
        Writer::new(&self.caller)
    }

    /// Returns a learner with no options set.
    pub fn learner(&self) -> Learner<'_> {
        Learner::new(&self.caller, Vec::new())
    }

    /// Returns the loop `kind` of `domain`, which may be left out if only one could be meant.
    pub fn heartbeat(&self, kind: Loop, domain: Option<&str>) -> Result<Heartbeat<'_>, Error> {
        Heartbeat::new(&self.caller, kind, domain)
    }

    /// Leaves a remark for the later runs of the loop that this memory belongs to.
    pub fn remark(&self, remark: Remark) -> Result<(), Error> {
        self.run("remark", |caller| heartbeat::leave_remark(caller, remark))
    }

    /// Like [`Writer::share`], for a program that runs unattended. It commits what an earlier
    /// commit failed on, and sends only what engram has committed. With no remote, or with
    /// `autopush` false, it only commits.
    pub fn exchange(&self, domain: &str) -> Result<(), Error> {
        self.run("exchange", |caller| share::exchange(caller, domain))
    }

    /// Returns what waits to be shared in `domain`, if it is shared and git can tell.
    #[doc(hidden)]
    pub fn unshared(&self, domain: &str) -> Option<Unshared> {
        share::unshared(&self.caller, self.caller.domain(domain).ok()?).ok()?
    }

    /// Returns a sentence for each domain in the checkout around `folder` that is not registered.
    #[doc(hidden)]
    pub fn unregistered_domains(&self, folder: &Path) -> Vec<String> {
        share::unregistered(&self.caller, folder)
    }

    /// Starts to fetch the shared domains if the setting `autofetch` is on, and returns at once.
    #[doc(hidden)]
    pub fn fetch_in_background(&self) {
        share::fetch_in_background(&self.caller);
    }

    /// Runs one operation on one view.
    pub(crate) fn run<T>(
        &self,
        name: &'static str,
        operation: impl FnOnce(&Caller) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.caller
            .operate(name, || operation(&self.caller.pinned()))
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Memory").finish_non_exhaustive()
    }
}
