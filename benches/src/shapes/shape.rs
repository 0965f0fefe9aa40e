//! The awkward shapes of knowledge, and the notes that make each of them.

use std::{fmt, fs, io, path::Path};

use crate::random::Random;

/// How many made-up words a note has. They keep the notes from being near-duplicates.
const FILLER_WORDS: usize = 12;
const VOCABULARY: usize = 50_000;
/// The name of each nested folder. One letter keeps the deepest path within the system's limit.
const NESTED_FOLDER: &str = "d";

/// A kind of input on which a careless program takes quadratic time, or runs out of something.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// Every note links to one superseded note.
    RetiredHub,
    /// Every folder holds an `index.md`, and a note that links to `[[index]]`. As many notes
    /// outside of those folders have the same link, which is ambiguous there.
    SharedName,
    /// Every note has findings.
    LongQueue,
    /// Every note links to one live note.
    ManyBacklinks,
    /// Clients connect and send nothing.
    IdleConnections,
    /// One chain of folders, each inside the one before.
    DeepFolders,
}

impl Shape {
    pub(super) const ALL: &[Self] = &[
        Self::RetiredHub,
        Self::SharedName,
        Self::LongQueue,
        Self::ManyBacklinks,
        Self::IdleConnections,
        Self::DeepFolders,
    ];

    /// Writes the shape at this size into the empty folder `root`.
    pub(super) fn write(self, root: &Path, size: usize) -> io::Result<()> {
        let mut notes = Notes {
            root,
            random: Random::new(1),
        };
        match self {
            Self::RetiredHub => {
                notes.write("successor.md", "- supersedes [[hub]]")?;
                notes.write(
                    "hub.md",
                    "---\nstatus: superseded\n---\n- superseded_by [[successor]]",
                )?;
                notes.write_spokes(size)
            }
            Self::SharedName => {
                for number in 0..size {
                    let folder = format!("folder-{number}");
                    fs::create_dir(root.join(&folder))?;
                    notes.write(format!("{folder}/index.md"), "An overview.")?;
                    notes.write(format!("{folder}/note-{number}.md"), "See [[index]].")?;
                    notes.write(format!("outside-{number}.md"), "See [[index]].")?;
                }
                Ok(())
            }
            Self::LongQueue => {
                for number in 0..size {
                    let text = format!("---\nvalid_to: 2020-01-01\n---\nSee [[Missing {number}]].");
                    notes.write(format!("note-{number}.md"), &text)?;
                }
                Ok(())
            }
            Self::ManyBacklinks => {
                notes.write("hub.md", "# Hub")?;
                notes.write_spokes(size)
            }
            Self::IdleConnections => notes.write("note.md", "# Note"),
            Self::DeepFolders => {
                let bottom = vec![NESTED_FOLDER; size].join("/");
                fs::create_dir_all(root.join(&bottom))?;
                notes.write("top.md", "# Top")?;
                notes.write(format!("{bottom}/bottom.md"), "# Bottom")
            }
        }
    }

    /// Removes what is too deep for `remove_dir_all`, which keeps a file open for each level.
    pub(super) fn tidy_up(self, root: &Path, size: usize) -> io::Result<()> {
        if self == Self::DeepFolders {
            for depth in (1..=size).rev() {
                fs::remove_dir_all(root.join(vec![NESTED_FOLDER; depth].join("/")))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::RetiredHub => "a retired hub: sweep",
            Self::SharedName => "a name that many notes share: sweep",
            Self::LongQueue => "a long queue: maintenance page",
            Self::ManyBacklinks => "many backlinks: engram page",
            Self::IdleConnections => "idle connections: until all are closed",
            Self::DeepFolders => "nested folders: status",
        })
    }
}

/// Writes notes under one folder.
struct Notes<'a> {
    root: &'a Path,
    random: Random,
}

impl Notes<'_> {
    /// Writes a note that has `text`, followed by a paragraph of made-up words.
    fn write(&mut self, path: impl AsRef<Path>, text: &str) -> io::Result<()> {
        let words: Vec<_> = (0..FILLER_WORDS)
            .map(|_| format!("word{}", self.random.below(VOCABULARY)))
            .collect();
        fs::write(
            self.root.join(path),
            format!("{text}\n\n{}\n", words.join(" ")),
        )
    }

    /// Writes `count` notes that link to the hub.
    fn write_spokes(&mut self, count: usize) -> io::Result<()> {
        for number in 0..count {
            self.write(format!("note-{number}.md"), "- depends_on [[hub]]")?;
        }
        Ok(())
    }
}
