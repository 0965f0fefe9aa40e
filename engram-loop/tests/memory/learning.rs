use engram_loop::{
    ChangeKind, Class, Date, Decision, Draft, Evolve, Fate, Feedback, Grade, JournalEntry, Memory,
    Reception, RuleStatus, Scope, Search, SectionDraft, Suggestion, Verdict,
};

use crate::World;

const ON: (&str, &str) = ("MANIFEST.md", "---\nlearn: on\njournal: on\n---\n");
const NOTE: &str =
    "---\ntype: decision\ndescription: About vents\n---\nOpen the kiln vents first.\n";
const LESSON: &str = "The glaze cracks when the kiln cools quickly.";

impl World {
    /// The memory of one session, `day` days on.
    fn on(&self, day: i32, session: &str) -> Memory {
        let mut options = self.options();
        options.today = options.today.map(|today: Date| today.plus_days(day));
        let mut scope = Scope::person("human:test");
        scope.session = Some(session.into());
        Memory::open(options).unwrap().scoped(scope)
    }

    fn learned(&self, day: i32, line: &str) {
        let mut entry = JournalEntry::new("Unload the kiln shelves tomorrow");
        entry.learned = line.into();
        self.on(day, "").writer().journal(None, &entry).unwrap();
    }

    fn report(&self, session: &str, id: &str, verdict: Verdict) -> engram_loop::Strength {
        self.on(0, session)
            .learner()
            .report(id, &Feedback::new(verdict))
            .unwrap()
    }

    fn ledger(&self, name: &str) -> std::path::PathBuf {
        let mut dirs = std::fs::read_dir(self.dir.path().join("home/data/learn"))
            .unwrap()
            .flatten();
        dirs.find_map(|dir| Some(dir.path().join(name)).filter(|path| path.exists()))
            .unwrap()
    }

    fn usage_findings(&self) -> Vec<&'static str> {
        let mut evolve = Evolve::default();
        evolve.families = vec![engram_loop::Family::Usage];
        let findings = self.open().evolve(&evolve).unwrap().report.findings;
        assert!(
            findings
                .iter()
                .all(|finding| finding.class == Class::Judgment)
        );
        findings.iter().map(|finding| finding.rule).collect()
    }

    fn correct(&self, kind: &str, text: &str, approved: Option<&str>) -> Reception {
        let mut draft = Draft::default();
        (draft.kind, draft.text, draft.approved) =
            (kind.into(), text.into(), approved.map(Into::into));
        self.open().learner().approve(&draft).unwrap().reception
    }
}

#[test]
fn feedback_counts_once_lifts_within_bounds_and_follows_a_move() {
    let world = World::new(&[
        ON,
        ("a.md", NOTE),
        ("b.md", NOTE),
        ("plain.md", "A teapot."),
    ]);
    let order = world.find("vents");
    (0..20).for_each(|_| assert_eq!(world.find("secretive vents"), order));
    assert!(
        !std::fs::read_to_string(world.ledger("retrievals.jsonl"))
            .unwrap()
            .contains("secretive")
    );
    assert_eq!(world.open().learner().activity().unwrap().len(), 4);
    let strength = |day, id: &str| {
        world
            .on(day, "")
            .read(id, &[], &Default::default())
            .unwrap()
            .strength
    };
    assert_eq!(
        (strength(0, "a").unwrap().factor, strength(0, "plain")),
        (1.0, None)
    );
    assert!(
        world
            .open()
            .learner()
            .report("plain", &Feedback::new(Verdict::Helped))
            .is_err()
    );

    (0..5).for_each(|_| assert_eq!(world.report("one", &order[1], Verdict::Helped).helped, 1));
    assert_eq!(world.find("vents")[0], order[1]);
    assert_eq!(
        [0, 3, 99].map(|day| strength(day, &order[1]).unwrap().recent_help),
        [1.0, 0.5, 0.1]
    );

    // A crash tore the last line, and eight writers come at once.
    let torn =
        std::fs::read_to_string(world.ledger("events.jsonl")).unwrap() + "{\"version\":1,\"day";
    std::fs::write(world.ledger("events.jsonl"), torn).unwrap();
    let write = |thread| {
        (0..10).for_each(|n| _ = world.report(&format!("{thread}-{n}"), &order[1], Verdict::Helped))
    };
    std::thread::scope(|scope| (0..8).for_each(|thread| _ = scope.spawn(move || write(thread))));
    let mut to = engram_loop::Destination::default();
    to.path = Some("moved.md".into());
    world.open().writer().relocate(&order[1], &to).unwrap();
    let moved = strength(0, "moved.md").unwrap();
    assert!(
        moved.helped == 81 && (1.1..1.15).contains(&moved.factor),
        "{moved}"
    );
    world.put("MANIFEST.md", "---\nlearn: on\ndomain_name: renamed\n---\n");
    assert_eq!(strength(0, "moved.md"), Some(moved));
    world.put("MANIFEST.md", "---\nlearn: on\nlearn_types: client\n---\n");
    let mut search = Search::new("vents");
    search.explain = true;
    assert!(
        world
            .open()
            .search(&search)
            .unwrap()
            .hits
            .iter()
            .all(|hit| hit.explain.unwrap().strength == 1.0)
    );
}

