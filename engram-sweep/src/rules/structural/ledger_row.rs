//! Flags a row of `LEDGER.md` that can't be read.

use engram_learn::plumbing::{BOOKS_PATH, Books};

use super::state::handover_file;
use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "ledger-row",
    family: Family::Structural,
    summary: "a row of `LEDGER.md` can't be read",
    explanation: "Such a row is missing from the balance. It needs a date, an amount that can be \
        read in only one way, and a currency. A person mends it in place.",
    weight: 70,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let Some(node) = handover_file(context, BOOKS_PATH) else {
        return Vec::new();
    };
    let faults = Books::read(context.engram(node)).faults.into_iter();
    let action = "Mend the row, which the balance leaves out";
    faults
        .map(|(line, cause)| Flag::new(node, line, cause, action))
        .collect()
}
