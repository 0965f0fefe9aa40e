//! A Logseq graph.

use engram_loop::{Destination, Edit, Excerpt};

use super::in_each_form;
use crate::world::{assert_contains, read};

const GRAPH: [(&str, &str); 8] = [
    (
        "logseq/config.edn",
        "{:journal/page-title-format \"MMM do, yyyy\"}\n",
    ),
    (
        "pages/tides.md",
        "title:: Tide table\nalias:: Tides, Tidal chart\ntags:: sea\n\n- High at noon\n  \
         id:: 60531c23-238e-4748-9b19-27088f9c3771\n",
    ),
    ("pages/sea___waves.md", "- Tall\n"),
    ("pages/sea%2Ffog.md", "- Thick\n"),
    ("journals/2026_03_02.md", "- Sailed\n"),
    (
        "pages/trip.md",
        "- [[Tidal chart]] [[sea/waves]] [[sea/fog]] [[Mar 2nd, 2026]]\n\
         - ((60531c23-238e-4748-9b19-27088f9c3771)) [[No file]] [[Tide tabel]]\n",
    ),
    ("logseq/bak/pages/trip/old.md", "- ancient\n"),
    ("logseq/version-files/local/trip.md", "- ancient\n"),
];

#[test]
fn pages_are_found_by_their_names_and_nothing_is_reported() {
    in_each_form(&GRAPH, |world| {
        let expected = [
            "pages/tides",
            "pages/sea___waves",
            "pages/sea%2Ffog",
            "journals/2026_03_02",
            "pages/tides",
            "-",
            "-",
        ];
        assert_eq!(world.destinations("trip"), expected);
        world.assert_is_quiet();
        assert_eq!(world.find("ancient"), [""; 0]);
    });
}

#[test]
fn properties_are_read_and_edited_in_place() {
    in_each_form(&GRAPH, |world| {
        let memory = world.open();
        let edit = [Edit::Set("status".into(), "draft".into())];
        memory.writer().edit("Tide table", &edit).unwrap();

        let reading = read(&memory, "Tide table");
        assert_eq!(reading.tags, ["sea"]);
        assert_eq!(reading.status.as_str(), "draft");
        assert!(reading.content.starts_with("title:: Tide table"));
        assert_contains(&reading.content, "\nstatus:: draft");
    });
}

#[test]
fn a_renamed_page_gets_the_file_name_that_logseq_gives_it() {
    in_each_form(&GRAPH, |world| {
        let mut destination = Destination::default();
        destination.title = Some("sea/swell".into());
        let memory = world.open();
        let written = memory.writer().relocate("sea/waves", &destination).unwrap();

        assert_eq!(written.path.unwrap(), "pages/sea___swell.md");
        assert_contains(&world.get("pages/trip.md"), "[[sea/swell]]");
    });
}

#[test]
fn properties_headings_and_tags_may_stand_in_the_outline() {
    let page = "- title:: Shoals\n  tags:: [[deep water]]\n- ## Low\n\t- Mud #[[deep water]]\n";
    in_each_form(&[GRAPH[0], ("pages/a.md", page)], |world| {
        let memory = world.open();
        let edit = [Edit::Set("status".into(), "draft".into())];
        memory.writer().edit("Shoals", &edit).unwrap();
        memory.writer().merge_tags("deep water", "ocean").unwrap();

        let content = read(&memory, "Shoals").content;
        assert!(content.starts_with("- title:: Shoals"), "{content}");
        assert_contains(&content, "\n  status:: draft");
        let section = Excerpt::Section("Low".into());
        let reading = memory.read("Shoals", &[], &section).unwrap();
        assert_contains(&reading.content, "Mud #[[ocean]]");
    });
}