#[test]
fn repeated_contradiction_is_a_finding_until_verified() {
    let world = World::new(&[ON, ("a.md", NOTE)]);
    (0..3).for_each(|_| _ = world.report("one", "a", Verdict::Contradicted));
    assert!(world.usage_findings().is_empty());
    assert!(world.report("two", "a", Verdict::Contradicted).confidence < 0.3);
    assert_eq!(world.usage_findings(), ["contradicted"]);
    world.open().writer().verify("a").unwrap();
    assert!(world.usage_findings().is_empty());
}

#[test]
fn reviews_are_spaced_and_capped() {
    let manifest = (
        "MANIFEST.md",
        "---\nlearn: review\nlearn_reviews_per_day: 1\n---\n",
    );
    let world = World::new(&[
        manifest,
        ("a.md", NOTE),
        ("b.md", "---\nsalience: 9\n---\nKey"),
        ("c.md", "Plain"),
    ]);
    let due = |day| {
        world
            .on(day, "")
            .learner()
            .overview()
            .unwrap()
            .remove(0)
            .reviews
            .into_iter()
            .map(|own| own.title)
            .collect::<Vec<_>>()
    };
    assert_eq!(due(0), ["b"]);
    assert!(
        world.open().learner().grade("b", Grade::Pass).is_err()
            && world.open().learner().answer("a", "x").is_err()
    );
    let mut day = 0;
    for (grade, gap) in [
        (Grade::Pass, 2),
        (Grade::Pass, 4),
        (Grade::Partial, 5),
        (Grade::Miss, 1),
    ] {
        let memory = world.on(day, "");
        assert!(
            memory
                .learner()
                .answer("b", "A key")
                .unwrap()
                .content
                .ends_with("Key")
        );
        assert_eq!(memory.learner().grade("b", grade).unwrap().gap, gap);
        assert!(due(day).is_empty() && (gap == 1 || due(day + 1) == ["a"]));
        day += gap;
    }
    assert_eq!(world.usage_findings(), ["missed-review"]);
}

