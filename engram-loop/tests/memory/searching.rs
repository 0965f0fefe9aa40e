//! What a search by text finds, and what it does when the cache is in a bad state.

use std::{fs, path::PathBuf, time::Duration};

use engram_loop::{Error, Memory, Search, SearchMode};

use crate::world::{World, assert_contains, assert_refused, finding_rules, paths, read};

const NOTHING: [&str; 0] = [];

#[test]
fn a_query_is_words_and_not_syntax() {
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

    for query in queries {
        assert_eq!(world.find(query)[0], "a.md", "{query}");
    }
    assert_eq!(world.find("***"), NOTHING);
    assert_eq!(world.find("\""), NOTHING);
}

#[test]
fn a_query_past_the_limit_is_refused() {
    let world = World::new(&[]);
    let memory = world.open();

    assert_refused(memory.search(&Search::new("x".repeat(8193))), "8 KiB");
}

#[test]
fn an_identifier_is_found_whole_and_by_its_parts() {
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
    let identifiers = [
        "KLN-0042",
        "max_ramp_rate",
        "maxRampRate",
        "cfg/kiln.toml",
        "kiln.toml",
        "@shop/fire-kit",
        "3.1.4",
        "--dry-run",
    ];

    for identifier in identifiers {
        assert_eq!(world.find(identifier)[0], "a.md", "{identifier}");
        assert_eq!(
            world.find(&format!("\"{identifier}\""))[0],
            "a.md",
            "{identifier}"
        );
    }
    assert_eq!(world.find("KLN-0043")[0], "b.md");
    assert_eq!(world.find("ramp").len(), 2);
}

#[test]
fn words_are_found_in_every_script_and_normal_form() {
    let world = World::new(&[
        ("zh.md", "明天检查kiln窑炉温度"),
        ("ja.md", "釉薬を薄く塗ります"),
        ("ko.md", "가마를 천천히 식힌다"),
        ("fr.md", "gre\u{300}s fires hot"),
    ]);
    let cases = [
        ("温度", "zh.md"),
        ("窑", "zh.md"),
        ("kiln", "zh.md"),
        ("温度 传感器", "zh.md"),
        ("釉薬", "ja.md"),
        ("가마", "ko.md"),
        ("gr\u{e8}s", "fr.md"),
        ("GRES", "fr.md"),
    ];

    for (query, path) in cases {
        assert_eq!(world.find(query), [path], "{query}");
    }
}

#[test]
fn every_part_of_a_note_is_searched() {
    let text = "---\naliases: [oven]\ntags: [heat]\nmaker: Rohde\n---\n\
                > - [fact] Quoted hearsay\n\n```\n[[ -d shelf ]]\n```\n## Venting\n";
    let world = World::new(&[("gas-burner.md", text), ("b.md", "Sieve twice.")]);

    for query in [
        "oven", "heat", "rohde", "hearsay", "shelf", "vents", "burner",
    ] {
        assert_eq!(world.find(query), ["gas-burner.md"], "{query}");
    }
}

#[test]
fn stemming_follows_the_language_of_the_domain() {
    let world = World::new(&[("a.md", "Die Zeitungen")]);
    assert_eq!(world.find("Zeitung"), NOTHING);

    world.put("MANIFEST.md", "---\nlanguage: de\n---\n");

    assert_eq!(world.find("Zeitung"), ["a.md"]);
}

#[test]
fn a_hit_shows_the_passage_that_fits_and_its_line() {
    let text = "plain filler line\n".repeat(3000) + "The spare key is under the zircon jar.";
    let world = World::new(&[("long.md", &text)]);

    let hit = world
        .open()
        .search(&Search::new("zircon"))
        .unwrap()
        .hits
        .remove(0);

    assert_eq!(hit.line, 3001);
    assert_contains(&hit.snippet, "zircon");
    assert!(hit.snippet.len() < 800, "{}", hit.snippet);
}

#[test]
fn a_long_line_is_cut_between_characters_of_any_width() {
    let world = World::new(&[]);
    for shift in 1..=3 {
        let text = format!("{}{} İİİ 🏺 needle", "a".repeat(shift), "窯".repeat(4000));
        world.put(&format!("{shift}.md"), &text);
    }

    let hits = world.open().search(&Search::new("needle")).unwrap().hits;

    assert_eq!(hits.len(), 3);
    for hit in hits {
        assert_contains(&hit.snippet, "needle");
    }
}

