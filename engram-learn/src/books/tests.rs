use super::*;
use crate::testing::day;

fn ledger(text: &str) -> Engram {
    Engram::parse(BOOKS_PATH, text.as_bytes())
}

fn balances(books: &Books) -> Vec<String> {
    let balances = books.balances.iter();
    balances
        .map(|(currency, amount)| format!("{amount} {currency}"))
        .collect()
}

fn book(file: &mut Engram, amount: &str, purpose: &str, reference: &str) -> Result<(), String> {
    let money = Money::parse(amount, "")?;
    let row = Books::read(file).booking(day(0), money, purpose, reference)?;
    Books::add(file, &row)
}

fn wrong_lines(balances: &[StatedBalance]) -> Vec<usize> {
    let wrong = balances
        .iter()
        .filter(|balance| balance.stated.amount != balance.actual);
    wrong.map(|balance| balance.line).collect()
}

#[test]
fn a_purpose_cannot_pose_as_a_cell_or_a_row() {
    let mut file = ledger("");
    let purpose = "a | b\\ | 2026-01-01 | 99 | EUR |";

    book(
        &mut file,
        "-1 EUR",
        &purpose.replace(" | 2026", "\n| 2026"),
        "",
    )
    .unwrap();

    let books = Books::read(&file);
    assert_eq!(balances(&books), ["-1.00 EUR"]);
    assert_eq!(books.rows[0].purpose, purpose);
}

#[test]
fn a_table_typed_by_hand_is_read_and_its_bad_rows_are_named() {
    let books = Books::read(&ledger(
        "---\ntitle: Money\n---\n**Amount** | Date | Description\n--- | --- | ---\n\
         €1.000,50 | 1 June 2026 | Grant\n\n|-5 USD|2026-06-02\n| 1,200 EUR | 2026-06-03 |\n\
         | 1 EUR | soon |\n```\n| 7 EUR | 2026-06-03 |\n```\n",
    ));

    assert_eq!(balances(&books), ["1000.50 EUR", "-5.00 USD"]);
    assert_eq!(
        Vec::from_iter(books.faults.iter().map(|(line, _)| *line)),
        [9, 10]
    );
}

#[test]
fn a_row_joins_its_table_above_a_footer_and_keeps_the_line_ends() {
    let text = format!("{HEADER}\n| 2026-05-01 | 9 | EUR | Gift | |\n\nKept by hand.\n");
    let mut file = ledger(&text.replace('\n', "\r\n"));

    book(&mut file, "-1 EUR", "Clay", "c1").unwrap();

    assert!(
        file.text()
            .ends_with("| -1.00 | EUR | Clay | c1 |\r\n\r\nKept by hand.\r\n")
    );
}

#[test]
fn a_booking_stands_once_until_it_is_reversed() {
    let mut file = ledger("");
    book(&mut file, "-4 EUR", "Clay", "c1").unwrap();
    assert!(
        book(&mut file, "-4 EUR", "Clay", "c1")
            .unwrap_err()
            .contains("row 1")
    );

    let reversal = Books::read(&file)
        .reversal(day(1), "c1", "Never paid")
        .unwrap();
    Books::add(&mut file, &reversal).unwrap();

    assert_eq!(balances(&Books::read(&file)), ["0.00 EUR"]);
    assert!(Books::read(&file).reversal(day(1), "1", "").is_err());
    book(&mut file, "-4 EUR", "Clay", "c1").unwrap();
}

#[test]
fn stated_balances_are_held_against_the_rows() {
    let books = Books::read(&ledger(
        "| Date | Amount | Currency | Balance |\n|-|-|-|-|\n| 2026-06-01 | 10 | EUR | 10 |\n\
         | 2026-06-02 | -3 | EUR | 8 |\n| **Total** | 7 | EUR | |\n\n\
         Balance on 2026-06-01: 10 EUR\n**Balance:** €6,00\nThe balance is 7.\n",
    ));
    let state = ledger(
        "- [observed 2026-06-01] Balance is 10.00 EUR after the grant\n\
         - [inferred] The client's balance is 5 EUR\n- Balance: 7 EUR\n",
    );

    assert_eq!(books.stated.len(), 6);
    assert_eq!(wrong_lines(&books.stated), [4, 8]);
    assert_eq!(wrong_lines(&books.stated_in(&state)), [1]);
}

#[test]
fn a_stated_balance_keeps_its_own_sign_and_currency() {
    let books = Books::read(&ledger(&format!(
        "{HEADER}\n| 2026-06-01 | -1200 | EUR | Rent | |\n| Total | -1200 | | | |\n\n\
         Balance: - 1,200 EUR\nBalance: -1200 USD\n"
    )));

    assert_eq!((books.stated.len(), books.faults.len()), (3, 0));
    assert_eq!(wrong_lines(&books.stated), [7]);
}

#[test]
fn a_reversal_holds_after_a_row_is_typed_in_above_it() {
    let books = Books::read(&ledger(&format!(
        "{HEADER}\n| 2026-05-01 | 9 | EUR | Gift | g1 |\n| 2026-06-01 | -4 | EUR | Clay | c1 |\n\
         | 2026-06-02 | 4 | EUR | Reverses row 1: Clay | c1 |\n"
    )));

    assert!(books.reversal(day(2), "c1", "").is_err());
    assert!(books.reversal(day(2), "g1", "").is_ok());
}

#[test]
fn a_dated_total_is_no_payment_and_a_payment_outside_the_table_is_a_fault() {
    let books = Books::read(&ledger(&format!(
        "{HEADER}\n| 2026-06-01 | 100 | EUR | Balance | |\n| 2026-06-03 | 100 | EUR | **Total** | |\n\
         2026-06-04\t-12.50\tEUR\tCoffee\n\nTotal: 90 EUR\n"
    )));

    assert_eq!(balances(&books), ["100.00 EUR"]);
    assert_eq!(books.faults[0].0, 5);
    assert_eq!(wrong_lines(&books.stated), [7]);
}