#[test]
fn what_recurs_is_promoted_once_and_a_person_keeps_or_reverts_it() {
    let world = World::new(&[ON, ("a.md", NOTE)]);
    world.learned(-40, LESSON);
    for day in 0..3 {
        [
            LESSON,
            "Open the kiln vents first.",
            "Wedge the clay twice for large bowls.",
        ]
        .iter()
        .for_each(|line| world.learned(day, line));
    }
    world.learned(2, "The courier came late.");
    world.learned(2, "Never wedge the clay twice for large bowls.");
    let memory = world.on(2, "");
    let pass = memory.learner().consolidate().unwrap();
    let fates: Vec<_> = pass.candidates.iter().map(|own| own.fate).collect();
    assert_eq!(
        (pass.ingested, &fates[..]),
        (
            11,
            &[
                Fate::Promoted,
                Fate::Promoted,
                Fate::Waits,
                Fate::Waits,
                Fate::Known
            ][..]
        )
    );
    let (tree, ledger) = (
        world.tree(),
        std::fs::read(world.ledger("events.jsonl")).unwrap(),
    );
    memory.learner().consolidate().unwrap();
    assert!(tree == world.tree() && ledger == std::fs::read(world.ledger("events.jsonl")).unwrap());

    let changes = memory.learner().overview().unwrap().remove(0).changes;
    let [glaze, clay] = [ChangeKind::Promotion, ChangeKind::Contested].map(|kind| {
        &changes
            .iter()
            .find(|own| own.change.kind == kind)
            .unwrap()
            .change
    });
    assert!(
        world.get(&glaze.path).contains("status: draft")
            && world.get(&clay.path).contains("May contradict")
    );
    assert!(
        memory
            .scoped(Scope::agent("human:test"))
            .learner()
            .decide(&glaze.id, &Decision::Keep)
            .is_err()
    );
    // A file's status approves nothing.
    world.put(
        &glaze.path,
        &world
            .get(&glaze.path)
            .replace("status: draft", "status: stable"),
    );
    assert_eq!(memory.learner().overview().unwrap()[0].changes.len(), 2);
    memory.learner().decide(&glaze.id, &Decision::Keep).unwrap();
    memory
        .learner()
        .decide(&clay.id, &Decision::Revert)
        .unwrap();
    assert!(
        !world.path(&clay.path).exists()
            && memory.learner().decide(&clay.id, &Decision::Keep).is_err()
    );
    (3..6).for_each(|day| world.learned(day, "Wedge the clay twice for large bowls."));
    assert!(
        world
            .on(6, "")
            .learner()
            .consolidate()
            .unwrap()
            .candidates
            .iter()
            .any(|own| own.fate == Fate::Declined)
    );
    let rate = memory
        .learner()
        .overview()
        .unwrap()
        .remove(0)
        .edit_rates
        .remove(0);
    assert_eq!((rate.kept, rate.rejected), (1, 1));
}

#[test]
fn code_counts_what_an_agent_cites_and_the_gate_is_configurable() {
    let world = World::new(&[ON]);
    [(0, "Shelf three sagged."), (1, "A board warped overnight.")]
        .iter()
        .for_each(|(day, line)| world.learned(*day, line));
    let memory = world.on(1, "").scoped(Scope::agent("tool/1"));
    let (mut learner, mut suggestion) = (memory.learner(), Suggestion::default());
    (suggestion.text, suggestion.cites) = (
        "Support long shelves in the middle.".into(),
        vec!["0123456789".into()],
    );
    assert!(
        learner
            .suggest(&suggestion)
            .unwrap_err()
            .to_string()
            .contains("does not exist")
    );
    suggestion.cites = learner
        .activity()
        .unwrap()
        .into_iter()
        .flat_map(|own| [own.id.clone(), own.id])
        .collect();
    (suggestion.importance, suggestion.certainty) = (Some(0.8), Some(0.8));
    learner.suggest(&suggestion).unwrap();
    learner.dry_run = true;
    let best = || {
        learner
            .consolidate()
            .map(|mut pass| pass.candidates.remove(0))
    };
    assert_eq!(
        best()
            .unwrap()
            .judgment
            .signals
            .iter()
            .map(|own| own.measure)
            .collect::<Vec<_>>(),
        [2.0, 2.0, 2.0, 0.8, 0.8]
    );
    for (setting, fate) in [
        ("", Fate::Waits),
        ("learn_gate: 2 of 5", Fate::Promoted),
        ("learn_gate: 2 of days, certainty", Fate::Waits),
        ("learn_weights: { importance: 0.5 }", Fate::Promoted),
    ] {
        world.put("MANIFEST.md", &format!("---\nlearn: on\n{setting}\n---\n"));
        assert_eq!(best().unwrap().fate, fate, "{setting}");
    }
    world.put("MANIFEST.md", "---\nlearn: on\nlearn_gate: 9 of 5\n---\n");
    assert!(best().unwrap_err().to_string().contains("learn_gate"));
}

