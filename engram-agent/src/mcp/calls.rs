//! From a tool's arguments to one call on `Memory`.

use engram_loop::{
    Checksum, Comment, Destination, Edit, Error, Evolve, Excerpt, Family, JournalEntry, Memory,
    NewEngram, Part, Remark, Rule, Search, SearchMode, SectionDraft, SettleAs, Successor, Writer,
};
use engram_model::text::split_lines;
use serde_json::{Value, json};

use super::{arguments::Arguments, reply::page};

type Reply = Result<Value, Error>;

fn invalid(message: impl Into<String>) -> Error {
    Error::Invalid(message.into())
}

fn rule(name: &str) -> Result<&'static Rule, Error> {
    Rule::named(name).ok_or_else(|| {
        invalid(format!(
            "there is no rule `{name}`; use the name that a finding gives"
        ))
    })
}

fn writer<'a>(memory: &'a Memory, arguments: &Arguments) -> Result<Writer<'a>, Error> {
    let mut writer = memory.writer();
    (writer.dry_run, writer.reason) = (arguments.flag("dry_run"), arguments.owned("reason"));
    let expect = arguments.get("expect").map(|text| {
        Checksum::parse(text)
            .ok_or_else(|| invalid("`expect` must be the checksum that read_engram gave"))
    });
    writer.expect = expect.transpose()?;
    Ok(writer)
}

fn new_engram(arguments: &Arguments) -> NewEngram {
    let mut new = NewEngram::new(arguments.text("title"), arguments.text("content"));
    (new.tags, new.folder, new.fields) = (
        arguments.list("tags"),
        arguments.owned("folder"),
        arguments.fields("metadata"),
    );
    new
}

fn bullets(arguments: &Arguments, name: &str) -> Vec<Part> {
    arguments
        .list(name)
        .iter()
        .map(|line| Part::bullet(line))
        .collect()
}

pub(super) fn search(memory: &Memory, arguments: &Arguments) -> Reply {
    let mut search = Search::new(arguments.text("query"));
    search.mode = arguments.parsed("mode")?.unwrap_or(SearchMode::Hybrid);
    (search.as_of, search.limit, search.rerank) = (
        arguments.parsed("as_of")?,
        arguments.number("limit").unwrap_or(5).min(50),
        arguments.flag("rerank"),
    );
    [
        search.domains,
        search.tags,
        search.statuses,
        search.types,
        search.categories,
    ] = ["domains", "tags", "status", "type", "category"].map(|name| arguments.list(name));
    for (key, value) in arguments.fields("where") {
        search.fields.extend(
            value
                .scalars()
                .into_iter()
                .map(|value| (key.clone(), value.to_owned())),
        );
    }
    Ok(json!(memory.search(&search)?))
}

pub(super) fn read(memory: &Memory, arguments: &Arguments) -> Reply {
    let mut reading = memory.read(
        arguments.text("id"),
        &[],
        &arguments
            .owned("section")
            .map(Excerpt::Section)
            .unwrap_or_default(),
    )?;
    let (whole, offset) = (
        std::mem::take(&mut reading.content),
        arguments.number("offset").unwrap_or(0),
    );
    let (before, rest) = whole
        .split_at_checked(offset)
        .ok_or_else(|| invalid("`offset` must be a next_offset that read_engram gave"))?;
    reading.content = page(rest, 12_000).to_owned();
    reading.first_line += split_lines(before)
        .filter(|line| line.ends_with(['\n', '\r']))
        .count();
    let lines = reading.first_line..reading.first_line + split_lines(&reading.content).count();
    reading
        .observations
        .retain(|observation| lines.contains(&observation.line));
    reading.links.retain(|link| lines.contains(&link.line));
    let (next, mut reply) = (offset + reading.content.len(), json!(reading));
    if next < whole.len() {
        reply["next_offset"] = next.into();
        reply["more"] = format!(
            "cut at byte {next} of {}; call again with offset {next}",
            whole.len()
        )
        .into();
    }
    Ok(reply)
}

pub(super) fn context(memory: &Memory, arguments: &Arguments) -> Reply {
    Ok(json!(memory.context(
        arguments.text("id"),
        &[],
        arguments.number("depth").unwrap_or(2),
        arguments.number("limit").unwrap_or(15)
    )?))
}

