use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom, Write},
    marker::PhantomData,
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{StoreError, disk, error::io};

/// An append-only file of events, one JSON object a line. It is safe for concurrent writers, and a
/// line that a crash has torn is passed over.
#[derive(Clone, Debug)]
pub struct Ledger<T> {
    path: PathBuf,
    events: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Ledger<T> {
    /// The ledger at `path`, which the first event creates.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            events: PhantomData,
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds events at the end.
    pub fn append(&self, events: &[T]) -> Result<(), StoreError> {
        let lines = self.lines(events)?;
        let _lock = self.lock()?;
        let write = || {
            let mut file = File::options()
                .create(true)
                .read(true)
                .append(true)
                .open(&self.path)?;
            let mut last = [b'\n'];
            if file.seek(SeekFrom::End(-1)).is_ok() {
                file.read_exact(&mut last)?;
            }
            let lead: &[u8] = if last == [b'\n'] { b"" } else { b"\n" };
            file.write_all(&[lead, &lines].concat())
        };
        write().map_err(io("append to", &self.path))
    }

    /// Every event, oldest first.
    pub fn read(&self) -> Result<Vec<T>, StoreError> {
        let mut events = Vec::new();
        self.read_from(0, |event| events.push(event))?;
        Ok(events)
    }

    /// Visits the events from the byte `offset` on, and gives the offset after the last whole line.
    #[doc(hidden)]
    pub fn read_from(&self, mut offset: u64, mut visit: impl FnMut(T)) -> Result<u64, StoreError> {
        let mut file = match File::open(&self.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(0),
            other => BufReader::with_capacity(1 << 16, other.map_err(io("read", &self.path))?),
        };
        file.seek(SeekFrom::Start(offset))
            .map_err(io("read", &self.path))?;
        let mut line = Vec::new();
        while file
            .read_until(b'\n', &mut line)
            .map_err(io("read", &self.path))?
            > 0
            && line.ends_with(b"\n")
        {
            offset += line.len() as u64;
            match disk::from_json(&self.path, &line) {
                Ok(event) => visit(event),
                Err(StoreError::Damaged { .. }) => {}
                Err(newer) => return Err(newer),
            }
            line.clear();
        }
        Ok(offset)
    }

    /// Drops the events that `keep` rejects, and says how many. This is for pruning only.
    pub fn retain(&self, mut keep: impl FnMut(&T) -> bool) -> Result<usize, StoreError> {
        if !self.path.exists() {
            return Ok(0);
        }
        let _lock = self.lock()?;
        let (kept, dropped): (Vec<_>, Vec<_>) = self.read()?.into_iter().partition(&mut keep);
        if !dropped.is_empty() {
            disk::replace(&self.path, &self.lines(&kept)?)?;
        }
        Ok(dropped.len())
    }

    fn lines(&self, events: &[T]) -> Result<Vec<u8>, StoreError> {
        Ok(events
            .iter()
            .map(|event| disk::to_json(&self.path, event))
            .collect::<Result<Vec<_>, _>>()?
            .concat())
    }

    fn lock(&self) -> Result<File, StoreError> {
        disk::lock(&self.path.with_extension("lock"))
    }
}
