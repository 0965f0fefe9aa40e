//! Tests notes that are very large or very deeply nested.

use engram_model::Engram;

use crate::{assert_first_problem_says, links, parse, with_frontmatter};

#[test]
fn an_oversized_note_is_reported_with_the_limit() {
    let engram = Engram::parse("n.md", &vec![b'a'; (32 << 20) + 1]);
    assert_first_problem_says(&engram, "32 MiB");
}

#[test]
fn oversized_frontmatter_is_reported_with_the_limit() {
    let yaml = format!("a: {}", "x".repeat(257 << 10));
    assert_first_problem_says(&with_frontmatter(&yaml), "256 KiB");
}

#[test]
fn aliases_that_expand_too_far_are_reported_with_the_limit() {
    let yaml = format!(
        "a: &a {}\nb: [{}]",
        "x".repeat(100_000),
        "*a,".repeat(20_000)
    );
    assert_first_problem_says(&with_frontmatter(&yaml), "256 KiB");
}

#[test]
fn nesting_that_is_too_deep_is_reported_with_the_limit() {
    let closed = format!("a: {}{}", "[".repeat(65), "]".repeat(65));
    assert_first_problem_says(&with_frontmatter(&closed), "64 levels");
    let unclosed = format!("a: {}", "[".repeat(200_000));
    assert_first_problem_says(&with_frontmatter(&unclosed), "64 levels");
}

#[test]
fn nesting_up_to_the_limit_is_read() {
    let yaml = format!("a: {}1{}", "{b: ".repeat(63), "}".repeat(63));
    assert_eq!(with_frontmatter(&yaml).problems(), []);
}

#[test]
fn a_long_body_reads_like_a_short_one() {
    let section =
        "## H\n\n- [fact] One\n  - [fact] Two [[A]]\n\n```\n- [fact] Code\n\n[[B]]\n```\n\n";
    let engram = parse(&section.repeat(6000));
    assert_eq!(engram.observations().len(), 12_000);
    assert_eq!(engram.summary().links.len(), 6000);
    assert_eq!(engram.headings().len(), 6000);
    let last_line = 5999 * section.lines().count() + 4;
    assert_eq!(engram.observations().last().unwrap().line, last_line);
}

#[test]
fn a_huge_line_paragraph_or_code_block_leaves_the_rest_as_it_is() {
    let line = "[[".repeat(100_000);
    let paragraph = "plain words of a very long paragraph\n".repeat(70_000);
    let texts = [
        format!("{line} [[Far]]"),
        format!("{paragraph}[[Far]]"),
        format!("```\n{paragraph}\n[[No]]\n```\n[[Far]]"),
    ];
    for text in texts {
        let engram = parse(&format!("{text}\n\n- [fact] After\n"));
        assert_eq!(links(&engram), ["links_to -> Far"]);
        assert_eq!(engram.observations()[0].text, "After");
    }
}
