use askama::Template;
use axum::{
    Extension,
    extract::{Query, State},
    response::Response,
};
use engram_loop::{Error, Found, Search};
use engram_model::text::{excerpt, fold};
use serde::Deserialize;

use super::{Answer, Shared, Who, href, page, respond};
use crate::{Right, visitor::Visitor};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Wish {
    q: String,
    domain: String,
    as_of: String,
    #[serde(rename = "type")]
    kind: String,
    status: String,
    tag: String,
    category: String,
}

#[derive(Template)]
#[template(path = "search.html")]
struct Results {
    wish: Wish,
    domains: Vec<String>,
    found: Result<Found, Error>,
}

impl Wish {
    fn is_filtered(&self) -> bool {
        [
            &self.domain,
            &self.as_of,
            &self.kind,
            &self.status,
            &self.tag,
            &self.category,
        ]
        .iter()
        .any(|own| !own.is_empty())
    }

    fn search(&self, visitor: &Visitor) -> Result<Found, Error> {
        let mut search = Search::new(&self.q);
        let list = |text: &String| {
            text.split(',')
                .map(str::trim)
                .filter(|own| !own.is_empty())
                .map(str::to_owned)
                .collect()
        };
        [
            search.types,
            search.statuses,
            search.tags,
            search.categories,
        ] = [&self.kind, &self.status, &self.tag, &self.category].map(list);
        search
            .domains
            .extend((!self.domain.is_empty()).then(|| self.domain.clone()));
        let as_of = (!self.as_of.trim().is_empty())
            .then(|| self.as_of.trim().parse())
            .transpose();
        (search.as_of, search.limit) = (
            as_of.map_err(|why| Error::Invalid(format!("As of: {why}")))?,
            30,
        );
        visitor.memory.search(&search)
    }

    /// A passage without its markup, word by word, each with whether it is like a word of the query.
    fn marked(&self, snippet: &str) -> Vec<(bool, String)> {
        let stem = |word: &str| {
            fold(word)
                .chars()
                .filter(|c| c.is_alphanumeric())
                .take(5)
                .collect::<String>()
        };
        let wanted: Vec<_> = self
            .q
            .split_whitespace()
            .map(stem)
            .filter(|own| own.len() > 3)
            .collect();
        let lines = snippet
            .lines()
            .map(|line| line.trim_start_matches(['-', '*', '#', '>', ' ']));
        let plain = lines.map(|line| {
            line.strip_prefix('[')
                .and_then(|own| own.split_once("] "))
                .map_or(line, |own| own.1)
        });
        let text = plain
            .filter(|line| !line.is_empty())
            .collect::<Vec<_>>()
            .join(" · ")
            .replace("[[", "")
            .replace("]]", "")
            .replace("**", "");
        excerpt(&text, 300)
            .split(' ')
            .map(|word| (wanted.contains(&stem(word)), word.to_owned()))
            .collect()
    }
}

pub(super) async fn show(
    State(app): Shared,
    Extension(visitor): Who,
    Query(wish): Query<Wish>,
) -> Response {
    respond(app, visitor, "/", move |app, visitor| {
        let domains = visitor.domains(Right::Read);
        if domains.is_empty() {
            return Ok(Answer::Go("/pages".into()));
        }
        let (found, title) = (
            wish.search(visitor),
            if wish.q.is_empty() {
                "Search".into()
            } else {
                excerpt(&wish.q, 60)
            },
        );
        found
            .iter()
            .filter(|found| !found.notices.is_empty())
            .for_each(|_| app.host.wake());
        page(
            title,
            &Results {
                found,
                wish,
                domains,
            },
        )
    })
    .await
}
