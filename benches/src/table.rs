//! Chooses the rows of a benchmark, and prints them as a markdown table.

use std::fmt::Display;

use crate::Outcome;

/// Returns the rows whose name contains one of `words`, or all of them if there are no words.
///
/// A word that fits no row is an error, so that a typing mistake does not pass for a result.
pub(crate) fn select<Row: Copy + Display>(rows: &[Row], words: &[String]) -> Outcome<Vec<Row>> {
    let fits = |row: &Row, word: &str| {
        let name = row.to_string().to_lowercase();
        name.contains(&word.to_lowercase())
    };
    for word in words {
        if !rows.iter().any(|row| fits(row, word)) {
            let names: Vec<_> = rows.iter().map(Row::to_string).collect();
            return Err(format!("no row has `{word}`; they are: {}", names.join("; ")).into());
        }
    }
    let is_wanted = |row: &Row| words.is_empty() || words.iter().any(|word| fits(row, word));
    Ok(rows.iter().copied().filter(is_wanted).collect())
}

pub(crate) fn print_header(columns: &[&str]) {
    println!("| {} |", columns.join(" | "));
    println!("|{}", "---|".repeat(columns.len()));
}

pub(crate) fn print_row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROWS: [&str; 3] = ["full sweep", "one write", "running MCP server"];

    #[test]
    fn no_words_select_every_row() {
        assert_eq!(select(&ROWS, &[]).unwrap(), ROWS);
    }

    #[test]
    fn any_word_selects_a_row_whatever_its_case() {
        let words = ["mcp".to_owned(), "Sweep".to_owned()];
        assert_eq!(select(&ROWS, &words).unwrap(), [ROWS[0], ROWS[2]]);
    }

    #[test]
    fn a_word_that_fits_no_row_is_an_error() {
        assert!(select(&ROWS, &["swep".to_owned()]).is_err());
    }
}
