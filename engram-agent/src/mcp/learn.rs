//! The `learn` tool. It reports, answers and suggests; it has no way to keep, accept or approve.

use engram_loop::{Error, Feedback, Memory, Suggestion};
use serde_json::{Value, json};

use super::arguments::Arguments;

const PAGE: usize = 60;

pub(super) fn call(memory: &Memory, arguments: &Arguments) -> Result<Value, Error> {
    let mut learner = memory.learner();
    learner.domains.extend(arguments.owned("domain"));
    let [action, text] = ["action", "text"].map(|name| arguments.text(name));
    let id = || {
        arguments
            .get("id")
            .ok_or_else(|| Error::Invalid(format!("the action {action} needs `id`")))
    };
    Ok(match (action, action.parse(), action.parse()) {
        (_, Ok(verdict), _) => {
            let mut feedback = Feedback::new(verdict);
            (feedback.query, feedback.note) = (arguments.text("query").into(), text.into());
            json!(learner.report(id()?, &feedback)?)
        }
        (_, _, Ok(grade)) => json!(learner.grade(id()?, grade)?),
        ("", ..) => {
            let mut all = learner.overview()?;
            // A person decides on these, so the agent needs only to know that they wait.
            all.iter_mut()
                .flat_map(|own| &mut own.changes)
                .for_each(|own| own.change.body.clear());
            json!({ "domains": all })
        }
        ("answer", ..) => {
            let reading = learner.answer(id()?, text)?;
            json!({ "address": reading.address, "content": super::reply::page(&reading.content, 12_000) })
        }
        ("activity", ..) => {
            let (all, offset) = (learner.activity()?, arguments.number("offset").unwrap_or(0));
            let shown: Vec<_> = all.iter().skip(offset).take(PAGE).collect();
            json!({ "activity": shown, "next_offset": Some(offset.saturating_add(PAGE)).filter(|&next| next < all.len()) })
        }
        ("suggest", ..) => {
            let mut suggestion = Suggestion::default();
            (suggestion.text, suggestion.cites) = (text.into(), arguments.list("cites"));
            [suggestion.importance, suggestion.certainty] =
                ["importance", "certainty"].map(|name| arguments.share(name));
            json!({ "staged": learner.suggest(&suggestion)? })
        }
        ("word", ..) => learner
            .word(id()?, text)
            .map(|()| json!({ "worded": true, "status": "proposed" }))?,
        _ => {
            return Err(Error::Invalid(
                "`action` is helped, contradicted, unhelpful, answer, pass, partial, miss, activity, suggest or word; \
                 only a person keeps, reverts, accepts or approves, with `engram learn`"
                    .into(),
            ));
        }
    })
}