pub(super) fn domains(memory: &Memory, arguments: &Arguments) -> Reply {
    let (routes, offset) = (memory.routes(), arguments.number("offset").unwrap_or(0));
    let shown: Vec<_> = routes.iter().skip(offset).take(40).collect();
    Ok(
        json!({ "domains": shown, "total": routes.len(), "next_offset": Some(offset + shown.len()).filter(|&next| next < routes.len()) }),
    )
}

pub(super) fn write(memory: &Memory, arguments: &Arguments) -> Reply {
    Ok(json!(
        writer(memory, arguments)?.write(arguments.text("domain"), &new_engram(arguments))?
    ))
}

pub(super) fn edit(memory: &Memory, arguments: &Arguments) -> Reply {
    let (writer, id, section) = (
        writer(memory, arguments)?,
        arguments.text("id"),
        arguments.owned("section"),
    );
    let mut edits = Vec::new();
    if let Some(old) = arguments.owned("replace") {
        edits.push(Edit::Replace(
            old,
            arguments
                .owned("with")
                .ok_or_else(|| invalid("`replace` needs `with`"))?,
        ));
    }
    if let Some(content) = arguments
        .owned("content")
        .filter(|content| !content.is_empty())
    {
        edits.push(Edit::ReplaceSection(
            section.clone().ok_or_else(|| {
                invalid("`content` needs `section`; or use `append` or `replace`")
            })?,
            content,
        ));
    }
    edits.extend(arguments.owned("append").map(|text| {
        section.map_or(Edit::Append(text.clone()), |heading| {
            Edit::AppendToSection(heading, text)
        })
    }));
    let field = |(key, value)| {
        if value == engram_loop::Value::Null {
            Edit::Unset(key)
        } else {
            Edit::Set(key, value)
        }
    };
    edits.extend(
        arguments
            .fields("metadata")
            .into_iter()
            .map(field)
            .chain(arguments.list("tags").into_iter().map(Edit::AddTag)),
    );
    Ok(json!(match (
        edits.is_empty(),
        arguments.flag("verify"),
        arguments.get("retire"),
        arguments.get("ack")
    ) {
        (false, false, None, None) => writer.edit(id, &edits)?,
        (true, true, None, None) => writer.verify(id)?,
        (true, false, Some(status), None) => writer.retire(id, status, arguments.parsed("on")?)?,
        (true, false, None, Some(name)) => writer.ack(
            id,
            rule(name)?,
            arguments.get("scope"),
            arguments.get("reason")
        )?,
        _ =>
            return Err(invalid(
                "give either edits (append, replace, content, metadata, tags) or exactly one of verify, retire and ack"
            )),
    }))
}

pub(super) fn supersede(memory: &Memory, arguments: &Arguments) -> Reply {
    let by = match (
        arguments.owned("by"),
        arguments.get("title"),
        arguments.get("content"),
    ) {
        (Some(id), None, None | Some("")) => Successor::Existing(id),
        (None, Some(_), Some(_)) => Successor::New(new_engram(arguments)),
        _ => return Err(invalid("give either `title` and `content`, or `by`")),
    };
    Ok(json!(writer(memory, arguments)?.supersede(
        arguments.text("id"),
        &by,
        arguments.parsed("on")?,
        &bullets(arguments, "keep")
    )?))
}

pub(super) fn split(memory: &Memory, arguments: &Arguments) -> Reply {
    let parts: Vec<_> = bullets(arguments, "lines")
        .into_iter()
        .chain(arguments.list("sections").into_iter().map(Part::Section))
        .collect();
    Ok(json!(writer(memory, arguments)?.split(
        arguments.text("id"),
        arguments.text("title"),
        &parts
    )?))
}

pub(super) fn relocate(memory: &Memory, arguments: &Arguments) -> Reply {
    let mut to = Destination::default();
    [to.title, to.path, to.domain] = ["title", "to", "to_domain"].map(|name| arguments.owned(name));
    Ok(json!(
        writer(memory, arguments)?.relocate(arguments.text("id"), &to)?
    ))
}

pub(super) fn delete(memory: &Memory, arguments: &Arguments) -> Reply {
    Ok(json!(
        writer(memory, arguments)?.delete(arguments.text("id"), false)?
    ))
}

