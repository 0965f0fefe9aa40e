//! Cuts a file of instructions into engrams, one for each subject.

use std::{
    collections::{HashSet, VecDeque},
    fs,
    io::ErrorKind,
    ops::Range,
    path::{Path, PathBuf},
};

use engram_loop::{NewEngram, plumbing::Passage};
use engram_model::{
    Engram, LinkForm, Value,
    text::{excerpt, fold, split_path, without_controls},
};

use super::{
    Places,
    sources::{MEMORY_INDEX, Reach, Source},
};

/// No agent reads a larger file of instructions.
const MAX_FILE_MEBIBYTES: u64 = 1;
const MAX_FILE_BYTES: u64 = MAX_FILE_MEBIBYTES << 20;
/// How deep one file may include another with `@path`, as in Claude Code.
const MAX_INCLUDE_DEPTH: usize = 4;
/// A section that is longer than this is cut again at the headings within it.
const MAX_SECTION_BYTES: usize = 4000;
/// Headings up to this level always start an engram.
const SUBJECT_LEVEL: u8 = 2;
/// How the line starts with which Claude Code opens each file that it generates.
const GENERATED_PREFACE: &str = "This file provides guidance to Claude Code";
const MAX_TITLE_CHARS: usize = 120;
/// The fields with which agents limit a rule to some files.
const PATTERN_FIELDS: [&str; 3] = ["paths", "globs", "applyTo"];

/// Returns the passages of those `sources` that exist, and of the files that they include. Also
/// returns a notice for each file that is left out.
pub(super) fn read_all(places: &Places, sources: Vec<Source>) -> (Vec<Passage>, Vec<String>) {
    let mut passages = Vec::new();
    let mut notices = Vec::new();
    let mut seen = HashSet::new();
    let mut waiting: VecDeque<_> = sources.into_iter().map(|source| (source, 0)).collect();
    while let Some((source, depth)) = waiting.pop_front() {
        let file = match dunce::canonicalize(&source.file) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                continue;
            }
            file => file.unwrap_or_else(|_| source.file.clone()),
        };
        let is_note = |root: &PathBuf| {
            let within = file.strip_prefix(root).map(Path::to_string_lossy);
            within.is_ok_and(|path| path.ends_with(".md") && !path.starts_with('.'))
        };
        if !seen.insert(file.clone()) || places.domains.iter().any(is_note) {
            continue;
        }
        match read(places, &source, &file) {
            Ok(document) => {
                passages.extend(cut(places, &source, &document));
                let included =
                    includes(places, &source, &document).filter(|_| depth < MAX_INCLUDE_DEPTH);
                waiting.extend(included.map(|source| (source, depth + 1)));
            }
            Err(cause) => notices.push(format!("{} is left out: {cause}", source.name)),
        }
    }
    (passages, notices)
}

fn read(places: &Places, source: &Source, file: &Path) -> Result<Engram, String> {
    // A cloned repository could otherwise have any file of the user's copied into its domain.
    if source.is_in_checkout && !file.starts_with(&places.project) {
        return Err("it leads out of the project".into());
    }
    let metadata = file.metadata().map_err(|error| error.to_string())?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(format!("it is no file of at most {MAX_FILE_MEBIBYTES} MiB"));
    }
    let bytes = fs::read(file).map_err(|error| error.to_string())?;
    let name = split_path(&source.name).1.trim_start_matches('.');
    let stem = name.split('.').next().unwrap_or(name);
    let document = Engram::parse(&format!("{stem}.md"), &bytes);
    if document.summary().has_conflict {
        return Err("it has an unsettled merge conflict".into());
    }
    Ok(document)
}

