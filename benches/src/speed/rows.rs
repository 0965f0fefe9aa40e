//! The rows of the speed table: what each measures, its target, and how often it runs.

use std::fmt;

/// One row of the table.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) name: &'static str,
    /// What the row should reach. R is the time that ripgrep takes to read the same folder.
    pub(super) target: &'static str,
    /// How many runs the median is taken of, unless `--runs` says otherwise.
    pub(super) runs: usize,
    pub(super) work: Work,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    /// A command, timed from the start of its process to its end.
    Cold(ColdWork),
    /// A tool call to an MCP server that is already running and idle.
    Served(ServedWork),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColdWork {
    FirstIndex,
    Search { mode: &'static str },
    SearchAfterEdit { mode: &'static str },
    PromptHook,
    Sweep,
    Write,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ServedWork {
    Search,
    SearchAfterEdit,
    Write,
    Edit,
}

const NO_SLOWER: &str = "no slower than the release";

/// Every row, in the order of measuring. Those that change the corpus come last.
pub(super) const ROWS: &[Row] = &[
    Row {
        name: "first text index",
        target: "12 R at 10,000",
        runs: 3,
        work: Work::Cold(ColdWork::FirstIndex),
    },
    Row {
        name: "text search, cold process",
        target: NO_SLOWER,
        runs: 15,
        work: Work::Cold(ColdWork::Search { mode: "text" }),
    },
    Row {
        name: "hybrid search, cold process",
        target: NO_SLOWER,
        runs: 15,
        work: Work::Cold(ColdWork::Search { mode: "hybrid" }),
    },
    Row {
        name: "hook prompt, cold process",
        target: NO_SLOWER,
        runs: 15,
        work: Work::Cold(ColdWork::PromptHook),
    },
    Row {
        name: "hybrid search, running MCP server",
        target: "0.06 R at 100,000",
        runs: 41,
        work: Work::Served(ServedWork::Search),
    },
    Row {
        name: "full sweep",
        target: "5 R at 10,000; 350 MB at 100,000",
        runs: 3,
        work: Work::Cold(ColdWork::Sweep),
    },
    Row {
        name: "text search after an outside edit, cold process",
        target: NO_SLOWER,
        runs: 7,
        work: Work::Cold(ColdWork::SearchAfterEdit { mode: "text" }),
    },
    Row {
        name: "hybrid search after an outside edit, cold process",
        target: NO_SLOWER,
        runs: 7,
        work: Work::Cold(ColdWork::SearchAfterEdit { mode: "hybrid" }),
    },
    Row {
        name: "hybrid search after an outside edit, running MCP server",
        target: "",
        runs: 15,
        work: Work::Served(ServedWork::SearchAfterEdit),
    },
    Row {
        name: "one write, vectors included, cold process",
        target: "1.5 R at 100,000",
        runs: 7,
        work: Work::Cold(ColdWork::Write),
    },
    Row {
        name: "one write, running MCP server",
        target: "0.2 R at 100,000",
        runs: 15,
        work: Work::Served(ServedWork::Write),
    },
    Row {
        name: "one edit, running MCP server",
        target: "0.2 R at 100,000",
        runs: 15,
        work: Work::Served(ServedWork::Edit),
    },
];

/// The row that follows the writes that `--writes` asks for.
pub(super) const AFTER_WRITES: Row = Row {
    name: "text search after the further writes, cold process",
    target: "",
    runs: 15,
    work: Work::Cold(ColdWork::Search { mode: "text" }),
};

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}
