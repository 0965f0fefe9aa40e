//! What the server does on an interval: it exchanges commits with git, and calls the webhook.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use engram_loop::{Error, Loop, LoopStatus, Memory};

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
    std::thread::scope(|scope| {
        repeat(app, webhook.poll, |memory| {
            for route in memory.routes() {
                if !route.webhook || !route.reflection {
                    continue;
                }
                let domain = route.name;
                let status = match reflect_status(memory, &domain) {
                    Ok(status) => status,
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
                scope.spawn(move || {
                    let outcome = webhook.call(&domain, &status, |delay| app.sleep(delay));
                    app.troubles.record(&domain, Chore::Webhook, outcome);
                });
            }
        });
    });
}

fn reflect_status(memory: &Memory, domain: &str) -> Result<LoopStatus, Error> {
    memory.heartbeat(Loop::Reflect, Some(domain))?.status()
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
