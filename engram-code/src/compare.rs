//! Decides what the change from one revision to another means for a claim.

use crate::{
    claim::Claim,
    codebase::{Codebase, Revision},
    drift::Suspicion,
    mention::Mention,
    trial::Trial,
};

/// Two revisions of a codebase.
#[derive(Clone, Copy, Debug)]
pub struct Comparison<'a> {
    /// The files of both revisions.
    pub codebase: &'a Codebase<'a>,
    /// The code as it was when the claim was written.
    pub old: &'a Revision,
    /// The code as it is.
    pub new: &'a Revision,
}

/// An anchor, and where it is in the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touch {
    /// The anchor, as the engram writes it.
    pub anchor: String,
    /// The number of the file's version.
    pub version: usize,
    /// The line of its definition, from 1, unless it is a path.
    pub line: Option<usize>,
}

impl<'a> Comparison<'a> {
    /// Returns the signs that `claim` held in the old revision and does not in the new one.
    pub fn suspicions(self, claim: &'a Claim) -> Vec<Suspicion> {
        let trial = Trial::new(self, claim);
        let judge = |mention: &'a Mention| match mention {
            Mention::Path(path) => trial.judge_path(path),
            Mention::Name(name) => trial.judge_name(name),
            Mention::Version(version) => trial.judge_version(version),
        };
        let judge_topic = |mention: &'a Mention| {
            let suspicion = judge(mention)?;
            // Whether something is still there is for the claim that names it to answer.
            let is_about_words = !suspicion.drift.words.is_empty();
            (is_about_words || claim.mentions.contains(mention)).then_some(suspicion)
        };
        claim.topics().into_iter().filter_map(judge_topic).collect()
    }

    /// Returns the anchors of `claim` whose code differs between the revisions.
    pub fn touches(self, claim: &'a Claim) -> Vec<Touch> {
        let trial = Trial::new(self, claim);
        let mut touches = Vec::new();
        for mention in claim.topics() {
            match mention {
                Mention::Path(path) => touches.extend(trial.touches_of_path(path)),
                Mention::Name(name) => touches.extend(trial.touches_of_name(name)),
                Mention::Version(_) => {}
            }
        }
        touches
    }

    pub(crate) fn differ_at(self, version: usize) -> bool {
        self.old.has(version) != self.new.has(version)
    }

    pub(crate) fn differ_in(self, versions: &[usize]) -> bool {
        versions.iter().any(|&version| self.differ_at(version))
    }
}
