//! What is understood in every dialect.

use engram_loop::{Edit, Excerpt, List, Search, SearchMode, Successor};

use super::in_each_form;
use crate::world::{World, assert_contains, assert_refused, paths, read};

const POSTGRES: (&str, &str) = (
    "adr/0007-use-postgres.md",
    "# 7. Use Postgres\n\nDate: 2025-06-01\n\n## Status\n\nAccepted\n\n## Decision\n\nA database.\n",
);

#[test]
fn a_decision_record_holds_until_the_date_of_its_successor() {
    let records = [
        "# 2. Use MySQL\n\nDate: 2024-01-10\n\n## Status\n\n\
         Superseded by [7. Use Postgres](0007-use-postgres.md)\n\n## Decision\n\nDatabase, database.\n",
        "---\nstatus: superseded by ADR-0007\ndate: 2024-01-10\n---\nDatabase, database.\n",
    ];
    for record in records {
        in_each_form(&[("adr/0002-use-mysql.md", record), POSTGRES], |world| {
            let memory = world.open();
            let reading = read(&memory, "0002-use-mysql");
            assert_eq!(
                reading.superseded_by.unwrap().permalink(),
                "adr/0007-use-postgres"
            );
            assert_eq!(reading.valid_to.unwrap().to_string(), "2025-05-31");
            assert_eq!(world.find("database")[0], POSTGRES.0);

            let mut search = Search::new("database");
            search.mode = SearchMode::Text;
            search.as_of = Some("2024-12".parse().unwrap());
            assert_eq!(paths(&memory, &search), ["adr/0002-use-mysql.md"]);
            search.as_of = Some("2025-07".parse().unwrap());
            assert_eq!(paths(&memory, &search), [POSTGRES.0]);
            world.assert_is_quiet();
        });
    }
}

#[test]
fn a_record_may_state_its_status_on_a_line() {
    in_each_form(
        &[("0003-use-ftp.md", "# FTP\n\nStatus: Deprecated\n")],
        |world| {
            assert!(!read(&world.open(), "FTP").current);
        },
    );
}

#[test]
fn the_memory_of_claude_code_has_names_and_types() {
    let files = [
        (
            "MEMORY.md",
            "- [Testing](feedback_testing.md)\n- [Role](user_role.md)\n",
        ),
        (
            "feedback_testing.md",
            "---\nname: no-mocks\ntype: feedback\n---\n[[the-role]]\n",
        ),
        (
            "user_role.md",
            "---\nname: the-role\nmetadata:\n  type: user\n---\nA sailor.\n",
        ),
    ];
    in_each_form(&files, |world| {
        let mut request = List::default();
        request.types = vec!["user".into(), "feedback".into()];
        let listed = world.open().list(&request).unwrap().engrams;

        let titles: Vec<&str> = listed.iter().map(|engram| &*engram.title).collect();
        assert_eq!(titles, ["no-mocks", "the-role"]);
        assert_eq!(world.destinations("no-mocks"), ["user_role"]);
        world.assert_is_quiet();
    });
}

#[test]
fn a_heading_that_many_notes_share_is_no_title() {
    let files = [
        ("orders.md", "# Schema\n\nWhat was bought.\n"),
        ("users.md", "# Schema\n\nWho has an account.\n"),
        ("events.md", "# Schema\n\nEach click.\n"),
    ];
    in_each_form(&files, |world| {
        let mut search = Search::new("bought");
        search.mode = SearchMode::Text;
        assert_eq!(
            world.open().search(&search).unwrap().hits[0].title,
            "orders"
        );
        assert_eq!(read(&world.open(), "users").title, "users");
        world.assert_is_quiet();
    });
}

#[test]
fn a_pasted_image_is_no_text_and_is_not_lost() {
    let data = "iVBORw0KGgo/walrus+".repeat(25_000);
    let text = format!("Before.\n\n![](data:image/png;base64,{data})\n\nAfter.\n");
    let world = World::new(&[("a.md", &text)]);
    let memory = world.open();

    let shown = read(&memory, "a").content;
    assert_eq!(shown, text.replace(&data, "…left-out…"));
    assert_eq!(world.find("walrus"), [""; 0]);
    assert_eq!(memory.status(&[]).unwrap().domains[0].passages, 1);
    world.assert_is_quiet();

    let lines = memory.read("a", &[], &Excerpt::Lines(3, 3)).unwrap();
    assert_contains(&lines.content, &data);
    let written_back = memory.writer().edit("a", &[Edit::Append(shown)]);
    assert_refused(written_back, "only stands for a pasted file");
}

#[test]
fn vowel_marks_do_not_matter_either_way() {
    let world = World::new(&[("marked.md", "كَتَبَ שָׁלוֹם"), ("plain.md", "كتب שלום")]);

    for query in ["كتب", "שלום", "كَتَبَ", "שָׁלוֹם"] {
        assert_eq!(world.find(query).len(), 2, "{query}");
    }
}

#[test]
fn a_status_is_read_in_each_usual_layout_and_not_from_a_sentence() {
    let cases = [
        (
            "0002-a.md",
            "Status: ~~Accepted~~ Superseded by ADR-0007\n",
            "superseded",
        ),
        (
            "0002-a.md",
            "| a | b |\n|-|-|\n| Status | Deprecated |\n",
            "deprecated",
        ),
        (
            "0002-a.md",
            "## Status\n\nDeprecated flags are listed below.\n",
            "stable",
        ),
        ("02-tips.md", "Status: Deprecated\n", "stable"),
    ];
    for (path, text, status) in cases {
        let world = World::new(&[(path, text)]);
        assert_eq!(read(&world.open(), path).status.as_str(), status, "{text}");
    }
}

#[test]
fn a_record_is_superseded_in_its_own_words() {
    let old = "# 2. Use MySQL\n\nDate: 2024-01-10\n\n## Status\n\nAccepted\n";
    let world = World::new(&[("adr/0002-use-mysql.md", old), POSTGRES]);
    let memory = world.open();

    let successor = Successor::Existing("7. Use Postgres".into());
    let day = "2025-06-01".parse().ok();
    let writer = memory.writer();
    writer
        .supersede("2. Use MySQL", &successor, day, &[])
        .unwrap();

    let status = "Superseded by [7. Use Postgres](0007-use-postgres.md)";
    assert_eq!(
        world.get("adr/0002-use-mysql.md"),
        old.replace("Accepted", status)
    );
    let last_day = read(&memory, "2. Use MySQL").valid_to.unwrap();
    assert_eq!(last_day.to_string(), "2025-05-31");
}
