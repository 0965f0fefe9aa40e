//! Turns text into terms.
//!
//! A word gives its folded stem. An identifier also gives a *joint* for each two neighbouring
//! words in it: `max_ramp` gives `max`, `ramp` and `max·ramp`. A script without spaces gives each
//! character and each pair of characters.

use std::ops::Range;

use engram_model::text::strip_accents;
use foldhash::HashMap;
use frostem::Stemmer;

use super::{
    language::Language,
    words::{self, Class, Run},
};

/// Words that shape a question and say nothing of its subject.
const STOP_WORDS: &str = "a about an and any are as at be been but by can could did do does doing \
    for from had has have he her hers him his how i if in into is it its me my of on or our s she \
    should so some t than that the their them then there these they this those to us was we were \
    what when where which who whom whose why will with would you your";
/// Stands between the two halves of a joint.
const JOINT: char = '·';
/// One or two of these between two words make them one identifier.
const JOINERS: [char; 6] = ['-', '_', '.', '/', ':', '@'];
/// After a single letter, these are part of a name, as in `C++` and `F#`.
const NAME_SUFFIXES: [&str; 2] = ["++", "#"];
/// A longer word is cut, since it is data and not language.
const MAX_WORD_BYTES: usize = 128;
/// The cache of stems is emptied at this size, which bounds its memory.
const MAX_CACHED_STEMS: usize = 200_000;

/// Turns text into terms, and remembers the stems that it has worked out.
pub(crate) struct Analyzer {
    stemmer: Option<Stemmer>,
    /// For each word as it was written, where its stem lies in `stems`.
    stem_spans: HashMap<Box<str>, Range<usize>>,
    stems: String,
}

/// A term of a query.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Term {
    pub(crate) text: String,
    /// Whether it is a word of its own, and not a joint or a pair of characters.
    pub(crate) is_word: bool,
}

/// What a term was made from.
#[derive(Clone, Copy, PartialEq)]
enum Origin<'a> {
    /// A word, as it was written.
    Word(&'a str),
    /// A symbol, or one character of a script without spaces.
    Character,
    /// Several words or characters, each of which has a term of its own as well.
    Compound,
}

/// A word that the next one may be joined to.
struct JointStart {
    stem: String,
    /// The offset in the text at which the word ends.
    end: usize,
}

impl Analyzer {
    pub(crate) fn new(language: Language) -> Self {
        Self {
            // The language `none` has no stemmer.
            stemmer: Stemmer::try_from_name(language.name()).ok(),
            stem_spans: HashMap::default(),
            stems: String::new(),
        }
    }

    /// Returns the terms of `text`, each followed by a space.
    pub(crate) fn terms(&mut self, text: &str) -> String {
        let mut terms = String::with_capacity(text.len() + 1);
        self.append_terms(text, &mut terms);
        terms
    }

    /// Appends the terms of `text` to `terms`, each followed by a space.
    pub(crate) fn append_terms(&mut self, text: &str, terms: &mut String) {
        self.analyze(text, &mut |term, _| {
            terms.push_str(term);
            terms.push(' ');
        });
    }

    /// Returns the distinct terms of a query in order, without stop words unless it has no others.
    pub(crate) fn query_terms(&mut self, text: &str) -> Vec<Term> {
        let mut terms = Vec::new();
        let mut stop_terms = Vec::new();
        self.analyze(text, &mut |text, origin| {
            let term = Term {
                text: text.to_owned(),
                is_word: origin != Origin::Compound,
            };
            let list = match origin {
                Origin::Word(word) if is_stop_word(word) => &mut stop_terms,
                _ => &mut terms,
            };
            if !list.contains(&term) {
                list.push(term);
            }
        });
        if terms.is_empty() { stop_terms } else { terms }
    }

