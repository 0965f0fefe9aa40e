//! Shows the progress of long work on stderr: a bar where its size is known, and else a spinner.

use std::{
    io::{self, IsTerminal},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use engram_loop::Progress;
use indicatif::{ProgressBar, ProgressStyle};

use crate::output;

const BYTES_PER_MEGABYTE: u64 = 1_000_000;
/// Work that ends sooner than this shows no spinner.
const SPINNER_DELAY: Duration = Duration::from_secs(1);
const SPINNER_INTERVAL: Duration = Duration::from_millis(100);
/// How often a line of progress is written where there is no terminal for a bar.
const LINE_INTERVAL: Duration = Duration::from_secs(15);

/// The spinner of this process, for as long as the command has shown nothing else.
static SPINNER: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Shows a spinner on a terminal, from a moment from now until [`stop_spinner`] is called.
pub(crate) fn spin_if_slow() {
    if !io::stderr().is_terminal() {
        return;
    }
    *spinner() =
        Some(ProgressBar::new_spinner().with_style(style("{spinner} working for {elapsed}")));
    std::thread::spawn(|| {
        std::thread::sleep(SPINNER_DELAY);
        if let Some(spinner) = &*spinner() {
            spinner.enable_steady_tick(SPINNER_INTERVAL);
        }
    });
}

/// Takes the spinner away for good. Whatever writes to the terminal calls this first.
pub(crate) fn stop_spinner() {
    if let Some(spinner) = spinner().take() {
        spinner.finish_and_clear();
    }
}

fn spinner() -> MutexGuard<'static, Option<ProgressBar>> {
    SPINNER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns a listener that draws a bar on a terminal, and elsewhere writes a line now and then.
pub(crate) fn listener() -> Arc<dyn Fn(Progress<'_>) + Send + Sync> {
    let current = Mutex::new(None);
    Arc::new(move |progress| {
        let mut current = current.lock().unwrap_or_else(PoisonError::into_inner);
        update(&mut current, &progress);
    })
}

/// The task that is under way, and its bar.
struct Task {
    name: String,
    bar: ProgressBar,
    last_line: Instant,
}

fn update(current: &mut Option<Task>, progress: &Progress<'_>) {
    if progress.done >= progress.total {
        if let Some(task) = current.take() {
            task.bar.finish_and_clear();
        }
        return;
    }
    let task = match current {
        Some(task) if task.name == progress.task => task,
        _ => current.insert(Task::start(progress)),
    };
    task.bar.set_position(progress.done);
    if task.bar.is_hidden() && task.last_line.elapsed() >= LINE_INTERVAL {
        task.last_line = Instant::now();
        output::note(format!(
            "{}: {}%",
            task.name,
            progress.done * 100 / progress.total
        ));
    }
}

impl Task {
    fn start(progress: &Progress<'_>) -> Self {
        stop_spinner();
        let template = if progress.in_bytes {
            "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left"
        } else {
            "{msg} {wide_bar} {pos}/{len}, {eta} left"
        };
        let bar = ProgressBar::new(progress.total)
            .with_style(style(template))
            .with_message(output::escape_controls(progress.task).into_owned());
        if bar.is_hidden() && progress.in_bytes {
            let megabytes = progress.total / BYTES_PER_MEGABYTE;
            output::note(format!("{} ({megabytes} MB, once)", progress.task));
        }
        Self {
            name: progress.task.to_owned(),
            bar,
            last_line: Instant::now(),
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
