use std::{
    io::{self, Read, Seek, Write},
    process::Command,
    time::{Duration, Instant},
};

/// Runs `command` for at most `limit`, and gives whether it succeeded and the start of what it printed.
/// Files stand in for pipes, so that a child that it leaves behind can't keep us waiting.
pub(crate) fn run(mut command: Command, input: &str, limit: Duration) -> io::Result<(bool, String)> {
    let (mut stdin, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child = command.stdin(stdin).stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?;
    let started = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        } else if started.elapsed() > limit {
            child.kill().and_then(|()| child.wait())?;
            return Err(io::Error::new(
                io::ErrorKind::TimedOut,
                format!("stopped after {} s", limit.as_secs()),
            ));
        }
        std::thread::sleep(Duration::from_millis(3));
    };
    let mut printed = Vec::new();
    output.rewind()?;
    output.take(1 << 16).read_to_end(&mut printed)?;
    Ok((status.success(), String::from_utf8_lossy(&printed).into_owned()))
}
