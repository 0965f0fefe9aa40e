//! Asks a person for one decision at a time.
//!
//! An empty line skips, and `q` or the end of input stops.

use std::io;

use engram_loop::{Decision, Grade, HouseRule, Learner, Learning, Review, Waiting};

use super::render;
use crate::output::{
    self,
    Style::{Bold, Plain},
    Text,
};

/// The person has had enough, or can no longer be asked.
struct Stopped;

/// Asks about everything that waits in `domains`, until it is done or the person stops.
pub(super) fn work_through(learner: &Learner<'_>, domains: &[Learning]) {
    for learning in domains {
        let mut learner = learner.clone();
        learner.domains = vec![learning.domain.clone()];
        if let Err(Stopped) = work_through_domain(&learner, learning) {
            return;
        }
    }
}

fn work_through_domain(learner: &Learner<'_>, learning: &Learning) -> Result<(), Stopped> {
    if learning.canary.is_some() {
        ask_about_canary(learner)?;
    }
    for waiting in &learning.changes {
        ask_about_change(learner, waiting)?;
    }
    for rule in &learning.proposals {
        ask_about_proposal(learner, rule)?;
    }
    for review in &learning.reviews {
        hold_review(learner, review)?;
    }
    Ok(())
}

/// Shows the pass that the canary held back, and asks what becomes of it.
fn ask_about_canary(learner: &Learner<'_>) -> Result<(), Stopped> {
    let mut preview = learner.clone();
    preview.dry_run = true;
    let choice = choose(&["apply", "discard"], |text| {
        if let Ok(pass) = preview.consolidate() {
            render::pass(&pass, text);
        }
    })?;
    let Some(choice) = choice else {
        return Ok(());
    };
    let applied = choice == "apply";
    match learner.clear_canary(applied) {
        Ok(()) => print(|text| text.line(Plain, render::canary_cleared(applied)))?,
        Err(error) => output::error(error),
    }
    Ok(())
}

fn ask_about_change(learner: &Learner<'_>, waiting: &Waiting) -> Result<(), Stopped> {
    let decision = match choose(&["keep", "revert"], |text| render::change(waiting, text))? {
        Some("keep") => Decision::Keep,
        Some("revert") => Decision::Revert,
        _ => return Ok(()),
    };
    decide(learner, &waiting.change.id, &decision)
}

fn ask_about_proposal(learner: &Learner<'_>, rule: &HouseRule) -> Result<(), Stopped> {
    let choices = ["accept", "edit", "reject"];
    let decision = match choose(&choices, |text| render::proposal(rule, text))? {
        Some("accept") => Decision::Accept(Some(rule.text.clone())),
        Some("edit") => Decision::Accept(Some(ask("The rule:", |_| ())?)),
        Some("reject") => Decision::Reject,
        _ => return Ok(()),
    };
    decide(learner, &rule.id, &decision)
}

/// Asks what an engram holds, then shows it and asks how well the answer matched.
fn hold_review(learner: &Learner<'_>, review: &Review) -> Result<(), Stopped> {
    let question = "What does it hold? (Enter skips, q stops)";
    let answer = ask(question, |text| render::review(review, text))?;
    if answer.is_empty() {
        return Ok(());
    }
    let id = review.address.to_string();
    let reading = match learner.answer(&id, &answer) {
        Ok(reading) => reading,
        Err(error) => {
            output::error(error);
            return Ok(());
        }
    };
    let grade = match choose(&["pass", "partial", "miss"], |text| {
        text.block(&reading.content)
    })? {
        Some("pass") => Grade::Pass,
        Some("partial") => Grade::Partial,
        Some("miss") => Grade::Miss,
        _ => return Ok(()),
    };
    match learner.grade(&id, grade) {
        Ok(schedule) => print(|text| render::schedule(&schedule, text))?,
        Err(error) => output::error(error),
    }
    Ok(())
}

/// Records a decision. If that fails, the error is shown and the dialogue goes on.
fn decide(learner: &Learner<'_>, id: &str, decision: &Decision) -> Result<(), Stopped> {
    match learner.decide(id, decision) {
        Ok(_) => print(|text| text.line(Plain, "done"))?,
        Err(error) => output::error(error),
    }
    Ok(())
}

/// Asks until the answer is the start of exactly one of `choices`, and returns that choice. Returns
/// nothing if the person skips the question.
fn choose<'a>(
    choices: &[&'a str],
    introduce: impl FnOnce(&mut Text),
) -> Result<Option<&'a str>, Stopped> {
    let question = format!("{}? (Enter skips, q stops)", choices.join(", "));
    let mut answer = ask(&question, introduce)?;
    while !answer.is_empty() {
        let start = answer.to_lowercase();
        let fitting: Vec<_> = choices
            .iter()
            .filter(|choice| choice.starts_with(&start))
            .collect();
        if let [choice] = fitting[..] {
            return Ok(Some(choice));
        }
        answer = ask(&question, |_| ())?;
    }
    Ok(None)
}

/// Prints what `introduce` writes and then the question, and returns the line that was typed.
fn ask(question: &str, introduce: impl FnOnce(&mut Text)) -> Result<String, Stopped> {
    print(|text| {
        text.end_line();
        introduce(text);
        text.put(Bold, format!("{question} "));
    })?;
    let mut line = String::new();
    match io::stdin().read_line(&mut line) {
        Ok(0) | Err(_) => Err(Stopped),
        Ok(_) if line.trim() == "q" => Err(Stopped),
        Ok(_) => Ok(line.trim().to_owned()),
    }
}

fn print(render: impl FnOnce(&mut Text)) -> Result<(), Stopped> {
    match output::text(render) {
        Ok(_) => Ok(()),
        Err(_) => Err(Stopped),
    }
}
