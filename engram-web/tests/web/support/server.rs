//! A server on a thread of the test.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::JoinHandle,
};

use engram_loop::Options;
use engram_web::{ServeOptions, Server};

/// A server on a free port of loopback. It stops when it is dropped.
pub(crate) struct RunningServer {
    /// The link that it gives to open.
    pub(super) link: String,
    /// Its address, with its scheme and no path.
    pub(crate) url: String,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl RunningServer {
    pub(crate) fn start(memory: Options, adjust: impl FnOnce(&mut ServeOptions)) -> Self {
        let mut options = ServeOptions::new(memory);
        options.listen.set_port(0);
        let stop = options.stop.clone();
        adjust(&mut options);
        let server = Server::bind(options).unwrap();
        Self {
            link: server.link().to_owned(),
            url: format!("http://{}", server.address()),
            stop,
            thread: Some(std::thread::spawn(move || server.run().unwrap())),
        }
    }
}

impl Drop for RunningServer {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        let has_ended_well = self
            .thread
            .take()
            .is_some_and(|thread| thread.join().is_ok());
        assert!(
            has_ended_well || std::thread::panicking(),
            "the server panicked"
        );
    }
}
