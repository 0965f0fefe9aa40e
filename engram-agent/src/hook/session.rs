//! What the hooks remember of a session. It is kept in the cache, and holds counts, hashes and a
//! vector, but never a prompt's text.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use engram_loop::{
    JournalMode, Memory,
    plumbing::{Conversation, Rut},
};
use engram_model::{Address, Checksum};
use engram_store::plumbing::{Board, DataDir, disk};
use serde::{Deserialize, Serialize};

use super::{echoes::Echoes, error::HookError, work::Work};
use crate::log::tolerate;

/// The file whose lock guards all sessions.
const LOCK_FILE: &str = "lock";
/// In a database, the sessions whose names start with the same so many digits share a lock.
const LOCK_NAME_LENGTH: usize = 2;
/// How long a hook waits for another one to release the lock.
const LOCK_TIMEOUT: Duration = Duration::from_millis(500);
/// How long a session is kept after its last hook.
const RETENTION: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// The number of hexadecimal digits in a session's tag.
const TAG_LENGTH: usize = 8;
/// The days of a journal in which a session's entry is looked for. A session may pass midnight.
const JOURNAL_DAYS: usize = 2;

/// The record of one session of an agent.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Session {
    /// The short name by which journal entries refer to the session.
    pub(super) tag: String,
    /// What the user's prompts have been about.
    pub(super) conversation: Conversation,
    /// The [keys](Self::offer_key) of the engrams that the agent's context holds.
    pub(super) offered: BTreeSet<Checksum>,
    #[serde(flatten)]
    pub(super) work: Work,
    /// Whether the briefing was compacted away, and is to come with the next prompt.
    pub(super) needs_briefing: bool,
    pub(super) echoes: Echoes,
    /// How often the stop hook has held the agent for a journal entry.
    pub(super) holds: usize,
    /// The ids of the journal entries that were there when the session was first seen.
    #[serde(rename = "earlier")]
    earlier_entries: BTreeSet<Checksum>,
}

