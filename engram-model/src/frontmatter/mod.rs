//! Finds the frontmatter block and reads its fields, keeping what it can of invalid YAML.

pub(crate) mod properties;
pub(crate) mod toml;

use std::{
    collections::{HashMap, HashSet, VecDeque},
    ops::Range,
};

use crate::{
    compact::Span,
    dialect::Dialect,
    limits::MAX_FRONTMATTER_BYTES,
    problem::{Problem, ProblemKind},
    text::{self, Lines, split_lines},
    value::Value,
    yaml::{self, YamlError},
};

/// The most repeated keys that are reported for one note.
const MAX_REPEATS_REPORTED: usize = 10;
/// The most characters of a key that a message quotes.
const MAX_QUOTED_CHARS: usize = 60;

/// The block of fields at the top of a note.
#[derive(Clone, Debug, Default)]
pub(crate) struct Frontmatter {
    pub(crate) fields: Box<[Field]>,
    /// The text between the fences, if there is a block.
    pub(crate) inner: Option<Span>,
    pub(crate) body_start: usize,
    /// How the fields are written, or would be.
    pub(crate) syntax: Syntax,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Syntax {
    #[default]
    Yaml,
    Toml,
    /// Lines of `key:: value`.
    Properties,
    /// An object, as Hugo allows it. It is read, and never edited.
    Json,
}

/// One top-level key of the frontmatter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// The key in lower case, with `_` for `-` and space.
    pub key: String,
    /// The value of the key.
    pub value: Value,
    /// The line of the key, from 1.
    pub line: usize,
    /// This is absent where the block is laid out in a way that line edits can't follow.
    pub(crate) place: Option<Place>,
}

/// Where a field stands in the text of its note, whose size limit keeps offsets within 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    start: u32,
    after_colon: u32,
    end: u32,
}

impl Place {
    fn new(whole: Range<usize>, after_colon: usize) -> Self {
        Self {
            start: whole.start as u32,
            after_colon: after_colon as u32,
            end: whole.end as u32,
        }
    }

    /// Returns the field's lines, from its key to the last line that holds part of its value.
    pub(crate) fn whole(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Returns the part of those lines that follows the key's colon.
    pub(crate) fn after_colon(self) -> Range<usize> {
        self.after_colon as usize..self.end as usize
    }
}

impl Frontmatter {
    /// Reads the frontmatter of `text`, and adds what is wrong with it to `problems`.
    pub(crate) fn parse(
        text: &str,
        lines: &Lines,
        dialect: Dialect,
        problems: &mut Vec<Problem>,
    ) -> Self {
        match Self::parse_fenced(text, lines, problems) {
            Some(frontmatter) => frontmatter,
            None if dialect == Dialect::Logseq => properties::parse(text, lines),
            None => Self::parse_json(text, lines).unwrap_or_default(),
        }
    }

    fn parse_json(text: &str, lines: &Lines) -> Option<Self> {
        let is_object = text.starts_with('{') && split_lines(text).next()?.trim_end() == "{";
        let head = &text[..text.floor_char_boundary(MAX_FRONTMATTER_BYTES)];
        let end = is_object.then(|| head.find("\n}"))?? + "\n}".len();
        let Value::Map(pairs) = yaml::parse(&text[..end]).ok()? else {
            return None;
        };
        Some(Self {
            fields: place_fields(pairs, Vec::new(), lines, 1).into(),
            inner: None,
            body_start: lines.end_of_line_at(end - 1),
            syntax: Syntax::Json,
        })
    }

    fn parse_fenced(text: &str, lines: &Lines, problems: &mut Vec<Problem>) -> Option<Self> {
        let fences = find_fences(text, lines, problems)?;
        let inner = lines.start(fences.opening_line + 1)..lines.start(fences.closing_line);
        let fields = if inner.len() > MAX_FRONTMATTER_BYTES {
            let message = "the frontmatter is larger than the limit of 256 KiB and was not read";
            problems.push(Problem::new(
                ProblemKind::Limit,
                lines.line_of(inner.start),
                message,
            ));
            Vec::new()
        } else if fences.syntax == Syntax::Toml {
            toml::read_fields(text, inner.clone(), lines, problems)
        } else {
            read_fields(text, inner.clone(), lines, problems)?
        };
        report_repeated_keys(&fields, problems);
        Some(Self {
            fields: fields.into(),
            inner: Some(Span::new(inner)),
            body_start: lines.start(fences.closing_line + 1),
            syntax: fences.syntax,
        })
    }

