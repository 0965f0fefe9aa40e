//! A memory that watches its folders must answer exactly as one that scans them.

use std::fs;

use engram_loop::{Evolve, Memory, NewEngram, Search, plumbing::Host};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::world::{LEARNING, World, append, finding_rules, paths, read};

const PATHS: &[&str] = &[
    "a.md",
    "b.md",
    "deep/a.md",
    "deep/er/c.md",
    "reflections/page.md",
    "other/b.md",
    "picture.png",
    "MANIFEST.md",
    ".engramignore",
];
const TEXTS: &[&str] = &[
    "amber [[b]] #glaze",
    "umber [[c]] and [a picture](picture.png)",
    "---\nstatus: superseded\ntags: [glaze]\n---\namber amber",
    "- supersedes [[a]]\n- [fact] amber umber",
    "---\nreflection: on\nlanguage: de\n---\n",
    "deep/",
];

/// Something that happens while a memory is watching.
#[derive(Clone, Debug)]
enum Step {
    SaveInEditor(&'static str, &'static str),
    Remove(&'static str),
    Rename(&'static str, &'static str),
    RemoveFolder,
    WriteByAnotherMemory,
    WriteByItself,
    DeleteCache,
    Compare,
}

fn open_watching(world: &World) -> Memory {
    let mut options = world.options();
    options.watch = true;
    Memory::open(options).unwrap()
}

/// Opens the same domains with a home of its own, so that it shares no index.
fn open_scanning(world: &World) -> Memory {
    let mut options = world.options();
    options.home = engram_loop::Home::at(world.outside("scanning-home"));
    Memory::open(options).unwrap()
}

fn answers(memory: &Memory) -> Value {
    let mut search = Search::new("amber umber");
    search.mode = engram_loop::SearchMode::Text;
    json!({
        "search": memory.search(&search).unwrap(),
        "sweep": memory.evolve(&Evolve::default()).unwrap(),
        "tags": memory.tags(&[]).unwrap(),
        "lineage": memory.lineage("engram://kb/a.md", &[]).ok(),
    })
}

/// Takes one step. A random step may find no file to work on, and then does nothing.
fn take(world: &World, watching: &Memory, step: &Step) {
    let _succeeded = match *step {
        Step::SaveInEditor(path, text) => {
            world.put(path, text);
            true
        }
        Step::Remove(path) => fs::remove_file(world.path(path)).is_ok(),
        Step::Rename(from, to) => fs::rename(world.path(from), world.path(to)).is_ok(),
        Step::RemoveFolder => fs::remove_dir_all(world.path("deep")).is_ok(),
        Step::WriteByAnotherMemory => world.open().writer().edit("a.md", &append("umber")).is_ok(),
        Step::WriteByItself => watching
            .writer()
            .write("kb", &NewEngram::new("B", "amber"))
            .is_ok(),
        Step::DeleteCache => fs::remove_dir_all(world.outside("home/cache")).is_ok(),
        Step::Compare => {
            assert_eq!(answers(watching), answers(&open_scanning(world)));
            true
        }
    };
}

#[test]
fn each_outside_edit_is_seen_by_the_very_next_search() {
    let world = World::new(&[("a.md", "start")]);
    let memory = open_watching(&world);

    // The edits have one length and come within one tick of the clock, so their stamps are alike.
    for number in 100..200 {
        let word = format!("word{number}");
        world.put("a.md", &word);
        let found = memory.search(&Search::new(&word)).unwrap();
        assert_eq!(found.hits[0].snippet, word);
    }
}

#[test]
fn a_title_that_another_memory_has_just_taken_is_refused() {
    let world = World::new(&[]);
    let watching = open_watching(&world);
    assert_eq!(paths(&watching, &Search::new("amber")).len(), 0);
    let mut new = NewEngram::new("Amber", "x");
    new.folder = Some("elsewhere".into());
    world.open().writer().write("kb", &new).unwrap();

    let second = watching.writer().write("kb", &NewEngram::new("Amber", "y"));

    assert!(second.is_err(), "{second:?}");
}

#[test]
fn concurrent_writers_each_read_their_own_writes_and_lose_none() {
    let world = World::new(&[("tally.md", "# Tally\n")]);
    let memory = open_watching(&world);

    std::thread::scope(|threads| {
        for thread in 0..4 {
            let memory = &memory;
            threads.spawn(move || {
                for number in 0..5 {
                    let mark = format!("mark{thread}x{number}x");
                    memory
                        .writer()
                        .edit("tally", &append(&format!("- {mark}")))
                        .unwrap();
                    let found = memory.search(&Search::new(&mark)).unwrap();
                    assert!(found.hits[0].snippet.contains(&mark), "{found:?}");
                }
            });
        }
    });

    assert_eq!(world.get("tally.md").matches("mark").count(), 20);
}

#[test]
fn a_kept_sweep_gives_way_to_new_reports() {
    let world = World::new(&[LEARNING, ("a.md", crate::world::DECISION)]);
    let memory = open_watching(&world);
    assert_eq!(finding_rules(&memory).len(), 0);

    for session in ["one", "two"] {
        world.report(session, "a", engram_loop::Verdict::Contradicted);
    }

    assert_eq!(finding_rules(&memory), ["contradicted"]);
}

#[test]
fn a_kept_sweep_gives_way_when_a_linked_note_appears_in_an_ignored_folder() {
    let world = World::new(&[
        (".engramignore", "drafts/"),
        ("drafts/other.md", "umber"),
        ("a.md", "See [the plan](drafts/plan.md)."),
    ]);
    let watching = open_watching(&world);
    let before = finding_rules(&watching);

    world.put("drafts/plan.md", "amber");

    let after = finding_rules(&watching);
    assert_ne!(after, before);
    assert_eq!(after, finding_rules(&open_scanning(&world)));
}

#[test]
fn an_edit_through_a_hard_link_is_seen_by_the_next_search() {
    let world = World::new(&[("a.md", "amber")]);
    let other_name = world.outside("linked.md");
    fs::hard_link(world.path("a.md"), &other_name).unwrap();
    let watching = open_watching(&world);
    assert_eq!(paths(&watching, &Search::new("amber")), ["a.md"]);

    for word in ["umber", "ochre"] {
        fs::write(&other_name, word).unwrap();

        assert_eq!(paths(&watching, &Search::new(word)), ["a.md"]);
    }
}

#[test]
fn a_host_follows_a_new_name_in_the_manifest() {
    let world = World::new(&[("a.md", "amber")]);
    let host = Host::without_embedding(world.options());
    assert_eq!(read(&host.memory().unwrap(), "a").address.domain(), "kb");

    world.put("MANIFEST.md", "---\ndomain_name: studio\n---\n");

    assert_eq!(
        read(&host.memory().unwrap(), "a").address.domain(),
        "studio"
    );
}

#[test]
fn a_pinned_memory_keeps_its_picture_until_it_writes() {
    let world = World::new(&[("a.md", "amber")]);
    let pinned = open_watching(&world).pinned();
    assert_eq!(paths(&pinned, &Search::new("amber")), ["a.md"]);

    world.put("b.md", "amber");
    assert_eq!(paths(&pinned, &Search::new("amber")), ["a.md"]);

    pinned.writer().edit("b", &append("umber")).unwrap();
    assert_eq!(paths(&pinned, &Search::new("umber")), ["b.md"]);
    assert_eq!(read(&pinned, "b").path, "b.md");
}

fn any_step() -> impl Strategy<Value = Step> {
    let path = || prop::sample::select(PATHS);
    let text = prop::sample::select(TEXTS);
    prop_oneof![
        8 => (path(), text).prop_map(|(path, text)| Step::SaveInEditor(path, text)),
        2 => path().prop_map(Step::Remove),
        2 => (path(), path()).prop_map(|(from, to)| Step::Rename(from, to)),
        1 => Just(Step::RemoveFolder),
        1 => Just(Step::WriteByAnotherMemory),
        1 => Just(Step::WriteByItself),
        1 => Just(Step::DeleteCache),
        6 => Just(Step::Compare),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_watching_memory_answers_as_a_scanning_one(steps in prop::collection::vec(any_step(), 40)) {
        let world = World::new(&[]);
        let watching = open_watching(&world);
        for step in steps.iter().chain([&Step::Compare]) {
            take(&world, &watching, step);
        }
    }
}
