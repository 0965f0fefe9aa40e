//! Adds files to a tantivy index, and deletes others from it.

use rayon::prelude::*;
use tantivy::{
    IndexWriter, SegmentMeta, TantivyDocument, Term,
    indexer::{LogMergePolicy, UserOperation},
};

use super::{
    analyzer::Analyzer,
    builder::SegmentBuilder,
    document,
    file::{File, Reader},
    schema::{self, FACET},
};
use crate::{IndexError, error::damaged};

/// Fewer files than this are not worth a segment and a thread of their own.
const MIN_FILES_PER_SEGMENT: usize = 1000;
/// Each round of segments is committed, so that an interrupted first run keeps most of its work.
const MAX_FILES_PER_SEGMENT: usize = 5000;
/// More threads would make so many small segments that they would be merged at once.
const MAX_THREADS: usize = 6;
/// A segment is finished early when building it has taken this many bytes.
const SEGMENT_MEMORY_BUDGET: usize = 48 << 20;
/// Segments with fewer documents than this are merged as if they were of one size.
const SMALLEST_MERGE_TIER: u32 = 500;
/// Merging segments with more documents than this costs a first index much and gains little.
const MAX_MERGED_DOCS: usize = 5000;
/// A segment is rewritten once this share of its documents is deleted.
const MAX_DELETED_SHARE: f32 = 0.3;

/// Deletes the notes with the path hashes in `outdated`, adds `files`, and commits.
pub(super) fn write(
    index: &tantivy::Index,
    files: &[File<'_>],
    outdated: &[u64],
    reader: Reader<'_>,
) -> Result<(), IndexError> {
    let mut writer: IndexWriter = index
        .writer_with_num_threads(1, SEGMENT_MEMORY_BUDGET)
        .map_err(damaged)?;
    writer.set_merge_policy(Box::new(merge_policy()));
    for &key in outdated {
        writer.delete_term(Term::from_field_text(FACET, &schema::file_term(key)));
    }
    if files.len() < MIN_FILES_PER_SEGMENT {
        add_few(&mut writer, files, reader)?;
    } else {
        // A pending deletion would also hit the file's new documents in a segment that is added.
        if !outdated.is_empty() {
            writer.commit().map_err(damaged)?;
        }
        add_many(&mut writer, files, reader)?;
    }
    writer.wait_merging_threads().map_err(damaged)
}

/// Adds `files` through the writer's queue, so that one commit covers them and the deletions.
fn add_few(
    writer: &mut IndexWriter,
    files: &[File<'_>],
    reader: Reader<'_>,
) -> Result<(), IndexError> {
    for documents in parse(files, reader) {
        // One run of operations lands in one segment, in order, so passages follow their note.
        let operations = documents?.into_iter().map(UserOperation::Add);
        writer.run(operations).map_err(damaged)?;
    }
    writer.commit().map_err(damaged)?;
    Ok(())
}

/// Adds `files` as whole segments. Each thread reads, parses and indexes a stretch of them, so no
/// document passes between threads, and sorted files give segments with separate ranges of paths.
fn add_many(
    writer: &mut IndexWriter,
    files: &[File<'_>],
    reader: Reader<'_>,
) -> Result<(), IndexError> {
    let index = writer.index().clone();
    let threads = rayon::current_num_threads().min(MAX_THREADS);
    let rounds = files.len().div_ceil(threads * MAX_FILES_PER_SEGMENT);
    let files_per_segment = files
        .len()
        .div_ceil(threads * rounds)
        .max(MIN_FILES_PER_SEGMENT);
    for round in files.chunks(threads * files_per_segment) {
        let built: Vec<Vec<SegmentMeta>> = round
            .par_chunks(files_per_segment)
            .map(|stretch| build_segments(&index, stretch, reader))
            .collect::<Result<_, _>>()?;
        for segment in built.into_iter().flatten() {
            writer.add_segment(segment).map_err(damaged)?;
        }
        writer.commit().map_err(damaged)?;
    }
    Ok(())
}

/// Indexes `files` as one segment, or as several if they are very large.
fn build_segments(
    index: &tantivy::Index,
    files: &[File<'_>],
    reader: Reader<'_>,
) -> Result<Vec<SegmentMeta>, IndexError> {
    let mut segments = Vec::new();
    let mut notes = parse(files, reader).peekable();
    while notes.peek().is_some() {
        let mut builder = SegmentBuilder::new(index)?;
        for documents in notes.by_ref() {
            for document in documents? {
                builder.add(document)?;
            }
            if builder.memory_usage() >= SEGMENT_MEMORY_BUDGET {
                break;
            }
        }
        segments.push(builder.finish()?);
    }
    Ok(segments)
}

/// Returns the documents of each of `files` that can be read.
fn parse(
    files: &[File<'_>],
    reader: Reader<'_>,
) -> impl Iterator<Item = Result<Vec<TantivyDocument>, IndexError>> {
    let mut analyzer = Analyzer::new(reader.language);
    files.iter().filter_map(move |file| {
        let bytes = (reader.read)(file.path)?;
        Some(document::documents(
            file,
            &bytes,
            reader.conventions,
            &mut analyzer,
        ))
    })
}

fn merge_policy() -> LogMergePolicy {
    let mut policy = LogMergePolicy::default();
    policy.set_min_layer_size(SMALLEST_MERGE_TIER);
    policy.set_max_docs_before_merge(MAX_MERGED_DOCS);
    policy.set_del_docs_ratio_before_merge(MAX_DELETED_SHARE);
    policy
}
