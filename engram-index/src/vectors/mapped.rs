//! The vector file as it was at one moment, mapped into memory.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use foldhash::{HashMap, HashMapExt, HashSet};
use memmap2::{Mmap, MmapOptions};

use super::{
    format::{self, HEADER_BYTES, Header},
    quantise::Stored,
};
use crate::{
    Snapshot, Thresholds,
    text::segment::{Segment, VectorRows},
};

/// Once more records than this have been appended, the whole file is mapped again. Until then, each
/// append maps only those, and each search looks up their keys.
const MAX_APPENDED_RECORDS: usize = 4096;

/// The stored vectors of one domain, memory-mapped.
#[derive(Default)]
pub struct Vectors {
    header: Header,
    /// The records that the file had when it was last mapped whole. Later versions share them, and
    /// each segment remembers where its passages are among them.
    base: Arc<Records>,
    /// The records that have been appended since.
    appended: Records,
}

/// The passages that have no vector yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backlog {
    /// How many there are.
    pub passages: usize,
    /// Their length in terms, which is what embedding time follows.
    pub words: usize,
}

/// A passage of a snapshot.
#[derive(Clone, Copy)]
pub(super) struct PassageRef<'a> {
    pub(super) segment: &'a Segment,
    pub(super) doc: u32,
}

impl Vectors {
    /// Maps the whole of `file`.
    pub(super) fn map(mut file: &File) -> io::Result<Self> {
        let header = read_header(&mut file)?;
        Ok(Self {
            header,
            base: Arc::new(Records::map(file, header, 0)?),
            appended: Records::default(),
        })
    }

    /// Maps `file`, which these vectors were mapped from and which has grown since.
    pub(super) fn map_grown(&self, mut file: &File) -> io::Result<Self> {
        let appended_count = record_count(file, self.header)?.saturating_sub(self.base.count);
        if appended_count > MAX_APPENDED_RECORDS || !self.is_start_of(&mut file)? {
            return Self::map(file);
        }
        Ok(Self {
            header: self.header,
            base: self.base.clone(),
            appended: Records::map(file, self.header, self.base.count)?,
        })
    }

    /// Returns whether `file` still has the header and the last key of the base, as it does unless
    /// another program has overwritten it.
    fn is_start_of(&self, file: &mut &File) -> io::Result<bool> {
        let Some(last_key) = self.base.last_key else {
            return Ok(false);
        };
        let mut record = vec![0; self.header.record_bytes()];
        file.seek(SeekFrom::Start(offset_of(self.base.count - 1, self.header)))?;
        file.read_exact(&mut record)?;
        Ok(format::key_of(&record) == last_key && read_header(file)? == self.header)
    }

    /// Returns the length of each vector, which is 0 while there are none.
    pub fn dimensions(&self) -> usize {
        self.header.dimensions
    }

    /// Returns the thresholds that were estimated for a model that states none.
    pub fn thresholds(&self) -> Thresholds {
        Thresholds::from_unrelated(self.header.unrelated)
    }

    /// Returns what `snapshot` still needs embedded.
    pub fn backlog(&self, snapshot: &Snapshot) -> Backlog {
        let mut backlog = Backlog::default();
        for PassageRef { segment, doc } in self.missing(snapshot) {
            backlog.passages += 1;
            backlog.words += segment.lengths[doc as usize] as usize;
        }
        backlog
    }

