//! Sweeps a folder, with no index or model: `cargo run --example sweep_folder -- FOLDER DATE`

use std::io::Write;

use engram_store::Folder;
use engram_sweep::{Corpus, Sweep};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, root, today] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("name a folder, and the date to reason from".into());
    };
    let folder = Folder::open(root)?;
    let corpus = Corpus::new(
        "notes",
        folder.manifest()?,
        folder.read_all(&mut folder.scan()?),
    );
    for finding in Sweep::new(today.parse()?).run(&[corpus]).findings {
        writeln!(
            std::io::stdout(),
            "{}:{}: {}: {}",
            finding.path,
            finding.line,
            finding.rule,
            finding.evidence
        )?;
    }
    Ok(())
}
