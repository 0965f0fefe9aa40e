//! Sweeps a folder, with no index or model: `cargo run --example sweep_folder -- FOLDER DATE`

use std::{
    env,
    error::Error,
    io::{self, Write},
};

use engram_store::Folder;
use engram_sweep::{Corpus, Sweep};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [root, today] = &arguments[..] else {
        return Err("name a folder, and the date to reason from".into());
    };
    let folder = Folder::open(root)?;
    let engrams = folder.read_all(&mut folder.scan()?);
    let corpus = Corpus::new("notes", folder.manifest()?, engrams);
    let report = Sweep::new(today.parse()?).run(&[corpus]);

    let mut stdout = io::stdout().lock();
    for finding in report.findings {
        let place = format!("{}:{}", finding.path, finding.line);
        writeln!(stdout, "{place}: {}: {}", finding.rule, finding.evidence)?;
    }
    Ok(())
}