#[test]
fn what_is_no_help_is_weakened_and_a_strong_record_is_kept_automatically() {
    let world = World::new(&[ON]);
    (0..11).for_each(|n| {
        world.put(
            &format!("n{n}.md"),
            &format!("---\ntype: research\n---\nword{n}\n"),
        )
    });
    let config = format!(
        "[domains.kb]\npath = {:?}\nauto_keep = true\n",
        world.path("")
    );
    std::fs::create_dir(world.dir.path().join("home"))
        .and_then(|()| std::fs::write(world.dir.path().join("home/config.toml"), config))
        .unwrap();
    let (memory, tree) = (world.open(), world.tree());
    for n in 0..11 {
        for session in ["a", "b", "c", "d", "e"] {
            assert!(memory.learner().consolidate().unwrap().demotions.is_empty());
            world
                .on(0, session)
                .search(&Search::new(format!("word{n}")))
                .unwrap();
            world.report(session, &format!("n{n}"), Verdict::Unhelpful);
        }
        assert_eq!(memory.learner().consolidate().unwrap().demotions.len(), 1);
        let changes = memory.learner().overview().unwrap().remove(0).changes;
        assert_eq!(changes.len(), usize::from(n < 10));
        let decision = if n == 0 {
            Decision::Revert
        } else {
            Decision::Keep
        };
        changes
            .iter()
            .for_each(|own| _ = memory.learner().decide(&own.change.id, &decision).unwrap());
        assert_eq!(
            memory
                .read(&format!("n{n}"), &[], &Default::default())
                .unwrap()
                .strength
                .unwrap()
                .weakened,
            n > 0
        );
    }
    let rate = memory
        .learner()
        .overview()
        .unwrap()
        .remove(0)
        .keep_rates
        .remove(0);
    assert!((rate.kept, rate.reverted, rate.automatic) == (9, 1, 1) && tree == world.tree());
}

#[test]
fn five_like_corrections_give_one_rule_and_a_rejected_one_stays_so() {
    let world = World::new(&[ON]);
    assert_eq!(
        world.correct(
            "email",
            "Please recieve this.",
            Some("please receive\r\nthis!")
        ),
        Reception::Kept
    );
    assert_eq!(
        world.correct("email", "It is now ready.", Some("It is not ready.")),
        Reception::Edited
    );
    assert_eq!(world.correct("email", "Buy!", None), Reception::Rejected);
    let memory = world.open_with_model();
    let openers = [
        "I hope this email finds you well.",
        "I hope this message finds you well.",
        "Hope you are doing well!",
        "I hope you're well.",
        "I hope all is well with you.",
    ];
    for round in 0..2 {
        for (n, opener) in openers.iter().enumerate() {
            assert!(memory.learner().mine().unwrap().is_empty());
            let rest = format!("Order {round}{n} ships today.");
            world.correct("email", &format!("{opener} {rest}"), Some(&rest));
            world.correct(
                &format!("kind{n}"),
                &format!("{opener} {rest}"),
                Some(&rest),
            );
        }
        let rules = memory.learner().mine().unwrap();
        assert_eq!(rules.len(), 1 - round);
        for rule in rules {
            assert_eq!(
                (rule.status, rule.evidence.len()),
                (RuleStatus::Proposed, 5)
            );
            memory
                .learner()
                .decide(&rule.id, &Decision::Reject)
                .unwrap();
        }
    }
    assert!(memory.learner().rules().unwrap().is_empty());
}

#[test]
fn edits_to_reflections_are_approvals_and_untouched_sections_count() {
    let world = World::new(&[
        ("MANIFEST.md", "---\nlearn: on\nreflection: on\n---\n"),
        ("a.md", NOTE),
    ]);
    let (memory, mut writing) = (world.open(), SectionDraft::default());
    let agent = memory.scoped(Scope::agent("tool/1"));
    for (section, content) in [("Vents", "Basically, open them."), ("Doors", "Close them.")] {
        (
            writing.page,
            writing.section,
            writing.content,
            writing.sources,
        ) = (
            "kiln".into(),
            section.into(),
            content.into(),
            vec!["a".into()],
        );
        agent.writer().write_reflection(None, &writing).unwrap();
    }
    world.put(
        "reflections/kiln.md",
        &world
            .get("reflections/kiln.md")
            .replace("Basically, open", "Open"),
    );
    agent
        .writer()
        .settle_reflection(None, "kiln", "Vents", engram_loop::Settlement::Wording, &[])
        .unwrap();
    let rate = || {
        memory
            .learner()
            .mine()
            .and_then(|_| memory.learner().overview())
            .unwrap()
            .remove(0)
            .edit_rates
            .remove(0)
    };
    assert_eq!((rate().kept, rate().edited), (1, 1));
    world.put(
        "reflections/kiln.md",
        &world
            .get("reflections/kiln.md")
            .replace("Close them", "Lock them"),
    );
    assert_eq!((rate().kept, rate().edited), (0, 2));
}

