//! Searches by text, which needs none of the default features: `cargo run --example text_search -- FOLDER QUERY`

use std::io::Write;

use engram_loop::{Memory, Options, Search, SearchMode};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, root, query] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("name a folder and a query".into());
    };
    let (mut options, mut search) = (Options::from_env()?, Search::new(query));
    (options.roots, search.mode) = (vec![root.into()], SearchMode::Text);
    for hit in Memory::open(options)?.search(&search)?.hits {
        writeln!(
            std::io::stdout(),
            "{}:{}: {}",
            hit.path,
            hit.line,
            hit.title
        )?;
    }
    Ok(())
}
