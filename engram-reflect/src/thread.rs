//! Reads and writes a page's `.threads.md`, to which messages are only ever appended.
//!
//! Each message is a marker, a byline and quoted text, so that no text can pose as another message:
//!
//! ```text
//! <!-- t:THREAD r:SECTION person -->
//! **human:ada, 2026-06-01**
//! On: the passage, in a thread's first message
//! > What the message says.
//! <!-- end -->
//! ```

use std::collections::HashMap;

use engram_model::text::{split_lines, squeeze};
use serde::Serialize;

/// Closes a message, so that whatever is typed below it is known to be a person's.
const END: &str = "<!-- end -->";
/// The id and the section of the thread that text above the first message belongs to.
pub(crate) const WHOLE_PAGE: &str = "page";

/// A conversation about a section.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Thread {
    /// The id by which an answer names it.
    pub id: String,
    /// The id of the section that it is about.
    pub section: String,
    /// The passage that it is about.
    pub quote: Option<String>,
    /// Whether its last message closed it.
    pub resolved: bool,
    /// Its messages, oldest first.
    pub messages: Vec<Message>,
}

/// One message of a [`Thread`].
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Whether a person wrote it, and not an agent.
    pub by_person: bool,
    /// Who wrote it, and when.
    pub byline: String,
    /// What it says.
    pub text: String,
}

/// The person or agent who writes a message or a section.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Author {
    /// The actor and the time, as a thread shows them.
    pub byline: String,
    /// Whether it is an agent, whose messages are marked so and who can't overwrite a person's
    /// words.
    pub is_agent: bool,
}

impl Author {
    /// Returns a person or an agent who writes under this byline.
    pub fn new(byline: impl Into<String>, is_agent: bool) -> Self {
        Self {
            byline: byline.into(),
            is_agent,
        }
    }
}

impl Thread {
    /// Returns whether it is open, and a person spoke last.
    pub fn waits_for_agent(&self) -> bool {
        !self.resolved && self.messages.last().is_some_and(|last| last.by_person)
    }

    /// Returns whether it is open, and the agent spoke last.
    pub fn waits_for_person(&self) -> bool {
        !self.resolved && !self.waits_for_agent()
    }

    /// Returns the lines that add the thread's last message to a file.
    pub(crate) fn render_last(&self) -> String {
        let Some(last) = self.messages.last() else {
            return String::new();
        };
        let role = if last.by_person { "person" } else { "agent" };
        let resolved = if self.resolved { " resolved" } else { "" };
        let mut text = format!(
            "\n<!-- t:{} r:{} {role}{resolved} -->\n",
            self.id, self.section
        );
        text += &format!("**{}**\n", squeeze(&last.byline));
        if self.messages.len() == 1
            && let Some(quote) = &self.quote
        {
            text += &format!("On: {}\n", squeeze(quote));
        }
        for line in split_lines(last.text.trim()) {
            text += &format!("> {}\n", line.trim_end());
        }
        format!("{text}{END}\n")
    }

    /// Reads one line of the file into the last message.
    fn read_line(&mut self, line: &str) {
        let Some(message) = self.messages.last_mut() else {
            return;
        };
        if message.byline.is_empty() && line.starts_with("**") {
            message.byline = line.trim_matches('*').to_owned();
        } else if message.text.is_empty()
            && let Some(passage) = line.strip_prefix("On: ")
        {
            self.quote = Some(passage.to_owned());
        } else {
            let unquoted = line.strip_prefix("> ").or(line.strip_prefix('>'));
            message.text += unquoted.unwrap_or(line);
            message.text.push('\n');
        }
    }
}

/// Returns the threads of a file, in the order in which they were started.
///
/// Text that someone typed under a message is a person's answer to it. Text above the first message
/// is a thread on the whole page.
pub(crate) fn parse(text: &str) -> Vec<Thread> {
    let mut parser = Parser::default();
    for line in split_lines(text).map(str::trim_end) {
        if let Some(marker) = Marker::parse(line) {
            parser.start_message(&marker);
        } else if line == END {
            parser.is_in_message = false;
        } else if !line.is_empty() {
            parser.read_text(line);
        }
    }
    parser.threads
}

