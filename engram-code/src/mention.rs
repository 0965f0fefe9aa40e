//! Finds the words of a text that may name something in the code.

use crate::{
    file_kind::contains_word,
    terms::{is_token_char, subwords, tokens},
};

/// A longer code span is an expression or a command, and not the name of a setting.
const MAX_WORDS_IN_SETTING: usize = 4;
/// Nothing that people name in a sentence is longer.
const MAX_MENTION_BYTES: usize = 200;
const MIN_NAME_CHARS: usize = 2;
/// These stand in any program, and so name nothing in this one.
const KEYWORDS: &str = "\
    False None Some True async await class const def else false fn for function if let new nil \
    null return self static this true undefined var void";

/// Something that a claim names. It is an anchor if the code has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mention {
    /// A file, a folder or a pattern of paths, or the end of such a path.
    Path(String),
    /// An identifier, a flag or a setting.
    Name(Name),
    /// The number of a release, such as `3.6`.
    Version(String),
}

/// An identifier, a flag or a setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Name {
    /// How the note writes it, such as `Kiln.fire`.
    pub(crate) written: String,
    /// The ways in which the code may write it, such as `fire`. The likeliest comes first.
    pub(crate) spellings: Vec<String>,
    /// What the note says that it belongs to, such as `Kiln`.
    pub(crate) owner: Option<String>,
}

/// Returns what `text` mentions. In a code span any word counts, and elsewhere only one whose shape
/// marks it as code.
pub(crate) fn mentions(text: &str) -> Vec<Mention> {
    let mut found = Vec::new();
    for (index, piece) in text.split('`').enumerate() {
        add_mentions(piece, index % 2 == 1, &mut found);
    }
    found
}

/// Adds the mentions in a piece of prose, or in a code span.
pub(crate) fn add_mentions(piece: &str, is_code: bool, found: &mut Vec<Mention>) {
    let piece = piece.trim();
    let is_one_path =
        piece.contains('/') && piece.contains([' ', '(', '[']) && as_path(piece).is_some();
    if is_code && is_one_path && piece.len() <= MAX_MENTION_BYTES {
        found.push(Mention::Path(piece.to_owned()));
    }
    if !is_code {
        let quotations = piece.split('"').skip(1).step_by(2);
        let messages =
            quotations.filter(|text| text.contains(' ') && text.len() <= MAX_MENTION_BYTES);
        found.extend(messages.map(|message| Name::plain(message).into()));
    }
    let subcommand = subcommand_in(piece).filter(|_| is_code);
    if is_code && (is_setting(piece) || subcommand.is_some()) {
        found.push(Name::of_words(piece, subcommand).into());
        // The words may also be a command with a flag, or a type and a name.
        return add_mentions(piece, false, found);
    }
    let is_part = |character| is_token_char(character) || "./\\-:#*".contains(character);
    let mut follows_name = false;
    for chunk in piece.split_inclusive(|character| !is_part(character)) {
        // In `Java 8` the number is a release, if the project's settings have it.
        let number = chunk.trim_end_matches(|last: char| !last.is_ascii_digit());
        let is_after_name =
            std::mem::replace(&mut follows_name, chunk.starts_with(char::is_uppercase));
        if is_after_name && number.parse::<u8>().is_ok() {
            found.push(Mention::Version(number.to_owned()));
        }
        let is_call = chunk.ends_with('(');
        let word =
            chunk.trim_end_matches(|last| !is_token_char(last) && last != '/' && last != '*');
        let word = if is_code { word } else { unemphasised(word) };
        if word.len() <= MAX_MENTION_BYTES && !word.contains("://") {
            add_word(word, is_code || is_call, found);
        }
    }
}

fn unemphasised(word: &str) -> &str {
    let word = word.trim_matches('*');
    let inner = word
        .strip_prefix('_')
        .and_then(|rest| rest.strip_suffix('_'));
    inner.filter(|inner| !inner.contains('_')).unwrap_or(word)
}

