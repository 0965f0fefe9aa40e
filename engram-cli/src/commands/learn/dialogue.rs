//! One decision at a time. An empty line skips, and the end of input or `q` stops.

use std::{io, process::ExitCode};

use engram_loop::{Decision, Grade, Learner, Learning};

use super::render;
use crate::{
    Outcome,
    output::{
        self,
        Style::{Bold, Plain},
        Text,
    },
};

/// What was typed; nothing if the person has had enough.
fn ask(question: &str, lead: impl FnOnce(&mut Text)) -> Option<String> {
    output::text(|text| {
        lead(text.line(Plain, ""));
        text.put(Bold, format!("{question} "));
    })
    .ok()?;
    let mut line = String::new();
    let is_open = io::stdin().read_line(&mut line).ok()? > 0;
    (is_open && line.trim() != "q").then(|| line.trim().to_owned())
}

/// Asks until the answer is the start of one of `choices`, or empty.
fn choose<'a>(choices: &[&'a str], lead: impl FnOnce(&mut Text)) -> Option<&'a str> {
    let question = format!("{}? (Enter skips, q stops)", choices.join(", "));
    let mut answer = ask(&question, lead)?.to_lowercase();
    loop {
        match choices
            .iter()
            .filter(|choice| choice.starts_with(&answer))
            .collect::<Vec<_>>()[..]
        {
            _ if answer.is_empty() => return Some(""),
            [choice] => return Some(choice),
            _ => answer = ask(&question, |_| ())?.to_lowercase(),
        }
    }
}

fn tell<T>(result: Result<T, engram_loop::Error>, done: impl FnOnce(&T, &mut Text)) {
    match result {
        Ok(value) => _ = output::text(|text| done(&value, text)),
        Err(error) => output::say("error", &error.to_string()),
    }
}

pub(super) fn work_through(learner: &Learner<'_>, all: &[Learning]) -> Outcome {
    all.iter().try_for_each(|own| {
        let mut learner = learner.clone();
        learner.domains = vec![own.domain.clone()];
        one_domain(&learner, own)
    });
    Ok(ExitCode::SUCCESS)
}

fn one_domain(learner: &Learner<'_>, own: &Learning) -> Option<()> {
    let decide = |id: &str, decision| {
        tell(learner.decide(id, &decision), |_, text| {
            _ = text.line(Plain, "done")
        })
    };
    if own.canary.is_some() {
        let mut preview = learner.clone();
        preview.dry_run = true;
        match choose(&["apply", "discard"], |text| {
            preview
                .consolidate()
                .iter()
                .for_each(|pass| render::pass(pass, text))
        })? {
            "" => {}
            how => tell(learner.clear_canary(how == "apply"), |(), text| {
                text.block(render::cleared(how == "apply"))
            }),
        }
    }
    for waiting in &own.changes {
        match choose(&["keep", "revert"], |text| render::change(waiting, text))? {
            "keep" => decide(&waiting.change.id, Decision::Keep),
            "revert" => decide(&waiting.change.id, Decision::Revert),
            _ => {}
        }
    }
    for rule in &own.proposals {
        match choose(&["accept", "edit", "reject"], |text| {
            render::proposal(rule, text)
        })? {
            "accept" => decide(&rule.id, Decision::Accept(Some(rule.text.clone()))),
            "edit" => decide(&rule.id, Decision::Accept(Some(ask("The rule:", |_| ())?))),
            "reject" => decide(&rule.id, Decision::Reject),
            _ => {}
        }
    }
    for review in &own.reviews {
        let (id, answer) = (
            review.address.to_string(),
            ask("What does it hold? (Enter skips, q stops)", |text| {
                render::review(review, text)
            })?,
        );
        match (!answer.is_empty()).then(|| learner.answer(&id, &answer)) {
            Some(Ok(reading)) => {
                let grade = choose(&["pass", "partial", "miss"], |text| {
                    text.block(&reading.content)
                })?;
                grade
                    .parse::<Grade>()
                    .into_iter()
                    .for_each(|grade| tell(learner.grade(&id, grade), render::schedule));
            }
            Some(Err(error)) => output::say("error", &error.to_string()),
            None => {}
        }
    }
    Some(())
}
