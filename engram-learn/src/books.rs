//! Reads `LEDGER.md`, the table of an agent's money, and adds rows to it.

mod stated;
mod table;

use std::collections::BTreeMap;

use engram_model::{
    Date, EditError, Engram,
    text::{excerpt, squeeze},
};

pub use self::stated::StatedBalance;
use self::table::{Cells, Entry, HEADER};
use crate::money::{Amount, Money};

/// The path of the file within a domain.
pub const BOOKS_PATH: &str = "LEDGER.md";
const INTRODUCTION: &str = "# Ledger\n\nMoney that goes out is negative. Rows are only ever added, \
    and a mistake is reversed by a new row.\n";
/// How the purpose of a reversal starts. The number of the reversed row follows.
const REVERSAL_START: &str = "Reverses row ";
/// How many characters of a reference an error repeats.
const SHOWN_CHARS: usize = 60;

/// What a ledger says.
#[derive(Debug, Default)]
pub struct Books {
    /// The rows that could be read, in the order of the file.
    pub rows: Vec<Row>,
    /// The line of each row that could not be read, and why.
    pub faults: Vec<(usize, String)>,
    /// The balances that people have written into the file.
    pub stated: Vec<StatedBalance>,
    /// The sum of the rows in each currency.
    pub balances: BTreeMap<String, Amount>,
    /// The last line of the last table, if that has our own columns.
    last_table_line: Option<usize>,
}

/// One movement of money.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// Its place among all rows, from 1.
    pub number: usize,
    /// The day on which the money moved.
    pub day: Date,
    /// What came in or went out.
    pub money: Money,
    /// What it was for.
    pub purpose: String,
    /// An invoice, a transaction or the like, by which it can be checked.
    pub reference: String,
}

impl Books {
    /// Reads a ledger.
    pub fn read(file: &Engram) -> Self {
        let mut books = Self::default();
        let mut prose = Vec::new();
        for (line, entry) in table::entries(file) {
            match entry {
                Entry::Header { is_standard } => {
                    books.last_table_line = is_standard.then_some(line + 1)
                }
                Entry::OtherTable => {
                    let cause =
                        "this table has no columns named Date and Amount, so none of it counts";
                    books.faults.push((line, cause.into()));
                }
                Entry::Prose(text) if table::is_stray_row(text) => {
                    let cause = "this looks like a payment and is no row; part its cells with |";
                    books.faults.push((line, cause.into()));
                }
                Entry::Prose(text) => prose.push((line, text)),
                Entry::Row(cells) => {
                    books.last_table_line = books.last_table_line.map(|_| line);
                    if let Err(cause) = books.take_row(line, &cells) {
                        books.faults.push((line, cause));
                    }
                }
            }
        }
        let in_prose = StatedBalance::all_in(prose, &["balance", "balances", "total"], &books);
        books.stated.extend(in_prose);
        books
    }

    /// Returns the balances that the bullets of the `state` give.
    pub fn stated_in(&self, state: &Engram) -> Vec<StatedBalance> {
        let bullets = state.bullets();
        let lines = bullets.map(|(span, text)| (state.lines().line_of(span.start), text));
        StatedBalance::all_in(lines.collect(), &["balance", "balances"], self)
    }

    /// Returns a row to add, unless one that stands has its amount and its reference. An agent
    /// that was cut short may try a booking again.
    pub fn booking(
        &self,
        day: Date,
        money: Money,
        purpose: &str,
        reference: &str,
    ) -> Result<Row, String> {
        let row = Row {
            number: self.next_number(),
            day,
            money,
            purpose: squeeze(purpose),
            reference: squeeze(reference),
        };
        if row.purpose.is_empty() {
            return Err("an amount needs its purpose; say what it was for".into());
        }
        let is_twin = |other: &&Row| other.money == row.money && other.reference == row.reference;
        let twin = self.standing().into_iter().find(is_twin);
        match twin.filter(|_| !row.reference.is_empty()) {
            Some(twin) => Err(format!(
                "row {} has booked this already; if it was paid again, give another reference",
                twin.number
            )),
            None => Ok(row),
        }
    }

