//! Finds what a prompt asks about, among the logs and the code that are pasted into it.

use engram_model::text::{excerpt, fold, squeeze, words};

/// How much of a prompt is read, from each of its ends. A request comes before or after a paste.
const READ_LINES: usize = 200;
/// The most characters that are searched for.
const MAX_QUERY_CHARS: usize = 600;
/// The most characters of one line that are searched for.
const MAX_LINE_CHARS: usize = 400;
/// A prompt with no more lines than this has nothing pasted into it.
const MAX_TYPED_LINES: usize = 2;
/// How many lines with an error are kept.
const MAX_ERROR_LINES: usize = 2;
/// In a line of prose, at least this share of the pieces between spaces are plain words.
const MIN_SHARE_OF_WORDS: f32 = 0.6;
/// A line that has one of these reports an error.
const ERROR_WORDS: [&str; 12] = [
    "error",
    "exception",
    "panic",
    "fatal",
    "failed",
    "warning",
    "denied",
    "refused",
    "cannot",
    "not found",
    "no such",
    "timed out",
];

/// A prompt made of these words alone steers a conversation and has no subject.
const SMALL_TALK: &str = "\
    a again ahead all alright and are awesome be better bye can carry cheers continue cool correct \
    could d did do does doing don done else exactly fine fix for get go going good got great hello \
    help hey hi hmm how i is it just keep let lgtm like ll look looks lot m make makes me more \
    morning much next nice no nope not now of oh ok okay on one perfect please proceed re retry \
    right s same see sense so sorry sound sounds stop sure t thank thanks that the then there this \
    thx to too try undo up very wait was we well what why with work worked works would yeah yep \
    yes you";

/// Whether `prompt` only steers the conversation, as "thanks, go on" does.
pub fn is_small_talk(prompt: &str) -> bool {
    words(&fold(prompt)).all(|word| SMALL_TALK.split(' ').any(|small| small == word))
}

/// Returns the lines of `prompt` that its writer typed, and the errors in what they pasted.
pub fn request_in(prompt: &str) -> String {
    let lines = outer_lines(prompt);
    if lines.len() <= MAX_TYPED_LINES {
        return both_ends(prompt, MAX_QUERY_CHARS);
    }
    let is_at_an_end = |position: usize| position == 0 || position == lines.len() - 1;
    let mut kept = Vec::new();
    let mut is_in_fence = false;
    for (position, line) in lines.iter().enumerate() {
        let is_fence = line.trim_start().starts_with("```");
        is_in_fence ^= is_fence;
        let is_typed = !is_in_fence && !is_fence && !line.starts_with([' ', '\t']);
        if is_typed
            && !is_error(line)
            && (is_prose(line) || (is_at_an_end(position) && has_words(line)))
        {
            kept.push(*line);
        }
    }
    let mut request = both_ends(&distinct_lines(kept).join("\n"), MAX_LINE_CHARS);
    request = format!("{request} {}", errors_in(prompt));
    if request.trim().is_empty() {
        return excerpt(prompt, MAX_QUERY_CHARS);
    }
    excerpt(&request, MAX_QUERY_CHARS)
}

/// Cuts the middle out of a `text` that is too long, since a request comes before or after a paste.
fn both_ends(text: &str, max_chars: usize) -> String {
    let characters: Vec<char> = squeeze(text).chars().collect();
    if characters.len() <= max_chars {
        return String::from_iter(characters);
    }
    let half = max_chars / 2 - 1;
    let start = String::from_iter(&characters[..half]);
    let end = String::from_iter(&characters[characters.len() - half..]);
    format!("{start} {end}")
}

/// Returns the first and the last line of `output` that report an error.
fn errors_in(output: &str) -> String {
    let mut errors = outer_lines(output);
    errors.retain(|line| is_error(line));
    let mut errors = distinct_lines(errors);
    if errors.len() > MAX_ERROR_LINES {
        errors.drain(MAX_ERROR_LINES - 1..errors.len() - 1);
    }
    let errors = errors.iter().map(|line| excerpt(line, MAX_LINE_CHARS));
    errors.collect::<Vec<_>>().join(" ")
}

/// Returns what a failed command's `output` says is wrong: its errors, or else its last lines.
pub fn failure_in(output: &str) -> String {
    let errors = errors_in(output);
    if !errors.is_empty() {
        return errors;
    }
    let lines = outer_lines(output);
    excerpt(
        &lines[lines.len().saturating_sub(MAX_ERROR_LINES)..].join("\n"),
        MAX_QUERY_CHARS,
    )
}

fn outer_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    if lines.len() > 2 * READ_LINES {
        lines.drain(READ_LINES..lines.len() - READ_LINES);
    }
    lines
}

/// Drops the lines that differ from an earlier one only in their numbers, as those of a log do.
fn distinct_lines(mut lines: Vec<&str>) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    lines
        .retain(|line| seen.insert(line.replace(|character: char| character.is_ascii_digit(), "")));
    lines
}

/// Whether `line` reports an error, and is no frame of a trace.
fn is_error(line: &str) -> bool {
    let lower = line.trim_start().to_lowercase();
    let is_frame = ["at ", "file \"", "from "]
        .iter()
        .any(|start| lower.starts_with(start));
    !is_frame && ERROR_WORDS.iter().any(|word| lower.contains(word))
}

fn is_prose(line: &str) -> bool {
    let pieces = line.split_whitespace().count();
    has_words(line)
        && plain_words(line) as f32 >= MIN_SHARE_OF_WORDS * pieces as f32
        && !line.starts_with("Traceback")
}

fn has_words(line: &str) -> bool {
    plain_words(line) >= 2 && !line.starts_with("Traceback")
}

fn plain_words(line: &str) -> usize {
    let is_plain = |piece: &&str| {
        let word = piece.trim_end_matches([',', '.', '?', '!', ':']);
        !word.is_empty()
            && word
                .chars()
                .all(|character| character.is_alphabetic() || character == '\'')
    };
    line.split_whitespace().filter(is_plain).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_prompt_stays_whole() {
        assert_eq!(
            request_in("why does fire_kiln(2)\nhang"),
            "why does fire_kiln(2) hang"
        );
    }

    #[test]
    fn of_a_trace_only_the_error_and_the_request_stay() {
        let prompt = "Traceback (most recent call last):\n  File \"errors.py\", line 3, in fire\n    \
                      heat(pots)\nValueError: the vents are shut\nwhy is that?";
        assert_eq!(
            request_in(prompt),
            "why is that? ValueError: the vents are shut"
        );
    }

    #[test]
    fn a_request_after_one_long_line_is_found() {
        let prompt = format!("{}\nwhy does the export hang?", "pots=1 ".repeat(200));
        assert!(request_in(&prompt).ends_with("why does the export hang?"));
    }

    #[test]
    fn a_request_after_a_long_log_is_found() {
        let log = "GET /pots/1 200 3ms\n".repeat(5000);
        assert_eq!(
            request_in(&format!("{log}why is this slow")),
            "why is this slow"
        );
    }
}
