//! Reads many versions of many files, with one run of git for each question. All paths here are
//! full paths, and only plain files are reported.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::{
    call::{Call, GitError},
    repository::Repository,
};

/// The mode of a plain file starts so, and that of a link or a submodule does not.
const PLAIN_FILE_MODE: &str = "100";
/// Has git list each changed file with the whole ids of its two versions.
const RAW_CHANGES: [&str; 5] = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames"];
/// Keeps the user's settings from changing what `git log` prints.
const PLAIN_LOG: [&str; 5] = [
    "--format=%H %at",
    "--no-show-signature",
    "--no-follow",
    "--no-color",
    "--root",
];

/// What one commit, or the way from one commit to another, did to files.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The commit's id.
    pub commit: String,
    /// When its author wrote it, in seconds since 1970.
    pub written_at: i64,
    /// The files.
    pub edits: Vec<FileEdit>,
}

/// What became of one file.
#[derive(Clone, Debug)]
pub struct FileEdit {
    /// The file's path.
    pub path: String,
    /// The id of its content before, if it was there.
    pub old: Option<String>,
    /// The id of its content after, if it is there.
    pub new: Option<String>,
}

/// The contents of some of git's objects.
#[derive(Debug, Default)]
pub struct Contents {
    output: Vec<u8>,
    spans: HashMap<String, Range<usize>>,
}

impl Contents {
    /// Returns the content of the object `id`, if it was read.
    pub fn get(&self, id: &str) -> Option<&[u8]> {
        self.output.get(self.spans.get(id)?.clone())
    }
}

impl Repository {
    /// Returns the id of the commit that `name` stands for. The name may come from anyone.
    pub fn commit_named(&self, name: &str) -> Result<Option<String>, GitError> {
        Ok(self
            .ids_of(&[format!("{name}^{{commit}}")])?
            .pop()
            .flatten())
    }

    /// Returns the id of the object that each of `names` stands for, such as `COMMIT:PATH`.
    pub fn ids_of(&self, names: &[String]) -> Result<Vec<Option<String>>, GitError> {
        let questions = names
            .iter()
            .map(|name| name.replace(['\n', '\0'], " ") + "\n");
        let ask = self.read(&["cat-file", "--buffer", "--batch-check=%(objectname)"]);
        let answers = ask.with_input(questions.collect::<String>()).output()?;
        // For a name that stands for nothing, git repeats the name and adds the reason.
        let ids = answers
            .lines()
            .map(|answer| (!answer.contains(' ')).then(|| answer.to_owned()));
        Ok(ids.collect())
    }

    /// Returns the path of each file of `commit`, with the id of its content.
    pub fn files_at(&self, commit: &str) -> Result<Vec<(String, String)>, GitError> {
        let listing = self.read(&["ls-tree", "-r", "-z", commit]).output()?;
        let files = listing.split_terminator('\0').filter_map(|item| {
            let (description, path) = item.split_once('\t')?;
            let id = description
                .strip_prefix(PLAIN_FILE_MODE)?
                .rsplit(' ')
                .next()?;
            Some((path.to_owned(), id.to_owned()))
        });
        Ok(files.collect())
    }

    /// Returns the files of `commit` that the checkout may not hold as they are there. Among them
    /// are those that it only seems to have changed.
    pub fn files_unlike(&self, commit: &str) -> Result<HashSet<String>, GitError> {
        let compare = ["diff-index", "--name-only", "-z", commit, "--"];
        Ok(self.read(&compare).items()?.into_iter().collect())
    }

    /// Returns the content of each of the objects `ids` that git has, unless it is larger than
    /// `max_bytes`. An id may also be `COMMIT:PATH`.
    pub fn contents(&self, ids: &[&str], max_bytes: usize) -> Result<Contents, GitError> {
        let mut wanted = self.sizes(ids)?;
        wanted.retain(|&(_, size)| size <= max_bytes);
        let mut contents = Contents::default();
        if wanted.is_empty() {
            return Ok(contents);
        }
        let list = lines(wanted.iter().map(|&(id, _)| id));
        let read = self.read(&["cat-file", "--buffer", "--batch="]);
        contents.output = read.with_input(list).bytes()?;
        // Each content stands between two line breaks.
        let mut start = 1;
        for (id, size) in wanted {
            contents.spans.insert(id.to_owned(), start..start + size);
            start += size + 2;
        }
        Ok(contents)
    }

    /// Returns the commits that changed a file under `paths`, oldest first. A merge counts for the
    /// files that are unlike those of all of its parents.
    pub fn steps_in(&self, tip: &str, paths: &[&str]) -> Result<Vec<Step>, GitError> {
        self.steps(&["--topo-order", "-c"], tip, paths)
    }

    /// Like [`steps_in`](Self::steps_in), for the main line of `range`. A merge counts for all that
    /// it brought in.
    pub fn main_line_steps(&self, range: &str, paths: &[&str]) -> Result<Vec<Step>, GitError> {
        self.steps(&["--first-parent", "-m"], range, paths)
    }

    /// Returns the way from each of `commits` to the next.
    pub fn steps_between(&self, commits: &[&str]) -> Result<Vec<Step>, GitError> {
        if commits.len() < 2 {
            return Ok(Vec::new());
        }
        let pairs = commits
            .windows(2)
            .map(|pair| format!("{} {}\n", pair[1], pair[0]));
        let arguments = [&["diff-tree", "--stdin", "--always"][..], &RAW_CHANGES].concat();
        let compare = self.read(&arguments).with_input(pairs.collect::<String>());
        Ok(read_steps(&compare.output()?))
    }

