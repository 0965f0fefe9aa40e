//! Tests how observations, tags and links are told from text that resembles them.

use engram_model::{Basis, Engram, LinkForm};

use crate::{day, links, observations, parse};

/// Shows each link in `text` as `target#anchor|label`.
fn link_parts(text: &str) -> Vec<String> {
    let mut shown = Vec::new();
    for link in &parse(text).summary().links {
        let anchor = link.anchor.as_deref().unwrap_or_default();
        let label = link.label.as_deref().unwrap_or_default();
        shown.push(format!("{}#{anchor}|{label}", link.target));
    }
    shown
}

#[test]
fn numbers_colours_code_and_urls_hold_no_tags() {
    let statement = "Order #88 used #1a2b3c, C# and `#skip` per https://example.com/a#b";
    let engram = parse(&format!("- [fact] {statement} #paint/blue #釉薬\n"));
    assert_eq!(
        observations(&engram),
        [format!("fact|{statement}|paint/blue,釉薬")]
    );
}

#[test]
fn a_tag_in_mid_sentence_stays_in_the_text() {
    let engram = parse("- [tip] Keep #slip damp, says the #cafe potter.\n");
    assert_eq!(
        observations(&engram),
        ["tip|Keep #slip damp, says the #cafe potter.|slip,cafe"]
    );
}

#[test]
fn tasks_times_footnotes_and_links_are_no_observations() {
    let engram = parse(
        "- [ ] Buy sand\n\
         - [x] Sweep floor #chores\n\
         - [X] Lock door\n\
         - [/] Mix slip\n\
         - [09:15] Kiln on\n\
         - [09:15 - 09:40] Warm-up\n\
         - [1] A footnote\n\
         - [Manual](https://example.com/m) has the chart\n\
         - [[Kiln]] is loud\n\
         - [risk] Wet pots burst\n\
         * [注意] Floor is slippery\n\
         - tagged only #tag\n",
    );
    assert_eq!(
        observations(&engram),
        ["risk|Wet pots burst|", "注意|Floor is slippery|"]
    );
    assert_eq!(links(&engram), ["links_to -> Kiln"]);
}

#[test]
fn a_quote_holds_links_but_no_observations() {
    let engram = parse(
        "> [!tip] Ask first\n> - [fact] Quoted hearsay about [[Wheel]]\n\n\
         - [fact] The wheel turns left\n",
    );
    assert_eq!(observations(&engram), ["fact|The wheel turns left|"]);
    assert_eq!(links(&engram), ["links_to -> Wheel"]);
}

#[test]
fn code_holds_no_title_links_or_observations() {
    let text = "Type `[[Ghost]]` to link.\n\n\
        ````md\n# Not the title\n```\n- [fact] Sample only #nope\n```\n[[ -d shelf ]]\n````\n\n\
        ~~~\n- needs [[Phantom]]\n~~~\n\n\
        - needs [[Bucket]]\n    - [fact] Nested bullets count\n";
    let engram = Engram::parse("code.md", text.as_bytes());
    assert_eq!(engram.summary().title, "code");
    assert_eq!(links(&engram), ["needs -> Bucket"]);
    assert_eq!(observations(&engram), ["fact|Nested bullets count|"]);
}

#[test]
fn a_second_bracket_says_how_an_observation_is_known() {
    let engram = parse(
        "- [decision] [stated ana 2026-03-02] Use cone six\n\
         - [fact][inferred] It warps\n\
         - [note] [other] x\n",
    );
    let provenance = engram.observations()[0].provenance.as_ref().unwrap();
    assert_eq!(provenance.basis, Basis::Stated);
    assert_eq!(provenance.by.as_deref(), Some("ana"));
    assert_eq!(provenance.on, day("2026-03-02"));
    assert_eq!(
        observations(&engram),
        [
            "decision|Use cone six|",
            "fact|It warps|",
            "note|[other] x|"
        ]
    );
}

#[test]
fn a_wikilink_is_split_into_target_and_anchor() {
    let text =
        "[[Kiln#Vents]] [[Kiln#^a1]] ![[Kiln]] [[ kiln ]] [[Kiln.md]] [[C# Notes]] [[#Vents]]";
    assert_eq!(
        link_parts(text),
        [
            "Kiln#Vents|",
            "Kiln#^a1|",
            "Kiln#|",
            "kiln#|",
            "Kiln.md#|",
            "C# Notes#|",
            "#Vents|"
        ]
    );
}

#[test]
fn a_label_follows_a_bar_that_a_table_escapes() {
    let text = "See [[Kiln#Vents|in/out air]].\n\n| Tool |\n|---|\n| [[Kiln\\|the big one]] |\n";
    assert_eq!(
        link_parts(text),
        ["Kiln#Vents|in/out air", "Kiln#|the big one"]
    );
}

#[test]
fn only_one_word_or_phrase_before_a_link_makes_a_relation() {
    let engram = parse(
        "- depends_on [[Kiln]]\n\
         - part_of [[Studio]] (north room)\n\
         - Moved [[Wheel]] next to [[Sink]]\n\
         - we should really clean [[Drain]]\n\
         - [gotcha] Damp air slows [[Drying]] #weather\n\
         - \"relates to\" [[X]]\n",
    );
    assert_eq!(
        links(&engram),
        [
            "depends_on -> Kiln",
            "part_of -> Studio",
            "links_to -> Wheel",
            "links_to -> Sink",
            "links_to -> Drain",
            "links_to -> Drying",
            "relates to -> X",
        ]
    );
    assert_eq!(
        engram.summary().links[1].context.as_deref(),
        Some("north room")
    );
    assert_eq!(
        observations(&engram),
        ["gotcha|Damp air slows [[Drying]]|weather"]
    );
}

#[test]
fn links_are_found_in_frontmatter_markdown_addresses_and_definitions() {
    let engram = parse(
        "---\ngenre:\n  - \"[[Sci-fi]]\"\nboss: [[Ana]]\n---\n\
         [a](../my%20pot.md#lid) [b](https://x.org/b.md) ![c](c.png)\n\
         See crystalline://ops/runbook.\n\
         <!-- [[Hidden]] -->\n\n\
         [d]: <d e.md> \"D\"\n",
    );
    assert_eq!(
        links(&engram),
        [
            "genre -> Sci-fi",
            "boss -> Ana",
            "links_to -> ../my pot.md",
            "links_to -> crystalline://ops/runbook",
            "links_to -> d e.md",
        ]
    );
    let lines: Vec<_> = engram
        .summary()
        .links
        .iter()
        .map(|link| link.line)
        .collect();
    assert_eq!(lines, [3, 4, 6, 7, 10]);
    assert_eq!(engram.summary().links[4].form, LinkForm::Definition);
}
