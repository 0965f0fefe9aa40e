//! Parsing and editing, on inputs that have broken other tools.

mod editing;
mod parsing;
mod properties;

use engram_model::Engram;

fn parse(text: &str) -> Engram {
    Engram::parse("n.md", text.as_bytes())
}

fn with_field(line: &str) -> Engram {
    parse(&format!("---\n{line}\n---\n"))
}
