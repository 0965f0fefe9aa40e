//! Plans a successor that has the title of the engram which it supersedes.
//!
//! The successor takes the old engram's file and names, so links go on leading to what holds now.
//! The old engram moves aside, under a title with the last day on which it held.

use std::collections::BTreeMap;

use engram_model::{
    Date, Dialect, Link, Value,
    text::{file_stem, slug},
};

use super::{Place, Plan, PlanError, create::NewEngram, relocate::retitle};
use crate::{node::Node, relation::converse};

/// The fields by which links can name an engram, besides its title and its path.
const NAMING_FIELDS: [&str; 5] = ["permalink", "aliases", "alias", "id", "slug"];

impl Plan<'_> {
    /// Writes `new` in the place of `old`, and returns the place to which `old` has moved.
    pub(super) fn take_over(
        &mut self,
        old: Node,
        new: &NewEngram,
        last_day: Date,
    ) -> Result<Place, PlanError> {
        let place = self.place(old);
        let title = &self.graph.summary(old).title;
        let mut new = self.with_inheritance(old, new)?;
        let (aside, dated_title) = self.dated_place(old, last_day)?;

        let bytes = self.edit(old)?.to_bytes();
        let mut former = self.parse(&aside, &bytes);
        retitle(&mut former, title, &dated_title)?;
        let mut names: Vec<(String, Value)> = Vec::new();
        for key in NAMING_FIELDS {
            let mut fields = former.fields().iter();
            if let Some(field) = fields.find(|field| field.key == key) {
                names.push((key.to_owned(), field.value.clone()));
                former.unset(key)?;
            }
        }
        let conventions = self.conventions_of(&aside);
        for (key, value) in conventions.required_fields(&aside.path, self.signature.today) {
            if former.field(key).is_none() {
                former.set(key, value)?;
            }
        }
        names.extend(
            former
                .field("code")
                .map(|field| (field.key.clone(), field.value.clone())),
        );
        new.fields.splice(..0, names);

        *self.edit(old)? = self.compose(&place, &new, title)?;
        self.draft(&aside)?.moved_from = Some(place);
        *self.edit_file(&aside.domain, &aside.path)? = former;
        self.keep_lineage(old, &aside)?;
        Ok(aside)
    }

    /// Returns a free place and title for `old` as it was until `last_day`.
    fn dated_place(&mut self, old: Node, last_day: Date) -> Result<(Place, String), PlanError> {
        let domain = self.graph.domain(old);
        let summary = self.graph.summary(old);
        let mut ending = format!("(until {last_day})");
        let mut number = 1;
        while !self
            .graph
            .titled(domain, &format!("{} {ending}", summary.title))
            .is_empty()
        {
            number += 1;
            ending = format!("(until {last_day}, {number})");
        }
        let title = format!("{} {ending}", summary.title);
        let stem = match summary.traits.dialect {
            Dialect::Logseq => {
                self.conventions_of(&self.place(old))
                    .place_for(None, &title)
                    .1
            }
            _ if summary.stem() == summary.title => format!("{} {ending}", summary.stem()),
            _ => format!("{}-{}", summary.stem(), file_stem(&ending)),
        };
        let extension = &summary.path[summary.bare_path().len()..];
        let place = self.free_place(domain, summary.folder(), &stem, extension, None)?;
        Ok((place, title))
    }

    /// Points the links that record the past of `old` at its new place. They are about that very
    /// engram, and not about its subject. So is a link to a heading that the successor lacks.
    fn keep_lineage(&mut self, old: Node, aside: &Place) -> Result<(), PlanError> {
        let mut retargets: BTreeMap<Place, Vec<(Link, String)>> = BTreeMap::new();
        let headings = self.edit(old)?.headings().iter();
        let headings: Vec<String> = headings.map(|heading| slug(&heading.text)).collect();
        let after = self.preview();
        for edge in self.graph.inbound(old) {
            let holder = self.place(edge.from);
            let is_lineage = edge.link.is_typed() && converse(&edge.link.relation()).is_some();
            let is_to_lost_part = edge
                .link
                .anchor
                .as_ref()
                .is_some_and(|anchor| !headings.contains(&slug(anchor)));
            if (is_lineage || is_to_lost_part)
                && edge.from != old
                && let (Some(from), Some(to)) = (holder.node_in(&after), aside.node_in(&after))
            {
                let old_ends = [edge.from, old].map(|node| self.graph.summary(node));
                let target = after.respell(edge.link, old_ends, from, to);
                retargets
                    .entry(holder)
                    .or_default()
                    .push((edge.link.clone(), target));
            }
        }
        for (holder, retargets) in retargets {
            self.edit_at(&holder)?.retarget(&retargets)?;
        }
        Ok(())
    }
}
