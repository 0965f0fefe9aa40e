//! Flags a stated balance that the rows of `LEDGER.md` do not add up to.

use engram_learn::plumbing::{Amount, BOOKS_PATH, Books, StatedBalance};

use super::state::{self, handover_file};
use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "ledger-balance",
    family: Family::Structural,
    summary: "a stated balance disagrees with the rows of `LEDGER.md`",
    explanation: "A line of `LEDGER.md` or `STATE.md` such as `Balance: 87.50 EUR` is held against \
        all rows, or against those up to a day that follows the word. A Total row and a Balance \
        column are held against the rows so far. Add the row that is missing, or correct the \
        balance.",
    weight: 68,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let Some(ledger) = handover_file(context, BOOKS_PATH) else {
        return Vec::new();
    };
    let books = Books::read(context.engram(ledger));
    let in_state =
        state::find(context).map(|state| (state, books.stated_in(context.engram(state))));
    let mut flags = Vec::new();
    for (node, balances) in [(ledger, books.stated)].into_iter().chain(in_state) {
        let mut last_gap = None;
        for StatedBalance {
            line,
            stated,
            actual,
        } in balances
        {
            // One slip in a column of balances carries on in every row below it.
            let gap = Some((
                [stated.amount, -actual].into_iter().sum::<Amount>(),
                stated.currency.clone(),
            ));
            if stated.amount != actual && gap != last_gap {
                let evidence =
                    format!("the balance is given as {stated}, and the rows add up to {actual}");
                let action = "Add the row that is missing, or correct the balance";
                flags.push(Flag::new(node, line, evidence, action));
            }
            last_gap = gap;
        }
    }
    flags
}
