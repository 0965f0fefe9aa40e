//! Briefing and handover: what an agent is told when it starts, and what it leaves for its next run.

use std::{process::Command, time::Duration};

use engram_graph::{NewEngram, Part};
use engram_learn::{Entry, Recorded, STATE_PATH, Settled, Wake, journal_day, journal_path};
use engram_model::{
    Address, Date,
    text::{excerpt, fold, strip_md},
};
use serde::Serialize;

use crate::{
    Error, Memory, Mode, Search, Verb, Writer, Written, domain::Domain, models::Fetch, process,
    remember::Effort,
};

/// What a domain's manifest says to an agent.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Route {
    /// The domain's name.
    pub name: String,
    /// When to use it.
    pub routing: Vec<String>,
    /// Whether it keeps a journal.
    pub journal: Handover,
    /// Whether it has pages for people.
    pub reflection: bool,
    /// Whether it learns from use.
    pub learn: bool,
    /// Whether it asks a server to call the runner of its reflect loop.
    #[serde(skip)]
    pub webhook: bool,
}

/// A manifest's `journal` switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Handover {
    /// No journal.
    Off,
    /// A journal and a state.
    On,
    /// The same, and each session must leave an entry.
    Required,
}

impl Domain {
    pub(crate) fn journal(&self, days: usize) -> Result<Vec<Recorded>, Error> {
        let folder = &self.folder;
        let names = std::fs::read_dir(folder.root().join("journal")).into_iter().flatten().flatten();
        let mut dates: Vec<_> = names
            .filter_map(|entry| journal_day(&format!("journal/{}", entry.file_name().to_str()?)))
            .collect();
        dates.sort_unstable();
        let mut entries = Vec::new();
        for &day in &dates[dates.len().saturating_sub(days)..] {
            entries.extend(folder.engram(&journal_path(day))?.iter().flat_map(Recorded::all_in));
        }
        Ok(entries)
    }
}

impl Memory {
    /// Each domain's route. It reads only the manifests.
    pub fn routes(&self) -> Vec<Route> {
        let route = |domain: &Domain| {
            let manifest = domain.manifest().0;
            let journal = match manifest.setting("journal").map(fold).as_deref() {
                Some("required") => Handover::Required,
                _ if manifest.is_on("journal") => Handover::On,
                _ => Handover::Off,
            };
            Route {
                name: domain.name.clone(),
                routing: manifest.routing(),
                reflection: manifest.is_on("reflection"),
                learn: domain.policy().is_wanted(),
                webhook: manifest.is_on("webhook"),
                journal,
            }
        };
        self.domains.iter().map(|domain| route(domain)).collect()
    }

    /// The entries of the last `days` days that have any, oldest first. `domain` may be left out if only one keeps a journal.
    pub fn journal(&self, domain: Option<&str>, days: usize) -> Result<Vec<Recorded>, Error> {
        self.switched_on(domain, "journal")?.journal(days)
    }

    /// What was done and learned in the last seven days.
    pub fn journal_week(&self, domain: Option<&str>) -> Result<String, Error> {
        let mut entries = self.journal(domain, 400)?;
        entries.retain(|entry| (0..7).contains(&self.today().days_since(entry.day)));
        Ok(engram_learn::digest(&entries))
    }

