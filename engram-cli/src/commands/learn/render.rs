use engram_loop::{Fate, HouseRule, Learning, Pass, Review, Schedule, Waiting};
use engram_model::text::{count, excerpt};

use crate::output::{
    self,
    Style::{Bold, Dim, Green, Plain, Yellow},
    Text,
};

pub(super) fn overview(all: &[Learning], text: &mut Text) {
    if all.is_empty() {
        text.line(
            Plain,
            "No domain learns; `engram learn init --domain NAME` switches that on.",
        );
    }
    for own in all {
        text.line(Bold, format!("{}: {} waiting", own.domain, own.waiting()));
        own.problems
            .iter()
            .for_each(|problem| _ = text.line(Yellow, format!("MANIFEST.md: {problem}")));
        own.canary.iter().for_each(|why| {
            _ = text.line(
                Yellow,
                format!("paused: {why}; `engram learn clear apply|discard`"),
            )
        });
        own.changes.iter().for_each(|own| change(own, text));
        own.proposals.iter().for_each(|rule| proposal(rule, text));
        own.reviews.iter().for_each(|own| review(own, text));
        own.flagged.iter().for_each(|address| {
            _ = text.put(Yellow, "flagged  ").line(
                Plain,
                format!("{address}; `engram evolve --family usage` says why"),
            )
        });
        own.rules.iter().for_each(|rule| {
            _ = text
                .put(Green, format!("house rule {}  ", rule.id))
                .line(Plain, format!("{}: {}", rule.kind, rule.text))
        });
        for rate in &own.keep_rates {
            text.line(
                Dim,
                format!(
                    "{}: {} kept, {} reverted, {} kept automatically",
                    rate.kind, rate.kept, rate.reverted, rate.automatic
                ),
            );
        }
        for rate in &own.edit_rates {
            let counts = format!(
                "{} kept, {} edited, {} refined, {} rejected",
                rate.kept, rate.edited, rate.refined, rate.rejected
            );
            text.line(
                Dim,
                format!(
                    "{} drafts: {counts}; edit rate {:.0}%",
                    rate.kind,
                    100.0 * rate.rate
                ),
            );
        }
    }
}

pub(super) fn change(own: &Waiting, text: &mut Text) {
    text.put(Yellow, format!("{} {}  ", own.change.kind, own.change.id))
        .line(Plain, &own.change.path);
    own.change
        .body
        .lines()
        .take(30)
        .for_each(|line| _ = text.line(Green, format!("  + {line}").trim_end()));
    text.line(Dim, format!("  why: {}", own.change.why));
    text.line(Dim, format!("  keep: {}", own.on_keep))
        .line(Dim, format!("  revert: {}", own.on_revert));
}

pub(super) fn proposal(rule: &HouseRule, text: &mut Text) {
    text.put(Yellow, format!("proposal {}  ", rule.id))
        .line(Plain, format!("{}: {}", rule.kind, rule.text));
    rule.evidence
        .iter()
        .for_each(|line| _ = text.line(Dim, format!("  {line}")));
}

pub(super) fn review(own: &Review, text: &mut Text) {
    text.put(Yellow, "review  ")
        .put(Plain, &own.title)
        .line(Dim, format!("  {}", own.address));
    own.description
        .iter()
        .for_each(|description| _ = text.line(Plain, format!("  {description}")));
}

pub(super) fn schedule(own: &Schedule, text: &mut Text) {
    let flag = if own.flagged { "; it is flagged" } else { "" };
    text.line(
        Plain,
        format!(
            "next review in {}, on {}{flag}",
            count(own.gap as usize, "day"),
            own.due
        ),
    );
}

pub(super) fn cleared(apply: bool) -> &'static str {
    if apply {
        "the next `engram learn run` makes those changes\n"
    } else {
        "those changes are dropped\n"
    }
}

pub(super) fn pass(pass: &Pass, text: &mut Text) {
    output::notices(&pass.notices);
    let waiting = pass.candidates.iter().filter(|own| own.fate == Fate::Waits);
    for own in pass
        .candidates
        .iter()
        .filter(|own| own.fate != Fate::Waits)
        .chain(waiting.clone().take(20))
    {
        text.put(
            Yellow,
            format!("{:?} {}  ", own.fate, own.id).to_lowercase(),
        )
        .line(Plain, excerpt(&own.text, 200));
        text.line(Dim, format!("  {}", own.judgment));
        own.path
            .iter()
            .for_each(|path| _ = text.line(Dim, format!("  in {path}")));
        own.conflicts
            .iter()
            .for_each(|other| _ = text.line(Yellow, format!("  may contradict {other}")));
    }
    pass.demotions.iter().for_each(|own| {
        _ = text
            .put(Yellow, "weaken  ")
            .line(Plain, format!("{}: {}", own.path, own.why))
    });
    pass.canary
        .iter()
        .for_each(|why| _ = text.line(Yellow, format!("{why}, so none of it is applied")));
    text.line(
        Bold,
        format!(
            "{} taken in, {} waiting to recur.",
            count(pass.ingested, "line"),
            count(waiting.count(), "candidate")
        ),
    );
}
