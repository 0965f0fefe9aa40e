//! Parses a note: `cargo run --example parse_note -- FILE`

use std::io::Write;

use engram_model::Engram;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("name a markdown file")?;
    let (engram, mut out) = (
        Engram::parse(&path, &std::fs::read(&path)?),
        std::io::stdout(),
    );
    writeln!(
        out,
        "{} ({})",
        engram.summary().title,
        engram.summary().status
    )?;
    for observation in engram.observations() {
        writeln!(out, "  [{}] {}", observation.category, observation.text)?;
    }
    for link in &engram.summary().links {
        writeln!(out, "  {} -> {}", link.kind, link.target)?;
    }
    for problem in engram.problems() {
        writeln!(out, "  line {}: {}", problem.line, problem.message)?;
    }
    Ok(())
}
