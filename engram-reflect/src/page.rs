//! Reads and edits one page: its H2 sections, and what its frontmatter records of them.

mod layout;
mod record;

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use engram_model::{
    Checksum, EditError, Engram,
    text::{split_lines, squeeze},
};

pub(crate) use self::{
    layout::ORDER_KEY,
    record::{Record, Source},
};
use crate::error::ReflectError;

/// The number of hex digits in a generated id.
const GENERATED_ID_LENGTH: usize = 8;

/// A parsed page.
pub(crate) struct Page {
    pub(crate) file: Engram,
    pub(crate) sections: Vec<Section>,
    /// A record with no section is of one that a person removed. A section with no record is one
    /// that a person added.
    pub(crate) records: Vec<Record>,
    sections_by_id: Positions,
    /// The keys are in ASCII lower case.
    sections_by_heading: Positions,
    records_by_id: Positions,
}

/// The position in a list of the first item with each key.
type Positions = HashMap<String, usize>;

/// An H2 section, which runs to the next H1 or H2.
pub(crate) struct Section {
    /// The id on its id line. If that is missing or taken, the id is derived from the heading.
    pub(crate) id: String,
    pub(crate) heading: String,
    /// The heading and the content, without the id line, with LF line ends.
    pub(crate) text: String,
    /// The bytes of the file that it takes up.
    pub(crate) span: Range<usize>,
}

/// A section's record, together with what the page holds for it at present.
pub(crate) struct Tracked {
    pub(crate) record: Record,
    /// The section's text, or `None` if a person removed it.
    pub(crate) text: Option<String>,
}

impl Page {
    pub(crate) fn new(file: Engram) -> Self {
        let sections = read_sections(&file);
        let records = Record::all_in(&file);
        Self {
            sections_by_id: positions(&sections, |section| section.id.clone()),
            sections_by_heading: positions(&sections, |section| {
                section.heading.to_ascii_lowercase()
            }),
            records_by_id: positions(&records, |record| record.id.clone()),
            file,
            sections,
            records,
        }
    }

    /// Returns whether `text` is one whole section, which would leave the next one as it is.
    pub(crate) fn is_one_section(text: &str) -> bool {
        let probe = Self::new(Engram::parse("", format!("{text}\n## End\n").as_bytes()));
        probe.sections.len() == 2 && probe.sections[0].text == text
    }

    /// Returns the section with this id, or else the first with this heading.
    pub(crate) fn section(&self, name: &str) -> Option<&Section> {
        if let Some(section) = self.section_with_id(name.trim_start_matches("r:")) {
            return Some(section);
        }
        let position = *self.sections_by_heading.get(&name.to_ascii_lowercase())?;
        Some(&self.sections[position])
    }

    fn section_with_id(&self, id: &str) -> Option<&Section> {
        let position = *self.sections_by_id.get(id)?;
        Some(&self.sections[position])
    }

    pub(crate) fn record(&self, id: &str) -> Option<&Record> {
        Some(&self.records[self.record_position(id)?])
    }

    /// Finds a section by id or heading, even one that a person added or removed.
    pub(crate) fn tracked(&self, name: &str) -> Result<Tracked, ReflectError> {
        let section = self.section(name);
        let id = section.map_or(name, |section| &section.id);
        let record = match self.record(id) {
            Some(record) => record.clone(),
            None if section.is_some() => Record {
                id: id.to_owned(),
                by_person: true,
                ..Record::default()
            },
            None => return Err(ReflectError::not_found(&format!("the section `{name}`"))),
        };
        let text = section.map(|section| section.text.clone());
        Ok(Tracked { record, text })
    }

    /// Returns whether the section differs from what the agent last left.
    pub(crate) fn is_edited(&self, section: &Section) -> bool {
        self.record(&section.id).and_then(|record| record.hash) != Some(hash(&section.text))
    }

    /// Puts `text` in place of the section `id`, or at the end, with its id line under the heading.
    pub(crate) fn put(&mut self, id: &str, text: &str) -> Result<(), EditError> {
        let span = self.section_with_id(id).map(|section| section.span.clone());
        self.put_at(span, id, text)
    }

    /// Puts the section `id` in place of the bytes at `span`, or with none at the end.
    fn put_at(
        &mut self,
        span: Option<Range<usize>>,
        id: &str,
        text: &str,
    ) -> Result<(), EditError> {
        let (heading, content) = split_heading(text);
        let mut marked = format!("{heading}<!-- r:{id} -->\n{content}");
        let mut file = self.file.clone();
        if let Some(span) = span {
            let is_last = span.end >= file.text().len();
            if !is_last {
                marked.push('\n');
            }
            if file.text().contains("\r\n") {
                marked = marked.replace('\n', "\r\n");
            }
            file.splice(vec![(span, marked)])?;
        } else {
            file.append(&format!("\n{marked}"))?;
        }
        *self = Self::new(file);
        Ok(())
    }

    /// Writes `record` to the frontmatter, in place of any with its id.
    pub(crate) fn set_record(&mut self, record: Record) -> Result<(), EditError> {
        match self.record_position(&record.id) {
            Some(position) => self.records[position] = record,
            None => self.records.push(record),
        }
        self.write_records()
    }

    /// Removes the record of the section `id` from the frontmatter.
    pub(crate) fn remove_record(&mut self, id: &str) -> Result<(), EditError> {
        if let Some(position) = self.record_position(id) {
            self.records.remove(position);
        }
        self.write_records()
    }

    fn record_position(&self, id: &str) -> Option<usize> {
        self.records_by_id.get(id).copied()
    }

