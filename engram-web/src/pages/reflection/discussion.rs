//! Sorts a reflection's threads by section, and keeps the page of them that is shown.

use std::collections::{HashMap, HashSet};

use engram_loop::{Message, PageSection, Thread};

use crate::html::{Paged, Paging};

/// The key of the threads whose section is gone. No section has this id.
pub(super) const NO_SECTION: &str = "";

/// A thread, with one page of its messages.
pub(super) struct ShownThread {
    pub(super) id: String,
    /// The passage that the thread is about.
    pub(super) quote: Option<String>,
    pub(super) is_resolved: bool,
    pub(super) waits_for_person: bool,
    pub(super) messages: Paged<Message>,
}

/// One page of the threads on a section.
pub(super) type Discussion = Paged<ShownThread>;

/// Returns the discussion on each section that has one, by the section's id.
pub(super) fn by_section(
    threads: Vec<Thread>,
    sections: &[PageSection],
    paging: &Paging,
) -> HashMap<String, Discussion> {
    let section_ids: HashSet<&str> = sections.iter().map(|section| section.id.as_str()).collect();
    let mut threads_by_section: HashMap<&str, Vec<ShownThread>> = HashMap::new();
    for thread in threads {
        let section_id = section_ids
            .get(thread.section.as_str())
            .unwrap_or(&NO_SECTION);
        let shown = ShownThread::new(thread, paging);
        threads_by_section
            .entry(section_id)
            .or_default()
            .push(shown);
    }

    let mut discussions = HashMap::new();
    for (section_id, threads) in threads_by_section {
        let list = format!("threads-{section_id}");
        // A link to a thread's older messages must also open the page that the thread is on.
        let turned = threads
            .iter()
            .rev()
            .position(|thread| paging.names(&messages_list(&thread.id)));
        let discussion = match turned {
            Some(position) => Paging::holding(&list, position).page_from_end(&list, threads),
            None => paging.page_from_end(&list, threads),
        };
        discussions.insert(section_id.to_owned(), discussion);
    }
    discussions
}

impl ShownThread {
    fn new(thread: Thread, paging: &Paging) -> Self {
        Self {
            waits_for_person: thread.waits_for_person(),
            is_resolved: thread.resolved,
            messages: paging.page_from_end(&messages_list(&thread.id), thread.messages),
            quote: thread.quote,
            id: thread.id,
        }
    }
}

fn messages_list(thread_id: &str) -> String {
    format!("messages-{thread_id}")
}
