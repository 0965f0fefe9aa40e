//! Shows a person what waits for them: answers, questions and decisions.
//!
//! It is worked out from the files and the ledgers, so an item leaves when it has been dealt with.

use std::cmp::Reverse;

use askama::Template;
use axum::response::Response;
use engram_loop::{Action, Memory, Message, Pin, Thread, Verb};
use engram_model::text::{count, excerpt};

use super::{
    maintenance::{findings_in, queue_href},
    reflection::byline,
    visit::{Answer, Visit},
};
use crate::{
    html::{self, Paged, Tab},
    markdown::{self, Names},
    refusal::Refusal,
};

const MAX_MESSAGE_LENGTH: usize = 240;
/// For how many days an answer stays in the inbox after it has closed its thread.
const DAYS_OF_CLOSED_ANSWERS: i32 = 14;

#[derive(Template)]
#[template(path = "inbox.html")]
struct InboxPage {
    lists: [(&'static str, Paged<Item>); 3],
    /// Why the decisions of a domain are left out.
    failures: Vec<String>,
}

/// One thing that waits.
struct Item {
    title: String,
    href: String,
    domain: String,
    /// Who has said it and when, if it is a message.
    byline: String,
    text: String,
}

/// The last message of a thread.
struct Latest<'a> {
    domain: &'a str,
    page: String,
    section: String,
    message: Message,
}

pub(crate) async fn show(visit: Visit) -> Result<Response, Refusal> {
    visit.respond(Tab::Inbox, inbox_page).await
}

impl InboxPage {
    fn is_empty(&self) -> bool {
        self.lists.iter().all(|(_, list)| list.items.is_empty())
    }
}

fn inbox_page(visit: &Visit) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let mut answers = Vec::new();
    let mut questions = Vec::new();
    for domain in visit.domains_for(Action::ReadPages) {
        // A domain may have its pages switched off.
        for (page, mut thread) in memory.threads(domain).unwrap_or_default() {
            let list = if holds_an_answer(memory, &thread) {
                &mut answers
            } else if thread.waits_for_person() {
                &mut questions
            } else {
                continue;
            };
            let section = thread.section;
            list.extend(thread.messages.pop().map(|message| Latest {
                domain,
                page,
                section,
                message,
            }));
        }
    }
    let mut decisions = Vec::new();
    let mut failures = Vec::new();
    for domain in visit.domains_for(Action::Use(Verb::Edit)) {
        match decisions_in(memory, domain) {
            Ok(items) => decisions.extend(items),
            Err(refusal) => failures.push(format!("{domain}: {}", refusal.message)),
        }
    }
    let lists = [
        ("Answers for you", newest_first(visit, "answers", answers)),
        (
            "Questions from the agent",
            newest_first(visit, "questions", questions),
        ),
        ("Decisions", visit.paging.page_of("decisions", decisions)),
    ];
    Answer::page("Inbox", &InboxPage { lists, failures })
}

/// Whether the visitor has written in `thread`, and someone else has had the last word.
fn holds_an_answer(memory: &Memory, thread: &Thread) -> bool {
    let own_byline = format!("{}, ", memory.scope().actor);
    let is_own = |message: &Message| message.by_person && message.byline.starts_with(&own_byline);
    let Some((last, earlier)) = thread.messages.split_last() else {
        return false;
    };
    let is_recent = || {
        byline(last).time
            >= memory
                .today()
                .plus_days(-DAYS_OF_CLOSED_ANSWERS)
                .to_string()
    };
    !is_own(last) && earlier.iter().any(is_own) && (!thread.resolved || is_recent())
}

fn newest_first(visit: &Visit, list: &str, mut messages: Vec<Latest<'_>>) -> Paged<Item> {
    messages.sort_by_cached_key(|latest| Reverse(byline(&latest.message).time));
    let Paged { items, pager } = visit.paging.page_of(list, messages);
    let items = items
        .iter()
        .map(|latest| latest.to_item(&visit.visitor.memory));
    Paged {
        items: items.collect(),
        pager,
    }
}

impl Latest<'_> {
    fn to_item(&self, memory: &Memory) -> Item {
        let names = if memory.may(Action::Read, self.domain) {
            Names::Shown
        } else {
            Names::Hidden
        };
        let byline = byline(&self.message);
        Item {
            title: self.page.trim_end_matches(".md").to_owned(),
            href: format!(
                "{}#s-{}",
                html::page_href(self.domain, &self.page),
                html::url_encoded(&self.section)
            ),
            domain: self.domain.to_owned(),
            byline: format!("{} · {}", byline.author, byline.time),
            text: excerpt(
                &markdown::plain_text(&self.message.text, names),
                MAX_MESSAGE_LENGTH,
            ),
        }
    }
}

/// Returns what the visitor has the right to decide in a domain in which they may write.
fn decisions_in(memory: &Memory, domain: &str) -> Result<Vec<Item>, Refusal> {
    let names = [domain.to_owned()];
    let item = |title: &str, href: &str, text: &str| Item {
        title: title.to_owned(),
        href: href.to_owned(),
        domain: domain.to_owned(),
        byline: String::new(),
        text: excerpt(text, MAX_MESSAGE_LENGTH),
    };
    let mut items = Vec::new();
    let mut learner = memory.learner();
    learner.domains = names.to_vec();
    let learning_page = Tab::Learning.path();
    for learning in learner.overview()? {
        if let Some(reason) = learning
            .canary
            .filter(|_| memory.may(Action::Administer, domain))
        {
            items.push(item(
                "Learning is paused",
                learning_page,
                &html::sentence(&reason),
            ));
        }
        for waiting in learning.changes {
            items.push(item(
                &format!("Keep or revert {}", waiting.change.path),
                learning_page,
                &waiting.change.why,
            ));
        }
        for rule in learning
            .proposals
            .iter()
            .filter(|_| memory.may(Action::Curate, domain))
        {
            items.push(item("Approve or reject a rule", learning_page, &rule.text));
        }
    }
    for pinned in memory.pins(&names)? {
        let text = match pinned.pin {
            Pin::Proposed => "It is proposed for every briefing.",
            Pin::Changed => "It has changed since it was pinned.",
            _ => continue,
        };
        items.push(item(
            &format!("Pin {}?", pinned.title),
            &html::engram_href(&pinned.address),
            text,
        ));
    }
    let swept = findings_in(memory, domain, &(0..0))?;
    if swept.total > swept.mechanical {
        let title = format!(
            "Settle {}",
            count(swept.total - swept.mechanical, "finding")
        );
        let queue = queue_href(domain);
        items.push(item(&title, &queue, "These take a person's judgment."));
    }
    Ok(items)
}
