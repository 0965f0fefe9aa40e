//! Findings in the forms that code hosts show beside the source.

use std::{
    cmp::Reverse,
    path::{MAIN_SEPARATOR, Path},
};

use engram_loop::{AffectedEngram, Anchor, Finding, Level, Memory, Rule};
use engram_model::text::count;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::output;

/// The characters that must be percent-encoded in the path of a URI.
const ENCODED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// GitHub shows no more results of one run than this, and rejects a log with many more.
const MAX_SARIF_RESULTS: usize = 5000;

/// Words the findings of one check for a code host.
pub(crate) struct Annotator<'a> {
    pub(crate) memory: &'a Memory,
    /// Reports warnings as errors.
    pub(crate) strict: bool,
}

impl Annotator<'_> {
    /// Returns the workflow command that has GitHub Actions show a finding.
    pub(crate) fn github(&self, finding: &Finding) -> String {
        let level = self.level(finding);
        let file = escape_github_property(&self.path_in_repository(finding));
        let message = escape_github_message(&message(finding));
        format!(
            "::{level} file={file},line={},title={}::{message}",
            finding.line, finding.rule
        )
    }

    /// Returns a SARIF 2.1.0 log of the worst findings. It says how many more there are, and so
    /// does a note on stderr.
    pub(crate) fn sarif(&self, findings: &[Finding]) -> Value {
        let rules: Value = Rule::ALL.iter().map(|rule| sarif_rule(rule)).collect();
        let mut worst: Vec<&Finding> = findings.iter().collect();
        let mut notifications = Vec::new();
        if worst.len() > MAX_SARIF_RESULTS {
            worst.sort_by_key(|finding| Reverse((finding.level, finding.priority)));
            let cut = count(worst.split_off(MAX_SARIF_RESULTS).len(), "finding");
            let text = format!("the log holds the worst {MAX_SARIF_RESULTS}, and leaves out {cut}");
            output::note(&text);
            notifications.push(json!({ "level": "warning", "message": { "text": text } }));
        }
        let results: Value = worst
            .iter()
            .map(|finding| self.sarif_result(finding))
            .collect();
        let invocation = json!({
            "executionSuccessful": true,
            "toolExecutionNotifications": notifications,
        });
        let driver = json!({
            "name": "engram",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": rules,
        });
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{ "tool": { "driver": driver }, "invocations": [invocation], "results": results }],
        })
    }

    fn sarif_result(&self, finding: &Finding) -> Value {
        let path = self.path_in_repository(finding);
        let location = json!({
            "artifactLocation": { "uri": utf8_percent_encode(&path, ENCODED_IN_PATH).to_string() },
            "region": {
                "startLine": finding.line,
                "startColumn": 1,
                "endLine": finding.line,
                "endColumn": 2,
            },
        });
        json!({
            "ruleId": finding.rule,
            "level": self.level(finding),
            "message": { "text": message(finding) },
            "locations": [{ "physicalLocation": location }],
        })
    }

    fn level(&self, finding: &Finding) -> &'static str {
        if self.strict || finding.level == Level::Error {
            "error"
        } else {
            "warning"
        }
    }

    /// Returns the finding's file from the root of its git repository, or else from the working
    /// folder. A code host can't use an absolute path, so the last resort is the domain's folder.
    fn path_in_repository(&self, finding: &Finding) -> String {
        let root = domain_root(self.memory, finding);
        let base = match root.ancestors().find(|folder| folder.join(".git").exists()) {
            Some(repository) => repository.to_owned(),
            None => std::env::current_dir().unwrap_or_default(),
        };
        let folder = root.strip_prefix(base).unwrap_or(Path::new(""));
        with_slashes(&folder.join(&finding.path))
    }
}

/// Returns the workflow command that shows `engram` beside the code that a pull request changes.
pub(crate) fn github_affected(engram: &AffectedEngram) -> String {
    let drift = engram.drift.first();
    let is_drifted = |anchor: &&Anchor| drift.is_none_or(|drift| anchor.file == drift.file);
    let anchor = engram
        .anchors
        .iter()
        .filter(is_drifted)
        .min_by_key(|anchor| anchor.line.is_none());
    let file = drift
        .map(|drift| &drift.file)
        .or(anchor.map(|anchor| &anchor.file));
    let file = escape_github_property(file.map_or("", String::as_str));
    let line = anchor.and_then(|anchor| anchor.line).unwrap_or(1);
    let quote = format!(
        "{}, line {}: {}",
        engram.address, engram.line, engram.snippet
    );
    let (level, title, message) = match drift {
        Some(drift) => (
            "warning",
            "Probably makes an engram false",
            format!("{drift}.\n{quote}"),
        ),
        None => ("notice", "Bears on an engram", quote),
    };
    let message = escape_github_message(&message);
    format!("::{level} file={file},line={line},title={title}::{message}")
}

/// Returns the finding's file from the working folder, or in full if it lies outside of that.
pub(crate) fn path_for_terminal(memory: &Memory, finding: &Finding) -> String {
    let root = domain_root(memory, finding);
    let working_folder = std::env::current_dir().unwrap_or_default();
    let folder = root.strip_prefix(working_folder).unwrap_or(root);
    with_slashes(&folder.join(&finding.path))
}

fn domain_root<'a>(memory: &'a Memory, finding: &Finding) -> &'a Path {
    for (name, root) in memory.roots() {
        if name == finding.address.domain() {
            return root;
        }
    }
    Path::new("")
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

fn message(finding: &Finding) -> String {
    format!("{}. {}.", finding.evidence, finding.action)
}

fn sarif_rule(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": rule.explanation },
        "help": { "text": rule.explanation },
    })
}

/// Escapes the message of a workflow command, which ends at a line break.
fn escape_github_message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// Escapes a property of a workflow command, which also ends at a comma or a colon.
fn escape_github_property(text: &str) -> String {
    escape_github_message(text)
        .replace(':', "%3A")
        .replace(',', "%2C")
}
