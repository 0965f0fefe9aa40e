//! Shows a reflection or the pact, and takes people's edits and comments.
//!
//! A reflection is a page that an agent writes for people from the engrams. The pact tells the
//! agent whom the pages are for and what they cover.

mod discussion;
mod form;
mod page;

use askama::Template;
use axum::{
    Form,
    extract::{Path, Query},
    response::Response,
};
use engram_loop::{Action, Checksum, Comment, plumbing::is_pact};
use form::{ChangeForm, Draft};
use page::ReflectionPage;

use super::visit::{Answer, Visit};
use crate::{
    html::{self, PACT, Page, Tab},
    refusal::Refusal,
    visitor::Visitor,
};

#[derive(Template)]
#[template(path = "pact.html")]
struct PactPage<'a> {
    csrf_token: &'a str,
    domain: &'a str,
    saved_text: String,
    version: Checksum,
    draft: &'a Draft,
}

pub(crate) async fn show(
    visit: Visit,
    Path((domain, name)): Path<(String, String)>,
    Query(mut form): Query<ChangeForm>,
) -> Result<Response, Refusal> {
    // A link may open an editor, but must not put words into it.
    form.text = None;
    let draft = Draft {
        form,
        refusal: None,
    };
    let handler = move |visit: &Visit| render(visit, &domain, &name, &draft);
    visit.respond(Tab::Pages, handler).await
}

/// Saves an edit or a comment. Whatever goes wrong, the answer holds the person's text.
pub(crate) async fn change(
    visit: Visit,
    Path((domain, name)): Path<(String, String)>,
    Form(form): Form<ChangeForm>,
) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let saved = if form.is_edit() {
            save_edit(&visit.visitor, &domain, &name, &form)
        } else {
            save_comment(&visit.visitor, &domain, &name, &form)
        };
        match saved {
            Ok(()) if name == PACT => Ok(Answer::Redirect(Tab::Pages.path().into())),
            Ok(()) => {
                let page = visit.keeping_page(&html::page_href(&domain, &name));
                let section = html::url_encoded(&form.section);
                Ok(Answer::Redirect(format!("{page}#s-{section}")))
            }
            Err(refusal) => {
                let draft = Draft {
                    form,
                    refusal: Some(refusal),
                };
                render_unsaved(visit, &domain, &name, &draft)
            }
        }
    };
    visit.respond(Tab::Pages, handler).await
}

fn render(visit: &Visit, domain: &str, name: &str, draft: &Draft) -> Result<Answer, Refusal> {
    let visitor = &visit.visitor;
    let mut page = if name == PACT {
        pact_page(visitor, domain, draft)?
    } else {
        let domain = visitor.memory.require(Action::ReadPages, domain)?;
        if is_pact(name) {
            // The pact is served under one spelling alone, which takes the right to curate.
            return Ok(Answer::Redirect(html::page_href(domain, PACT)));
        }
        let body = ReflectionPage::load(visit, domain, name, draft)?;
        Page::new(name.trim_end_matches(".md"), &body)?
    };
    if let Some(refusal) = &draft.refusal {
        page.status = refusal.status;
    }
    Ok(Answer::Page(page))
}

/// Renders the page with the text that was not saved. If even that fails, as when the page is
/// gone, the text goes into the error message.
fn render_unsaved(
    visit: &Visit,
    domain: &str,
    name: &str,
    draft: &Draft,
) -> Result<Answer, Refusal> {
    render(visit, domain, name, draft).map_err(|refusal| {
        let message = format!("{}. Your text was: {}", refusal.message, draft.text_or(""));
        Refusal::new(refusal.status, message)
    })
}

fn pact_page(visitor: &Visitor, domain: &str, draft: &Draft) -> Result<Page, Refusal> {
    let domain = visitor.memory.require(Action::Curate, domain)?;
    let saved_text = visitor.memory.reflection(Some(domain), PACT)?.content;
    let body = PactPage {
        csrf_token: &visitor.secret,
        domain,
        version: Checksum::of(&saved_text),
        saved_text,
        draft,
    };
    Page::new("Pact", &body)
}

fn save_edit(
    visitor: &Visitor,
    domain: &str,
    name: &str,
    form: &ChangeForm,
) -> Result<(), Refusal> {
    let Some(version) = Checksum::parse(&form.version) else {
        return Err(Refusal::invalid("the form names no version; save it again"));
    };
    let text = form.text.as_deref().unwrap_or_default();
    let mut writer = visitor.memory.writer();
    writer.expect = Some(version);
    if name == PACT {
        writer.revise_pact(Some(domain), text)?;
    } else {
        writer.revise_reflection(Some(domain), name, &form.section, text)?;
    }
    Ok(())
}

fn save_comment(
    visitor: &Visitor,
    domain: &str,
    name: &str,
    form: &ChangeForm,
) -> Result<(), Refusal> {
    let mut comment = Comment::default();
    comment.page = name.to_owned();
    comment.section = form.section.clone();
    comment.text = form.text.clone().unwrap_or_default();
    comment.thread = unless_blank(&form.thread);
    comment.quote = unless_blank(&form.quote);
    comment.resolve = form.action == "resolve";
    visitor.memory.writer().comment(Some(domain), &comment)?;
    Ok(())
}

fn unless_blank(field: &str) -> Option<String> {
    match field.trim() {
        "" => None,
        text => Some(text.to_owned()),
    }
}
