//! Gives a program a memory of its own under a folder: `cargo run --example embed_memory -- NEW_FOLDER`

use std::{io::Write, path::PathBuf};

use engram_loop::{Home, Memory, NewEngram, Options, Scope, Search, Successor};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dir = PathBuf::from(std::env::args().nth(1).ok_or("name a new folder")?);
    std::fs::create_dir_all(dir.join("studio"))?;
    let mut options = Options::new(Home::at(dir.join("home")));
    // Without `offline`, the first search fetches a model and ranks by meaning too.
    (options.roots, options.offline) = (vec![dir.join("studio")], true);
    let memory = Memory::open(options)?.scoped(Scope::agent("example/1"));

    memory.writer().write(
        "studio",
        &NewEngram::new("Electric kiln", "- [fact] We fire to cone 6"),
    )?;
    let successor = Successor::New(NewEngram::new("Gas kiln", "- [fact] We fire to cone 10"));
    memory.writer().supersede(
        "Electric kiln",
        &successor,
        Some("2026-03-01".parse()?),
        &[],
    )?;

    for month in ["2026-02", "2026-04"] {
        let mut search = Search::new("which cone do we fire to");
        search.as_of = Some(month.parse()?);
        for hit in memory.search(&search)?.hits {
            writeln!(
                std::io::stdout(),
                "{month}: {}",
                hit.snippet.lines().next().unwrap_or_default()
            )?;
        }
    }
    Ok(())
}
