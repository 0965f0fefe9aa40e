//! What each hook does.

use engram_loop::{JournalMode, Memory, plumbing::is_small_talk};
use engram_model::{Checksum, text::words};

use super::{
    answer::add_context,
    echoes::Call,
    error::HookError,
    moment::Hook,
    offers::Offers,
    payload::Payload,
    session::{self, Session},
    stop::Request,
};
use crate::{
    briefing::{briefing, quick_briefing, quick_briefing_with_pins},
    log::tolerate,
};

/// A shorter prompt teaches nothing by itself, and counts only by what the agent then does.
const MIN_WORDS_OF_WORK: usize = 5;

/// Does the work of `hook`, and passes the JSON for the harness to `answer`.
///
/// `answer` may be called more than once, and each answer replaces the one before it. A briefing
/// starts with `preface`, even where there is no domain to brief on.
pub(super) fn respond(
    hook: Hook,
    memory: &Memory,
    payload: &Payload,
    preface: &str,
    answer: &mut dyn FnMut(String),
) -> Result<(), HookError> {
    let as_context = |text: &str| add_context(payload.harness(), payload.event(hook), text);
    let has_domains = memory.roots().next().is_some();
    if !has_domains && preface.is_empty() {
        return Ok(());
    }
    let mut scope = memory.scope().clone().read_only();
    scope.session = payload.session_id().map(session::tag);
    let event = Event {
        hook,
        memory: &memory.narrowed(scope),
        payload,
    };
    if tolerate(event.is_echo(), "the hook counts as the only one") == Some(true) {
        return Ok(());
    }
    if !has_domains {
        answer(as_context(preface));
        return Ok(());
    }
    match hook {
        Hook::Start => event.start(&mut |text| answer(as_context(&format!("{preface}{text}")))),
        Hook::Prompt => event.prompt(&mut |text| answer(as_context(text))),
        Hook::Tool => event.tool(&mut |text| answer(as_context(text))),
        Hook::Compact => event.compact(),
        Hook::Stop => event.stop(answer),
    }
}

/// One event of a session, with the memory that its hook may read.
struct Event<'a> {
    hook: Hook,
    memory: &'a Memory,
    payload: &'a Payload,
}

