//! Flags a pin that waits for a person.

use engram_graph::Node;
use engram_model::Pin;

use crate::{
    context::Context,
    flag::Flag,
    rule::{DEFAULTS, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unconfirmed-pin",
    summary: "a pin is proposed, or the pinned text has changed",
    explanation: "A pinned engram is in every briefing, so only a person can pin one, and the pin \
        holds only for the text that they saw. Read the engram. `engram pin` puts it into force, \
        and `engram pin --remove` drops the pin or the proposal. A bare `pinned: true` raises \
        nothing, since other tools write that too.",
    weight: 80,
    check,
    ..DEFAULTS
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    context
        .notes()
        .filter_map(|node| flag(context, node))
        .collect()
}

fn flag(context: &Context<'_>, node: Node) -> Option<Flag> {
    let summary = context.summary(node);
    let pin = summary.traits.pin?;
    let field = context.engram(node).field(Pin::FIELD)?;
    let is_proposal = field.value.as_str() == Some(Pin::PROPOSAL);
    let evidence = match pin {
        Pin::Changed => "it has changed since a person pinned it, so briefings leave it out",
        Pin::Proposed if is_proposal && summary.is_current(context.today) => {
            "a pin is proposed, which would put it into every briefing"
        }
        _ => return None,
    };
    let action = "Have a person read it and run `engram pin`, or `engram pin --remove`";
    Some(Flag::new(node, field.line, evidence, action))
}
