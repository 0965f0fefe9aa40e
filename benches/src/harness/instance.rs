//! One engram binary with its own home, and the options that choose the binaries.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use clap::Args;
use serde_json::Value;

use crate::Outcome;

const DATABASE_VARIABLE: &str = "ENGRAM_DATABASE_URL";

/// An engram binary, set up to work on one folder of notes.
pub(crate) struct Instance {
    program: PathBuf,
    /// The folder of notes. Its last component names the domain.
    pub(crate) root: PathBuf,
    pub(crate) home: PathBuf,
    /// The folder of models. With none, the binary works without vectors.
    models: Option<PathBuf>,
    /// The file that takes the stderr of the latest command.
    error_log: PathBuf,
    /// The URL of the database that holds the notes, if `root` does not.
    database: Option<String>,
}

impl Instance {
    /// The name of the folder of notes, and so of the domain.
    pub(crate) const DOMAIN: &str = "notes";

    /// Sets each program up with a home and an empty folder of notes of its own, under `scratch`.
    pub(crate) fn one_for_each(
        programs: &[PathBuf],
        scratch: &Path,
        models: Option<&Path>,
    ) -> io::Result<Vec<Self>> {
        let mut instances = Vec::new();
        for (number, program) in programs.iter().enumerate() {
            let folder = scratch.join(number.to_string());
            let root = folder.join(Self::DOMAIN);
            fs::create_dir_all(&root)?;
            instances.push(Self {
                program: program.clone(),
                root,
                home: folder.join("home"),
                models: models.map(Path::to_owned),
                error_log: folder.join("stderr.log"),
                database: None,
            });
        }
        Ok(instances)
    }

    /// Returns the same binary on a database, with an empty home in the new `folder`.
    pub(crate) fn on_database(&self, url: &str, folder: &Path) -> io::Result<Self> {
        fs::create_dir(folder)?;
        Ok(Self {
            program: self.program.clone(),
            root: self.root.clone(),
            home: folder.join("home"),
            models: self.models.clone(),
            error_log: folder.join("stderr.log"),
            database: Some(url.to_owned()),
        })
    }

    /// Copies the notes and the accounts into the empty database at `url`.
    pub(crate) fn import_into(&self, url: &str) -> Outcome {
        let mut command = self.command(&["database", "import"])?;
        if !command.env(DATABASE_VARIABLE, url).status()?.success() {
            return Err(self.explain("the import failed").into());
        }
        Ok(())
    }

    /// Returns a command with these arguments, which has no input and whose output is dropped.
    pub(crate) fn command(&self, arguments: &[&str]) -> io::Result<Command> {
        let mut command = Command::new(&self.program);
        // The user's own settings must not send a benchmark to their server, or turn on a log.
        for (name, _) in std::env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"ENGRAM_") {
                command.env_remove(name);
            }
        }
        command.env("ENGRAM_HOME", &self.home);
        command.env("ENGRAM_OFFLINE", "1");
        if let Some(models) = &self.models {
            command.env("ENGRAM_MODELS", models);
        }
        match &self.database {
            Some(url) => command.env(DATABASE_VARIABLE, url),
            None => command.arg("--root").arg(&self.root),
        };
        command.args(arguments);
        command.stdin(Stdio::null());
        command.stdout(Stdio::null());
        command.stderr(File::create(&self.error_log)?);
        Ok(command)
    }

    /// Runs a command that is not measured, and returns the JSON that it prints.
    pub(crate) fn run(&self, arguments: &[&str]) -> Outcome<Value> {
        let mut command = self.command(arguments)?;
        let output = command.arg("--json").stdout(Stdio::piped()).output()?;
        if !output.status.success() {
            return Err(self
                .explain(&format!("`{}` failed", arguments.join(" ")))
                .into());
        }
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// Returns a message that names the binary, the `problem`, and its last line on stderr.
    pub(crate) fn explain(&self, problem: &str) -> String {
        let log = fs::read_to_string(&self.error_log).unwrap_or_default();
        let last_line = log.lines().last().unwrap_or("nothing on stderr");
        format!("{}: {problem} ({last_line})", self.program.display())
    }
}

/// The options that say which binaries are measured.
#[derive(Args)]
pub(crate) struct Binaries {
    /// The engram binary; else it is built in release mode
    #[arg(long, value_name = "PATH")]
    engram: Option<PathBuf>,
    /// Another engram binary to measure in the same run, such as a release
    #[arg(long, value_name = "PATH")]
    beside: Option<PathBuf>,
}

impl Binaries {
    /// Returns the binary to measure, followed by the one to compare it with, if there is one.
    pub(crate) fn programs(&self) -> Outcome<Vec<PathBuf>> {
        let measured = match &self.engram {
            Some(program) => program.clone(),
            None => build_release()?,
        };
        let mut programs = vec![measured];
        programs.extend(self.beside.clone());
        for program in &programs {
            if !program.is_file() {
                return Err(format!("there is no binary at {}", program.display()).into());
            }
        }
        Ok(programs)
    }
}

/// Builds the workspace, and returns the engram binary that lies beside this one.
fn build_release() -> Outcome<PathBuf> {
    let mut build = Command::new("cargo");
    build.args(["build", "--release", "--workspace"]);
    if !build.status()?.success() {
        return Err("the build failed".into());
    }
    let name = format!("engram{}", std::env::consts::EXE_SUFFIX);
    Ok(std::env::current_exe()?.with_file_name(name))
}

/// Returns the order in which `count` binaries take their turns in the run with this number.
/// The order alternates, so that neither binary gains from always coming second.
pub(crate) fn turn_order(count: usize, run: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |turn| (turn + run) % count)
}
