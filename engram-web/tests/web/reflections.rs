//! Reading, editing and commenting on a reflection.

use engram_loop::ItemKind;
use engram_web::Right;

use crate::support::{GUIDE, Site, assert_contains, assert_lacks};

const GUIDE_FILE: &str = "kb/reflections/guide.md";
/// A text that would close its editor if it were not escaped.
const MY_TEXT: &str = "Mine </textarea>";
const MY_TEXT_ESCAPED: &str = "Mine &#60;/textarea";

fn site() -> Site {
    Site::new()
        .with_account("writer", &[("kb", Right::Write)])
        .with_account("guest", &[("kb", Right::Comment)])
        .serve()
}

/// Returns a site whose guide links to an engram, to another page and to nothing.
fn site_with_links() -> Site {
    let site = site();
    site.write("kb/reflections/other.md", "# Other\n");
    let text = "As [[kb:Plum glaze]] says, use `[[ -f` first.\n\
                See [the rest](other.md) and [[Nothing]].";
    site.edit_guide(&site.person("writer"), text)
        .assert_served();
    site
}

#[test]
fn an_edit_of_a_changed_section_is_a_conflict_that_shows_both_texts() {
    let site = site();
    let person = site.person("writer");
    let old_section = site.guide_section();
    assert_eq!(site.edit_guide(&person, "Theirs.").status, 303);

    let reply = person.edit_section(&old_section, MY_TEXT);

    assert_eq!(reply.status, 409);
    assert_contains(&reply.text, "<p>Theirs.</p>");
    assert_contains(&reply.text, MY_TEXT_ESCAPED);
    assert_lacks(&site.read(GUIDE_FILE), "Mine");
    let queue = site.memory().reflect_queue(Some("kb")).unwrap();
    assert_eq!(queue.items[0].kind, ItemKind::Edit);
}

#[test]
fn an_edit_of_a_section_that_is_gone_keeps_the_text() {
    let site = site();
    let person = site.person("writer");
    let old_section = site.guide_section();
    site.write(GUIDE_FILE, "# Guide\n");
    assert_contains(
        &person.edit_section(&old_section, MY_TEXT).text,
        MY_TEXT_ESCAPED,
    );
}

#[test]
fn an_edit_of_a_page_that_is_gone_keeps_the_text() {
    let site = site();
    let person = site.person("writer");
    let old_section = site.guide_section();
    site.memory()
        .home()
        .data_dir()
        .remove(&site.path(GUIDE_FILE))
        .unwrap();
    assert_contains(
        &person.edit_section(&old_section, MY_TEXT).text,
        MY_TEXT_ESCAPED,
    );
}

#[test]
fn a_reader_gets_links_to_engrams_and_plain_text_for_a_broken_link() {
    let site = site_with_links();
    let page = site.person("writer").get(GUIDE).text;
    assert_contains(&page, "\"/engrams/kb/plum\">kb:Plum");
    assert_contains(&page, "and Nothing.");
}

#[test]
fn a_commenter_gets_links_to_pages_and_no_name_of_an_engram() {
    let site = site_with_links();
    let page = site.person("guest").get(GUIDE).text;
    assert_contains(&page, "\"/pages/kb/other.md\"");
    assert_lacks(&page, "Plum");
}

#[test]
fn a_commenter_sees_a_quote_only_if_it_names_no_engram() {
    let site = site_with_links();
    let writer = site.person("writer");

    for quote in ["As kb:Plum glaze says", "See the rest"] {
        let fields = [("section", "Firing"), ("quote", quote), ("text", "Why?")];
        assert_eq!(writer.post(GUIDE, &fields).status, 303);
    }

    let full_page = writer.get(GUIDE).text;
    let guest_page = site.person("guest").get(GUIDE).text;

    assert_contains(&full_page, "<blockquote>As kb:Plum glaze says");
    assert_contains(&guest_page, "<blockquote>See the rest");
    assert_lacks(&guest_page, "Plum");
}

#[test]
fn a_comment_of_megabytes_is_taken_and_shown_in_part() {
    let site = site();
    let writer = site.person("writer");
    let text = "Why?".repeat(400_000);
    let reply = writer.post(GUIDE, &[("section", "Firing"), ("text", &text)]);
    assert_eq!(reply.status, 303);
    let page = writer.get(GUIDE).text.replace("Why?", "");
    assert_contains(&page, "Only the first 512 KiB are shown");
}

#[test]
fn a_page_with_thousands_of_links_has_each_of_them() {
    const LINKS: usize = 3000;
    let site = site();
    let body: String = (0..LINKS)
        .map(|number| format!("[[Plum glaze#part {number}]]\n"))
        .collect();
    site.write("kb/hub.md", &body);
    site.write("kb/reflections/hub.md", &body);
    let writer = site.person("writer");
    for path in ["/engrams/kb/hub", "/pages/kb/hub.md"] {
        let page = writer.get(path).text;
        let links = page.matches("\"/engrams/kb/plum#n-part").count();
        assert_eq!(links, LINKS, "{path}");
    }
}
