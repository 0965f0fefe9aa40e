//! Lists what a manifest can set. The reference in the docs is generated from this.

use serde::Serialize;

use crate::Manifest;

/// A key of a manifest's frontmatter.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ManifestKey {
    /// The key.
    pub key: &'static str,
    /// What holds without it.
    pub default: &'static str,
    /// What it does.
    pub about: &'static str,
}

const fn key(key: &'static str, default: &'static str, about: &'static str) -> ManifestKey {
    ManifestKey {
        key,
        default,
        about,
    }
}

impl Manifest {
    /// Every key that engram reads from a manifest.
    #[doc(hidden)]
    pub const KEYS: &[ManifestKey] = &[
        key(
            "domain_name",
            "the registered name, or else the folder's",
            "Names the domain.",
        ),
        key(
            "project",
            "off",
            "Ties the domain to the repository that it lies in.",
        ),
        key(
            "dialect",
            "found by the tool's marker",
            "Names the tool whose rules the notes follow.",
        ),
        key(
            "language",
            "en",
            "Picks the stemmer, such as `de`, `fr` or `none`.",
        ),
        key(
            "rules",
            "each rule's own level",
            "Sets rules to `off`, `warning` or `error`.",
        ),
        key(
            "evolve_ack",
            "none",
            "Lists the dismissed findings on files that are no engrams.",
        ),
        key(
            "sharing",
            "direct",
            "With `pull-request`, sends every change out for review.",
        ),
        key(
            "journal",
            "off",
            "Switches the handover on. With `required`, each session must leave an entry.",
        ),
        key(
            "state_budget",
            "3000",
            "Limits `STATE.md` to this many characters.",
        ),
        key(
            "hypothesis_days",
            "14",
            "Reports a hypothesis that is open for longer.",
        ),
        key("reflection", "off", "Switches the pages for people on."),
        key(
            "webhook",
            "off",
            "Has a server call a runner when those pages need work.",
        ),
        key(
            "evolve_home",
            "none",
            "Names the one instance that runs a team's evolve loop.",
        ),
        key(
            "reflection_home",
            "none",
            "Does the same for the reflect and learn loops.",
        ),
        key(
            "learn",
            "off",
            "Switches learning on, or lists the processes that are on.",
        ),
        key(
            "learn_types",
            "decision, research, framework, playbook, client",
            "Lists the types of engram that take feedback.",
        ),
        key(
            "learn_review_types",
            "decision, client",
            "Lists the types of engram that are reviewed.",
        ),
        key(
            "learn_review_salience",
            "8",
            "Has any engram of at least this salience reviewed.",
        ),
        key("learn_reviews_per_day", "5", "Limits a day's reviews."),
        key(
            "learn_gate",
            "0.6",
            "Sets the score that promotes a lesson, or a count such as `3 of 5`.",
        ),
        key(
            "learn_weights",
            "the usual weights",
            "Weighs some signals differently, as in `{ importance: 0.4 }`.",
        ),
        key(
            "learn_canary",
            "0.2",
            "Pauses a pass that would change more than this share. 1 switches that off.",
        ),
    ];
}
