//! The `explain` command, which describes the rules of the sweep.

use clap::Args;
use engram_loop::Rule;
use serde_json::json;

use crate::{
    failure::Outcome,
    global::Global,
    output::{
        Style::{Bold, Dim, Plain},
        Text,
    },
    values,
};

#[derive(Args)]
pub(crate) struct Explain {
    /// The rule's name
    #[arg(value_parser = values::rule)]
    rule: Option<&'static Rule>,
}

impl Explain {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        match self.rule {
            Some(rule) => global.show(rule, |text| render_rule(rule, text)),
            None => global.show(&json!({ "rules": Rule::ALL }), render_all_rules),
        }
    }
}

fn render_rule(rule: &Rule, text: &mut Text) {
    let name = rule.name;
    let level = format!("{:?}", rule.default_level).to_lowercase();
    text.put(Bold, name);
    text.line(Dim, format!(" ({}, {level} by default)", rule.family));
    text.line(Plain, format!("Fires when: {}.", rule.summary));
    text.end_line();
    text.line(Plain, rule.explanation);
    text.end_line();
    text.put(Dim, "Set its level in the frontmatter of MANIFEST.md: ");
    text.line(
        Dim,
        format!("`rules: {{ {name}: off }}`, or warning or error."),
    );
}

fn render_all_rules(text: &mut Text) {
    for rule in Rule::ALL {
        text.put(Bold, format!("{:<24}", rule.name));
        text.put(Dim, format!("{:<12}", rule.family));
        text.line(Plain, rule.summary);
    }
}