    /// Calls `emit` with each term of `text`.
    fn analyze(&mut self, text: &str, emit: &mut impl FnMut(&str, Origin<'_>)) {
        let mut joint_start = None;
        for run in words::runs(text) {
            if run.class == Class::Word {
                joint_start = self.analyze_word(text, &run, joint_start, emit);
            } else {
                analyze_characters(&run, emit);
                joint_start = None;
            }
        }
    }

    /// Emits the terms of the word `run` in `text`, and returns its end if a joiner follows it.
    fn analyze_word(
        &mut self,
        text: &str,
        run: &Run<'_>,
        previous: Option<JointStart>,
        emit: &mut impl FnMut(&str, Origin<'_>),
    ) -> Option<JointStart> {
        let word = &run.text[..run.text.floor_char_boundary(MAX_WORD_BYTES)];
        let end = run.start + word.len();
        let rest = &text[end..];
        if word.len() == 1
            && let Some(suffix) = NAME_SUFFIXES
                .iter()
                .find(|suffix| rest.starts_with(**suffix))
        {
            emit(
                &format!("{}{suffix}", word.to_lowercase()),
                Origin::Compound,
            );
        }
        let breaks = words::camel_case_breaks(word);
        if !breaks.is_empty() {
            emit(self.stem(word), Origin::Compound);
        }

        let mut left_stem = previous
            .filter(|previous| is_joiner(&text[previous.end..run.start]))
            .map(|previous| previous.stem);
        let mut inner_start = 0;
        for inner_end in breaks.into_iter().chain([word.len()]) {
            let inner_word = &word[inner_start..inner_end];
            let stem = self.stem(inner_word);
            emit(stem, Origin::Word(inner_word));
            if let Some(left_stem) = left_stem.take() {
                emit(&format!("{left_stem}{JOINT}{stem}"), Origin::Compound);
            }
            if inner_end < word.len() || rest.starts_with(JOINERS) {
                left_stem = Some(stem.to_owned());
            }
            inner_start = inner_end;
        }
        left_stem.map(|stem| JointStart { stem, end })
    }

    /// Returns the term for `word`: in lower case, without accents, and stemmed.
    fn stem(&mut self, word: &str) -> &str {
        let span = match self.stem_spans.get(word) {
            Some(span) => span.clone(),
            None => self.cache_stem(word),
        };
        &self.stems[span]
    }

    /// Works out the stem of `word`, and returns where in `stems` it was put.
    fn cache_stem(&mut self, word: &str) -> Range<usize> {
        if self.stem_spans.len() > MAX_CACHED_STEMS {
            self.stem_spans.clear();
            self.stems.clear();
        }
        let folded = if word.is_ascii() {
            word.to_ascii_lowercase()
        } else {
            // Some ligatures decompose into several words, but a term can't hold a space.
            strip_accents(&word.to_lowercase()).replace(char::is_whitespace, "")
        };
        let has_digit = folded.bytes().any(|byte| byte.is_ascii_digit());
        let start = self.stems.len();
        match self.stemmer {
            Some(stemmer) if !has_digit => self.stems.push_str(&stemmer.stem(&folded)),
            _ => self.stems.push_str(&folded),
        }
        let span = start..self.stems.len();
        self.stem_spans.insert(word.into(), span.clone());
        span
    }
}

/// Emits each character of `run` and, for a script without spaces, each pair of neighbours.
fn analyze_characters(run: &Run<'_>, emit: &mut impl FnMut(&str, Origin<'_>)) {
    let characters: Vec<char> = strip_accents(run.text).chars().collect();
    for character in &characters {
        emit(character.encode_utf8(&mut [0; 4]), Origin::Character);
    }
    if run.class == Class::Unspaced {
        for pair in characters.windows(2) {
            emit(&String::from_iter(pair), Origin::Compound);
        }
    }
}

/// Returns whether `word` is a stop word. In capitals, `IT` and `WHO` are acronyms instead.
fn is_stop_word(word: &str) -> bool {
    let is_acronym = matches!(word.len(), 2 | 3)
        && word.bytes().all(|byte| byte.is_ascii_uppercase())
        && !matches!(word, "AND" | "OR");
    !is_acronym
        && STOP_WORDS
            .split(' ')
            .any(|stop| stop.eq_ignore_ascii_case(word))
}

/// Returns whether the text `between` two words makes them one identifier.
fn is_joiner(between: &str) -> bool {
    matches!(between.len(), 1 | 2) && between.chars().all(|sign| JOINERS.contains(&sign))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> String {
        Analyzer::new(Language::default()).terms(text)
    }

    fn query_terms(text: &str) -> Vec<String> {
        let terms = Analyzer::new(Language::default()).query_terms(text);
        terms.into_iter().map(|term| term.text).collect()
    }

    #[test]
    fn words_are_folded_and_stemmed() {
        assert_eq!(terms("Cafés, VENTING!"), "cafe vent ");
    }

    #[test]
    fn an_identifier_gives_its_words_and_their_joint() {
        assert_eq!(terms("max_ramp"), "max ramp max·ramp ");
        assert_eq!(terms("maxRamp"), "maxramp max ramp max·ramp ");
    }

    #[test]
    fn a_script_without_spaces_gives_characters_and_pairs() {
        assert_eq!(terms("東京都"), "東 京 都 東京 京都 ");
    }

    #[test]
    fn a_query_drops_stop_words_but_not_acronyms() {
        assert_eq!(query_terms("what is the IT kiln"), ["it", "kiln"]);
    }

    #[test]
    fn a_query_of_stop_words_alone_keeps_them() {
        assert_eq!(query_terms("to be"), ["to", "be"]);
    }
}
