use askama::Template;
use axum::{
    Extension,
    extract::{Path, State},
    response::Response,
};
use engram_loop::{Address, Excerpt, Lineage, LogEntry, Near, Reading};
use engram_model::{Engram, text::excerpt};

use super::{Shared, Who, diff_lines, href, moment, page, respond};
use crate::{
    Right,
    markdown::{self, Links},
};

#[derive(Template)]
#[template(path = "engram.html")]
struct View {
    reading: Reading,
    description: Option<String>,
    body: String,
    lineage: Lineage,
    dots: Vec<Dot>,
    log: Vec<LogEntry>,
}

/// A neighbour in the picture, which is 320 by 240 around the engram.
struct Dot {
    near: Near,
    label: String,
    x: i32,
    y: i32,
}

fn dots(related: Vec<Near>) -> Vec<Dot> {
    let step = std::f32::consts::TAU / related.len().max(1) as f32;
    let dot = |(at, near): (usize, Near)| {
        let (sin, cos) = (0.45 + step * at as f32).sin_cos();
        Dot {
            label: excerpt(&near.title, 19),
            near,
            x: (106.0 * sin) as i32,
            y: (-88.0 * cos) as i32,
        }
    };
    related.into_iter().enumerate().map(dot).collect()
}

pub(super) async fn show(
    State(app): Shared,
    Extension(visitor): Who,
    Path((domain, permalink)): Path<(String, String)>,
) -> Response {
    respond(app, visitor, "/", move |_, visitor| {
        let (memory, id) = (
            &visitor.memory,
            Address::new(visitor.need(&domain, Right::Read)?, permalink).to_string(),
        );
        let reading = memory.read(&id, &[], &Excerpt::Whole)?;
        let engram = Engram::parse(&reading.path, reading.content.as_bytes());
        let resolve = |url: &str| {
            let target = url.split('#').next().unwrap_or_default().trim();
            let link = reading
                .links
                .iter()
                .find(|link| link.target == target || link.target == url)?;
            link.resolved.as_ref().map(href)
        };
        let body = engram.body().trim_start();
        let heading = body.lines().next().filter(|line| {
            line.strip_prefix("# ")
                .is_some_and(|own| own.trim() == reading.title)
        });
        let view = View {
            body: markdown::render(
                &body[heading.map_or(0, str::len)..],
                &Links {
                    resolve: &resolve,
                    hide: false,
                },
            ),
            description: engram.summary().description.clone(),
            lineage: memory.lineage(&id, &[])?,
            dots: dots(memory.context(&id, &[], 1, 8)?.related),
            log: memory.log(&[], Some(&id), 20)?,
            reading,
        };
        page(&view.reading.title, &view)
    })
    .await
}
