//! Counts what the server does, and shows that to Prometheus.
//!
//! As in the log, no label holds anything that a client wrote.

use std::{
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use axum::{
    extract::State,
    http::{header, request::Parts},
    response::{IntoResponse, Response},
};
use engram_store::plumbing::Replica;
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::ConstGauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::{
    app::App,
    guard::{ask_for_token, bearer_token},
    refusal::Refusal,
    secret,
    turns::run_at_once,
};

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// The buckets of a request's time start here and double, up to half a minute.
const FIRST_BUCKET_SECONDS: f64 = 0.001;
const BUCKETS: u16 = 16;

type Labels = Vec<(&'static str, String)>;

/// The counts of one server since it started.
pub(crate) struct Metrics {
    requests: Family<Labels, Counter>,
    request_seconds: Family<Labels, Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            requests: Family::default(),
            request_seconds: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(FIRST_BUCKET_SECONDS, 2.0, BUCKETS))
            }),
        }
    }
}

impl Metrics {
    pub(crate) fn count_request(&self, route: &str, status: u16, time: Duration) {
        let mut labels = vec![("route", route.to_owned())];
        self.request_seconds
            .get_or_create(&labels)
            .observe(time.as_secs_f64());
        labels.push(("status", status.to_string()));
        self.requests.get_or_create(&labels).inc();
    }
}

/// Shows the metrics to whoever has the token of any account. It goes by the accounts as they were
/// last known, so that it still answers while the database is away.
pub(crate) async fn show(State(app): State<Arc<App>>, head: Parts) -> Result<Response, Refusal> {
    run_at_once(move || {
        let digest = secret::digest(bearer_token(&head.headers).unwrap_or_default());
        if app.accounts()?.owner_of_token(&digest).is_none() {
            return Ok(ask_for_token(&app, &head));
        }
        let mut registry = Registry::with_prefix("engram");
        let metrics = &app.metrics;
        registry.register(
            "requests",
            "Requests by route and status",
            metrics.requests.clone(),
        );
        registry.register(
            "request_seconds",
            "The time until an answer was ready",
            metrics.request_seconds.clone(),
        );
        if let Some(replica) = app.data.replica() {
            add_database(&mut registry, replica);
        }
        let mut text = String::new();
        encode(&mut text, &registry).map_err(Refusal::internal)?;
        Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], text).into_response())
    })
    .await
}

fn add_database(registry: &mut Registry, replica: &Replica) {
    let calls = Family::<Labels, Counter>::default();
    let failures = Family::<Labels, Counter>::default();
    let seconds = Family::<Labels, Counter<f64, AtomicU64>>::default();
    for (kind, totals) in replica.call_totals() {
        let labels = vec![("kind", kind.to_owned())];
        calls.get_or_create(&labels).inc_by(totals.count);
        failures.get_or_create(&labels).inc_by(totals.failures);
        seconds
            .get_or_create(&labels)
            .inc_by(totals.time.as_secs_f64());
    }
    registry.register("database_calls", "Calls to the database by kind", calls);
    registry.register("database_failures", "Those of them that failed", failures);
    registry.register(
        "database_seconds",
        "The time spent waiting for them",
        seconds,
    );
    registry.register(
        "copy_position",
        "The number of commits in this server's copy",
        ConstGauge::new(replica.position()),
    );
    registry.register(
        "copy_age_seconds",
        "The time since the copy was last known to be current",
        ConstGauge::new(replica.age().as_secs_f64()),
    );
}
