//! Gives a program a memory of its own under a folder.
//!
//! Run it as `cargo run --example embed_memory -- NEW_FOLDER`.

use std::{io::Write, path::PathBuf};

use engram_loop::{Home, Memory, NewEngram, Options, Scope, Search, Successor};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args().nth(1).ok_or("name a new folder")?);
    let studio = folder.join("studio");
    std::fs::create_dir_all(&studio)?;

    let mut options = Options::new(Home::at(folder.join("home")));
    options.roots = vec![studio];
    // Without `offline`, the first search fetches a model and ranks by meaning too.
    options.offline = true;
    // With `watch`, a call looks only at the files that have changed since the last one.
    options.watch = true;
    let memory = Memory::open(options)?.narrowed(Scope::agent("example/1"));

    let writer = memory.writer();
    writer.write(
        "studio",
        &NewEngram::new("Electric kiln", "- [fact] We fire to cone 6"),
    )?;
    let successor = Successor::New(NewEngram::new("Gas kiln", "- [fact] We fire to cone 10"));
    let first_day = "2026-03-01".parse()?;
    writer.supersede("Electric kiln", &successor, Some(first_day), &[])?;

    for month in ["2026-02", "2026-04"] {
        let mut search = Search::new("which cone do we fire to");
        search.as_of = Some(month.parse()?);
        for hit in memory.search(&search)?.hits {
            let first_line = hit.snippet.lines().next().unwrap_or_default();
            writeln!(std::io::stdout(), "{month}: {first_line}")?;
        }
    }
    Ok(())
}
