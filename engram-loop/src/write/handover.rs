//! What an agent leaves for its next run: a journal entry, its state, its hypotheses and its money.

use engram_graph::{NewEngram, Part, Plan};
use engram_learn::{
    CycleOutcome, JournalEntry, SettleAs,
    plumbing::{
        BOOKS_PATH, Books, HYPOTHESES_PATH, Hypotheses, Money, Rut, STATE_PATH, add_line,
        change_line, journal_path, marked_line,
    },
};
use engram_model::{
    Address, Date,
    text::{squeeze, strip_md},
};

use super::{
    commit::Subject,
    writer::{Writer, Written},
};
use crate::{
    Error, Verb,
    caller::Caller,
    domain::Domain,
    ops::{find::find, handover::RECENT_DAYS},
};

/// What a cycle leaves for the next. All parts that are given land as one change, or none does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Handover {
    /// The journal entry. One that has nothing but a session is not written.
    pub entry: JournalEntry,
    /// A line to add to the state, or the new text of the line in `replaces`.
    pub state: Option<String>,
    /// The line of the state that is changed, or with no new text is removed.
    pub replaces: Option<Part>,
    /// A line to move out of the state, and what it becomes.
    pub settles: Option<(Part, SettleAs)>,
    /// The engram that takes the settled line, in place of the one that collects its kind.
    pub into: Option<String>,
    /// A new hypothesis, or the id of the open one that is closed.
    pub hypothesis: Option<String>,
    /// How the new hypothesis will be tested.
    pub test: Option<String>,
    /// The evidence that confirms the hypothesis.
    pub confirmed: Option<String>,
    /// The evidence that falsifies it.
    pub falsified: Option<String>,
    /// Money to book, with its currency, such as `-12.50 EUR`. What goes out is negative.
    pub amount: Option<String>,
    /// The reference or number of a row of the ledger to take back.
    pub reverses: Option<String>,
    /// What the money was for, or why the row is taken back.
    pub purpose: Option<String>,
    /// The day on which the money moved; else today.
    pub on: Option<Date>,
    /// Where the booking or the settled line can be checked, such as an invoice or a URL.
    pub reference: Option<String>,
}

/// The making of one [`Handover`] in one domain. Each step returns what it was about, if it had
/// anything to do.
struct Steps<'a> {
    caller: &'a Caller,
    domain: &'a Domain,
    request: &'a Handover,
}

type Step = Result<Option<Subject>, Error>;

impl Writer<'_> {
    /// Appends an entry to today's journal file.
    pub fn journal(&self, domain: Option<&str>, entry: &JournalEntry) -> Result<Written, Error> {
        let handover = Handover {
            entry: entry.clone(),
            ..Handover::default()
        };
        self.leave(domain, &handover)
    }

    /// Moves a line of the state into the engram `into`, or else into one that collects its kind.
    pub fn settle(
        &self,
        domain: Option<&str>,
        line: &Part,
        settled: &SettleAs,
        into: Option<&str>,
    ) -> Result<Written, Error> {
        let handover = Handover {
            settles: Some((line.clone(), settled.clone())),
            into: into.map(str::to_owned),
            ..Handover::default()
        };
        self.leave(domain, &handover)
    }

    /// Leaves `handover` for the next run.
    pub fn leave(&self, domain: Option<&str>, handover: &Handover) -> Result<Written, Error> {
        let domain = self.caller.with_journal(domain)?;
        let steps = Steps {
            caller: self.caller,
            domain,
            request: handover,
        };
        self.plan(Verb::Journal, Some(domain), |plan| {
            let mut subjects = Vec::new();
            for step in [Steps::settle, Steps::state, Steps::hypothesis, Steps::money] {
                subjects.extend(step(&steps, plan)?);
            }
            let no_entry = JournalEntry::default();
            let mut entry = handover.entry.clone();
            entry.session = None;
            if subjects.is_empty() || entry != no_entry {
                subjects.push(steps.entry(plan)?);
            }
            let reasons = Vec::from_iter(subjects.iter().map(|subject| subject.reason.as_str()));
            let address = subjects.last().and_then(|subject| subject.address.clone());
            Ok(Subject::new(address, reasons.join(", ")))
        })
    }
}

