//! Creates the schema, and brings an older one up to date.

use std::time::Duration;

use super::pool::{Pool, TIMEOUT};
use crate::StoreError;

/// The step to each version, starting with version 1. A released step is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/1.sql")];
const VERSION: i32 = MIGRATIONS.len() as i32;
/// The key of the lock under which a server migrates. It spells `engram` in ASCII.
const MIGRATION_LOCK: i64 = 0x656E_6772_616D;
const MIGRATION_TIMEOUT: Duration = Duration::from_mins(10);

/// Migrates the database, and returns the id of the instance in it.
pub(super) fn migrate(pool: &Pool) -> Result<String, StoreError> {
    loop {
        let (version, instance) = read_head(pool)?;
        check_version(version)?;
        let Some(step) = MIGRATIONS.get(version.unsigned_abs() as usize) else {
            return Ok(instance);
        };
        // Servers that start together queue on the lock. The step then fails for all but the first,
        // and the others find the version raised.
        let script = format!(
            "SELECT pg_advisory_xact_lock({MIGRATION_LOCK});
            {step}
            DO $$ BEGIN
                UPDATE engram.head SET schema_version = {version} + 1 WHERE schema_version = {version};
                IF NOT FOUND THEN RAISE 'another server has migrated the schema'; END IF;
            END $$;"
        );
        if let Err(failure) = pool.run_script(script, MIGRATION_TIMEOUT)
            && read_head(pool)?.0 == version
        {
            return Err(failure.into());
        }
    }
}

/// Refuses a schema that a later release has made.
pub(super) fn check_version(version: i32) -> Result<(), StoreError> {
    if version <= VERSION {
        return Ok(());
    }
    Err(StoreError::Database {
        cause: format!(
            "its schema has version {version}, and this engram reads up to {VERSION}; upgrade engram"
        ),
    })
}

/// Returns the version and the instance's id. The version is 0 if there is no schema yet.
fn read_head(pool: &Pool) -> Result<(i32, String), StoreError> {
    let look = "SELECT FROM pg_tables WHERE schemaname = 'engram' AND tablename = 'head'";
    if pool.query("schema", look, Vec::new(), TIMEOUT)?.is_empty() {
        return Ok((0, String::new()));
    }
    let read = "SELECT schema_version, instance FROM engram.head";
    let row = super::only(pool.query("schema", read, Vec::new(), TIMEOUT)?)?;
    Ok((row.get(0), row.get(1)))
}
