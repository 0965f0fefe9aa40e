//! Removes, renames, reorders and moves sections and pages, or proposes that to a person.

mod pages;
mod sections;

use engram_model::text::squeeze;

use crate::{
    error::ReflectError,
    page::{Page, Section, generate_id},
    paths::page_path,
    reflections::Reflections,
    thread::{Author, Message, Thread, WHOLE_PAGE},
};

/// How the first message of a thread starts that proposes a rearrangement.
const PROPOSAL_START: &str = "Proposed: ";
/// What a thread is told when its proposal has been carried out.
const DONE: &str = "This has been done.";
const REMOVE_SECTION: &str = "remove this section";

/// A change of where a section or a page stands, or of what it is called.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rearrangement {
    /// The page's path within `reflections/`.
    pub page: String,
    /// The section's id or heading. With none, the whole page is meant.
    pub section: Option<String>,
    /// Whether it is removed.
    pub remove: bool,
    /// The section's new heading, or the page's new title.
    pub title: Option<String>,
    /// The page that the section moves to the end of, or the page's new path.
    pub to: Option<String>,
    /// The section, or the page, in front of which it is put.
    pub before: Option<String>,
}

impl Rearrangement {
    /// Returns whether it asks for nothing.
    pub fn is_empty(&self) -> bool {
        !self.remove && !self.renames_or_moves()
    }

    fn renames_or_moves(&self) -> bool {
        self.title.is_some() || self.to.is_some() || self.before.is_some()
    }

    /// Says what is asked for. A thread keeps this text, by which its proposal is known again.
    fn describe(&self) -> String {
        let subject = if self.section.is_some() {
            "this section"
        } else {
            "this page"
        };
        if self.remove {
            return format!("remove {subject}");
        }
        let steps = [
            ("rename", "to", &self.title),
            ("move", "to", &self.to),
            ("put", "before", &self.before),
        ];
        let mut phrases = Vec::new();
        for (verb, preposition, object) in steps {
            phrases.extend(
                object.as_ref().map(|object| {
                    format!("{verb} {subject} {preposition} \"{}\"", squeeze(object))
                }),
            );
        }
        phrases.join(", and ")
    }
}

impl Reflections {
    /// Carries out `wanted`. Sources, threads and the links between pages follow.
    ///
    /// An agent can't remove or rename a section that a person wrote.
    pub fn rearrange(
        &mut self,
        wanted: &Rearrangement,
        author: &Author,
    ) -> Result<(), ReflectError> {
        if wanted.remove == wanted.renames_or_moves() {
            return Err(ReflectError::Invalid(
                "either remove it, or give its new title or place",
            ));
        }
        let name = page_path(&wanted.page)?;
        let page = self.page(&name)?;
        let place = place_of(wanted, &page)?;
        if author.is_agent {
            self.check_for_agent(wanted, &name, &page)?;
        }
        for thread in self.threads(&name) {
            let is_proposal = thread.section == place && proposes(&thread, &wanted.describe());
            if !thread.resolved && (is_proposal || (wanted.remove && thread.section == place)) {
                let text = if is_proposal {
                    DONE
                } else {
                    "The section has been removed."
                };
                self.append_message(
                    &name,
                    Thread {
                        resolved: true,
                        ..thread
                    },
                    author,
                    text.into(),
                )?;
            }
        }
        match wanted.section {
            Some(_) => self.rearrange_section(&name, &place, wanted),
            None => self.rearrange_page(&name, wanted),
        }
    }

    /// Starts a thread that asks a person for `wanted`, unless one has asked for that before.
    pub fn propose(
        &mut self,
        wanted: &Rearrangement,
        reason: &str,
        author: &Author,
    ) -> Result<(), ReflectError> {
        // What could not be carried out is not proposed.
        self.clone().rearrange(wanted, &Author::new("", false))?;
        let name = page_path(&wanted.page)?;
        let place = place_of(wanted, &self.page(&name)?)?;
        let proposal = wanted.describe();
        let mut threads = self.threads(&name).into_iter();
        match threads.find(|thread| thread.section == place && proposes(thread, &proposal)) {
            Some(earlier) if earlier.resolved => Err(ReflectError::Invalid(
                "that was proposed before, and its thread is closed; leave it as it is",
            )),
            Some(_) => Ok(()),
            None => {
                let thread = Thread {
                    id: generate_id(&format!("{name} {place} {proposal}")),
                    section: place,
                    ..Thread::default()
                };
                let text = format!(
                    "{PROPOSAL_START}{proposal}.\n{}\nTo agree, do so with `engram reflect arrange`, or \
                     have your agent do it. To decline, resolve this thread.",
                    squeeze(reason)
                );
                self.append_message(&name, thread, author, text)
            }
        }
    }

