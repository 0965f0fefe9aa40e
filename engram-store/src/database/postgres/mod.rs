//! The statement behind each call to the database. `migrations/` has the tables and functions.

mod address;
mod pool;
mod schema;

use std::{
    collections::BTreeMap,
    time::{Duration, Instant, SystemTime},
};

use tokio_postgres::types::{ToSql, Type};

use self::{
    address::Address,
    pool::{Failure, Parameter, Pool, TIMEOUT},
};
use super::tables::{CallTotals, Changes, Commit, Cursor, Fence, Mark, Row, Tables, unique_id};
use crate::{StoreError, board::Notices};

const ROWS_PER_PAGE: i32 = 500;
/// How long a page may take that starts from nothing or follows a full one. It can hold large files.
const BULK_TIMEOUT: Duration = Duration::from_mins(5);
/// A commit gets a second more for each so many bytes.
const BYTES_PER_SECOND: usize = 1 << 20;
/// How long a commit whose answer was lost is sent again, to learn what became of it.
const DOUBT_TIMEOUT: Duration = Duration::from_secs(20);
const DOUBT_INTERVAL: Duration = Duration::from_millis(200);

pub(super) struct Postgres {
    pool: Pool,
}

impl Postgres {
    /// Connects and migrates. Returns the id of the instance in the database too.
    pub(super) fn connect(url: &str) -> Result<(Self, String), StoreError> {
        let pool = Pool::new(&Address::parse(url)?)?;
        let instance = schema::migrate(&pool)?;
        Ok((Self { pool }, instance))
    }

    fn query(
        &self,
        name: &'static str,
        statement: &'static str,
        parameters: Vec<Parameter>,
    ) -> Result<Vec<tokio_postgres::Row>, StoreError> {
        Ok(self.pool.query(name, statement, parameters, TIMEOUT)?)
    }

    fn send_commit(
        &self,
        id: &str,
        commit: &Commit<'_>,
    ) -> Result<Vec<tokio_postgres::Row>, Failure> {
        let writes = || commit.writes.iter().map(|(_, write)| write);
        let fences = || commit.fences.iter();
        let parameters = vec![
            text(id),
            text(&commit.seen.commit),
            array(
                commit.writes.iter().map(|(path, _)| path.clone()),
                Type::TEXT_ARRAY,
            ),
            array(
                writes().map(|write| write.content.clone()),
                Type::BYTEA_ARRAY,
            ),
            array(writes().map(|write| write.is_append), Type::BOOL_ARRAY),
            array(
                writes().map(|write| write.modified),
                Type::TIMESTAMPTZ_ARRAY,
            ),
            array(fences().map(|fence| fence.lease.clone()), Type::TEXT_ARRAY),
            array(fences().map(|fence| fence.holder.clone()), Type::TEXT_ARRAY),
            array(fences().map(|fence| fence.number), Type::INT8_ARRAY),
        ];
        let bytes: usize = writes()
            .flat_map(|write| &write.content)
            .map(Vec::len)
            .sum();
        let timeout = TIMEOUT + Duration::from_secs((bytes / BYTES_PER_SECOND) as u64);
        let statement = "SELECT * FROM engram.commit($1, $2, $3, $4, $5, $6, $7, $8, $9)";
        self.pool.query("commit", statement, parameters, timeout)
    }

    /// Sends a commit whose answer was lost again, until the database says what became of it.
    fn settle_doubt(
        &self,
        id: &str,
        commit: &Commit<'_>,
    ) -> Result<Vec<tokio_postgres::Row>, StoreError> {
        let started = Instant::now();
        while started.elapsed() < DOUBT_TIMEOUT {
            std::thread::sleep(DOUBT_INTERVAL);
            if let Ok(rows) = self.send_commit(id, commit) {
                return Ok(rows);
            }
        }
        Err(StoreError::Database {
            cause: "it went away while the change was being saved; once it is back, look whether \
                    the change is there before you repeat it"
                .into(),
        })
    }
}

impl Tables for Postgres {
    fn changes(&self, seen: &Mark, cursor: &Cursor) -> Result<Changes, StoreError> {
        let parameters = vec![
            text(&seen.commit),
            value(cursor.position, Type::INT8),
            text(&cursor.path),
            value(cursor.start, Type::INT8),
            value(ROWS_PER_PAGE, Type::INT4),
        ];
        let is_bulk = seen.position == 0 || !cursor.path.is_empty();
        let timeout = if is_bulk { BULK_TIMEOUT } else { TIMEOUT };
        let statement = "SELECT * FROM engram.changes($1, $2, $3, $4, $5)";
        let mut rows = self.pool.query("changes", statement, parameters, timeout)?;
        let files = rows.split_off(rows.len().min(1));
        let head = only(rows)?;
        schema::check_version(head.get("schema_version"))?;
        Ok(Changes {
            head: Mark {
                position: head.get("head_position"),
                commit: head.get("head_commit"),
            },
            knows_seen: head.get("knows_seen"),
            is_last_page: files.len() < ROWS_PER_PAGE as usize,
            rows: files.iter().map(file_row).collect(),
        })
    }

    fn commit(&self, commit: &Commit<'_>) -> Result<(), StoreError> {
        let id = unique_id();
        let rows = match self.send_commit(&id, commit) {
            Err(Failure::NoAnswer(_)) => self.settle_doubt(&id, commit)?,
            rows => rows?,
        };
        let row = only(rows)?;
        match row.get("outcome") {
            "saved" => Ok(()),
            "conflict" => Err(StoreError::Conflict(row.get("conflicting_path"))),
            _ => Err(StoreError::LeaseLost),
        }
    }