    /// Returns the first field with this key, which must be spelled as [`text::key`] spells it.
    pub(crate) fn get(&self, key: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.key == key)
    }
}

/// The `---` or `+++` lines around a frontmatter block.
struct Fences {
    syntax: Syntax,
    opening_line: usize,
    closing_line: usize,
}

fn find_fences(text: &str, lines: &Lines, problems: &mut Vec<Problem>) -> Option<Fences> {
    let line = |number| text[lines.span(number, number)].trim_end();
    let opening_line = (1..=lines.count()).find(|&number| !line(number).is_empty())?;
    let (syntax, closing_fences) = match line(opening_line) {
        "---" => (Syntax::Yaml, ["---", "..."]),
        "+++" => (Syntax::Toml, ["+++", "+++"]),
        _ => return None,
    };
    for closing_line in opening_line + 1..=lines.count() {
        if closing_fences.contains(&line(closing_line)) {
            return Some(Fences {
                syntax,
                opening_line,
                closing_line,
            });
        }
    }
    let first_line = line(opening_line + 1);
    if key_colon(first_line).is_some() || (syntax == Syntax::Toml && first_line.contains('=')) {
        let fence = closing_fences[0];
        let message = format!(
            "unclosed frontmatter block: no `{fence}` line ends it, so all of it is read as body"
        );
        problems.push(Problem::new(
            ProblemKind::Frontmatter,
            opening_line,
            message,
        ));
    }
    None
}

/// Reads the fields in `text[inner]`. Returns `None` if that is only prose between two rules.
fn read_fields(
    text: &str,
    inner: Range<usize>,
    lines: &Lines,
    problems: &mut Vec<Problem>,
) -> Option<Vec<Field>> {
    let first_line = lines.line_of(inner.start);
    let entries = find_entries(text, inner.clone());
    let mut problem = match yaml::parse(&text[inner]) {
        Ok(Value::Null) => return Some(Vec::new()),
        Ok(Value::Map(pairs)) => return Some(place_fields(pairs, entries, lines, first_line)),
        Err(YamlError::PastLimit(limit)) => {
            let message = format!("the frontmatter {limit} and was not read");
            problems.push(Problem::new(ProblemKind::Limit, first_line, message));
            return Some(Vec::new());
        }
        Err(YamlError::Syntax { message, line }) => invalid(first_line + line - 1, &message),
        Ok(_) => invalid(first_line, "it is not a list of `key: value` lines"),
    };
    if entries.is_empty() {
        return None;
    }

    // The block as a whole is invalid, so each entry is read alone.
    let mut fields = Vec::with_capacity(entries.len());
    let mut first_invalid_line = None;
    for Entry { key, place } in entries {
        let line = lines.line_of(place.whole().start);
        let value = match yaml::parse(&text[place.whole()]) {
            Ok(Value::Map(mut pairs)) if pairs.len() == 1 => {
                let (_, value) = pairs.remove(0);
                value
            }
            _ => {
                first_invalid_line.get_or_insert(line);
                salvage(&text[place.after_colon()])
            }
        };
        fields.push(Field {
            key,
            value,
            line,
            place: Some(place),
        });
    }
    // YAML often notices a fault some lines after it, so the entry's own line is the better guide.
    if let Some(line) = first_invalid_line {
        problem.line = line;
    }
    problems.push(problem);
    Some(fields)
}

fn invalid(line: usize, cause: &str) -> Problem {
    let message = format!("invalid frontmatter: {cause}");
    Problem::new(ProblemKind::Frontmatter, line, message)
}

