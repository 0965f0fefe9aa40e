use std::{
    io::{self, Read, Seek, Write},
    process::Command,
    time::{Duration, Instant},
};

/// Runs `command` for at most `limit`, and gives whether it succeeded and the start of what it printed.
/// Files stand in for pipes, so that a child that it leaves behind can't keep us waiting.
pub(crate) fn run(
    mut command: Command,
    input: &str,
    limit: Duration,
) -> io::Result<(bool, String)> {
    let (mut stdin, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child = command
        .stdin(stdin)
        .stdout(output.try_clone()?)
        .stderr(output.try_clone()?)
        .spawn()?;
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
    output.take(1 << 24).read_to_end(&mut printed)?;
    Ok((
        status.success(),
        String::from_utf8_lossy(&printed).into_owned(),
    ))
}

/// `line` in the platform's shell.
pub(crate) fn shell(line: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(
        command.args(["/S", "/C"]),
        format!("\"{line}\""),
    );
    #[cfg(not(windows))]
    command.args(["-c", line]);
    command
}

/// The file of the program `name`. Windows finds no `.cmd` script by its bare name, and npm installs agents as those.
pub(crate) fn program(name: &str) -> std::path::PathBuf {
    let dirs = std::env::var_os("PATH")
        .filter(|_| cfg!(windows))
        .unwrap_or_default();
    let mut files = std::env::split_paths(&dirs)
        .filter(|dir| dir.is_absolute())
        .flat_map(|dir| ["exe", "cmd"].map(|ending| dir.join(format!("{name}.{ending}"))));
    files.find(|file| file.is_file()).unwrap_or(name.into())
}

pub(crate) const GIT_IDENTITY: [&str; 4] = [
    "-c",
    "user.name=engram",
    "-c",
    "user.email=engram@localhost",
];

/// git in `dir`, which takes paths as they are and asks nothing on the terminal.
pub(crate) fn git(dir: &std::path::Path) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(dir)
        .arg("--literal-pathspecs")
        .env("GIT_TERMINAL_PROMPT", "0");
    // Inside a git hook these name another repository.
    command
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE");
    command
}

/// What `command` printed if it succeeded within a minute, and else why not.
pub(crate) fn succeed(command: Command, input: &str) -> Result<String, String> {
    match run(command, input, Duration::from_secs(60)).map_err(|error| error.to_string())? {
        (true, output) => Ok(output),
        (false, output) => Err(engram_model::text::excerpt(&output, 300)),
    }
}
