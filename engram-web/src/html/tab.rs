//! The links in the bar at the top, and who sees each.

use engram_loop::Action;

use crate::visitor::Visitor;

/// A part of the site.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tab {
    Search,
    Domains,
    Inbox,
    Pages,
    Maintenance,
    Learning,
    People,
    Accounts,
    /// The visitor's own account, whose link stands apart from the others.
    Account,
}

impl Tab {
    const IN_BAR: [Self; 8] = [
        Self::Search,
        Self::Domains,
        Self::Inbox,
        Self::Pages,
        Self::Maintenance,
        Self::Learning,
        Self::People,
        Self::Accounts,
    ];

    /// Returns the tabs that have anything for this visitor, in any domain.
    pub(super) fn shown_to(visitor: &Visitor) -> Vec<Self> {
        let may = |action| visitor.memory.domains_for(action).next().is_some();
        let is_shown = |tab: &Self| match tab {
            Self::Search | Self::Maintenance | Self::Learning => may(Action::Read),
            Self::Domains => {
                may(Action::Read) || visitor.memory.unavailable_domains().next().is_some()
            }
            Self::Inbox | Self::Pages => may(Action::ReadPages),
            // A server with no accounts has no people to list.
            Self::People => visitor.account.is_some() && may(Action::Administer),
            Self::Accounts => visitor.manages_accounts,
            Self::Account => false,
        };
        Self::IN_BAR.into_iter().filter(is_shown).collect()
    }

    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Search => "/",
            Self::Domains => "/domains",
            Self::Inbox => "/inbox",
            Self::Pages => "/pages",
            Self::Maintenance => "/maintenance",
            Self::Learning => "/learning",
            Self::People => "/people",
            Self::Accounts => "/accounts",
            Self::Account => "/account",
        }
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Search => "Search",
            Self::Domains => "Domains",
            Self::Inbox => "Inbox",
            Self::Pages => "Pages",
            Self::Maintenance => "Maintenance",
            Self::Learning => "Learning",
            Self::People => "People",
            Self::Accounts => "Accounts",
            Self::Account => "Your account",
        }
    }
}
