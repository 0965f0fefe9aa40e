//! Lays out a reflection for one visitor: its sections, with the threads on each.

use std::collections::HashMap;

use askama::Template;
use engram_loop::{Message, PageSection, Thread};

use super::form::Draft;
use crate::{
    accounts::Right,
    html,
    markdown::{self, Names, VisibleText},
    pages::visit::Visit,
    refusal::Refusal,
    visitor::Visitor,
};

#[derive(Template)]
#[template(path = "reflection.html")]
pub(super) struct ReflectionPage<'a> {
    csrf_token: &'a str,
    domain: &'a str,
    /// The link to this page.
    href: String,
    sections: Vec<PageSection>,
    threads: Vec<Thread>,
    /// Where each link on the page leads, by its target as written.
    link_hrefs: HashMap<String, String>,
    names: Names,
    may_edit: bool,
    draft: &'a Draft,
}

/// Who wrote a message, and when.
struct Byline<'a> {
    author: &'a str,
    time: String,
}

impl<'a> ReflectionPage<'a> {
    pub(super) fn load(
        visit: &'a Visit,
        domain: &'a str,
        name: &str,
        draft: &'a Draft,
    ) -> Result<Self, Refusal> {
        let visitor = &visit.visitor;
        let memory = visitor.pages(domain)?;
        let threads = memory.reflection(Some(domain), name)?.threads;
        let sections = memory.reflection_sections(Some(domain), name)?;

        let mut urls = Vec::new();
        for section in &sections {
            urls.extend(markdown::internal_urls(&section.content));
        }
        for message in threads.iter().flat_map(|thread| &thread.messages) {
            urls.extend(markdown::internal_urls(&message.text));
        }
        let names = if visitor.has(domain, Right::Read) {
            Names::Shown
        } else {
            Names::Hidden
        };
        Ok(Self {
            csrf_token: &visitor.secret,
            domain,
            href: html::page_href(domain, name),
            sections,
            threads,
            link_hrefs: link_hrefs(visitor, domain, name, urls)?,
            names,
            may_edit: visitor.has(domain, Right::Write),
            draft,
        })
    }

    fn shows_names(&self) -> bool {
        self.names == Names::Shown
    }

    fn render_markdown(&self, text: &str) -> String {
        markdown::render(text, self.names, |url| self.link_hrefs.get(url).cloned())
    }

    fn heading(&self, section: &PageSection) -> String {
        match self.names {
            Names::Shown => section.heading.clone(),
            Names::Hidden => markdown::without_names(&section.heading),
        }
    }

    /// Returns the passage that a thread is about, if the visitor may see it.
    ///
    /// The passage was selected where links showed their names. So someone who may not know those
    /// sees it only if it also stands in the section as they see that.
    fn quote<'t>(&self, thread: &'t Thread) -> Option<&'t str> {
        let quote = thread.quote.as_deref()?;
        let is_visible = self.shows_names()
            || self.sections.iter().any(|section| {
                section.id == thread.section
                    && VisibleText::of(&self.render_markdown(&section.content)).contains(quote)
            });
        is_visible.then_some(quote)
    }

    fn is_editing(&self, section: &PageSection) -> bool {
        let form = &self.draft.form;
        self.may_edit && form.is_edit() && !section.id.is_empty() && form.section == section.id
    }

    /// Returns the text that was not saved, unless an editor on the page holds it.
    fn stray_text(&self) -> Option<&str> {
        if self.sections.iter().any(|section| self.is_editing(section)) {
            return None;
        }
        self.draft.form.text.as_deref()
    }

    /// Returns the threads on a section, or with no id those whose section is gone.
    fn threads_on(&self, id: &str) -> Vec<&Thread> {
        let exists = |id: &str| self.sections.iter().any(|section| section.id == id);
        let belongs = |thread: &&Thread| {
            if id.is_empty() {
                !exists(&thread.section)
            } else {
                thread.section == id
            }
        };
        self.threads.iter().filter(belongs).collect()
    }
}

/// Splits a byline such as `human:ada, 2026-03-01T09:30:00Z`.
fn byline(message: &Message) -> Byline<'_> {
    let (actor, timestamp) = message
        .byline
        .rsplit_once(", ")
        .unwrap_or((&message.byline, ""));
    Byline {
        author: actor
            .trim_start_matches("human:")
            .trim_start_matches("process:"),
        time: html::minute(timestamp),
    }
}

/// Returns where each of `urls` leads: to another page, or for a reader to an engram.
fn link_hrefs(
    visitor: &Visitor,
    domain: &str,
    page: &str,
    urls: Vec<String>,
) -> Result<HashMap<String, String>, Refusal> {
    let mut names = Vec::new();
    for url in &urls {
        let path = url.split('#').next().unwrap_or_default();
        names.push(
            path.trim_start_matches("../")
                .trim_start_matches("./")
                .to_owned(),
        );
    }
    let engrams = if visitor.has(domain, Right::Read) && !urls.is_empty() {
        visitor.memory.locate(domain, &names)?
    } else {
        Vec::new()
    };
    let pages = visitor.pages(domain)?.reflection_pages(Some(domain))?;
    let folder = &page[..page.rfind('/').map_or(0, |slash| slash + 1)];
    let mut hrefs = HashMap::new();
    for (index, url) in urls.into_iter().enumerate() {
        let name = &names[index];
        let sibling = pages
            .iter()
            .find(|other| other.page == *name || other.page.strip_prefix(folder) == Some(name));
        if let Some(sibling) = sibling {
            hrefs.insert(url, html::page_href(domain, &sibling.page));
        } else if let Some(Some(address)) = engrams.get(index) {
            hrefs.insert(url, html::engram_href(address));
        }
    }
    Ok(hrefs)
}
