//! What counts as a person's correction of a draft, and the rules that are mined from those.

use engram_loop::{
    Decision, Draft, Rearrangement, Reception, RuleStatus, Scope, SectionDraft, Settlement,
};

use crate::world::{DECISION, LEARNING, World, learning};

/// Records that a person turned the draft `text` into `approved`, or with `None` rejected it.
fn correct(world: &World, kind: &str, text: &str, approved: Option<&str>) -> Reception {
    let mut draft = Draft::default();
    draft.kind = kind.into();
    draft.text = text.into();
    draft.approved = approved.map(str::to_owned);
    world.open().learner().approve(&draft).unwrap().reception
}

#[test]
fn spelling_and_layout_are_no_edit_and_a_missing_text_is_a_rejection() {
    let world = World::new(&[LEARNING]);

    let respelled = correct(
        &world,
        "email",
        "Please recieve this.",
        Some("please receive\r\nthis!"),
    );
    let rejected = correct(&world, "email", "Buy!", None);

    assert_eq!(respelled, Reception::Kept);
    assert_eq!(rejected, Reception::Rejected);
}

#[test]
fn a_small_change_that_alters_the_sense_is_an_edit() {
    let world = World::new(&[LEARNING]);
    let cases = [
        ("It is now ready.", "It is not ready."),
        ("我们可以退款。", "我们不可以退款。"),
        ("It is $500", "It is €500"),
        ("a < 5", "a > 5"),
        ("1,500", "1.500"),
        ("C++", "C#"),
        ("hired", "fired"),
    ];

    for (draft, approved) in cases {
        assert_eq!(
            correct(&world, "odd", draft, Some(approved)),
            Reception::Edited,
            "{draft}"
        );
    }
}

/// Removes five like openers from drafts of one kind, and from five other kinds one each. No rule
/// is proposed before the last.
fn remove_five_openers(world: &World, round: usize) {
    let openers = [
        "I hope this email finds you well.",
        "I hope this message finds you well.",
        "Hope you are doing well!",
        "I hope you're well.",
        "I hope all is well with you.",
    ];
    let memory = world.open_with_model();
    for (number, opener) in openers.iter().enumerate() {
        assert_eq!(memory.learner().mine().unwrap().len(), 0);
        let rest = format!("Order {round}{number} ships today.");
        let draft = format!("{opener} {rest}");
        correct(world, "email", &draft, Some(&rest));
        correct(world, &format!("kind{number}"), &draft, Some(&rest));
    }
}

#[test]
fn five_like_corrections_give_one_rule_and_a_rejected_one_stays_so() {
    let world = World::new(&[LEARNING]);
    let memory = world.open_with_model();
    remove_five_openers(&world, 0);

    let rules = memory.learner().mine().unwrap();
    assert_eq!(rules.len(), 1);
    assert_eq!(rules[0].status, RuleStatus::Proposed);
    assert_eq!(rules[0].evidence.len(), 5);

    memory
        .learner()
        .decide(&rules[0].id, &Decision::Reject)
        .unwrap();
    remove_five_openers(&world, 1);
    assert_eq!(memory.learner().mine().unwrap().len(), 0);
    assert_eq!(memory.learner().rules().unwrap().len(), 0);
}

#[test]
fn each_habit_gives_its_own_rule_once() {
    let world = World::new(&[LEARNING]);
    for order in 0..5 {
        let draft = format!("Dear customer, order {order} is ready. Warmest regards");
        let approved = format!("Hi, order {order} is ready. Thanks");
        correct(&world, "mail", &draft, Some(&approved));
    }

    assert_eq!(world.open().learner().mine().unwrap().len(), 2);
    assert_eq!(world.open().learner().mine().unwrap().len(), 0);
}

#[test]
fn an_edit_of_a_page_is_a_correction_and_its_untouched_sections_count_as_kept() {
    let manifest = "---\nlearn: on\nreflection: on\n---\n";
    let world = World::new(&[("MANIFEST.md", manifest), ("a.md", DECISION)]);
    let memory = world.open();
    let agent = memory.narrowed(Scope::agent("tool/1"));
    for (section, content) in [("Vents", "Basically, open them."), ("Doors", "Close them.")] {
        let mut draft = SectionDraft::default();
        draft.page = "kiln".into();
        draft.section = section.into();
        draft.content = content.into();
        draft.sources = vec!["a".into()];
        agent.writer().write_reflection(None, &draft).unwrap();
    }
    let kept_and_edited = || {
        memory.learner().mine().unwrap();
        let rate = learning(&memory).edit_rates.remove(0);
        (rate.kept, rate.edited)
    };

    world.replace_in("reflections/kiln.md", "Basically, open", "Open");
    let settled = agent
        .writer()
        .settle_reflection(None, "kiln", "Vents", Settlement::Wording, &[]);
    settled.unwrap();
    assert_eq!(kept_and_edited(), (1, 1));
    assert_eq!(kept_and_edited(), (1, 1));

    world.replace_in("reflections/kiln.md", "Close them", "Lock them");
    assert_eq!(kept_and_edited(), (0, 2));

    let mut removal = Rearrangement::default();
    removal.page = "kiln".into();
    removal.remove = true;
    memory
        .writer()
        .rearrange_reflection(None, &removal)
        .unwrap();
    assert_eq!(learning(&memory).edit_rates[0].rejected, 2);
}
