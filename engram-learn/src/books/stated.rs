//! Finds the balances that someone has written down, such as `Balance: 87.50 EUR`.

use engram_model::{Date, Provenance};

use super::Books;
use crate::money::{Amount, Money};

/// The most words of an amount with its currency, as in `1 234 567,00 EUR`.
const MAX_MONEY_WORDS: usize = 5;
/// The words that may stand between "balance" and its amount, or between two amounts.
const LINKING_WORDS: [&str; 11] = [
    "", "=", "and", "as", "at", "is", "now", "of", "on", "stands", "today",
];
/// The words that may stand before "balance". After any other, it is some other balance.
const OPENING_WORDS: [&str; 7] = ["", "closing", "current", "ledger", "our", "the", "total"];

/// A balance that someone has written down, and what the rows give.
#[derive(Clone, Debug)]
pub struct StatedBalance {
    /// The line on which it stands.
    pub line: usize,
    /// What is written.
    pub stated: Money,
    /// What the rows in that currency add up to.
    pub actual: Amount,
}

impl StatedBalance {
    /// Reads the numbered `lines` that start by giving the balance. One that names a day is held
    /// against the rows up to that day, and any other against all rows.
    pub(super) fn all_in(lines: Vec<(usize, &str)>, books: &Books) -> Vec<Self> {
        let mut balances = Vec::new();
        for (line, text) in lines {
            let text = Provenance::of_line(text).map_or(text, |(_, rest)| rest);
            let words: Vec<_> = text.split_whitespace().map(plain_word).collect();
            let opening = words
                .iter()
                .take_while(|word| OPENING_WORDS.contains(&word.as_str()));
            let [keyword, rest @ ..] = &words[opening.count()..] else {
                continue;
            };
            if keyword != "balance" && keyword != "balances" {
                continue;
            }
            let (last_day, amounts) = read_amounts(rest, books);
            for stated in amounts {
                let actual = match last_day {
                    Some(day) => books.balance_on(day, &stated.currency),
                    None => books
                        .balances
                        .get(&stated.currency)
                        .copied()
                        .unwrap_or_default(),
                };
                balances.push(Self {
                    line,
                    stated,
                    actual,
                });
            }
        }
        balances
    }
}

impl Books {
    fn balance_on(&self, day: Date, currency: &str) -> Amount {
        let rows = self.rows.iter();
        let counted = rows.filter(|row| row.day <= day && row.money.currency == currency);
        counted.map(|row| row.money.amount).sum()
    }
}

/// Returns the day and the amounts with which `words` start.
fn read_amounts(mut words: &[String], books: &Books) -> (Option<Date>, Vec<Money>) {
    let mut day = None;
    let mut amounts = Vec::new();
    while let [word, rest @ ..] = words {
        if LINKING_WORDS.contains(&word.as_str()) {
            words = rest;
        } else if let Ok(date) = word.trim_matches(['(', ')']).parse() {
            day = Some(date);
            words = rest;
        } else if let Some((money, length)) = leading_money(words, books) {
            amounts.push(money);
            words = &words[length..];
        } else {
            break;
        }
    }
    (day, amounts)
}

/// Returns the longest amount with which `words` start in one of the ledger's currencies, and how
/// many words it takes. An amount that could be in several of them is none.
fn leading_money(words: &[String], books: &Books) -> Option<(Money, usize)> {
    (1..=words.len().min(MAX_MONEY_WORDS))
        .rev()
        .find_map(|length| {
            let text = words[..length].join(" ");
            let mut readings = books
                .balances
                .keys()
                .flat_map(|currency| Money::parse(&text, currency));
            let money = readings.next()?;
            readings.next().is_none().then_some((money, length))
        })
}

/// Returns `word` in lower case, without markup and without the punctuation that ends it.
fn plain_word(word: &str) -> String {
    if word.chars().all(|character| "-*#>".contains(character)) {
        return String::new();
    }
    let word = word.replace(['*', '`', '_'], "").to_lowercase();
    word.trim_end_matches([':', ',', ';', '.']).to_owned()
}