impl Steps<'_> {
    fn entry(&self, plan: &mut Plan<'_>) -> Result<Subject, Error> {
        let entry = &self.request.entry;
        let today = plan.signature().today;
        let time = jiff::ZonedDateTime::now().strftime("%H:%M").to_string();
        let text = entry.render(&time, &plan.signature().actor)?;
        if entry.outcome == Some(CycleOutcome::Failed) && entry.cause.trim().is_empty() {
            return Err(Error::invalid(
                "a failed cycle needs its cause; say what went wrong",
            ));
        }
        if let Some(rut) = Rut::of(&self.domain.journal(RECENT_DAYS)?)
            && rut.is_repeated_by(entry)
        {
            return Err(Error::Invalid(format!(
                "{rut}; plan another way, or go on with another task"
            )));
        }
        let path = journal_path(today);
        let file = plan.edit_file(&self.domain.name, &path)?;
        if file.text().is_empty() {
            file.append(&format!(
                "---\ntype: journal\nrecorded_at: {today}\n---\n\n# Journal {today}"
            ))?;
        }
        file.append(&format!("\n{text}"))?;
        Ok(self.subject(&path, "journal entry"))
    }

    fn state(&self, plan: &mut Plan<'_>) -> Step {
        let signature = plan.signature();
        let person = signature.actor.strip_prefix("human:");
        let text = self
            .request
            .state
            .as_deref()
            .filter(|text| !text.trim().is_empty());
        let text = text.map(|text| marked_line(text, person, signature.today));
        if self.request.replaces == Some(Part::Text(String::new())) {
            return Err(Error::invalid(
                "name the line to replace by its number or its text",
            ));
        }
        match (&self.request.replaces, text) {
            (None, None) => return Ok(None),
            (None, Some(text)) => add_line(plan.edit_file(&self.domain.name, STATE_PATH)?, &text)?,
            (Some(line), None) => drop(self.take_from_state(plan, line)?),
            (Some(line), Some(text)) => {
                let state = plan.edit_file(&self.domain.name, STATE_PATH)?;
                let span = line.span(state)?;
                change_line(state, span, &text)?;
            }
        }
        Ok(Some(self.subject(STATE_PATH, "change the state")))
    }

    fn settle(&self, plan: &mut Plan<'_>) -> Step {
        let Some((line, settled)) = &self.request.settles else {
            return Ok(None);
        };
        let graph = plan.graph();
        let signature = plan.signature();
        let text = self.take_from_state(plan, line)?;
        let mut observation = settled.observation(&text, &signature.actor, signature.today);
        if let Some(reference) = &self.request.reference {
            let line_end = observation.find(['\r', '\n']).unwrap_or(observation.len());
            observation.insert_str(line_end, &format!(" (ref: {})", squeeze(reference)));
        } else if *settled != SettleAs::Lesson {
            plan.warn("the decision has no reference, so nobody can look up where it was made");
        }
        let target = match &self.request.into {
            Some(id) => Some(find(self.caller, graph, id, &[])?),
            None => graph
                .titled(&self.domain.name, settled.collection())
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
            None => plan.create(
                &self.domain.name,
                &NewEngram::new(settled.collection(), observation),
            )?,
        };
        Ok(Some(Subject::new(address, "settle a line of the state")))
    }

    fn hypothesis(&self, plan: &mut Plan<'_>) -> Step {
        let Handover {
            hypothesis,
            test,
            confirmed,
            falsified,
            ..
        } = self.request;
        if [hypothesis, test, confirmed, falsified]
            .iter()
            .all(|part| part.is_none())
        {
            return Ok(None);
        }
        let today = plan.signature().today;
        let file = plan.edit_file(&self.domain.name, HYPOTHESES_PATH)?;
        let known = Hypotheses::read(file);
        let named = hypothesis.as_deref().unwrap_or_default();
        let bullets = match (confirmed, falsified) {
            (None, None) => known.statement(named, test.as_deref().unwrap_or_default(), today),
            (Some(evidence), None) => known.conclusion(named, true, evidence, today),
            (None, Some(evidence)) => known.conclusion(named, false, evidence, today),
            (Some(_), Some(_)) => Err("a hypothesis is confirmed or falsified; give one".into()),
        };
        let title = if file.text().is_empty() {
            "# Hypotheses\n\n"
        } else {
            ""
        };
        file.append(&format!("{title}{}", bullets.map_err(Error::Invalid)?))?;
        Ok(Some(self.subject(HYPOTHESES_PATH, "record a hypothesis")))
    }

    fn money(&self, plan: &mut Plan<'_>) -> Step {
        let Handover {
            amount,
            reverses,
            purpose,
            reference,
            ..
        } = self.request;
        if [amount, reverses, purpose]
            .iter()
            .all(|part| part.is_none())
        {
            return Ok(None);
        }
        let day = self.request.on.unwrap_or(plan.signature().today);
        let purpose = purpose.as_deref().unwrap_or_default();
        let reference = reference.as_deref().unwrap_or_default();
        let file = plan.edit_file(&self.domain.name, BOOKS_PATH)?;
        let books = Books::read(file);
        let row = match (amount, reverses) {
            (Some(amount), None) => Money::parse(amount, "")
                .and_then(|money| books.booking(day, money, purpose, reference)),
            (None, Some(mistaken)) => books.reversal(day, mistaken, purpose),
            _ => Err("give either an amount to book or a row to reverse".into()),
        };
        let row = row.map_err(Error::Invalid)?;
        Books::add(file, &row).map_err(Error::Invalid)?;
        if amount.is_some() && row.reference.is_empty() {
            plan.warn("the row has no reference, so nothing keeps it from being booked twice");
        }
        Ok(Some(
            self.subject(BOOKS_PATH, &format!("book {}", row.money)),
        ))
    }

    /// Removes `line` from the state, and returns its text.
    fn take_from_state(&self, plan: &mut Plan<'_>, line: &Part) -> Result<String, Error> {
        let name = &self.domain.name;
        let state = plan.edit_file(name, STATE_PATH)?;
        if state.text().is_empty() {
            return Err(Error::Invalid(format!(
                "`{name}` has no {STATE_PATH}, or it is empty; write what holds now there first"
            )));
        }
        let span = line.span(state)?;
        let text = state.text()[span.clone()].to_owned();
        state.splice(vec![(span, String::new())])?;
        Ok(text)
    }

    fn subject(&self, path: &str, reason: &str) -> Subject {
        let permalink = strip_md(path).unwrap_or(path);
        Subject::new(Address::new(&self.domain.name, permalink), reason)
    }
}