impl Event<'_> {
    /// Changes the session's record. Where the harness names no session, the result is the default.
    fn update<T: Default>(&self, change: impl FnOnce(&mut Session) -> T) -> Result<T, HookError> {
        match self.payload.session_id() {
            Some(id) => Session::update(self.memory, id, change),
            None => Ok(T::default()),
        }
    }

    /// Whether another install has answered this event for the same domains.
    fn is_echo(&self) -> Result<bool, HookError> {
        let Some(call) = self.payload.call() else {
            return Ok(false);
        };
        let domains = Vec::from_iter(self.memory.roots().map(|(name, _)| name));
        let event = (self.hook, self.payload.harness(), call.event, domains);
        let event = Checksum::of(format!("{event:?}"));
        self.update(|session| session.echoes.is_echo(Call { event, ..call }))
    }

    fn start(&self, say: &mut dyn FnMut(&str)) -> Result<(), HookError> {
        let begun = self.update(|session| {
            if self.payload.has_lost_context() {
                session.lose_context();
            }
            session.needs_briefing = false;
        });
        tolerate(begun, "the session's start is not recorded");
        let tag_line = self.tag_line();
        // The quick briefing stands if the whole one is not ready in time.
        say(&(quick_briefing(self.memory) + &tag_line));
        if let Some(with_pins) = quick_briefing_with_pins(self.memory) {
            say(&(with_pins + &tag_line));
        }
        say(&(briefing(self.memory) + &tag_line));

        Session::prune(self.memory);
        // A first index takes longer than a prompt hook may, so it is built here.
        self.memory.status(&[])?;
        Ok(())
    }

    /// Returns the line that tells the agent the session's tag. It is empty when no tool takes one.
    fn tag_line(&self) -> String {
        let routes = self.memory.routes();
        let is_tag_used = routes
            .iter()
            .any(|route| route.journal != JournalMode::Off || route.learn);
        match &self.memory.scope().session {
            Some(tag) if is_tag_used => {
                format!("\nFor journal and learn, the `session` for this session is {tag}.\n")
            }
            _ => String::new(),
        }
    }

    fn prompt(&self, say: &mut dyn FnMut(&str)) -> Result<(), HookError> {
        let Some(prompt) = self.payload.prompt().filter(|prompt| !prompt.is_empty()) else {
            return Ok(());
        };
        // The prompt is counted even if the search runs out of time.
        let (mut conversation, needs_briefing) = self.update(|session| {
            if !is_small_talk(&prompt) && words(&prompt).count() >= MIN_WORDS_OF_WORK {
                session.work.add_prompt();
            }
            (
                session.conversation.clone(),
                std::mem::take(&mut session.needs_briefing),
            )
        })?;
        let mut briefing = String::new();
        if needs_briefing {
            briefing = quick_briefing_with_pins(self.memory)
                .unwrap_or_else(|| quick_briefing(self.memory));
            briefing += &self.tag_line();
            say(&briefing);
        }

        let offers = Offers::for_prompt(self.memory, &prompt, &mut conversation);
        let offer = self.update(|session| {
            session.conversation = conversation;
            offers.make(session, self.payload.subagent())
        })?;
        if let Some(offer) = offer {
            say(&(briefing + &offer));
        }
        Ok(())
    }

    fn tool(&self, say: &mut dyn FnMut(&str)) -> Result<(), HookError> {
        let Some(tool_use) = self.payload.tool_use() else {
            return Ok(());
        };
        self.update(|session| session.work.add(tool_use.activity))?;
        let offers = Offers::for_tool(self.memory, &tool_use);
        if !offers.is_empty()
            && let Some(offer) =
                self.update(|session| offers.make(session, self.payload.subagent()))?
        {
            say(&offer);
        }
        Ok(())
    }

    /// Says nothing, since an answer could cancel the compaction.
    fn compact(&self) -> Result<(), HookError> {
        if !self.payload.is_compacting() {
            return Ok(());
        }
        self.update(|session| {
            session.lose_context();
            session.needs_briefing = true;
        })
    }

    fn stop(&self, answer: &mut dyn FnMut(String)) -> Result<(), HookError> {
        if self.payload.must_let_stop() {
            return Ok(());
        }
        // A transcript can be long, so it is not read under the lock that all sessions share.
        let mut points = 0;
        if !self.update(|session| session.work.hears_tools)? {
            points = self.payload.transcript_points();
        }
        if let Some(request) = self.update(|session| Request::take(self.memory, points, session))? {
            request.make(self.memory, self.payload.harness(), answer);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::{EVERYTHING_ON, Fixture};

    const SESSION: &str = r#"{"session_id":"s"}"#;

    /// Returns every answer that the hook gives, in order.
    fn answers(hook: Hook, memory: &Memory, payload: &str) -> Vec<String> {
        let payload = Payload::read(payload.as_bytes(), None).unwrap();
        let mut answers = Vec::new();
        respond(hook, memory, &payload, "", &mut |text| answers.push(text)).unwrap();
        answers
    }

    #[test]
    fn with_no_domain_every_hook_is_silent() {
        let fixture = Fixture::new(&[]);
        let memory = fixture.memory_without_domains();

        for hook in Hook::ALL {
            assert_eq!(answers(hook, &memory, SESSION), Vec::<String>::new());
        }
    }

    #[test]
    fn the_start_hook_gives_the_quick_briefing_before_the_whole_one() {
        let fixture = Fixture::new(&[]);

        let answers = answers(Hook::Start, &fixture.memory(), "{}");

        let has_upkeep: Vec<_> = answers.iter().map(|text| text.contains("Upkeep")).collect();
        assert_eq!(has_upkeep, [false, true]);
    }

    #[test]
    fn the_tag_is_named_only_where_a_tool_takes_it() {
        let names_tag = |fixture: Fixture| {
            answers(Hook::Start, &fixture.memory(), SESSION)[1].contains(&session::tag("s"))
        };

        assert!(names_tag(Fixture::new(&[EVERYTHING_ON])));
        assert!(!names_tag(Fixture::new(&[])));
    }

    #[test]
    fn an_older_clients_long_transcript_brings_one_reminder() {
        let fixture = Fixture::new(&[]);
        let memory = fixture.memory();
        let payload = r#"{"session_id":"s","long_transcript":true}"#;

        assert!(answers(Hook::Stop, &memory, payload)[0].contains("propose"));
        assert_eq!(answers(Hook::Stop, &memory, payload), Vec::<String>::new());
    }

    #[test]
    fn gemini_is_briefed_again_only_after_a_compaction_that_is_certain() {
        let fixture = Fixture::new(&[]);
        let memory = fixture.memory();
        let is_briefed_after = |trigger: &str| {
            let compaction = serde_json::json!({ "session_id": "s", "hook_event_name": "PreCompress", "trigger": trigger });
            assert!(answers(Hook::Compact, &memory, &compaction.to_string()).is_empty());
            let prompt = r#"{"session_id":"s","prompt":"go on"}"#;
            answers(Hook::Prompt, &memory, prompt)
                .concat()
                .contains("Domains:")
        };

        assert_eq!(
            ["auto", "manual", "auto"].map(is_briefed_after),
            [false, true, false]
        );
    }

    #[test]
    fn a_required_journal_gives_up_after_five_holds() {
        let fixture = Fixture::new(&[("MANIFEST.md", "---\njournal: required\n---\n")]);
        let memory = fixture.memory();

        let holds = (0..9).flat_map(|_| answers(Hook::Stop, &memory, SESSION));

        assert_eq!(holds.count(), 5);
    }
}
