use std::fs;

use engram_loop::{
    Destination, Edit, Error, Evolve, Excerpt, NewEngram, Part, Rule, Scope, Successor, Value,
};

use crate::World;

fn set(key: &str, value: &str) -> [Edit; 1] {
    [Edit::Set(key.into(), Value::typed(value))]
}

fn append(text: &str) -> [Edit; 1] {
    [Edit::Append(text.into())]
}

#[test]
fn d4_a_refused_change_leaves_no_trace() {
    let world = World::new(&[
        ("one.md", "# Shelf One"),
        ("two.md", "# Shelf Two"),
        ("a/plan.md", "# Plan"),
        ("b/plan.md", "# Plan"),
    ]);
    let (before, memory) = (world.tree(), world.open());
    let (mut writer, mut elsewhere) = (memory.writer(), Destination::default());
    elsewhere.path = Some("x".into());
    for result in [
        writer.edit("Shelf Ten", &append("x")),
        writer.relocate("Shelf Ten", &elsewhere),
        writer.delete("Shelf Ten", false),
    ] {
        assert!(matches!(result, Err(Error::NotFound { nearest, .. }) if nearest.len() == 2));
    }
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let refusals = [
        (writer.edit("Plan", &append("x")), "a/plan.md"),
        (
            writer.write("kb", &NewEngram::new("shelf one", "x")),
            "one.md",
        ),
        (
            writer.write("nowhere", &NewEngram::new("New", "x")),
            "kb, other",
        ),
        (writer.edit("one", &set("salience", "11")), "0 to 10"),
        (
            writer.edit("one", &set("valid_to", "9999-12-31")),
            "leave it out",
        ),
        (
            writer.edit(
                "one",
                &[
                    set("valid_from", "2026-02-01"),
                    set("valid_to", "2026-01-01"),
                ]
                .concat(),
            ),
            "inverted",
        ),
        (
            writer.edit("one", &append(&format!("Use {token}."))),
            "GitHub token",
        ),
        (
            writer.edit("one", &append("-----BEGIN OPENSSH PRIVATE KEY-----")),
            "private key",
        ),
    ];
    for (result, cause) in refusals {
        assert!(
            result
                .as_ref()
                .is_err_and(|error| error.to_string().contains(cause)),
            "{cause}: {result:?}"
        );
    }
    (writer.dry_run, writer.force) = (true, true);
    assert!(
        writer
            .edit("one", &append(&token))
            .unwrap()
            .diff
            .contains(&token)
    );
    assert!(
        writer
            .edit("one", &set("status", "superceded"))
            .unwrap()
            .warnings[0]
            .contains("`superseded`")
    );
    assert_eq!(world.tree(), before);
}

#[test]
fn d6_an_older_checksum_is_a_conflict() {
    let world = World::new(&[("a.md", "x\n")]);
    let memory = world.open();
    let mut writer = memory.writer();
    writer.expect = Some(memory.read("a", &[], &Excerpt::Whole).unwrap().checksum);
    let written = writer.edit("a", &append("y")).unwrap();
    assert!(
        matches!(writer.edit("a", &append("z")), Err(Error::Conflict { found, .. }) if Some(found) == written.checksum)
    );
}

#[test]
fn p11_titles_read_back_and_resolve() {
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
    let addresses = titles.map(|title| {
        memory
            .writer()
            .write("kb", &NewEngram::new(title, "x"))
            .unwrap()
            .address
    });
    world.put(
        "links.md",
        &titles.map(|title| format!("[[{title}]]\n")).concat(),
    );
    let links = memory.read("links", &[], &Excerpt::Whole).unwrap().links;
    assert_eq!(
        links
            .into_iter()
            .map(|link| link.resolved)
            .collect::<Vec<_>>(),
        addresses
    );
    titles.iter().for_each(|title| {
        assert_eq!(
            memory.read(title, &[], &Excerpt::Whole).unwrap().title,
            *title
        )
    });
}

#[cfg(unix)]
#[test]
fn no_folder_or_symlink_leads_outside() {
    let world = World::new(&[("a.md", "x"), (".engramignore", "private/")]);
    std::os::unix::fs::symlink(world.path("other/"), world.path("door")).unwrap();
    let (before, memory) = (world.tree(), world.open());
    for folder in [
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
    ] {
        let (mut new, mut to) = (NewEngram::new("New", "x"), Destination::default());
        (new.folder, to.path) = (Some(folder.into()), Some(format!("{folder}/b.md")));
        let mut writer = memory.writer();
        writer.dry_run = folder == "a.md";
        assert!(
            writer.write("kb", &new).is_err() && writer.relocate("a", &to).is_err(),
            "{folder}"
        );
    }
    assert_eq!(world.tree(), before);
}

