//! Reads the lines of a ledger's tables as people type them, and writes a row.

use engram_model::{
    Date, Engram,
    text::{fold, slug, split_lines, words},
};

use super::Row;

/// The first two lines of a table that we start.
pub(super) const HEADER: &str =
    "| Date | Amount | Currency | Purpose | Reference |\n|---|--:|---|---|---|";
/// The columns of that table, and of rows that have no header above them.
const STANDARD_COLUMNS: [&str; 5] = ["date", "amount", "currency", "purpose", "reference"];
/// Other names that people give to the columns.
const SYNONYMS: [(&str, &str); 5] = [
    ("day", "date"),
    ("description", "purpose"),
    ("memo", "purpose"),
    ("ref", "reference"),
    ("sum", "amount"),
];

/// What a row is called that sums up others.
const TOTAL_LABELS: [&str; 4] = ["balance", "closing-balance", "subtotal", "total"];

/// What one line of the file is.
pub(super) enum Entry<'a> {
    /// The header of a table of money, and whether it has our own columns.
    Header {
        is_standard: bool,
    },
    /// The header of a table that is about something else.
    OtherTable,
    Row(Cells),
    Prose(&'a str),
}

/// The cells of a row, by their columns.
pub(super) struct Cells {
    pub(super) date: String,
    pub(super) amount: String,
    pub(super) currency: String,
    pub(super) purpose: String,
    pub(super) reference: String,
    /// The balance after this row, where the table has such a column.
    pub(super) balance: String,
    pub(super) has_too_many: bool,
}

/// Returns what each line of the body is, with its number. Code blocks and comments are left out.
pub(super) fn entries(file: &Engram) -> Vec<(usize, Entry<'_>)> {
    let first_line = file.lines().line_of(file.text().len() - file.body().len());
    let lines: Vec<&str> = split_lines(file.body()).map(str::trim).collect();
    let mut columns = STANDARD_COLUMNS.map(str::to_owned).to_vec();
    let mut is_in_other_table = false;
    let mut awaited_end = None;
    let mut entries = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if is_hidden(line, &mut awaited_end) || is_rule(line) {
            continue;
        }
        let cells = split_cells(line);
        let is_row = line.starts_with('|') || cells.len() > 2;
        let entry = if !is_row {
            is_in_other_table = false;
            Entry::Prose(line)
        } else if lines.get(index + 1).is_some_and(|next| is_rule(next)) && !has_date(&cells) {
            let named: Vec<_> = cells.iter().map(|cell| column_name(cell)).collect();
            let has = |name| named.iter().any(|column| column == name);
            is_in_other_table = !has("date") || !has("amount");
            if is_in_other_table {
                Entry::OtherTable
            } else {
                columns = named;
                Entry::Header {
                    is_standard: columns == STANDARD_COLUMNS,
                }
            }
        } else if is_in_other_table || cells.iter().all(String::is_empty) {
            continue;
        } else {
            Entry::Row(Cells::new(&cells, &columns))
        };
        entries.push((first_line + index, entry));
    }
    entries
}

/// Returns the line of the table for `row`.
pub(super) fn render(row: &Row) -> String {
    let escaped = |text: &str| text.replace('|', "\\|");
    format!(
        "| {} | {} | {} | {} | {} |",
        row.day,
        row.money.amount,
        row.money.currency,
        escaped(&row.purpose),
        escaped(&row.reference)
    )
}

impl Cells {
    fn new(cells: &[String], columns: &[String]) -> Self {
        let cell = |name: &str| {
            let position = columns.iter().position(|column| column == name);
            let text = position.and_then(|position| cells.get(position));
            text.cloned().unwrap_or_default()
        };
        Self {
            date: cell("date").replace(['*', '`'], ""),
            amount: cell("amount"),
            currency: cell("currency"),
            purpose: cell("purpose"),
            reference: cell("reference"),
            balance: cell("balance"),
            has_too_many: cells
                .iter()
                .skip(columns.len())
                .any(|cell| !cell.is_empty()),
        }
    }

    /// Whether the row sums up those above it: it has no date and says so, or says nothing else.
    pub(super) fn is_total(&self, has_rows_above: bool) -> bool {
        if self
            .date
            .contains(|character: char| character.is_ascii_digit())
        {
            return has_rows_above && TOTAL_LABELS.contains(&&*slug(&self.purpose));
        }
        let label = fold(&format!("{} {}", self.date, self.purpose));
        words(&label).any(|word| TOTAL_LABELS.contains(&word))
    }
}

/// Whether a `line` outside the tables starts with a date and a number, as a payment does.
pub(super) fn is_stray_row(line: &str) -> bool {
    let mut pieces = line
        .trim_start_matches(['-', '*', ' '])
        .split([' ', '\t', ';', ','])
        .filter(|piece| !piece.is_empty());
    let starts_with_date = pieces
        .next()
        .is_some_and(|first| first.trim_end_matches(':').parse::<Date>().is_ok());
    starts_with_date
        && pieces
            .next()
            .is_some_and(|second| second.contains(|character: char| character.is_ascii_digit()))
}

/// Whether `line` is part of a code block or a comment. `awaited_end` holds the text that ends one.
fn is_hidden(line: &str, awaited_end: &mut Option<&'static str>) -> bool {
    let mut rest = line;
    if awaited_end.is_none() {
        let delimiters = [("```", "```"), ("~~~", "~~~"), ("<!--", "-->")];
        let Some((start, end)) = delimiters
            .into_iter()
            .find(|(start, _)| line.starts_with(start))
        else {
            return false;
        };
        *awaited_end = Some(end);
        rest = &line[start.len()..];
    }
    awaited_end.take_if(|end| rest.contains(*end));
    true
}

/// Whether `line` is the one under a table's header.
fn is_rule(line: &str) -> bool {
    line.contains('|')
        && line.contains('-')
        && line.chars().all(|character| "|-: \t".contains(character))
}

fn has_date(cells: &[String]) -> bool {
    cells.iter().any(|cell| cell.parse::<Date>().is_ok())
}

fn split_cells(line: &str) -> Vec<String> {
    let mut cells = Vec::new();
    let mut cell = String::new();
    for character in line.strip_prefix('|').unwrap_or(line).chars() {
        if character != '|' {
            cell.push(character);
        } else if cell.ends_with('\\') {
            cell.pop();
            cell.push('|');
        } else {
            cells.push(std::mem::take(&mut cell));
        }
    }
    cells.extend((!cell.is_empty()).then_some(cell));
    cells.iter().map(|cell| cell.trim().to_owned()).collect()
}

fn column_name(heading: &str) -> String {
    let heading = fold(heading);
    let name = words(&heading).next().unwrap_or_default();
    let synonym = SYNONYMS.iter().find(|(other, _)| *other == name);
    synonym.map_or(name, |(_, standard)| standard).to_owned()
}
