//! Keeps a parsed note small, because a sweep holds every note of a domain at once.

use std::ops::Range;

/// A byte range in half the space of a `Range<usize>`. The size limit of a note makes it fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub(crate) fn new(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Returns `items` in an allocation with no spare room.
///
/// `shrink_to_fit` does not achieve that, because mimalloc keeps a block that stays half full.
pub(crate) fn exact<T>(mut items: Vec<T>) -> Vec<T> {
    if items.len() == items.capacity() {
        return items;
    }
    let mut moved = Vec::with_capacity(items.len());
    moved.append(&mut items);
    moved
}
