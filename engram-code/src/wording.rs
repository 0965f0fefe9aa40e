//! Holds the words of a claim against the old and the new code of one of its anchors.

use foldhash::HashSet;

use crate::{
    claim::Claim,
    file_kind::contains_word,
    mention::Mention,
    terms::{has_phrase, is_token_char, occurrences, stems, tokens},
};

/// This many of a claim's ordinary words must leave a definition to count. One literal is enough.
const MIN_LOST_WORDS: usize = 2;
/// A definition with no more distinct tokens than this only gives a value. Each word of it counts.
const MAX_TOKENS_IN_VALUE: usize = 10;
/// This many strings in a definition make it a list.
const MIN_LIST_VALUES: usize = 2;
/// A word in capitals is a constant or an acronym if it has this many.
const MIN_CAPITALS: usize = 3;
/// These stand in most code, so they say something only about a definition that is a value.
const SMALL_VALUES: [&str; 6] = ["0", "1", "true", "false", "True", "False"];
const NUMBER_WORDS: [(&str, &str); 9] = [
    ("two", "2"),
    ("three", "3"),
    ("four", "4"),
    ("five", "5"),
    ("six", "6"),
    ("seven", "7"),
    ("eight", "8"),
    ("nine", "9"),
    ("ten", "10"),
];
/// How prose gives the value of a switch, and how code does.
const SWITCH_WORDS: [([&str; 2], [&str; 2]); 2] = [
    (["enabled", "on by default"], ["true", "True"]),
    (["disabled", "off by default"], ["false", "False"]),
];
/// The words with which a sentence rules something out.
const EXCLUDING_WORDS: &str = "\
    cannot doesn don else exactly ignored ignores instead isn never no not nothing only whatever \
    won";
/// What stands around a word that the code uses as a value, such as `"simple"` or `".svg"`.
const VALUE_MARKS: [(&str, &str); 4] = [("'", "'"), ("\"", "\""), ("'.", "'"), ("\".", "\"")];

/// The words of a claim that say something about one anchor.
pub(crate) struct Wording<'a> {
    /// Names, numbers and quoted words, which code spells as the claim does.
    literals: Vec<&'a str>,
    /// The stems of its other words, each with the word as written.
    words: Vec<(String, &'a str)>,
    text: &'a str,
}

/// Some code, ready for look-ups of words.
pub(crate) struct Code<'a> {
    text: &'a str,
    tokens: HashSet<&'a str>,
    stems: HashSet<String>,
}

impl<'a> Code<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let tokens: HashSet<&str> = tokens(text).collect();
        let stems = tokens.iter().copied().flat_map(stems).map(|(stem, _)| stem);
        Self {
            stems: stems.collect(),
            tokens,
            text,
        }
    }

    fn is_value(&self) -> bool {
        self.tokens.len() <= MAX_TOKENS_IN_VALUE
    }

    /// Returns the strings in the code.
    fn values(&self) -> impl Iterator<Item = &'a str> {
        self.text.split(['"', '\'']).skip(1).step_by(2)
    }

    /// Returns whether the code has `word` as a string.
    pub(crate) fn quotes(&self, word: &str) -> bool {
        let mut marks = VALUE_MARKS.iter();
        marks.any(|(open, close)| self.text.contains(&format!("{open}{word}{close}")))
    }
}

impl<'a> Wording<'a> {
    /// Returns the words of `claim`, other than those with which it names the anchor.
    pub(crate) fn new(claim: &'a Claim, anchor: &str) -> Self {
        let text = claim.text.as_str();
        let mut literals = Vec::new();
        let mut named = anchor.to_owned();
        for mention in &claim.mentions {
            match mention {
                Mention::Name(name) => literals.push(name.spellings[0].as_str()),
                Mention::Version(version) => literals.push(version),
                Mention::Path(path) if path.contains('/') => named = format!("{named} {path}"),
                Mention::Path(_) => {}
            }
        }
        literals.extend(bare_literals(text));
        for (words, values) in SWITCH_WORDS {
            if words
                .iter()
                .any(|word| has_phrase(&text.to_lowercase(), word))
            {
                literals.extend(values);
            }
        }
        let mut seen = HashSet::default();
        literals.retain(|literal| !has_phrase(anchor, literal) && seen.insert(*literal));

        named = format!("{named} {}", literals.join(" "));
        let mut seen: HashSet<String> = stems(&named).map(|(stem, _)| stem).collect();
        let words = stems(text).filter(|(stem, _)| seen.insert(stem.clone()));
        Self {
            words: words.collect(),
            literals,
            text,
        }
    }

