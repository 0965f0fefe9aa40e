//! What the agents of unattended runs report that they cost, and the caps on that.

use std::path::Path;

use engram_learn::plumbing::Amount;
use engram_model::Date;
use engram_store::Ledger;
use serde::{Deserialize, Serialize};

use super::output::AgentOutput;
use crate::{
    Config, Error, Home, RunCost,
    caller::{Caller, system_today},
};

/// The spending of one machine, over all its domains and loops.
#[derive(Debug)]
pub struct Spending {
    ledger: Ledger<Cost>,
    today: Date,
    daily_cap: Option<f64>,
    monthly_cap: Option<f64>,
}

/// One line of `costs.jsonl`.
#[derive(Debug, Serialize, Deserialize)]
struct Cost {
    day: Date,
    usd: String,
}

impl Spending {
    /// Opens the spending in `home`, under the caps of `config`.
    pub fn new(home: &Home, config: &Config) -> Self {
        let data = home.data_dir();
        Self {
            ledger: data.ledger(&data.costs()),
            today: system_today(),
            daily_cap: config.settings.agent.daily_cap,
            monthly_cap: config.settings.agent.monthly_cap,
        }
    }

    pub(super) fn of(caller: &Caller) -> Self {
        Self {
            today: caller.today(),
            ..Self::new(&caller.shared.options.home, &caller.shared.config)
        }
    }

    /// Says which cap has been reached and how to lift it, if one has.
    pub fn reached_cap(&self) -> Result<Option<String>, Error> {
        if !self.has_cap() {
            return Ok(None);
        }
        let costs = self.ledger.read()?;
        let today = self.today.to_string();
        let (month, _day) = today.rsplit_once('-').unwrap_or_default();
        let caps = [
            ("agent.monthly_cap", self.monthly_cap, month),
            ("agent.daily_cap", self.daily_cap, &*today),
        ];
        for (setting, cap, period) in caps {
            let Some(cap) = cap else {
                continue;
            };
            // A cap that is no amount, such as a negative one, lets nothing through.
            let cap = Amount::from_decimal(&cap.to_string()).unwrap_or_default();
            let in_period = costs
                .iter()
                .filter(|cost| cost.day.to_string().starts_with(period));
            let spent: Amount = in_period
                .filter_map(|cost| Amount::from_decimal(&cost.usd))
                .sum();
            if spent >= cap {
                return Ok(Some(format!(
                    "the runs of {period} have cost {spent} USD, and {setting} is {cap}; wait, or raise it with `engram config set`"
                )));
            }
        }
        Ok(None)
    }

    /// Counts what the agent that wrote `log` says that it cost, and returns that.
    pub fn record(&self, log: &Path) -> Result<Option<RunCost>, Error> {
        let cost = AgentOutput::read(log).cost();
        if let Some(usd) = cost.as_ref().and_then(|cost| cost.usd.clone()) {
            self.ledger.append(&[Cost {
                day: self.today,
                usd,
            }])?;
        }
        Ok(cost)
    }

    pub(super) fn has_cap(&self) -> bool {
        self.daily_cap.is_some() || self.monthly_cap.is_some()
    }
}