#[test]
fn search_sees_a_file_edited_by_another_program() {
    let world = World::new(&[("a.md", "amber")]);
    let memory = world.open();
    assert_eq!(paths(&memory, &Search::new("amber")), ["a.md"]);

    world.put("a.md", "umber");

    assert_eq!(paths(&memory, &Search::new("umber")), ["a.md"]);
    assert_eq!(paths(&memory, &Search::new("amber")), NOTHING);
}

#[test]
fn search_and_links_follow_a_file_renamed_by_another_program() {
    let world = World::new(&[("a.md", "amber"), ("ref.md", "[[pot]]")]);
    let memory = world.open();
    assert_eq!(paths(&memory, &Search::new("amber")), ["a.md"]);

    fs::rename(world.path("a.md"), world.path("pot.md")).unwrap();
    assert_eq!(paths(&memory, &Search::new("amber")), ["pot.md"]);
    let link = read(&memory, "ref").links.remove(0);
    assert_eq!(link.resolved.unwrap().permalink(), "pot");

    fs::rename(world.path("pot.md"), world.path("pot.md~")).unwrap();
    assert_eq!(paths(&memory, &Search::new("amber")), NOTHING);
}

#[test]
fn swap_files_and_conflict_copies_are_not_searched() {
    let world = World::new(&[
        ("pot.md", "cobalt"),
        (".pot.md.swp", "cobalt"),
        ("pot (conflicted copy 2031-04-05).md", "cobalt"),
    ]);

    assert_eq!(world.find("cobalt"), ["pot.md"]);
    assert_eq!(finding_rules(&world.open()), ["conflict-copy"]);
}

#[test]
fn reading_changes_nothing_in_a_domain() {
    let world = World::new(&[
        ("a.md", "Just text.\n"),
        ("b.md", "---\ntags: [open\n---\nlantern\n"),
    ]);
    let before = world.tree();
    let memory = world.open();

    memory.sync(&[], true).unwrap();
    assert_eq!(world.find("lantern"), ["b.md"]);
    assert!(!memory.check(&[], false).unwrap().passed);

    assert_eq!(world.tree(), before);
}

fn world_with_a_supersession() -> World {
    let old = "---\nstatus: superseded\nvalid_from: 2025-01-01\nvalid_to: 2026-03-14\n---\n\
               Fire at cone six";
    let new = "---\nvalid_from: 2026-03-15\n---\nFire at cone ten\n- supersedes [[old]]";
    World::new(&[("old.md", old), ("new.md", new)])
}

#[test]
fn a_superseded_engram_ranks_below_its_successor_and_names_it() {
    let world = world_with_a_supersession();

    let hits = world.open().search(&Search::new("fire cone")).unwrap().hits;

    assert_eq!(hits[1].path, "old.md");
    assert_eq!(hits[1].superseded_by.as_ref(), Some(&hits[0].address));
}

