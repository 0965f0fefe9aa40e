//! What to offer an agent that did not ask: for a prompt, or for a command that has failed.

mod conversation;
mod gate;
mod prompt;

use std::{cell::RefCell, sync::Mutex};

pub use conversation::Conversation;
use engram_index::Ranked;
use engram_model::text::split_lines;
pub use gate::INPUTS;
use gate::{Candidates, probability};
pub use prompt::{failure_in, is_small_talk, request_in};

use super::{
    hits::Found,
    query::{Search, SearchMode},
    rank::{Effort, Ranking},
    search::{record_hits, search_with},
};
use crate::{Error, caller::Caller, sync::lock, view::View};

/// How many of the best hits are judged, and compared with each other.
const CANDIDATES: usize = 10;
const MAX_OFFERED: usize = 3;
/// A prompt's hook has under a second, so it embeds only a few new notes first.
const EMBED_WORDS: usize = 1500;
/// How likely to be of use the best hit must be, and then each further one.
const BARS: [f32; 2] = [0.42, 0.45];
/// The same for a question to notes that are not about code. No file or failure will bring such a
/// note later, so a miss costs more.
const BARS_FOR_QUESTION: [f32; 2] = [0.15, 0.08];
/// The same for a failed command. Most failures are an agent's own slips, which no note describes.
const BARS_FOR_FAILURE: [f32; 2] = [0.6, 0.8];
/// A note that describes a failure has at least this many of its words.
const MIN_WORDS_OF_FAILURE: u32 = 3;
/// A passage that is longer than this is offered from its matching line on.
const MAX_WHOLE_PASSAGE_BYTES: usize = 400;

/// What notes are recalled for.
#[derive(Clone, Copy, Debug)]
pub enum Cue<'a> {
    /// The user has sent this prompt.
    Prompt(&'a str),
    /// A command has failed with this output.
    Failure(&'a str),
}

/// What was recalled.
#[derive(Debug)]
pub struct Recalled {
    /// The engrams to offer.
    pub found: Found,
    /// The path of each hit that was judged, with the inputs of the judgment.
    pub judged: Vec<(String, [f32; INPUTS])>,
}

pub(crate) fn recall(
    caller: &Caller,
    cue: Cue<'_>,
    mode: SearchMode,
    conversation: &mut Conversation,
) -> Result<Recalled, Error> {
    let mut search = Search::new(match cue {
        Cue::Prompt(prompt) => request_in(prompt),
        Cue::Failure(output) => failure_in(output),
    });
    if is_small_talk(&search.query) {
        let found = Found {
            mode: SearchMode::Text,
            hits: Vec::new(),
            notices: Vec::new(),
        };
        return Ok(Recalled {
            found,
            judged: Vec::new(),
        });
    }
    search.limit = CANDIDATES;
    search.mode = mode;
    if caller.shared.models.is_closed_to_hooks {
        search.mode = SearchMode::Text;
    }

    let conversation = Mutex::new(conversation);
    let lean = |vector: &mut [f32]| {
        if matches!(cue, Cue::Prompt(_)) {
            lock(&conversation).take_in(caller.shared.models.id(), &search.query, vector);
        }
    };
    let judged = RefCell::default();
    let sift = |view: &View, ranking: &mut Ranking| {
        judged.replace(keep_likely(view, &search.query, cue, ranking));
        ranking.hits.iter_mut().for_each(start_at_matching_line);
        record_hits(caller, view, &search.query, ranking);
    };
    let found = search_with(caller, &search, Effort::unasked(EMBED_WORDS), &lean, sift)?;
    Ok(Recalled {
        found,
        judged: judged.into_inner(),
    })
}

/// Keeps the hits that are likely to be of use, the likeliest first. Returns what all were judged by.
fn keep_likely(
    view: &View,
    query: &str,
    cue: Cue<'_>,
    ranking: &mut Ranking,
) -> Vec<(String, [f32; INPUTS])> {
    let hits = std::mem::take(&mut ranking.hits);
    let members = view.members().iter();
    let candidates = Candidates {
        query,
        hits: &hits,
        thresholds: ranking.thresholds,
        passages: members
            .map(|member| member.indexed.snapshot.passages())
            .sum(),
    };
    let mut judged = Vec::new();
    let mut likely = Vec::new();
    for hit in &hits {
        let inputs = candidates.inputs(hit);
        likely.push((probability(hit, &inputs), hit));
        judged.push((hit.summary.path.clone(), inputs));
    }
    likely.sort_by(|(first, _), (second, _)| second.total_cmp(first));
    let ([first_bar, further_bar], min_words) = match cue {
        Cue::Failure(_) => (BARS_FOR_FAILURE, MIN_WORDS_OF_FAILURE),
        Cue::Prompt(_) if candidates.is_question_beyond_code() => (BARS_FOR_QUESTION, 0),
        Cue::Prompt(_) => (BARS, 0),
    };
    likely.retain(|(_, hit)| hit.signals.words >= min_words);
    let bars = std::iter::once(first_bar).chain(std::iter::repeat(further_bar));
    let offered = likely
        .into_iter()
        .zip(bars)
        .take_while(|((probability, _), bar)| probability >= bar);
    ranking
        .hits
        .extend(offered.take(MAX_OFFERED).map(|((_, hit), _)| hit.clone()));
    judged
}

fn start_at_matching_line(hit: &mut Ranked) {
    if hit.passage.len() > MAX_WHOLE_PASSAGE_BYTES {
        hit.passage = split_lines(&hit.passage)
            .skip(hit.line - hit.first_line)
            .collect();
    }
}