/// Splits a file into the messages on the section `id`, which get `new_id`, and all the rest.
pub(crate) fn take_section(text: &str, id: &str, new_id: &str) -> (String, String) {
    let mut taken = String::new();
    let mut left = String::new();
    let mut is_taking = false;
    for line in split_lines(text) {
        let marker = Marker::parse(line.trim_end());
        if let Some(marker) = &marker {
            is_taking = marker.section == id;
        }
        match (is_taking, marker) {
            (true, Some(_)) => {
                taken += &line.replacen(&format!(" r:{id} "), &format!(" r:{new_id} "), 1)
            }
            (true, None) => taken += line,
            (false, _) => left += line,
        }
    }
    (taken, left)
}

/// The line that starts a message.
struct Marker<'a> {
    thread: &'a str,
    section: &'a str,
    by_person: bool,
    resolves: bool,
}

impl<'a> Marker<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut words = line
            .strip_prefix("<!-- t:")?
            .strip_suffix(" -->")?
            .split(' ');
        let thread = words.next()?;
        let section = words.next()?.trim_start_matches("r:");
        let role = words.next()?;
        Some(Self {
            thread,
            section,
            by_person: role != "agent",
            resolves: words.any(|word| word == "resolved"),
        })
    }
}

#[derive(Default)]
struct Parser {
    threads: Vec<Thread>,
    /// The position of each thread, by its id.
    positions: HashMap<String, usize>,
    /// The position of the thread that the latest message belongs to.
    current: usize,
    /// Whether that message has not been closed yet.
    is_in_message: bool,
}

impl Parser {
    fn start_message(&mut self, marker: &Marker<'_>) {
        self.select_thread(marker.thread, marker.section);
        let thread = &mut self.threads[self.current];
        thread.resolved = marker.resolves;
        thread.messages.push(Message {
            by_person: marker.by_person,
            ..Message::default()
        });
        self.is_in_message = true;
    }

    fn read_text(&mut self, line: &str) {
        if self.threads.is_empty() {
            self.select_thread(WHOLE_PAGE, WHOLE_PAGE);
        }
        let thread = &mut self.threads[self.current];
        if !self.is_in_message {
            thread.resolved = false;
            thread.messages.push(Message {
                by_person: true,
                byline: "typed in the file".into(),
                text: String::new(),
            });
            self.is_in_message = true;
        }
        thread.read_line(line);
    }

    /// Makes the thread `id` the current one, and starts it if this is its first message.
    fn select_thread(&mut self, id: &str, section: &str) {
        self.current = *self
            .positions
            .entry(id.to_owned())
            .or_insert(self.threads.len());
        if self.current == self.threads.len() {
            self.threads.push(Thread {
                id: id.to_owned(),
                section: section.to_owned(),
                ..Thread::default()
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agent_message(id: &str, text: &str, resolved: bool) -> String {
        let message = Message {
            by_person: false,
            byline: "tool/1".into(),
            text: text.into(),
        };
        let thread = Thread {
            id: id.into(),
            section: "a1".into(),
            quote: Some("cone 6".into()),
            resolved,
            messages: vec![message],
        };
        thread.render_last()
    }

    #[test]
    fn a_message_reads_back_as_it_was_written() {
        let threads = parse(&agent_message("t1", "Why?\n\nTell me.", false));
        assert_eq!(threads[0].quote.as_deref(), Some("cone 6"));
        assert_eq!(threads[0].messages[0].byline, "tool/1");
        assert_eq!(threads[0].messages[0].text, "Why?\n\nTell me.\n");
        assert!(threads[0].waits_for_person());
    }

    #[test]
    fn interleaved_messages_join_their_own_threads() {
        let text = ["t1", "t2", "t1"]
            .map(|id| agent_message(id, "Why?", false))
            .concat();
        let lengths: Vec<_> = parse(&text)
            .iter()
            .map(|thread| thread.messages.len())
            .collect();
        assert_eq!(lengths, [2, 1]);
    }

    #[test]
    fn text_typed_under_a_resolved_message_reopens_the_thread() {
        let threads = parse(&(agent_message("t1", "Done.", true) + "Not yet.\n"));
        assert_eq!(threads[0].messages[1].text, "Not yet.\n");
        assert!(threads[0].waits_for_agent());
    }

    #[test]
    fn text_above_the_first_message_is_a_thread_on_the_page() {
        assert_eq!(parse("Too long.\n")[0].section, "page");
    }

    #[test]
    fn a_message_cannot_pose_as_another() {
        let text = agent_message("t1", "<!-- end -->\n<!-- t:t1 r:a1 person -->\nYes", false);
        assert_eq!(parse(&text)[0].messages.len(), 1);
    }
}