    /// What an agent needs to carry on, in at most `budget` bytes. It runs the check command that the
    /// user's config names for the domain, for at most `check_limit`.
    pub fn wake(&self, domain: Option<&str>, budget: usize, check_limit: Duration) -> Result<String, Error> {
        let domain = self.switched_on(domain, "journal")?;
        let mut wake = Wake::default();
        wake.entries = self.journal(Some(&domain.name), 2)?;
        wake.state =
            domain.folder.engram(STATE_PATH)?.map(|state| state.body().to_owned()).unwrap_or_default();
        wake.check = domain.settings.check.as_ref().map(|line| {
            let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
            let mut command = Command::new(shell);
            command.args([flag, line]).current_dir(domain.folder.root());
            match process::run(command, "", check_limit) {
                Ok((passed, output)) => {
                    format!("`{}` {}\n{output}", excerpt(line, 80), if passed { "passed" } else { "failed" })
                }
                Err(error) => format!("`{}` did not finish: {error}", excerpt(line, 80)),
            }
        });
        let mut search = Search::new("");
        (search.mode, search.limit, search.domains) = (Mode::Text, 300, vec![domain.name.clone()]);
        search.categories = vec!["lesson".into(), "decision".into()];
        for hit in self
            .search_with(&search, Effort { fetch: Fetch::Never, backlog: 0, only_current: true }, |_, _| ())?
            .hits
        {
            wake.engrams.extend(domain.folder.engram(&hit.path)?);
        }
        Ok(wake.render(self.today(), budget))
    }

    /// The named domain, or else the only one, provided that its manifest has `switch` on.
    pub(crate) fn switched_on(&self, name: Option<&str>, switch: &str) -> Result<&Domain, Error> {
        let mut domains = self.select(&name.map(str::to_owned).into_iter().collect::<Vec<_>>())?;
        domains.retain(|domain| domain.manifest().0.is_on(switch));
        match domains[..] {
            [only] => Ok(only),
            [] => Err(Error::Invalid(format!(
                "no such domain has a {switch}; set `{switch}: on` in the frontmatter of its MANIFEST.md"
            ))),
            _ => {
                let names: Vec<_> = domains.iter().map(|domain| domain.name.as_str()).collect();
                Err(Error::Invalid(format!(
                    "several domains have a {switch}; name one of them as the domain: {}",
                    names.join(", ")
                )))
            }
        }
    }
}

impl Writer<'_> {
    /// Appends an entry to today's journal file.
    pub fn journal(&self, domain: Option<&str>, entry: &Entry) -> Result<Written, Error> {
        let domain = &self.memory.switched_on(domain, "journal")?.name;
        self.plan(Verb::Journal, |plan| {
            let (today, actor): (Date, _) = (plan.signature().today, &plan.signature().actor);
            let (path, text) = (
                journal_path(today),
                entry.render(&jiff::ZonedDateTime::now().strftime("%H:%M").to_string(), actor)?,
            );
            let file = plan.edit_file(domain, &path)?;
            if file.text().is_empty() {
                file.append(&format!("---\ntype: journal\nrecorded_at: {today}\n---\n\n# Journal {today}"))?;
            }
            file.append(&format!("\n{text}"))?;
            Ok((Some(Address::new(domain, strip_md(&path).unwrap_or(&path))), "journal entry".into()))
        })
    }

    /// Moves a line of the state into the engram `into`, or else into one that collects its kind.
    pub fn settle(
        &self,
        domain: Option<&str>,
        line: &Part,
        settled: &Settled,
        into: Option<&str>,
    ) -> Result<Written, Error> {
        let domain = &self.memory.switched_on(domain, "journal")?.name;
        self.plan(Verb::Journal, |plan| {
            let (graph, signature) = (plan.graph(), plan.signature());
            let state = plan.edit_file(domain, STATE_PATH)?;
            let span = line.span(state)?;
            let observation =
                settled.observation(&state.text()[span.clone()], &signature.actor, signature.today);
            state.splice(vec![(span, String::new())])?;
            let named = into.map(|id| self.memory.find(graph, id, &[])).transpose()?;
            let collection = graph.titled(domain, settled.collection()).first().copied();
            if let Some(ended) =
                named.or(collection).filter(|&node| !graph.summary(node).is_current(signature.today))
            {
                return Err(Error::Invalid(format!(
                    "{} is not current, so `wake` would not show the line; name another engram with --into",
                    graph.address(ended)
                )));
            }
            let address = match named.or(collection) {
                Some(node) => plan.edit(node)?.append(&observation).map(|()| graph.address(node))?,
                None => plan.create(domain, &NewEngram::new(settled.collection(), observation))?,
            };
            Ok((Some(address), "settle a line of the state".into()))
        })
    }
}
