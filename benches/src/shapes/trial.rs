//! Measures one binary on one shape, once.

use std::{
    io::{self, ErrorKind, Read},
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};

use super::shape::Shape;
use crate::{
    Outcome,
    harness::{HttpServer, Instance, Limits, Measurement, Process, Stop, http_client},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How much longer than the time limit a client waits, so that the limit is what ends a slow visit.
const CLIENT_GRACE: Duration = Duration::from_secs(10);

/// A measurement, or the words that stand for it in the table, such as "over 60 s".
pub(super) type Trial = Result<Measurement, String>;

/// Does the work of `shape`, whose notes `instance` holds at this size.
pub(super) fn run(
    shape: Shape,
    size: usize,
    instance: &Instance,
    limits: Limits,
) -> Outcome<Trial> {
    if shape == Shape::DeepFolders {
        return run_command(instance, &["status"], limits);
    }
    if let Err(problem) = run_command(instance, &["sync", "--text-only"], limits)? {
        return Ok(Err(format!("indexing: {problem}")));
    }
    match shape {
        Shape::LongQueue => visit_page(instance, "/maintenance", limits),
        Shape::ManyBacklinks => visit_page(
            instance,
            &format!("/engrams/{}/hub", Instance::DOMAIN),
            limits,
        ),
        Shape::IdleConnections => leave_connections_idle(instance, size, limits),
        _ => run_command(instance, &["evolve", "--json"], limits),
    }
}

fn run_command(instance: &Instance, arguments: &[&str], limits: Limits) -> Outcome<Trial> {
    let outcome = Process::measure(instance.command(arguments)?, limits)?;
    Ok(outcome.map_err(|stop| stop.to_string()))
}

/// Times the first visit to a page of a server that has just started, so that no cache helps.
fn visit_page(instance: &Instance, path: &str, limits: Limits) -> Outcome<Trial> {
    let mut server = HttpServer::start(instance)?;
    let client = http_client(Duration::from_secs(limits.seconds) + CLIENT_GRACE);
    let cookie = server.sign_in(&client)?;
    let request = client.get(server.url(path)).header("Cookie", cookie);
    server.process.wait_until_idle();

    let started = Instant::now();
    let visit = thread::spawn(move || -> Result<_, ureq::Error> {
        let mut response = request.call()?;
        io::copy(&mut response.body_mut().as_reader(), &mut io::sink())?;
        Ok(response.status())
    });
    let watched = server
        .process
        .watch(started, limits, || visit.is_finished())?;
    let response = visit.join().expect("the visit does not panic");
    Ok(match (watched, response) {
        (Err(stop), _) => Err(stop.to_string()),
        (Ok(_), Err(error)) => Err(format!("no answer ({error})")),
        (Ok(measurement), Ok(status)) if status.is_success() => Ok(measurement),
        (Ok(_), Ok(status)) => Err(format!("answered {status}")),
    })
}

/// Opens `count` connections that send nothing, and times how long the server keeps them.
fn leave_connections_idle(instance: &Instance, count: usize, limits: Limits) -> Outcome<Trial> {
    let mut server = HttpServer::start(instance)?;
    let started = Instant::now();
    let mut open = Vec::new();
    for _ in 0..count {
        let Ok(connection) = TcpStream::connect_timeout(&server.address, CONNECT_TIMEOUT) else {
            return Ok(Err(format!("took only {} connections", open.len())));
        };
        connection.set_nonblocking(true)?;
        open.push(connection);
    }
    let watched = server.process.watch(started, limits, || {
        open.retain_mut(is_open);
        open.is_empty()
    })?;
    Ok(watched.map_err(|stop| match stop {
        Stop::OverTime { seconds } => format!("{} still open after {seconds} s", open.len()),
        other => other.to_string(),
    }))
}

/// Returns whether the server still keeps a non-blocking connection open.
fn is_open(connection: &mut TcpStream) -> bool {
    // A server may send an error page before it closes, so everything is read up to the end.
    match connection.read_to_end(&mut Vec::new()) {
        Ok(_) => false,
        Err(error) => error.kind() == ErrorKind::WouldBlock,
    }
}
