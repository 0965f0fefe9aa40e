//! What a rule reports.

use std::borrow::Cow;

use engram_graph::Node;
use engram_model::{Checksum, text::excerpt};

use crate::{cause::Cause, edit::Fix};

/// Evidence quotes at most this many characters of a text.
pub(crate) const QUOTED_CHARS: usize = 120;
/// A scope is this many hexadecimal digits of a checksum.
const SCOPE_DIGITS: usize = 8;

/// A finding before it is ranked.
pub(crate) struct Flag {
    pub(crate) subject: Subject,
    pub(crate) line: usize,
    pub(crate) evidence: String,
    pub(crate) action: Cow<'static, str>,
    /// See [`Flag::with_essence`].
    essence: Option<String>,
    /// The scope of an acknowledgement that holds too, since it is of the same evidence.
    pub(crate) other_scope: Option<String>,
    /// Orders the findings of one rule, the highest first.
    pub(crate) severity: usize,
    /// Other engrams whose acknowledgement counts too.
    pub(crate) others: Vec<Node>,
    pub(crate) fixes: Vec<Fix>,
    pub(crate) cause: Option<Cause>,
    /// How many flags with one cause this one stands for.
    pub(crate) count: usize,
}

/// What a flag is raised on.
#[derive(Clone)]
pub(crate) enum Subject {
    Engram(Node),
    /// The path of a file that is not in the graph.
    File(String),
}

impl From<Node> for Subject {
    fn from(node: Node) -> Self {
        Self::Engram(node)
    }
}

impl Flag {
    pub(crate) fn new(
        subject: impl Into<Subject>,
        line: usize,
        evidence: impl Into<String>,
        action: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self {
            subject: subject.into(),
            line,
            evidence: evidence.into(),
            action: action.into(),
            essence: None,
            other_scope: None,
            severity: 0,
            others: Vec::new(),
            fixes: Vec::new(),
            cause: None,
            count: 1,
        }
    }

    /// Sets the text that must change for an acknowledgement to lapse. It should hold no line
    /// number and no age. Without it, the evidence serves.
    ///
    /// Users' notes store its hash as the scope, so a rule that rewords its evidence must keep
    /// the old words here.
    pub(crate) fn with_essence(mut self, essence: impl ToString) -> Self {
        self.essence = Some(essence.to_string());
        self
    }

    /// Gives a second wording of the essence, under which the finding may have been acknowledged.
    pub(crate) fn or_essence(mut self, essence: &str) -> Self {
        self.other_scope = Some(scope_of(essence));
        self
    }

    pub(crate) fn with_severity(mut self, severity: usize) -> Self {
        self.severity = severity;
        self
    }

    pub(crate) fn shared_with(mut self, others: &[Node]) -> Self {
        self.others = others.to_vec();
        self
    }

    pub(crate) fn fixed_by(mut self, fixes: Vec<Fix>) -> Self {
        self.fixes = fixes;
        self
    }

    pub(crate) fn caused_by(mut self, cause: impl Into<Option<Cause>>) -> Self {
        self.cause = cause.into();
        self
    }

    /// Returns what stands for this flag in an `evolve_ack`.
    pub(crate) fn scope(&self) -> String {
        scope_of(self.essence.as_ref().unwrap_or(&self.evidence))
    }
}

pub(crate) fn scope_of(essence: &str) -> String {
    let mut scope = Checksum::of(essence).to_string();
    scope.truncate(SCOPE_DIGITS);
    scope
}

/// Returns `text` in quotes, on one line, and cut short if it is long.
pub(crate) fn quote(text: &str) -> String {
    format!("\"{}\"", excerpt(text, QUOTED_CHARS))
}

/// Returns a model's score from 0 to 1 as a severity, in thousandths.
pub(crate) fn severity_of(score: f32) -> usize {
    (score * 1000.0) as usize
}