#[test]
fn our_own_conventions_raise_no_finding_and_undo_walks_back() {
    let original = "# Firing\n- [fact] Cone six\n- [lesson] Vent first\n- [tip] Wear gloves\n";
    let world = World::new(&[("firing.md", original)]);
    let memory = world.open();
    let (writer, mut to) = (memory.writer(), Destination::default());
    writer.split("Firing", "Safety", &[Part::Line(4)]).unwrap();
    let successor = Successor::New(NewEngram::new("Firing hot", "- [fact] Cone ten"));
    writer
        .supersede("Firing", &successor, None, &[Part::bullet("Vent first")])
        .unwrap();
    (to.domain, to.title) = (Some("other".into()), Some("High firing".into()));
    writer.relocate("Firing hot", &to).unwrap();
    writer
        .verify("Safety")
        .and_then(|_| writer.verify("Safety"))
        .unwrap();
    assert_eq!(memory.evolve(&Evolve::default()).unwrap().total, 0);
    assert_eq!(memory.log(&[], Some("High firing"), 10).unwrap().len(), 2);
    assert!(writer.delete("Safety", false).unwrap().warnings[0].contains("firing.md"));
    while writer.undo(None).is_ok() {}
    assert_eq!(
        (&*world.get("firing.md"), world.find("").len()),
        (original, 1)
    );
}

#[test]
fn ack_and_tag_merge_settle_their_findings() {
    let world = World::new(&[
        ("a.md", "---\ntags: [kilns]\nvalid_to: 2020\n---\n"),
        ("b.md", "- [a] x #kiln"),
        ("c.md", "- [a] y #kiln"),
    ]);
    let memory = world.open();
    assert_eq!(memory.evolve(&Evolve::default()).unwrap().total, 2);
    memory
        .writer()
        .ack(
            "a",
            Rule::named("expired-window").unwrap(),
            None,
            Some("kept: on purpose"),
        )
        .unwrap();
    memory.writer().merge_tags("kilns", "kiln").unwrap();
    assert_eq!(
        (
            memory.evolve(&Evolve::default()).unwrap().total,
            memory.tags(&[]).unwrap()[0].count
        ),
        (0, 3)
    );
    assert_eq!(
        world.get("MANIFEST.md"),
        "## Tag Aliases\n\n- kilns -> kiln\n"
    );
}

#[test]
fn a_purge_leaves_the_text_nowhere() {
    let world = World::new(&[("keep.md", "x")]);
    let (memory, mut to) = (world.open(), Destination::default());
    to.path = Some("moved".into());
    memory
        .writer()
        .write("kb", &NewEngram::new("Door", "zq7hunter2"))
        .unwrap();
    memory.writer().relocate("Door", &to).unwrap();
    assert_eq!(world.find("zq7hunter2").len(), 1);
    memory.writer().delete("Door", true).unwrap();
    let mut open = vec![world.dir.path().to_owned()];
    while let Some(path) = open.pop() {
        open.extend(
            fs::read_dir(&path)
                .into_iter()
                .flatten()
                .map(|entry| entry.unwrap().path()),
        );
        assert!(
            !String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).contains("zq7hunter2"),
            "{path:?}"
        );
    }
    assert!(
        memory
            .writer()
            .undo(None)
            .unwrap_err()
            .to_string()
            .contains("purged")
    );
}

#[test]
fn a_scope_hides_domains_and_limits_an_agent() {
    let world = World::new(&[
        ("a.md", "---\ntags: [x]\n---\n[[other:Secret]]"),
        ("other/secret.md", "# Secret"),
    ]);
    let mut scope = Scope::agent("tool/1");
    scope.read = Some(vec!["kb".into()]);
    let memory = world.open().scoped(scope.clone());
    assert!(
        matches!(memory.read("Secret", &[], &Excerpt::Whole), Err(Error::NotFound { nearest, .. }) if nearest.is_empty())
    );
    assert_eq!(memory.evolve(&Evolve::default()).unwrap().total, 0);
    let (writer, mut page) = (memory.writer(), NewEngram::new("Page", "x"));
    page.folder = Some("Reflections".into());
    let forged = set("verified", "{ by: human:ana, at: 2026-06-01 }");
    let read_only = memory.scoped(scope.read_only());
    for result in [
        writer.write("kb", &page),
        writer.merge_tags("x", "y"),
        writer.edit("a", &forged),
        writer.delete("a", true),
        read_only.writer().verify("a"),
    ] {
        assert!(matches!(result, Err(Error::Forbidden(_))), "{result:?}");
    }
    assert!(writer.verify("a").unwrap().diff.contains("by: tool/1"));
}
