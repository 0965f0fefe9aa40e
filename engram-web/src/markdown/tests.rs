//! What a reader gets for each kind of markdown.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::*;
use crate::html::Diff;

fn render_note(text: &str) -> String {
    let style = Style {
        files: Some(Files::new("kb", "notes")),
        has_comments: true,
        marks_dead_links: true,
        ..Style::default()
    };
    render(text, &style, |url| {
        url.starts_with("Kiln").then(|| "/engrams/kb/kiln".into())
    })
}

#[track_caller]
fn assert_renders(text: &str, expected: &str) {
    let html = render_note(text);
    assert!(html.contains(expected), "{expected} is missing from {html}");
}

#[test]
fn nothing_that_runs_or_loads_from_elsewhere_gets_through() {
    let text = "<script>alert(1)</script>\n\n<div><style>*{}</style><iframe src=x></iframe><form action=/undo></form></div>\n\n\
                <b onclick=x style=y class=notice>b</b> [a](javascript:x) <a href=\"JaVaScRiPt:x\">b</a> \
                <a href=\"data:text/html,x\">c</a> ![d](https://example.com/t.png) [[javascript:x|e]] \
                <img src=\"https://example.com/t.png\" onerror=x> <img src=\"//example.com/t.png\">";
    let html = render_note(text).to_lowercase();
    let unsafe_parts = [
        "<script",
        "<style",
        "<iframe",
        "<form",
        "onclick",
        "onerror",
        "style=",
        "notice",
        "javascript",
        "data:",
        "src=",
    ];
    for unsafe_part in unsafe_parts {
        assert!(!html.contains(unsafe_part), "{unsafe_part} in {html}");
    }
}

#[test]
fn harmless_html_stays_and_what_only_looks_like_html_is_text() {
    assert_renders(
        "<details><summary>More</summary>\n\n**Hot**\n\n</details>",
        "<details><summary>More</summary>",
    );
    assert_renders("Press <kbd>q</kbd><br>now", "<kbd>q</kbd><br>now");
    assert_renders(
        "Use Vec<String> for <name>",
        "Vec&lt;String&gt; for &lt;name&gt;",
    );
}

#[test]
fn a_picture_is_served_from_its_domain_and_one_on_another_site_is_a_link() {
    let source = "src=\"/files/kb?from=notes&amp;name=img%2Fa+b.png\"";
    for text in [
        "![x](img/a%20b.png)",
        "![[img/a b.png]]",
        "<img src=\"img/a b.png\">",
    ] {
        assert_renders(text, source);
    }
    assert_renders("![[a.png|300]]", "width=\"300\"");
    assert_renders(
        "![x](data:image/png;base64,AAAA)",
        "src=\"data:image/png;base64,AAAA\"",
    );
    assert_renders("[[plan.pdf]]", "name=plan.pdf\">plan.pdf</a>");
    assert_renders(
        "![d](https://example.com/t.png)",
        "<a href=\"https://example.com/t.png\"",
    );
}

#[test]
fn a_link_reaches_its_heading_block_or_footnote_however_it_is_spelled() {
    assert_renders("## Firing *up*!", "id=\"n-firingup\"");
    for link in [
        "[[Kiln#Firing up]]",
        "[x](Kiln.md#firing-up)",
        "[[Kiln#Top#Firing up]]",
    ] {
        assert_renders(link, "href=\"/engrams/kb/kiln#n-firingup\"");
    }
    assert_renders("[[#Firing up]]", "href=\"#n-firingup\"");
    assert_renders("Hot ^abc", "id=\"n-abc\"");
    assert_renders("Hot[^a]\n\n[^a]: Very", "href=\"#n-fna\"");
    assert_renders("Hot[^a]\n\n[^a]: Very", "id=\"n-fna\"");
}

#[test]
fn tasks_callouts_chips_and_code_have_their_own_look() {
    assert_renders("- [x] Done", "checked");
    assert_renders("> [!warning] Hot\n> Very", "data-callout=\"warning\"");
    assert_renders("- [fact] g", "<span class=\"chip\">fact</span> g");
    assert_renders(
        "- part_of [[Kiln]]",
        "<span class=\"chip relation\">part of</span>",
    );
    assert_renders("```rust\nlet hot = \"<b>\";\n```", "hl-string");
    assert_renders("[[Nope]]", "class=\"unresolved\"");
    assert_renders("Shown %%hidden%%", "<p>Shown </p>");
}

#[test]
fn a_text_that_is_nested_past_the_limits_is_shown_as_its_source() {
    assert_renders(&format!("{} deep", ">".repeat(MAX_DEPTH)), "<pre>");
    assert_renders(&"<div>".repeat(50_000), "&lt;div&gt;");
}

#[test]
fn hidden_links_name_nothing() {
    let text = "[[Plum]] ![[Plum|Plum]] `engram://kb/plum` [Plum](../plum.md) [Plum][1] [Plum](engram://kb/plum) \
                https://wiki.example/engrams/kb/plum <https://wiki.example/change/kb/plum?action=edit> \
                [Plum](https://wiki.example/engrams/kb/plum) `/engrams/kb/plum` ![Plum](plum.png)\n\n\
                ### See [Plum](plum.md) <A HREF=\"plum.md\">Plum</A>\n\n\
                [1]: plum.md";
    let style = Style {
        names: Names::Hidden,
        ..Style::default()
    };
    let html = render(text, &style, |_| None);
    assert!(!html.to_lowercase().contains("plum"), "{html}");
}

#[test]
fn plain_text_has_no_markup() {
    let passage = "## Firing\n\n- [fact] It is **hot** in [[Kiln|the kiln]], `see` [this](a.md)<br>\n- [ ] _Vent_[^1] %%not yet%% ![[a.png]]";
    assert_eq!(
        plain_text(passage, Names::Shown),
        "Firing · It is hot in the kiln, see this · Vent"
    );
}

/// Returns texts that are dense with the pieces of markdown, HTML and diffs.
fn any_markup() -> impl Strategy<Value = String> {
    let pieces = vec![
        "\n",
        "\n\n",
        " ",
        "é",
        "word",
        "[[",
        "]]",
        "![",
        "](",
        ")",
        "[^",
        "]",
        "|",
        "#",
        "`",
        "```rust\n",
        "<",
        ">",
        "\"",
        "<a ",
        "</a>",
        "<img src=",
        "<div>",
        "<svg>",
        "<script>",
        " onerror=x ",
        "<!--",
        "%%",
        "- ",
        "> [!tip] ",
        "a.png",
        "engram://",
        "/engrams/",
        "--- ",
        "+++ ",
        "@@",
        "+",
        "-",
    ];
    prop::collection::vec(select(pieces), 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_brings_a_script_into_a_page(text in any_markup()) {
        let hidden = Style { names: Names::Hidden, ..Style::default() };
        let line = escaped(&plain_text(&text, Names::Hidden));
        for html in [render_note(&text), render(&text, &hidden, |_| None), Diff::new(&text).to_string(), line] {
            prop_assert!(!html.contains("<script") && !html.contains("<svg") && !html.contains(" onerror=\"x"), "{html}");
        }
    }
}
