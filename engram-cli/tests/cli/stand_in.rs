//! Scripts the stand-in for a coding agent, `stand_in.sh`, which works in the folder `agent`.

use serde_json::{Value, json};

use crate::{Sandbox, repository};

/// Makes the stand-in the sandbox's agent, and has it take these steps whenever it is started.
pub(crate) fn script(sandbox: &Sandbox, steps: &[String]) {
    sandbox.put("agent/calls", &(steps.join("\n") + "\n"));
    let stand_in = repository().join("engram-cli/tests/cli/stand_in.sh");
    let folder = sandbox.path("agent");
    let words = ["sh", stand_in.to_str().unwrap(), folder.to_str().unwrap()];
    let command = shlex::try_join(words).unwrap();
    let quoted = shlex::try_quote(&command).unwrap();
    sandbox.ok(&format!("config set agent.command {quoted}"));
}

/// Returns the step that calls a tool.
pub(crate) fn call(tool: &str, arguments: Value) -> String {
    json!({ "name": tool, "arguments": arguments }).to_string()
}

/// Returns the step that runs a shell command.
pub(crate) fn shell(command: &str) -> String {
    format!("!{command}")
}

/// Returns the step that writes the section "Week" of the page "studio".
pub(crate) fn write_section(content: &str, sources: &[&str]) -> String {
    let section = json!({
        "page": "studio",
        "section": "Week",
        "content": content,
        "sources": sources,
    });
    call("write_reflection", section)
}