    /// Returns the literals that `old` has and `new` lacks.
    pub(crate) fn lost_literals(&self, old: &str, new: &str) -> Vec<&'a str> {
        let mut lost = self.literals.clone();
        lost.retain(|literal| has_literal(old, literal) && !has_literal(new, literal));
        if !lost.is_empty() && !Code::new(old).is_value() {
            lost.retain(|literal| !SMALL_VALUES.contains(literal));
        }
        lost
    }

    /// Returns the ordinary words that `old` has and `new` lacks, if they are enough to count.
    pub(crate) fn lost_words(&self, old: &Code<'_>, new: &Code<'_>) -> Vec<&'a str> {
        let words = self.words.iter();
        let lost = words.filter(|(stem, _)| old.stems.contains(stem) && !new.stems.contains(stem));
        let mut lost: Vec<&str> = lost.map(|&(_, word)| word).collect();
        let is_enough = lost.len() >= MIN_LOST_WORDS
            || old.is_value()
            || lost.iter().any(|word| old.quotes(word));
        if !is_enough {
            lost.clear();
        }
        lost
    }

    /// Returns the literals and the values that `new` has gained, and that the claim rules out.
    pub(crate) fn gained_exclusions(&self, old: &Code<'_>, new: &Code<'_>) -> Vec<String> {
        let mut gained = self.literals.clone();
        gained.retain(|literal| {
            !SMALL_VALUES.contains(literal)
                && has_literal(new.text, literal)
                && !has_literal(old.text, literal)
        });
        let words = self.words.iter();
        let values = words.filter(|(stem, word)| !old.stems.contains(stem) && new.quotes(word));
        gained.extend(values.map(|&(_, word)| word));

        // A list of which the claim gives each value has got another.
        let lists_each = |code: &Code<'_>| code.values().all(|value| has_phrase(self.text, value));
        if old.values().count() >= MIN_LIST_VALUES && lists_each(old) {
            gained.extend(new.values().filter(|value| !has_phrase(self.text, value)));
        }
        if !self.says_any_of(EXCLUDING_WORDS) {
            gained.clear();
        }
        gained.into_iter().map(str::to_owned).collect()
    }

    fn says_any_of(&self, words: &str) -> bool {
        tokens(self.text).any(|word| contains_word(words, &word.to_lowercase()))
    }
}

fn is_whole_number(literal: &str) -> bool {
    !literal.contains('.') && literal.starts_with(|first: char| first.is_ascii_digit())
}

/// Returns whether `code` has `literal`. A number may have a unit or separators in either.
pub(crate) fn has_literal(code: &str, literal: &str) -> bool {
    count_of(literal, code) > 0
}

/// Returns how often `code` has `literal`.
pub(crate) fn count_of(literal: &str, code: &str) -> usize {
    if !is_whole_number(literal) {
        return occurrences(code, literal).count();
    }
    let wanted = digits_of(literal);
    let numbers = tokens(code).filter(|token| is_whole_number(token));
    numbers.filter(|number| digits_of(number) == wanted).count()
}

/// Returns the digits with which `number` starts, so that `10,000`, `10_000` and `10000ms` agree.
fn digits_of(number: &str) -> String {
    if number.starts_with("0x") {
        return number.to_lowercase();
    }
    let start = number
        .chars()
        .take_while(|&next| next.is_ascii_digit() || "_,".contains(next));
    start.filter(char::is_ascii_digit).collect()
}

/// Returns the numbers in `text`, and the words that it writes in capitals or in quotes.
fn bare_literals(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|character: char| {
        character.is_whitespace()
            || "=()".contains(character)
            || !(character.is_ascii() || is_token_char(character))
    });
    pieces.filter_map(|written| {
        let word = written.trim_matches(|character| !is_token_char(character));
        let mut number_words = NUMBER_WORDS.iter();
        if let Some(&(_, number)) = number_words.find(|(name, _)| word.eq_ignore_ascii_case(name)) {
            return Some(number);
        }
        // `2xx` stands for a range of numbers.
        let is_number =
            word.starts_with(|first: char| first.is_ascii_digit()) && !word.ends_with('x');
        let is_capitals =
            word.len() >= MIN_CAPITALS && word.bytes().all(|byte| byte.is_ascii_uppercase());
        let is_quoted = ["'", "\""]
            .iter()
            .any(|quote| written.contains(&format!("{quote}{word}{quote}")));
        let is_literal = is_number || is_capitals || is_quoted || SMALL_VALUES.contains(&word);
        (is_literal && !word.is_empty()).then_some(word)
    })
}
