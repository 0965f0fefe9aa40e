//! The command `doctor`, which tries what is installed for each coding agent.

use std::{env, process::ExitCode};

use engram_agent::{Diagnosis, Harness};
use serde_json::json;

use super::install::installer_for;
use crate::{
    failure::Outcome,
    global::Global,
    output::{Style, Text},
};

const NOTHING_INSTALLED: &str = "engram is installed for no agent; run `engram install`";

pub(crate) fn doctor(global: &Global) -> Outcome {
    let folder = env::current_dir()?;
    let mut checks = Vec::new();
    for harness in Harness::all() {
        checks.extend(installer_for(harness)?.diagnose(&folder));
    }
    let is_well = !checks.is_empty() && checks.iter().all(|check| check.fix.is_none());
    global.show(&json!({ "ok": is_well, "checks": checks }), |text| {
        render(&checks, text)
    })?;
    Ok(if is_well {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn render(checks: &[Diagnosis], text: &mut Text) {
    if checks.is_empty() {
        text.line(Style::Plain, NOTHING_INSTALLED);
    }
    for install in checks
        .chunk_by(|first, second| (&first.agent, first.install) == (&second.agent, second.install))
    {
        text.line(
            Style::Bold,
            format!("{} ({})", install[0].agent, install[0].install),
        );
        for check in install {
            match check.fix {
                Some(_) => text.put(Style::Red, "  wrong "),
                None => text.put(Style::Green, "  ok    "),
            };
            text.line(Style::Plain, format!("{}: {}", check.part, check.finding));
            if let Some(fix) = &check.fix {
                text.line(Style::Yellow, format!("        to fix it, {fix}"));
            }
        }
    }
}
