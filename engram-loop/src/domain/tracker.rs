//! Keeps one domain's index in step with its files, and does no more work than the changes need.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, OnceLock},
    time::{Duration, Instant},
};

use engram_index::{File, Index, Language, Snapshot};
use engram_model::{Conventions, Dialect, Engram, Manifest};
use engram_store::{
    FileStamp, Folder, Scan, Unread,
    plumbing::{Difference, Listing, Watcher},
};
use jiff::Timestamp;

use super::contents::{
    conventions_of, describe_unread, has_pages, is_page, read_manifest, select_notes,
};
use crate::{Error, sync::lock};

/// A watched domain takes changes into its index in memory. They are saved, for other processes
/// to use, once no further change has come for this long.
const SAVE_AFTER_QUIET: Duration = Duration::from_secs(1);
/// Under a steady stream of changes, they are saved whenever this many have come together.
const MAX_UNSAVED_NOTES: usize = 500;
/// How often a watched domain is scanned all the same. A new hard link and an edit through a
/// memory map cause no event.
const RESCAN_INTERVAL: Duration = Duration::from_secs(300);

/// Follows the files of one domain. Concurrent requests share one refresh.
pub(crate) struct Tracker {
    name: String,
    folder: Folder,
    /// The dialect that the user's config gives the domain.
    dialect: Option<Dialect>,
    index: Index,
    state: Mutex<State>,
}

/// One domain as its files were at one moment. It never changes.
pub(crate) struct Indexed {
    pub(crate) manifest: Manifest,
    pub(crate) conventions: Conventions,
    pub(crate) snapshot: Snapshot,
    /// What a searcher should know, such as which files were not read.
    pub(crate) notices: Vec<String>,
    /// The notes that were listed and could not be read.
    unreadable: Vec<Unread>,
    /// When each note was last saved, once a list has been ordered by that.
    pub(crate) saved_times: OnceLock<HashMap<String, Timestamp>>,
}

/// How closely to look at a domain that is not watched. A watched one is always up to date.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Freshness {
    /// Scan the folder.
    Scan,
    /// Trust the last scan, which was made a moment ago, and the writes that followed it.
    LastScan,
}

struct State {
    listing: Listing,
    /// The manifest's bytes at the last scan.
    manifest_bytes: Option<Vec<u8>>,
    /// How the notes are read, as of the last scan.
    conventions: Conventions,
    /// Counts the times that anything in the folder may have changed.
    version: u64,
    /// `None` if the index must be compared with the whole listing.
    indexed: Option<Arc<Indexed>>,
    /// The notes that have changed since `indexed` was made.
    changed: BTreeSet<String>,
    /// Every note of a watched domain, parsed, once someone has asked for that.
    engrams: Option<Arc<Vec<Engram>>>,
    last_scan: Instant,
    last_unsaved_change: Option<Instant>,
}

