//! Which dialect a domain has.

use std::fs;

use engram_loop::{Config, Dialect, Memory};

use super::{OBSIDIAN, in_each_form};
use crate::world::{World, assert_refused, read};

fn dialect_of(memory: &Memory) -> Dialect {
    memory.status(&[]).unwrap().domains[0].dialect
}

#[test]
fn each_tool_is_known_by_its_marker() {
    let markers = [
        (OBSIDIAN, Dialect::Obsidian),
        ((".foam/templates/new.md", ""), Dialect::Foam),
        (("logseq/config.edn", "{}\n"), Dialect::Logseq),
        (("dendron.yml", "version: 5\n"), Dialect::Dendron),
        (("docusaurus.config.ts", ""), Dialect::Docusaurus),
        (("hugo.toml", ""), Dialect::Hugo),
        (("config.toml", "base_url = \"/\"\n"), Dialect::Zola),
        (("mkdocs.yml", "site_name: Sea\n"), Dialect::MkDocs),
        (("guide.mdx", ""), Dialect::Site),
        (("notes.txt", ""), Dialect::Markdown),
    ];
    for (marker, dialect) in markers {
        in_each_form(&[marker, ("content/tides.md", "")], |world| {
            assert_eq!(dialect_of(&world.open()), dialect);
        });
    }
}

#[test]
fn a_marker_above_the_domain_counts_within_one_repository() {
    let world = World::new(&[("../.obsidian/app.json", "{}")]);
    assert_eq!(dialect_of(&world.open()), Dialect::Obsidian);

    world.put(".git/HEAD", "");
    assert_eq!(dialect_of(&world.open()), Dialect::Markdown);
}

#[test]
fn the_config_wins_over_the_manifest_and_that_over_a_marker() {
    let world = World::new(&[OBSIDIAN, ("MANIFEST.md", "---\ndialect: Logseq\n---\n")]);
    assert_eq!(dialect_of(&world.open()), Dialect::Logseq);

    let mut options = world.options();
    let set = |key, value| Config::update(&options.home, false, |config| config.set(key, value));
    let root = world.outside("kb");
    let registration = format!("[domains.kb]\npath = '{}'\n", root.display());
    fs::create_dir_all(options.home.config.parent().unwrap()).unwrap();
    fs::write(&options.home.config, registration).unwrap();
    assert_refused(set("domains.kb.dialect", "roam"), "dendron");
    set("domains.kb.dialect", "Dendron").unwrap();
    options.roots.clear();
    assert_eq!(
        dialect_of(&Memory::open(options).unwrap()),
        Dialect::Dendron
    );
}

#[test]
fn a_running_memory_reads_its_notes_again_when_a_marker_appears() {
    let world = World::new(&[("a.md", "[[the guide|setup]]"), ("setup.md", "")]);
    let mut options = world.options();
    options.watch = true;
    let memory = Memory::open(options).unwrap();
    assert!(read(&memory, "a").links[0].broken);

    world.put("dendron.yml", "");

    assert_eq!(memory.context("a", &[], 1, 5).unwrap().related.len(), 1);
}
