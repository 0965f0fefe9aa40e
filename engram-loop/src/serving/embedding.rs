//! Loads the model and makes missing vectors on a thread of its own, so that no search waits.

use std::{
    cell::Cell,
    sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel},
    time::Duration,
};

use crate::{Error, caller::Caller, ops::status::embed_missing};

/// Under heavy load the thread rests this long between rounds, so that a note which changes many
/// times a second is not embedded for each change.
const REST_UNDER_LOAD: Duration = Duration::from_secs(1);

/// The handle of the thread, which ends when this is dropped.
pub(super) struct BackgroundEmbedder(SyncSender<()>);

impl BackgroundEmbedder {
    pub(super) fn start(caller: Caller) -> Self {
        caller.shared.models.defer();
        let (sender, wakes) = sync_channel(1);
        std::thread::spawn(move || embed_until_dropped(&caller, &wakes));
        Self(sender)
    }

    /// Has the thread look for passages with no vector.
    pub(super) fn wake(&self) {
        // If the channel is full, the thread is already due to look.
        self.0.try_send(()).ok();
    }
}

fn embed_until_dropped(caller: &Caller, wakes: &Receiver<()>) {
    loop {
        let was_woken = Cell::new(false);
        let is_dropped = || match wakes.try_recv() {
            Ok(()) => {
                was_woken.set(true);
                false
            }
            Err(error) => error == TryRecvError::Disconnected,
        };
        // The next search also says what went wrong, in its notices.
        if let Err(error) = embed_all(caller, &is_dropped) {
            tracing::debug!(kind = ?error.kind(), "no vectors were made");
        }
        if caller.shared.models.is_overloaded() {
            std::thread::sleep(REST_UNDER_LOAD);
        }
        if !was_woken.get() && wakes.recv().is_err() {
            return;
        }
    }
}

fn embed_all(caller: &Caller, should_stop: &dyn Fn() -> bool) -> Result<(), Error> {
    let embedder = caller.shared.models.load()?;
    caller.with_view(&[], |view| {
        for member in view.members() {
            embed_missing(caller, member, embedder, Duration::ZERO, should_stop)?;
        }
        Ok(())
    })
}