#[test]
fn a_changed_fact_is_contested_and_neither_script_nor_ticket_numbers_mislead() {
    let world = World::new(&[
        ON,
        (
            "db.md",
            "The staging database runs on Postgres. We install with npm ci.",
        ),
    ]);
    let noise = [
        "客户发票要在月底之前寄出",
        "部署之前必须先运行数据库迁移",
        "周五之前不要更新证书",
    ];
    for (day, noise) in noise.iter().enumerate() {
        let lines = format!(
            "- Learned: The staging database runs on MySQL.\n- **Learned:** Tests fail unless fixtures load first (PR 41{day})\n- Learned: {noise}\n"
        );
        world.put(
            &format!("journal/2026-06-0{}.md", day + 1),
            &format!("## 09:00 tool/1\n\n{lines}"),
        );
    }
    let pass = world.open_with_model().learner().consolidate().unwrap();
    let promoted = pass
        .candidates
        .iter()
        .filter(|own| own.fate == Fate::Promoted);
    assert_eq!(
        promoted
            .map(|own| (&own.text[..5], own.conflicts.len()))
            .collect::<Vec<_>>(),
        [("The s", 1), ("Tests", 0)]
    );
}

#[test]
fn the_ledger_follows_an_undo_and_passes_nothing_to_a_new_engram() {
    let world = World::new(&[ON, ("a.md", NOTE)]);
    (0..3).for_each(|day| world.learned(-day, LESSON));
    let (memory, waiting) = (world.open(), || {
        world.open().learner().overview().unwrap().remove(0).changes
    });
    memory.learner().consolidate().unwrap();
    let draft = waiting().remove(0).change;
    memory
        .learner()
        .decide(&draft.id, &Decision::Keep)
        .and_then(|_| memory.writer().undo(None))
        .unwrap();
    assert_eq!(waiting().len(), 1);
    world.put(
        &draft.path,
        &world
            .get(&draft.path)
            .replace("status:", "description: Mine\nstatus:"),
    );
    memory
        .learner()
        .decide(&draft.id, &Decision::Revert)
        .unwrap();
    assert!(world.get(&draft.path).contains("status: archived"));

    ["one", "two"]
        .iter()
        .for_each(|session| _ = world.report(session, "a", Verdict::Contradicted));
    memory
        .writer()
        .verify("a")
        .and_then(|_| memory.writer().undo(None))
        .unwrap();
    assert_eq!(world.usage_findings(), ["contradicted"]);
    memory
        .writer()
        .delete("a", false)
        .and_then(|_| {
            memory
                .writer()
                .write("kb", &engram_loop::NewEngram::new("A", NOTE))
        })
        .unwrap();
    assert!(world.usage_findings().is_empty());
    let mut feedback = Feedback::new(Verdict::Helped);
    let helped = (0..140).map(|n| {
        feedback.query = format!("query {}", n % 70);
        memory.learner().report("a", &feedback).unwrap().helped
    });
    assert_eq!(helped.max(), Some(5));
}

#[test]
fn signs_count_as_edits_and_each_habit_gives_its_own_rule() {
    let world = World::new(&[ON]);
    for (draft, approved) in [
        ("我们可以退款。", "我们不可以退款。"),
        ("It is $500", "It is €500"),
        ("a < 5", "a > 5"),
        ("1,500", "1.500"),
        ("C++", "C#"),
        ("hired", "fired"),
    ] {
        assert_eq!(
            world.correct("odd", draft, Some(approved)),
            Reception::Edited,
            "{draft}"
        );
    }
    (0..5).for_each(|n| {
        _ = world.correct(
            "mail",
            &format!("Dear customer, order {n} is ready. Warmest regards"),
            Some(&format!("Hi, order {n} is ready. Thanks")),
        )
    });
    assert_eq!(
        [0, 1].map(|_| world.open().learner().mine().unwrap().len()),
        [2, 0]
    );
}
