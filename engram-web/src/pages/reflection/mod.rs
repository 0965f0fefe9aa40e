//! Shows a reflection or the pact, and takes people's edits and comments.
//!
//! A reflection is a page that an agent writes for people from the engrams. The pact tells the
//! agent whom the pages are for and what they cover.

pub(crate) mod arrange;
mod discussion;
mod form;
mod page;

use askama::Template;
use axum::{extract::Path, response::Response};
use engram_loop::{Action, Checksum, Comment, plumbing::is_pact};
use form::{ChangeForm, Draft};
use page::ReflectionPage;
pub(super) use page::byline;

use super::visit::{Answer, Visit};
use crate::{
    html::{self, FormTokens, PACT, Page, Receipt, Tab},
    markdown::PLACEHOLDER,
    refusal::Refusal,
    visitor::Visitor,
};

#[derive(Template)]
#[template(path = "pact.html")]
struct PactPage<'a> {
    tokens: &'a FormTokens,
    domain: &'a str,
    saved_text: String,
    version: String,
    draft: &'a Draft,
}

pub(crate) async fn show(
    visit: Visit,
    Path((domain, name)): Path<(String, String)>,
) -> Result<Response, Refusal> {
    let mut form = ChangeForm::read(&visit.fields);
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
) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        let form = ChangeForm::read(&visit.fields);
        let saved = if form.is_edit() {
            save_edit(&visit.visitor, &domain, &name, &form)
        } else {
            save_comment(&visit.visitor, &domain, &name, &form)
        };
        match saved {
            Ok(()) if name == PACT => {
                Ok(visit.done(Receipt::new("The pact is saved."), Tab::Pages.path()))
            }
            Ok(()) => {
                let page = visit.keeping_page(&html::page_href(&domain, &name));
                let section = html::url_encoded(&form.section);
                let message = if form.is_edit() { "Saved." } else { "Sent." };
                Ok(visit.done(Receipt::new(message), format!("{page}#s-{section}")))
            }
            Err(refusal) => {
                let draft = Draft {
                    form,
                    refusal: Some(refusal),
                };
                render(visit, &domain, &name, &draft)
            }
        }
    };
    visit.respond(Tab::Pages, handler).await
}

fn render(visit: &Visit, domain: &str, name: &str, draft: &Draft) -> Result<Answer, Refusal> {
    let visitor = &visit.visitor;
    let page = if name == PACT {
        pact_page(visit, domain, draft)?
    } else {
        let domain = visitor.memory.require(Action::ReadPages, domain)?;
        if is_pact(name) {
            // The pact is served under one spelling alone, which takes the right to curate.
            return Ok(Answer::Redirect(html::page_href(domain, PACT)));
        }
        let body = ReflectionPage::load(visit, domain, name, draft)?;
        Page::new(name.trim_end_matches(".md"), &body)?
    };
    Ok(Answer::Page(page.refused_with(draft.refusal.as_ref())))
}

fn pact_page(visit: &Visit, domain: &str, draft: &Draft) -> Result<Page, Refusal> {
    let visitor = &visit.visitor;
    let domain = visitor.memory.require(Action::Curate, domain)?;
    let saved_text = visitor.memory.reflection(Some(domain), PACT)?.content;
    let body = PactPage {
        tokens: &visit.tokens,
        domain,
        version: draft.version_or(&Checksum::of(&saved_text)),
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
    // Someone who may not know the engrams has selected a placeholder where the text has a link.
    comment.quote = unless_blank(&form.quote.replace(PLACEHOLDER, "…"));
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
