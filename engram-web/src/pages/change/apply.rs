//! Turns the fields of a form into one call of the writer.

use engram_loop::{
    Action, Address, Date, Destination, Edit, Keep, NewEngram, Part, Successor, Value, Writer,
    Written,
};

use crate::{fields::Fields, pages::visit::Visit, refusal::Refusal};

/// What a form does to an engram.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ChangeKind {
    Write,
    Edit,
    Supersede,
    Split,
    Move,
    Retire,
    Delete,
    Verify,
    Pin,
    Unpin,
    Settle(Keep),
}

impl ChangeKind {
    /// Returns the kind that a form's `action` names.
    pub(super) fn named(action: &str) -> Option<Self> {
        Some(match action {
            "edit" => Self::Edit,
            "supersede" => Self::Supersede,
            "split" => Self::Split,
            "move" => Self::Move,
            "retire" => Self::Retire,
            "delete" => Self::Delete,
            "verify" => Self::Verify,
            "pin" => Self::Pin,
            "unpin" => Self::Unpin,
            "keep-first" => Self::Settle(Keep::First),
            "keep-second" => Self::Settle(Keep::Second),
            "keep-as-is" => Self::Settle(Keep::AsIs),
            _ => return None,
        })
    }

    /// Whether it has a page of its own, and is more than a button.
    pub(super) fn has_form(self) -> bool {
        !matches!(
            self,
            Self::Verify | Self::Pin | Self::Unpin | Self::Settle(_)
        )
    }

    /// Returns the heading of its form, and the label of the button that sends that.
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Write => "Write",
            Self::Edit => "Edit",
            Self::Supersede => "Supersede",
            Self::Split => "Split",
            Self::Move => "Move",
            Self::Retire => "Retire",
            Self::Delete => "Delete",
            Self::Verify => "Verify",
            Self::Pin => "Pin",
            Self::Unpin => "Unpin",
            Self::Settle(_) => "Settle",
        }
    }

    /// Says what has been done.
    pub(super) fn receipt(self) -> &'static str {
        match self {
            Self::Write | Self::Edit => "Saved.",
            Self::Supersede => "The engram is superseded.",
            Self::Split => "The parts are now an engram of their own.",
            Self::Move => "The engram is moved, and the links to it follow.",
            Self::Retire => "The engram is retired.",
            Self::Delete => "The engram is deleted.",
            Self::Verify => "It is recorded that this still holds.",
            Self::Pin => "The engram is now in every briefing.",
            Self::Unpin => "The pin is removed.",
            Self::Settle(_) => "The conflict is settled.",
        }
    }
}

pub(super) fn write(visit: &Visit, domain: &str) -> Result<Written, Refusal> {
    Ok(writer_for(visit).write(domain, &new_engram(&visit.fields))?)
}

pub(super) fn change(
    visit: &Visit,
    kind: ChangeKind,
    address: &Address,
) -> Result<Written, Refusal> {
    let fields = &visit.fields;
    let id = &address.to_string();
    let mut writer = writer_for(visit);
    writer.expect = Some(fields.version()?);
    writer.domains = vec![address.domain().to_owned()];
    let written = match kind {
        ChangeKind::Write => return Err(Refusal::unknown_action()),
        ChangeKind::Edit => writer.edit(id, &[Edit::ReplaceAll(text_of(fields))]),
        ChangeKind::Supersede => {
            writer.supersede(id, &successor(fields)?, day(fields)?, &parts(fields))
        }
        ChangeKind::Split => writer.split(id, fields.get("title"), &parts(fields)),
        ChangeKind::Move => writer.relocate(id, &destination(fields, address)),
        ChangeKind::Retire => writer.retire(id, fields.get("status"), day(fields)?),
        ChangeKind::Delete => {
            let is_purge = fields.sent("purge").is_some();
            if is_purge {
                // A purge also takes the text out of everybody else's history.
                visit
                    .visitor
                    .memory
                    .require(Action::Administer, address.domain())?;
            }
            writer.delete(id, is_purge)
        }
        ChangeKind::Verify => writer.verify(id),
        ChangeKind::Pin => writer.pin(id),
        ChangeKind::Unpin => writer.unpin(id),
        ChangeKind::Settle(keep) => writer.settle_conflict(id, keep),
    };
    Ok(written?)
}

fn writer_for(visit: &Visit) -> Writer<'_> {
    let mut writer = visit.visitor.memory.writer();
    writer.dry_run = visit.fields.sent("preview").is_some();
    writer.force = visit.fields.sent("force").is_some();
    writer.reason = visit.fields.filled("reason");
    writer
}

/// A browser sends the line ends of Windows on every system.
pub(super) fn text_of(fields: &Fields) -> String {
    fields.get("text").replace("\r\n", "\n")
}

fn new_engram(fields: &Fields) -> NewEngram {
    let mut new = NewEngram::new(fields.get("title").trim(), text_of(fields));
    new.tags = fields.list("tags");
    new.folder = fields.filled("folder");
    new.fields.extend(
        fields
            .filled("type")
            .map(|kind| ("type".to_owned(), Value::from(kind))),
    );
    new
}

fn successor(fields: &Fields) -> Result<Successor, Refusal> {
    match (fields.filled("by"), fields.filled("text")) {
        (None, _) => Ok(Successor::New(new_engram(fields))),
        (Some(id), None) => Ok(Successor::Existing(id)),
        (Some(_), Some(_)) => Err(Refusal::invalid(
            "write what holds now or name an engram that says it, and leave the other empty",
        )),
    }
}

fn destination(fields: &Fields, address: &Address) -> Destination {
    let if_changed = |name: &str| {
        fields
            .filled(name)
            .filter(|value| value != fields.get(&format!("old_{name}")))
    };
    let mut destination = Destination::default();
    destination.title = if_changed("title");
    destination.path = if_changed("path");
    destination.domain = fields
        .filled("domain")
        .filter(|domain| domain != address.domain());
    destination
}

fn day(fields: &Fields) -> Result<Option<Date>, Refusal> {
    fields
        .filled("on")
        .map(|day| day.parse())
        .transpose()
        .map_err(Refusal::invalid)
}

/// Returns the bullets and the sections that are ticked.
fn parts(fields: &Fields) -> Vec<Part> {
    let bullets = fields.all("line").map(Part::bullet);
    bullets
        .chain(
            fields
                .all("section")
                .map(|heading| Part::Section(heading.to_owned())),
        )
        .collect()
}
