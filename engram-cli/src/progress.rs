//! Shows the progress of long work, such as a download, on stderr.

use std::sync::{Arc, Mutex, PoisonError};

use engram_loop::Progress;
use indicatif::{ProgressBar, ProgressStyle};

use crate::output;

const BYTES_PER_MEGABYTE: u64 = 1_000_000;

/// Returns a listener that draws a bar on a terminal. Elsewhere it writes one line when a download
/// starts.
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
}

impl Task {
    fn start(progress: &Progress<'_>) -> Self {
        let template = if progress.in_bytes {
            "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left"
        } else {
            "{msg} {wide_bar} {pos}/{len}, {eta} left"
        };
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(progress.total)
            .with_style(style)
            .with_message(output::escape_controls(progress.task).into_owned());
        if bar.is_hidden() && progress.in_bytes {
            let megabytes = progress.total / BYTES_PER_MEGABYTE;
            output::note(format!("{} ({megabytes} MB, once)", progress.task));
        }
        Self {
            name: progress.task.to_owned(),
            bar,
        }
    }
}
