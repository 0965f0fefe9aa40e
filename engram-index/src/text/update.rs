//! Applies a few changed files to a snapshot, in memory only.

use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;
use tantivy::{IndexSettings, TantivyDocument, directory::RamDirectory};

use super::{
    File, Part, Snapshot, analyzer::Analyzer, document, hash, index::Read, segment::Segment,
};
use crate::{IndexError, error::damaged};

/// A part with this many notes is not folded again, which bounds the time of one update.
const FOLD_LIMIT: usize = 512;
/// One thread reads at least this many changed files, since handing over fewer does not pay.
const MIN_FILES_PER_TASK: usize = 64;
/// A large update is indexed in parts of this many notes, in parallel.
const MAX_NOTES_PER_PART: usize = 4 * FOLD_LIMIT;
/// tantivy sizes its first term table by this many bytes. The table grows as needed.
const WRITER_BUDGET: usize = 200_000;

/// The documents of one note, which a small part keeps so that it can be folded into another.
pub(crate) type NoteDocuments = Arc<[TantivyDocument]>;

/// What became of a file that was reported as changed.
enum Change {
    None,
    Removed,
    Written(NoteDocuments),
}

/// Returns `snapshot` with `changed` read again and `removed` left out.
pub(super) fn apply(
    snapshot: &Snapshot,
    changed: &[File<'_>],
    removed: &[&str],
    read: Read<'_>,
) -> Result<Snapshot, IndexError> {
    let mut seen = HashSet::default();
    let changed: Vec<_> = changed
        .iter()
        .filter(|file| seen.insert(file.path))
        .collect();
    let changes: Vec<Change> = changed
        .par_iter()
        .with_min_len(MIN_FILES_PER_TASK)
        .map_init(
            || Analyzer::new(snapshot.language),
            |analyzer, file| examine(snapshot, file, analyzer, read),
        )
        .collect::<Result<_, _>>()?;

    let mut updated = snapshot.clone();
    let mut written = Vec::new();
    for path in removed {
        if !seen.contains(path) {
            updated.hide(hash(path))?;
        }
    }
    for (file, change) in changed.iter().zip(changes) {
        match change {
            Change::None => {}
            Change::Removed => updated.hide(hash(file.path))?,
            Change::Written(documents) => {
                updated.hide(hash(file.path))?;
                written.push(documents);
            }
        }
    }
    updated.parts.retain(|part| part.live.contains(&true));
    absorb_small_parts(&mut updated.parts, &mut written);
    let added: Vec<Part> = written
        .par_chunks(MAX_NOTES_PER_PART)
        .map(index_in_memory)
        .collect::<Result<_, _>>()?;
    updated.parts.extend(added);
    Ok(updated)
}

/// Reads `file` and compares it with what `snapshot` holds of it.
fn examine(
    snapshot: &Snapshot,
    file: &File<'_>,
    analyzer: &mut Analyzer,
    read: Read<'_>,
) -> Result<Change, IndexError> {
    let Some(bytes) = read(file.path) else {
        return Ok(Change::Removed);
    };
    if let Some((part, note)) = snapshot.find(hash(file.path))?
        && snapshot.parts[part].segment.notes[note].content == hash(&bytes)
    {
        return Ok(Change::None);
    }
    let documents = document::documents(file, &bytes, analyzer)?;
    Ok(Change::Written(documents.into()))
}

/// Moves into `notes` the notes of each foldable part that is no larger than `notes` has become.
///
/// Parts thus double in size, so a note is indexed again only a few times and few parts are small.
fn absorb_small_parts(parts: &mut Vec<Part>, notes: &mut Vec<NoteDocuments>) {
    while notes.len() < FOLD_LIMIT {
        let is_small =
            |part: &Part| part.documents.is_some() && part.notes().count() <= notes.len();
        let Some(position) = parts.iter().position(is_small) else {
            return;
        };
        let part = parts.remove(position);
        if let Some(documents) = &part.documents {
            notes.extend(part.notes().map(|(index, _)| documents[index].clone()));
        }
    }
}

/// Indexes `notes` as one segment, on the calling thread.
fn index_in_memory(notes: &[NoteDocuments]) -> Result<Part, IndexError> {
    let settings = IndexSettings {
        docstore_compress_dedicated_thread: false,
        ..IndexSettings::default()
    };
    let mut writer = tantivy::Index::builder()
        .schema(document::schema())
        .settings(settings)
        .single_segment_index_writer(RamDirectory::create(), WRITER_BUDGET)
        .map_err(damaged)?;
    for document in notes.iter().flat_map(|documents| documents.iter()) {
        writer.add_document(document.clone()).map_err(damaged)?;
    }
    let index = writer.finalize().map_err(damaged)?;
    let segments = index.searchable_segments().map_err(damaged)?;
    let segment = segments
        .first()
        .ok_or_else(|| damaged("a segment is missing"))?;
    let reader = tantivy::SegmentReader::open(segment).map_err(damaged)?;
    Ok(Part {
        segment: Arc::new(Segment::load(&reader)?),
        live: vec![true; notes.len()],
        is_saved: false,
        documents: (notes.len() < FOLD_LIMIT).then(|| notes.into()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_updates_leave_few_parts() {
        let mut snapshot = Snapshot::default();
        for number in 0..1023 {
            let path = format!("{number}.md");
            let read = |_: &str| Some(b"amber".to_vec());
            snapshot = apply(&snapshot, &[File::new(&path, 1, 0)], &[], &read).unwrap();
        }

        let sizes: Vec<_> = snapshot.parts.iter().map(|part| part.live.len()).collect();
        assert_eq!(sizes, [512, 256, 128, 64, 32, 16, 8, 4, 2, 1]);
    }
}
