//! Reads an architecture decision record, which states its status and its date in prose.

use std::ops::Range;

use crate::{
    date::Date,
    engram::Engram,
    lifecycle::Status,
    link::{Link, LinkForm},
    text::{fold, starts_with_digit, words},
};

/// How many lines at the top of the body may give the status or the date.
const HEAD_LINES: usize = 15;
/// How many lines of a section `Status` are read.
const MAX_STATUS_LINES: usize = 12;
/// The words that may follow a status. Before any other, it is only the first word of a sentence.
const WORDS_AFTER_A_STATUS: [&str; 7] = ["by", "on", "in", "as", "at", "since", "with"];
/// A record's number has at least this many digits, unless `ADR` stands before it. Pages are often
/// ordered by two.
const MIN_DIGITS: usize = 3;
const STATUSES: [&str; 10] = [
    "archived",
    "legacy",
    "proposed",
    "draft",
    "accepted",
    "approved",
    "pending",
    "rejected",
    "deprecated",
    "superseded",
];
/// The names of the folders in which projects keep their records.
const FOLDERS: [&str; 5] = [
    "adr",
    "adrs",
    "decisions",
    "decision-records",
    "architecture-decisions",
];

/// A line that states a status, without what leads up to that.
struct Statement {
    line: usize,
    span: Range<usize>,
}

/// Gives a decision record its status, its first day, its number and its relations.
pub(crate) fn complete(note: &mut Engram) {
    let number = number_in(note.summary.stem());
    let stem = note.summary.stem();
    let digits = stem.bytes().take_while(u8::is_ascii_digit).count();
    let is_filed = (number.is_some() && (digits == 0 || digits >= MIN_DIGITS))
        || note
            .summary
            .folder()
            .split('/')
            .any(|name| FOLDERS.contains(&fold(name).as_str()));
    let has_decision = note
        .headings()
        .iter()
        .any(|heading| heading.text.starts_with("Decision"));
    let is_superseded_by = note.summary.status.as_str().contains(" by ");
    if !is_filed && !has_decision && !is_superseded_by {
        return;
    }
    let statements = statements(note);
    let stated = statements
        .iter()
        .filter_map(|statement| status_in(&note.text[statement.span.clone()]));
    // A record that was accepted and later superseded may say both.
    let Some(status) = stated.max_by_key(Status::is_retired) else {
        return;
    };
    for statement in &statements {
        add_relations(note, statement);
    }

    let in_prose = note.field("status").is_none();
    let is_record = has_decision || in_prose || is_superseded_by || number.is_some();
    let date = date_of(note).filter(|_| is_record);
    let summary = &mut note.summary;
    if in_prose || is_superseded_by {
        summary.status = status;
    }
    summary.window.valid_from = summary
        .window
        .valid_from
        .or(date.filter(|day| summary.window.covers(*day)));
    summary.traits.updated = summary.traits.updated.or(date);
    summary.traits.is_decision = is_record;
    summary.traits.other_names.extend(number.map(record_name));
}

impl Engram {
    /// Puts `status` in place of the one that a decision record states in its text. Returns false,
    /// and changes nothing, if this is no such record or would not read that status back.
    #[doc(hidden)]
    pub fn restate_status(&mut self, status: &str) -> bool {
        if !self.summary.traits.is_decision || self.field("status").is_some() {
            return false;
        }
        let all = statements(self);
        let stated = all.iter().filter_map(|statement| {
            let status = status_in(&self.text[statement.span.clone()])?;
            Some((statement.span.clone(), status.is_retired()))
        });
        let Some((span, _)) = stated.max_by_key(|&(_, is_retired)| is_retired) else {
            return false;
        };
        let old = &self.text[span.clone()];
        let word = words(old).next().unwrap_or_default();
        let start = span.start + old.find(word).unwrap_or_default();
        let mut characters = status.chars();
        let initial = characters.next().into_iter().flat_map(char::to_uppercase);
        let replacement = (
            start..start + word.len(),
            initial.chain(characters).collect(),
        );

        let mut edited = self.clone();
        let is_read_back = edited.splice(vec![replacement]).is_ok()
            && Some(&edited.summary.status) == status_in(status).as_ref();
        if is_read_back {
            *self = edited;
        }
        is_read_back
    }
}

/// Returns the name by which a link finds the record with this number.
fn record_name(number: u32) -> String {
    format!("ADR-{number}")
}

