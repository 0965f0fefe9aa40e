use std::{cell::RefCell, collections::HashMap};

use askama::Template;
use axum::{
    Extension, Form,
    extract::{Path, Query, State},
    http::StatusCode,
    response::Response,
};
use engram_loop::{Checksum, Comment, Message, PageInfo, PageSection, Thread};
use serde::Deserialize;

use super::{Answer, Shared, Who, encoded, href, moment, page, respond};
use crate::{
    Right,
    error::Refusal,
    markdown::{self, Links},
    visitor::Visitor,
};

const PACT: &str = "PACT.md";

#[derive(Template)]
#[template(path = "pages.html")]
struct List {
    /// Each with its pages, and whether the visitor curates it.
    domains: Vec<(String, Vec<PageInfo>, bool)>,
    has_rights: bool,
}

#[derive(Template)]
#[template(path = "reflection.html")]
struct View<'a> {
    visitor: &'a Visitor,
    domain: &'a str,
    path: String,
    sections: Vec<PageSection>,
    threads: Vec<Thread>,
    /// By a link's target.
    hrefs: HashMap<String, String>,
    draft: &'a Change,
    problem: String,
}

#[derive(Template)]
#[template(path = "pact.html")]
struct Pact<'a> {
    csrf: &'a str,
    domain: &'a str,
    now: String,
    version: Checksum,
    draft: &'a Change,
    problem: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Change {
    /// `edit`, `comment` or `resolve`.
    action: String,
    section: String,
    version: String,
    thread: String,
    quote: String,
    text: Option<String>,
}

fn page_href(domain: &str, page: &str) -> String {
    format!("/pages/{}/{}", encoded(domain), encoded(page))
}

impl View<'_> {
    fn reads(&self) -> bool {
        self.visitor.has(self.domain, Right::Read)
    }

    fn html(&self, text: &str) -> String {
        markdown::render(
            text,
            &Links {
                resolve: &|url| self.hrefs.get(url).cloned(),
                hide: !self.reads(),
            },
        )
    }

    /// A passage was selected where links had their names, so someone who may not know those sees it only if it has none.
    fn quote<'t>(&self, thread: &'t Thread) -> Option<&'t str> {
        let is_harmless = |quote: &&str| {
            self.sections.iter().any(|own| {
                own.id == thread.section && markdown::shows(&self.html(&own.content), quote)
            })
        };
        thread
            .quote
            .as_deref()
            .filter(|quote| self.reads() || is_harmless(quote))
    }

    fn plain(&self, text: &str) -> String {
        if self.reads() {
            text.to_owned()
        } else {
            markdown::without_names(text)
        }
    }

    fn is_editing(&self, section: &PageSection) -> bool {
        self.draft.action == "edit" && self.draft.section == section.id && self.may_edit()
    }

    fn may_edit(&self) -> bool {
        self.visitor.has(self.domain, Right::Write)
    }

    /// Text that was refused, and that no editor on the page holds.
    fn stray_text(&self) -> Option<&str> {
        self.draft.text.as_deref().filter(|_| {
            !self
                .sections
                .iter()
                .any(|section| !section.id.is_empty() && self.is_editing(section))
        })
    }

    /// With no id, the threads whose section is gone.
    fn threads_on(&self, id: &str) -> Vec<&Thread> {
        let is_gone = |thread: &Thread| {
            self.sections
                .iter()
                .all(|section| section.id != thread.section)
        };
        self.threads
            .iter()
            .filter(|thread| {
                if id.is_empty() {
                    is_gone(thread)
                } else {
                    thread.section == id
                }
            })
            .collect()
    }

    fn byline(&self, message: &Message) -> (String, String) {
        let (who, when) = message
            .byline
            .rsplit_once(", ")
            .unwrap_or((&message.byline, ""));
        (
            who.trim_start_matches("human:")
                .trim_start_matches("process:")
                .to_owned(),
            moment(when),
        )
    }
}

pub(super) async fn list(State(app): Shared, Extension(visitor): Who) -> Response {
    respond(app, visitor, "/pages", |_, visitor| {
        let describe = |name: String| {
            let pages = visitor
                .pages(&name)
                .ok()?
                .reflection_pages(Some(&name))
                .ok()?;
            Some((name.clone(), pages, visitor.has(&name, Right::Curate)))
        };
        let domains = visitor
            .domains(Right::Comment)
            .into_iter()
            .filter_map(describe)
            .collect();
        page(
            "Pages",
            &List {
                domains,
                has_rights: !visitor.rights.is_empty() || visitor.account.is_none(),
            },
        )
    })
    .await
}