pub(super) fn evolve(memory: &Memory, arguments: &Arguments) -> Reply {
    let mut evolve = Evolve::default();
    evolve.domains = arguments.list("domains");
    evolve.rules = arguments
        .list("rules")
        .iter()
        .map(|name| rule(name))
        .collect::<Result<_, _>>()?;
    let family = |name: &String| {
        Family::named(name).ok_or_else(|| {
            invalid("`families` are temporal, structural, redundancy, meaning and usage")
        })
    };
    evolve.families = arguments
        .list("families")
        .iter()
        .map(family)
        .collect::<Result<_, _>>()?;
    if arguments.flag("fix") {
        return Ok(json!(writer(memory, arguments)?.fix(&evolve)?));
    }
    let offset = arguments.number("offset").unwrap_or(0);
    let end = offset.saturating_add(arguments.number("limit").unwrap_or(10).min(30));
    evolve.limit = Some(end);
    let mut evolved = memory.evolve(&evolve)?;
    evolved.report.findings.drain(..offset.min(evolved.total));
    let mut reply = json!(evolved);
    reply["next_offset"] = (end < evolved.total).then_some(end).into();
    Ok(reply)
}

pub(super) fn undo(memory: &Memory, arguments: &Arguments) -> Reply {
    Ok(json!(
        writer(memory, arguments)?.undo(arguments.get("change"))?
    ))
}

pub(super) fn journal(memory: &Memory, arguments: &Arguments) -> Reply {
    let (writer, domain) = (writer(memory, arguments)?, arguments.get("domain"));
    let Some(line) = arguments.get("settle") else {
        let mut entry = JournalEntry::new(arguments.text("next"));
        [entry.found, entry.did, entry.learned] =
            ["found", "did", "learned"].map(|name| arguments.text(name).to_owned());
        entry.session = arguments.owned("session");
        return Ok(json!(writer.journal(domain, &entry)?));
    };
    let settled = match arguments.text("as") {
        "decision" => SettleAs::Decision {
            by: arguments.owned("by"),
            on: None,
        },
        "lesson" => SettleAs::Lesson,
        _ => return Err(invalid("`settle` needs `as`: decision or lesson")),
    };
    Ok(json!(writer.settle(
        domain,
        &Part::bullet(line),
        &settled,
        None
    )?))
}

pub(super) fn reflect(memory: &Memory, arguments: &Arguments) -> Reply {
    let remarks = [
        ("note", Remark::Note as fn(String) -> Remark),
        ("hypothesis", Remark::Hypothesis),
        ("close", Remark::Closed),
    ];
    remarks
        .iter()
        .filter_map(|(name, kind)| arguments.owned(name).map(kind))
        .try_for_each(|remark| memory.remark(remark))?;
    let Some(name) = arguments.get("page") else {
        return Ok(json!(memory.reflect_queue(arguments.get("domain"))?));
    };
    let mut reply = json!(memory.reflection(arguments.get("domain"), name)?);
    let (whole, offset) = (
        reply["content"].take(),
        arguments.number("offset").unwrap_or(0),
    );
    let rest = whole
        .as_str()
        .and_then(|whole| whole.get(offset..))
        .ok_or_else(|| invalid("`offset` must be a next_offset that reflect gave"))?;
    let shown = page(rest, 12_000);
    (reply["content"], reply["next_offset"]) = (
        shown.into(),
        (shown.len() < rest.len())
            .then_some(offset + shown.len())
            .into(),
    );
    Ok(reply)
}

pub(super) fn write_reflection(memory: &Memory, arguments: &Arguments) -> Reply {
    let (writer, domain, mut writing) = (
        writer(memory, arguments)?,
        arguments.get("domain"),
        SectionDraft::default(),
    );
    [writing.page, writing.section, writing.content] =
        ["page", "section", "content"].map(|name| arguments.text(name).to_owned());
    writing.sources = arguments.list("sources");
    Ok(json!(match arguments.parsed("settle")? {
        Some(_) if engram_loop::plumbing::is_pact(&writing.page) => writer.settle_pact(domain)?,
        Some(how) => writer.settle_reflection(
            domain,
            &writing.page,
            &writing.section,
            how,
            &writing.sources
        )?,
        None => writer.write_reflection(domain, &writing)?,
    }))
}

pub(super) fn discuss(memory: &Memory, arguments: &Arguments) -> Reply {
    let mut comment = Comment::default();
    [comment.page, comment.section, comment.text] =
        ["page", "section", "text"].map(|name| arguments.text(name).to_owned());
    (comment.thread, comment.quote, comment.resolve) = (
        arguments.owned("thread"),
        arguments.owned("quote"),
        arguments.flag("resolve"),
    );
    Ok(json!(
        writer(memory, arguments)?.comment(arguments.get("domain"), &comment)?
    ))
}
