use std::ops::Range;

use engram_model::{
    Checksum, EditError, Engram, Value,
    text::{split_lines, squeeze},
};

/// A page: its H2 sections, and what its frontmatter records of them.
pub(crate) struct Page {
    pub(crate) file: Engram,
    pub(crate) sections: Vec<Section>,
    pub(crate) records: Vec<Record>,
}

pub(crate) struct Section {
    /// Derived from the heading, for a section that a person added with no id.
    pub(crate) id: String,
    pub(crate) heading: String,
    /// The heading and the content, without the id line, with LF line ends.
    pub(crate) text: String,
    pub(crate) span: Range<usize>,
}

/// A section as the agent last left it.
#[derive(Clone, Default)]
pub(crate) struct Record {
    pub(crate) id: String,
    pub(crate) sources: Vec<Source>,
    pub(crate) hash: Option<Checksum>,
    /// A person started the section, so no agent rewrites it.
    pub(crate) by_person: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Source {
    pub(crate) engram: String,
    pub(crate) checksum: Option<Checksum>,
}

/// Rewrapping a text does not change it.
pub(crate) fn hash(text: &str) -> Checksum {
    Checksum::of(squeeze(text))
}

fn id_in(line: &str) -> Option<&str> {
    let id = line
        .trim()
        .strip_prefix("<!--")?
        .strip_suffix("-->")?
        .trim()
        .strip_prefix("r:")?;
    is_id(id).then_some(id)
}

fn is_id(id: &str) -> bool {
    (1..=32).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl Page {
    pub(crate) fn new(file: Engram) -> Self {
        let headings: Vec<_> = file
            .headings()
            .iter()
            .filter(|heading| heading.level <= 2)
            .collect();
        let ends = headings
            .iter()
            .skip(1)
            .map(|heading| heading.span.start)
            .chain([file.text().len()]);
        let mut sections: Vec<Section> = Vec::new();
        for (heading, end) in headings
            .iter()
            .zip(ends)
            .filter(|(heading, _)| heading.level == 2)
        {
            let lines = || {
                split_lines(&file.text()[heading.span.start..end])
                    .map(|line| line.trim_end_matches(['\r', '\n']))
            };
            let text = lines()
                .filter(|line| id_in(line).is_none())
                .collect::<Vec<_>>()
                .join("\n")
                .trim_end()
                .to_owned()
                + "\n";
            let is_free = |id: &String| sections.iter().all(|other| other.id != *id);
            let derived = (0..)
                .map(|n| Checksum::of(format!("{} {n}", heading.text)).to_string()[..8].to_owned());
            let id = lines()
                .find_map(id_in)
                .map(str::to_owned)
                .into_iter()
                .chain(derived)
                .find(is_free)
                .unwrap_or_default();
            sections.push(Section {
                id,
                heading: heading.text.clone(),
                text,
                span: heading.span.start..end,
            });
        }
        let checksum = |value: &Value, key| Checksum::parse(value.get(key)?.as_str()?);
        let source = |value: &Value| {
            Some(Source {
                engram: value.get("engram")?.as_str()?.to_owned(),
                checksum: checksum(value, "checksum"),
            })
        };
        let record = |(id, value): &(String, Value)| Record {
            id: id.clone(),
            sources: value
                .get("sources")
                .map_or(&[][..], Value::items)
                .iter()
                .filter_map(source)
                .collect(),
            hash: checksum(value, "hash"),
            by_person: value.get("by").and_then(Value::as_str) == Some("person"),
        };
        let records = match file.field("reflection").map(|field| &field.value) {
            Some(Value::Map(entries)) => entries
                .iter()
                .filter(|(id, _)| is_id(id))
                .map(record)
                .collect(),
            _ => Vec::new(),
        };
        Self {
            file,
            sections,
            records,
        }
    }

    /// Whether `text` is one whole section, which would leave the next as it is.
    pub(crate) fn is_one_section(text: &str) -> bool {
        let probe = Self::new(Engram::parse("", format!("{text}\n## End\n").as_bytes()));
        probe.sections.len() == 2 && probe.sections[0].text == text
    }

    /// The section with this id or heading.
    pub(crate) fn section(&self, name: &str) -> Option<&Section> {
        let id = name.trim_start_matches("r:");
        self.sections
            .iter()
            .find(|section| section.id == id)
            .or_else(|| {
                self.sections
                    .iter()
                    .find(|section| section.heading.eq_ignore_ascii_case(name))
            })
    }

    pub(crate) fn record(&self, id: &str) -> Option<&Record> {
        self.records.iter().find(|record| record.id == id)
    }

    /// Whether the section differs from what the agent last left.
    pub(crate) fn is_edited(&self, section: &Section) -> bool {
        self.record(&section.id).and_then(|record| record.hash) != Some(hash(&section.text))
    }

    /// Puts `text` in place of the section `id`, or at the end, with its id line under the heading.
    pub(crate) fn put(&mut self, id: &str, text: &str) -> Result<(), EditError> {
        let heading_end = Engram::parse("", text.as_bytes())
            .headings()
            .first()
            .map_or(0, |heading| heading.span.end);
        let marked = format!(
            "{}<!-- r:{id} -->\n{}",
            &text[..heading_end],
            &text[heading_end..]
        );
        let mut file = self.file.clone();
        match self.sections.iter().find(|section| section.id == id) {
            Some(section) => {
                let gap = if section.span.end < file.text().len() {
                    "\n"
                } else {
                    ""
                };
                let newline = if file.text().contains("\r\n") {
                    "\r\n"
                } else {
                    "\n"
                };
                file.splice(vec![(
                    section.span.clone(),
                    (marked + gap).replace('\n', newline),
                )])?;
            }
            None => file.append(&format!("\n{marked}"))?,
        }
        *self = Self::new(file);
        Ok(())
    }

    /// Sets the record of `id`, or removes it.
    pub(crate) fn note(&mut self, id: &str, record: Option<Record>) -> Result<(), EditError> {
        let at = self.records.iter().position(|known| known.id == id);
        self.records.splice(
            at.map_or(self.records.len()..self.records.len(), |at| at..at + 1),
            record,
        );
        let text = |checksum: Option<Checksum>| {
            checksum.map_or(Value::Null, |checksum| checksum.to_string().into())
        };
        let source = |source: &Source| {
            Value::map([
                ("engram", source.engram.as_str().into()),
                ("checksum", text(source.checksum)),
            ])
        };
        let entries = self.records.iter().map(|record| {
            let fields = [
                (
                    "sources",
                    Value::List(record.sources.iter().map(source).collect()),
                ),
                ("hash", text(record.hash)),
            ];
            (
                record.id.as_str(),
                Value::map(
                    fields
                        .into_iter()
                        .chain(record.by_person.then(|| ("by", "person".into()))),
                ),
            )
        });
        self.file.set("reflection", Value::map(entries))?;
        *self = Self::new(self.file.clone());
        Ok(())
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