#[test]
fn a_search_as_of_a_period_finds_what_held_then_and_does_not_fade_it() {
    let world = world_with_a_supersession();
    let cases = [
        ("2026-03-14", &["old.md"][..]),
        ("2026-03-15", &["new.md"]),
        ("2026-03", &["new.md", "old.md"]),
        ("2024", &[]),
    ];

    for (period, expected) in cases {
        let mut search = Search::new("fire cone");
        search.explain = true;
        search.as_of = Some(period.parse().unwrap());
        let hits = world.open().search(&search).unwrap().hits;
        let mut found: Vec<_> = hits.iter().map(|hit| hit.path.as_str()).collect();
        found.sort_unstable();
        assert_eq!(found, expected, "{period}");
        for hit in &hits {
            assert_eq!(hit.explain.unwrap().fade, 1.0, "{period}");
        }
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
    let filtered = |add_filter: fn(&mut Search)| {
        let mut search = Search::new("");
        add_filter(&mut search);
        paths(&world.open(), &search)
    };
    let by_category_and_tag = |search: &mut Search| {
        search.categories.push("risk".into());
        search.tags.push("paint".into());
    };

    assert_eq!(
        filtered(|search| search.types.push("decision".into())),
        ["a.md"]
    );
    assert_eq!(
        filtered(|search| search.statuses.push("current".into())),
        ["a.md"]
    );
    assert_eq!(
        filtered(|search| search.fields.push(("Owner".into(), "web".into()))),
        ["a.md"]
    );
    assert_eq!(filtered(by_category_and_tag), ["a.md"]);
    assert_eq!(filtered(|search| search.tags.push("k8s".into())), ["b.md"]);
}

/// Returns a world that has been indexed, and the cache folder of each of its domains.
fn indexed_world() -> (World, Vec<PathBuf>) {
    let world = World::new(&[("a.md", "amber"), ("b.md", "amber")]);
    world.find("amber");
    let caches = fs::read_dir(world.outside("home/cache/domains")).unwrap();
    let caches = caches.map(|cache| cache.unwrap().path()).collect();
    (world, caches)
}

#[test]
fn a_busy_cache_gives_the_same_answer() {
    let (world, caches) = indexed_world();
    let mut locks = Vec::new();
    for cache in caches {
        let lock = fs::File::open(cache.join("text.lock")).unwrap();
        lock.lock().unwrap();
        locks.push(lock);
    }
    world.put("a.md", "umber");
    let mut options = world.options();
    options.patience = Duration::ZERO;

    let impatient = Memory::open(options).unwrap();

    assert_eq!(paths(&impatient, &Search::new("amber")), ["b.md"]);
    assert_eq!(paths(&impatient, &Search::new("umber")), ["a.md"]);
}

#[test]
fn a_damaged_cache_gives_the_same_answer() {
    let (world, caches) = indexed_world();
    world.put("a.md", "umber");

    for cache in caches {
        for file in fs::read_dir(cache.join("text-3-english")).unwrap() {
            fs::write(file.unwrap().path(), "junk").unwrap();
        }
    }

    assert_eq!(world.find("umber"), ["a.md"]);
}

#[test]
fn a_home_that_cannot_be_written_gives_the_same_answer() {
    let world = World::new(&[("a.md", "umber")]);

    fs::write(world.outside("home"), "").unwrap();

    assert_eq!(world.find("umber"), ["a.md"]);
}

#[test]
fn without_a_model_search_answers_by_text_and_says_so() {
    let world = World::new(&[("a.md", "amber")]);

    let found = world.open().search(&Search::new("amber")).unwrap();

    assert_eq!(found.mode, SearchMode::Text);
    assert_eq!(found.hits.len(), 1);
    assert_contains(&found.notices[0], "offline");
}

#[test]
fn two_domains_may_not_have_one_name() {
    let world = World::new(&[("other/MANIFEST.md", "---\ndomain_name: KB\n---\n")]);

    let opened = Memory::open(world.options());

    assert!(
        matches!(opened, Err(Error::DomainClash { .. })),
        "{opened:?}"
    );
}

#[test]
fn one_domain_may_not_lie_inside_another() {
    let world = World::new(&[]);
    let mut options = world.options();
    options.roots[1] = world.outside("");

    let opened = Memory::open(options);

    assert!(
        matches!(opened, Err(Error::DomainClash { .. })),
        "{opened:?}"
    );
}

#[test]
fn a_successor_inherits_the_match_of_what_it_supersedes() {
    let superseded = |successor: &str, text: &str| {
        format!("---\nstatus: superseded\n---\n{text}\n\n- superseded_by [[{successor}]]\n")
    };
    let world = World::new(&[
        (
            "first.md",
            &superseded("second", "Orders are kept in MySQL."),
        ),
        ("second.md", &superseded("third", "They moved.")),
        ("third.md", "We use Postgres."),
    ]);

    assert_eq!(world.find("mysql orders"), ["third.md", "first.md"]);

    let mut search = Search::new("mysql orders");
    search.mode = SearchMode::Text;
    search.limit = 1;
    assert_eq!(paths(&world.open(), &search), ["third.md"]);

    search.statuses = vec!["superseded".into()];
    assert_eq!(paths(&world.open(), &search), ["first.md"]);
}
