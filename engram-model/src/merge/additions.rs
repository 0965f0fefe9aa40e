//! Joins what two sides added at one place.
//!
//! The unit is the block: a bullet, a table row, a paragraph, fenced code or a thread message. A
//! block that both sides added is kept once, and each stays under its own heading.

use std::collections::{HashMap, HashSet};

const FENCES: [&str; 2] = ["```", "~~~"];

/// A heading with the blocks below it. The blocks before the first heading have none.
#[derive(Default)]
struct Section<'a> {
    heading: Option<Block<'a>>,
    blocks: Vec<Block<'a>>,
}

struct Block<'a> {
    blank_lines_before: usize,
    lines: Vec<&'a str>,
}

/// Returns the lines `first` and `second` as one text.
pub(super) fn join<'a>(first: &[&'a str], second: &[&'a str]) -> Vec<&'a str> {
    if second.is_empty() || first == second {
        return first.to_vec();
    }
    if first.is_empty() {
        return second.to_vec();
    }
    let mut sections = sections_of(first);
    let places: HashMap<Option<&str>, usize> =
        sections.iter().map(Section::title).zip(0..).collect();
    for section in sections_of(second) {
        match places.get(&section.title()) {
            Some(&place) if sections[place].can_take(&section) => sections[place].take(section),
            _ => sections.push(section),
        }
    }
    if sections[1..].iter().all(|section| section.time().is_some()) {
        sections[1..].sort_by_key(Section::time);
    }

    let mut joined = Vec::new();
    for section in sections {
        for block in section.heading.into_iter().chain(section.blocks) {
            joined.extend(vec![""; block.blank_lines_before]);
            joined.extend(block.lines);
        }
    }
    let blank_lines_after = blank_lines_at_end(first).max(blank_lines_at_end(second));
    joined.extend(vec![""; blank_lines_after]);
    joined
}

impl<'a> Section<'a> {
    fn title(&self) -> Option<&'a str> {
        Some(self.heading.as_ref()?.lines[0])
    }

    /// Returns the `HH:MM` with which the heading of a journal entry starts.
    fn time(&self) -> Option<&'a str> {
        let time = self.title()?.split_whitespace().nth(1)?;
        let (hour, minute) = time.split_once(':')?;
        let is_number = |text: &str| text.len() == 2 && text.parse::<u8>().is_ok();
        (is_number(hour) && is_number(minute)).then_some(time)
    }

    /// Whether `other`, which has the same heading, is the same section. Two journal entries of one
    /// minute are not, unless they say the same.
    fn can_take(&self, other: &Self) -> bool {
        self.time().is_none() || self.texts() == other.texts()
    }

    /// Appends the blocks of `other` that this section lacks.
    fn take(&mut self, other: Self) {
        let known: HashSet<Vec<&str>> = self.texts().into_iter().map(<[_]>::to_vec).collect();
        for (index, mut block) in other.blocks.into_iter().enumerate() {
            if known.contains(&block.lines) {
                continue;
            }
            // Both sides started a list here, and the two become one.
            if index == 0 && block.is_item() && self.blocks.last().is_some_and(Block::is_item) {
                block.blank_lines_before = 0;
            }
            self.blocks.push(block);
        }
    }

    fn texts(&self) -> Vec<&[&'a str]> {
        self.blocks.iter().map(|block| &block.lines[..]).collect()
    }
}

impl Block<'_> {
    fn is_item(&self) -> bool {
        starts_item(self.lines[0])
    }
}

/// Divides `lines` into sections. The first one has no heading, and may be empty.
fn sections_of<'a>(lines: &[&'a str]) -> Vec<Section<'a>> {
    let mut sections = Vec::new();
    let mut current = Section::default();
    for block in blocks_of(lines) {
        if is_heading(block.lines[0]) {
            sections.push(std::mem::take(&mut current));
            current.heading = Some(block);
        } else {
            current.blocks.push(block);
        }
    }
    sections.push(current);
    sections
}

fn blocks_of<'a>(lines: &[&'a str]) -> Vec<Block<'a>> {
    let mut blocks: Vec<Block<'a>> = Vec::new();
    let mut blank_lines_before = 0;
    let mut open_fence = None;
    for &line in lines {
        if open_fence.is_none() && line.trim().is_empty() {
            blank_lines_before += 1;
            continue;
        }
        let stands_alone = blank_lines_before > 0 || starts_item(line) || is_heading(line);
        match blocks.last_mut() {
            Some(block) if open_fence.is_some() => block.lines.push(line),
            Some(block) if !stands_alone && !is_heading(block.lines[0]) => block.lines.push(line),
            _ => blocks.push(Block {
                blank_lines_before: std::mem::take(&mut blank_lines_before),
                lines: vec![line],
            }),
        }
        let fence = FENCES
            .into_iter()
            .find(|fence| line.trim_start().starts_with(fence));
        if open_fence.is_none() {
            open_fence = fence;
        } else if open_fence == fence {
            open_fence = None;
        }
    }
    blocks
}

/// Whether `line` starts a bullet or a table row at the top level.
fn starts_item(line: &str) -> bool {
    line.starts_with('|') || ["- ", "* ", "+ "].iter().any(|mark| line.starts_with(mark))
}

fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

fn blank_lines_at_end(lines: &[&str]) -> usize {
    let from_the_end = lines.iter().rev();
    from_the_end
        .take_while(|line| line.trim().is_empty())
        .count()
}
