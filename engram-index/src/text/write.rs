//! Adds files to a tantivy index, and deletes others from it.

use rayon::prelude::*;
use tantivy::{
    IndexWriter, Term,
    indexer::{LogMergePolicy, UserOperation},
};

use super::{
    analyzer::Analyzer,
    document,
    file::{File, Read},
    language::Language,
    schema::{self, FACET},
};
use crate::{IndexError, error::damaged};

/// The writer commits after this many files, so that an interrupted first run keeps its work.
const FILES_PER_COMMIT: usize = 10_000;
/// Each writer thread makes a segment of its own, which fewer files than this are not worth.
const MIN_FILES_PER_THREAD: usize = 1000;
/// More writer threads would make segments small and cost much memory.
const MAX_THREADS: usize = 4;
/// A writer thread finishes its segment when it has used this many bytes.
const THREAD_MEMORY_BUDGET: usize = 48 << 20;
/// Each parsing task starts with an empty cache of stems, so it gets at least this many files.
const MIN_FILES_PER_TASK: usize = 500;
/// Segments with fewer documents than this are merged as if they were of one size.
const SMALLEST_MERGE_TIER: u32 = 500;
/// Merging segments with more documents than this costs a first index much and gains little.
const MAX_MERGED_DOCS: usize = FILES_PER_COMMIT / 2;
/// A segment is rewritten once this share of its documents is deleted.
const MAX_DELETED_SHARE: f32 = 0.3;

/// Deletes the notes with the path hashes in `outdated`, adds `files`, and commits.
pub(super) fn write(
    index: &tantivy::Index,
    files: &[File<'_>],
    outdated: &[u64],
    language: Language,
    read: Read<'_>,
) -> Result<(), IndexError> {
    let max_threads = rayon::current_num_threads().min(MAX_THREADS);
    let threads = (files.len() / MIN_FILES_PER_THREAD).clamp(1, max_threads);
    let mut writer: IndexWriter = index
        .writer_with_num_threads(threads, threads * THREAD_MEMORY_BUDGET)
        .map_err(damaged)?;
    writer.set_merge_policy(Box::new(merge_policy()));
    for &key in outdated {
        writer.delete_term(Term::from_field_text(FACET, &schema::file_term(key)));
    }
    for (number, batch) in files.chunks(FILES_PER_COMMIT).enumerate() {
        if number > 0 {
            writer.commit().map_err(damaged)?;
        }
        batch
            .par_iter()
            .with_min_len(MIN_FILES_PER_TASK)
            .try_for_each_init(
                || Analyzer::new(language),
                |analyzer, file| add_file(&writer, file, analyzer, read),
            )?;
    }
    writer.commit().map_err(damaged)?;
    writer.wait_merging_threads().map_err(damaged)
}

/// Adds the documents of `file`, unless it can't be read.
fn add_file(
    writer: &IndexWriter,
    file: &File<'_>,
    analyzer: &mut Analyzer,
    read: Read<'_>,
) -> Result<(), IndexError> {
    let Some(bytes) = read(file.path) else {
        return Ok(());
    };
    let documents = document::documents(file, &bytes, analyzer)?;
    // One run of operations lands in one segment, in order, so passages follow their note.
    let operations = documents.into_iter().map(UserOperation::Add);
    writer.run(operations).map_err(damaged)?;
    Ok(())
}

fn merge_policy() -> LogMergePolicy {
    let mut policy = LogMergePolicy::default();
    policy.set_min_layer_size(SMALLEST_MERGE_TIER);
    policy.set_max_docs_before_merge(MAX_MERGED_DOCS);
    policy.set_del_docs_ratio_before_merge(MAX_DELETED_SHARE);
    policy
}