/// Returns the markdown files that `document` includes with `@path`.
fn includes<'a>(
    places: &'a Places,
    source: &'a Source,
    document: &'a Engram,
) -> impl Iterator<Item = Source> {
    let words = document.body().split_whitespace();
    let paths = words.filter_map(|word| word.strip_prefix('@'));
    let paths = paths.map(|path| path.trim_end_matches(['.', ',', ';', ')']));
    paths.filter(|path| path.ends_with(".md")).map(|path| {
        let folder = source.file.parent().unwrap_or(&places.project);
        let (file, name) = match (path.strip_prefix("~/"), split_path(&source.name).0) {
            (Some(within), _) => (places.user_home.join(within), path.to_owned()),
            (None, "") => (folder.join(path), path.trim_start_matches("./").to_owned()),
            (None, parent) => (
                folder.join(path),
                format!("{parent}/{}", path.trim_start_matches("./")),
            ),
        };
        Source {
            file,
            name,
            is_one_subject: false,
            ..source.clone()
        }
    })
}

fn cut(places: &Places, source: &Source, document: &Engram) -> Vec<Passage> {
    let mut sources = HashSet::new();
    let mut passages = Vec::new();
    for (heading, span) in sections(source, document) {
        let content = trimmed(&with_plain_links(source, document, span));
        if !content
            .lines()
            .any(|line| !line.starts_with('#') && line.contains(char::is_alphanumeric))
        {
            continue;
        }
        let mut name = match &heading {
            Some(heading) => format!("{}#{heading}", source.name),
            None => source.name.clone(),
        };
        while !sources.insert(fold(&name)) {
            name.push('\'');
        }
        let title = heading.unwrap_or_else(|| title_of(places, source, document));
        let mut engram =
            NewEngram::new(excerpt(&without_controls(&title), MAX_TITLE_CHARS), content);
        engram.fields = fields(source, document);
        passages.push(Passage {
            source: name,
            engram,
            project: (source.reach != Reach::User).then(|| places.project_name()),
            is_private: source.reach != Reach::Project,
        });
    }
    passages
}

/// Returns the text of each subject, with its heading unless it is the start of the file.
fn sections(source: &Source, document: &Engram) -> Vec<(Option<String>, Range<usize>)> {
    let end = document.text().len();
    let mut start = end - document.body().len();
    let mut title = None;
    let mut sections = Vec::new();
    let mut is_in_long_section = false;
    let mut parent = "";
    let headings = document.headings();
    for (position, heading) in headings.iter().enumerate() {
        let is_title = position == 0 && heading.level == 1;
        if is_title && document.text()[start..heading.span.start].trim().is_empty() {
            start = heading.span.end;
            continue;
        }
        let is_subject = heading.level <= SUBJECT_LEVEL;
        let is_part = heading.level == SUBJECT_LEVEL + 1 && is_in_long_section;
        if source.is_one_subject || heading.text.is_empty() || !(is_subject || is_part) {
            continue;
        }
        sections.push((title, start..heading.span.start));
        start = heading.span.end;
        if is_part {
            title = Some(format!("{parent}: {}", heading.text));
        } else {
            let mut later = headings[position + 1..].iter();
            let next = later.find(|next| next.level <= SUBJECT_LEVEL);
            is_in_long_section =
                next.map_or(end, |next| next.span.start) - start > MAX_SECTION_BYTES;
            parent = &heading.text;
            title = Some(heading.text.clone());
        }
    }
    sections.push((title, start..end));
    sections
}

/// Returns a title for the start of a file. A name such as `CLAUDE.md` alone would say nothing.
fn title_of(places: &Places, source: &Source, document: &Engram) -> String {
    let summary = document.summary();
    let is_file_name = split_path(&source.name)
        .1
        .trim_start_matches('.')
        .starts_with(&summary.title);
    if !is_file_name || document.field("name").is_some() {
        return summary.title.clone();
    }
    if source.is_one_subject {
        return summary
            .description
            .as_ref()
            .unwrap_or(&summary.title)
            .clone();
    }
    match (&source.applies_to, source.reach) {
        (Some(folder), _) => format!("Working in {}", folder.trim_end_matches('/')),
        (None, Reach::User) => "Working with this user".to_owned(),
        (None, _) => format!("Working in {}", places.project_name()),
    }
}

