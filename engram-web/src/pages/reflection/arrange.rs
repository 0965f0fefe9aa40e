//! The page on which a curator adds, renames, moves and removes pages and their sections.

use askama::Template;
use axum::{extract::Path, response::Response};
use engram_loop::{Action, Checksum, PageInfo, PageSection, Rearrangement, SectionDraft, Written};
use engram_model::text::slug;

use crate::{
    html::{self, Tab},
    pages::visit::{Answer, Visit},
    refusal::Refusal,
};

#[derive(Template)]
#[template(path = "arrange.html")]
struct ArrangePage<'a> {
    visit: &'a Visit,
    domain: &'a str,
    /// The page that is arranged. With none, a new one is written.
    page: Option<&'a PageInfo>,
    version: String,
    sections: Vec<PageSection>,
    other_pages: Vec<&'a PageInfo>,
    problem: Option<&'a Refusal>,
}

impl ArrangePage<'_> {
    /// Returns what was entered into a field of the form for this section, or else `default`.
    fn entered<'a>(&'a self, section_id: &str, field: &str, default: &'a str) -> &'a str {
        let is_sent = self.visit.fields.sent("section") == Some(section_id);
        if is_sent {
            self.visit.entered(field, default)
        } else {
            default
        }
    }
}

pub(crate) async fn show(visit: Visit, Path(domain): Path<String>) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let domain = visit.visitor.memory.require(Action::Curate, &domain)?;
        arrange_page(visit, domain, None)
    };
    visit.respond(Tab::Pages, handler).await
}

pub(crate) async fn act(visit: Visit, Path(domain): Path<String>) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let domain = visit.visitor.memory.require(Action::Curate, &domain)?;
        let outcome = match visit.fields.get("action") {
            "add" => add_section(visit, domain),
            "move" | "remove" => rearrange(visit, domain),
            _ => Err(Refusal::unknown_action()),
        };
        match outcome {
            Ok((written, path)) => {
                Ok(visit.changed("The pages are changed.", domain, written, path))
            }
            Err(refusal) => arrange_page(visit, domain, Some(&refusal)),
        }
    };
    visit.respond(Tab::Pages, handler).await
}

fn arrange_page(visit: &Visit, domain: &str, problem: Option<&Refusal>) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let pages = memory.reflection_pages(Some(domain))?;
    let name = visit.fields.get("name");
    let mut body = ArrangePage {
        visit,
        domain,
        page: pages.iter().find(|page| page.page == name),
        version: String::new(),
        sections: Vec::new(),
        other_pages: pages.iter().filter(|page| page.page != name).collect(),
        problem,
    };
    if !name.is_empty() {
        body.version = Checksum::of(memory.reflection(Some(domain), name)?.content).to_string();
        body.sections = memory.reflection_sections(Some(domain), name)?;
        body.sections.retain(|section| !section.id.is_empty());
    }
    Answer::form(
        if name.is_empty() {
            "New page"
        } else {
            "Arrange a page"
        },
        &body,
        problem,
    )
}

/// Adds a section to the page that the form names, or to a new one. Returns where to go next.
fn add_section(visit: &Visit, domain: &str) -> Result<(Written, String), Refusal> {
    let memory = &visit.visitor.memory;
    let fields = &visit.fields;
    let name = fields
        .filled("name")
        .unwrap_or_else(|| format!("{}.md", slug(fields.get("title"))));
    let mut draft = SectionDraft::default();
    draft.page.clone_from(&name);
    draft.page_title = fields.filled("title");
    draft.must_be_new = true;
    draft.section = fields.get("heading").trim().to_owned();
    draft.content = fields.get("text").to_owned();
    draft.sources = sources_in(fields.get("sources"));
    let written = memory.writer().write_reflection(Some(domain), &draft)?;
    Ok((written, html::page_href(domain, &name)))
}

/// Reads a list of engrams that has one on each line, or each as a link.
fn sources_in(text: &str) -> Vec<String> {
    let names = text.lines().flat_map(|line| line.split("]]"));
    let names = names.map(|name| name.trim_start_matches([',', ' ', '[']).trim());
    names
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Moves or removes the section that the form names, or else the page. Returns where to go next.
fn rearrange(visit: &Visit, domain: &str) -> Result<(Written, String), Refusal> {
    let fields = &visit.fields;
    let mut wanted = Rearrangement::default();
    wanted.page = fields.get("name").to_owned();
    wanted.section = fields.filled("section");
    wanted.remove = fields.get("action") == "remove";
    if !wanted.remove {
        wanted.title = fields
            .filled("new_title")
            .filter(|title| title != fields.get("old_title"));
        wanted.to = fields.filled("to").filter(|to| *to != wanted.page);
        wanted.before = fields.filled("before");
    }
    if wanted.is_empty() {
        return Err(Refusal::invalid(
            "nothing was changed; give a new title or choose a place",
        ));
    }
    let mut writer = visit.visitor.memory.writer();
    writer.expect = Some(fields.version()?);
    let written = writer.rearrange_reflection(Some(domain), &wanted)?;
    let pages = visit.visitor.memory.reflection_pages(Some(domain))?;
    let path = if pages.iter().any(|page| page.page == wanted.page) {
        format!(
            "/arrange/{}?name={}",
            html::url_encoded(domain),
            html::url_encoded(&wanted.page)
        )
    } else {
        Tab::Pages.path().to_owned()
    };
    Ok((written, path))
}
