//! An append-only file of events.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write},
    marker::PhantomData,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    StoreError,
    database::{self, Replica},
    disk,
    error::io_error,
    json,
};

const READ_BUFFER_BYTES: usize = 64 << 10;

/// An append-only file of events, one JSON object a line. It is safe for concurrent writers, and a
/// line that a crash has torn is passed over.
#[derive(Clone, Debug)]
pub struct Ledger<T> {
    path: PathBuf,
    /// The database that holds the ledger, of which the file is then a copy.
    replica: Option<Arc<Replica>>,
    events: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Ledger<T> {
    /// Opens the ledger at `path`, which the first event creates.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self::kept_in(path.into(), None)
    }

    pub(crate) fn kept_in(path: PathBuf, replica: Option<Arc<Replica>>) -> Self {
        Self {
            path,
            replica,
            events: PhantomData,
        }
    }

    /// Returns the path of the ledger's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds events at the end, and returns once they are on the disk.
    pub fn append(&self, events: &[T]) -> Result<(), StoreError> {
        if let Some(replica) = &self.replica {
            return replica.commit(&[database::Write::append(&self.path, self.to_lines(events)?)]);
        }
        let is_new = !self.path.exists();
        let file = self.write(events)?;
        file.sync_data().map_err(io_error("sync", &self.path))?;
        if let Some(folder) = self.path.parent().filter(|_| is_new) {
            disk::sync_folder(folder);
        }
        Ok(())
    }

    /// Like [`append`](Self::append), for events that are not worth a wait for the disk.
    #[doc(hidden)]
    pub fn append_unsynced(&self, events: &[T]) -> Result<(), StoreError> {
        match &self.replica {
            Some(replica) => replica.append_soon(&self.path, self.to_lines(events)?),
            None => drop(self.write(events)?),
        }
        Ok(())
    }

    fn write(&self, events: &[T]) -> Result<File, StoreError> {
        let lines = self.to_lines(events)?;
        let _lock = self.lock()?;
        append_lines(&self.path, lines).map_err(io_error("append to", &self.path))
    }

    /// Returns every event, oldest first.
    pub fn read(&self) -> Result<Vec<T>, StoreError> {
        let mut events = Vec::new();
        self.read_from(0, |event| events.push(event))?;
        Ok(events)
    }

    /// Visits the events from the byte `offset` on. Returns the offset after the last whole line,
    /// from which a later call can go on.
    pub fn read_from(&self, mut offset: u64, mut visit: impl FnMut(T)) -> Result<u64, StoreError> {
        let read_failed = |error| io_error("read", &self.path)(error);
        let mut file = match File::open(&self.path) {
            Ok(file) => BufReader::with_capacity(READ_BUFFER_BYTES, file),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(0),
            Err(error) => return Err(read_failed(error)),
        };
        file.seek(SeekFrom::Start(offset)).map_err(read_failed)?;
        let mut line = Vec::new();
        loop {
            line.clear();
            file.read_until(b'\n', &mut line).map_err(read_failed)?;
            if !line.ends_with(b"\n") {
                return Ok(offset);
            }
            match json::from_line(&self.path, &line) {
                Ok(event) => visit(event),
                Err(StoreError::Damaged { .. }) => {
                    tracing::debug!(ledger = ?self.path, offset, "passed over a torn line");
                }
                Err(newer_format) => return Err(newer_format),
            }
            offset += line.len() as u64;
        }
    }

    /// Drops the events that `keep` rejects, and returns how many. This is for pruning only.
    pub fn retain(&self, mut keep: impl FnMut(&T) -> bool) -> Result<usize, StoreError> {
        if !self.path.exists() {
            return Ok(0);
        }
        let mut dropped = 0;
        self.replace_events(|events| {
            let count = events.len();
            events.retain(&mut keep);
            dropped = count - events.len();
            dropped > 0
        })?;
        Ok(dropped)
    }

    /// Lets `change` alter the events in place. This is for purging only.
    #[doc(hidden)]
    pub fn rewrite(&self, mut change: impl FnMut(&mut Vec<T>)) -> Result<(), StoreError> {
        self.replace_events(|events| {
            change(events);
            true
        })
    }

    /// Saves the events as `change` leaves them, if it returns true. No append is lost meanwhile.
    fn replace_events(
        &self,
        mut change: impl FnMut(&mut Vec<T>) -> bool,
    ) -> Result<(), StoreError> {
        let mut new_lines = || {
            let mut events = self.read()?;
            change(&mut events)
                .then(|| self.to_lines(&events))
                .transpose()
        };
        if let Some(replica) = &self.replica {
            let to_write = |lines| database::Write::set(&self.path, Some(lines));
            return replica.commit_replanned(|| Ok(Vec::from_iter(new_lines()?.map(to_write))));
        }
        let _lock = self.lock()?;
        match new_lines()? {
            Some(lines) => disk::replace(&self.path, &lines),
            None => Ok(()),
        }
    }

    fn to_lines(&self, events: &[T]) -> Result<Vec<u8>, StoreError> {
        let mut lines = Vec::new();
        for event in events {
            lines.extend(json::to_line(&self.path, event)?);
        }
        Ok(lines)
    }

    fn lock(&self) -> Result<File, StoreError> {
        disk::lock(&self.path.with_extension("lock"))
    }
}

/// Appends `lines`. A torn last line is ended first, so that it does not spoil the first new one.
fn append_lines(path: &Path, mut lines: Vec<u8>) -> io::Result<File> {
    let mut file = File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(path)?;
    let is_empty = file.seek(SeekFrom::End(-1)).is_err();
    if !is_empty {
        let mut last_byte = [0];
        file.read_exact(&mut last_byte)?;
        if last_byte != *b"\n" {
            lines.insert(0, b'\n');
        }
    }
    file.write_all(&lines)?;
    Ok(file)
}
