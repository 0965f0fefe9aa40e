//! What each scope may see and do, by every path in.

use engram_loop::{
    Action, Comment, Decision, Draft, Edit, Error, ErrorKind, Evolve, Excerpt, Feedback, Grade,
    JournalEntry, Loop, Memory, NewEngram, Part, Rule, RunOptions, Scope, SectionDraft, SettleAs,
    Settlement, Successor, Suggestion, Value, Verb, Verdict,
};

use crate::world::{DECISION, World, append, assert_contains, finding_rules, to_path, tree_of};

const EVERYTHING_ON: &str = "---\nlearn: on\njournal: on\nreflection: on\n---\n";

type Change = fn(&Memory) -> Result<(), Error>;

/// Every way to change a file, a ledger, a run or a repository of the domain `kb`.
const CHANGES: &[(&str, Change)] = &[
    ("write", |memory| {
        done(memory.writer().write("kb", &NewEngram::new("New", "x")))
    }),
    ("edit", |memory| {
        done(memory.writer().edit("a", &append("x")))
    }),
    ("verify", |memory| done(memory.writer().verify("a"))),
    ("retire", |memory| {
        done(memory.writer().retire("a", "archived", None))
    }),
    ("ack", |memory| {
        let rule = Rule::named("unresolved-link").unwrap();
        done(memory.writer().ack("slip", rule, None, None))
    }),
    ("supersede", |memory| {
        let successor = Successor::New(NewEngram::new("Newer", "x"));
        done(memory.writer().supersede("a", &successor, None, &[]))
    }),
    ("split", |memory| {
        done(
            memory
                .writer()
                .split("slip", "Part", &[Part::bullet("Sieve")]),
        )
    }),
    ("move", |memory| {
        done(memory.writer().relocate("a", &to_path("moved.md")))
    }),
    ("delete", |memory| done(memory.writer().delete("a", false))),
    ("purge", |memory| done(memory.writer().delete("a", true))),
    ("fix", |memory| done(memory.writer().fix(&only_kb()))),
    ("merge tags", |memory| {
        done(memory.writer().merge_tags("glaze", "glazes"))
    }),
    ("undo", |memory| done(memory.writer().undo(None))),
    ("prune", |memory| {
        done(memory.writer().prune_history("2999-01-01".parse().unwrap()))
    }),
    ("journal", |memory| {
        let entry = JournalEntry::new("Unload the kiln shelves tomorrow");
        done(memory.writer().journal(None, &entry))
    }),
    ("settle", |memory| {
        done(
            memory
                .writer()
                .settle(None, &Part::bullet("Cool"), &SettleAs::Lesson, None),
        )
    }),
    ("start reflection", |memory| {
        done(memory.writer().start_reflection(Some("kb")))
    }),
    ("start learning", |memory| {
        done(memory.writer().start_learning(Some("other")))
    }),
    ("write a section", |memory| {
        done(memory.writer().write_reflection(None, &section("Doors")))
    }),
    ("settle a section", |memory| {
        done(
            memory
                .writer()
                .settle_reflection(None, "kiln", "Vents", Settlement::Wording, &[]),
        )
    }),
    ("settle the pact", |memory| {
        done(memory.writer().settle_pact(None))
    }),
    ("revise a section", |memory| {
        done(
            memory
                .writer()
                .revise_reflection(None, "kiln", "Vents", "x"),
        )
    }),
    ("revise the pact", |memory| {
        done(memory.writer().revise_pact(None, "x"))
    }),
    ("report", |memory| {
        done(
            memory
                .learner()
                .report("a", &Feedback::new(Verdict::Helped)),
        )
    }),
    ("answer", |memory| {
        done(memory.learner().answer("a", "Vents"))
    }),
    ("grade", |memory| {
        done(memory.learner().grade("a", Grade::Pass))
    }),
    ("suggest", |memory| {
        let mut suggestion = Suggestion::default();
        suggestion.text = "Support long shelves in the middle.".into();
        suggestion.cites = vec![memory.learner().activity()?.remove(0).id];
        done(memory.learner().suggest(&suggestion))
    }),
    ("consolidate", |memory| done(memory.learner().consolidate())),
    ("mine", |memory| done(memory.learner().mine())),
    ("approve", |memory| {
        done(memory.learner().approve(&draft(9)))
    }),
    ("word a rule", |memory| {
        memory.learner().word(&proposal(memory), "Say hi.")
    }),
    ("accept a rule", |memory| {
        done(
            memory
                .learner()
                .decide(&proposal(memory), &Decision::Accept(None)),
        )
    }),
    ("clear the canary", |memory| {
        memory.learner().clear_canary(true)
    }),
    ("run evolve", |memory| run(memory, Loop::Evolve)),
    ("run reflect", |memory| run(memory, Loop::Reflect)),
    ("run learn", |memory| run(memory, Loop::Learn)),
    ("pause", |memory| {
        memory.heartbeat(Loop::Evolve, Some("kb"))?.pause("test")
    }),
    ("resume", |memory| {
        memory.heartbeat(Loop::Evolve, Some("kb"))?.resume()
    }),
    ("exchange", |memory| memory.exchange("kb")),
];

