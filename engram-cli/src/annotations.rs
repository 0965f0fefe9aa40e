//! Findings in the forms that code hosts show beside the source.

use std::path::Path;

use engram_loop::{Finding, Level, Memory, Rule};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

/// The finding's file, from the root of its git repository, or else from the working folder.
pub(crate) fn location(memory: &Memory, finding: &Finding, from_repository: bool) -> String {
    let root = memory
        .roots()
        .find(|(name, _)| *name == finding.address.domain())
        .map_or(Path::new(""), |(_, root)| root);
    let repository = root
        .ancestors()
        .find(|dir| from_repository && dir.join(".git").exists())
        .map(Path::to_owned);
    let base = repository
        .or_else(|| std::env::current_dir().ok())
        .unwrap_or_default();
    let outside = if from_repository { Path::new("") } else { root };
    let path = root
        .strip_prefix(base)
        .unwrap_or(outside)
        .join(&finding.path);
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

fn level(finding: &Finding, strict: bool) -> &'static str {
    if strict || finding.level == Level::Error {
        "error"
    } else {
        "warning"
    }
}

/// One workflow command of GitHub Actions.
pub(crate) fn github(memory: &Memory, finding: &Finding, strict: bool) -> String {
    let message = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let file = message(&location(memory, finding, true))
        .replace(':', "%3A")
        .replace(',', "%2C");
    let text = message(&format!("{}. {}.", finding.evidence, finding.action));
    format!(
        "::{} file={file},line={},title={}::{text}",
        level(finding, strict),
        finding.line,
        finding.rule
    )
}

/// A SARIF 2.1.0 log.
pub(crate) fn sarif(memory: &Memory, findings: &[Finding], strict: bool) -> Value {
    const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_')
        .remove(b'~');
    let rule = |rule: &&Rule| {
        json!({
            "id": rule.name,
            "shortDescription": { "text": rule.summary },
            "fullDescription": { "text": rule.explanation },
            "help": { "text": rule.explanation },
        })
    };
    let result = |finding: &Finding| {
        json!({
            "ruleId": finding.rule,
            "level": level(finding, strict),
            "message": { "text": format!("{}. {}.", finding.evidence, finding.action) },
            "locations": [{ "physicalLocation": {
                "artifactLocation": { "uri": utf8_percent_encode(&location(memory, finding, true), IN_PATH).to_string() },
                "region": { "startLine": finding.line, "startColumn": 1, "endLine": finding.line, "endColumn": 2 },
            } }],
        })
    };
    let driver = json!({ "name": "engram", "version": env!("CARGO_PKG_VERSION"), "rules": Rule::ALL.iter().map(rule).collect::<Value>() });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "results": findings.iter().map(result).collect::<Value>() }],
    })
}
