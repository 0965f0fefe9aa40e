use std::{fs, time::Duration};

use engram_loop::{Error, Evolve, Excerpt, Memory, Search, SearchMode};

use crate::{World, paths};

#[test]
fn s1_s4_a_query_is_words_not_syntax() {
    let world = World::new(&[
        (
            "a.md",
            "The pug-mill can't run wet. Handles crack when dried fast.",
        ),
        ("b.md", "Sieve twice."),
    ]);
    let queries = [
        "pug-mill",
        "\"pug mill",
        "pug (mill",
        "pug/mill\\",
        "note:pug",
        "can't run?",
        "pug AND",
        "pug*",
        "Why do my mug handles crack?",
    ];
    queries
        .iter()
        .for_each(|query| assert_eq!(world.find(query)[0], "a.md", "{query}"));
    assert!(world.find("***").is_empty() && world.find("\"").is_empty());
    assert!(
        world
            .open()
            .search(&Search::new("x".repeat(8193)))
            .unwrap_err()
            .to_string()
            .contains("8 KiB")
    );
}

#[test]
fn s2_identifiers() {
    let world = World::new(&[
        (
            "a.md",
            "KLN-0042 sets max_ramp_rate in cfg/kiln.toml for @shop/fire-kit 3.1.4 via --dry-run.",
        ),
        (
            "b.md",
            "KLN-0043 has 0042 parts; rate the max ramp in 4.1.3.",
        ),
    ]);
    for query in [
        "KLN-0042",
        "max_ramp_rate",
        "maxRampRate",
        "cfg/kiln.toml",
        "kiln.toml",
        "@shop/fire-kit",
        "3.1.4",
        "--dry-run",
    ] {
        assert_eq!(
            [
                &world.find(query)[0],
                &world.find(&format!("\"{query}\""))[0]
            ],
            ["a.md"; 2],
            "{query}"
        );
    }
    assert_eq!(
        (&*world.find("KLN-0043")[0], world.find("ramp").len()),
        ("b.md", 2)
    );
}

#[test]
fn s3_p12_every_script_and_normal_form() {
    let world = World::new(&[
        ("zh.md", "明天检查kiln窑炉温度"),
        ("ja.md", "釉薬を薄く塗ります"),
        ("ko.md", "가마를 천천히 식힌다"),
        ("fr.md", "gre\u{300}s fires hot"),
    ]);
    let cases = [
        ("温度", "zh"),
        ("窑", "zh"),
        ("kiln", "zh"),
        ("温度 传感器", "zh"),
        ("釉薬", "ja"),
        ("가마", "ko"),
        ("gr\u{e8}s", "fr"),
        ("GRES", "fr"),
    ];
    cases
        .iter()
        .for_each(|(query, name)| assert_eq!(world.find(query), [format!("{name}.md")], "{query}"));
}

#[test]
fn p7_p8_every_part_of_a_note_is_searched() {
    let text = "---\naliases: [oven]\ntags: [heat]\nmaker: Rohde\n---\n> - [fact] Quoted hearsay\n\n```\n[[ -d shelf ]]\n```\n## Venting\n";
    let world = World::new(&[("gas-burner.md", text), ("b.md", "Sieve twice.")]);
    [
        "oven", "heat", "rohde", "hearsay", "shelf", "vents", "burner",
    ]
    .iter()
    .for_each(|query| assert_eq!(world.find(query), ["gas-burner.md"], "{query}"));
}

#[test]
fn stemming_follows_the_domains_language() {
    let world = World::new(&[("a.md", "Die Zeitungen")]);
    assert!(world.find("Zeitung").is_empty());
    world.put("MANIFEST.md", "---\nlanguage: de\n---\n");
    assert_eq!(world.find("Zeitung"), ["a.md"]);
}

#[test]
fn s5_s8_the_hit_shows_the_passage_and_its_line() {
    let world = World::new(&[(
        "long.md",
        &("plain filler line\n".repeat(3000) + "The spare key is under the zircon jar."),
    )]);
    let hit = world
        .open()
        .search(&Search::new("zircon"))
        .unwrap()
        .hits
        .remove(0);
    assert!(hit.line == 3001 && hit.snippet.contains("zircon") && hit.snippet.len() < 800);

    (1..=3).for_each(|n| {
        world.put(
            &format!("{n}.md"),
            &format!("{}{} İİİ 🏺 needle", "a".repeat(n), "窯".repeat(4000)),
        )
    });
    let hits = world.open().search(&Search::new("needle")).unwrap().hits;
    assert!(hits.len() == 3 && hits.iter().all(|hit| hit.snippet.contains("needle")));
}

#[test]
fn s6_d7_d8_outside_edits_are_seen_at_once() {
    let world = World::new(&[("a.md", "amber"), ("ref.md", "[[pot]]")]);
    let memory = world.open();
    let find = |query: &str| paths(&memory, &Search::new(query));
    assert_eq!(find("amber"), ["a.md"]);
    world.put("a.md", "umber");
    assert!(find("umber") == ["a.md"] && find("amber").is_empty());
    fs::rename(world.path("a.md"), world.path("pot.md")).unwrap();
    assert_eq!(find("umber"), ["pot.md"]);
    fs::rename(world.path("pot.md"), world.path("pot.md~")).unwrap();
    assert!(find("umber").is_empty());
    [
        "pot.md",
        ".pot.md.swp",
        "pot (conflicted copy 2031-04-05).md",
    ]
    .iter()
    .for_each(|path| world.put(path, "cobalt"));
    assert_eq!(find("cobalt"), ["pot.md"]);
    assert_eq!(
        memory.read("ref", &[], &Excerpt::Whole).unwrap().links[0]
            .resolved
            .as_ref()
            .unwrap()
            .permalink(),
        "pot"
    );
    assert_eq!(
        memory.evolve(&Evolve::default()).unwrap().report.findings[0].rule,
        "conflict-copy"
    );
}