/// Where the links in `texts` lead: to another page, or for a reader to an engram.
fn hrefs<'t>(
    visitor: &Visitor,
    domain: &str,
    page: &str,
    texts: impl Iterator<Item = &'t str>,
) -> Result<HashMap<String, String>, Refusal> {
    let urls = RefCell::new(Vec::new());
    let note = |url: &str| {
        urls.borrow_mut().push(url.to_owned());
        None
    };
    texts.for_each(|text| {
        _ = markdown::render(
            text,
            &Links {
                resolve: &note,
                hide: false,
            },
        )
    });
    let urls = urls.into_inner();
    let names: Vec<_> = urls
        .iter()
        .map(|url| {
            url.split('#')
                .next()
                .unwrap_or_default()
                .trim_start_matches("../")
                .trim_start_matches("./")
                .to_owned()
        })
        .collect();
    let engrams = if visitor.has(domain, Right::Read) && !urls.is_empty() {
        visitor.memory.locate(domain, &names)?
    } else {
        Vec::new()
    };
    let (pages, folder) = (
        visitor.pages(domain)?.reflection_pages(Some(domain))?,
        &page[..page.rfind('/').map_or(0, |at| at + 1)],
    );
    let lead = |(at, url): (usize, String)| {
        let sibling = pages
            .iter()
            .find(|own| own.page == names[at] || own.page.strip_prefix(folder) == Some(&names[at]));
        Some((
            url,
            sibling
                .map(|own| page_href(domain, &own.page))
                .or_else(|| engrams.get(at)?.as_ref().map(href))?,
        ))
    };
    Ok(urls.into_iter().enumerate().filter_map(lead).collect())
}

fn view(
    visitor: &Visitor,
    domain: &str,
    name: &str,
    draft: &Change,
    refusal: Option<Refusal>,
) -> Result<Answer, Refusal> {
    let Refusal(status, problem) = refusal.unwrap_or(Refusal(StatusCode::OK, String::new()));
    let domain = visitor.need(
        domain,
        if name == PACT {
            Right::Curate
        } else {
            Right::Comment
        },
    )?;
    if name != PACT && engram_loop::plumbing::is_pact(name) {
        return Ok(Answer::Go(page_href(domain, PACT)));
    }
    let memory = visitor.pages(domain)?;
    let whole = memory.reflection(Some(domain), name)?;
    if name == PACT {
        let pact = Pact {
            csrf: &visitor.proof,
            domain,
            version: Checksum::of(&whole.content),
            now: whole.content,
            draft,
            problem,
        };
        return Ok(Answer::Page(status, "Pact".into(), pact.render()?));
    }
    let sections = memory.reflection_sections(Some(domain), name)?;
    let texts = sections.iter().map(|own| &*own.content).chain(
        whole
            .threads
            .iter()
            .flat_map(|own| &own.messages)
            .map(|own| &*own.text),
    );
    let hrefs = hrefs(visitor, domain, name, texts)?;
    let view = View {
        hrefs,
        visitor,
        domain,
        path: page_href(domain, name),
        sections,
        threads: whole.threads,
        draft,
        problem,
    };
    Ok(Answer::Page(
        status,
        name.trim_end_matches(".md").into(),
        view.render()?,
    ))
}

pub(super) async fn show(
    State(app): Shared,
    Extension(visitor): Who,
    Path((domain, name)): Path<(String, String)>,
    Query(draft): Query<Change>,
) -> Response {
    respond(app, visitor, "/pages", move |_, visitor| {
        view(
            visitor,
            &domain,
            &name,
            &Change {
                text: None,
                ..draft
            },
            None,
        )
    })
    .await
}

fn apply(visitor: &Visitor, domain: &str, name: &str, change: &Change) -> Result<(), Refusal> {
    let (text, given) = (change.text.clone().unwrap_or_default(), |text: &String| {
        Some(text.trim().to_owned()).filter(|own| !own.is_empty())
    });
    if change.action == "edit" {
        visitor.need(
            domain,
            if name == PACT {
                Right::Curate
            } else {
                Right::Write
            },
        )?;
        let mut writer = visitor.memory.writer();
        writer.expect = Some(
            Checksum::parse(&change.version)
                .ok_or_else(|| Refusal::invalid("the form names no version; save it again"))?,
        );
        if name == PACT {
            writer.revise_pact(Some(domain), &text)
        } else {
            writer.revise_reflection(Some(domain), name, &change.section, &text)
        }?;
        return Ok(());
    }
    let mut comment = Comment::default();
    (comment.page, comment.section, comment.text) = (name.to_owned(), change.section.clone(), text);
    (comment.thread, comment.quote, comment.resolve) = (
        given(&change.thread),
        given(&change.quote),
        change.action == "resolve",
    );
    visitor
        .pages(domain)?
        .writer()
        .comment(Some(domain), &comment)?;
    Ok(())
}

/// Whatever goes wrong, the page comes back with the person's text in it.
pub(super) async fn change(
    State(app): Shared,
    Extension(visitor): Who,
    Path((domain, name)): Path<(String, String)>,
    Form(change): Form<Change>,
) -> Response {
    respond(app, visitor, "/pages", move |_, visitor| {
        match apply(visitor, &domain, &name, &change) {
            Ok(()) if name == PACT => Ok(Answer::Go("/pages".into())),
            Ok(()) => Ok(Answer::Go(format!(
                "{}#s-{}",
                page_href(&domain, &name),
                encoded(&change.section)
            ))),
            Err(refusal) => view(visitor, &domain, &name, &change, Some(refusal)).map_err(
                |Refusal(status, why)| {
                    Refusal(
                        status,
                        format!(
                            "{why}. Your text was: {}",
                            change.text.as_deref().unwrap_or_default()
                        ),
                    )
                },
            ),
        }
    })
    .await
}
