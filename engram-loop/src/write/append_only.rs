//! Keeps an agent from taking anything out of `LEDGER.md` or `HYPOTHESES.md`.

use engram_learn::plumbing::{BOOKS_PATH, Books, HYPOTHESES_PATH, Hypotheses};
use engram_model::{Engram, FileChange};

use crate::{Error, access::Attempt, caller::Caller, domain::Domain};

/// Refuses a change that loses or alters an entry of one of those files, unless a person makes it.
/// A change that `repairs_links` may alter an entry's words.
pub(super) fn check(
    caller: &Caller,
    domain: &Domain,
    file: &FileChange,
    repairs_links: bool,
) -> Result<(), Error> {
    let entries_of = match &*file.path {
        BOOKS_PATH => rows,
        HYPOTHESES_PATH => hypotheses,
        _ => return Ok(()),
    };
    if !domain.manifest().is_on("journal") {
        return Ok(());
    }
    let entries_in = |bytes: &Option<Vec<u8>>| {
        let parsed = domain.parse(&file.path, bytes.as_deref().unwrap_or_default());
        parsed.map(|file| entries_of(&file))
    };
    let mut after = entries_in(&file.after)?.into_iter();
    let is_kept = |old: Entry| {
        after.any(|new| new.facts == old.facts && (repairs_links || new.words == old.words))
    };
    if entries_in(&file.before)?.into_iter().all(is_kept) {
        return Ok(());
    }
    caller
        .access
        .require(Attempt::RewriteRecord(&file.path), Some(domain))
}

/// A row, a hypothesis or its conclusion.
struct Entry {
    /// What no link is part of.
    facts: String,
    words: String,
}

/// Returns the rows, and then those that can't be read, which only their writer can mend.
fn rows(file: &Engram) -> Vec<Entry> {
    let books = Books::read(file);
    let mut entries = Vec::new();
    for row in books.rows {
        entries.push(Entry {
            facts: format!("{} {}", row.day, row.money),
            words: format!("{} {}", row.purpose, row.reference),
        });
    }
    for (line, cause) in books.faults {
        entries.push(Entry {
            facts: cause,
            words: file.text()[file.lines().span(line, line)].trim().to_owned(),
        });
    }
    entries
}

fn hypotheses(file: &Engram) -> Vec<Entry> {
    let mut entries = Vec::new();
    for known in Hypotheses::read(file).0 {
        entries.push(Entry {
            facts: format!("{} {:?}", known.number, known.day),
            words: format!("{} {}", known.claim, known.test),
        });
        entries.extend(known.conclusion.map(|words| Entry {
            facts: known.number.to_string(),
            words,
        }));
    }
    entries
}
