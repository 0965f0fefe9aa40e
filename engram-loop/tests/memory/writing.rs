//! What the verbs write, and what they refuse.

use engram_loop::{
    Destination, Edit, EditRequest, Error, Evolve, NewEngram, Part, Rule, Successor, Value,
};

use crate::world::{
    World, append, assert_contains, assert_refused, finding_rules, read, to_path, tree_of,
};

const NO_FINDINGS: [&str; 0] = [];

fn set(key: &str, value: &str) -> [Edit; 1] {
    [Edit::Set(key.into(), Value::typed(value))]
}

fn github_token() -> String {
    format!("ghp_{}", "a1B2".repeat(9))
}

fn shelves() -> World {
    World::new(&[
        ("one.md", "# Shelf One"),
        ("two.md", "# Shelf Two"),
        ("a/plan.md", "# Plan"),
        ("b/plan.md", "# Plan"),
    ])
}

#[test]
fn a_name_that_is_not_found_is_answered_with_the_nearest_and_leaves_no_trace() {
    let world = shelves();
    let before = world.tree();
    let memory = world.open();
    let writer = memory.writer();

    let results = [
        writer.edit("Shelf Ten", &append("x")),
        writer.relocate("Shelf Ten", &to_path("x")),
        writer.delete("Shelf Ten", false),
    ];

    for result in results {
        assert!(matches!(result, Err(Error::NotFound { nearest, .. }) if nearest.len() == 2));
    }
    assert_eq!(world.tree(), before);
}

#[test]
fn a_refused_change_names_its_cause_and_leaves_no_trace() {
    let world = shelves();
    let before = world.tree();
    let memory = world.open();
    let writer = memory.writer();
    let inverted = [
        set("valid_from", "2026-02-01"),
        set("valid_to", "2026-01-01"),
    ]
    .concat();
    let with_token = append(&format!("Use {}.", github_token()));
    let with_key = append("-----BEGIN OPENSSH PRIVATE KEY-----");

    assert_refused(writer.edit("Plan", &append("x")), "a/plan.md");
    assert_refused(
        writer.write("kb", &NewEngram::new("shelf one", "x")),
        "one.md",
    );
    assert_refused(
        writer.write("nowhere", &NewEngram::new("New", "x")),
        "kb, other",
    );
    assert_refused(writer.edit("one", &set("salience", "11")), "0 to 10");
    assert_refused(
        writer.edit("one", &set("valid_to", "9999-12-31")),
        "leave it out",
    );
    assert_refused(writer.edit("one", &inverted), "inverted");
    assert_refused(writer.edit("one", &with_token), "GitHub token");
    assert_refused(writer.edit("one", &with_key), "private key");

    assert_eq!(world.tree(), before);
}

#[test]
fn a_dry_run_gives_the_diff_and_the_warnings_and_leaves_no_trace() {
    let world = shelves();
    let before = world.tree();
    let memory = world.open();
    let mut writer = memory.writer();
    writer.dry_run = true;
    writer.force = true;

    let forced = writer.edit("one", &append(&github_token())).unwrap();
    let misspelled = writer.edit("one", &set("status", "superceded")).unwrap();

    assert_contains(&forced.diff, &github_token());
    assert_contains(&misspelled.warnings[0], "`superseded`");
    assert_eq!(world.tree(), before);
    assert!(!world.outside("home/data").exists());
}

#[test]
fn an_older_checksum_is_a_conflict() {
    let world = World::new(&[("a.md", "x\n")]);
    let memory = world.open();
    let mut writer = memory.writer();
    writer.expect = Some(read(&memory, "a").checksum);
    let written = writer.edit("a", &append("y")).unwrap();

    let second = writer.edit("a", &append("z"));

    let Err(Error::Conflict { found, .. }) = second else {
        panic!("{second:?}");
    };
    assert_eq!(Some(found), written.checksum);
}

#[test]
fn an_edit_request_gives_its_edits_in_a_fixed_order() {
    let mut request = EditRequest::default();
    request.tags = vec!["hot".into()];
    request.append = vec!["- Last".into()];
    request.content = Some("- First".into());
    request.section = Some("Steps".into());

    let expected = [
        Edit::ReplaceSection("Steps".into(), "- First".into()),
        Edit::AppendToSection("Steps".into(), "- Last".into()),
        Edit::AddTag("hot".into()),
    ];
    assert_eq!(request.into_edits().unwrap(), expected);
}

#[test]
fn any_title_reads_back_and_resolves() {
    let world = World::new(&[]);
    let memory = world.open();
    let titles = [
        "窯の温度",
        "釉薬の配合",
        "Обжиг",
        "मिट्टी",
        "🏺",
        "🔥",
        "In/out tray",
        "Shelf #4",
        "Glaze: blue",
        "[draft] plan",
        "C tips",
        "C++ tips",
    ];
    let mut addresses = Vec::new();
    let mut links = String::new();
    for title in titles {
        let written = memory.writer().write("kb", &NewEngram::new(title, "x"));
        addresses.push(written.unwrap().address);
        links += &format!("[[{title}]]\n");
    }
    world.put("links.md", &links);

    let links = read(&memory, "links").links.into_iter();
    assert_eq!(
        links.map(|link| link.resolved).collect::<Vec<_>>(),
        addresses
    );
    for title in titles {
        assert_eq!(read(&memory, title).title, title);
    }
}

