//! What an agent leaves for its next run: journal entries, and settled lines of the state.

use engram_graph::{NewEngram, Part, Plan};
use engram_learn::{
    JournalEntry, SettleAs,
    plumbing::{STATE_PATH, journal_path},
};
use engram_model::{Address, text::strip_md};

use super::{
    commit::Subject,
    writer::{Writer, Written},
};
use crate::{Error, Verb, ops::find::find};

impl Writer<'_> {
    /// Appends an entry to today's journal file.
    pub fn journal(&self, domain: Option<&str>, entry: &JournalEntry) -> Result<Written, Error> {
        let domain = self.caller.with_journal(domain)?;
        self.plan(Verb::Journal, Some(domain), |plan| {
            let today = plan.signature().today;
            let time = jiff::ZonedDateTime::now().strftime("%H:%M").to_string();
            let text = entry.render(&time, &plan.signature().actor)?;
            let path = journal_path(today);
            let file = plan.edit_file(&domain.name, &path)?;
            if file.text().is_empty() {
                file.append(&format!(
                    "---\ntype: journal\nrecorded_at: {today}\n---\n\n# Journal {today}"
                ))?;
            }
            file.append(&format!("\n{text}"))?;
            let address = Address::new(&domain.name, strip_md(&path).unwrap_or(&path));
            Ok(Subject::new(address, "journal entry"))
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
        let domain = self.caller.with_journal(domain)?;
        self.plan(Verb::Journal, Some(domain), |plan| {
            let graph = plan.graph();
            let signature = plan.signature();
            let text = take_from_state(plan, &domain.name, line)?;
            let observation = settled.observation(&text, &signature.actor, signature.today);
            let target = match into {
                Some(id) => Some(find(self.caller, graph, id, &[])?),
                None => graph
                    .titled(&domain.name, settled.collection())
                    .first()
                    .copied(),
            };
            let address = match target {
                Some(node) if !graph.summary(node).is_current(signature.today) => {
                    return Err(Error::Invalid(format!(
                        "{} is not current, so `wake` would not show the line; name another engram \
                         with --into",
                        graph.address(node)
                    )));
                }
                Some(node) => {
                    plan.edit(node)?.append(&observation)?;
                    graph.address(node)
                }
                None => {
                    let collection = NewEngram::new(settled.collection(), observation);
                    plan.create(&domain.name, &collection)?
                }
            };
            Ok(Subject::new(address, "settle a line of the state"))
        })
    }
}

/// Removes `line` from the domain's state, and returns its text.
fn take_from_state(plan: &mut Plan<'_>, domain: &str, line: &Part) -> Result<String, Error> {
    let state = plan.edit_file(domain, STATE_PATH)?;
    if state.text().is_empty() {
        return Err(Error::Invalid(format!(
            "`{domain}` has no {STATE_PATH}, or it is empty; write what holds now there first"
        )));
    }
    let span = line.span(state)?;
    let text = state.text()[span.clone()].to_owned();
    state.splice(vec![(span, String::new())])?;
    Ok(text)
}