/// Returns the text at `span`, in which a link to a file has become that file's path, since it
/// would lead nowhere from the domain. The entries of a memory's index are left out.
fn with_plain_links(source: &Source, document: &Engram, span: Range<usize>) -> String {
    let text = document.text();
    let links = document.summary().links.iter().chain(document.file_links());
    let mut links: Vec<_> = links
        .filter(|link| link.form == LinkForm::Markdown)
        .collect();
    links.retain(|link| span.contains(&link.span.start) && !link.span.is_empty());
    links.sort_by_key(|link| link.span.start);
    let is_index = source.file.ends_with(MEMORY_INDEX);

    let mut plain = String::new();
    let mut position = span.start;
    for link in links {
        let Some(before) = text.get(position..link.span.start) else {
            continue;
        };
        let label = before
            .strip_suffix("](")
            .and_then(|rest| rest.rsplit_once('['));
        let (Some((lead, label)), Some(rest)) = (label, text[link.span.end..span.end].find(')'))
        else {
            continue;
        };
        position = link.span.end + rest + 1;
        if is_index {
            plain += lead.trim_end_matches(['-', '*', ' ']);
            position += text[position..span.end]
                .find('\n')
                .unwrap_or(span.end - position);
        } else if label.trim_matches('`') == link.target {
            plain += &format!("{lead}`{}`", link.target);
        } else {
            plain += &format!("{}{label} (`{}`)", lead.trim_end_matches('!'), link.target);
        }
    }
    plain + &text[position..span.end]
}

/// Returns `plain` without the lines that only include other files, and the empty ones around it.
fn trimmed(plain: &str) -> String {
    let is_include = |line: &&str| {
        line.starts_with('@') && line.trim_end().ends_with(".md") && !line.trim().contains(' ')
    };
    let lines = plain
        .lines()
        .filter(|line| !is_include(line) && !line.starts_with(GENERATED_PREFACE));
    // A rule at the start would be read as frontmatter.
    let is_filler = |line: &&str| line.trim_matches(['-', '+', ' ']).is_empty();
    let mut lines: Vec<&str> = lines.skip_while(is_filler).collect();
    while lines.pop_if(|line| is_filler(&&**line)).is_some() {}
    lines.join("\n") + "\n"
}

/// Returns the description, the type and the files of a rule as an engram's fields.
fn fields(source: &Source, document: &Engram) -> Vec<(String, Value)> {
    let summary = document.summary();
    let mut fields = Vec::new();
    for (key, text) in [
        ("type", &summary.kind),
        ("description", &summary.description),
    ] {
        let text = text.clone().filter(|_| source.is_one_subject);
        fields.extend(text.map(|text| (key.to_owned(), Value::Text(text))));
    }
    let mut patterns = Vec::from_iter(source.applies_to.clone());
    // Cursor writes `globs: *.ts`, which is no YAML, so the lines are read as they stand.
    let frontmatter = &document.text()[..document.text().len() - document.body().len()];
    for key in PATTERN_FIELDS {
        let written = frontmatter
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        let scalars = match document.field(key) {
            Some(field) => field.value.scalars(),
            None => Vec::from_iter(written),
        };
        patterns.extend(scalars.into_iter().flat_map(patterns_in));
    }
    if !patterns.is_empty() {
        let patterns = patterns.into_iter().map(Value::Text);
        fields.push(("code".to_owned(), Value::List(patterns.collect())));
    }
    fields
}

/// Splits a list of patterns at its commas, other than those within braces.
fn patterns_in(list: &str) -> Vec<String> {
    let mut is_in_braces = false;
    let items = list.split(|character| {
        is_in_braces = character == '{' || (is_in_braces && character != '}');
        character == ',' && !is_in_braces
    });
    let patterns = items.map(|item| item.trim_matches([' ', '"', '\'', '[', ']']));
    let telling = patterns.filter(|pattern| pattern.contains(char::is_alphanumeric));
    telling.map(str::to_owned).collect()
}