    fn take_lease(
        &self,
        name: &str,
        holder: &str,
        term: Duration,
    ) -> Result<Option<i64>, StoreError> {
        let parameters = vec![text(name), text(holder), seconds(term)];
        Ok(only(self.query("lease", "SELECT engram.take_lease($1, $2, $3)", parameters)?)?.get(0))
    }

    fn extend_lease(&self, fence: &Fence, term: Duration) -> Result<bool, StoreError> {
        let parameters = vec![
            text(&fence.lease),
            text(&fence.holder),
            value(fence.number, Type::INT8),
            seconds(term),
        ];
        Ok(only(self.query(
            "lease",
            "SELECT engram.extend_lease($1, $2, $3, $4)",
            parameters,
        )?)?
        .get(0))
    }

    fn is_leased(&self, name: &str) -> Result<bool, StoreError> {
        let statement = "SELECT FROM engram.leases WHERE name = $1 AND expires > clock_timestamp()";
        Ok(!self.query("lease", statement, vec![text(name)])?.is_empty())
    }

    fn vectors(&self, keys: Vec<Vec<u8>>) -> Result<BTreeMap<Vec<u8>, Vec<u8>>, StoreError> {
        let statement = "SELECT key, vector FROM engram.vectors WHERE key = ANY ($1)";
        let rows = self.query("vectors", statement, vec![value(keys, Type::BYTEA_ARRAY)])?;
        Ok(rows.iter().map(|row| (row.get(0), row.get(1))).collect())
    }

    fn put_vectors(&self, vectors: BTreeMap<Vec<u8>, Vec<u8>>) -> Result<(), StoreError> {
        let statement = "INSERT INTO engram.vectors (key, vector) SELECT * FROM unnest($1, $2) ON CONFLICT DO NOTHING";
        let (keys, vectors): (Vec<_>, Vec<_>) = vectors.into_iter().unzip();
        self.query(
            "vectors",
            statement,
            vec![
                value(keys, Type::BYTEA_ARRAY),
                value(vectors, Type::BYTEA_ARRAY),
            ],
        )?;
        Ok(())
    }

    fn forget_vectors(&self, time: Option<SystemTime>) -> Result<(), StoreError> {
        let statement = "DELETE FROM engram.vectors WHERE made < coalesce($1, 'infinity')";
        self.pool.query(
            "vectors",
            statement,
            vec![value(time, Type::TIMESTAMPTZ)],
            BULK_TIMEOUT,
        )?;
        Ok(())
    }

    fn probe(&self) {
        self.pool.probe();
    }

    fn call_totals(&self) -> BTreeMap<&'static str, CallTotals> {
        self.pool.totals()
    }
}

impl Notices for Postgres {
    fn put(
        &self,
        key: &str,
        bytes: Vec<u8>,
        lifetime: Duration,
        replaces: bool,
    ) -> Result<bool, StoreError> {
        let statement = "
            WITH swept AS (
                DELETE FROM engram.notices WHERE key IN (
                    SELECT key FROM engram.notices WHERE expires < now() AND key <> $1
                    LIMIT 100 FOR UPDATE SKIP LOCKED
                )
            )
            INSERT INTO engram.notices AS notice VALUES ($1, $2, now() + make_interval(secs => $3))
            ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires = excluded.expires
            WHERE $4 OR notice.expires < now()
            RETURNING true";
        let parameters = vec![
            text(key),
            value(bytes, Type::BYTEA),
            seconds(lifetime),
            value(replaces, Type::BOOL),
        ];
        Ok(!self.query("board", statement, parameters)?.is_empty())
    }

    fn list(&self, prefix: &str) -> Result<Vec<(String, Vec<u8>)>, StoreError> {
        let statement = "
            SELECT key, value FROM engram.notices
            WHERE key >= $1 AND key < $1 || '~' AND expires >= now() ORDER BY key";
        let rows = self.query("board", statement, vec![text(prefix)])?;
        Ok(rows.iter().map(|row| (row.get(0), row.get(1))).collect())
    }

    fn take(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let statement =
            "DELETE FROM engram.notices WHERE key = $1 AND expires >= now() RETURNING value";
        Ok(self
            .query("board", statement, vec![text(key)])?
            .first()
            .map(|row| row.get(0)))
    }
}

fn file_row(row: &tokio_postgres::Row) -> Row {
    Row {
        place: Cursor {
            position: row.get("row_position"),
            path: row.get("path"),
            start: row.get("start"),
        },
        modified: row.get("modified"),
        content: row.get("content"),
    }
}

/// Returns the one row that a statement always gives.
fn only(mut rows: Vec<tokio_postgres::Row>) -> Result<tokio_postgres::Row, StoreError> {
    rows.pop().ok_or_else(|| StoreError::Database {
        cause: "its schema `engram` is damaged; restore it from a backup".into(),
    })
}

fn value(value: impl ToSql + Send + Sync + 'static, kind: Type) -> Parameter {
    (Box::new(value), kind)
}

fn array<T: ToSql + Send + Sync + 'static>(
    values: impl Iterator<Item = T>,
    kind: Type,
) -> Parameter {
    value(values.collect::<Vec<T>>(), kind)
}

fn text(text: &str) -> Parameter {
    value(text.to_owned(), Type::TEXT)
}

fn seconds(duration: Duration) -> Parameter {
    value(duration.as_secs_f64(), Type::FLOAT8)
}
