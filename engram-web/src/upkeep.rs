//! What the server does on an interval.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use engram_loop::{Loop, Memory};

use crate::{
    server::{App, lock},
    webhook::Trigger,
};

impl App {
    /// Sleeps, and says whether to go on.
    pub(crate) fn pause(&self, length: Duration) -> bool {
        let started = Instant::now();
        while !self.is_stopping() && started.elapsed() < length {
            std::thread::sleep(Duration::from_millis(50));
        }
        !self.is_stopping()
    }

    fn every(&self, interval: Duration, mut work: impl FnMut(&Memory)) {
        while self.pause(interval) {
            self.host.memory().iter().for_each(&mut work);
        }
    }

    fn report(&self, domain: &str, kind: &'static str, outcome: Result<(), String>) {
        let (mut troubles, key) = (lock(&self.troubles), (domain.to_owned(), kind));
        troubles.remove(&key);
        troubles.extend(outcome.err().map(|why| (key, why)));
    }
}

pub(crate) fn exchange(app: &App) {
    app.every(app.options.git_interval, |memory| {
        for (domain, _) in memory.roots().filter(|_| app.is_shared) {
            app.report(
                domain,
                "git",
                memory.exchange(domain).map_err(|why| why.to_string()),
            );
        }
    });
}

pub(crate) fn call_runner(app: &App) {
    let Some(webhook) = &app.options.webhook else {
        return;
    };
    let mut triggers: HashMap<String, Trigger> = HashMap::new();
    std::thread::scope(|scope| {
        app.every(webhook.poll, |memory| {
            for route in memory.routes().into_iter().filter(|route| route.webhook) {
                let Ok(status) = memory
                    .heartbeat(Loop::Reflect, Some(&route.name))
                    .and_then(|own| own.status())
                else {
                    continue;
                };
                if triggers.entry(route.name.clone()).or_default().fires(
                    &status,
                    Instant::now(),
                    webhook.quiet,
                ) {
                    // A runner that is slow to answer must not delay the call for another domain.
                    scope.spawn(move || {
                        app.report(
                            &route.name,
                            "webhook",
                            webhook.call(&route.name, &status, &|length| app.pause(length)),
                        )
                    });
                }
            }
        });
    });
}
