//! Lets a long-lived command end in good order when it is told to stop.

use std::{
    io,
    sync::{Arc, atomic::AtomicBool},
};

use signal_hook::consts::{SIGINT, SIGTERM};

/// Has SIGTERM and SIGINT set `stop`, in place of ending the process.
pub(crate) fn stop_on_signal(stop: &Arc<AtomicBool>) -> io::Result<()> {
    for signal in [SIGTERM, SIGINT] {
        signal_hook::flag::register(signal, Arc::clone(stop))?;
    }
    // A terminal that is closed must not leave a run's agent behind. Without a terminal, as under
    // `nohup`, the signal keeps whatever meaning it was given.
    #[cfg(unix)]
    if io::IsTerminal::is_terminal(&io::stderr()) {
        signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::clone(stop))?;
    }
    Ok(())
}