    /// Returns the row that takes back the one with this reference or number.
    pub fn reversal(&self, day: Date, name: &str, reason: &str) -> Result<Row, String> {
        let name = name.trim();
        let standing = self.standing();
        let is_meant = |row: &&&Row| {
            !name.is_empty() && (row.reference == name || row.number.to_string() == name)
        };
        let meant: Vec<_> = standing.iter().filter(is_meant).collect();
        let shown = excerpt(name, SHOWN_CHARS);
        let mistaken = match meant[..] {
            [only] => only,
            [] => {
                return Err(format!(
                    "no row that stands has the reference or number `{shown}`; read {BOOKS_PATH}"
                ));
            }
            [first, second, ..] => {
                return Err(format!(
                    "`{shown}` could be row {} or row {}; give the number or reference that only one has",
                    first.number, second.number
                ));
            }
        };
        let reason = if reason.trim().is_empty() {
            &mistaken.purpose
        } else {
            reason
        };
        Ok(Row {
            number: self.next_number(),
            day,
            money: Money {
                amount: -mistaken.money.amount,
                currency: mistaken.money.currency.clone(),
            },
            purpose: format!("{REVERSAL_START}{}: {}", mistaken.number, squeeze(reason)),
            reference: mistaken.reference.clone(),
        })
    }

    /// Gives an empty `file` its title and its table.
    pub fn start(file: &mut Engram) -> Result<(), EditError> {
        if !file.body().trim().is_empty() {
            return Ok(());
        }
        file.append(&format!("{INTRODUCTION}\n{HEADER}"))
    }

    /// Adds `row` to the last table of `file`, or in a new table if that has other columns.
    /// It fails unless the row then counts.
    pub fn add(file: &mut Engram, row: &Row) -> Result<(), String> {
        let rows_before = Self::read(file).rows.len();
        Self::insert(file, row).map_err(|error| error.to_string())?;
        if Self::read(file).rows.len() != rows_before + 1 {
            return Err(format!(
                "the row would not count; close the open code block or comment in {BOOKS_PATH}"
            ));
        }
        Ok(())
    }

    fn insert(file: &mut Engram, row: &Row) -> Result<(), EditError> {
        Self::start(file)?;
        let text = table::render(row);
        match Self::read(file).last_table_line {
            Some(line) if line < file.lines().count() => {
                let end = file.lines().start(line + 1);
                let line_end = if file.text()[..end].ends_with("\r\n") {
                    "\r\n"
                } else {
                    "\n"
                };
                file.splice(vec![(end..end, text + line_end)])
            }
            Some(_) => file.append(&text),
            None => file.append(&format!("\n{HEADER}\n{text}")),
        }
    }

    fn next_number(&self) -> usize {
        self.rows.len() + self.faults.len() + 1
    }

    /// Returns the rows that are no reversal, and have not been reversed. A row that is typed in
    /// shifts the numbers below it, so a number only chooses among rows that a reversal fits.
    fn standing(&self) -> Vec<&Row> {
        let mut alike: BTreeMap<_, BTreeMap<usize, &Row>> = BTreeMap::new();
        for row in &self.rows {
            let key = |amount| (amount, &row.money.currency, &row.reference);
            let Some(number) = row.reversed_number() else {
                alike
                    .entry(key(row.money.amount))
                    .or_default()
                    .insert(row.number, row);
                continue;
            };
            let fitting = alike.entry(key(-row.money.amount)).or_default();
            fitting
                .remove(&number)
                .or_else(|| Some(fitting.pop_last()?.1));
        }
        alike
            .into_values()
            .flat_map(BTreeMap::into_values)
            .collect()
    }

    fn take_row(&mut self, line: usize, cells: &Cells) -> Result<(), String> {
        if cells.has_too_many {
            return Err("the row has more cells than its table; write a | in a cell as \\|".into());
        }
        let mut money = Money::parse(&cells.amount, &cells.currency);
        if cells.is_total(!self.rows.is_empty()) {
            if let [only] = Vec::from_iter(self.balances.keys())[..]
                && cells.currency.is_empty()
            {
                money = money.or_else(|_| Money::parse(&cells.amount, only));
            }
            self.state_balance(line, money?);
            return Ok(());
        }
        let money = money?;
        let day = cells
            .date
            .parse::<Date>()
            .map_err(|error| error.to_string())?;
        let running_balance = Money::parse(&cells.balance, &money.currency);
        *self.balances.entry(money.currency.clone()).or_default() += money.amount;
        if let Ok(balance) = running_balance {
            self.state_balance(line, balance);
        }
        self.rows.push(Row {
            number: self.next_number(),
            day,
            money,
            purpose: cells.purpose.clone(),
            reference: cells.reference.clone(),
        });
        Ok(())
    }

    /// Notes a balance within a table, which is that of the rows so far.
    fn state_balance(&mut self, line: usize, stated: Money) {
        let actual = self
            .balances
            .get(&stated.currency)
            .copied()
            .unwrap_or_default();
        self.stated.push(StatedBalance {
            line,
            stated,
            actual,
        });
    }
}

impl Row {
    fn reversed_number(&self) -> Option<usize> {
        let (number, _) = self.purpose.strip_prefix(REVERSAL_START)?.split_once(':')?;
        number.parse().ok()
    }
}

#[cfg(test)]
mod tests;
