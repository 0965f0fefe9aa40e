//! What learning has found, as text for people.

use engram_loop::{
    Activity, Candidate, Fate, HouseRule, Learning, Pass, Review, Schedule, Waiting,
};
use engram_model::text::{count, excerpt};

use crate::output::{
    self,
    Style::{Bold, Dim, Green, Plain, Yellow},
    Text,
};

/// How many lines of a drafted lesson are shown.
const MAX_DRAFT_LINES: usize = 30;
/// How many of the candidates that wait to recur are shown. There can be thousands.
const MAX_WAITING_CANDIDATES: usize = 20;
/// How much of a candidate's text is shown.
const MAX_CANDIDATE_LENGTH: usize = 200;

/// Lists, for each domain, what waits for a person and what has been learned.
pub(super) fn overview(domains: &[Learning], text: &mut Text) {
    if domains.is_empty() {
        text.line(
            Plain,
            "No domain learns; `engram learn init --domain NAME` switches that on.",
        );
    }
    for learning in domains {
        text.line(
            Bold,
            format!("{}: {} waiting", learning.domain, learning.waiting()),
        );
        what_waits(learning, text);
        for rule in &learning.rules {
            text.put(Green, format!("house rule {}  ", rule.id));
            text.line(Plain, format!("{}: {}", rule.kind, rule.text));
        }
        rates(learning, text);
    }
}

fn what_waits(learning: &Learning, text: &mut Text) {
    for problem in &learning.problems {
        text.line(Yellow, format!("MANIFEST.md: {problem}"));
    }
    if let Some(reason) = &learning.canary {
        text.line(
            Yellow,
            format!("paused: {reason}; `engram learn clear apply|discard`"),
        );
    }
    for waiting in &learning.changes {
        change(waiting, text);
    }
    for rule in &learning.proposals {
        proposal(rule, text);
    }
    for due in &learning.reviews {
        review(due, text);
    }
    for address in &learning.flagged {
        text.put(Yellow, "flagged  ");
        text.line(
            Plain,
            format!("{address}; `engram evolve --family usage` says why"),
        );
    }
}

/// Lists how often people have kept each kind of change and each kind of draft.
fn rates(learning: &Learning, text: &mut Text) {
    for changes in &learning.keep_rates {
        let line = format!(
            "{}: {} kept, {} reverted, {} kept automatically",
            changes.kind, changes.kept, changes.reverted, changes.automatic
        );
        text.line(Dim, line);
    }
    for drafts in &learning.edit_rates {
        let percent = 100.0 * drafts.rate;
        let line = format!(
            "{} drafts: {} kept, {} edited, {} refined, {} rejected; edit rate {percent:.0}%",
            drafts.kind, drafts.kept, drafts.edited, drafts.refined, drafts.rejected
        );
        text.line(Dim, line);
    }
    for week in &learning.weekly_edit_rates {
        let percent = 100.0 * week.rate;
        let drafts = count(week.drafts, "draft");
        let line = format!(
            "week of {}: {} of {drafts} corrected, {percent:.0}%",
            week.week, week.corrected
        );
        text.line(Dim, line);
    }
}

/// Shows a change, and what keeping or reverting it would do.
pub(super) fn change(waiting: &Waiting, text: &mut Text) {
    let change = &waiting.change;
    text.put(Yellow, format!("{} {}  ", change.kind, change.id));
    text.line(Plain, &change.path);
    for line in change.body.lines().take(MAX_DRAFT_LINES) {
        text.line(Green, format!("  + {line}").trim_end());
    }
    text.line(Dim, format!("  why: {}", change.why));
    text.line(Dim, format!("  keep: {}", waiting.on_keep));
    text.line(Dim, format!("  revert: {}", waiting.on_revert));
}

/// Shows a proposed house rule with its evidence.
pub(super) fn proposal(rule: &HouseRule, text: &mut Text) {
    text.put(Yellow, format!("proposal {}  ", rule.id));
    text.line(Plain, format!("{}: {}", rule.kind, rule.text));
    for line in &rule.evidence {
        text.line(Dim, format!("  {line}"));
    }
}

/// Names an engram that is due for review, without giving its content away.
pub(super) fn review(review: &Review, text: &mut Text) {
    text.put(Yellow, "review  ");
    text.put(Plain, &review.title);
    text.line(Dim, format!("  {}", review.address));
    if let Some(description) = &review.description {
        text.line(Plain, format!("  {description}"));
    }
}

/// Says when an engram is reviewed next.
pub(super) fn schedule(schedule: &Schedule, text: &mut Text) {
    let gap = count(schedule.gap as usize, "day");
    let flag = if schedule.flagged {
        "; it is flagged"
    } else {
        ""
    };
    text.line(
        Plain,
        format!("next review in {gap}, on {}{flag}", schedule.due),
    );
}

/// Lists what a suggested lesson can cite.
pub(super) fn activity(entries: &[Activity], text: &mut Text) {
    if entries.is_empty() {
        output::note("there is no journal lesson, report or retrieval to cite yet");
    }
    for entry in entries {
        text.put(
            Dim,
            format!("{}  {}  {}  ", entry.id, entry.day, entry.path),
        );
        if entry.text.is_empty() {
            text.line(Plain, "returned");
        } else {
            text.line(Plain, &entry.text);
        }
    }
}

/// Returns what to tell a person who has cleared the canary.
pub(super) fn canary_cleared(applied: bool) -> &'static str {
    if applied {
        "the next `engram learn run` makes those changes"
    } else {
        "those changes are dropped"
    }
}

/// Explains a consolidation pass, candidate by candidate.
pub(super) fn pass(pass: &Pass, text: &mut Text) {
    output::notices(&pass.notices);
    let (waiting, decided): (Vec<_>, Vec<_>) = pass
        .candidates
        .iter()
        .partition(|candidate| candidate.fate == Fate::Waits);
    for candidate in decided
        .iter()
        .chain(waiting.iter().take(MAX_WAITING_CANDIDATES))
    {
        render_candidate(candidate, text);
    }
    for demotion in &pass.demotions {
        text.put(Yellow, "weaken  ");
        text.line(Plain, format!("{}: {}", demotion.path, demotion.why));
    }
    if let Some(reason) = &pass.canary {
        text.line(Yellow, format!("{reason}, so none of it is applied"));
    }
    let lines = count(pass.ingested, "line");
    let candidates = count(waiting.len(), "candidate");
    text.line(
        Bold,
        format!("{lines} taken in, {candidates} waiting to recur."),
    );
}

fn render_candidate(candidate: &Candidate, text: &mut Text) {
    text.put(
        Yellow,
        format!("{:?} {}  ", candidate.fate, candidate.id).to_lowercase(),
    );
    text.line(Plain, excerpt(&candidate.text, MAX_CANDIDATE_LENGTH));
    text.line(Dim, format!("  {}", candidate.judgment));
    if let Some(path) = &candidate.path {
        text.line(Dim, format!("  in {path}"));
    }
    for other in &candidate.conflicts {
        text.line(Yellow, format!("  may contradict {other}"));
    }
}
