//! Handover: what an agent is told when it starts, and what it leaves for its next run.

use std::time::Duration;

use engram_graph::{NewEngram, Part};
use engram_learn::{
    JournalEntry, RecordedEntry, STATE_PATH, SettleAs, Wake, journal_day, journal_path,
};
use engram_model::{
    Address, Date,
    text::{excerpt, strip_md},
};

use crate::{
    Error, Memory, Search, SearchMode, Verb, Writer, Written, domain::Domain, models::Fetch,
    process, remember::Effort,
};

impl Domain {
    pub(crate) fn journal(&self, days: usize) -> Result<Vec<RecordedEntry>, Error> {
        let folder = &self.folder;
        let names = std::fs::read_dir(folder.root().join("journal"))
            .into_iter()
            .flatten()
            .flatten();
        let mut dates: Vec<_> = names
            .filter_map(|entry| journal_day(&format!("journal/{}", entry.file_name().to_str()?)))
            .collect();
        dates.sort_unstable();
        let mut entries = Vec::new();
        for &day in &dates[dates.len().saturating_sub(days)..] {
            entries.extend(
                folder
                    .engram(&journal_path(day))?
                    .iter()
                    .flat_map(RecordedEntry::all_in),
            );
        }
        Ok(entries)
    }
}

impl Memory {
    /// The entries of the last `days` days that have any, oldest first. `domain` may be left out if only one keeps a journal.
    pub fn journal(&self, domain: Option<&str>, days: usize) -> Result<Vec<RecordedEntry>, Error> {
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
    pub fn wake(
        &self,
        domain: Option<&str>,
        budget: usize,
        check_limit: Duration,
    ) -> Result<String, Error> {
        let domain = self.switched_on(domain, "journal")?;
        let mut wake = Wake::default();
        wake.entries = self.journal(Some(&domain.name), 2)?;
        wake.state = domain
            .folder
            .engram(STATE_PATH)?
            .map(|state| state.body().to_owned())
            .unwrap_or_default();
        wake.check = domain.settings.check.as_ref().map(|line| {
            let mut command = process::shell(line);
            command.current_dir(domain.folder.root());
            match process::run(command, "", check_limit) {
                Ok((passed, output)) => {
                    format!(
                        "`{}` {}\n{output}",
                        excerpt(line, 80),
                        if passed { "passed" } else { "failed" }
                    )
                }
                Err(error) => format!("`{}` did not finish: {error}", excerpt(line, 80)),
            }
        });
        let mut search = Search::new("");
        (search.mode, search.limit, search.domains) =
            (SearchMode::Text, 300, vec![domain.name.clone()]);
        search.categories = vec!["lesson".into(), "decision".into()];
        for hit in self
            .search_with(
                &search,
                Effort {
                    fetch: Fetch::Never,
                    backlog: 0,
                    only_current: true,
                },
                |_, _| (),
            )?
            .hits
        {
            wake.engrams.extend(domain.folder.engram(&hit.path)?);
        }
        Ok(wake.render(self.today(), budget))
    }
}

impl Writer<'_> {
    /// Appends an entry to today's journal file.
    pub fn journal(&self, domain: Option<&str>, entry: &JournalEntry) -> Result<Written, Error> {
        let domain = &self.memory.switched_on(domain, "journal")?.name;
        self.plan(Verb::Journal, |plan| {
            let (today, actor): (Date, _) = (plan.signature().today, &plan.signature().actor);
            let (path, text) = (
                journal_path(today),
                entry.render(
                    &jiff::ZonedDateTime::now().strftime("%H:%M").to_string(),
                    actor,
                )?,
            );
            let file = plan.edit_file(domain, &path)?;
            if file.text().is_empty() {
                file.append(&format!(
                    "---\ntype: journal\nrecorded_at: {today}\n---\n\n# Journal {today}"
                ))?;
            }
            file.append(&format!("\n{text}"))?;
            Ok((
                Some(Address::new(domain, strip_md(&path).unwrap_or(&path))),
                "journal entry".into(),
            ))
        })
    }

    /// Moves a line of the state into the engram `into`, or else into one that collects its kind.
    pub fn settle(
        &self,
        domain: Option<&str>,
        line: &Part,
        settled: &SettleAs,
        into: Option<&str>,
    ) -> Result<Written, Error> {
        let domain = &self.memory.switched_on(domain, "journal")?.name;
        self.plan(Verb::Journal, |plan| {
            let (graph, signature) = (plan.graph(), plan.signature());
            let state = plan.edit_file(domain, STATE_PATH)?;
            if state.text().is_empty() {
                return Err(Error::Invalid(format!(
                    "`{domain}` has no {STATE_PATH}, or it is empty; write what holds now there first"
                )));
            }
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
