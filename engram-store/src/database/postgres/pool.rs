//! Sends statements to PostgreSQL from any thread, each with a time limit.
//!
//! The driver runs on a thread of its own, and a caller waits on a channel. So a caller may be
//! inside another runtime, and a database that stops answering holds nobody up for good.

use std::{
    collections::BTreeMap,
    error::Error,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    time::{Duration, Instant},
};

use deadpool_postgres::{Manager, Object, PoolError};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{
    Row,
    error::SqlState,
    types::{ToSql, Type},
};

use super::address::Address;
use crate::{StoreError, database::CallTotals, sync::lock};

const MAX_CONNECTIONS: usize = 8;
/// How long a statement may take, with the wait for a connection.
pub(super) const TIMEOUT: Duration = Duration::from_secs(5);
/// The class of SQLSTATE codes for a failed connection, and that for a server that is shutting
/// down or starting.
const PASSING_STATES: [&str; 2] = ["08", "57"];

/// The value of one of a statement's parameters.
pub(super) type Parameter = (Box<dyn ToSql + Send + Sync>, Type);

pub(super) struct Pool {
    /// Is `None` only while the pool is dropped.
    runtime: Option<Runtime>,
    connections: deadpool_postgres::Pool,
    /// Whether the last call ran out of time. Calls then fail at once, until a probe is answered.
    is_silent: Arc<AtomicBool>,
    totals: Mutex<BTreeMap<&'static str, CallTotals>>,
}

/// Why a statement gave no rows.
pub(super) enum Failure {
    /// It was never sent.
    NotSent(String),
    /// It was sent, and may have taken effect.
    NoAnswer(String),
    Refused(String),
}

impl Pool {
    pub(super) fn new(address: &Address) -> Result<Self, StoreError> {
        let failed = |error: &dyn Error| StoreError::Database {
            cause: describe(error),
        };
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("postgres")
            .enable_all()
            .build();
        let manager = Manager::new(address.config.clone(), address.tls()?);
        let connections = deadpool_postgres::Pool::builder(manager)
            .max_size(MAX_CONNECTIONS)
            .build();
        Ok(Self {
            connections: connections.map_err(|error| failed(&error))?,
            runtime: Some(runtime.map_err(|error| failed(&error))?),
            is_silent: Arc::default(),
            totals: Mutex::default(),
        })
    }

    /// Runs one statement, which counts as a call of the kind `name`. It is not prepared, so that
    /// it passes through any pooler.
    pub(super) fn query(
        &self,
        name: &'static str,
        statement: &'static str,
        parameters: Vec<Parameter>,
        timeout: Duration,
    ) -> Result<Vec<Row>, Failure> {
        if self.is_silent.load(Ordering::Relaxed) {
            return Err(Failure::NotSent("it has stopped answering".into()));
        }
        let started = Instant::now();
        let rows = self.run(timeout, move |client| async move {
            let values: Vec<(&(dyn ToSql + Sync), Type)> = parameters
                .iter()
                .map(|(value, kind)| (&**value as _, kind.clone()))
                .collect();
            client.query_typed(statement, &values).await
        });
        let mut totals = lock(&self.totals);
        let totals = totals.entry(name).or_default();
        totals.count += 1;
        totals.failures += u64::from(rows.is_err());
        totals.time += started.elapsed();
        rows
    }

    /// Runs several statements in one transaction.
    pub(super) fn run_script(&self, script: String, timeout: Duration) -> Result<(), Failure> {
        self.run(timeout, move |client| async move {
            client.batch_execute(&script).await
        })
    }

    pub(super) fn probe(&self) {
        if self.is_silent.load(Ordering::Relaxed)
            && self.run_script("SELECT".into(), TIMEOUT).is_ok()
        {
            self.is_silent.store(false, Ordering::Relaxed);
        }
    }

