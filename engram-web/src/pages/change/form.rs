//! Lays out the form of a change, with its preview or the reason why it was refused.

use std::collections::HashMap;

use askama::Template;
use engram_loop::{Action, Checksum, Reading, Verb, Written};
use engram_model::{
    Engram, FileChange,
    text::{excerpt, split_path},
};

use super::apply::{ChangeKind, text_of};
use crate::{
    html::{self, Diff},
    markdown::{self, Names},
    pages::{
        engram::style_of,
        visit::{Answer, Visit},
    },
    refusal::Refusal,
};

/// A form triples the size of most text that is not ASCII, and a request can have 4 MiB.
const MAX_EDITED_BYTES: usize = 1024 * 1024;
/// How many bullets and sections can be ticked.
const MAX_PARTS: usize = 500;
const MAX_PART_LENGTH: usize = 160;

/// Why a form is shown.
pub(super) enum Outcome {
    Opened,
    /// This is what the change would do.
    Previewed(Box<Written>),
    Refused(Refusal),
}

#[derive(Template)]
#[template(path = "change.html")]
pub(super) struct ChangeForm<'a> {
    visit: &'a Visit,
    domain: &'a str,
    kind: ChangeKind,
    /// The engram as it is now, unless a new one is being written.
    reading: Option<&'a Reading>,
    saved_text: &'a str,
    /// The version that the form is based on.
    version: String,
    parts: Vec<PartChoice>,
    writable_domains: Vec<&'a str>,
    may_purge: bool,
    problem: Option<&'a Refusal>,
    /// After a conflict, this is how the person's text differs from the one that is saved now.
    conflict_diff: Option<String>,
    preview: Option<&'a Written>,
    preview_html: String,
}

/// A bullet or a section that can be ticked.
struct PartChoice {
    field: &'static str,
    value: String,
    label: String,
    is_ticked: bool,
}

impl ChangeForm<'_> {
    pub(super) fn answer(
        visit: &Visit,
        domain: &str,
        kind: ChangeKind,
        reading: Option<&Reading>,
        outcome: Outcome,
    ) -> Result<Answer, Refusal> {
        let engram = reading.map(Reading::parsed);
        let saved_text = engram.as_ref().map_or("", Engram::text);
        if kind == ChangeKind::Edit && saved_text.len() > MAX_EDITED_BYTES {
            return Err(Refusal::invalid(
                "this engram is larger than the 1 MiB that the editor takes; split it, or edit its file",
            ));
        }
        let (problem, preview) = match &outcome {
            Outcome::Opened => (None, None),
            Outcome::Previewed(written) => (None, Some(&**written)),
            Outcome::Refused(refusal) => (Some(refusal), None),
        };
        let present_version = reading.map(|reading| reading.checksum);
        let given_version = Checksum::parse(visit.fields.get("version"));
        // Only someone who is shown the other change gets a form that can replace it.
        let is_outdated =
            problem.is_some_and(Refusal::is_conflict) && given_version != present_version;
        let version = if is_outdated {
            present_version
        } else {
            given_version.or(present_version)
        };
        let mut form = ChangeForm {
            visit,
            domain,
            kind,
            reading,
            saved_text,
            version: version
                .map(|version| version.to_string())
                .unwrap_or_default(),
            parts: Vec::new(),
            writable_domains: visit.domains_for(Action::Use(Verb::Write)),
            may_purge: visit.visitor.memory.may(Action::Administer, domain),
            problem,
            conflict_diff: is_outdated.then(|| conflict_diff(visit, kind, saved_text)),
            preview,
            preview_html: String::new(),
        };
        if let (Some(engram), ChangeKind::Supersede | ChangeKind::Split) = (&engram, kind) {
            // A line's number means another line in another version, so a conflict unticks all.
            form.parts = parts_of(engram, kind, |field, value| {
                !is_outdated
                    && visit.is_form()
                    && visit.fields.all(field).any(|ticked| ticked == value)
            });
        }
        if let Some(written) = preview {
            form.preview_html = render_preview(visit, domain, written)?;
        }
        let title = format!(
            "{} {}",
            kind.label(),
            reading.map_or("an engram", |reading| &reading.title)
        );
        Answer::form(&title, &form, problem)
    }

    /// Returns the page that the person has come from.
    fn cancel_href(&self) -> String {
        match (self.visit.back(), self.reading) {
            (Some(back), _) => back.to_owned(),
            (None, Some(reading)) => html::engram_href(&reading.address),
            (None, None) => html::domain_href(self.domain),
        }
    }

    /// Whether the text has been refused for holding what looks like a credential.
    fn may_force(&self) -> bool {
        self.is_ticked("force") || self.problem.is_some_and(|problem| problem.can_be_forced)
    }

    fn is_ticked(&self, field: &str) -> bool {
        !self.visit.entered(field, "").is_empty()
    }
}

/// Returns what saving an edit would do to the text that is there now.
fn conflict_diff(visit: &Visit, kind: ChangeKind, saved_text: &str) -> String {
    if kind != ChangeKind::Edit {
        return String::new();
    }
    let saved = saved_text.replace("\r\n", "\n");
    FileChange::new(
        "",
        "",
        Some(saved.into()),
        Some(text_of(&visit.fields).into()),
    )
    .diff()
}

/// Returns the bullets of `engram`, and for a split its sections too, in their order.
fn parts_of(
    engram: &Engram,
    kind: ChangeKind,
    is_ticked: impl Fn(&str, &str) -> bool,
) -> Vec<PartChoice> {
    let mut parts = Vec::new();
    for (span, _) in engram.bullets().take(MAX_PARTS) {
        let line = engram.lines().line_of(span.start);
        let first_line = engram.text()[span]
            .trim()
            .lines()
            .next()
            .unwrap_or_default();
        parts.push((
            line,
            "line",
            line.to_string(),
            markdown::plain_text(first_line, Names::Shown),
        ));
    }
    if kind == ChangeKind::Split {
        let sections = engram
            .headings()
            .iter()
            .filter(|heading| heading.text != engram.summary().title);
        for heading in sections.take(MAX_PARTS) {
            parts.push((
                heading.line,
                "section",
                heading.text.clone(),
                format!("The section “{}”", heading.text),
            ));
        }
    }
    parts.sort();
    let choices = parts
        .into_iter()
        .map(|(_, field, value, label)| PartChoice {
            is_ticked: is_ticked(field, &value),
            label: excerpt(&label, MAX_PART_LENGTH),
            field,
            value,
        });
    choices.collect()
}

/// Renders the text in the editor as its page would show it.
fn render_preview(visit: &Visit, domain: &str, written: &Written) -> Result<String, Refusal> {
    let path = written.path.as_deref().unwrap_or_default();
    let draft = Engram::parse(path, text_of(&visit.fields).as_bytes());
    let urls = markdown::internal_urls(draft.body());
    let addresses = visit.visitor.memory.engrams_linked(domain, &urls)?;
    let linked = HashMap::<_, _>::from_iter(urls.iter().map(String::as_str).zip(&addresses));
    let (folder, _) = split_path(path);
    let style = style_of(domain, folder, &draft);
    Ok(markdown::render(draft.body(), &style, |url| {
        linked.get(url)?.as_ref().map(html::engram_href)
    }))
}
