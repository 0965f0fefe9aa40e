//! What the server does on an interval: it exchanges commits with git, and calls the webhook.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use engram_loop::{Error, ErrorKind, Loop, LoopStatus, Memory};
use engram_store::plumbing::Held;

use crate::{app::App, troubles::Chore, webhook::Trigger};

/// Keeps the domains of a shared instance in step with their remotes, until the server stops.
pub(crate) fn exchange_with_git(app: &App) {
    if !app.is_shared {
        return;
    }
    repeat(app, app.options.git_interval, |memory| {
        for (domain, _) in memory.roots() {
            let outcome = memory
                .exchange(domain)
                .map_err(|error| error.for_remote_caller());
            app.troubles.record(domain, Chore::Git, outcome);
        }
    });
}

/// Watches the reflect queues and calls the runner when one has work, until the server stops.
pub(crate) fn call_webhook(app: &App) {
    let Some(webhook) = &app.options.webhook else {
        return;
    };
    let mut triggers: HashMap<String, Trigger> = HashMap::new();
    let mut turn = None;
    std::thread::scope(|scope| {
        repeat(app, webhook.poll, |memory| {
            let Some(turn) = keep_turn(app, &mut turn) else {
                triggers.clear();
                return;
            };
            for route in memory.routes() {
                if !route.webhook || !route.reflection {
                    continue;
                }
                let domain = route.name;
                let status = match reflect_status(memory, &domain) {
                    Ok(status) => status,
                    // The domain's loop has its home elsewhere, and that instance calls its runner.
                    Err(error) if error.kind() == ErrorKind::Forbidden => continue,
                    Err(error) => {
                        let kind = error.kind();
                        tracing::warn!(domain, ?kind, "the webhook can't read the reflect queue");
                        continue;
                    }
                };
                let trigger = triggers.entry(domain.clone()).or_default();
                if !trigger.fires(&status, Instant::now(), webhook.quiet) {
                    continue;
                }
                // A runner that is slow to answer must not delay the call for another domain.
                let turn = Arc::clone(turn);
                scope.spawn(move || {
                    let may_call = |delay| app.sleep(delay) && turn.confirm().is_ok();
                    let outcome = webhook.call(&domain, &status, may_call);
                    app.troubles.record(&domain, Chore::Webhook, outcome);
                });
            }
        });
    });
}

/// Returns the lock that makes this the one server which calls the webhook, unless another has it.
fn keep_turn<'a>(app: &App, turn: &'a mut Option<Arc<Held>>) -> Option<&'a Arc<Held>> {
    match turn.as_ref().map(|turn| turn.confirm()) {
        Some(Ok(())) => {}
        Some(Err(_)) => *turn = None,
        None => {
            let taken = app
                .data
                .try_lock(&app.data.root().join("webhook.lock"), Duration::ZERO);
            *turn = taken.ok().flatten().map(Arc::new);
        }
    }
    turn.as_ref()
}

/// Returns how the domain's reflect loop stands, if this instance is where it runs.
fn reflect_status(memory: &Memory, domain: &str) -> Result<LoopStatus, Error> {
    let heartbeat = memory.heartbeat(Loop::Reflect, Some(domain))?;
    heartbeat.check_home()?;
    heartbeat.status()
}

/// Calls `work` after each `interval`, until the server stops.
fn repeat(app: &App, interval: Duration, mut work: impl FnMut(&Memory)) {
    while app.sleep(interval) {
        match app.host.memory() {
            Ok(memory) => work(&memory),
            Err(error) => tracing::warn!(kind = ?error.kind(), "the memory can't be opened"),
        }
    }
}