fn add_word(word: &str, is_code: bool, found: &mut Vec<Mention>) {
    if let Some(flag) = word.strip_prefix("--") {
        if flag.starts_with(char::is_alphabetic) {
            found.push(Name::of_flag(flag).into());
        }
        return;
    }
    if is_version(word) {
        return found.push(Mention::Version(word.to_owned()));
    }
    let word = word.replace('\\', "/");
    if let Some(path) = as_path(&word) {
        found.push(Mention::Path(path.to_owned()));
    }
    if word.contains('/') {
        let is_like_route = word
            .rsplit('/')
            .next()
            .is_some_and(|last| last.contains(char::is_alphabetic) && !last.contains(['.', '*']));
        if is_like_route {
            found.push(Name::of_string(&word).into());
        }
        // What follows a path and a colon is a line's number, or a name within that file.
        let (path, within) = word.split_once([':', '#']).unwrap_or((&word, ""));
        let alternatives = path.split('/').filter(|part| looks_like_code(part));
        let names = alternatives
            .filter(|_| !path.contains('.'))
            .chain(tokens(within));
        found.extend(names.filter_map(Name::of_identifier).map(Mention::from));
        return;
    }
    let word = word.trim_start_matches(|first| !is_token_char(first));
    if word.contains('-') && is_code {
        found.push(Name::plain(word).into());
    } else if word.contains('-') {
        let parts = word.split('-').filter(|part| looks_like_code(part));
        found.extend(parts.filter_map(Name::of_identifier).map(Mention::from));
    } else if is_code || looks_like_code(word) {
        add_qualified_name(word, found);
    }
}

/// Adds a name such as `Kiln.fire`, and those of its owners that are surely names too.
fn add_qualified_name(word: &str, found: &mut Vec<Mention>) {
    let parts: Vec<&str> = tokens(word).collect();
    let Some((last, owners)) = parts.split_last() else {
        return;
    };
    if let Some(mut name) = Name::of_identifier(last) {
        word.clone_into(&mut name.written);
        name.owner = owners.last().map(|&owner| owner.to_owned());
        found.push(name.into());
    }
    let types = owners
        .iter()
        .copied()
        .filter(|owner| looks_like_code(owner));
    found.extend(types.filter_map(Name::of_identifier).map(Mention::from));
}

/// Returns the path that `word` may be, without what leads up from a note or points into the file.
fn as_path(word: &str) -> Option<&str> {
    let mut path = word.split([':', '#']).next()?;
    while let Some(rest) = path.strip_prefix("../").or(path.strip_prefix("./")) {
        path = rest;
    }
    let has_extension = path.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(char::is_lowercase) && !extension.contains('_')
    });
    let is_path = has_extension || path.contains('/') || path.ends_with("file");
    (is_path && !path.starts_with('/') && path.contains(is_token_char)).then_some(path)
}

fn is_setting(span: &str) -> bool {
    let is_plain = |character: char| is_token_char(character) || character == ' ';
    let words = span.split(' ').count();
    (2..=MAX_WORDS_IN_SETTING).contains(&words) && span.chars().all(is_plain)
}

/// Returns the last word of a command such as `npm run check`, before any flag or argument.
fn subcommand_in(span: &str) -> Option<&str> {
    let is_word = |word: &&str| {
        let is_part = |character: char| character.is_ascii_lowercase() || "-_:".contains(character);
        word.starts_with(char::is_alphabetic) && word.chars().all(is_part)
    };
    let (program, rest) = span.split_once(' ')?;
    let last = rest.split(' ').take_while(is_word).last()?;
    (is_word(&program.trim_start_matches("./")) && !contains_word(KEYWORDS, program))
        .then_some(last)
}

fn is_version(word: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    word.contains('.') && word.split('.').all(is_number)
}