/// Makes a field of each pair that YAML read, with the place of the entry that has its key.
fn place_fields(
    pairs: Vec<(String, Value)>,
    entries: Vec<Entry>,
    lines: &Lines,
    first_line: usize,
) -> Vec<Field> {
    let mut places: HashMap<String, VecDeque<Place>> = HashMap::new();
    for Entry { key, place } in entries {
        places.entry(key).or_default().push_back(place);
    }
    let mut fields = Vec::with_capacity(pairs.len());
    for (name, value) in pairs {
        let key = text::key(&name);
        let place = places.get_mut(&key).and_then(VecDeque::pop_front);
        let line = place.map_or(first_line, |place| lines.line_of(place.whole().start));
        fields.push(Field {
            key,
            value,
            line,
            place,
        });
    }
    fields
}

fn report_repeated_keys(fields: &[Field], problems: &mut Vec<Problem>) {
    let mut seen = HashSet::new();
    let repeats = fields.iter().filter(|field| !seen.insert(&field.key));
    for field in repeats.take(MAX_REPEATS_REPORTED) {
        let key = text::excerpt(&field.key, MAX_QUOTED_CHARS);
        problems.push(invalid(
            field.line,
            &format!("the key `{key}` stands twice"),
        ));
    }
}

/// A top-level key and its lines, found without parsing YAML.
struct Entry {
    key: String,
    place: Place,
}

/// Finds the top-level keys by the look of their lines, which works on invalid YAML too.
fn find_entries(text: &str, inner: Range<usize>) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut start = inner.start;
    for line in split_lines(&text[inner]) {
        let end = start + line.len();
        if let Some(colon) = key_colon(line) {
            let name = line[..colon].trim().trim_matches(['"', '\'']);
            entries.push(Entry {
                key: text::key(name),
                place: Place::new(start..end, start + colon + 1),
            });
        } else if let Some(entry) = entries.last_mut()
            && continues_value(&text[entry.place.after_colon().start..start], line)
        {
            entry.place.end = end as u32;
        }
        start = end;
    }
    entries
}

/// Returns whether `line`, which has no key, is part of the value that starts with `value_so_far`.
fn continues_value(value_so_far: &str, line: &str) -> bool {
    let content = line.trim();
    if content.starts_with('#') {
        // The line is a comment, unless it is indented under a block scalar.
        return line.starts_with(' ') && value_so_far.trim_start().starts_with(['|', '>']);
    }
    !content.is_empty()
}

/// Returns the offset of the colon that ends the key of `line`, if it starts with a key.
fn key_colon(line: &str) -> Option<usize> {
    if line.starts_with(char::is_whitespace)
        || line.starts_with(['#', '-', '[', ']', '{', '}', '*', '>', '|'])
    {
        return None;
    }
    for (colon, _) in line.match_indices(':') {
        let rest = &line[colon + 1..];
        if rest.is_empty() || rest.starts_with(char::is_whitespace) {
            return Some(colon);
        }
    }
    // `status:draft` is a slip that people make, but `https://` is not a key.
    let (name, rest) = line.split_once(':')?;
    let is_word = name
        .chars()
        .all(|character| character.is_alphabetic() || character == '_');
    (is_word && !rest.starts_with("//")).then_some(name.len())
}

/// Returns what a person most likely meant by a value that YAML rejects.
fn salvage(written: &str) -> Value {
    let as_text =
        |text: &str| Value::Text(text::squeeze(text.trim().trim_matches(['"', '“', '”'])));
    let written = written.trim();
    let bullets: Option<Vec<Value>> = split_lines(written)
        .map(|line| line.trim().strip_prefix("- ").map(as_text))
        .collect();
    if let Some(items) = bullets {
        return Value::List(items);
    }
    // One pair of brackets is a list, even if it is left open. Text after the pair makes it prose.
    if let Some(list) = written.strip_prefix('[')
        && !list.starts_with('[')
        && list.find(']').is_none_or(|close| close + 1 == list.len())
    {
        return Value::List(list.trim_end_matches(']').split(',').map(as_text).collect());
    }
    as_text(written)
}
