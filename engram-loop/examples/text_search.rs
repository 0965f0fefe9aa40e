//! Searches by text, which needs none of the default features.
//!
//! Run it as `cargo run --example text_search -- FOLDER QUERY`.

use std::io::Write;

use engram_loop::{Hit, Memory, Options, Search, SearchMode};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, root, query] = &arguments[..] else {
        return Err("name a folder and a query".into());
    };
    let mut options = Options::from_env()?;
    options.roots = vec![root.into()];
    let mut search = Search::new(query);
    search.mode = SearchMode::Text;

    for Hit {
        path, line, title, ..
    } in Memory::open(options)?.search(&search)?.hits
    {
        writeln!(std::io::stdout(), "{path}:{line}: {title}")?;
    }
    Ok(())
}
