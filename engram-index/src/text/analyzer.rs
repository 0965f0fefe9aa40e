//! Text to terms: folded, stemmed words; the joints of identifiers; single and paired CJK characters.

use engram_model::text::{is_word_char, strip_accents};
use foldhash::HashMap;
use frostem::Stemmer;

/// The language whose stemmer a domain uses. English by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language(&'static str);

const LANGUAGES: [(&str, &str); 19] = [
    ("en", "english"),
    ("ar", "arabic"),
    ("da", "danish"),
    ("nl", "dutch"),
    ("fi", "finnish"),
    ("fr", "french"),
    ("de", "german"),
    ("el", "greek"),
    ("hu", "hungarian"),
    ("it", "italian"),
    ("no", "norwegian"),
    ("pt", "portuguese"),
    ("ro", "romanian"),
    ("ru", "russian"),
    ("es", "spanish"),
    ("sv", "swedish"),
    ("ta", "tamil"),
    ("tr", "turkish"),
    ("none", "none"),
];

impl Language {
    /// Reads an English name or an ISO 639-1 code such as `de` or `pt-BR`. `none` stems nothing.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        let code = text.split(['-', '_']).next().unwrap_or_default();
        LANGUAGES
            .iter()
            .find(|(short, name)| code == *short || code == *name)
            .map(|(_, name)| Self(name))
    }

    /// Its English name, in lower case.
    pub fn name(self) -> &'static str {
        self.0
    }
}

impl Default for Language {
    fn default() -> Self {
        Self("english")
    }
}

/// Words that shape a question and say nothing of its subject.
const STOP_WORDS: &str = "a about an and any are as at be been but by can could did do does doing for from had has have \
    he her hers him his how i if in into is it its me my of on or our s she should so some t than that the their them \
    then there these they this those to us was we were what when where which who whom whose why will with would you your";

/// Stands between the two halves of a joint: `max_ramp` gives `max`, `ramp` and `max·ramp`.
const JOINT: char = '·';
const MAX_WORD_BYTES: usize = 128;

pub(crate) struct Analyzer {
    stemmer: Option<Stemmer>,
    stems: HashMap<String, String>,
}

/// A term of a query.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Term {
    pub(crate) text: String,
    /// A word of its own, not a joint or a pair of characters.
    pub(crate) is_word: bool,
}

impl Analyzer {
    pub(crate) fn new(language: Language) -> Self {
        Self {
            stemmer: Stemmer::try_from_name(language.0).ok(),
            stems: HashMap::default(),
        }
    }

    /// The terms of `text`, each followed by a space.
    pub(crate) fn terms(&mut self, text: &str) -> String {
        let mut out = String::with_capacity(text.len() + 8);
        self.each(text, &mut |term, _| {
            out.push_str(term);
            out.push(' ');
        });
        out
    }

    /// The distinct terms of a query in order, without stop words unless it has nothing else.
    pub(crate) fn query(&mut self, text: &str) -> Vec<Term> {
        let (mut terms, mut stops) = (Vec::new(), Vec::new());
        self.each(text, &mut |term, written| {
            let is_stop = written.is_some_and(|word| {
                let is_acronym = word.len() > 1
                    && word.len() < 4
                    && word.bytes().all(|b| b.is_ascii_uppercase());
                (!is_acronym || word == "AND" || word == "OR")
                    && STOP_WORDS
                        .split(' ')
                        .any(|stop| stop.eq_ignore_ascii_case(word))
            });
            let term = Term {
                text: term.to_owned(),
                is_word: written.is_some(),
            };
            let list = if is_stop { &mut stops } else { &mut terms };
            if !list.contains(&term) {
                list.push(term);
            }
        });
        if terms.is_empty() { stops } else { terms }
    }

