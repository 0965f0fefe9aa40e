//! Tests that each edit changes only the bytes it must, or is refused.

use engram_model::{EditError, Value};

use crate::{parse, with_frontmatter};

const HAND_WRITTEN: &str = "---\n# checked by hand\ntitle: 'Wheel'\nbought: 2029-01-02\n\
    tags: [tool,  heavy]\nstatus: stable # for now\nserial: 0042\n---\nBody.\n";
const SECTIONS: &str = "## Mix\nold\n~~~\n## Fake\n~~~\n### Sub\nolder\n## Fire\nkeep\n";

#[test]
fn any_title_reads_back_in_a_strict_parser() {
    let titles = [
        "'Raw' clay",
        "- odd start",
        "Glaze: blue",
        "Shelf #4",
        "[draft] plan",
        "null",
        "1.10",
        "2031-04-05",
        "In/out tray",
        "no",
    ];
    for title in titles {
        let mut engram = parse("");
        engram.set("title", title).unwrap();
        let yaml = engram.text().trim_matches(['-', '\n']);
        let strict: serde_yaml::Value = serde_yaml::from_str(yaml).unwrap();
        assert_eq!(strict["title"].as_str(), Some(title));
        assert_eq!(engram.summary().title, title);
    }
}

#[test]
fn setting_a_field_changes_only_its_value() {
    let mut engram = parse(HAND_WRITTEN);
    engram.set("status", "archived").unwrap();
    assert_eq!(engram.text(), HAND_WRITTEN.replace("stable", "archived"));
}

#[test]
fn setting_a_field_keeps_its_key_and_its_quotes() {
    let mut engram = parse(HAND_WRITTEN);
    engram.set("Title", "Ana's # wheel").unwrap();
    assert_eq!(
        engram.text(),
        HAND_WRITTEN.replace("'Wheel'", "'Ana''s # wheel'")
    );
}

#[test]
fn empty_and_multi_line_values_are_replaced_whole() {
    let cases = [
        ("a: # why\nb: 1", "a: x # why\nb: 1"),
        ("a: |\n  one\n  # two\n# keep\nb: 1", "a: x\n# keep\nb: 1"),
        ("a:\n  k: v\nb: 1", "a: x\nb: 1"),
    ];
    for (before, after) in cases {
        let mut engram = with_frontmatter(before);
        engram.set("a", "x").unwrap();
        assert_eq!(engram.text(), with_frontmatter(after).text());
    }
}

#[test]
fn broken_frontmatter_is_not_edited() {
    for text in ["---\ntags: [open\n---\nlantern\n", "---\ntitle: Open\nx\n"] {
        let mut engram = parse(text);
        let error = engram.set("status", "draft").unwrap_err();
        assert!(matches!(error, EditError::Frontmatter(_)), "{error:?}");
        assert_eq!(engram.text(), text);
    }
}

#[test]
fn typed_literals_and_lists_are_written_bare() {
    for input in ["8", "true", "2026-06-01", "[a, b]"] {
        assert_eq!(Value::typed(input).to_string(), input);
    }
}

#[test]
fn typed_text_that_resembles_yaml_is_quoted() {
    for input in ["[[Kiln]]", "a: b", "x # y"] {
        assert_eq!(Value::typed(input).to_string(), format!("\"{input}\""));
    }
}

#[test]
fn a_section_is_replaced_with_its_subsections() {
    for content in ["new\n", "## Mix\nnew\n"] {
        let mut engram = parse(SECTIONS);
        engram.replace_section("Mix", content).unwrap();
        assert_eq!(engram.text(), "## Mix\nnew\n## Fire\nkeep\n");
    }
}

#[test]
fn a_heading_in_code_starts_no_section() {
    let error = parse(SECTIONS).replace_section("Fake", "x").unwrap_err();
    assert!(matches!(error, EditError::NoSection { .. }), "{error:?}");
}

#[test]
fn text_that_stands_twice_is_not_replaced() {
    let error = parse("one\r\ntwo\r\none\r\n")
        .replace("one", "1")
        .unwrap_err();
    let EditError::Text { lines, .. } = error else {
        panic!("unexpected error: {error:?}");
    };
    assert_eq!(lines, [1, 3]);
}

#[test]
fn a_replacement_takes_the_line_ends_of_the_file() {
    let mut engram = parse("one\r\ntwo\r\none\r\n");
    engram.replace("one\ntwo", "1\n2").unwrap();
    assert_eq!(engram.text(), "1\r\n2\r\none\r\n");
}

#[test]
fn adding_a_tag_keeps_the_list_style() {
    let cases = [
        ("tags: [clay,  glaze]", "clay", "tags: [clay,  glaze]"),
        (
            "tags: [clay,  glaze] # two",
            "slip",
            "tags: [clay,  glaze, slip] # two",
        ),
        ("tags:\n- clay\nb: 1", "slip", "tags:\n- clay\n- slip\nb: 1"),
        ("tags: clay, glaze", "slip", "tags: [clay, glaze, slip]"),
    ];
    for (before, tag, after) in cases {
        let mut engram = with_frontmatter(before);
        engram.add_tag(tag).unwrap();
        assert_eq!(engram.text(), with_frontmatter(after).text());
    }
}

#[test]
fn a_tag_is_renamed_where_it_stands() {
    let mut engram =
        parse("---\ntags: [k8s-old,  K8s] # x\n---\n- [fact] Runs on #k8s daily `#k8s`\n");
    engram.rename_tag("k8s", "kube").unwrap();
    assert_eq!(
        engram.text(),
        "---\ntags: [k8s-old,  kube] # x\n---\n- [fact] Runs on #kube daily `#k8s`\n"
    );
}

#[test]
fn merging_into_a_tag_that_is_there_keeps_comments() {
    let mut engram = parse("---\ntags:\n  - old # why\n  - new # c\n---\n- [f] x #old #new\n");
    engram.rename_tag("old", "new").unwrap();
    assert_eq!(
        engram.text(),
        "---\ntags:\n  # why\n  - new # c\n---\n- [f] x #new\n"
    );
}

#[test]
fn links_are_retargeted_with_yaml_quoting() {
    let mut engram = parse("---\nby: '[[Old]]'\nsee: [\"[[Old|x]]\", b]\n---\n[[Old#Top|label]]\n");
    let links: Vec<_> = engram
        .summary()
        .links
        .iter()
        .map(|link| (link.clone(), "Ana's".to_owned()))
        .collect();
    engram.retarget(&links).unwrap();
    assert_eq!(
        engram.text(),
        "---\nby: '[[Ana''s]]'\nsee: [\"[[Ana's|x]]\", b]\n---\n[[Ana's#Top|label]]\n"
    );
}

#[test]
fn a_link_under_a_repeated_key_is_retargeted_once() {
    let mut engram = with_frontmatter("see: '[[Old]]'\nsee: other");
    let link = engram.summary().links[0].clone();
    engram.retarget(&[(link, "Longer".to_owned())]).unwrap();
    assert_eq!(engram.text(), "---\nsee: '[[Longer]]'\nsee: other\n---\n");
}
