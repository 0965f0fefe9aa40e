//! Splits the lists that can grow without bound into pages.
//!
//! Each list on a page has a name. The query `?list=NAME&page=2` turns to the second page of that
//! list, and every other list shows its first.

use std::ops::Range;

use askama::Template;
use serde::Deserialize;

use super::format::url_encoded;
use crate::fields::Fields;

/// How many items a list shows at once.
const PAGE_SIZE: usize = 50;

/// Which page of which list a request asks for.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Paging {
    list: String,
    /// The page's number, counted from 1. Anything else means the first page.
    page: String,
}

/// One page of a list.
pub(crate) struct Paged<T> {
    pub(crate) items: Vec<T>,
    pub(crate) pager: Pager,
}

/// Where a page stands in its list. It renders as the links to the pages around it, or as nothing
/// if the list fits on one.
#[derive(Template)]
#[template(path = "pager.html")]
pub(crate) struct Pager {
    /// The list's name, escaped for use in a link.
    list: String,
    /// The page's number, counted from 1.
    page: usize,
    /// How many items the whole list has.
    pub(crate) total: usize,
    /// The rest of the query, such as a list's filters, which each link keeps.
    filters: String,
    /// Whether the list goes on after `total`, and nobody has counted how far.
    pub(crate) is_uncounted: bool,
}

impl Paging {
    /// Asks for the page of `list` that holds the item at `position`.
    pub(crate) fn holding(list: &str, position: usize) -> Self {
        Self {
            list: list.to_owned(),
            page: (position / PAGE_SIZE + 1).to_string(),
        }
    }

    /// Returns whether `list` is the one whose page is asked for.
    pub(crate) fn names(&self, list: &str) -> bool {
        self.list == list
    }

    /// Returns the page of `items` that is asked for.
    pub(crate) fn page_of<T>(&self, list: &str, mut items: Vec<T>) -> Paged<T> {
        let pager = self.pager(list, items.len());
        Paged {
            items: items.drain(pager.range()).collect(),
            pager,
        }
    }

    /// Returns a page of a list whose newest items come last. The first page holds the newest,
    /// so that people see what they have just added. Within a page, the order is kept.
    pub(crate) fn page_from_end<T>(&self, list: &str, mut items: Vec<T>) -> Paged<T> {
        items.reverse();
        let mut paged = self.page_of(list, items);
        paged.items.reverse();
        paged
    }

    /// Returns the pager for a list of `total` items. A page past the end becomes the last one,
    /// since a list can shrink under a link.
    pub(crate) fn pager(&self, list: &str, total: usize) -> Pager {
        Pager {
            list: url_encoded(list),
            page: self.requested_page(list).min(page_count(total)),
            total,
            filters: String::new(),
            is_uncounted: false,
        }
    }

    /// Returns the positions that are asked for, in a list whose length is not known yet.
    pub(crate) fn requested_range(&self, list: &str) -> Range<usize> {
        self.pager(list, usize::MAX).range()
    }

    /// Returns the query string that keeps a form's sender on the same page of the same list.
    pub(crate) fn query(&self) -> String {
        match self.requested_page(&self.list) {
            1 => String::new(),
            page => format!("?list={}&page={page}", url_encoded(&self.list)),
        }
    }

    fn requested_page(&self, list: &str) -> usize {
        if self.names(list) {
            self.page.parse().unwrap_or(1).max(1)
        } else {
            1
        }
    }
}

impl Pager {
    /// Returns the positions in the list of the items on this page.
    pub(crate) fn range(&self) -> Range<usize> {
        let start = (self.page - 1) * PAGE_SIZE;
        start..start.saturating_add(PAGE_SIZE).min(self.total)
    }

    /// Returns the `id` for the element at the top of the list, where the pager's links lead.
    pub(crate) fn anchor(&self) -> String {
        format!("list-{}", self.list)
    }

    /// Has the pager's links keep these fields of the query.
    pub(crate) fn keeping(mut self, query: &Fields) -> Self {
        self.filters = query.without("list").without("page").encoded();
        if !self.filters.is_empty() {
            self.filters.push('&');
        }
        self
    }

    /// Returns whether this is a later page than the first.
    pub(crate) fn is_turned(&self) -> bool {
        self.page > 1
    }

    fn last_page(&self) -> usize {
        page_count(self.total)
    }

    fn href(&self, page: usize) -> String {
        format!(
            "?{}list={}&page={page}#{}",
            self.filters,
            self.list,
            self.anchor()
        )
    }
}

/// Returns how many pages a list has. An empty list has one.
fn page_count(total: usize) -> usize {
    total.div_ceil(PAGE_SIZE).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paging(page: &str) -> Paging {
        Paging {
            list: "numbers".into(),
            page: page.into(),
        }
    }

    #[test]
    fn only_the_named_list_turns_its_page() {
        assert_eq!(paging("2").pager("numbers", 120).range(), 50..100);
        assert_eq!(paging("2").pager("letters", 120).range(), 0..50);
    }

    #[test]
    fn a_page_past_the_end_is_the_last() {
        let huge = paging(&usize::MAX.to_string());
        assert_eq!(huge.pager("numbers", 120).range(), 100..120);
        assert_eq!(huge.pager("numbers", 0).range(), 0..0);
        assert_eq!(huge.requested_range("numbers").end, usize::MAX);
    }

    #[test]
    fn a_page_that_is_no_positive_number_is_the_first() {
        for page in ["", "0", "-1", "two"] {
            assert_eq!(
                paging(page).pager("numbers", 120).range(),
                0..50,
                "{page:?}"
            );
        }
    }

    #[test]
    fn paging_from_the_end_starts_with_the_newest_items_in_their_order() {
        let paged = paging("1").page_from_end("numbers", (0..60).collect());
        assert_eq!(paged.items, (10..60).collect::<Vec<_>>());
    }

    #[test]
    fn a_list_that_fits_on_one_page_has_no_links() {
        assert_eq!(paging("1").pager("numbers", 50).to_string().trim(), "");
    }
}
