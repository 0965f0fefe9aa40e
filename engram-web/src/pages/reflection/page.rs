//! Lays out a reflection for one visitor: its sections, with the threads on each.

use std::collections::HashMap;

use askama::Template;
use engram_loop::{Action, Memory, Message, PageLink, PageSection, Verb};

use super::{
    discussion::{self, Discussion, NO_SECTION},
    form::Draft,
};
use crate::{
    html::{self, FormTokens},
    markdown::{self, Files, Names, Style, VisibleText},
    pages::visit::Visit,
    refusal::Refusal,
};
use engram_model::text::split_path;

/// The folder of a domain that holds its pages.
const PAGES_FOLDER: &str = "reflections";

#[derive(Template)]
#[template(path = "reflection.html")]
pub(super) struct ReflectionPage<'a> {
    tokens: &'a FormTokens,
    domain: &'a str,
    /// The link to this page.
    href: String,
    /// Where a reply is sent, so that it leads back to the same page of threads.
    form_href: String,
    sections: Vec<PageSection>,
    /// The threads that are shown, by their section's id.
    discussions: HashMap<String, Discussion>,
    /// Where each link on the page leads, by its target as written.
    link_hrefs: HashMap<String, String>,
    style: Style,
    /// The page's path within the domain's pages.
    name: String,
    may_edit: bool,
    may_curate: bool,
    draft: &'a Draft,
}

/// Who wrote a message, and when.
pub(in crate::pages) struct Byline<'a> {
    pub(in crate::pages) author: &'a str,
    pub(in crate::pages) time: String,
}

impl<'a> ReflectionPage<'a> {
    pub(super) fn load(
        visit: &'a Visit,
        domain: &'a str,
        name: &str,
        draft: &'a Draft,
    ) -> Result<Self, Refusal> {
        let visitor = &visit.visitor;
        let memory = &visitor.memory;
        let threads = memory.reflection(Some(domain), name)?.threads;
        let sections = memory.reflection_sections(Some(domain), name)?;

        let discussions = discussion::by_section(threads, &sections, &visit.paging);

        let mut urls = Vec::new();
        for section in &sections {
            urls.extend(markdown::internal_urls(&section.content));
        }
        for thread in discussions
            .values()
            .flat_map(|discussion| &discussion.items)
        {
            for message in &thread.messages.items {
                urls.extend(markdown::internal_urls(&message.text));
            }
        }
        let mut style = Style::default();
        if memory.may(Action::Read, domain) {
            let (folder, _) = split_path(name);
            style.files = Some(Files::new(domain, &format!("{PAGES_FOLDER}/{folder}")));
        } else {
            style.names = Names::Hidden;
        }
        let href = html::page_href(domain, name);
        let mut page = Self {
            tokens: &visit.tokens,
            domain,
            form_href: visit.keeping_page(&href),
            href,
            sections,
            discussions,
            link_hrefs: link_hrefs(memory, domain, name, urls)?,
            style,
            name: name.to_owned(),
            may_curate: memory.may(Action::Curate, domain),
            may_edit: memory.may(Action::Use(Verb::Revise), domain),
            draft,
        };
        if !page.shows_names() {
            page.drop_revealing_quotes();
        }
        Ok(page)
    }

    /// Whether the page's own text gives it a first heading.
    fn has_title(&self) -> bool {
        self.sections.first().is_some_and(|first| {
            first.id.is_empty() && first.content.trim_start().starts_with("# ")
        })
    }

    fn shows_names(&self) -> bool {
        self.style.names == Names::Shown
    }

    fn render_markdown(&self, text: &str) -> String {
        markdown::render(text, &self.style, |url| self.link_hrefs.get(url).cloned())
    }

    fn heading(&self, section: &PageSection) -> String {
        match self.style.names {
            Names::Shown => section.heading.clone(),
            Names::Hidden => markdown::without_names(&section.heading),
        }
    }

    /// Drops the quotes that could name an engram, for a visitor who may not know those.
    ///
    /// A passage was selected where links showed their names. So it stays only if it also stands
    /// in its section as this visitor sees that.
    fn drop_revealing_quotes(&mut self) {
        let mut visible_texts = HashMap::new();
        for section in &self.sections {
            if section.id != NO_SECTION && self.discussions.contains_key(&section.id) {
                let html = self.render_markdown(&section.content);
                visible_texts.insert(&section.id, VisibleText::of(&html));
            }
        }
        for (section_id, discussion) in &mut self.discussions {
            let visible_text = visible_texts.get(section_id);
            for thread in &mut discussion.items {
                let is_visible =
                    |quote: &String| visible_text.is_some_and(|text| text.contains(quote));
                thread.quote = thread.quote.take().filter(is_visible);
            }
        }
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

    fn discussion_on(&self, section_id: &str) -> Option<&Discussion> {
        self.discussions.get(section_id)
    }
}

/// Splits a byline such as `human:ada, 2026-03-01T09:30:00Z`.
pub(in crate::pages) fn byline(message: &Message) -> Byline<'_> {
    let (actor, timestamp) = message
        .byline
        .rsplit_once(", ")
        .unwrap_or((&message.byline, ""));
    Byline {
        author: html::actor_name(actor),
        time: html::minute(timestamp),
    }
}

/// Returns where each of `urls` leads: to another page, or for a reader to an engram.
fn link_hrefs(
    memory: &Memory,
    domain: &str,
    page: &str,
    urls: Vec<String>,
) -> Result<HashMap<String, String>, Refusal> {
    let links = memory.reflection_links(Some(domain), page, &urls)?;
    let mut hrefs = HashMap::new();
    for (url, link) in urls.into_iter().zip(links) {
        let href = match link {
            Some(PageLink::Page(other_page)) => html::page_href(domain, &other_page),
            Some(PageLink::Engram(address)) => html::engram_href(&address),
            _ => continue,
        };
        hrefs.insert(url, href);
    }
    Ok(hrefs)
}
