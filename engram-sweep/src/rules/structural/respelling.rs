//! The one title that a misspelled link can only have meant.

use engram_graph::Node;
use engram_model::text::{strip_accents, words};
use foldhash::HashMap;

use crate::context::Context;

pub(super) struct Titles {
    /// By the title's letters and digits alone.
    squashed: HashMap<String, Vec<Node>>,
    /// By the title with one long word cut down to its first letter, that word beside it.
    gapped: HashMap<String, Vec<(String, Node)>>,
}

impl Titles {
    pub(super) fn new(context: &Context<'_>) -> Self {
        let mut titles = Self {
            squashed: HashMap::default(),
            gapped: HashMap::default(),
        };
        for node in context
            .nodes()
            .filter(|&node| !context.summary(node).is_template())
        {
            let words = plain_words(&context.summary(node).title);
            titles
                .squashed
                .entry(squash(&words))
                .or_default()
                .push(node);
            for (key, word) in gaps(&words, 6) {
                titles
                    .gapped
                    .entry(key)
                    .or_default()
                    .push((word.to_owned(), node));
            }
        }
        titles
    }

    pub(super) fn meant_by(&self, target: &str) -> Option<Node> {
        let words = plain_words(target);
        let mut found = self
            .squashed
            .get(&squash(&words))
            .filter(|_| !words.is_empty())
            .cloned()
            .unwrap_or_default();
        for (key, typed) in gaps(&words, 5) {
            let is_slip = |word: &str| {
                word.len().abs_diff(typed.len()) <= 4 && strsim::osa_distance(word, typed) == 1
            };
            found.extend(
                self.gapped
                    .get(&key)
                    .into_iter()
                    .flatten()
                    .filter(|(word, _)| is_slip(word))
                    .map(|(_, node)| *node),
            );
        }
        found.sort_unstable();
        found.dedup();
        if let [only] = found[..] {
            Some(only)
        } else {
            None
        }
    }
}

/// `+` and `#` spell names such as C++ and C#, so they are no punctuation here.
fn plain_words(text: &str) -> Vec<String> {
    let text = strip_accents(&text.to_lowercase())
        .replace('+', " plus ")
        .replace('#', " sharp ");
    words(&text).take(32).map(str::to_owned).collect()
}

fn squash(words: &[String]) -> String {
    words.iter().fold(String::new(), |all, word| {
        let between_digits = all.ends_with(char::is_numeric) && word.starts_with(char::is_numeric);
        all + if between_digits { " " } else { "" } + word
    })
}

/// A slip in the first letter too often makes another word, as in `ingress` and `egress`.
fn gaps(words: &[String], least: usize) -> impl Iterator<Item = (String, &str)> {
    let is_long = move |word: &str| {
        (least..=64).contains(&word.chars().count())
            && word.chars().all(|c| c.is_alphabetic() && c < '\u{2E80}')
    };
    words
        .iter()
        .enumerate()
        .filter(move |(_, word)| is_long(word))
        .map(|(at, word)| {
            let first = word.chars().next().unwrap_or_default();
            (
                format!(
                    "{} {first}* {}",
                    words[..at].join(" "),
                    words[at + 1..].join(" ")
                ),
                word.as_str(),
            )
        })
}
