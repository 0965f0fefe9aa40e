//! Looking around: lists of engrams, and the section of a hit.

use engram_loop::{List, Listing, Order, Search, SearchMode};

use crate::world::World;

fn world() -> World {
    World::new(&[
        (
            "a.md",
            "---\nrecorded_at: 2026-01-01\nupdated: 2026-05-01\n---\n#sea\n",
        ),
        (
            "Sea/b.md",
            "---\nrecorded_at: 2026-03-01\ntype: guide\ntags: [sea/tides]\n---\n",
        ),
        (
            "Sea/deep/c.md",
            "---\nrecorded_at: 2026-02-01\nstatus: draft\n---\n",
        ),
        ("Seal/d.md", "---\nrecorded_at: 2025-01-01\n---\n"),
    ])
}

fn list(world: &World, narrow: impl Fn(&mut List)) -> Listing {
    let mut request = List::default();
    narrow(&mut request);
    world.open().list(&request).unwrap()
}

fn titles(listing: &Listing) -> String {
    listing
        .engrams
        .iter()
        .map(|engram| &*engram.title)
        .collect()
}

#[test]
fn each_filter_narrows_the_list() {
    let world = world();
    let titles_of = |narrow: fn(&mut List)| titles(&list(&world, narrow));

    assert_eq!(titles_of(|_| ()), "bcda");
    assert_eq!(titles_of(|list| list.folder = Some("./sea/".into())), "bc");
    assert_eq!(titles_of(|list| list.tags = vec!["#sea".into()]), "ba");
    assert_eq!(titles_of(|list| list.types = vec!["guide".into()]), "b");
    assert_eq!(titles_of(|list| list.statuses = vec!["draft".into()]), "c");
    assert_eq!(titles_of(|list| list.since = "2026-03".parse().ok()), "ba");
    assert_eq!(titles_of(|list| list.order = Order::Recent), "abcd");
}

#[test]
fn pages_cover_the_list_once() {
    let world = world();
    let first = list(&world, |list| list.limit = 3);
    let second = list(&world, |list| list.offset = 3);

    assert_eq!((first.total, first.next_offset), (4, Some(3)));
    assert_eq!(second.next_offset, None);
    assert_eq!(titles(&first) + &titles(&second), "bcda");
    assert_eq!(
        Vec::from_iter(first.folders),
        [("Sea".into(), 2), ("Seal".into(), 1)]
    );
}

#[test]
fn a_hit_names_its_section() {
    let text = "# Boats\n\nHulls.\n\n## Care\n\n### In winter > frost\n\nDrain the engine.\n";
    let world = World::new(&[("boats.md", text)]);
    let section_of = |query: &str| {
        let mut search = Search::new(query);
        search.mode = SearchMode::Text;
        world.open().search(&search).unwrap().hits.remove(0).section
    };

    assert_eq!(section_of("engine").unwrap(), "In winter > frost");
    assert_eq!(section_of("hulls"), None);
}
