use askama::Template;
use axum::{Extension, Form, extract::State, response::Response};
use engram_loop::{Class, Evolve, Evolved, Loop, LoopStatus};
use serde::Deserialize;

use super::{Answer, Shared, Who, href, moment, page, respond};
use crate::{Right, error::Refusal, runs::right_to_run, server::lock};

#[derive(Template)]
#[template(path = "maintenance.html")]
struct View<'a> {
    domains: Vec<Domain>,
    csrf: &'a str,
}

struct Domain {
    name: String,
    sweep: Evolved,
    /// Each with whether the visitor may run it, and so see what it did.
    loops: Vec<(Loop, LoopStatus, bool)>,
    troubles: Vec<(&'static str, String)>,
    may_write: bool,
}

fn of(domain: &str) -> Evolve {
    let mut evolve = Evolve::default();
    evolve.domains = vec![domain.to_owned()];
    evolve
}

pub(super) async fn show(State(app): Shared, Extension(visitor): Who) -> Response {
    respond(app, visitor, "/maintenance", |app, visitor| {
        let describe = |name: String| {
            let (mut evolve, may_write) = (of(&name), visitor.has(&name, Right::Write));
            evolve.limit = Some(50);
            let status = |kind| {
                Some((
                    kind,
                    visitor
                        .memory
                        .heartbeat(kind, Some(&name))
                        .ok()?
                        .status()
                        .ok()?,
                    visitor.has(&name, right_to_run(kind)),
                ))
            };
            let loops = [Loop::Evolve, Loop::Reflect, Loop::Learn]
                .into_iter()
                .filter_map(status)
                .collect();
            let troubles = lock(&app.troubles)
                .clone()
                .into_iter()
                .filter(|((domain, _), _)| may_write && *domain == name);
            let troubles = troubles.map(|((_, kind), why)| (kind, why)).collect();
            Ok(Domain {
                sweep: visitor.memory.evolve(&evolve)?,
                loops,
                troubles,
                may_write,
                name,
            })
        };
        let domains = visitor
            .domains(Right::Read)
            .into_iter()
            .map(describe)
            .collect::<Result<_, Refusal>>()?;
        page(
            "Maintenance",
            &View {
                domains,
                csrf: &visitor.proof,
            },
        )
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct Fix {
    domain: String,
}

pub(super) async fn fix(
    State(app): Shared,
    Extension(visitor): Who,
    Form(fix): Form<Fix>,
) -> Response {
    respond(app, visitor, "/maintenance", move |_, visitor| {
        visitor
            .memory
            .writer()
            .fix(&of(visitor.need(&fix.domain, Right::Write)?))?;
        Ok(Answer::Go("/maintenance".into()))
    })
    .await
}