    /// Calls `emit` with each term and, for a word, its spelling.
    fn each(&mut self, text: &str, emit: &mut impl FnMut(&str, Option<&str>)) {
        let mut previous: Option<(String, usize)> = None;
        for (start, run, class) in runs(text) {
            if class != Class::Word {
                let chars: Vec<char> = strip_accents(run).chars().collect();
                chars
                    .iter()
                    .for_each(|c| emit(c.encode_utf8(&mut [0; 4]), Some("")));
                chars
                    .windows(2)
                    .filter(|_| class == Class::Cjk)
                    .for_each(|pair| emit(&String::from_iter(pair), None));
                previous = None;
                continue;
            }
            let run = &run[..run.floor_char_boundary(MAX_WORD_BYTES)];
            let end = start + run.len();
            let signs = ["++", "#"]
                .into_iter()
                .find(|sign| run.len() == 1 && text[end..].starts_with(sign));
            if let Some(sign) = signs {
                emit(&format!("{}{sign}", run.to_lowercase()), None);
            }
            let mut joined = previous
                .take()
                .filter(|(_, end)| is_joiner(&text[*end..start]))
                .map(|(stem, _)| stem);
            let continues = text[end..].starts_with(JOINERS);
            let humps = humps(run);
            if !humps.is_empty() {
                emit(self.stem(run), None);
            }
            let bounds = || std::iter::once(0).chain(humps.iter().copied());
            for (from, to) in bounds().zip(bounds().skip(1).chain([run.len()])) {
                let stem = self.stem(&run[from..to]);
                emit(stem, Some(&run[from..to]));
                if let Some(before) = joined.take() {
                    emit(&format!("{before}{JOINT}{stem}"), None);
                }
                joined = (to < run.len() || continues).then(|| stem.to_owned());
            }
            previous = joined.map(|stem| (stem, end));
        }
    }

    fn stem(&mut self, word: &str) -> &str {
        if !self.stems.contains_key(word) {
            if self.stems.len() > 200_000 {
                self.stems.clear();
            }
            let folded = if word.is_ascii() {
                word.to_ascii_lowercase()
            } else {
                strip_accents(&word.to_lowercase())
            };
            let folded = folded.replace(char::is_whitespace, "");
            let stem = match self.stemmer {
                Some(stemmer) if !folded.contains(|c: char| c.is_ascii_digit()) => {
                    stemmer.stem(&folded).into_owned()
                }
                _ => folded,
            };
            self.stems.insert(word.to_owned(), stem);
        }
        &self.stems[word]
    }
}

const JOINERS: [char; 6] = ['-', '_', '.', '/', ':', '@'];

fn is_joiner(between: &str) -> bool {
    (1..=2).contains(&between.len()) && between.chars().all(|c| JOINERS.contains(&c))
}

/// Where the inner words of a `camelCase` word start.
fn humps(word: &str) -> Vec<usize> {
    let bytes = word.as_bytes();
    let starts_word = |&at: &usize| {
        let ends_acronym = at > 1
            && bytes[at - 1].is_ascii_uppercase()
            && bytes[at + 1..]
                .iter()
                .take(2)
                .filter(|b| b.is_ascii_lowercase())
                .count()
                == 2;
        bytes[at].is_ascii_uppercase() && (bytes[at - 1].is_ascii_lowercase() || ends_acronym)
    };
    (1..bytes.len()).filter(starts_word).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Word,
    /// Scripts that are written without spaces.
    Cjk,
    Symbol,
}

fn class(c: char) -> Option<Class> {
    match c as u32 {
        0..0x80 => c.is_ascii_alphanumeric().then_some(Class::Word),
        0x2600..0x27C0 | 0x1F300..0x1FB00 => Some(Class::Symbol),
        _ if !is_word_char(c) => None,
        0xE00..0xF00
        | 0x1100..0x1200
        | 0x3005..0x3190
        | 0x3400..0xA000
        | 0xAC00..0xD7B0
        | 0xF900..0xFB00
        | 0xFF66..0xFFA0
        | 0x20000..0x32400 => Some(Class::Cjk),
        _ => Some(Class::Word),
    }
}

/// The longest stretches of one class, each with its offset.
fn runs(text: &str) -> impl Iterator<Item = (usize, &str, Class)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (skipped, kind) = text[at..]
            .char_indices()
            .find_map(|(offset, c)| Some((offset, class(c)?)))?;
        let start = at + skipped;
        at = text[start..]
            .find(|c| class(c) != Some(kind))
            .map_or(text.len(), |length| start + length);
        Some((start, &text[start..at], kind))
    })
}
