//! The page of one engram, with its history, its neighbours and its backlinks.

use std::f32::consts::TAU;

use askama::Template;
use axum::{extract::Path, response::Response};
use engram_loop::{Action, Address, Excerpt, LogEntry, Near, Problem, Reading, Relative};
use engram_model::text::excerpt;

use super::visit::{Answer, Visit};
use crate::{
    html::{self, Paged, Tab},
    markdown::{self, Names},
    refusal::Refusal,
};

/// How many of the latest changes are listed.
const MAX_CHANGES: usize = 20;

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
    reading: &'a Reading,
    description: Option<&'a str>,
    body_html: String,
    problems: Paged<&'a Problem>,
    timeline: Paged<Relative>,
    backlinks: Paged<Relative>,
    dots: Vec<Dot>,
    changes: Vec<LogEntry>,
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
    visit.respond(Tab::Search, handler).await
}

fn engram_page(visit: &Visit, domain: &str, permalink: &str) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let domain = memory.require(Action::Read, domain)?;
    let address = Address::new(domain, permalink).to_string();
    let reading = memory.read(&address, &[], &Excerpt::Whole)?;
    let engram = reading.parsed();
    let context = memory.context(&address, &[], NEIGHBOUR_DEPTH, MAX_NEIGHBOURS)?;
    let lineage = memory.lineage(&address, &[])?;
    let paging = &visit.paging;
    let page = EngramPage {
        reading: &reading,
        description: engram.summary().description.as_deref(),
        body_html: render_body(&reading, engram.body()),
        problems: paging.page_of("problems", reading.problems.iter().collect()),
        timeline: paging.page_of("timeline", lineage.timeline),
        backlinks: paging.page_of("backlinks", lineage.backlinks),
        dots: lay_out(context.related),
        changes: memory.log(&[], Some(&address), MAX_CHANGES)?,
    };
    Answer::page(&reading.title, &page)
}

fn render_body(reading: &Reading, body: &str) -> String {
    let body = without_title_heading(body, &reading.title);
    let destination = reading.destinations();
    markdown::render(body, Names::Shown, |url| {
        destination(url).map(html::engram_href)
    })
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