fn done<T>(result: Result<T, Error>) -> Result<(), Error> {
    result.map(drop)
}

fn run(memory: &Memory, kind: Loop) -> Result<(), Error> {
    done(
        memory
            .heartbeat(kind, Some("kb"))?
            .run(&RunOptions::new("engram")),
    )
}

fn only_kb() -> Evolve {
    let mut evolve = Evolve::default();
    evolve.domains = vec!["kb".into()];
    evolve
}

fn section(heading: &str) -> SectionDraft {
    let mut section = SectionDraft::default();
    section.page = "kiln".into();
    section.section = heading.into();
    section.content = "Open them, as [[a]] says.".into();
    section.sources = vec!["a".into()];
    section
}

fn comment() -> Comment {
    let mut comment = Comment::default();
    comment.page = "kiln".into();
    comment.section = "Vents".into();
    comment.text = "Why?".into();
    comment
}

fn draft(order: usize) -> Draft {
    let mut draft = Draft::default();
    draft.kind = "mail".into();
    draft.text = format!("Dear customer, order {order} is ready.");
    draft.approved = Some(format!("Hi, order {order} is ready."));
    draft
}

fn proposal(memory: &Memory) -> String {
    let (_, rule) = memory.learner().rules().unwrap().remove(0);
    rule.id
}

/// Returns a world in which each of [`CHANGES`] has something to work on.
fn busy_world() -> World {
    let world = World::new(&[
        ("MANIFEST.md", EVERYTHING_ON),
        ("a.md", DECISION),
        ("pipeline.md", "# Deploy pipeline\n"),
        (
            "slip.md",
            "- [tip] Sieve twice #glaze\n- See [[Deploy pipline]]\n",
        ),
        ("STATE.md", "- Cool the kiln slowly\n"),
    ]);
    // Should a run get past the check, it must not start a real agent.
    let no_agent = |config: &mut engram_loop::Config| config.set("agent.command", "false");
    engram_loop::Config::update(&world.options().home, false, no_agent).unwrap();
    let memory = world.open();
    for order in 0..5 {
        memory.learner().approve(&draft(order)).unwrap();
    }
    memory.learner().mine().unwrap();
    memory
        .writer()
        .write_reflection(None, &section("Vents"))
        .unwrap();
    world.journal_lesson(0, "Shelf three sagged.");
    world
}

fn scope_with(change: impl FnOnce(&mut Scope)) -> Scope {
    let mut scope = Scope::person("human:test");
    change(&mut scope);
    scope
}

fn assert_every_change_is_forbidden(world: &World, memory: &Memory) {
    let files = |tree: crate::world::Tree| -> Vec<_> {
        tree.into_iter()
            .map(|(path, (bytes, _))| (path, bytes))
            .collect()
    };
    let notes = files(world.tree());
    let records = files(tree_of(world.outside("home/data")));

    for (name, change) in CHANGES {
        let result = change(memory);
        let kind = result.as_ref().err().map(Error::kind);
        assert_eq!(kind, Some(ErrorKind::Forbidden), "{name}: {result:?}");
    }

    assert_eq!(files(world.tree()), notes);
    assert_eq!(files(tree_of(world.outside("home/data"))), records);
}

#[test]
fn a_scope_with_no_verbs_changes_nothing() {
    let world = busy_world();
    let memory = world
        .open()
        .narrowed(Scope::person("human:test").read_only());

    assert_every_change_is_forbidden(&world, &memory);
    assert!(memory.writer().comment(None, &comment()).is_err());
}

#[test]
fn a_scope_with_no_writable_domain_changes_nothing() {
    let world = busy_world();
    let memory = world
        .open()
        .narrowed(scope_with(|scope| scope.write = Some(Vec::new())));

    assert_every_change_is_forbidden(&world, &memory);
}

