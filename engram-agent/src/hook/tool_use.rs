//! Reads what an agent has just done from a harness's report of a tool call.

use std::path::{Path, PathBuf};

use engram_loop::plumbing::failure_in;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::harness::Harness;

/// The names of the tools in all harnesses, in lower case.
const READING_TOOLS: [&str; 2] = ["read", "read_file"];
const EDITING_TOOLS: [&str; 9] = [
    "apply_patch",
    "create",
    "edit",
    "multiedit",
    "notebookedit",
    "replace",
    "strreplace",
    "write",
    "write_file",
];
const SHELL_TOOLS: [&str; 2] = ["bash", "run_shell_command"];
/// How the names of our own tools end that keep something. Each harness puts its own prefix first.
const CAPTURING_TOOLS: [&str; 3] = ["write_engram", "edit_engram", "supersede_engram"];
/// The programs with which an agent reads a file from its shell.
const READING_PROGRAMS: [&str; 7] = ["bat", "cat", "head", "less", "nl", "sed", "tail"];
/// The programs that look around. What they print is not an error of their own.
const LOOKING_PROGRAMS: [&str; 8] = ["cd", "echo", "find", "grep", "ls", "pwd", "rg", "wc"];
/// The commands of git that do the same.
const LOOKING_GIT_COMMANDS: [&str; 6] = ["blame", "diff", "grep", "log", "show", "status"];
/// How a patch of Codex or OpenCode names its files.
const PATCH_HEADERS: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];
/// Where there is no exit code, a command counts as failed if its output has one of these.
const SIGNS_OF_FAILURE: [&str; 14] = [
    "Error:",
    "error:",
    "error[",
    "ERROR",
    "ERR!",
    "Exception",
    "FAIL",
    "Traceback (",
    "fatal:",
    "panic:",
    "panicked at",
    "not found",
    "No such file",
    "denied",
];
/// The most files of one call that are looked up.
const MAX_FILES: usize = 4;

/// The kinds of thing that an agent does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Activity {
    Read,
    Edit,
    Command,
    FailedCommand,
    /// It has written to its memory.
    Capture,
}

/// One call of a tool. Only the fields that are serialised go to a server.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ToolUse {
    pub(super) activity: Activity,
    /// What a failed command said is wrong.
    pub(super) failure: Option<String>,
    /// The files that were read or edited.
    #[serde(skip)]
    pub(super) files: Vec<PathBuf>,
    /// The call's arguments, which hold the code that an edit has touched.
    #[serde(skip)]
    pub(super) arguments: String,
}

/// Whether a harness edits files with the tool of this name.
pub(super) fn is_editing_tool(name: &str) -> bool {
    EDITING_TOOLS.contains(&&*name.to_lowercase())
}

impl ToolUse {
    /// Reads the `fields` of a payload. A relative path starts at `working_folder`.
    pub(super) fn read(fields: &Value, harness: Harness, working_folder: &Path) -> Option<Self> {
        let name = fields["tool_name"].as_str()?.to_lowercase();
        let input = &fields["tool_input"];
        let mut failure = None;
        let (activity, paths) = if READING_TOOLS.contains(&&*name) {
            (Activity::Read, named_paths(input))
        } else if is_editing_tool(&name) {
            (Activity::Edit, named_paths(input))
        } else if SHELL_TOOLS.contains(&&*name) {
            let line = input["command"].as_str().unwrap_or_default();
            let commands = simple_commands(line);
            let only_looks =
                !commands.is_empty() && commands.iter().all(|words| looks_around(words));
            failure = output_of_failure(fields, harness)
                .or_else(|| piped_failure(fields, line))
                .filter(|_| !only_looks)
                .map(failure_in);
            let activity = match failure {
                Some(_) => Activity::FailedCommand,
                None if only_looks => Activity::Read,
                None => Activity::Command,
            };
            (activity, files_read_by(commands, working_folder))
        } else if CAPTURING_TOOLS.iter().any(|tool| name.ends_with(tool)) {
            (Activity::Capture, Vec::new())
        } else {
            return None;
        };
        let paths = paths.iter().take(MAX_FILES);
        Some(Self {
            activity,
            failure,
            files: paths.map(|path| working_folder.join(path)).collect(),
            arguments: input.to_string(),
        })
    }
}

/// Returns the file that a tool's `input` names, or the files of its patch.
fn named_paths(input: &Value) -> Vec<String> {
    let first_text = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str());
    if let Some(path) = first_text(&["file_path", "filePath", "notebook_path"]) {
        return vec![path.to_owned()];
    }
    let patch = first_text(&["command", "patchText"]).unwrap_or_default();
    let path_in = |line: &str| {
        let path = PATCH_HEADERS
            .iter()
            .find_map(|header| line.strip_prefix(header))?;
        Some(path.trim().to_owned())
    };
    patch.lines().filter_map(path_in).collect()
}

/// Returns the words of each command in a shell line. None of them is empty.
fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let mut open_quote = None;
    let ends_command = |character: char| {
        match open_quote {
            Some(quote) if character == quote => open_quote = None,
            None if matches!(character, '"' | '\'') => open_quote = Some(character),
            _ => {}
        }
        open_quote.is_none() && matches!(character, '|' | ';' | '&' | '\n')
    };
    let line = line.replace("2>&1", "");
    let commands = line.split(ends_command).filter_map(shlex::split);
    commands.filter(|words| !words.is_empty()).collect()
}