    fn write_records(&mut self) -> Result<(), EditError> {
        Record::write_all(&self.records, &mut self.file)?;
        // The frontmatter has another length, so every section's span has moved.
        *self = Self::new(self.file.clone());
        Ok(())
    }
}

impl Tracked {
    /// Returns whether a person has added, changed or removed the section since it was recorded.
    pub(crate) fn is_edited(&self) -> bool {
        self.record.hash != self.text.as_deref().map(hash)
    }
}

/// Returns a checksum of `text` that rewrapping does not change.
pub(crate) fn hash(text: &str) -> Checksum {
    Checksum::of(squeeze(text))
}

/// Returns an id for a section or thread that depends only on `seed`.
pub(crate) fn generate_id(seed: &str) -> String {
    Checksum::of(seed).to_string()[..GENERATED_ID_LENGTH].to_owned()
}

/// Splits a section's text into its heading, which may take two lines, and the rest.
pub(crate) fn split_heading(text: &str) -> (&str, &str) {
    let parsed = Engram::parse("", text.as_bytes());
    let heading_end = parsed
        .headings()
        .first()
        .map_or(0, |heading| heading.span.end);
    text.split_at(heading_end)
}

fn positions<T>(items: &[T], key: fn(&T) -> String) -> Positions {
    let mut positions = Positions::new();
    for (position, item) in items.iter().enumerate() {
        positions.entry(key(item)).or_insert(position);
    }
    positions
}

fn read_sections(file: &Engram) -> Vec<Section> {
    let headings: Vec<_> = file
        .headings()
        .iter()
        .filter(|heading| heading.level <= 2)
        .collect();
    let mut ids = IdAllocator::default();
    let mut sections = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        if heading.level != 2 {
            continue;
        }
        let end = headings
            .get(index + 1)
            .map_or(file.text().len(), |next| next.span.start);
        let span = heading.span.start..end;

        let mut written_id = None;
        let mut lines = Vec::new();
        for line in split_lines(&file.text()[span.clone()]) {
            match parse_id_line(line) {
                Some(id) => written_id = written_id.or(Some(id)),
                None => lines.push(line.trim_end_matches(['\r', '\n'])),
            }
        }
        sections.push(Section {
            id: ids.allocate(written_id, &heading.text),
            heading: heading.text.clone(),
            text: format!("{}\n", lines.join("\n").trim_end()),
            span,
        });
    }
    sections
}

/// Returns the id in a line such as `<!-- r:a1 -->`.
fn parse_id_line(line: &str) -> Option<&str> {
    let comment = line.trim().strip_prefix("<!--")?.strip_suffix("-->")?;
    let id = comment.trim().strip_prefix("r:")?;
    record::is_valid_id(id).then_some(id)
}

/// Gives the sections of one page distinct ids.
#[derive(Default)]
struct IdAllocator {
    taken: HashSet<String>,
    /// How many ids have been derived from each heading, so that none is tried twice.
    attempts: HashMap<String, usize>,
}

impl IdAllocator {
    /// Returns the written id if it is free, and otherwise one derived from the heading.
    fn allocate(&mut self, written_id: Option<&str>, heading: &str) -> String {
        if let Some(id) = written_id
            && self.taken.insert(id.to_owned())
        {
            return id.to_owned();
        }
        let attempt = self.attempts.entry(heading.to_owned()).or_default();
        loop {
            let id = generate_id(&format!("{heading} {attempt}"));
            *attempt += 1;
            if self.taken.insert(id.clone()) {
                return id;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(text: &str) -> Page {
        Page::new(Engram::parse("page.md", text.as_bytes()))
    }

    #[test]
    fn a_section_runs_to_the_next_h1_or_h2_and_leaves_out_its_id_line() {
        let page = page("Intro\n\n## One\n<!-- r:a1 -->\nText\n### Deep\n\n# Title\nOutside\n");
        assert_eq!(page.sections.len(), 1);
        assert_eq!(page.sections[0].id, "a1");
        assert_eq!(page.sections[0].text, "## One\nText\n### Deep\n");
    }

    #[test]
    fn copied_sections_get_ids_of_their_own() {
        let page = page(&"## One\n<!-- r:a1 -->\n".repeat(4));
        let ids: std::collections::BTreeSet<_> =
            page.sections.iter().map(|section| &section.id).collect();
        assert_eq!(ids.len(), 4);
    }

    #[test]
    fn an_id_wins_over_a_heading() {
        let page = page("## two\n<!-- r:one -->\n## Other\n<!-- r:two -->\n");
        assert_eq!(page.section("r:two").unwrap().heading, "Other");
        assert_eq!(page.section("two").unwrap().heading, "Other");
        assert_eq!(page.section("TWO").unwrap().id, "one");
    }

    #[test]
    fn text_that_would_disturb_the_next_section_is_not_one_section() {
        assert!(Page::is_one_section("## One\n\nText\n"));
        for content in ["## Two", "# Title", "```", "<!-- r:a1 -->"] {
            assert!(
                !Page::is_one_section(&format!("## One\n\n{content}\n")),
                "{content}"
            );
        }
    }

    #[test]
    fn replacing_a_section_keeps_the_line_ends_of_the_file() {
        let mut page = page("## One\r\n<!-- r:a1 -->\r\nOld\r\n\r\n## Two\r\n");
        page.put("a1", "## One\nNew\n").unwrap();
        assert_eq!(
            page.file.text(),
            "## One\r\n<!-- r:a1 -->\r\nNew\r\n\r\n## Two\r\n"
        );
    }
}