#[test]
fn d2_reading_changes_nothing() {
    let world = World::new(&[
        ("a.md", "Just text.\n"),
        ("b.md", "---\ntags: [open\n---\nlantern\n"),
    ]);
    let (before, memory) = (world.tree(), world.open());
    memory.sync(&[], true).unwrap();
    assert_eq!(world.find("lantern"), ["b.md"]);
    assert!(!memory.check(&[], false).unwrap().passed);
    assert_eq!(world.tree(), before);
}

#[test]
fn what_is_not_current_is_faded_unless_it_held_then() {
    let world = World::new(&[
        (
            "old.md",
            "---\nstatus: superseded\nvalid_from: 2025-01-01\nvalid_to: 2026-03-14\n---\nFire at cone six",
        ),
        (
            "new.md",
            "---\nvalid_from: 2026-03-15\n---\nFire at cone ten\n- supersedes [[old]]",
        ),
    ]);
    let mut search = Search::new("fire cone");
    search.explain = true;
    let hits = world.open().search(&search).unwrap().hits;
    assert_eq!(
        (&*hits[1].path, hits[1].superseded_by.as_ref()),
        ("old.md", Some(&hits[0].address))
    );
    for (period, expected) in [
        ("2026-03-14", &["old.md"][..]),
        ("2026-03-15", &["new.md"]),
        ("2026-03", &["new.md", "old.md"]),
        ("2024", &[]),
    ] {
        search.as_of = period.parse().ok();
        let mut found = paths(&world.open(), &search);
        found.sort();
        assert_eq!(found, expected, "{period}");
        assert!(
            world
                .open()
                .search(&search)
                .unwrap()
                .hits
                .iter()
                .all(|hit| hit.explain.unwrap().fade == 1.0)
        );
    }
}

#[test]
fn salience_breaks_ties_and_never_beats_relevance() {
    let world = World::new(&[
        ("a.md", "---\nsalience: 1\n---\nglaze"),
        ("b.md", "---\nsalience: 10\n---\nglaze"),
        ("c.md", "glaze crawls"),
    ]);
    assert_eq!(world.find("glaze crawls"), ["c.md", "b.md", "a.md"]);
}

#[test]
fn filters_work_with_no_query() {
    let world = World::new(&[
        (
            "a.md",
            "---\ntype: Decision\nowner: [Ops, Web]\n---\n- [risk] x #paint/blue",
        ),
        ("b.md", "---\nstatus: draft\ntags: [kube]\n---\n"),
        ("MANIFEST.md", "## Tag Aliases\n- k8s -> kube"),
    ]);
    let filtered = |set: fn(&mut Search)| {
        let mut search = Search::new("");
        set(&mut search);
        paths(&world.open(), &search).concat()
    };
    assert_eq!(filtered(|s| s.types.push("decision".into())), "a.md");
    assert_eq!(filtered(|s| s.statuses.push("current".into())), "a.md");
    assert_eq!(
        filtered(|s| s.fields.push(("Owner".into(), "web".into()))),
        "a.md"
    );
    assert_eq!(
        filtered(|s| (s.categories, s.tags) = (vec!["risk".into()], vec!["paint".into()])),
        "a.md"
    );
    assert_eq!(filtered(|s| s.tags.push("k8s".into())), "b.md");
}

#[test]
fn a_busy_damaged_or_unwritable_cache_gives_the_same_answer() {
    let world = World::new(&[("a.md", "amber"), ("b.md", "amber")]);
    world.find("amber");
    let caches: Vec<_> = fs::read_dir(world.dir.path().join("home/cache/domains"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    let locks: Vec<_> = caches
        .iter()
        .map(|cache| fs::File::open(cache.join("text.lock")).unwrap())
        .collect();
    locks.iter().for_each(|lock| lock.lock().unwrap());
    world.put("a.md", "umber");
    let mut options = world.options();
    options.patience = Duration::ZERO;
    let impatient = Memory::open(options).unwrap();
    assert_eq!(
        ["amber", "umber"].map(|query| paths(&impatient, &Search::new(query))),
        [["b.md"], ["a.md"]]
    );
    drop(locks);

    let files = caches
        .iter()
        .flat_map(|cache| fs::read_dir(cache.join("text-1-english")).unwrap());
    files.for_each(|file| fs::write(file.unwrap().path(), "junk").unwrap());
    assert_eq!(world.find("umber"), ["a.md"]);

    fs::remove_dir_all(world.dir.path().join("home/cache")).unwrap();
    fs::write(world.dir.path().join("home/cache"), "").unwrap();
    assert_eq!(world.find("umber"), ["a.md"]);
}

#[test]
fn without_a_model_it_answers_by_text_and_says_so() {
    let found = World::new(&[("a.md", "amber")])
        .open()
        .search(&Search::new("amber"))
        .unwrap();
    assert!(
        found.mode == SearchMode::Text
            && found.hits.len() == 1
            && found.notices[0].contains("offline")
    );
}

#[test]
fn domains_may_not_clash() {
    let world = World::new(&[("other/MANIFEST.md", "---\ndomain_name: KB\n---\n")]);
    assert!(matches!(
        Memory::open(world.options()),
        Err(Error::DomainClash { .. })
    ));
    let mut nested = world.options();
    nested.roots[1] = world.dir.path().to_owned();
    assert!(matches!(
        Memory::open(nested),
        Err(Error::DomainClash { .. })
    ));
}
