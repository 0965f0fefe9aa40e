//! What to offer an agent that did not ask.

use engram_index::{Signals, Thresholds};
use engram_model::text::{excerpt, fold, words};

use super::{Effort, Found, Mode, Search};
use crate::{Error, Memory, models::Fetch};

/// A prompt made of these alone steers a conversation and has no subject.
const SMALL_TALK: &str = "a again ahead all alright and awesome be better bye can carry cheers continue cool correct could d did do \
    does doing don done else exactly fine fix for get go going good got great hello hey hi hmm how i is it just keep let lgtm like \
    ll look looks lot m make makes me more morning much next nice no nope not now of oh ok okay on one perfect please proceed re \
    retry right s same see sense so sorry sound sounds stop sure t thank thanks that the then there this thx to too try undo up \
    very wait was we well what why with work worked works would yeah yep yes you are help";

impl Memory {
    /// At most three current engrams that clearly bear on `prompt`, or none. The gate is on absolute
    /// evidence, not on rank. It never downloads, and sends the prompt to a remote embedder only
    /// after the user's opt-in.
    pub fn recall(&self, prompt: &str, mode: Mode) -> Result<Found, Error> {
        let mut search = Search::new(excerpt(prompt, 1500));
        if words(&fold(&search.query)).all(|word| SMALL_TALK.split(' ').any(|small| small == word)) {
            return Ok(Found { mode: Mode::Text, hits: Vec::new(), notices: Vec::new() });
        }
        search.mode = if self.shared.models.is_closed_to_hooks { Mode::Text } else { mode };
        self.search_with(
            &search,
            Effort { fetch: Fetch::Never, backlog: 1500, only_current: true },
            |ranking| {
                let thresholds = ranking.thresholds;
                ranking.hits.retain(|hit| is_evident(&hit.signals, thresholds));
                ranking.hits.truncate(3);
            },
        )
    }
}

fn is_evident(signals: &Signals, thresholds: Thresholds) -> bool {
    let by_text = signals.words >= 2 && signals.coverage >= 0.5;
    signals.cosine.map_or(by_text, |cosine| cosine >= thresholds.relevant)
}
