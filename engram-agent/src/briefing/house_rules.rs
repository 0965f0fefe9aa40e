//! The part of the briefing that lists the rules learned from people's corrections.

use engram_loop::{Memory, Route, RuleStatus};
use engram_model::text::excerpt;

use crate::log::tolerate;

/// The most bytes of the rules of both kinds together.
const BUDGET: usize = 2000;
/// The most characters of the domain's name in front of a rule.
const MAX_NAME_CHARS: usize = 60;

const ACCEPTED_TITLE: &str = "House rules, approved by a person";
const PROPOSED_TITLE: &str = "Learned preferences, not approved; each yields to a house rule";

/// Lists the rules that a person has accepted, and then those that still wait for one.
pub(super) fn house_rules(memory: &Memory, routes: &[Route]) -> String {
    if !routes.iter().any(|route| route.learn) {
        return String::new();
    }
    let rules = memory.learner().rules();
    let rules = tolerate(rules, "the briefing leaves out the house rules").unwrap_or_default();

    let mut accepted = Vec::new();
    let mut proposed = Vec::new();
    for (domain, rule) in rules {
        let domain = excerpt(&domain, MAX_NAME_CHARS);
        let line = format!("- {domain}, {}: {:?}\n", rule.kind, rule.text);
        match rule.status {
            RuleStatus::Accepted => accepted.push(line),
            RuleStatus::Proposed => proposed.push(line),
            _ => {}
        }
    }

    let mut text = String::new();
    append_list(&mut text, ACCEPTED_TITLE, &accepted);
    append_list(&mut text, PROPOSED_TITLE, &proposed);
    text
}

/// Appends a titled list to `text`. The lines that would take `text` over the budget are counted
/// in place of being shown.
fn append_list(text: &mut String, title: &str, lines: &[String]) {
    if lines.is_empty() {
        return;
    }
    *text += &format!("\n{title}:\n");
    for (shown, line) in lines.iter().enumerate() {
        if text.len() + line.len() > BUDGET {
            let left_out = lines.len() - shown;
            *text += &format!("- and {left_out} more, which the learn tool lists\n");
            return;
        }
        *text += line;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_list_has_no_title() {
        let mut text = String::new();

        append_list(&mut text, "Rules", &[]);

        assert_eq!(text, "");
    }

    #[test]
    fn rules_over_the_budget_are_counted() {
        let line = format!("- {}\n", "x".repeat(BUDGET / 2));
        let mut text = String::new();

        append_list(&mut text, "Rules", &vec![line.clone(); 3]);

        let rest = "- and 2 more, which the learn tool lists\n";
        assert_eq!(text, format!("\nRules:\n{line}{rest}"));
    }
}