#[cfg(unix)]
#[test]
fn no_folder_or_symlink_leads_outside() {
    let world = World::new(&[("a.md", "x"), (".engramignore", "private/")]);
    std::os::unix::fs::symlink(world.path("other/"), world.path("door")).unwrap();
    let before = world.tree();
    let memory = world.open();
    let folders = [
        "../other",
        "/tmp",
        "a/../../other",
        "..\\other",
        "door",
        "door/deep",
        ".git",
        "private",
        "node_modules",
        "a.md",
    ];

    for folder in folders {
        let mut new = NewEngram::new("New", "x");
        new.folder = Some(folder.into());
        let mut writer = memory.writer();
        writer.dry_run = folder == "a.md";
        assert!(writer.write("kb", &new).is_err(), "{folder}");
        let destination = to_path(&format!("{folder}/b.md"));
        assert!(writer.relocate("a", &destination).is_err(), "{folder}");
    }
    assert_eq!(world.tree(), before);
}

const FIRING: &str = "# Firing\n- [fact] Cone six\n- [lesson] Vent first\n- [tip] Wear gloves\n";

/// Splits, supersedes, moves and verifies, starting from [`FIRING`].
fn reworked_world() -> World {
    let world = World::new(&[("firing.md", FIRING)]);
    let memory = world.open();
    let writer = memory.writer();
    writer.split("Firing", "Safety", &[Part::Line(4)]).unwrap();
    let successor = Successor::New(NewEngram::new("Firing hot", "- [fact] Cone ten"));
    let kept = [Part::bullet("Vent first")];
    writer.supersede("Firing", &successor, None, &kept).unwrap();
    let mut destination = Destination::default();
    destination.domain = Some("other".into());
    destination.title = Some("High firing".into());
    writer.relocate("Firing hot", &destination).unwrap();
    writer.verify("Safety").unwrap();
    writer.verify("Safety").unwrap();
    world
}

#[test]
fn what_the_verbs_write_raises_no_finding() {
    assert_eq!(finding_rules(&reworked_world().open()), NO_FINDINGS);
}

#[test]
fn the_log_of_an_engram_follows_it_across_a_move() {
    let world = reworked_world();

    let log = world.open().log(&[], Some("High firing"), 10).unwrap();

    assert_eq!(log.len(), 2);
}

#[test]
fn undo_walks_back_through_every_verb() {
    let world = reworked_world();
    let memory = world.open();
    let deleted = memory.writer().delete("Safety", false).unwrap();
    assert_contains(&deleted.warnings[0], "firing.md");

    while memory.writer().undo(None).is_ok() {}

    assert_eq!(world.get("firing.md"), FIRING);
    assert_eq!(world.find(""), ["firing.md"]);
}

#[test]
fn an_acknowledgement_settles_its_finding() {
    let world = World::new(&[("a.md", "---\nvalid_to: 2020\n---\n")]);
    let memory = world.open();
    assert_eq!(finding_rules(&memory), ["expired-window"]);

    let rule = Rule::named("expired-window").unwrap();
    memory
        .writer()
        .ack("a", rule, None, Some("kept: on purpose"))
        .unwrap();

    assert_eq!(finding_rules(&memory), NO_FINDINGS);
}

#[test]
fn merging_tags_settles_their_finding_and_records_the_alias() {
    let world = World::new(&[
        ("a.md", "---\ntags: [kilns]\n---\n"),
        ("b.md", "- [a] x #kiln"),
        ("c.md", "- [a] y #kiln"),
    ]);
    let memory = world.open();
    assert_eq!(finding_rules(&memory), ["tag-drift"]);

    memory.writer().merge_tags("kilns", "kiln").unwrap();

    assert_eq!(finding_rules(&memory), NO_FINDINGS);
    assert_eq!(memory.tags(&[]).unwrap()[0].count, 3);
    assert_eq!(
        world.get("MANIFEST.md"),
        "## Tag Aliases\n\n- kilns -> kiln\n"
    );
}

#[test]
fn findings_can_be_read_page_by_page() {
    let world = World::new(&[("a.md", "[[One]]\n[[Two]]\n[[Three]]")]);
    let memory = world.open();
    let all = memory.evolve(&Evolve::default()).unwrap();
    let mut request = Evolve::default();
    request.offset = 1;
    request.limit = Some(1);

    let page = memory.evolve(&request).unwrap();

    assert_eq!(page.total, 3);
    assert_eq!(page.report.findings.len(), 1);
    assert_eq!(
        page.report.findings[0].evidence,
        all.report.findings[1].evidence
    );
}

#[test]
fn a_purge_leaves_the_text_nowhere() {
    const SECRET: &str = "zq7hunter2";
    let world = World::new(&[("keep.md", "x")]);
    let memory = world.open();
    memory
        .writer()
        .write("kb", &NewEngram::new("Door", SECRET))
        .unwrap();
    memory.writer().relocate("Door", &to_path("moved")).unwrap();
    assert_eq!(world.find(SECRET).len(), 1);

    memory.writer().delete("Door", true).unwrap();

    for (path, (bytes, _)) in tree_of(world.outside("")) {
        let text = String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned();
        assert!(!text.contains(SECRET), "{path:?}");
    }
    assert_refused(memory.writer().undo(None), "purged");
}
