//! An Obsidian vault.

use engram_loop::Search;

use super::{OBSIDIAN, in_each_form};
use crate::world::{World, assert_contains, assert_refused, paths, read, to_path};

const TIDES: (&str, &str) = ("Tides.md", "## Spring tides\n\nHigh. ^peak\n\n## Neaps\n");

#[test]
fn a_file_name_wins_over_a_title() {
    let files = [
        ("sea/Tides.md", ""),
        ("almanac.md", "---\ntitle: Tides\n---\n"),
        ("a.md", "[[Tides]]\n"),
    ];
    in_each_form(&files, |world| {
        assert_eq!(world.destinations("a"), ["sea/Tides"])
    });
}

#[test]
fn a_late_heading_is_no_title() {
    in_each_form(&[("Packing.md", "Socks.\n\n# Appendix\n")], |world| {
        assert_eq!(read(&world.open(), "Packing.md").title, "Packing");
    });
}

#[test]
fn comments_and_math_hold_no_links() {
    let text = "%% [[Ghost]] %% $[[1, 2]]$\n\n%%\n\n[[Ghost]]\n\n%%\n\n$5 for [[Tides]] or $6\n";
    in_each_form(&[OBSIDIAN, TIDES, ("a.md", text)], |world| {
        assert_eq!(world.destinations("a"), ["Tides"]);
    });
}

#[test]
fn a_missing_heading_or_block_is_a_finding() {
    let text = "[[Tides#Spring tide]]\n[[Tides#^gone]]\n\
                [[Tides#^peak]] [[Tides#neaps]] [a](Tides.md#spring-tides)\n";
    in_each_form(&[OBSIDIAN, TIDES, ("a.md", text)], |world| {
        let findings = world.findings_of("broken-anchor");

        let lines: Vec<usize> = findings.iter().map(|finding| finding.line).collect();
        assert_eq!(lines, [1, 2]);
        assert_contains(&findings[0].action, "\"Spring tides\"");
    });
}

#[test]
fn a_move_rewrites_canvases_and_html() {
    let canvas = "{\n\"nodes\": [\n{\"id\": \"1\", \"type\": \"file\", \"file\": \"Tides.md\"},\n\
                  {\"id\": \"2\", \"type\": \"text\", \"text\": \"Regatta\"}\n]\n}\n";
    let files = [
        OBSIDIAN,
        ("Tides.md", "<img src=\"img/chart.png\">\n"),
        ("a.md", "<a href=\"Tides.md\">tides</a>\n"),
        ("Map.canvas", canvas),
    ];
    in_each_form(&files, |world| {
        let memory = world.open();
        memory.writer().relocate("Tides", &to_path("sea")).unwrap();

        assert_contains(&world.get("Map.canvas"), "\"file\": \"sea/Tides.md\"");
        assert_contains(&world.get("a.md"), "href=\"sea/Tides.md\"");
        assert_contains(&world.get("sea/Tides.md"), "src=\"../img/chart.png\"");
        assert_eq!(world.find("regatta"), ["Map.canvas"]);
    });
}

#[test]
fn block_ids_and_dataview_fields_keep_their_meaning() {
    let text = "status:: superseded\n\n- depends_on [[Tides]] ^a1b2\n\nAsk [owner:: [[Tides]]].\n";
    in_each_form(&[OBSIDIAN, TIDES, ("a.md", text)], |world| {
        let memory = world.open();
        let reading = read(&memory, "a");
        let kinds: Vec<&str> = reading.links.iter().map(|link| &*link.kind).collect();
        assert_eq!(kinds, ["depends_on", "owner"]);
        assert!(!reading.current);

        let mut search = Search::new("");
        search.fields = vec![("owner".into(), "Tides".into())];
        assert_eq!(paths(&memory, &search), ["a.md"]);
    });
}

#[test]
fn notes_from_one_template_are_no_duplicates() {
    let note = |name: &str| {
        format!(
            "# {name}\n\nThis is the page of the boat {name}, which is kept at [[Harbour]] and \
             belongs to the club. Members may book it for up to three days at a time, and must \
             bring it back clean, dry and with a full tank of fuel for the next crew.\n"
        )
    };
    let world = World::new(&[("Harbour.md", "")]);
    for number in 0..200 {
        world.put(&format!("boat-{number}.md"), &note(&format!("B{number}")));
    }
    assert_eq!(world.findings_of("near-duplicate").len(), 0);

    world.put("copy.md", &note("B150"));
    let findings = world.findings_of("near-duplicate");
    assert_eq!(findings.len(), 1);
    assert_contains(&findings[0].evidence, "boat-150.md");
}

#[test]
fn a_link_to_an_unwritten_note_is_never_led_to_a_like_one() {
    let notes = [("C++.md", ""), ("Desert.md", ""), ("Microeconomics.md", "")];
    let world = World::new(&notes);
    world.put("a.md", "[[C]] [[Macroeconomics]]\n");
    assert_eq!(world.fix(), "");

    world.put(OBSIDIAN.0, OBSIDIAN.1);
    world.put("a.md", "[[C#]] [[Dessert]]\n");
    assert_eq!(world.fix(), "");
}

#[test]
fn a_fix_spares_headings_and_keeps_tables_whole() {
    let text = "## See [[Tide table]]\n\na | b\n--|--\n[[Tide table]] | two\n";
    let world = World::new(&[OBSIDIAN, ("tides.md", "# Tide table\n"), ("a.md", text)]);

    world.fix();

    let expected = text.replace("[[Tide table]] |", "[[tides\\|Tide table]] |");
    assert_eq!(world.get("a.md"), expected);
}

#[test]
fn lineage_that_was_written_by_title_keeps_its_meaning() {
    let world = World::new(&[
        ("a/cache-policy.md", "# Cache policy\n"),
        ("b/Cache policy.md", "# Something else\n"),
        ("new.md", "- supersedes [[Cache policy]]\n"),
    ]);

    assert_eq!(world.destinations("new"), ["a/cache-policy"]);
}

#[test]
fn a_move_within_a_part_of_a_vault_keeps_cards_and_properties() {
    let world = World::new(&[
        ("../.obsidian/app.json", "{}"),
        TIDES,
        ("a.md", "---\nsee: \"[x](Tides.md)\"\n---\n"),
        (
            "Map.canvas",
            r#"{"nodes":[{"file":"kb/Tides.md"},{"file":"Tides.md"}]}"#,
        ),
    ]);
    let memory = world.open();

    let refused = memory.writer().relocate("Tides", &to_path("C# basics.md"));
    memory.writer().relocate("Tides", &to_path("sea")).unwrap();

    assert_refused(refused, "a wikilink can't name");
    let expected = r#"[{"file":"kb/sea/Tides.md"},{"file":"Tides.md"}]"#;
    assert_contains(&world.get("Map.canvas"), expected);
    assert_contains(&world.get("a.md"), "[x](sea/Tides.md)");
}
