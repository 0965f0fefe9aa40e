//! Tests how the frontmatter is found, and how its fields are read.

use engram_model::ProblemKind;

use crate::{assert_first_problem_says, day, observations, parse, with_frontmatter};

#[test]
fn invalid_yaml_is_reported_and_keeps_its_fields() {
    let engram = parse(
        "---\ntitle: Kiln: first firing\ntags: [pottery]\n---\n\
         - [fact] Cone six takes nine hours\n",
    );
    assert_eq!(engram.summary().title, "Kiln: first firing");
    assert_eq!(engram.summary().tags, ["pottery"]);
    assert_eq!(observations(&engram), ["fact|Cone six takes nine hours|"]);
    assert_eq!(engram.problems()[0].kind, ProblemKind::Frontmatter);
    assert_eq!(engram.problems()[0].line, 2);
}

#[test]
fn a_repeated_key_is_reported_on_its_second_line() {
    let engram = with_frontmatter("type: a\nstatus: draft\nType: b");
    assert_first_problem_says(&engram, "`type` stands twice");
    assert_eq!(engram.problems()[0].line, 4);
}

#[test]
fn scalars_keep_their_spelling() {
    assert_eq!(
        with_frontmatter("title: 2031-04-05").summary().title,
        "2031-04-05"
    );
    assert_eq!(with_frontmatter("title: 1.10").summary().title, "1.10");
    assert_eq!(
        with_frontmatter("tags: [2031, no, 007]").summary().tags,
        ["2031", "no", "007"]
    );
}

#[test]
fn an_empty_title_gives_way_to_the_file_stem() {
    assert_eq!(with_frontmatter("title:").summary().title, "n");
}

#[test]
fn tags_are_read_from_every_shape_of_list() {
    let shapes = [
        " [clay, glaze]",
        " clay, glaze",
        " \"#clay #glaze\"",
        " [\"#clay\", \"##glaze\", clay]",
        "\n  - clay\n  - glaze",
    ];
    for shape in shapes {
        let engram = with_frontmatter(&format!("tags:{shape}"));
        assert_eq!(engram.summary().tags, ["clay", "glaze"], "{shape}");
    }
}

#[test]
fn an_unquoted_hash_starts_a_comment_and_no_tag() {
    assert_eq!(
        with_frontmatter("tags: #clay").summary().tags,
        Vec::<String>::new()
    );
}

#[test]
fn the_block_ends_at_its_first_closing_fence() {
    let cases = [
        ("---\ntitle: End\n---", "End", ""),
        (
            "---\ntitle: a --- b\n---\nx\n\n---\n\ny\n",
            "a --- b",
            "x\n\n---\n\ny\n",
        ),
        ("---\n---\nx\n", "n", "x\n"),
    ];
    for (text, title, body) in cases {
        let engram = parse(text);
        assert_eq!(engram.summary().title, title);
        assert_eq!(engram.body(), body);
        assert_eq!(engram.problems(), []);
    }
}

#[test]
fn an_unclosed_block_is_reported_and_read_as_body() {
    let text = "---\ntitle: Open\nx\n";
    let engram = parse(text);
    assert_eq!(engram.summary().title, "n");
    assert_eq!(engram.body(), text);
    assert_eq!(engram.problems().len(), 1);
}

#[test]
fn a_text_without_fenced_fields_is_all_body() {
    for text in ["--- title: Flat --- x", "---\nJust prose\n\n---\nx", ""] {
        let engram = parse(text);
        assert_eq!(engram.summary().title, "n");
        assert_eq!(engram.body(), text);
        assert_eq!(engram.problems(), []);
    }
}

#[test]
fn a_date_may_be_quoted_or_have_a_time() {
    for value in ["2031-04-05", "\"2031-04-05\"", "2031-04-05T23:30:00-08:00"] {
        let engram = with_frontmatter(&format!("valid_to: {value}"));
        assert_eq!(
            engram.summary().window.valid_to,
            day("2031-04-05"),
            "{value}"
        );
    }
}

#[test]
fn dates_are_read_as_people_type_them() {
    let spellings = [
        "2026-6-1",
        "2026/06/01",
        "01.06.2026",
        "1 June 2026",
        "June 1, 2026",
        "[[2026-06-01]]",
        "2026-06",
        "2026-06-01 23:10",
    ];
    for spelling in spellings {
        let engram = with_frontmatter(&format!("Valid From: {spelling}"));
        assert_eq!(
            engram.summary().window.valid_from,
            day("2026-06-01"),
            "{spelling}"
        );
        assert_eq!(engram.summary().links, []);
    }
}

#[test]
fn a_window_ends_on_the_last_day_of_a_month_or_year() {
    let month = with_frontmatter("valid-to: 2026-06");
    assert_eq!(month.summary().window.valid_to, day("2026-06-30"));
    let year = with_frontmatter("valid_to: 2026");
    assert_eq!(year.summary().window.valid_to, day("2026-12-31"));
}

#[test]
fn the_year_9999_leaves_a_window_open() {
    let engram = with_frontmatter("valid_to: 9999-12-31");
    assert_eq!(engram.summary().window.valid_to, None);
}

#[test]
fn an_impossible_date_is_reported_and_ignored() {
    let engram = with_frontmatter("valid_to: 2031-02-30");
    assert_eq!(engram.summary().window.valid_to, None);
    assert_first_problem_says(&engram, "invalid date");
}

#[test]
fn an_ambiguous_date_is_reported() {
    assert_first_problem_says(&with_frontmatter("valid_to: 03/04/2026"), "ambiguous");
}

#[test]
fn review_after_is_another_name_for_stale_after() {
    let engram = with_frontmatter("review_after: 2026-06-01");
    assert_eq!(engram.stale_after(), day("2026-06-01"));
}

#[test]
fn the_latest_verification_counts() {
    let engram = with_frontmatter(
        "verified:\n- { by: a, at: 2026-06-01T10:00:00Z }\n- { by: b, at: 2026-01-01 }",
    );
    assert_eq!(engram.verified_at(), day("2026-06-01"));
}
