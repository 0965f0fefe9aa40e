//! Tests of who may write a section, and of how items are settled.

use crate::{
    ItemKind, ReflectError, SectionDraft, Settlement,
    testing::{SECTION, Studio, agent, knowledge, person},
};

fn edited_studio() -> Studio {
    let mut studio = Studio::new();
    studio.edit(|text| text.replace("cone 6", "cone 8"));
    studio
}

#[track_caller]
fn assert_protected(studio: &mut Studio, section: &str) {
    let result = studio.write(section, "Overwritten.");
    assert!(
        matches!(result, Err(ReflectError::PersonWrote)),
        "{result:?}"
    );
}

#[test]
fn an_agent_cannot_overwrite_an_unsettled_edit() {
    assert_protected(&mut edited_studio(), SECTION);
}

#[test]
fn an_agent_cannot_bring_back_a_section_whose_removal_is_unsettled() {
    let mut studio = Studio::new();
    studio.edit(|text| text.replace("## Firing", ""));
    assert_protected(&mut studio, SECTION);
}

#[test]
fn an_agent_can_never_overwrite_a_section_that_a_person_added() {
    let mut studio = Studio::new();
    studio.edit(|text| format!("{text}\n## Mine\n\nMy words.\n"));
    studio.settle("Mine", Settlement::Wording).unwrap();
    assert_protected(&mut studio, "Mine");
}

#[test]
fn a_question_takes_an_edit_in_and_protects_it_until_the_answer() {
    let mut studio = edited_studio();
    let thread = studio.say(None, &agent());
    assert_eq!(studio.kinds(), []);
    assert_protected(&mut studio, SECTION);

    studio.say(Some(thread), &person());

    studio.write(SECTION, "We fire at cone 8.").unwrap();
}

#[test]
fn an_edit_is_settled_as_applied_only_after_a_source_has_changed() {
    let mut studio = edited_studio();
    assert!(studio.settle(SECTION, Settlement::Applied).is_err());
    studio.put_engram("kiln.md", "Cone 8.");
    studio.settle(SECTION, Settlement::Applied).unwrap();
    assert_eq!(studio.kinds(), []);
}

#[test]
fn an_edit_cannot_be_settled_as_current() {
    assert!(
        edited_studio()
            .settle(SECTION, Settlement::Current)
            .is_err()
    );
}

#[test]
fn settling_the_wording_leaves_a_stale_section_stale() {
    let mut studio = edited_studio();
    studio.put_engram("kiln.md", "Cone 10.");
    studio.settle(SECTION, Settlement::Wording).unwrap();
    assert_eq!(studio.kinds(), [ItemKind::Stale]);
}

#[test]
fn settling_as_current_takes_the_successor_of_a_retired_source() {
    let mut studio = Studio::new();
    studio.put_engram(
        "kiln.md",
        "---\nstatus: superseded\nsuperseded_by: '[[oven]]'\n---\n",
    );
    studio.put_engram("oven.md", "Cone 6 too.");
    studio.settle(SECTION, Settlement::Current).unwrap();
    assert_eq!(studio.kinds(), []);
}

#[test]
fn a_page_that_the_pact_does_not_allow_is_not_created() {
    let mut studio = Studio::new();
    let draft = SectionDraft {
        page: "deep/page.md".into(),
        ..SectionDraft::default()
    };
    let result = studio
        .reflections
        .write(&draft, &knowledge(&studio.engrams), &agent());
    assert!(matches!(result, Err(ReflectError::Path(_))), "{result:?}");
}
