//! Checks that any text can be read as an amount, a ledger or a list of hypotheses, that an amount
//! reads back as itself, and that a booking changes the balance by exactly its amount or not at all.
#![no_main]

use engram_learn::plumbing::{Books, Hypotheses, Money};
use engram_model::Engram;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(bytes));

fn check(bytes: &[u8]) {
    let mut file = Engram::parse("LEDGER.md", bytes);
    let text = file.text().to_owned();
    if let Ok(money) = Money::parse(&text, "EUR") {
        assert_eq!(Money::parse(&money.to_string(), ""), Ok(money));
    }
    Hypotheses::read(&file);
    let books = Books::read(&file);
    books.stated_in(&file);

    let money = Money::parse("-1.25 EUR", "").unwrap();
    let mut expected = books.balances.get("EUR").copied().unwrap_or_default();
    expected += money.amount;
    if let Ok(row) = books.booking("2026-06-01".parse().unwrap(), money, &text, "")
        && Books::add(&mut file, &row).is_ok()
    {
        assert_eq!(Books::read(&file).balances["EUR"], expected);
    }
}
