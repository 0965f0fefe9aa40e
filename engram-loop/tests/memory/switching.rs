//! Which embedder a home uses, and what happens while its owner changes that.

use std::fs;

use engram_index::Model;
use engram_loop::{Config, Memory, Search, SearchMode};

use crate::world::{World, assert_contains, paths};

const THUMBNAILS: (&str, &str) = (
    "thumbs.md",
    "# Thumbnail expiry\n- [gotcha] Thumbnails expire from the CDN after 7 days",
);

fn choose(world: &World, name: &str) {
    Config::update(&world.options().home, false, |config| {
        config.set("embedding.model", name)
    })
    .unwrap();
}

/// Returns a home like one of the first release: it has vectors of MiniLM, and names no model.
fn home_with_old_vectors() -> World {
    let world = World::new(&[THUMBNAILS]);
    choose(&world, Model::MINILM.name());
    world.open_with_model().sync(&[], false).unwrap();
    choose(&world, "");
    world
}

fn model_of(memory: &Memory) -> String {
    memory.sync(&[], true).unwrap().model
}

#[test]
fn a_new_home_gets_the_default_model_and_no_advice() {
    let world = World::new(&[THUMBNAILS]);
    let memory = world.open();

    assert_eq!(model_of(&memory), Model::DEFAULT.name());
    assert_eq!(memory.advice(), None);
}

#[test]
fn a_home_with_vectors_keeps_its_model_and_hears_once_of_the_better_one() {
    let world = home_with_old_vectors();

    assert_eq!(model_of(&world.open()), Model::MINILM.name());
    let config = Config::load(&world.options().home).unwrap();
    let setting = config.get("embedding.model").unwrap();
    assert_eq!(setting.value.unwrap(), Model::MINILM.name());
    assert_contains(&world.open().advice().unwrap(), Model::DEFAULT.name());
    assert_eq!(world.open().advice(), None);
}

#[test]
fn status_says_what_a_folder_lacks_of_a_model() {
    let world = World::new(&[THUMBNAILS]);
    choose(&world, &world.outside("kb").to_string_lossy());

    let status = world.open().status(&[]).unwrap();

    assert!(!status.model_ready);
    assert_contains(&status.problems.concat(), "config.json");
}

#[test]
fn search_answers_during_a_switch_and_leaves_the_download_to_sync() {
    let world = home_with_old_vectors();
    choose(&world, Model::DEFAULT.name());
    let mut options = world.options();
    options.offline = false;
    let models = options.home.models.clone();
    let search = Search::new("thumbnails");

    let during = Memory::open(options).unwrap().search(&search).unwrap();

    assert_eq!(during.mode, SearchMode::Text);
    assert_eq!(during.hits[0].path, "thumbs.md");
    assert_contains(&during.notices[0], "engram sync");
    assert!(!fs::exists(Model::DEFAULT.dir(&models)).unwrap());

    let switched = world.open_with_model();
    switched.sync(&[], false).unwrap();

    let question = Search::new("why are old pictures blank");
    assert_eq!(paths(&switched, &question), ["thumbs.md"]);
}
