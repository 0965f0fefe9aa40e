use crate::{
    context::{Context, Flag},
    rules::{Family, Rule, USUAL},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "oversized",
    family: Family::Structural,
    summary: "above about 2,500 tokens",
    explanation: "An agent that needs one fact of it pays for all of it. The five largest in a domain are listed \
        and the rest counted; `--rule oversized` lists all. Move a section into its own engram with \
        `engram split`.",
    weight: 20,
    shown: Some(5),
    check,
    ..USUAL
};

fn check(context: &Context<'_>) -> Vec<Flag> {
    let flag = |node| {
        let engram = context.engram(node);
        let body = Some(engram.body()).filter(|body| body.len() > 2500)?;
        // Four characters make a token, or one of a dense script. Padding in tables makes none.
        let quarters = |word: &str| {
            1 + word
                .chars()
                .map(|c| if c >= '\u{2E80}' { 4 } else { 1 })
                .sum::<usize>()
        };
        let tokens = body.split_whitespace().map(quarters).sum::<usize>() / 4;
        let sections = engram
            .headings()
            .iter()
            .filter(|heading| heading.level == 2)
            .count();
        let action = if sections > 1 {
            format!("Split it along its {sections} sections")
        } else {
            "Split it by subject".to_owned()
        };
        let evidence = format!("it holds about {} tokens", tokens.next_multiple_of(100));
        (tokens > 2500).then(|| {
            Flag::new(node, 1, evidence, action)
                .essence(tokens / 1000)
                .severity(tokens)
        })
    };
    context.live().filter_map(flag).collect()
}