    pub(super) fn totals(&self) -> BTreeMap<&'static str, CallTotals> {
        lock(&self.totals).clone()
    }

    fn run<T, Work>(
        &self,
        timeout: Duration,
        work: impl FnOnce(Connection) -> Work + Send + 'static,
    ) -> Result<T, Failure>
    where
        T: Send + 'static,
        Work: Future<Output = Result<T, tokio_postgres::Error>> + Send,
    {
        let connections = self.connections.clone();
        let is_silent = Arc::clone(&self.is_silent);
        let (sender, receiver) = mpsc::channel();
        let runtime = self
            .runtime
            .as_ref()
            .expect("the pool has not been dropped");
        runtime.spawn(async move {
            sender
                .send(run_on_connection(&connections, &is_silent, timeout, work).await)
                .ok();
        });
        receiver
            .recv()
            .unwrap_or_else(|_| Err(Failure::NoAnswer("its driver failed".into())))
    }
}

/// A connection that is lent to one piece of work.
type Connection = Arc<Object>;

async fn run_on_connection<T, Work>(
    connections: &deadpool_postgres::Pool,
    is_silent: &AtomicBool,
    timeout: Duration,
    work: impl FnOnce(Connection) -> Work,
) -> Result<T, Failure>
where
    Work: Future<Output = Result<T, tokio_postgres::Error>>,
{
    let give_up = || {
        is_silent.store(true, Ordering::Relaxed);
        "it did not answer in time".to_owned()
    };
    let connection = match tokio::time::timeout(TIMEOUT, connections.get()).await {
        Ok(Ok(connection)) => Connection::new(connection),
        Ok(Err(PoolError::Backend(error))) if is_wrong_login(&error) => {
            return Err(Failure::Refused(describe(&error)));
        }
        Ok(Err(error)) => return Err(Failure::NotSent(describe(error.source().unwrap_or(&error)))),
        Err(_) => return Err(Failure::NotSent(give_up())),
    };
    let outcome = tokio::time::timeout(timeout, work(Connection::clone(&connection))).await;
    let failure = match outcome {
        Ok(Ok(result)) => return Ok(result),
        Ok(Err(error)) => classify(&error),
        Err(_) => Failure::NoAnswer(give_up()),
    };
    if let Failure::NoAnswer(_) = failure {
        // Whatever broke this connection has most likely broken the idle ones too.
        drop(Connection::into_inner(connection).map(Object::take));
        drop(connections.retain(|_, _| false));
    }
    Err(failure)
}

fn is_wrong_login(error: &tokio_postgres::Error) -> bool {
    let states = [
        SqlState::INVALID_PASSWORD,
        SqlState::INVALID_AUTHORIZATION_SPECIFICATION,
        SqlState::INVALID_CATALOG_NAME,
    ];
    error.code().is_some_and(|state| states.contains(state))
}

fn classify(error: &tokio_postgres::Error) -> Failure {
    match error.as_db_error() {
        // The detail of an error may quote a note, so only its first line is passed on.
        Some(refusal)
            if !PASSING_STATES
                .iter()
                .any(|class| refusal.code().code().starts_with(class)) =>
        {
            Failure::Refused(refusal.message().to_owned())
        }
        _ => Failure::NoAnswer(describe(error)),
    }
}

/// Returns an error with its cause, which the driver's own message leaves out.
pub(super) fn describe(error: &dyn Error) -> String {
    match error.source() {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}

impl From<Failure> for StoreError {
    fn from(failure: Failure) -> Self {
        let cause = match failure {
            Failure::NotSent(cause) | Failure::NoAnswer(cause) => {
                format!(
                    "it can't be reached ({cause}); check that it is up and that its URL is right, and try again"
                )
            }
            Failure::Refused(cause) => format!(
                "it refused ({cause}); check the user, password and name in its URL, and that the user may create a schema there"
            ),
        };
        Self::Database { cause }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // An ordinary drop of a runtime panics inside another runtime.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