/// Returns the number with which a name such as `0007-use-postgres` or `ADR 7` starts. A date is none.
fn number_in(name: &str) -> Option<u32> {
    let has_prefix = name
        .get(.."adr".len())
        .is_some_and(|start| start.eq_ignore_ascii_case("adr"));
    let name = if has_prefix {
        name["adr".len()..].trim_start_matches(['-', '_', ' ', '#'])
    } else {
        name
    };
    let rest = name.trim_start_matches(|character: char| character.is_ascii_digit());
    if starts_with_digit(rest.trim_start_matches(['-', '_'])) {
        return None;
    }
    name[..name.len() - rest.len()].parse().ok()
}

/// Returns the field `status` if there is one, and else the lines that state it.
fn statements(note: &Engram) -> Vec<Statement> {
    if let Some(field) = note.field("status") {
        let span = field.place.map(|place| place.after_colon());
        return Vec::from_iter(span.map(|span| Statement {
            line: field.line,
            span,
        }));
    }
    let mut statements = Vec::from_iter(labelled(note, "status"));
    let headings = note.headings();
    if let Some(index) = headings
        .iter()
        .position(|heading| fold(heading.text.trim_end_matches(':')) == "status")
    {
        let end = headings
            .get(index + 1)
            .map_or(note.lines.count() + 1, |next| next.line);
        let numbers = (headings[index].line + 1..end).take(MAX_STATUS_LINES);
        statements.extend(numbers.map(|line| Statement {
            line,
            span: note.lines.span(line, line),
        }));
    }
    for statement in &mut statements {
        // A status that is struck out has been replaced by what follows it.
        if let Some((_, rest)) = note.text[statement.span.clone()].rsplit_once("~~") {
            statement.span.start = statement.span.end - rest.len();
        }
    }
    statements
}

/// Returns what follows `label:` or `| label |` on one of the first lines, whatever marks stand around
/// the label.
fn labelled(note: &Engram, label: &str) -> Option<Statement> {
    let first = note.lines.line_of(note.frontmatter.body_start);
    (first..=note.lines.count())
        .take(HEAD_LINES)
        .find_map(|line| {
            let span = note.lines.span(line, line);
            let written = note.text[span.clone()].trim_start_matches('|');
            let (lead, rest) = written.split_once([':', '|'])?;
            let is_label = lead
                .trim_matches(|character: char| !character.is_alphanumeric())
                .eq_ignore_ascii_case(label);
            is_label.then_some(Statement {
                line,
                span: span.end - rest.len()..span.end,
            })
        })
}

fn status_in(statement: &str) -> Option<Status> {
    let word = fold(words(statement).next()?).replace("superceded", "superseded");
    let after_word = statement
        .trim_start_matches(|character: char| !character.is_alphabetic())
        .trim_start_matches(char::is_alphabetic);
    let goes_on = after_word.trim_start().starts_with(char::is_alphabetic)
        && words(after_word)
            .next()
            .is_some_and(|next| !WORDS_AFTER_A_STATUS.contains(&&*fold(next)));
    (STATUSES.contains(&word.as_str()) && !goes_on).then(|| Status::new(&word))
}

fn date_of(note: &Engram) -> Option<Date> {
    if let Some(field) = note.field("date") {
        return field.value.as_str()?.parse().ok();
    }
    let Some(statement) = labelled(note, "date") else {
        // Log4brains starts a record's name with its day.
        let (year, rest) = note.summary.stem().split_at_checked("yyyy".len())?;
        let (month, day) = rest.get(.."mmdd".len())?.split_at_checked("mm".len())?;
        return Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
            .filter(|_| starts_with_digit(month));
    };
    let written = &note.text[statement.span];
    written
        .trim_matches(|character: char| !character.is_alphanumeric())
        .parse()
        .ok()
}

/// Types the links of a statement such as `Superseded by …`, or makes one of the number in it.
fn add_relations(note: &mut Engram, statement: &Statement) {
    let written = &note.text[statement.span.clone()];
    let first_word = words(written).next().map(fold).unwrap_or_default();
    let kind = match first_word.replace("supercede", "supersede").as_str() {
        "superseded" => "superseded_by",
        "supersedes" => "supersedes",
        _ => return,
    };
    let links = &mut note.summary.links;
    if links.iter().all(|link| link.line != statement.line) {
        let named = written
            .find("](")
            .map(|offset| &written[offset + "](".len()..])
            .into_iter();
        let mut numbers = named
            .chain(written.split([' ', '[', '"', '\'']))
            .filter_map(|word| number_in(word.rsplit('/').next()?));
        let Some(number) = numbers.next() else {
            return;
        };
        let mut link = Link::new(LinkForm::Number, record_name(number), 0..0);
        link.line = statement.line;
        links.push(link);
    }
    for link in links.iter_mut().filter(|link| link.line == statement.line) {
        kind.clone_into(&mut link.kind);
    }
}
