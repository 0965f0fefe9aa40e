//! The start page, which searches the engrams.

use std::collections::HashSet;

use askama::Template;
use axum::{extract::Query, response::Response};
use engram_loop::{Action, Error, Found, Search};
use engram_model::text::{excerpt, fold};
use serde::Deserialize;

use super::visit::{Answer, Visit};
use crate::{
    fields::split_at_commas,
    html::{self, Tab},
    markdown::{Names, plain_text},
    refusal::Refusal,
};

const MAX_HITS: usize = 30;
const MAX_NOTICES: usize = 3;
const MAX_TITLE_LENGTH: usize = 60;
const MAX_PASSAGE_LENGTH: usize = 300;
/// A word is highlighted if this many of its first letters are those of a word in the query.
const STEM_LENGTH: usize = 5;
/// Shorter words of the query, such as "the", are not highlighted.
const MIN_STEM_BYTES: usize = 4;

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    form: &'a SearchForm,
    domains: Vec<&'a str>,
    /// A search that fails is explained under the form, so that the person can correct it.
    outcome: Result<Found, Error>,
    highlighter: Highlighter,
}

/// The fields of the search form. Those that take several values separate them with commas.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct SearchForm {
    #[serde(rename = "q")]
    query: String,
    domain: String,
    as_of: String,
    #[serde(rename = "type")]
    kind: String,
    status: String,
    tag: String,
    category: String,
}

pub(crate) async fn show(
    visit: Visit,
    Query(form): Query<SearchForm>,
) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| search_page(visit, &form);
    visit.respond(Tab::Search, handler).await
}

fn search_page(visit: &Visit, form: &SearchForm) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let domains = visit.domains_for(Action::Read);
    if domains.is_empty() {
        let has_lost_domains = memory.unavailable_domains().next().is_some();
        let tab = if has_lost_domains {
            Tab::Domains
        } else {
            Tab::Pages
        };
        return Ok(Answer::Redirect(tab.path().into()));
    }
    let outcome = form.to_search().and_then(|search| memory.search(&search));
    // A notice can say that vectors are missing, which the background embedder makes up for.
    if outcome
        .as_ref()
        .is_ok_and(|found| !found.notices.is_empty())
    {
        visit.app.host.wake_embedder();
    }
    let title = if form.query.is_empty() {
        "Search".to_owned()
    } else {
        excerpt(&form.query, MAX_TITLE_LENGTH)
    };
    let page = SearchPage {
        form,
        domains,
        outcome,
        highlighter: Highlighter::new(&form.query),
    };
    Answer::page(&title, &page)
}

impl SearchForm {
    fn is_filtered(&self) -> bool {
        let filters = [
            &self.domain,
            &self.as_of,
            &self.kind,
            &self.status,
            &self.tag,
            &self.category,
        ];
        filters.iter().any(|filter| !filter.is_empty())
    }

    fn is_limited_to(&self, domain: &str) -> bool {
        self.domain == domain
    }

    fn to_search(&self) -> Result<Search, Error> {
        let mut search = Search::new(&self.query);
        search.limit = MAX_HITS;
        search.types = split_at_commas(&self.kind);
        search.statuses = split_at_commas(&self.status);
        search.tags = split_at_commas(&self.tag);
        search.categories = split_at_commas(&self.category);
        if !self.domain.is_empty() {
            search.domains.push(self.domain.clone());
        }
        let as_of = self.as_of.trim();
        if !as_of.is_empty() {
            let date = as_of
                .parse()
                .map_err(|error| Error::Invalid(format!("As of: {error}")))?;
            search.as_of = Some(date);
        }
        Ok(search)
    }
}

/// Marks the words of a hit's passage that are like a word of the query.
struct Highlighter {
    query_stems: HashSet<String>,
}

struct Word {
    text: String,
    is_highlighted: bool,
}

impl Highlighter {
    fn new(query: &str) -> Self {
        let query_stems = query
            .split_whitespace()
            .map(stem)
            .filter(|stem| stem.len() >= MIN_STEM_BYTES)
            .collect();
        Self { query_stems }
    }

    /// Returns the first words of a passage, without its markup.
    fn words(&self, passage: &str) -> Vec<Word> {
        excerpt(&plain_text(passage, Names::Shown), MAX_PASSAGE_LENGTH)
            .split(' ')
            .map(|word| Word {
                text: word.to_owned(),
                is_highlighted: self.query_stems.contains(&stem(word)),
            })
            .collect()
    }
}

fn stem(word: &str) -> String {
    fold(word)
        .chars()
        .filter(|character| character.is_alphanumeric())
        .take(STEM_LENGTH)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_start_like_a_long_word_of_the_query_are_highlighted() {
        let mut words = Highlighter::new("the glazes").words("The Glazed pot");
        words.retain(|word| word.is_highlighted);
        let highlighted: Vec<_> = words.iter().map(|word| &word.text).collect();
        assert_eq!(highlighted, ["Glazed"]);
    }
}