    /// Returns the old and the new path of each file that `commit` renamed.
    pub fn renames_in(&self, commit: &str) -> Result<Vec<(String, String)>, GitError> {
        let parent = format!("{commit}^");
        let filter = ["-r", "-z", "--name-status", "-M", "--diff-filter=R"];
        let arguments = [&["diff-tree"][..], &filter, &[&parent, commit, "--"]].concat();
        let items = self.read(&arguments).items()?;
        let renames = items.chunks_exact(3);
        Ok(renames
            .map(|item| (item[1].clone(), item[2].clone()))
            .collect())
    }

    /// Returns each commit on the main line of `tip`, newest first, with the second at which it was
    /// committed.
    pub fn main_line(&self, tip: &str) -> Result<Vec<(String, i64)>, GitError> {
        let list = ["rev-list", "--first-parent", "--timestamp", tip, "--"];
        let list = self.read(&list).output()?;
        let commits = list.lines().filter_map(|line| {
            let (time, id) = line.split_once(' ')?;
            Some((id.to_owned(), time.parse().ok()?))
        });
        Ok(commits.collect())
    }

    /// Returns `commits`, newest first.
    pub fn newest_first(&self, commits: &[&str]) -> Result<Vec<String>, GitError> {
        if commits.len() < 2 {
            return Ok(commits.iter().map(|&commit| commit.to_owned()).collect());
        }
        let sort = self.read(&["rev-list", "--no-walk", "--stdin"]);
        let sorted = sort.with_input(lines(commits.iter().copied())).output()?;
        Ok(sorted.lines().map(str::to_owned).collect())
    }

    /// Returns those of `commits` that git lacks, or to which `tips` do not lead. `tips` is a
    /// commit, or `--all` for every branch and tag.
    pub fn out_of_reach<'a>(
        &self,
        commits: &[&'a str],
        tips: &str,
    ) -> Result<HashSet<&'a str>, GitError> {
        let present: Vec<&str> = self.sizes(commits)?.into_iter().map(|(id, _)| id).collect();
        let mut reached: HashSet<&str> = present.iter().copied().collect();
        if !present.is_empty() {
            let list = self.read(&["rev-list", "--stdin", "--not", tips, "--"]);
            for commit in list.with_input(lines(present)).output()?.lines() {
                reached.remove(commit);
            }
        }
        let commits = commits.iter().copied();
        Ok(commits.filter(|commit| !reached.contains(commit)).collect())
    }

    /// Returns those of the objects `ids` that git has, with their sizes.
    fn sizes<'a>(&self, ids: &[&'a str]) -> Result<Vec<(&'a str, usize)>, GitError> {
        let mut ids = ids.to_vec();
        ids.retain(|id| !id.contains('\n'));
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let ask = self.read(&["cat-file", "--buffer", "--batch-check=%(objectsize)"]);
        let answers = ask.with_input(lines(ids.iter().copied())).output()?;
        let sizes = ids.into_iter().zip(answers.lines());
        Ok(sizes
            .filter_map(|(id, size)| Some((id, size.parse().ok()?)))
            .collect())
    }

    fn steps(&self, walk: &[&str], range: &str, paths: &[&str]) -> Result<Vec<Step>, GitError> {
        let start = ["log", "--reverse", "--stdin"];
        let arguments = [&start[..], walk, &RAW_CHANGES, &PLAIN_LOG].concat();
        let mut input = format!("{range}\n--\n");
        for path in paths
            .iter()
            .filter(|path| !path.is_empty() && !path.contains('\n'))
        {
            input += &format!(":(literal){path}\n");
        }
        Ok(read_steps(
            &self.read(&arguments).with_input(input).output()?,
        ))
    }

    fn read<'a>(&self, arguments: &[&'a str]) -> Call<'a> {
        self.git_at_top(arguments).without_locks().offline()
    }
}

fn lines<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    items.into_iter().flat_map(|item| [item, "\n"]).collect()
}

/// Reads the commits and their files from what git prints in its raw format.
fn read_steps(output: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut items = output.split('\0');
    while let Some(item) = items.next().map(str::trim_start) {
        if item.is_empty() {
            continue;
        }
        if !item.starts_with(':') {
            let (commit, time) = item.split_once(' ').unwrap_or((item, ""));
            steps.push(Step {
                commit: commit.to_owned(),
                written_at: time.trim().parse().unwrap_or_default(),
                edits: Vec::new(),
            });
            continue;
        }
        // A file's line has a colon for each parent, then the modes, the ids and a status. Both
        // lists end with the commit's own.
        let fields: Vec<&str> = item.trim_start_matches(':').split(' ').collect();
        let versions = fields.len() / 2;
        let id_of = |version: usize| {
            let is_plain = fields[version].starts_with(PLAIN_FILE_MODE);
            is_plain.then(|| fields[versions + version].to_owned())
        };
        if let (Some(path), Some(step)) = (items.next(), steps.last_mut())
            && versions > 0
        {
            step.edits.push(FileEdit {
                path: path.to_owned(),
                old: id_of(0),
                new: id_of(versions - 1),
            });
        }
    }
    steps
}
