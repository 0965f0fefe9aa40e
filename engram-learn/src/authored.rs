//! What an agent wrote in an engram, and what people have since made of it.

use std::collections::BTreeSet;

use engram_model::Checksum;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::approval::{Approval, Draft, diff_deadline};

/// An engram's body as an agent left it, and which of its lines the agent wrote.
///
/// This is a durable format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Authored {
    /// The lines that are not blank.
    lines: Vec<String>,
    own: BTreeSet<String>,
}

impl Authored {
    /// Follows an agent's change of the body from `before` to `after`. The new lines are its own.
    pub fn extend(&mut self, before: &str, after: &str) {
        let old: BTreeSet<String> = lines_of(before).into_iter().collect();
        self.own.extend(
            lines_of(after)
                .into_iter()
                .filter(|line| !old.contains(line)),
        );
        self.rebase(after);
    }

    /// Follows a change to `body` that is nobody's correction, such as a repaired link.
    pub fn rebase(&mut self, body: &str) {
        self.lines = lines_of(body);
        let present: BTreeSet<&String> = self.lines.iter().collect();
        self.own.retain(|line| present.contains(line));
    }

    /// Returns whether none of the agent's lines is left.
    pub fn is_empty(&self) -> bool {
        self.own.is_empty()
    }

    /// Returns whether `body` is still as the agent left it.
    pub fn is(&self, body: &str) -> bool {
        self.lines == lines_of(body)
    }

    /// Returns the [checksum](Approval::checksum_of) of the body as the agent left it.
    pub fn checksum(&self) -> Checksum {
        Approval::checksum_of(&self.lines.join("\n"))
    }

    /// Returns the lines of `body` that the agent wrote.
    pub fn own_lines_in(&self, body: &str) -> String {
        let mut lines = lines_of(body);
        lines.retain(|line| self.own.contains(line));
        lines.join("\n")
    }

    /// Returns the agent's lines, and what stands in their place in `body`.
    ///
    /// An edit of other lines says nothing of the agent's. An added line counts only in an engram
    /// that the agent wrote alone.
    pub fn compare(&self, body: &str) -> Draft {
        let present = lines_of(body);
        let is_own = |line: &&String| self.own.contains(*line);
        let wrote_alone = self.lines.iter().all(|line| is_own(&line));
        let mut approved: Vec<&str> = Vec::new();
        for step in capture_diff_slices_deadline(
            Algorithm::Myers,
            &self.lines,
            &present,
            Some(diff_deadline()),
        ) {
            let (tag, old, new) = step.as_tag_tuple();
            let new = present[new].iter();
            if tag == DiffTag::Equal {
                approved.extend(new.filter(is_own).map(String::as_str));
            } else if wrote_alone || self.lines[old].iter().any(|line| is_own(&line)) {
                approved.extend(new.map(String::as_str));
            } else {
                // The agent's own line may have been moved here.
                approved.extend(new.filter(is_own).map(String::as_str));
            }
        }
        let text = Vec::from_iter(self.lines.iter().filter(is_own).map(String::as_str));
        Draft {
            text: text.join("\n"),
            approved: (!approved.is_empty()).then(|| approved.join("\n")),
            ..Draft::default()
        }
    }
}

fn lines_of(body: &str) -> Vec<String> {
    let lines = body.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn approved_of(before: &str, after: &str, present: &str) -> Option<String> {
        let mut authored = Authored::default();
        authored.extend(before, after);
        authored.compare(present).approved
    }

    #[test]
    fn only_the_agents_own_lines_can_be_corrected() {
        let approved = |present| approved_of("- A\n- B\n", "- A\n- B\n- C\n", present);

        assert_eq!(approved("- New\r\n- A!\r\n- B\r\n- C\r\n").unwrap(), "- C");
        assert_eq!(approved("- A\n- B\n- D\n").unwrap(), "- D");
        assert_eq!(approved("- A\n- B\n"), None);
    }

    #[test]
    fn an_addition_to_the_agents_own_engram_is_an_edit() {
        assert_eq!(approved_of("", "- A\n", "- A\n- B\n").unwrap(), "- A\n- B");
    }
}