    /// Returns the agent's text of each section that `wanted` removes without having been proposed.
    pub fn rejected_by(&self, wanted: &Rearrangement) -> Vec<String> {
        let name = page_path(&wanted.page).unwrap_or_default();
        let mut threads = self.threads(&name).into_iter();
        let was_proposed =
            threads.any(|thread| !thread.resolved && proposes(&thread, &wanted.describe()));
        let Some(page) = self
            .page(&name)
            .ok()
            .filter(|_| wanted.remove && !was_proposed)
        else {
            return Vec::new();
        };
        let removed = sections_of(wanted, &page).unwrap_or_default().into_iter();
        let of_agent = removed.filter(|section| {
            page.record(&section.id)
                .is_some_and(|record| !record.by_person)
        });
        of_agent
            .map(|section| self.kept_text(&name, &section.id))
            .collect()
    }

    /// Refuses to remove or rename a person's words, or to remove what a person has asked about.
    fn check_for_agent(
        &self,
        wanted: &Rearrangement,
        name: &str,
        page: &Page,
    ) -> Result<(), ReflectError> {
        let is_whole_page = wanted.section.is_none();
        if !wanted.remove && (is_whole_page || wanted.title.is_none()) {
            return Ok(());
        }
        let sections = sections_of(wanted, page)?;
        if (is_whole_page && page.has_loose_text())
            || sections
                .iter()
                .any(|section| self.is_protected(name, page, section))
        {
            return Err(ReflectError::PersonWrote);
        }
        for thread in self.threads(name) {
            let is_about_it =
                is_whole_page || sections.iter().any(|section| section.id == thread.section);
            if wanted.remove
                && is_about_it
                && thread.waits_for_agent()
                && !proposes(&thread, &wanted.describe())
            {
                return Err(ReflectError::Invalid(
                    "a person waits in a thread about it; answer them first",
                ));
            }
        }
        Ok(())
    }

    fn append_message(
        &mut self,
        page: &str,
        mut thread: Thread,
        author: &Author,
        text: String,
    ) -> Result<(), ReflectError> {
        thread.messages.push(Message {
            by_person: !author.is_agent,
            byline: author.byline.clone(),
            text,
        });
        self.append_to_threads(page, &thread.render_last())
    }
}

/// Returns the thread among `threads` that proposes to remove the section `id`.
pub(crate) fn removal_proposal<'a>(threads: &'a [Thread], id: &str) -> Option<&'a Thread> {
    threads
        .iter()
        .find(|thread| thread.section == id && proposes(thread, REMOVE_SECTION))
}

fn proposes(thread: &Thread, proposal: &str) -> bool {
    let first_line = thread
        .messages
        .first()
        .and_then(|first| first.text.lines().next());
    first_line == Some(&format!("{PROPOSAL_START}{proposal}."))
}

/// Returns the section that `wanted` is about, or all of them.
fn sections_of<'a>(
    wanted: &Rearrangement,
    page: &'a Page,
) -> Result<Vec<&'a Section>, ReflectError> {
    match &wanted.section {
        Some(name) => Ok(vec![page.existing_section(name)?]),
        None => Ok(page.sections.iter().collect()),
    }
}

/// Returns the id under which the threads about the subject of `wanted` are kept.
fn place_of(wanted: &Rearrangement, page: &Page) -> Result<String, ReflectError> {
    match &wanted.section {
        Some(name) => Ok(page.existing_section(name)?.id.clone()),
        None => Ok(WHOLE_PAGE.to_owned()),
    }
}

/// Returns `title` on one line, without the marks of a heading.
pub(crate) fn plain_title(title: &str) -> Result<String, ReflectError> {
    let title = squeeze(title.trim_start().trim_start_matches('#'));
    if title.is_empty() {
        return Err(ReflectError::Invalid(
            "the new title is empty; give its text",
        ));
    }
    Ok(title)
}

#[cfg(test)]
mod tests;
