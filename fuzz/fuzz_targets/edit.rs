//! Checks that an edit either does what it says or changes nothing, and that what it writes reads
//! back the same.
//!
//! The input is a note and then its edits. Each edit is [`EDIT_SEPARATOR`], a byte that picks one
//! of [`EDITS`], and two texts with [`ARGUMENT_SEPARATOR`] between them.
#![no_main]

use engram_model::{Dialect, EditError, Engram, Problem, ProblemKind, Value, text};

const EDIT_SEPARATOR: u8 = 1;
const ARGUMENT_SEPARATOR: char = '\u{2}';
/// The most edits that one input makes.
const MAX_EDITS: usize = 4;
const EDITS: [Edit; 11] = [
    Edit::Set,
    Edit::Unset,
    Edit::Push,
    Edit::AddTag,
    Edit::Append,
    Edit::AppendToSection,
    Edit::Replace,
    Edit::ReplaceSection,
    Edit::RenameTag,
    Edit::Retarget,
    Edit::AddRelation,
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(bytes));

fn check(bytes: &[u8]) {
    let mut parts = bytes.split(|&byte| byte == EDIT_SEPARATOR);
    let note = parts.next().unwrap_or_default();
    let dialect = Dialect::ALL[note.len() % Dialect::ALL.len()];
    let mut engram = Engram::parse_as("note.md", note, &dialect.into());
    for (&choice, arguments) in parts.filter_map(<[u8]>::split_first).take(MAX_EDITS) {
        let edit = EDITS[usize::from(choice) % EDITS.len()];
        let arguments = String::from_utf8_lossy(arguments);
        let (subject, new) = arguments
            .split_once(ARGUMENT_SEPARATOR)
            .unwrap_or(("tags", &arguments));
        check_edit(&mut engram, edit, subject, new);
    }
}

/// Makes one edit. `subject` is the key, heading, tag or text that it acts on.
fn check_edit(engram: &mut Engram, edit: Edit, subject: &str, new: &str) {
    let before = engram.clone();
    if edit.apply(engram, subject, new).is_err() {
        assert_eq!(engram.text(), before.text());
        return;
    }
    // A damaged file accepts an edit that changes nothing, and is then not written.
    if engram.text() != before.text() {
        let read_back = Engram::parse_as("note.md", &engram.to_bytes(), engram.conventions());
        assert_eq!(read_back.text(), engram.text());
    }
    // A file of mixed encodings keeps its other bytes, but reads as UTF-8 once the stray ones go.
    let keeps_encoding = encoding_problem(engram) == encoding_problem(&before);
    if keeps_encoding && matches!(edit, Edit::Set | Edit::Unset | Edit::Push) {
        assert_eq!(
            fields_except(engram, subject),
            fields_except(&before, subject)
        );
        // An empty line sets the first property of a Logseq page off from its text.
        let keeps_body = engram.body().trim_start() == before.body().trim_start();
        let has_fields_in_body = !before.inline_fields().is_empty();
        assert!(keeps_body || has_fields_in_body);
    }
    if matches!(edit, Edit::Set) {
        // Logseq reads a single tag or alias as a list of one.
        let written = engram.field(subject).map(|field| field.value.scalars());
        assert_eq!(written, Some(vec![new]));
    }
}

fn encoding_problem(engram: &Engram) -> Option<&Problem> {
    let mut problems = engram.problems().iter();
    problems.find(|problem| problem.kind == ProblemKind::Encoding)
}

fn fields_except<'a>(engram: &'a Engram, key: &str) -> Vec<(&'a str, &'a Value)> {
    engram
        .fields()
        .iter()
        .filter(|field| text::key(&field.key) != text::key(key))
        .map(|field| (field.key.as_str(), &field.value))
        .collect()
}

#[derive(Clone, Copy)]
enum Edit {
    Set,
    Unset,
    Push,
    AddTag,
    Append,
    AppendToSection,
    Replace,
    ReplaceSection,
    RenameTag,
    Retarget,
    AddRelation,
}

impl Edit {
    fn apply(self, engram: &mut Engram, subject: &str, new: &str) -> Result<(), EditError> {
        match self {
            Self::Set => engram.set(subject, new),
            Self::Unset => engram.unset(subject),
            Self::Push => engram.push(subject, new),
            Self::AddTag => engram.add_tag(new),
            Self::Append => engram.append(new),
            Self::AppendToSection => engram.append_to_section(subject, new),
            Self::Replace => engram.replace(subject, new),
            Self::ReplaceSection => engram.replace_section(subject, new),
            Self::RenameTag => engram.rename_tag(subject, new),
            Self::Retarget => match engram.summary().links.first().cloned() {
                Some(link) => engram.retarget(&[(link, new.to_owned())]),
                None => engram.retarget(&[]),
            },
            Self::AddRelation => engram.add_relations(&[("relates_to", new)]),
        }
    }
}
