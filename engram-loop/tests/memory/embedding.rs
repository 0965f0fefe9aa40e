//! Which passages are embedded, and when.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use engram_loop::{Embedder, IndexError, Memory, Role, Search, SearchMode, Thresholds};

use crate::world::{World, assert_contains, paths};

/// Records the passages that it is given, and fails once it has had `limit` of them.
struct Recording {
    id: &'static str,
    limit: usize,
    passages: Mutex<Vec<String>>,
}

impl Embedder for Recording {
    fn id(&self) -> &str {
        self.id
    }

    fn embed(&self, texts: &[&str], role: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        if role == Role::Passage {
            let mut passages = self.passages.lock().unwrap();
            if passages.len() >= self.limit {
                return Err(IndexError::model(self.id, "interrupted"));
            }
            passages.extend(texts.iter().map(|&text| text.to_owned()));
        }
        let vectors = texts
            .iter()
            .map(|text| vec![1.0, text.len() as f32 / 1000.0]);
        Ok(vectors.collect())
    }

    fn thresholds(&self) -> Option<Thresholds> {
        Some(Thresholds::from_unrelated(0.0))
    }
}

fn open_recording(world: &World, id: &'static str, limit: usize) -> (Memory, Arc<Recording>) {
    let embedder = Arc::new(Recording {
        id,
        limit,
        passages: Mutex::default(),
    });
    let mut options = world.options();
    options.embedder = Some(embedder.clone());
    (Memory::open(options).unwrap(), embedder)
}

/// Syncs with the embedder `id`, and returns the passages that it was given.
fn sync(world: &World, id: &'static str) -> Vec<String> {
    let (memory, embedder) = open_recording(world, id, usize::MAX);
    memory.sync(&[], false).unwrap();
    embedder.passages.lock().unwrap().clone()
}

/// Returns a world whose one note has three passages, all of them embedded.
fn embedded_world() -> World {
    let mut text = "# Pots\n".to_owned();
    for name in ["Mixing", "Drying", "Firing"] {
        text += &format!("## {name}\n{}\n", format!("{name} takes time. ").repeat(25));
    }
    let world = World::new(&[("a.md", &text)]);
    assert_eq!(sync(&world, "one").len(), 3);
    world
}

#[test]
fn nothing_is_embedded_twice_even_after_a_rename() {
    let world = embedded_world();
    assert_eq!(sync(&world, "one").len(), 0);

    fs::rename(world.path("a.md"), world.path("b.md")).unwrap();

    assert_eq!(sync(&world, "one").len(), 0);
}

#[test]
fn only_the_passage_that_changed_is_embedded_again() {
    let world = embedded_world();

    world.put(
        "a.md",
        &world
            .get("a.md")
            .replacen("Drying takes", "Drying needs", 1),
    );

    assert_eq!(sync(&world, "one").len(), 1);
}

#[test]
fn another_embedder_embeds_everything() {
    assert_eq!(sync(&embedded_world(), "two").len(), 3);
}

#[test]
fn the_end_of_a_long_note_is_embedded() {
    let text = "plain filler line\n".repeat(3000) + "The spare key is under the zircon jar.";
    let world = World::new(&[("long.md", &text)]);

    let passages = sync(&world, "one");

    assert!(
        passages
            .iter()
            .any(|passage| passage.ends_with("zircon jar."))
    );
}

fn large_world() -> World {
    let world = World::new(&[]);
    for number in 0..400 {
        world.put(
            &format!("{number}.md"),
            &format!("note {number} {}", "word ".repeat(90)),
        );
    }
    world
}

#[test]
fn a_search_leaves_a_large_backlog_to_sync() {
    let world = large_world();
    let (memory, embedder) = open_recording(&world, "one", usize::MAX);

    let found = memory.search(&Search::new("note 7")).unwrap();

    assert_eq!(found.mode, SearchMode::Text);
    assert_contains(&found.notices[0], "engram sync");
    assert_eq!(embedder.passages.lock().unwrap().len(), 0);
}

#[test]
fn an_interrupted_sync_leaves_search_working_and_resumes() {
    let world = large_world();
    let (failing, embedder) = open_recording(&world, "one", 1);
    failing.sync(&[], false).unwrap_err();
    let embedded_first = embedder.passages.lock().unwrap().len();
    assert_ne!(embedded_first, 0);

    let (memory, _) = open_recording(&world, "one", usize::MAX);
    assert_eq!(paths(&memory, &Search::new("399"))[0], "399.md");

    assert_eq!(embedded_first + sync(&world, "one").len(), 400);
}
