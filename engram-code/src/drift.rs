//! What is found when code has changed under a claim.

use std::fmt;

use engram_model::{
    Checksum,
    text::{decode, excerpt},
};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::{
    claim::Claim,
    definition::{Rank, sites},
    source::Source,
    terms::{stems, tokens},
    wording::has_literal,
};

/// The most drifts that are reported for one engram.
const MAX_DRIFTS: usize = 5;
/// How many places of a name in one file are read to find its commit.
const MAX_SITES: usize = 50;
/// How many characters of a commit's id are shown.
const SHORT_COMMIT_CHARS: usize = 7;
/// How much of a name or a path is shown.
const MAX_SHOWN_CHARS: usize = 120;
/// How many of the words that a definition has lost or gained are shown.
const MAX_SHOWN_WORDS: usize = 4;

/// A sign that one line of an engram no longer fits the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drift {
    /// The engram's line, from 1.
    pub line: usize,
    /// The path, identifier, flag or setting, as the engram writes it.
    pub anchor: String,
    /// What has happened to it.
    pub kind: DriftKind,
    /// The file in which that has happened, from the top of its repository.
    pub file: String,
    /// The engram's words that the definition has lost or gained.
    pub words: Vec<String>,
    /// The commit that did it. It is absent for a change that is not committed.
    pub commit: Option<String>,
    /// The anchor's new name or place, if git shows one.
    pub now: Option<String>,
}

/// What has happened to an anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DriftKind {
    /// The code no longer has it, or no longer defines it.
    Gone,
    /// It has left the file in which the engram says that it is.
    Moved,
    /// What the engram says about it has left its definition.
    Changed,
    /// It has been marked as deprecated.
    Deprecated,
    /// Its definition has gained something that the engram rules out.
    Extended,
}

/// A drift whose commit is still to be found.
#[derive(Clone, Debug)]
pub struct Suspicion {
    /// The drift, with no commit.
    pub drift: Drift,
    /// The fingerprint of the claim.
    pub claim: Checksum,
    /// How the code spells the anchor. A path has no spelling.
    pub spelling: Option<String>,
    /// How much the file had to say about the anchor at the baseline.
    rank: Rank,
}

impl Suspicion {
    pub(crate) fn new(claim: &Claim, anchor: &str, kind: DriftKind, file: &str) -> Self {
        Self {
            drift: Drift {
                line: claim.line,
                anchor: anchor.to_owned(),
                kind,
                file: file.to_owned(),
                words: Vec::new(),
                commit: None,
                now: None,
            },
            claim: claim.fingerprint,
            spelling: None,
            rank: Rank::Used,
        }
    }

    pub(crate) fn about(mut self, spelling: &str, rank: Rank) -> Self {
        self.spelling = Some(spelling.to_owned());
        self.rank = rank;
        self
    }

    pub(crate) fn with_words(mut self, words: &[impl AsRef<str>]) -> Self {
        self.drift.words = words.iter().map(|word| word.as_ref().to_owned()).collect();
        self
    }

    /// Returns whether it is about a name that its file only uses, and does not define.
    pub fn is_about_a_use(&self) -> bool {
        self.spelling.is_some() && self.rank == Rank::Used
    }

    /// Returns whether this version of the drift's file shows the drift already. Applied to the
    /// file's history, this finds the commit.
    pub fn shows_in(&self, bytes: Option<&[u8]>) -> bool {
        let Some(bytes) = bytes else {
            return true;
        };
        let drift = &self.drift;
        let source = Source::new(&drift.file, decode(bytes));
        let mut code = source.code.clone();
        if let Some(name) = &self.spelling {
            let sites =
                sites(&source, name).filter(|site| site.rank >= self.rank || site.extends_type());
            let mut sites: Vec<_> = sites.take(MAX_SITES).collect();
            sites.dedup_by_key(|site| site.line);
            if sites.is_empty() {
                return true;
            }
            if drift.kind == DriftKind::Deprecated {
                return sites.iter().any(|site| site.is_deprecated());
            }
            code = sites.iter().map(|site| site.body()).collect();
        }
        let has = |word: &String| {
            let stem = stems(word).map(|(stem, _)| stem).collect::<Vec<_>>();
            has_literal(&code, word) || stems(&code).any(|(found, _)| stem == [found])
        };
        match drift.kind {
            DriftKind::Changed => !drift.words.iter().any(has),
            DriftKind::Extended => drift.words.iter().all(has),
            DriftKind::Gone | DriftKind::Moved | DriftKind::Deprecated => false,
        }
    }
}

/// Puts the surest of one engram's `suspicions` first, and drops those that repeat another.
pub fn rank_and_dedup(suspicions: &mut Vec<Suspicion>) {
    suspicions.sort_by_key(|suspicion| (suspicion.drift.kind, suspicion.drift.line));
    let mut anchors = HashSet::default();
    suspicions.retain(|Suspicion { drift, .. }| {
        // That a file or a type has lost something which is gone altogether is no news.
        let is_implied =
            !drift.words.is_empty() && drift.words.iter().all(|word| anchors.contains(word));
        let last_name = tokens(&drift.anchor)
            .last()
            .filter(|_| !drift.anchor.contains('/'));
        let is_new = !is_implied && anchors.insert(drift.anchor.clone());
        anchors.extend(last_name.map(str::to_owned));
        is_new
    });
    suspicions.truncate(MAX_DRIFTS);
}

impl fmt::Display for Drift {
    /// Writes one sentence, without the engram's line.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let anchor = quoted(&self.anchor);
        let file = excerpt(&self.file, MAX_SHOWN_CHARS);
        let words = self.words.iter().take(MAX_SHOWN_WORDS);
        let words = words
            .map(|word| quoted(word))
            .collect::<Vec<_>>()
            .join(", ");
        let is_file = self.anchor.contains(['.', '/']) && self.file.contains(self.anchor.as_str());
        let place = if is_file {
            String::new()
        } else {
            format!(" in {file}")
        };
        match self.kind {
            DriftKind::Gone if is_file => write!(formatter, "{anchor} is gone"),
            DriftKind::Gone => write!(formatter, "{anchor} is gone from {file}"),
            DriftKind::Moved => write!(formatter, "{anchor} has left {file}"),
            DriftKind::Changed => write!(formatter, "{anchor}{place} no longer has {words}"),
            DriftKind::Deprecated => write!(formatter, "{anchor}{place} is deprecated"),
            DriftKind::Extended => write!(formatter, "{anchor}{place} now has {words}"),
        }?;
        if let Some(commit) = &self.commit {
            let short = commit.get(..SHORT_COMMIT_CHARS).unwrap_or(commit);
            write!(formatter, " since commit {short}")?;
        }
        match &self.now {
            Some(now) if self.kind == DriftKind::Moved => {
                write!(formatter, ", and is now in {}", quoted(now))
            }
            Some(now) => write!(formatter, ", and is now {}", quoted(now)),
            None => Ok(()),
        }
    }
}

fn quoted(text: &str) -> String {
    format!("`{}`", excerpt(text, MAX_SHOWN_CHARS))
}