impl Tracker {
    pub(super) fn new(
        name: &str,
        folder: &Folder,
        dialect: Option<Dialect>,
        index: Index,
        watcher: Option<Arc<Watcher>>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            folder: folder.clone(),
            dialect,
            index,
            state: Mutex::new(State {
                listing: Listing::new(folder.clone(), watcher),
                manifest_bytes: None,
                conventions: Conventions::default(),
                version: 0,
                indexed: None,
                changed: BTreeSet::new(),
                engrams: None,
                last_scan: Instant::now(),
                last_unsaved_change: None,
            }),
        }
    }

    /// Returns the domain as it is now. It is the same `Arc` for as long as no note changes.
    pub(crate) fn current(&self, freshness: Freshness) -> Result<Arc<Indexed>, Error> {
        let mut state = lock(&self.state);
        if state.indexed.is_some() && self.index.reset_if_tampered_with()? {
            state.indexed = None;
        }
        let trusts_last_scan = freshness == Freshness::LastScan
            && !state.listing.is_watched()
            && state.listing.has_scanned();
        if !trusts_last_scan {
            self.refresh_listing(&mut state)?;
        }
        self.catch_up_index(&mut state)
    }

    /// Returns a number that changes whenever anything in the folder does, or `None` if the domain
    /// is not watched.
    pub(crate) fn version(&self) -> Result<Option<u64>, Error> {
        let mut state = lock(&self.state);
        if !state.listing.is_watched() {
            return Ok(None);
        }
        self.refresh_listing(&mut state)?;
        // The refresh may have found that the folder can't be watched after all.
        Ok(state.listing.is_watched().then_some(state.version))
    }

    /// Returns how the notes were read at the last scan, which is made now if there has been none.
    pub(crate) fn conventions(&self) -> Result<Conventions, Error> {
        let mut state = lock(&self.state);
        if !state.listing.has_scanned() {
            self.refresh_listing(&mut state)?;
        }
        Ok(state.conventions.clone())
    }

    /// Returns the manifest and the files that are notes now. This needs no index.
    pub(crate) fn list_notes(&self) -> Result<(Manifest, Scan), Error> {
        let mut state = lock(&self.state);
        self.refresh_listing(&mut state)?;
        Ok(select_notes(&self.folder, state.listing.scan().clone()))
    }

    /// Returns every note, parsed. This needs no index.
    pub(crate) fn engrams(&self) -> Result<Arc<Vec<Engram>>, Error> {
        let version = self.version()?;
        if version.is_some()
            && let Some(engrams) = &lock(&self.state).engrams
        {
            return Ok(Arc::clone(engrams));
        }
        let (_, mut scan) = self.list_notes()?;
        let engrams = Arc::new(self.folder.read_all_as(&mut scan, &self.conventions()?));
        let mut state = lock(&self.state);
        if version == Some(state.version) {
            state.engrams = Some(Arc::clone(&engrams));
        }
        Ok(engrams)
    }

    /// Takes in this process's own write to `paths`, for [`Freshness::LastScan`].
    pub(crate) fn note_written(&self, paths: Vec<String>) -> Result<(), Error> {
        let mut state = lock(&self.state);
        if !state.listing.is_watched() && state.listing.has_scanned() {
            let difference = state.listing.look_at(paths)?;
            self.take_in(&mut state, difference);
        }
        Ok(())
    }

    /// Whether a watched domain has changes to save, or is due for its slow scan.
    pub(crate) fn needs_upkeep(&self) -> bool {
        let state = lock(&self.state);
        state.is_due_for_save() || state.is_due_for_scan()
    }

    /// Does what [`needs_upkeep`](Self::needs_upkeep) found due.
    pub(crate) fn keep_up(&self) -> Result<(), Error> {
        let mut state = lock(&self.state);
        let was_indexed = state.indexed.is_some();
        if state.is_due_for_save() {
            state.last_unsaved_change = None;
            state.indexed = None;
        }
        self.refresh_listing(&mut state)?;
        if state.is_due_for_scan() {
            let difference = state.listing.rescan()?;
            self.take_in(&mut state, difference);
        }
        if was_indexed {
            self.catch_up_index(&mut state)?;
        }
        Ok(())
    }

    /// Reads every byte of the index, and has the next call rebuild it if a checksum fails.
    /// Returns whether one does.
    pub(crate) fn verify(&self) -> Result<bool, Error> {
        let mut state = lock(&self.state);
        state.indexed = None;
        if state.listing.is_watched() {
            let difference = state.listing.rescan()?;
            self.take_in(&mut state, difference);
        }
        Ok(self.index.reset_if_damaged()?)
    }

    /// Deletes the index, so that the next call builds it afresh.
    pub(crate) fn reset(&self) -> Result<(), Error> {
        let mut state = lock(&self.state);
        state.indexed = None;
        Ok(self.index.reset()?)
    }

    fn refresh_listing(&self, state: &mut State) -> Result<(), Error> {
        let difference = state.listing.refresh()?;
        self.take_in(state, difference);
        Ok(())
    }

    /// Marks what `difference` has made out of date.
    fn take_in(&self, state: &mut State, difference: Difference) {
        match difference {
            Difference::Nothing => return,
            // What has happened to files that are no notes may have happened to a marker.
            Difference::Notes(paths) if paths.is_empty() => self.detect_conventions(state),
            Difference::Notes(paths) => state.changed.extend(paths),
            Difference::SameNotes | Difference::Anything => {
                let manifest_bytes = self.folder.read(Manifest::PATH).unwrap_or_default();
                // A file that could not be read may be readable now, with no change to its stamp.
                let is_complete = |indexed: &Arc<Indexed>| indexed.unreadable.is_empty();
                let still_holds = difference == Difference::SameNotes
                    && manifest_bytes == state.manifest_bytes
                    && state.indexed.as_ref().is_some_and(is_complete);
                if !still_holds {
                    state.indexed = None;
                }
                state.manifest_bytes = manifest_bytes;
                state.last_scan = Instant::now();
                self.detect_conventions(state);
            }
        }
        state.version += 1;
        state.engrams = None;
    }

    /// Finds the domain's conventions again, and drops the index if they have changed.
    fn detect_conventions(&self, state: &mut State) {
        let manifest = Manifest::parse(state.manifest_bytes.as_deref().unwrap_or_default());
        let chosen = self.dialect.or(manifest.dialect());
        let conventions = conventions_of(&self.folder, chosen, state.listing.scan());
        if conventions != state.conventions {
            state.conventions = conventions;
            state.indexed = None;
        }
    }

    fn catch_up_index(&self, state: &mut State) -> Result<Arc<Indexed>, Error> {
        let changed = std::mem::take(&mut state.changed);
        // If indexing fails, `indexed` stays empty and the next call starts from the whole listing.
        let indexed = match state.indexed.take() {
            Some(previous) if changed.is_empty() => previous,
            Some(previous) if state.listing.is_watched() && previous.unreadable.is_empty() => {
                state.last_unsaved_change = Some(Instant::now());
                Arc::new(self.index_listing(state, Some((&previous, &changed)))?)
            }
            _ => {
                state.last_unsaved_change = None;
                Arc::new(self.index_listing(state, None)?)
            }
        };
        state.indexed = Some(Arc::clone(&indexed));
        Ok(indexed)
    }

    /// Brings the index in step with the listing. Given an earlier result and the notes that have
    /// changed since, it reads only those and saves nothing.
    fn index_listing(
        &self,
        state: &State,
        since: Option<(&Indexed, &BTreeSet<String>)>,
    ) -> Result<Indexed, Error> {
        let changed_notes = since.map(|(_, changed)| changed.len());
        let _span = tracing::debug_span!("refresh", domain = self.name, changed_notes).entered();
        let listing = &state.listing;
        let scan = listing.scan();
        let mut unread = scan.unread.clone();
        let manifest = read_manifest(&self.folder, &mut unread);
        let skips_pages = has_pages(&manifest);
        let is_note = |file: &&FileStamp| !(skips_pages && is_page(&file.path));
        let language = manifest
            .setting("language")
            .map(|name| (name, Language::parse(name)));

        let unreadable = Mutex::new(Vec::new());
        let read = |path: &str| {
            self.folder.read_listed(path).unwrap_or_else(|error| {
                lock(&unreadable).push(Unread::new(path, &error));
                None
            })
        };
        let snapshot = match since {
            Some((previous, changed)) => {
                let present = changed.iter().filter_map(|path| listing.get(path));
                let files: Vec<_> = present.filter(is_note).map(as_index_file).collect();
                let paths = changed.iter().map(String::as_str);
                let removed: Vec<_> = paths.filter(|path| listing.get(path).is_none()).collect();
                self.index
                    .update(&previous.snapshot, &files, &removed, &read)?
            }
            None => {
                let files: Vec<_> = scan
                    .files
                    .iter()
                    .filter(is_note)
                    .map(as_index_file)
                    .collect();
                let language = language.and_then(|(_, known)| known).unwrap_or_default();
                self.index
                    .refresh_as(&files, scan.started, language, &state.conventions, &read)?
            }
        };

        let unreadable = std::mem::take(&mut *lock(&unreadable));
        unread.extend(unreadable.iter().cloned());
        let mut notices = describe_unread(&self.name, unread);
        if let Some((name, None)) = language {
            notices.push(format!(
                "{}: there is no stemmer for `{name}`, so English is used; set `language: none` \
                 for no stemming",
                self.name
            ));
        }
        Ok(Indexed {
            saved_times: OnceLock::new(),
            manifest,
            conventions: state.conventions.clone(),
            snapshot,
            notices,
            unreadable,
        })
    }
}

impl State {
    fn is_due_for_save(&self) -> bool {
        let (Some(last_change), Some(indexed)) = (self.last_unsaved_change, &self.indexed) else {
            return false;
        };
        let unsaved = indexed.snapshot.unsaved();
        unsaved >= MAX_UNSAVED_NOTES || (unsaved > 0 && last_change.elapsed() >= SAVE_AFTER_QUIET)
    }

    fn is_due_for_scan(&self) -> bool {
        self.listing.is_watched()
            && self.listing.has_scanned()
            && self.last_scan.elapsed() >= RESCAN_INTERVAL
    }
}

fn as_index_file(file: &FileStamp) -> File<'_> {
    File::new(&file.path, file.stamp, file.settled)
}
