//! The kind by which a caller can tell each common failure.

use std::fs;

use engram_loop::{Config, Error, ErrorKind, Excerpt, Memory, NewEngram, Scope, Search};

use crate::world::{World, append};

#[track_caller]
fn assert_kind<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
}

#[test]
fn a_bad_request_says_what_is_wrong_with_it_by_its_kind() {
    let world = World::new(&[("a.md", "# A\n")]);
    let memory = world.open();
    let writer = memory.writer();
    let reader = memory.narrowed(Scope::person("human:test").read_only());

    assert_kind(writer.retire("a", "shiny", None), ErrorKind::InvalidInput);
    assert_kind(
        memory.search(&Search::new("x".repeat(9000))),
        ErrorKind::InvalidInput,
    );
    assert_kind(memory.read("b", &[], &Excerpt::Whole), ErrorKind::NotFound);
    assert_kind(memory.root("nowhere"), ErrorKind::NotFound);
    assert_kind(writer.undo(Some("0123456789")), ErrorKind::NotFound);
    assert_kind(memory.for_run("0123456789"), ErrorKind::NotFound);
    assert_kind(reader.writer().verify("a"), ErrorKind::Forbidden);
    assert_kind(
        writer.write("kb", &NewEngram::new("A", "x")),
        ErrorKind::Conflict,
    );
}

#[test]
fn an_undo_of_what_was_edited_since_is_a_conflict() {
    let world = World::new(&[("a.md", "# A\n")]);
    let memory = world.open();
    memory.writer().edit("a", &append("x")).unwrap();

    world.put("a.md", "Mine");

    assert_kind(memory.writer().undo(None), ErrorKind::Conflict);
}

#[test]
fn a_registered_folder_that_is_gone_is_unavailable() {
    let world = World::new(&[]);
    let mut options = world.options();
    options.roots.clear();
    let register = |config: &mut Config| config.add_domain(&world.outside("kb"), None);
    Config::update(&options.home, false, register).unwrap();
    fs::remove_dir(world.outside("kb")).unwrap();

    let memory = Memory::open(options).unwrap();

    assert_kind(memory.search(&Search::new("x")), ErrorKind::Unavailable);
}

#[test]
fn a_damaged_config_is_internal() {
    let world = World::new(&[]);
    fs::create_dir(world.outside("home")).unwrap();

    fs::write(world.outside("home/config.toml"), "actor = ").unwrap();

    assert_kind(Memory::open(world.options()), ErrorKind::Internal);
}