/// Returns whether `word` is written as no word of a sentence is: in snake case, in camel case, or
/// with a dot between two names.
fn looks_like_code(word: &str) -> bool {
    let is_acronym_in_plural = word
        .strip_suffix('s')
        .is_some_and(|rest| !rest.contains(char::is_lowercase));
    let is_abbreviation = tokens(word).all(|part| part.len() < MIN_NAME_CHARS);
    (word.contains('_') || subwords(word).count() > 1) && !is_acronym_in_plural && !is_abbreviation
}

impl Name {
    fn plain(text: &str) -> Self {
        Self {
            written: text.to_owned(),
            spellings: vec![text.to_owned()],
            owner: None,
        }
    }

    fn of_identifier(token: &str) -> Option<Self> {
        let is_name = token.chars().count() >= MIN_NAME_CHARS
            && token.chars().all(is_token_char)
            && !token.starts_with(char::is_numeric)
            && !contains_word(KEYWORDS, token);
        is_name.then(|| Self::plain(token))
    }

    /// Many parsers of arguments derive a flag from a bare string or from the name of a field.
    fn of_flag(flag: &str) -> Self {
        let mut name = Self::plain(&format!("--{flag}"));
        name.spellings.extend(quoted(flag));
        if flag.contains('-') {
            name.spellings.push(flag.replace('-', "_"));
        }
        name
    }

    /// A route, a media type or the path of a module is a string in the code.
    fn of_string(text: &str) -> Self {
        let mut name = Self::plain(text);
        name.spellings = quoted(text);
        name
    }

    /// Several words are a setting, or a command. Of a command the code has only the last word, as
    /// the target of a makefile or as a string.
    fn of_words(words: &str, subcommand: Option<&str>) -> Self {
        let mut name = Self::plain(words);
        if let Some(subcommand) = subcommand {
            name.spellings.push(format!("{subcommand}:"));
            name.spellings.extend(quoted(subcommand));
        }
        name
    }

    /// Returns, for each spelling, a token without which a file can't hold it.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.spellings.iter().map(|spelling| key_of(spelling))
    }
}

fn quoted(text: &str) -> Vec<String> {
    vec![format!("\"{text}\""), format!("'{text}'")]
}

pub(crate) fn key_of(spelling: &str) -> &str {
    let longest = tokens(spelling).max_by_key(|token| token.len());
    longest.unwrap_or_default()
}

impl From<Name> for Mention {
    fn from(name: Name) -> Self {
        Self::Name(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(text: &str) -> Vec<String> {
        let describe = |mention| match mention {
            Mention::Path(path) => format!("path {path}"),
            Mention::Name(name) => name.written,
            Mention::Version(version) => format!("version {version}"),
        };
        mentions(text).into_iter().map(describe).collect()
    }

    #[test]
    fn plain_prose_mentions_nothing() {
        let text = "Fire slowly, i.e. at a _low_ heat; see https://kiln.example/a_b for URLs.";
        assert_eq!(written(text), ["path i.e"]);
    }

    #[test]
    fn code_is_told_by_its_shape_without_backticks() {
        let text = "**fire_kiln** reads MAX_CONE, maxAge and vent() with --dry-run on Python 3.6.";
        let expected = [
            "fire_kiln",
            "MAX_CONE",
            "maxAge",
            "vent",
            "--dry-run",
            "version 3.6",
        ];
        assert_eq!(written(text), expected);
    }

    #[test]
    fn a_code_span_may_hold_any_name_or_a_setting_with_spaces() {
        assert_eq!(written("`fire` and `peak heat`"), ["fire", "peak heat"]);
    }

    #[test]
    fn a_path_loses_its_line_and_its_way_up() {
        assert_eq!(written("../src/kiln.rs:12"), ["path src/kiln.rs"]);
        assert_eq!(
            written("`src\\kiln.py::fire`"),
            ["path src/kiln.py", "fire"]
        );
    }
}
