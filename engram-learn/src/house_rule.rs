//! House rules, and the corrections behind them. A proposal is stored in the ledger, and an accepted
//! rule is a file of its domain.

use std::{collections::BTreeSet, fmt};

use engram_model::{
    Checksum, EditError, Engram, Value,
    text::{excerpt, file_stem},
};
use serde::{Deserialize, Serialize};

/// How many characters of each text the description of a correction quotes.
const QUOTED_CHARS: usize = 120;
/// The folder of a domain that holds its house rules.
pub const RULES_FOLDER: &str = "house-rules/";
/// How many of a rule's first words name its file.
const WORDS_IN_NAME: usize = 6;
/// The most characters of a rule in a file that count.
const MAX_RULE_CHARS: usize = 500;
/// The kind of draft of a rule whose file names none.
const ANY_KIND: &str = "any";

/// A rule for drafts of one kind. It binds only once a person has accepted it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HouseRule {
    /// The id by which a person accepts or rejects it.
    pub id: String,
    /// The kind of draft.
    pub kind: String,
    /// The rule. Until someone words it, this quotes the most typical correction.
    pub text: String,
    /// The actor who worded it.
    pub worded_by: Option<String>,
    /// Whether it is proposed, accepted or rejected.
    pub status: RuleStatus,
    /// Up to twelve of the corrections behind it.
    pub evidence: Vec<Correction>,
    /// The ids of all the approvals behind it.
    pub(crate) approvals: BTreeSet<String>,
    /// Its file, once it is accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl HouseRule {
    /// Returns a checksum that changes when the rule is reworded, accepted or rejected.
    pub fn version(&self) -> Checksum {
        Checksum::of(format!("{:?} {}", self.status, self.text))
    }
}

/// Returns the rule that `file` holds, with the evidence of the one among `proposals` that it was.
pub fn read_rule(file: &Engram, proposals: &[HouseRule]) -> HouseRule {
    let field = |key| file.field(key).and_then(|field| field.value.as_str());
    let id = field("rule").unwrap_or(file.summary().stem());
    let lines = Vec::from_iter(file.body().lines().filter(|line| !line.starts_with("# ")));
    let text = excerpt(&lines.join(" "), MAX_RULE_CHARS);
    let proposal = proposals.iter().find(|proposal| proposal.id == id);
    let approver = file
        .field("approved")
        .and_then(|field| field.value.get("by")?.as_str());
    let same_words = proposal.filter(|proposal| proposal.text == text);
    HouseRule {
        id: id.to_owned(),
        kind: field("drafts").unwrap_or(ANY_KIND).to_owned(),
        worded_by: same_words.map_or(approver.map(str::to_owned), |proposal| {
            proposal.worded_by.clone()
        }),
        text,
        status: RuleStatus::Accepted,
        evidence: proposal
            .map(|proposal| proposal.evidence.clone())
            .unwrap_or_default(),
        approvals: proposal
            .map(|proposal| proposal.approvals.clone())
            .unwrap_or_default(),
        path: Some(file.summary().path.clone()),
    }
}

/// Returns the path for a new file of `rule`. The id keeps apart two that start alike.
pub fn rule_path(rule: &HouseRule) -> String {
    let first_words = Vec::from_iter(rule.text.split_whitespace().take(WORDS_IN_NAME));
    let name = file_stem(&format!("{} {}", first_words.join(" "), rule.id));
    format!("{RULES_FOLDER}{name}.md")
}

/// Makes `file` hold `rule`, which the person in `stamp` has approved.
pub fn write_rule(file: &mut Engram, rule: &HouseRule, stamp: Value) -> Result<(), EditError> {
    file.set("type", "house-rule")?;
    file.set("rule", rule.id.as_str())?;
    file.set("drafts", rule.kind.as_str())?;
    file.set("approved", stamp)?;
    let end = file.text().len();
    let body = end - file.body().len()..end;
    file.splice(vec![(body, String::new())])?;
    // A leading `#` would make a heading of the rule.
    file.append(&format!("\n{}", rule.text.trim_start_matches(['#', ' '])))
}

/// How a [`HouseRule`] stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleStatus {
    /// It waits for a person.
    Proposed,
    /// A person accepted or rewrote it.
    Accepted,
    /// A person rejected it, and it is not proposed again.
    Rejected,
}

/// One edit of a draft, or what a person said of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Correction {
    /// The words that were taken out.
    pub removed: String,
    /// The words that were put in.
    pub added: String,
    /// The request or reason. It is set only if no words were removed or added.
    pub note: String,
}

impl Correction {
    /// Returns the removed words, the added words and the note. Any of them may be empty.
    pub(crate) fn texts(&self) -> [&str; 3] {
        [&self.removed, &self.added, &self.note]
    }
}

impl fmt::Display for Correction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let removed = excerpt(&self.removed, QUOTED_CHARS);
        let added = excerpt(&self.added, QUOTED_CHARS);
        if removed.is_empty() && added.is_empty() {
            f.write_str(&excerpt(&self.note, QUOTED_CHARS))
        } else if removed.is_empty() {
            write!(f, "add \"{added}\"")
        } else if added.is_empty() {
            write!(f, "leave out \"{removed}\"")
        } else {
            write!(f, "write \"{added}\" in place of \"{removed}\"")
        }
    }
}
