//! The pages of documentation sites.

use engram_loop::Edit;

use super::in_each_form;
use crate::world::{World, assert_contains, assert_refused, read, to_path};

const SITE: [(&str, &str); 6] = [
    ("docusaurus.config.js", ""),
    ("docs/setup.md", "# Setup\n"),
    ("docs/boats/index.md", "# Boats\n"),
    (
        "docs/02-rigging.markdown",
        "---\nslug: ropes\n---\n# Rigging\n\nKnots.\n",
    ),
    ("docs/sails.md", "---\nid: canvas\n---\n# Sails\n"),
    (
        "docs/guide.mdx",
        "import Tabs from '@theme/Walrus';\n\n# Guide\n\n<Tabs groupId=\"narwhal\">\n\n\
         Hoist it. [a](./setup) [b](../setup/) [c](/docs/setup) [d](./boats/) [e](ropes) \
         [f](/docs/canvas)\n\n</Tabs>\n",
    ),
];
const DESTINATIONS: [&str; 6] = [
    "docs/setup",
    "docs/setup",
    "docs/setup",
    "docs/boats/index",
    "docs/02-rigging",
    "docs/sails",
];

#[test]
fn mdx_and_markdown_files_are_notes_and_their_markup_is_no_prose() {
    in_each_form(&SITE, |world| {
        assert_eq!(world.find("hoist"), ["docs/guide.mdx"]);
        assert_eq!(world.find("knots"), ["docs/02-rigging.markdown"]);
        assert_eq!(world.find("walrus narwhal"), [""; 0]);
        assert_eq!(read(&world.open(), "docs/guide.mdx").title, "Guide");
    });
}

#[test]
fn links_resolve_by_the_addresses_of_pages() {
    in_each_form(&SITE, |world| {
        assert_eq!(world.destinations("Guide"), DESTINATIONS);
        world.assert_is_quiet();
    });
}

#[test]
fn a_move_keeps_each_address_in_its_form() {
    in_each_form(&SITE, |world| {
        let destination = to_path("docs/start/install.md");
        let memory = world.open();
        memory.writer().relocate("Setup", &destination).unwrap();

        let expected = "[a](./start/install) [b](../start/install/) [c](/docs/start/install)";
        assert_contains(&world.get("docs/guide.mdx"), expected);
    });
}

#[test]
fn a_move_may_not_give_two_pages_one_address() {
    let world = World::new(&SITE);
    world.put("docs/old/cloth.md", "---\nid: canvas\n---\n");

    let moved = world.open().writer().relocate("cloth", &to_path("docs"));

    assert_refused(moved, "docs/sails.md");
}

#[test]
fn a_link_of_zola_starts_at_its_content_folder() {
    let files = [
        ("config.toml", "base_url = \"https://example.org\"\n"),
        ("content/docs/setup.md", "+++\ntitle = \"Setup\"\n+++\n"),
        ("content/docs/_index.md", "+++\ntitle = \"Docs\"\n+++\n"),
        ("content/news.md", "[a](@/docs/setup.md) [b](/docs/)\n"),
    ];
    in_each_form(&files, |world| {
        let expected = ["content/docs/setup", "content/docs/_index"];
        assert_eq!(world.destinations("news"), expected);

        let destination = to_path("content/start.md");
        let memory = world.open();
        memory.writer().relocate("Setup", &destination).unwrap();
        assert_contains(&world.get("content/news.md"), "[a](@/start.md)");
    });
}

#[test]
fn a_page_about_templates_is_no_template() {
    let world = World::new(&[
        (
            "docs/templates/overview.md",
            "Templates save you time. [[Gone]]\n",
        ),
        ("docs/templates/daily.md", "# {{date}}\n\n[[Missing]]\n"),
    ]);

    let findings = world.findings_of("unresolved-link");

    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0].path, "docs/templates/overview.md");
}

#[test]
fn a_move_reaches_indented_links_and_imports() {
    let page = "import Part from './_part.mdx';\nimport Box from '../src/Box';\n\n<Tab>\n\n    \
                See [a](./a.md).\n\n</Tab>\n\n<img src={require('./a.png').default} />\n\n\
                {/* [gone](./gone.md) */}\n";
    let files = [
        ("docs/page.mdx", page),
        ("docs/_part.mdx", ""),
        (
            "docs/a.md",
            "!!! tip\n\n    See [p](page.mdx).\n\nCode:\n\n    [p](page.mdx)\n",
        ),
    ];
    in_each_form(&files, |world| {
        world.assert_is_quiet();
        let memory = world.open();
        memory
            .writer()
            .relocate("page", &to_path("docs/sub"))
            .unwrap();

        let text = world.get("docs/sub/page.mdx");
        for path in [
            "'../_part.mdx'",
            "'../../src/Box'",
            "(../a.md)",
            "'../a.png'",
        ] {
            assert_contains(&text, path);
        }
        assert_contains(&world.get("docs/a.md"), "See [p](sub/page.mdx)");
        assert_contains(&world.get("docs/a.md"), "    [p](page.mdx)");
    });
}

#[test]
fn hugo_has_archetypes_plain_addresses_and_json_frontmatter() {
    let files = [
        ("hugo.toml", ""),
        ("archetypes/default.md", "+++\ndate = {{ .Date }}\n+++\n"),
        (
            "content/My Page.md",
            "{\n  \"title\": \"Mine\"\n}\n\nText.\n",
        ),
        ("content/a.md", "[a](/my-page/)\n"),
    ];
    in_each_form(&files, |world| {
        world.assert_is_quiet();
        let edit = [Edit::Set("status".into(), "draft".into())];
        assert_refused(world.open().writer().edit("Mine", &edit), "edit it by hand");
    });
}
