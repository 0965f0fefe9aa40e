//! Finds the balances that someone has written down, such as `Balance: 87.50 EUR`.

use engram_model::{Date, Provenance};

use super::Books;
use crate::money::{Amount, Money};

/// The most words of an amount with its currency, as in `1 234 567,00 EUR`.
const MAX_MONEY_WORDS: usize = 5;
/// The words that may stand between "balance" and its amount, or between two amounts.
const LINKING_WORDS: [&str; 12] = [
    "", "=", "and", "as", "at", "balance", "is", "now", "of", "on", "stands", "today",
];
/// The words that may stand before "balance". After any other, it is some other balance.
const OPENING_WORDS: [&str; 6] = ["", "closing", "current", "ledger", "our", "the"];

const MARKUP: [char; 3] = ['*', '`', '_'];
const PUNCTUATION: [char; 4] = [':', ',', ';', '.'];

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
    /// Reads the numbered `lines` that start with one of `keywords`. One that names a day is held
    /// against the rows up to that day, and any other against all rows.
    pub(super) fn all_in(lines: Vec<(usize, &str)>, keywords: &[&str], books: &Books) -> Vec<Self> {
        let mut balances = Vec::new();
        for (line, text) in lines {
            let text = Provenance::of_line(text).map_or(text, |(_, rest)| rest);
            let words: Vec<_> = text
                .trim_start_matches(['-', '#', '>', ' '])
                .split_whitespace()
                .collect();
            let opening = words
                .iter()
                .take_while(|word| OPENING_WORDS.contains(&&*label(word)));
            let [keyword, rest @ ..] = &words[opening.count()..] else {
                continue;
            };
            if !keywords.contains(&&*label(keyword)) {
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
fn read_amounts(mut words: &[&str], books: &Books) -> (Option<Date>, Vec<Money>) {
    let mut day = None;
    let mut amounts = Vec::new();
    while let [word, rest @ ..] = words {
        if LINKING_WORDS.contains(&&*label(word)) {
            words = rest;
        } else if let Ok(date) = label(word).trim_matches(['(', ')']).parse() {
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

/// Returns the longest amount with which `words` start, and how many words it takes. One that
/// names no currency is in that of the ledger, unless that has several which fit.
fn leading_money(words: &[&str], books: &Books) -> Option<(Money, usize)> {
    let money_in = |words: &[&str]| {
        let text = words.join(" ").replace(MARKUP, "");
        let text = text.trim_end_matches(PUNCTUATION);
        let currencies = books.balances.keys();
        let mut readings = currencies.flat_map(|currency| Money::parse_in_cents(text, currency));
        let only_reading = readings.next().filter(|_| readings.next().is_none());
        Money::parse_in_cents(text, "").ok().or(only_reading)
    };
    let mut lengths = (1..=words.len().min(MAX_MONEY_WORDS)).rev();
    lengths.find_map(|length| Some((money_in(&words[..length])?, length)))
}

/// Returns `word` in lower case, without markup and without the punctuation that ends it.
fn label(word: &str) -> String {
    let word = word.replace(MARKUP, "").to_lowercase();
    word.trim_end_matches(PUNCTUATION).to_owned()
}