#[test]
fn narrowing_to_a_wider_scope_gives_no_right_back() {
    let world = busy_world();
    let read_only = world
        .open()
        .narrowed(Scope::person("human:test").read_only());

    let widened = read_only.narrowed(Scope::person("human:test"));

    assert_every_change_is_forbidden(&world, &widened);
}

#[test]
#[allow(
    clippy::disallowed_methods,
    reason = "this pins the released meaning of `scoped`"
)]
fn scoped_replaces_every_right_but_reading() {
    let world = World::new(&[]);
    let mut narrow = Scope::agent("tool/1").read_only();
    narrow.read = Some(vec!["kb".into()]);

    let memory = world
        .open()
        .scoped(narrow)
        .scoped(Scope::person("human:test"));

    assert_eq!(
        Vec::from_iter(memory.domains_for(Action::Use(Verb::Write))),
        ["kb"]
    );
}

#[test]
fn a_writer_who_does_not_curate_leaves_the_queue_the_rules_and_the_canary_alone() {
    let world = busy_world();
    let memory = world
        .open()
        .narrowed(scope_with(|scope| scope.curate = Some(Vec::new())));
    let for_curators = [
        "write a section",
        "revise the pact",
        "accept a rule",
        "clear the canary",
        "run reflect",
    ];

    for (name, change) in CHANGES
        .iter()
        .filter(|(name, _)| for_curators.contains(name))
    {
        assert_eq!(
            change(&memory).unwrap_err().kind(),
            ErrorKind::Forbidden,
            "{name}"
        );
    }
    assert_eq!(
        memory.reflect_queue(None).unwrap_err().kind(),
        ErrorKind::Forbidden
    );
    memory.writer().edit("a", &append("x")).unwrap();
}

#[test]
fn a_commenter_reads_and_discusses_pages_and_learns_nothing_of_the_engrams() {
    let world = busy_world();
    let memory = world.open().narrowed(scope_with(|scope| {
        scope.read = Some(Vec::new());
        scope.comment = vec!["kb".into()];
    }));

    let sections = memory.reflection_sections(None, "kiln").unwrap();
    let links = memory
        .reflection_links(None, "kiln.md", &["a".into()])
        .unwrap();
    memory.writer().comment(None, &comment()).unwrap();

    assert_contains(&sections.last().unwrap().content, "Open them");
    assert_eq!(sections.last().unwrap().sources.len(), 0);
    assert_eq!(links, [None]);
    assert_eq!(memory.roots().count(), 0);
    assert!(memory.read("a", &[], &Excerpt::Whole).is_err());
    assert_eq!(
        memory.require(Action::Read, "kb").unwrap_err().kind(),
        ErrorKind::Forbidden
    );
    assert_eq!(
        memory.require(Action::Read, "other").unwrap_err().kind(),
        ErrorKind::NotFound
    );
}

#[test]
fn a_hidden_domain_looks_as_if_it_did_not_exist() {
    let world = World::new(&[
        ("a.md", "[[other:Secret]]"),
        ("other/secret.md", "# Secret"),
    ]);
    let everything = world.open();
    // The graph of both domains is built first, and must not serve the narrower reader.
    everything.read("Secret", &[], &Excerpt::Whole).unwrap();
    let memory = everything.narrowed(scope_with(|scope| scope.read = Some(vec!["kb".into()])));

    let secret = memory.read("Secret", &[], &Excerpt::Whole);

    assert!(matches!(secret, Err(Error::NotFound { nearest, .. }) if nearest.is_empty()));
    assert_eq!(finding_rules(&memory).len(), 0);
}

#[test]
fn an_agent_signs_only_as_itself_and_leaves_what_is_a_persons() {
    let world = World::new(&[("a.md", "---\ntags: [x]\n---\n")]);
    let memory = world.open().narrowed(Scope::agent("tool/1"));
    let writer = memory.writer();
    let mut page = NewEngram::new("Page", "x");
    page.folder = Some("Reflections".into());
    let forged = Edit::Set(
        "verified".into(),
        Value::typed("{ by: human:test, at: 2026-06-01 }"),
    );

    let results = [
        writer.write("kb", &page),
        writer.merge_tags("x", "y"),
        writer.edit("a", &[forged]),
        writer.delete("a", true),
    ];

    for result in results {
        assert!(matches!(result, Err(Error::Forbidden(_))), "{result:?}");
    }
    assert_contains(&writer.verify("a").unwrap().diff, "by: tool/1");
}