    /// Returns one passage of `snapshot` for each text that has no vector.
    pub(super) fn missing<'a>(&self, snapshot: &'a Snapshot) -> Vec<PassageRef<'a>> {
        let mut seen = HashSet::default();
        let mut missing = Vec::new();
        for part in &snapshot.parts {
            let segment = &*part.segment;
            for &doc in &self.base_rows(segment).absent {
                let key = segment.keys[doc as usize];
                if part.is_live_doc(doc as usize)
                    && self.appended.find(key).is_none()
                    && seen.insert(key)
                {
                    missing.push(PassageRef { segment, doc });
                }
            }
        }
        missing
    }

    pub(super) fn header(&self) -> Header {
        self.header
    }

    /// Returns how many records the file has, unused and damaged ones included.
    pub(super) fn record_count(&self) -> usize {
        self.base.count + self.appended.count
    }

    /// Returns the vectors of the passages of `segment`.
    pub(crate) fn of_segment<'a>(&'a self, segment: &'a Segment) -> SegmentVectors<'a> {
        SegmentVectors {
            vectors: self,
            segment,
            base_rows: self.base_rows(segment),
        }
    }

    fn base_rows(&self, segment: &Segment) -> Arc<VectorRows> {
        segment.vector_rows(self.base.id, |key| self.base.rows.get(&key).copied())
    }
}

impl std::fmt::Debug for Vectors {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Vectors").finish_non_exhaustive()
    }
}

/// The vectors of the passages of one segment.
pub(crate) struct SegmentVectors<'a> {
    vectors: &'a Vectors,
    segment: &'a Segment,
    base_rows: Arc<VectorRows>,
}

impl<'a> SegmentVectors<'a> {
    /// Returns the vector of the passage `doc`, if it has one.
    #[inline]
    pub(crate) fn get(&self, doc: u32) -> Option<Stored<'a>> {
        match self.base_rows.by_doc[doc as usize] {
            Some(row) => self.vectors.base.get(row),
            None => self.vectors.appended.find(self.segment.keys[doc as usize]),
        }
    }
}

/// Consecutive records of the file. A *row* is the position of one among them.
#[derive(Default)]
struct Records {
    /// Tells this mapping from all others of the process. It is 0 if nothing is mapped.
    id: u64,
    map: Option<Mmap>,
    record_bytes: usize,
    count: usize,
    /// The row of each key that has a sound vector.
    rows: HashMap<u64, u32>,
    last_key: Option<u64>,
}

impl Records {
    /// Maps the whole records of `file` from the one with the number `first` on.
    fn map(file: &File, header: Header, first: usize) -> io::Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);

        let count = record_count(file, header)?.saturating_sub(first);
        if count == 0 {
            return Ok(Self::default());
        }
        let record_bytes = header.record_bytes();
        let mut options = MmapOptions::new();
        options
            .offset(offset_of(first, header))
            .len(count * record_bytes);
        #[expect(unsafe_code)]
        // SAFETY: the file is only appended to or replaced by rename, so mapped bytes never change.
        let map = unsafe { options.map(file) }?;

        let mut rows = HashMap::with_capacity(count);
        for (row, record) in (0..).zip(map.chunks_exact(record_bytes)) {
            if format::vector_of(record).is_some() {
                rows.insert(format::key_of(record), row);
            }
        }
        Ok(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            last_key: map.rchunks_exact(record_bytes).next().map(format::key_of),
            map: Some(map),
            record_bytes,
            count,
            rows,
        })
    }

    #[inline]
    fn get(&self, row: u32) -> Option<Stored<'_>> {
        let start = row as usize * self.record_bytes;
        format::vector_of(self.map.as_ref()?.get(start..start + self.record_bytes)?)
    }

    fn find(&self, key: u64) -> Option<Stored<'_>> {
        self.get(*self.rows.get(&key)?)
    }
}

fn read_header(file: &mut &File) -> io::Result<Header> {
    let mut bytes = [0; HEADER_BYTES];
    file.rewind()?;
    file.read_exact(&mut bytes)?;
    Header::parse(&bytes).ok_or_else(|| io::Error::other("its header is damaged"))
}

/// Returns how many whole records `file` has.
fn record_count(file: &File, header: Header) -> io::Result<usize> {
    let length = file.metadata()?.len() as usize;
    Ok(length.saturating_sub(HEADER_BYTES) / header.record_bytes())
}

/// Returns where in the file the record with this number starts.
fn offset_of(record: usize, header: Header) -> u64 {
    (HEADER_BYTES + record * header.record_bytes()) as u64
}
