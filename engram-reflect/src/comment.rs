//! Adds a message to a page's threads.

use engram_model::{Engram, FileChange, text::fold};

use crate::{
    edits::EDIT_FENCE,
    error::ReflectError,
    page::{Tracked, generate_id},
    paths::page_path,
    reflections::Reflections,
    thread::{Author, Message, Thread},
};

/// The lines at the top of a diff that name the files and the first hunk.
const DIFF_HEADER_LINES: usize = 3;

/// A message for a thread.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Comment {
    /// The page's path within `reflections/`.
    pub page: String,
    /// The id of the thread to answer in. With none, a thread is started.
    pub thread: Option<String>,
    /// The id or heading of the section that a new thread is about.
    pub section: String,
    /// A passage of that section.
    pub quote: Option<String>,
    /// What the message says.
    pub text: String,
    /// Whether the message closes the thread.
    pub resolve: bool,
}

impl Reflections {
    /// Appends a message, and returns its thread's id.
    ///
    /// An agent that starts a thread on an edited section thereby takes the edit in, and the edit's
    /// diff goes into the message.
    pub fn comment(&mut self, comment: &Comment, author: &Author) -> Result<String, ReflectError> {
        let name = page_path(&comment.page)?;
        let mut page = self.page(&name)?;
        let path = self.threads_file(&name, &self.orphaned_threads());
        let mut text = comment.text.trim().to_owned();
        if text.is_empty() && !comment.resolve {
            return Err(ReflectError::Invalid("the comment is empty; give its text"));
        }

        let mut thread = if let Some(id) = &comment.thread {
            self.find_thread(&name, id)?
        } else {
            let tracked = page.tracked(&comment.section)?;
            let id = generate_id(&format!("{} {}", self.decoded(&path), author.byline));
            let thread = start_thread(id, &tracked, comment.quote.as_deref())?;
            if author.is_agent && tracked.is_edited() {
                text += &format!("\n\n{}", self.fenced_diff(&name, &tracked));
                self.take_in(&name, &mut page, tracked)?;
            }
            thread
        };
        thread.resolved = comment.resolve;
        thread.messages.push(Message {
            by_person: !author.is_agent,
            byline: author.byline.clone(),
            text,
        });

        self.append_to_threads(&name, &thread.render_last())?;
        Ok(thread.id)
    }

    pub(crate) fn append_to_threads(
        &mut self,
        page: &str,
        messages: &str,
    ) -> Result<(), ReflectError> {
        let path = self.threads_file(page, &self.orphaned_threads());
        let mut file = Engram::parse(&path, self.bytes(&path));
        file.append(messages)?;
        self.files.insert(path, file.to_bytes());
        Ok(())
    }

    fn find_thread(&self, page: &str, id: &str) -> Result<Thread, ReflectError> {
        self.threads(page)
            .into_iter()
            .find(|thread| thread.id == id.trim_start_matches("t:"))
            .ok_or_else(|| ReflectError::not_found(&format!("the thread `{id}`")))
    }

    /// Returns a person's edit of a section as a code block.
    fn fenced_diff(&self, page: &str, tracked: &Tracked) -> String {
        let before = self.kept_text(page, &tracked.record.id).into_bytes();
        let after = tracked.text.clone().map(String::into_bytes);
        let diff = FileChange::new("", page, Some(before), after).diff();
        let lines: Vec<_> = diff.lines().skip(DIFF_HEADER_LINES).collect();
        format!("{EDIT_FENCE}\n{}\n```", lines.join("\n"))
    }
}

/// Returns a thread with no messages about a section, or about a passage that must be in it.
fn start_thread(
    id: String,
    section: &Tracked,
    quote: Option<&str>,
) -> Result<Thread, ReflectError> {
    let text = section.text.as_deref().unwrap_or_default();
    if quote.is_some_and(|quote| !is_quoted_from(quote, text)) {
        return Err(ReflectError::Invalid(
            "the quote is not in that section; copy it exactly",
        ));
    }
    Ok(Thread {
        id,
        section: section.record.id.clone(),
        quote: quote.map(str::to_owned),
        ..Thread::default()
    })
}

/// Returns whether the words of `quote` all come in `text`, in the same order.
///
/// A passage that was selected on a rendered page lacks the markup, so it can't match exactly.
fn is_quoted_from(quote: &str, text: &str) -> bool {
    let quote = fold(quote);
    [text.to_owned(), without_link_targets(text)]
        .iter()
        .any(|text| has_words_in_order(text, &quote))
}

/// Only the letters and digits of `text` count, because markup can stand in the middle of a word.
fn has_words_in_order(text: &str, folded_words: &str) -> bool {
    let mut letters = fold(text);
    letters.retain(char::is_alphanumeric);
    let mut rest = letters.as_str();
    for word in folded_words.split(|character: char| !character.is_alphanumeric()) {
        let Some((_, after_word)) = rest.split_once(word) else {
            return false;
        };
        rest = after_word;
    }
    true
}

/// Returns `text` without the `(target)` of each markdown link.
fn without_link_targets(text: &str) -> String {
    let mut pieces = text.split("](");
    let mut shown = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        shown += piece.split_once(')').map_or(piece, |(_, after)| after);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{PAGE, SECTION, Studio, person};

    #[test]
    fn a_quote_may_cross_markup_even_within_a_word() {
        let text = "- It is **hot**ter in the [kiln](gas.md)s\n- Open the `vents`";
        assert!(is_quoted_from("hotter in the kilns\nOpen the vents", text));
    }

    #[test]
    fn a_quote_needs_the_words_of_the_section_in_order() {
        for (quote, is_accepted) in [("FIRE at *cone*", true), ("cone fire", false)] {
            let comment = Comment {
                page: PAGE.into(),
                section: SECTION.into(),
                quote: Some(quote.into()),
                text: "Why?".into(),
                ..Comment::default()
            };
            let result = Studio::new().reflections.comment(&comment, &person());
            assert_eq!(result.is_ok(), is_accepted, "{quote}");
        }
    }
}
