//! Prints what a note says: `cargo run --example parse_note -- FILE`

use std::io::Write;

use engram_model::Engram;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("name a markdown file")?;
    let engram = Engram::parse(&path, &std::fs::read(&path)?);
    let summary = engram.summary();

    let mut out = std::io::stdout();
    writeln!(out, "{} ({})", summary.title, summary.status)?;
    for observation in engram.observations() {
        writeln!(out, "  [{}] {}", observation.category, observation.text)?;
    }
    for link in &summary.links {
        writeln!(out, "  {} -> {}", link.kind, link.target)?;
    }
    for problem in engram.problems() {
        writeln!(out, "  line {}: {}", problem.line, problem.message)?;
    }
    Ok(())
}
