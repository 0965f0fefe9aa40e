use super::*;
use crate::{
    ItemKind, Settlement,
    testing::{PAGE, SECTION, Studio, agent, knowledge, person},
};

fn section(change: impl Fn(&mut Rearrangement)) -> Rearrangement {
    let mut wanted = Rearrangement {
        page: PAGE.into(),
        section: Some(SECTION.into()),
        ..Rearrangement::default()
    };
    change(&mut wanted);
    wanted
}

fn page(change: impl Fn(&mut Rearrangement)) -> Rearrangement {
    Rearrangement {
        section: None,
        ..section(change)
    }
}

fn removal() -> Rearrangement {
    section(|wanted| wanted.remove = true)
}

fn headings(studio: &Studio) -> Vec<String> {
    let outline = studio.reflections.outline().into_iter();
    outline
        .map(|info| format!("{}: {}", info.page, info.headings.join(", ")))
        .collect()
}

fn studio_with_two_sections() -> Studio {
    let mut studio = Studio::new();
    studio.write("Cooling", "It cools overnight.").unwrap();
    studio
}

#[test]
fn a_renamed_and_reordered_section_is_no_edit() {
    let mut studio = studio_with_two_sections();
    let wanted = section(|wanted| {
        wanted.section = Some("Cooling".into());
        wanted.title = Some("After".into());
        wanted.before = Some(SECTION.into());
    });

    studio.reflections.rearrange(&wanted, &agent()).unwrap();

    assert_eq!(headings(&studio), ["overview.md: After, Firing"]);
    assert_eq!(studio.kinds(), []);
}

#[test]
fn a_moved_section_takes_its_threads_its_sources_and_an_unsettled_edit_along() {
    let mut studio = studio_with_two_sections();
    studio.say(None, &person());
    studio.edit(|text| text.replace("cone 6", "cone 7"));

    let wanted = section(|wanted| wanted.to = Some("heat".into()));
    studio.reflections.rearrange(&wanted, &agent()).unwrap();

    studio.put_engram("kiln.md", "# Kiln\n\nIt fires at cone 8.");
    let mut queue = studio.queue();
    queue.retain(|item| item.page.as_deref() == Some("heat.md"));
    let kinds = Vec::from_iter(queue.iter().map(|item| item.kind));
    assert_eq!(kinds, [ItemKind::Edit, ItemKind::Thread, ItemKind::Stale]);
    assert!(
        queue[0]
            .diff
            .as_ref()
            .unwrap()
            .contains("-We fire at cone 6.")
    );
    assert_eq!(studio.reflections.threads(PAGE).len(), 0);
}

#[test]
fn an_agent_cannot_remove_or_rename_a_persons_words() {
    let mut studio = Studio::new();
    studio.edit(|text| text.replace("cone 6", "cone 7"));

    let renaming = section(|wanted| wanted.title = Some("Heat".into()));
    for wanted in [removal(), renaming, page(|wanted| wanted.remove = true)] {
        let refusal = studio.reflections.clone().rearrange(&wanted, &agent());
        assert!(
            matches!(refusal, Err(ReflectError::PersonWrote)),
            "{wanted:?}"
        );
    }
}

#[test]
fn a_moved_page_keeps_its_threads_and_the_links_to_it() {
    let mut studio = Studio::new();
    studio
        .write("More", "See [firing](overview.md#firing).")
        .unwrap();
    let split = section(|wanted| {
        wanted.section = Some("More".into());
        wanted.to = Some("more".into());
    });
    studio.reflections.rearrange(&split, &agent()).unwrap();
    studio.say(None, &agent());
    let wanted = page(|wanted| {
        wanted.to = Some("the kiln".into());
        wanted.title = Some("Our kiln".into());
        wanted.before = Some("more".into());
    });

    studio.reflections.rearrange(&wanted, &agent()).unwrap();

    assert_eq!(headings(&studio), ["the kiln.md: Firing", "more.md: More"]);
    assert_eq!(studio.reflections.outline()[0].title, "Our kiln");
    assert_eq!(studio.reflections.threads("the kiln").len(), 1);
    assert!(
        studio
            .reflections
            .text("more")
            .unwrap()
            .contains("(the%20kiln.md#firing)")
    );
    assert_eq!(studio.kinds(), []);
}

#[test]
fn a_page_goes_with_its_last_section_and_leaves_no_file() {
    let mut studio = Studio::new();
    studio.engrams.clear();
    assert!(studio.queue()[0].is_baseless);
    studio
        .reflections
        .propose(&removal(), "", &agent())
        .unwrap();
    assert_eq!(studio.kinds(), []);

    studio.reflections.rearrange(&removal(), &person()).unwrap();

    assert!(
        studio
            .reflections
            .files
            .keys()
            .all(|path| path.ends_with("PACT.md"))
    );
}

#[test]
fn a_declined_removal_is_not_proposed_again_and_the_section_can_be_settled() {
    let mut studio = Studio::new();
    studio.engrams.clear();
    studio
        .reflections
        .propose(&removal(), "", &agent())
        .unwrap();
    let decline = crate::Comment {
        page: PAGE.into(),
        thread: Some(studio.reflections.threads(PAGE).remove(0).id),
        resolve: true,
        ..crate::Comment::default()
    };

    studio.reflections.comment(&decline, &person()).unwrap();

    assert!(studio.queue()[0].detail.ends_with("settle it as current"));
    assert!(
        studio
            .reflections
            .propose(&removal(), "", &agent())
            .is_err()
    );
    studio.settle(SECTION, Settlement::Current).unwrap();
    let sections = studio
        .reflections
        .sections(PAGE, &knowledge(&studio.engrams))
        .unwrap();
    assert!(sections.iter().all(|section| section.stale.is_none()));
}

#[test]
fn an_agent_cannot_remove_a_section_while_it_or_a_person_waits_for_an_answer() {
    let mut asked_by_person = Studio::new();
    asked_by_person.say(None, &person());
    let mut asked_about_edit = Studio::new();
    asked_about_edit.edit(|text| text.replace("cone 6", "cone 7"));
    asked_about_edit.say(None, &agent());

    for mut studio in [asked_by_person, asked_about_edit] {
        assert!(studio.reflections.rearrange(&removal(), &agent()).is_err());
    }
}
