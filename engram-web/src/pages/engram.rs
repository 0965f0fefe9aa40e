//! The page of one engram, with its history, its neighbours and its backlinks.

use std::f32::consts::TAU;

use askama::Template;
use axum::{extract::Path, response::Response};
use engram_loop::{Action, Address, Excerpt, Near, Pin, Problem, Reading, Relative, Value, Verb};
use engram_model::{Conflict, Engram, text::excerpt};

use super::{
    history::ChangeList,
    visit::{Answer, Visit},
};
use crate::{
    html::{self, FormTokens, Paged, Tab},
    markdown::{self, Files, Style},
    refusal::Refusal,
};

/// How many of the latest changes are listed.
const MAX_CHANGES: usize = 20;
/// The fields that the page shows in another place than among the properties.
const FIELDS_SHOWN_ELSEWHERE: [&str; 5] =
    ["title", "description", "tags", "status", "merge_conflicts"];
const MAX_PROPERTY_LENGTH: usize = 500;

/// The picture shows direct neighbours only, and as many as have room for their labels.
const NEIGHBOUR_DEPTH: usize = 1;
const MAX_NEIGHBOURS: usize = 8;
const MAX_LABEL_LENGTH: usize = 19;
/// The neighbours stand on an ellipse around the engram, in a picture of 320 by 240.
const ELLIPSE_RADIUS_X: f32 = 106.0;
const ELLIPSE_RADIUS_Y: f32 = 88.0;
/// The angle of the first neighbour, in radians clockwise from the top.
const FIRST_ANGLE: f32 = 0.45;
/// How far a label's baseline is from its dot, on the side away from the centre.
const LABEL_OFFSET_ABOVE: i32 = -12;
const LABEL_OFFSET_BELOW: i32 = 20;

#[derive(Template)]
#[template(path = "engram.html")]
struct EngramPage<'a> {
    tokens: &'a FormTokens,
    reading: &'a Reading,
    may_edit: bool,
    pin: Option<Pin>,
    conflict: Option<Conflict>,
    /// Each field of the frontmatter, with its value as HTML.
    properties: Vec<(&'a str, String)>,
    description: Option<&'a str>,
    body_html: String,
    problems: Paged<&'a Problem>,
    timeline: Paged<Relative>,
    backlinks: Paged<Relative>,
    dots: Vec<Dot>,
    changes: ChangeList<'a>,
}

/// A neighbour in the picture, whose origin is the engram itself.
struct Dot {
    neighbour: Near,
    label: String,
    x: i32,
    y: i32,
    label_y: i32,
}

pub(crate) async fn show(
    visit: Visit,
    Path((domain, permalink)): Path<(String, String)>,
) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| engram_page(visit, &domain, &permalink);
    visit.respond(Tab::Domains, handler).await
}

fn engram_page(visit: &Visit, domain: &str, permalink: &str) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let domain = memory.require(Action::Read, domain)?;
    let address = Address::new(domain, permalink).to_string();
    let reading = memory.read(&address, &[], &Excerpt::Whole)?;
    let engram = reading.parsed();
    let context = memory.context(&address, &[], NEIGHBOUR_DEPTH, MAX_NEIGHBOURS)?;
    let lineage = memory.lineage(&address, &[])?;
    let changes = memory.log(&[], Some(&address), MAX_CHANGES)?;
    let paging = &visit.paging;
    let page = EngramPage {
        tokens: &visit.tokens,
        reading: &reading,
        may_edit: memory.may(Action::Use(Verb::Edit), domain),
        pin: engram.summary().traits.pin,
        conflict: engram.conflicts().into_iter().next(),
        properties: properties_of(&reading, &engram),
        description: engram.summary().description.as_deref(),
        body_html: render_body(&reading, &engram),
        problems: paging.page_of("problems", reading.problems.iter().collect()),
        timeline: paging.page_of("timeline", lineage.timeline),
        backlinks: paging.page_of("backlinks", lineage.backlinks),
        dots: lay_out(context.related),
        changes: ChangeList::new(visit, domain, Some(&reading.address), changes),
    };
    Answer::page(&reading.title, &page)
}

/// Returns how the text of `engram` is shown, which lies in `folder` of `domain`.
pub(super) fn style_of(domain: &str, folder: &str, engram: &Engram) -> Style {
    Style {
        files: Some(Files::new(domain, folder)),
        marks_dead_links: true,
        has_comments: engram.summary().traits.dialect.has_obsidian_syntax(),
        ..Style::default()
    }
}

pub(super) fn render_body(reading: &Reading, engram: &Engram) -> String {
    let body = without_title_heading(engram.body(), &reading.title);
    let style = style_of(reading.address.domain(), engram.summary().folder(), engram);
    let destination = reading.destinations();
    markdown::render(body, &style, |url| destination(url).map(html::engram_href))
}

fn properties_of<'a>(reading: &Reading, engram: &'a Engram) -> Vec<(&'a str, String)> {
    let destination = reading.destinations();
    let mut properties = Vec::new();
    for field in engram.fields() {
        let text = excerpt(&as_phrase(&field.value), MAX_PROPERTY_LENGTH);
        if text.is_empty() || FIELDS_SHOWN_ELSEWHERE.contains(&field.key.as_str()) {
            continue;
        }
        // A value is no markdown, but it may hold links.
        let html = if text.contains("[[") || text.starts_with("http") {
            markdown::render(&text, &Style::default(), |url| {
                destination(url).map(html::engram_href)
            })
        } else {
            markdown::escaped(&text)
        };
        properties.push((field.key.as_str(), html));
    }
    properties
}

/// Returns a value on one line, without the brackets and quotes of YAML.
fn as_phrase(value: &Value) -> String {
    match value {
        Value::List(items) => Vec::from_iter(items.iter().map(as_phrase)).join(", "),
        Value::Map(entries) => Vec::from_iter(
            entries
                .iter()
                .map(|(key, value)| format!("{key} {}", as_phrase(value))),
        )
        .join(" "),
        scalar => scalar.as_str().unwrap_or_default().to_owned(),
    }
}

/// Drops a first heading that repeats the title, which the page shows already.
fn without_title_heading<'a>(body: &'a str, title: &str) -> &'a str {
    let body = body.trim_start();
    let first_line = body.lines().next().unwrap_or_default();
    match first_line.strip_prefix("# ") {
        Some(heading) if heading.trim() == title => &body[first_line.len()..],
        _ => body,
    }
}

/// Spreads the neighbours evenly around the engram.
fn lay_out(neighbours: Vec<Near>) -> Vec<Dot> {
    let step = TAU / neighbours.len().max(1) as f32;
    let mut dots = Vec::new();
    for (index, neighbour) in neighbours.into_iter().enumerate() {
        let angle = FIRST_ANGLE + step * index as f32;
        let x = (ELLIPSE_RADIUS_X * angle.sin()) as i32;
        let y = (-ELLIPSE_RADIUS_Y * angle.cos()) as i32;
        let label_offset = if y < 0 {
            LABEL_OFFSET_ABOVE
        } else {
            LABEL_OFFSET_BELOW
        };
        dots.push(Dot {
            label: excerpt(&neighbour.title, MAX_LABEL_LENGTH),
            neighbour,
            x,
            y,
            label_y: y + label_offset,
        });
    }
    dots
}
