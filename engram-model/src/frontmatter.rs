//! Finds the frontmatter block and reads its fields, keeping what it can of invalid YAML.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use crate::{
    MAX_FRONTMATTER_BYTES, Problem, ProblemKind, Value,
    text::{self, Lines, split_lines},
    yaml,
};

/// One top-level key of the frontmatter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// The key in lower case, with `_` for `-` and space.
    pub key: String,
    /// Its value.
    pub value: Value,
    /// The line of the key, from 1.
    pub line: usize,
    /// Absent where the block is laid out in a way that line edits can't follow.
    pub(crate) place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// From the key to the line end of the last line that holds part of the value.
    pub(crate) span: Range<usize>,
    pub(crate) after_colon: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Frontmatter {
    pub(crate) fields: Vec<Field>,
    /// The text between the fences, if there is a block.
    pub(crate) inner: Option<Range<usize>>,
    pub(crate) body_start: usize,
}

impl Frontmatter {
    pub(crate) fn parse(text: &str, lines: &Lines, problems: &mut Vec<Problem>) -> Self {
        let Some((inner, body_start)) = find_block(text, lines, problems) else {
            return Self::default();
        };
        let first_line = lines.line_of(inner.start);
        let mut block = Self {
            fields: Vec::new(),
            inner: Some(inner.clone()),
            body_start,
        };
        if inner.len() > MAX_FRONTMATTER_BYTES {
            let message = "the frontmatter is larger than the limit of 256 KiB and was not read";
            problems.push(Problem::new(ProblemKind::Limit, first_line, message));
            return block;
        }
        let entries = entries(text, inner.clone());
        let field = |key: String, value, place: Option<Place>| {
            let line = place
                .as_ref()
                .map_or(first_line, |place| lines.line_of(place.span.start));
            Field {
                key,
                value,
                line,
                place,
            }
        };
        match yaml::parse(&text[inner]) {
            Ok(Value::Null) => {}
            Ok(Value::Map(pairs)) => {
                let mut places: HashMap<String, Vec<Place>> = HashMap::new();
                for (key, place) in entries.into_iter().rev() {
                    places.entry(key).or_default().push(place);
                }
                for (name, value) in pairs {
                    let key = text::key(&name);
                    let place = places.get_mut(&key).and_then(Vec::pop);
                    block.fields.push(field(key, value, place));
                }
            }
            Err(error) if error.past_limit => {
                let message = format!("the frontmatter {} and was not read", error.message);
                problems.push(Problem::new(ProblemKind::Limit, first_line, message));
            }
            // Prose between two rules.
            _ if entries.is_empty() => return Self::default(),
            failed => {
                let (mut line, cause) = match failed {
                    Err(error) => (first_line + error.line - 1, error.message),
                    Ok(_) => (first_line, "it is not a list of `key: value` lines".into()),
                };
                let mut first_bad = None;
                for (key, place) in entries {
                    let value = match yaml::parse(&text[place.span.clone()]) {
                        Ok(Value::Map(mut pairs)) if pairs.len() == 1 => pairs.remove(0).1,
                        _ => {
                            first_bad.get_or_insert(lines.line_of(place.span.start));
                            salvage(&text[place.after_colon..place.span.end])
                        }
                    };
                    block.fields.push(field(key, value, Some(place)));
                }
                line = first_bad.unwrap_or(line);
                problems.push(Problem::new(
                    ProblemKind::Frontmatter,
                    line,
                    format!("invalid frontmatter: {cause}"),
                ));
            }
        }
        let mut seen = HashSet::new();
        for field in block
            .fields
            .iter()
            .filter(|field| !seen.insert(&field.key))
            .take(10)
        {
            let message = format!(
                "invalid frontmatter: the key `{}` stands twice",
                text::excerpt(&field.key, 60)
            );
            problems.push(Problem::new(ProblemKind::Frontmatter, field.line, message));
        }
        block
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.key == key)
    }
}

/// The text between the fences and the start of the body.
fn find_block(
    text: &str,
    lines: &Lines,
    problems: &mut Vec<Problem>,
) -> Option<(Range<usize>, usize)> {
    let line = |number| text[lines.span(number, number)].trim_end();
    let open = (1..=lines.count()).find(|&number| !line(number).is_empty())?;
    if line(open) != "---" {
        return None;
    }
    let close = (open + 1..=lines.count()).find(|&number| matches!(line(number), "---" | "..."));
    if close.is_none() && split_key(line(open + 1)).is_some() {
        let message =
            "unclosed frontmatter block: no `---` line ends it, so all of it is read as body";
        problems.push(Problem::new(ProblemKind::Frontmatter, open, message));
    }
    close.map(|close| {
        (
            lines.start(open + 1)..lines.start(close),
            lines.start(close + 1),
        )
    })
}

/// The top-level keys by their lines alone, which works on invalid YAML too.
fn entries(text: &str, inner: Range<usize>) -> Vec<(String, Place)> {
    let mut entries: Vec<(String, Place)> = Vec::new();
    let mut at = inner.start;
    for line in split_lines(&text[inner]) {
        let end = at + line.len();
        if let Some((key, after_colon)) = split_key(line) {
            entries.push((
                text::key(key),
                Place {
                    span: at..end,
                    after_colon: at + after_colon,
                },
            ));
        } else if let Some((_, place)) = entries.last_mut() {
            let in_block_text = line.starts_with(' ')
                && text[place.after_colon..at]
                    .trim_start()
                    .starts_with(['|', '>']);
            if !line.trim().is_empty() && (in_block_text || !line.trim_start().starts_with('#')) {
                place.span.end = end;
            }
        }
        at = end;
    }
    entries
}

fn split_key(line: &str) -> Option<(&str, usize)> {
    if line.starts_with(|c: char| c.is_whitespace() || "#-[]{}*>|".contains(c)) {
        return None;
    }
    let ends_key = |at: usize| {
        line[at + 1..]
            .chars()
            .next()
            .is_none_or(char::is_whitespace)
    };
    let mut colons = line.match_indices(':').map(|(at, _)| at);
    let first = colons.clone().next()?;
    // `status:draft` is a slip that people make; `https://` is not a key.
    let tight = line[..first].chars().all(|c| c.is_alphabetic() || c == '_')
        && !line[first..].starts_with("://");
    let colon = colons.find(|&at| ends_key(at)).or(tight.then_some(first))?;
    Some((line[..colon].trim().trim_matches(['"', '\'']), colon + 1))
}

/// What a person most likely meant by a value that YAML rejects.
fn salvage(raw: &str) -> Value {
    let clean = |text: &str| Value::Text(text::squeeze(text.trim().trim_matches(['"', '“', '”'])));
    let raw = raw.trim();
    let bullets: Option<Vec<_>> = split_lines(raw)
        .map(|line| line.trim().strip_prefix("- ").map(clean))
        .collect();
    match (bullets, raw.strip_prefix('[')) {
        (Some(items), _) => Value::List(items),
        (_, Some(list))
            if !list.starts_with('[') && list.find(']').is_none_or(|at| at + 1 == list.len()) =>
        {
            Value::List(list.trim_end_matches(']').split(',').map(clean).collect())
        }
        _ => clean(raw),
    }
}
