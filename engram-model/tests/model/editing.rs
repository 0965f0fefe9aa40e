use engram_model::{EditError, Engram, Value};

use crate::{parse, with_field};

#[test]
fn p2_titles_survive_a_strict_parser() {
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
        let strict: serde_yaml::Value =
            serde_yaml::from_str(engram.text().trim_matches(['-', '\n'])).unwrap();
        assert_eq!(strict["title"].as_str(), Some(title));
        assert_eq!(engram.summary().title, title);
    }
}

#[test]
fn p4_adding_a_tag_keeps_the_list_style() {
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
        let mut engram = with_field(before);
        engram.add_tag(tag).unwrap();
        assert_eq!(engram.text(), with_field(after).text());
    }
}

#[test]
fn p13_append_keeps_bom_and_crlf() {
    let old =
        "\u{FEFF}---\r\ntitle: Slip\r\ntags:\r\n  - clay\r\n---\r\n- [fact] Stir daily #care\r\n";
    let mut engram = parse(old);
    engram.append("- [tip] Cover it").unwrap();
    assert_eq!(
        engram.to_bytes(),
        format!("{old}- [tip] Cover it\r\n").as_bytes()
    );
}

#[test]
fn d1_setting_a_field_changes_only_its_value() {
    let old = "---\n# checked by hand\ntitle: 'Wheel'\nbought: 2029-01-02\ntags: [tool,  heavy]\nstatus: stable # for now\nserial: 0042\n---\nBody.\n";
    let mut engram = parse(old);
    engram.set("status", "archived").unwrap();
    assert_eq!(engram.text(), old.replace("stable", "archived"));
    engram.set("Title", "Ana's # wheel").unwrap();
    assert!(engram.text().contains("\ntitle: 'Ana''s # wheel'\n"));
}

#[test]
fn empty_and_multi_line_values_are_replaced_whole() {
    for (before, after) in [
        ("a: # why\nb: 1", "a: x # why\nb: 1"),
        ("a: |\n  one\n  # two\n# keep\nb: 1", "a: x\n# keep\nb: 1"),
        ("a:\n  k: v\nb: 1", "a: x\nb: 1"),
    ] {
        let mut engram = with_field(before);
        engram.set("a", "x").unwrap();
        assert_eq!(engram.text(), with_field(after).text());
    }
}

#[test]
fn d2_broken_frontmatter_is_not_edited() {
    for text in ["---\ntags: [open\n---\nlantern\n", "---\ntitle: Open\nx\n"] {
        let mut engram = parse(text);
        assert!(matches!(
            engram.set("status", "draft"),
            Err(EditError::Frontmatter(_))
        ));
        assert_eq!(engram.text(), text);
    }
}

#[test]
fn d5_section_edits() {
    let old = "## Mix\nold\n~~~\n## Fake\n~~~\n### Sub\nolder\n## Fire\nkeep\n";
    for content in ["new\n", "## Mix\nnew\n"] {
        let mut engram = parse(old);
        engram.replace_section("Mix", content).unwrap();
        assert_eq!(engram.text(), "## Mix\nnew\n## Fire\nkeep\n");
    }
    assert!(matches!(
        parse(old).replace_section("Fake", "x"),
        Err(EditError::NoSection { .. })
    ));
}

#[test]
fn text_that_stands_twice_is_not_replaced() {
    let mut engram = parse("one\r\ntwo\r\none\r\n");
    assert!(
        matches!(engram.replace("one", "1"), Err(EditError::Text { lines, .. }) if lines == [1, 3])
    );
    engram.replace("one\ntwo", "1\n2").unwrap();
    assert_eq!(engram.text(), "1\r\n2\r\none\r\n");
}

#[test]
fn an_encoding_is_kept_or_the_edit_refused() {
    let mut engram = Engram::parse("n.md", b"caf\xe9\n");
    assert_eq!(engram.append("窯"), Err(EditError::Unencodable('窯')));
    engram.append("th\u{e9}").unwrap();
    assert_eq!(engram.to_bytes(), b"caf\xe9\nth\xe9\n");
    assert_eq!(
        Engram::parse("n.md", b"\xc3\xa9\xc3\xa9\xff").append("x"),
        Err(EditError::Damaged)
    );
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
fn typed_values() {
    let shown = [
        "8",
        "true",
        "2026-06-01",
        "[a, b]",
        "[[Kiln]]",
        "a: b",
        "x # y",
    ]
    .map(|input| Value::typed(input).to_string());
    assert_eq!(
        shown,
        [
            "8",
            "true",
            "2026-06-01",
            "[a, b]",
            "\"[[Kiln]]\"",
            "\"a: b\"",
            "\"x # y\""
        ]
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
