//! What to offer an agent that did not ask.
//!
//! A hit is offered on its absolute evidence, and not on its rank. The more passages there are, the
//! better the best of them fits by chance, so each bar rises with the *crowding*: the decimal
//! logarithm of the number of passages, counted from ten.

use engram_index::{Signals, Thresholds};
use engram_model::text::{excerpt, fold, words};

use super::{
    hits::Found,
    query::{Search, SearchMode},
    rank::Effort,
    search::{record_hits, search_with},
};
use crate::{Error, caller::Caller, view::View};

const MAX_OFFERED: usize = 3;
/// How much of a prompt is read.
const MAX_PROMPT_LENGTH: usize = 1500;
/// A prompt's hook has under a second, so it embeds only a few new notes first.
const EMBED_WORDS: usize = 1500;

/// With this many passages or fewer, the crowding is 0.
const UNCROWDED_PASSAGES: f32 = 10.0;
/// Above each of these crowdings, a hit by text alone needs one more of the prompt's words.
const SOMEWHAT_CROWDED: f32 = 1.0;
const VERY_CROWDED: f32 = 2.2;
/// One word in common is never evidence.
const MIN_WORDS: u32 = 2;
/// A passage with more of the prompt's words than this has many of them.
const FEW_WORDS: u32 = 4;

/// The share of the prompt that a passage must cover, if it has many of the prompt's words.
const COVERAGE_WITH_MANY_WORDS: Bar = Bar {
    base: 0.15,
    per_crowding: 0.08,
};
/// The share of the prompt that a passage must cover, if it has few of the prompt's words.
const COVERAGE_WITH_FEW_WORDS: Bar = Bar {
    base: 0.35,
    per_crowding: 0.1,
};
/// How much the crowding raises the closeness that a hit by meaning needs.
const CLOSENESS_PER_CROWDING: f32 = 0.06;
/// How much covering the whole prompt adds to a hit's closeness.
const COVERAGE_WEIGHT: f32 = 0.2;

/// A prompt made of these words alone steers a conversation and has no subject.
const SMALL_TALK: &str = "\
    a again ahead all alright and are awesome be better bye can carry cheers continue cool correct \
    could d did do does doing don done else exactly fine fix for get go going good got great hello \
    help hey hi hmm how i is it just keep let lgtm like ll look looks lot m make makes me more \
    morning much next nice no nope not now of oh ok okay on one perfect please proceed re retry \
    right s same see sense so sorry sound sounds stop sure t thank thanks that the then there this \
    thx to too try undo up very wait was we well what why with work worked works would yeah yep \
    yes you";

struct Bar {
    base: f32,
    per_crowding: f32,
}

pub(crate) fn recall(caller: &Caller, prompt: &str, mode: SearchMode) -> Result<Found, Error> {
    let mut search = Search::new(excerpt(prompt, MAX_PROMPT_LENGTH));
    if is_small_talk(&search.query) {
        return Ok(Found {
            mode: SearchMode::Text,
            hits: Vec::new(),
            notices: Vec::new(),
        });
    }
    search.mode = if caller.shared.models.is_closed_to_hooks {
        SearchMode::Text
    } else {
        mode
    };
    search_with(
        caller,
        &search,
        Effort::unasked(EMBED_WORDS),
        |view, ranking| {
            let crowding = crowding(view);
            let thresholds = ranking.thresholds;
            ranking
                .hits
                .retain(|hit| is_evident(&hit.signals, thresholds, crowding));
            ranking.hits.truncate(MAX_OFFERED);
            record_hits(caller, view, &search.query, ranking);
        },
    )
}

fn is_small_talk(prompt: &str) -> bool {
    words(&fold(prompt)).all(|word| SMALL_TALK.split(' ').any(|small| small == word))
}

fn crowding(view: &View) -> f32 {
    let members = view.members().iter();
    let passages: usize = members
        .map(|member| member.indexed.snapshot.passages())
        .sum();
    (passages as f32 / UNCROWDED_PASSAGES).max(1.0).log10()
}

fn is_evident(signals: &Signals, thresholds: Thresholds, crowding: f32) -> bool {
    let Some(cosine) = signals.cosine else {
        return is_evident_by_text(signals, crowding);
    };
    let mut evidence = thresholds.closeness(cosine);
    if signals.words >= MIN_WORDS {
        evidence += COVERAGE_WEIGHT * signals.coverage;
    }
    evidence >= thresholds.closeness(thresholds.relevant) + CLOSENESS_PER_CROWDING * crowding
}

fn is_evident_by_text(signals: &Signals, crowding: f32) -> bool {
    let has_many_words = signals.words > FEW_WORDS;
    let bar = if has_many_words {
        COVERAGE_WITH_MANY_WORDS
    } else {
        COVERAGE_WITH_FEW_WORDS
    };
    let is_very_crowded = crowding > VERY_CROWDED;
    let min_words = MIN_WORDS + u32::from(crowding > SOMEWHAT_CROWDED) + u32::from(is_very_crowded);
    // In a large domain, few words are evidence only if they stand together.
    let is_scattered = is_very_crowded && !has_many_words && signals.proximity <= 0.0;
    signals.words >= min_words
        && signals.coverage >= bar.base + bar.per_crowding * crowding
        && !is_scattered
}
