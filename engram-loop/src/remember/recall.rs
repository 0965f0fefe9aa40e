//! What to offer an agent that did not ask.

use engram_index::{Signals, Thresholds};
use engram_model::text::{excerpt, fold, words};

use super::{Effort, Found, Search, SearchMode};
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
    pub fn recall(&self, prompt: &str, mode: SearchMode) -> Result<Found, Error> {
        let mut search = Search::new(excerpt(prompt, 1500));
        if words(&fold(&search.query)).all(|word| SMALL_TALK.split(' ').any(|small| small == word))
        {
            return Ok(Found {
                mode: SearchMode::Text,
                hits: Vec::new(),
                notices: Vec::new(),
            });
        }
        search.mode = if self.shared.models.is_closed_to_hooks {
            SearchMode::Text
        } else {
            mode
        };
        self.search_with(
            &search,
            Effort {
                fetch: Fetch::Never,
                backlog: 1500,
                only_current: true,
            },
            |fresh, ranking| {
                let (thresholds, crowding) = (
                    ranking.thresholds,
                    (ranking.passages as f32 / 10.0).max(1.0).log10(),
                );
                ranking
                    .hits
                    .retain(|hit| is_evident(&hit.signals, thresholds, crowding));
                ranking.hits.truncate(3);
                self.note_retrieval(fresh, &search.query, ranking);
            },
        )
    }
}

/// The more passages there are, the better the best of them fits by chance, so the bar rises with
/// `crowding`: the decimal logarithm of their number, above ten.
fn is_evident(signals: &Signals, thresholds: Thresholds, crowding: f32) -> bool {
    let Some(cosine) = signals.cosine else {
        let bar = if signals.words > 4 {
            0.15 + 0.08 * crowding
        } else {
            0.35 + 0.1 * crowding
        };
        // Few words are evidence in a large domain only if they stand together.
        let least_words = 2 + u32::from(crowding > 1.0) + u32::from(crowding > 2.2);
        return signals.words >= least_words
            && signals.coverage >= bar
            && (signals.words > 4 || crowding <= 2.2 || signals.proximity > 0.0);
    };
    let by_words = if signals.words >= 2 {
        0.2 * signals.coverage
    } else {
        0.0
    };
    thresholds.closeness(cosine) + by_words
        >= thresholds.closeness(thresholds.relevant) + 0.06 * crowding
}
