//! Tests parsing and editing, on inputs that have broken other tools.

mod body;
mod editing;
mod encodings;
mod frontmatter;
mod limits;
mod manifest;
mod merging;
mod properties;

use engram_model::{Date, Engram};

fn parse(text: &str) -> Engram {
    Engram::parse("n.md", text.as_bytes())
}

/// Parses a note that has only this frontmatter.
fn with_frontmatter(yaml: &str) -> Engram {
    parse(&format!("---\n{yaml}\n---\n"))
}

/// Shows each observation as `category|text|tags`.
fn observations(engram: &Engram) -> Vec<String> {
    let mut shown = Vec::new();
    for observation in engram.observations() {
        let tags = observation.tags.join(",");
        shown.push(format!(
            "{}|{}|{tags}",
            observation.category, observation.text
        ));
    }
    shown
}

/// Shows each link as `kind -> target`.
fn links(engram: &Engram) -> Vec<String> {
    let links = engram.summary().links.iter();
    links
        .map(|link| format!("{} -> {}", link.kind, link.target))
        .collect()
}

fn day(text: &str) -> Option<Date> {
    Some(text.parse().unwrap())
}

#[track_caller]
fn assert_first_problem_says(engram: &Engram, phrase: &str) {
    let message = &engram.problems()[0].message;
    assert!(message.contains(phrase), "{phrase:?} is not in {message:?}");
}