fn looks_around(words: &[String]) -> bool {
    match words {
        [git, command, ..] if git == "git" => LOOKING_GIT_COMMANDS.contains(&&**command),
        [program, ..] => {
            READING_PROGRAMS.contains(&&**program) || LOOKING_PROGRAMS.contains(&&**program)
        }
        [] => false,
    }
}

fn files_read_by(commands: Vec<Vec<String>>, working_folder: &Path) -> Vec<String> {
    let reading = commands
        .into_iter()
        .filter(|words| READING_PROGRAMS.contains(&&*words[0]));
    let arguments = reading.flat_map(|words| words.into_iter().skip(1));
    arguments
        .filter(|word| working_folder.join(word).is_file())
        .collect()
}

/// Returns the output of a `line` such as `make | tail` if it looks failed. Such a line has the exit
/// code of its last command.
fn piped_failure<'a>(fields: &'a Value, line: &str) -> Option<&'a str> {
    let response = &fields["tool_response"];
    let output = response["stdout"]
        .as_str()
        .or(response["llmContent"].as_str())?;
    (line.contains('|') && looks_failed(output)).then_some(output)
}

fn looks_failed(output: &str) -> bool {
    SIGNS_OF_FAILURE.iter().any(|sign| output.contains(sign))
}

/// Returns the output of a command, if the command has failed.
fn output_of_failure(fields: &Value, harness: Harness) -> Option<&str> {
    let response = &fields["tool_response"];
    match harness {
        Harness::Codex => response.as_str().filter(|output| looks_failed(output)),
        Harness::Gemini => {
            let (output, _) = response["llmContent"]
                .as_str()?
                .rsplit_once("\nExit Code: ")?;
            Some(output)
        }
        _ => fields["error"]
            .as_str()
            .filter(|_| fields["is_interrupt"] != true),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(harness: Harness, fields: &Value) -> ToolUse {
        ToolUse::read(fields, harness, Path::new(env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    fn command(line: &str, response: Value) -> Value {
        json!({ "tool_name": "Bash", "tool_input": { "command": line }, "tool_response": response })
    }

    #[test]
    fn a_patch_names_each_of_its_files() {
        let patch =
            "*** Begin Patch\n*** Update File: a.rs\n-x\n*** Delete File: b.rs\n*** End Patch";
        let fields = json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } });

        let edit = read(Harness::Codex, &fields);

        assert_eq!(edit.activity, Activity::Edit);
        assert!(edit.files[0].ends_with("a.rs") && edit.files[1].ends_with("b.rs"));
    }

    #[test]
    fn a_file_that_is_printed_is_read_and_its_text_is_no_failure() {
        let fields = command(
            "sed -n '1,80p' src/lib.rs | nl",
            "raise ValueError: shut".into(),
        );

        let reading = read(Harness::Codex, &fields);

        assert_eq!(reading.activity, Activity::Read);
        assert!(matches!(&reading.files[..], [file] if file.ends_with("src/lib.rs")));
    }

    #[test]
    fn each_harness_reports_a_failure_in_its_own_way() {
        let mut of_claude_code = command("make", Value::Null);
        of_claude_code["error"] = "Exit code 2\nfatal: the vents are shut".into();
        let of_gemini = json!({ "llmContent": "fatal: the vents are shut\nExit Code: 2" });
        for (harness, fields) in [
            (Harness::ClaudeCode, of_claude_code),
            (
                Harness::Codex,
                command("make", "fatal: the vents are shut".into()),
            ),
            (Harness::Gemini, command("make", of_gemini)),
        ] {
            let failure = read(harness, &fields).failure;
            assert_eq!(
                failure.as_deref(),
                Some("fatal: the vents are shut"),
                "{harness}"
            );
        }
    }

    #[test]
    fn a_quoted_separator_ends_no_command_and_a_diff_is_no_failure() {
        let activities = [
            ("python -c \"import a; a.b()\"", Activity::FailedCommand),
            ("go test -run 'A|B' 2>&1", Activity::FailedCommand),
            ("sed -n '1,5p;9p' src/lib.rs 2>&1", Activity::Read),
            ("git diff main", Activity::Read),
        ];
        for (line, activity) in activities {
            let fields = command(line, "ValueError: not found".into());
            assert_eq!(read(Harness::Codex, &fields).activity, activity, "{line}");
        }
    }

    #[test]
    fn a_pipe_does_not_hide_a_failure() {
        let fields = command(
            "pytest 2>&1 | tail -5",
            json!({ "stdout": "KeyError: 'cone'" }),
        );

        assert_eq!(
            read(Harness::ClaudeCode, &fields).activity,
            Activity::FailedCommand
        );
    }

    #[test]
    fn a_command_that_succeeds_has_no_failure() {
        let fields = command("make", "built with 0 errors".into());

        assert_eq!(read(Harness::Codex, &fields).activity, Activity::Command);
    }
}
