//! Applies a few changed files to a snapshot, in memory only.

use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;
use tantivy::{IndexSettings, SegmentReader};

use super::{
    analyzer::Analyzer,
    builder::SegmentBuilder,
    document,
    file::{File, Read},
    part::{NoteDocuments, Part, Storage},
    schema,
    segment::Segment,
    snapshot::Snapshot,
};
use crate::{IndexError, error::damaged, hash::hash};

/// A part with this many notes is not folded again, which bounds the time of one update.
const FOLD_LIMIT: usize = 512;
/// One thread reads at least this many changed files, since handing over fewer does not pay.
const MIN_FILES_PER_TASK: usize = 64;
/// A large update is indexed in parts of this many notes, in parallel.
const MAX_NOTES_PER_PART: usize = 4 * FOLD_LIMIT;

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
            hide(&mut updated, path)?;
        }
    }
    for (file, change) in changed.iter().zip(changes) {
        match change {
            Change::None => {}
            Change::Removed => hide(&mut updated, file.path)?,
            Change::Written(documents) => {
                hide(&mut updated, file.path)?;
                written.push(documents);
            }
        }
    }
    updated.parts.retain(|part| part.totals().notes > 0);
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
    for part in &snapshot.parts {
        if let Some(index) = part.find(hash(file.path))?
            && part.segment.notes[index].content == hash(&bytes)
        {
            return Ok(Change::None);
        }
    }
    let documents = document::documents(file, &bytes, &snapshot.conventions, analyzer)?;
    Ok(Change::Written(documents.into()))
}

/// Leaves the note at `path` out of `snapshot`, if it has one.
fn hide(snapshot: &mut Snapshot, path: &str) -> Result<(), IndexError> {
    let key = hash(path);
    for part in &mut snapshot.parts {
        if let Some(index) = part.find(key)? {
            part.hide(index);
            if matches!(part.storage, Storage::Disk) {
                Arc::make_mut(&mut snapshot.outdated).insert(key);
            }
        }
    }
    Ok(())
}

/// Moves into `notes` the notes of each foldable part that is no larger than `notes` has become.
///
/// Parts thus double in size, so a note is indexed again only a few times and few parts are small.
fn absorb_small_parts(parts: &mut Vec<Part>, notes: &mut Vec<NoteDocuments>) {
    while notes.len() < FOLD_LIMIT {
        let is_small = |part: &Part| {
            matches!(part.storage, Storage::Foldable(_)) && part.totals().notes <= notes.len()
        };
        let Some(position) = parts.iter().position(is_small) else {
            return;
        };
        let part = parts.remove(position);
        if let Storage::Foldable(documents) = &part.storage {
            notes.extend(part.live_notes().map(|(index, _)| documents[index].clone()));
        }
    }
}

/// Indexes `notes` as one segment, on the calling thread.
fn index_in_memory(notes: &[NoteDocuments]) -> Result<Part, IndexError> {
    let settings = IndexSettings {
        docstore_compress_dedicated_thread: false,
        ..IndexSettings::default()
    };
    let index = tantivy::Index::builder()
        .schema(schema::schema())
        .settings(settings)
        .create_in_ram()
        .map_err(damaged)?;
    let mut builder = SegmentBuilder::new(&index)?;
    for document in notes.iter().flat_map(|documents| documents.iter()) {
        builder.add(document.clone())?;
    }
    let reader = SegmentReader::open(&index.segment(builder.finish()?)).map_err(damaged)?;
    let storage = if notes.len() < FOLD_LIMIT {
        Storage::Foldable(notes.into())
    } else {
        Storage::Memory
    };
    Ok(Part::new(
        Arc::new(Segment::load(&reader)?),
        storage,
        |_| true,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_updates_leave_few_parts() {
        let mut snapshot = Snapshot::default();
        for number in 0..255 {
            let path = format!("{number}.md");
            let read = |_: &str| Some(b"amber".to_vec());
            snapshot = apply(&snapshot, &[File::new(&path, 1, 0)], &[], &read).unwrap();
        }

        let sizes: Vec<_> = snapshot
            .parts
            .iter()
            .map(|part| part.totals().notes)
            .collect();
        assert_eq!(sizes, [128, 64, 32, 16, 8, 4, 2, 1]);
    }
}