impl Session {
    /// Changes the record of the session `id` under a lock, and returns the result of `change`.
    ///
    /// It fails unless the record was saved, because a hook that can't remember what it has said
    /// would say it for ever.
    pub(super) fn update<T>(
        memory: &Memory,
        id: &str,
        change: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, HookError> {
        let data = memory.home().data_dir();
        if let Some(replica) = data.replica() {
            return Self::update_on_board(memory, &data, &replica.board(), id, change);
        }
        let folder = sessions_folder(memory);
        let _lock = disk::try_lock(&folder.join(LOCK_FILE), LOCK_TIMEOUT)?
            .ok_or(HookError::SessionsLocked)?;

        let path = folder.join(Checksum::of(id).to_string());
        let stored = tolerate(Self::load(&path), "a session starts afresh").flatten();
        let mut session = stored.unwrap_or_else(|| Self::begin(memory, id));
        let result = change(&mut session);
        session.save(&path).map_err(HookError::SessionNotSaved)?;
        Ok(result)
    }

    /// Like [`update`](Self::update), for a session whose hooks may reach any of several servers.
    fn update_on_board<T>(
        memory: &Memory,
        data: &DataDir,
        board: &Board,
        id: &str,
        change: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, HookError> {
        let name = Checksum::of(id).to_string();
        let lock = data
            .root()
            .join(format!("hooks-{}.lock", &name[..LOCK_NAME_LENGTH]));
        let _lock = data
            .try_lock(&lock, LOCK_TIMEOUT)?
            .ok_or(HookError::SessionsLocked)?;
        let key = format!("hook-session/{name}");
        let mut session = board.get(&key)?.unwrap_or_else(|| Self::begin(memory, id));
        let result = change(&mut session);
        board.put(&key, &session, RETENTION)?;
        Ok(result)
    }

    /// Returns the key under which it is noted that the agent, or a subagent, was offered an engram.
    pub(super) fn offer_key(address: &Address, subagent: Option<&str>) -> Checksum {
        Checksum::of(format!("{}{address}", subagent.unwrap_or_default()))
    }

    /// Notes that the agent no longer has what the hooks have told it.
    pub(super) fn lose_context(&mut self) {
        self.offered.clear();
        self.work.forget_reminder();
    }

    /// Returns whether the journal of `domain` has an entry from this session: one with its tag, or
    /// one with no tag that was written since the session began.
    pub(super) fn has_journal_entry(&self, memory: &Memory, domain: &str) -> bool {
        recent_entries(memory, domain)
            .iter()
            .filter(|entry| !entry.repeats_failed_step)
            .any(|entry| match &entry.session_tag {
                Some(tag) => *tag == self.tag,
                None => !self.earlier_entries.contains(&entry.id),
            })
    }

    /// Removes the records of the sessions that ended long ago.
    pub(super) fn prune(memory: &Memory) {
        let Ok(files) = fs::read_dir(sessions_folder(memory)) else {
            return;
        };
        for file in files.flatten() {
            if file.file_name() != LOCK_FILE {
                tolerate(remove_if_expired(&file), "a session was not pruned");
            }
        }
    }

    fn begin(memory: &Memory, id: &str) -> Self {
        let earlier_entries = domains_requiring_journal(memory)
            .iter()
            .flat_map(|domain| recent_entries(memory, domain))
            .map(|entry| entry.id)
            .collect();
        Self {
            tag: tag(id),
            earlier_entries,
            ..Self::default()
        }
    }

    fn load(path: &Path) -> io::Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        Ok(Some(serde_json::from_slice(&fs::read(path)?)?))
    }

    fn save(&self, path: &Path) -> io::Result<()> {
        fs::write(path, serde_json::to_vec(self)?)
    }
}

/// Returns the tag of the session that a harness calls `id`.
pub(super) fn tag(id: &str) -> String {
    Checksum::of(id).to_string()[..TAG_LENGTH].to_owned()
}

/// Returns the names of the domains in which every session must leave a journal entry.
pub(super) fn domains_requiring_journal(memory: &Memory) -> Vec<String> {
    memory
        .routes()
        .into_iter()
        .filter(|route| route.journal == JournalMode::Required)
        .map(|route| route.name)
        .collect()
}

/// What tells one journal entry from another.
struct RecentEntry {
    /// A hash of the entry's domain, day and position within the day.
    id: Checksum,
    session_tag: Option<String>,
    /// Whether it is the last, and plans what has failed three times. Only by hand can one do so.
    repeats_failed_step: bool,
}

fn recent_entries(memory: &Memory, domain: &str) -> Vec<RecentEntry> {
    let journal = memory.journal(Some(domain), JOURNAL_DAYS);
    let journal = tolerate(journal, "an unreadable journal counts as empty").unwrap_or_default();
    let mut entries = Vec::new();
    for day in journal.chunk_by(|first, second| first.day == second.day) {
        for (position, recorded) in day.iter().enumerate() {
            entries.push(RecentEntry {
                id: Checksum::of(format!("{domain} {} {position}", recorded.day)),
                session_tag: recorded.entry.session.clone(),
                repeats_failed_step: false,
            });
        }
    }
    if let (Some((last, earlier)), Some(entry)) = (journal.split_last(), entries.last_mut()) {
        entry.repeats_failed_step =
            Rut::of(earlier).is_some_and(|rut| rut.is_repeated_by(&last.entry));
    }
    entries
}

fn sessions_folder(memory: &Memory) -> PathBuf {
    memory.home().cache.join("hooks")
}

fn remove_if_expired(file: &fs::DirEntry) -> io::Result<()> {
    let modified = file.metadata()?.modified()?;
    if modified.elapsed().is_ok_and(|age| age > RETENTION) {
        fs::remove_file(file.path())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use engram_loop::JournalEntry;

    use super::*;
    use crate::fixture::Fixture;

    const JOURNAL_REQUIRED: (&str, &str) = ("MANIFEST.md", "---\njournal: required\n---\n");

    /// Counts a hold, and returns the session's count.
    fn count_hold(memory: &Memory, id: &str) -> usize {
        let count = Session::update(memory, id, |session| {
            session.holds += 1;
            session.holds
        });
        count.unwrap()
    }

    fn record_path(memory: &Memory, id: &str) -> PathBuf {
        sessions_folder(memory).join(Checksum::of(id).to_string())
    }

    fn write_entry(memory: &Memory, session_tag: Option<String>) {
        let mut entry = JournalEntry::new("Rerun the invoice export with --verbose");
        entry.session = session_tag;
        memory.writer().journal(None, &entry).unwrap();
    }

    #[test]
    fn each_session_has_its_own_record() {
        let fixture = Fixture::new(&[]);
        let memory = fixture.memory();

        let counts = ["one", "one", "two"].map(|id| count_hold(&memory, id));

        assert_eq!(counts, [1, 2, 1]);
    }

    #[test]
    fn a_damaged_record_starts_afresh() {
        let fixture = Fixture::new(&[]);
        let memory = fixture.memory();
        count_hold(&memory, "one");

        fs::write(record_path(&memory, "one"), "{ broken").unwrap();

        assert_eq!(count_hold(&memory, "one"), 1);
    }

    #[test]
    fn a_record_that_cannot_be_saved_is_an_error() {
        let fixture = Fixture::new(&[]);
        let memory = fixture.memory();
        fs::create_dir_all(record_path(&memory, "one")).unwrap();

        let error = Session::update(&memory, "one", |_| ()).unwrap_err();

        assert!(matches!(error, HookError::SessionNotSaved(_)), "{error}");
    }

    #[test]
    fn the_stored_field_names_stay_readable() {
        let stored = r#"{"tag":"t","prompts":2,"offered":[],"nudged":true,"holds":1,"earlier":[]}"#;

        let session: Session = serde_json::from_str(stored).unwrap();

        let saved = serde_json::to_value(&session).unwrap();
        assert_eq!((&*session.tag, session.holds), ("t", 1));
        assert_eq!(saved["nudged"], true);
    }

    #[test]
    fn pruning_removes_only_expired_records() {
        let fixture = Fixture::new(&[]);
        let memory = fixture.memory();
        count_hold(&memory, "old");
        count_hold(&memory, "recent");
        let lock = sessions_folder(&memory).join(LOCK_FILE);
        for path in [&record_path(&memory, "old"), &lock] {
            let file = fs::File::options().write(true).open(path).unwrap();
            let long_ago = SystemTime::now() - 2 * RETENTION;
            file.set_modified(long_ago).unwrap();
        }

        Session::prune(&memory);

        assert!(!record_path(&memory, "old").exists());
        assert!(record_path(&memory, "recent").exists());
        assert!(lock.exists());
    }

    #[test]
    fn an_untagged_entry_counts_only_if_written_during_the_session() {
        let fixture = Fixture::new(&[JOURNAL_REQUIRED]);
        let memory = fixture.memory();
        write_entry(&memory, None);
        let session = Session::begin(&memory, "one");
        assert!(!session.has_journal_entry(&memory, "kb"));

        write_entry(&memory, None);

        assert!(session.has_journal_entry(&memory, "kb"));
    }

    #[test]
    fn a_tagged_entry_counts_only_for_its_session() {
        let fixture = Fixture::new(&[JOURNAL_REQUIRED]);
        let memory = fixture.memory();
        let author = Session::begin(&memory, "one");
        let other = Session::begin(&memory, "two");

        write_entry(&memory, Some(tag("one")));

        assert!(author.has_journal_entry(&memory, "kb"));
        assert!(!other.has_journal_entry(&memory, "kb"));
    }
}
