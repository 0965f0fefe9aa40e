//! Exact amounts of money, read as people write them.

use std::{fmt, iter::Sum, ops};

use engram_model::text::excerpt;
use iso_currency::Currency;

/// An amount is a whole number of units with this many decimal places.
const DECIMALS: usize = 18;
/// With no more digits than this before the point, no file's sum can overflow.
const MAX_WHOLE_DIGITS: usize = 14;
/// The digits between two separators of thousands.
const GROUP_DIGITS: usize = 3;
/// An amount is shown with at least this many decimals.
const CENT_DIGITS: usize = 2;
/// How many characters of a text an error repeats.
const SHOWN_CHARS: usize = 40;

const MINUS_SIGNS: [char; 5] = ['-', '−', '–', '—', '‑'];
const DECIMAL_MARKS: [char; 2] = ['.', ','];
/// These only ever part thousands, as does white space.
const APOSTROPHES: [char; 3] = ['\'', '’', '_'];
/// The coins that count as currencies, beside those of ISO 4217.
const COINS: [&str; 5] = ["BTC", "ETH", "SOL", "USDC", "USDT"];
/// These are taken for codes in lower case too. Any other such word may be one like "all" or "top".
const COMMON_CODES: &str =
    "AUD BRL BTC CAD CHF CNY CZK DKK ETH EUR GBP HKD INR JPY KRW MXN NOK NZD PLN SEK SGD USD ZAR";
/// The signs and words that name one currency, in upper case.
const CURRENCY_NAMES: [(&str, &str); 14] = [
    ("€", "EUR"),
    ("EURO", "EUR"),
    ("EUROS", "EUR"),
    ("£", "GBP"),
    ("US$", "USD"),
    ("CA$", "CAD"),
    ("A$", "AUD"),
    ("R$", "BRL"),
    ("₹", "INR"),
    ("₩", "KRW"),
    ("円", "JPY"),
    ("YEN", "JPY"),
    ("ZŁ", "PLN"),
    ("₿", "BTC"),
];
/// The signs that several currencies share, each with the usual ones among them.
const SHARED_SIGNS: [(&str, &str); 3] = [
    ("$", "USD CAD AUD NZD SGD HKD MXN ARS CLP COP TWD"),
    ("¥", "JPY CNY"),
    ("KR", "SEK NOK DKK ISK"),
];

/// An exact amount, with no currency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount(i128);

/// An amount in a currency.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Money {
    /// What came in, or if it is negative, what went out.
    pub amount: Amount,
    /// The currency's code, such as `EUR`.
    pub currency: String,
}

impl Money {
    /// Reads `text`, which may name a currency before or after its number. `currency` is what is
    /// given beside it, and may be empty. The error names the cause and what to write instead.
    pub fn parse(text: &str, currency: &str) -> Result<Self, String> {
        Self::read(text, currency, true)
    }

    /// Like [`parse`](Self::parse), for an amount with no more than cents, in which `1,200` is 1200.
    pub(crate) fn parse_in_cents(text: &str, currency: &str) -> Result<Self, String> {
        Self::read(text, currency, false)
    }

    fn read(text: &str, currency: &str, may_have_thousandths: bool) -> Result<Self, String> {
        let shown = excerpt(text, SHOWN_CHARS);
        let bare = text.replace(['*', '`', '\\'], "");
        let Some((before, number, after)) = split_at_number(&bare) else {
            return Err(format!("`{shown}` is no amount; write one such as -12.50"));
        };
        let around = format!("{before} {after}");
        let is_sign = |character| MINUS_SIGNS.contains(&character) || "+()".contains(character);
        let names = around.replace(is_sign, " ") + " " + &currency.replace(['*', '`', '\\'], "");
        let currency = currency_among(&names, &shown)?;

        let is_bracketed = before.contains('(') && after.contains(')');
        // In `12,-` and `12.–` the dash stands for no cents.
        let has_no_cents = number.ends_with(DECIMAL_MARKS) && after.starts_with(MINUS_SIGNS);
        let dashes = around.matches(MINUS_SIGNS).count() - usize::from(has_no_cents);
        let minuses = dashes + usize::from(is_bracketed);
        if minuses + around.matches('+').count() > 1 {
            return Err(format!("`{shown}` has two signs; write one"));
        }
        // In a currency with no cents, `1,200` can only be a whole number.
        let is_whole =
            Currency::from_code(&currency).is_some_and(|known| known.exponent() == Some(0));
        let allows_thousandths = may_have_thousandths && !is_whole;
        let amount = read_number(number, allows_thousandths)
            .map_err(|cause| format!("`{shown}` {cause}"))?;
        Ok(Self {
            amount: if minuses == 1 { -amount } else { amount },
            currency,
        })
    }
}

impl Amount {
    /// Reads a number as programs write it, such as `0.0415`.
    pub fn from_decimal(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let mut digits = whole.bytes().chain(fraction.bytes());
        let is_plain = !text.is_empty() && digits.all(|byte| byte.is_ascii_digit());
        if !is_plain || whole.len() > MAX_WHOLE_DIGITS || fraction.len() > DECIMALS {
            return None;
        }
        let units = format!("{whole}{fraction:0<DECIMALS$}");
        units.parse().ok().map(Self)
    }
}

/// Splits `text` into what stands before its number, the number, and what stands after it.
fn split_at_number(text: &str) -> Option<(&str, &str, &str)> {
    let mut start = text.find(|character: char| character.is_ascii_digit())?;
    let mut end = text.rfind(|character: char| character.is_ascii_digit())? + 1;
    let lead = text[..start].strip_suffix(DECIMAL_MARKS);
    // The dot of `kr.50` ends a name, and that of `.50` starts a number.
    if lead.is_some_and(|lead| !lead.ends_with(char::is_alphabetic)) {
        start -= 1;
    }
    if text[end..].starts_with(DECIMAL_MARKS) {
        end += 1;
    }
    Some((&text[..start], &text[start..end], &text[end..]))
}

/// Returns the one currency that all the words of `names` agree on.
fn currency_among(names: &str, shown: &str) -> Result<String, String> {
    let mut codes = Vec::new();
    let mut signs = Vec::new();
    for written in names.split_whitespace() {
        let written = written.trim_end_matches('.');
        let name = written.to_uppercase();
        let is_known = Currency::from_code(written).is_some() || COINS.contains(&written);
        let is_code = is_known || COMMON_CODES.split(' ').any(|code| code == name);
        if let Some((_, code)) = CURRENCY_NAMES.iter().find(|(known, _)| *known == name) {
            codes.push(code.to_string());
        } else if let Some(sign) = SHARED_SIGNS.iter().find(|(sign, _)| *sign == name) {
            signs.push(sign);
        } else if is_code {
            codes.push(name);
        } else {
            let name = excerpt(written, SHOWN_CHARS);
            return Err(format!(
                "`{name}` beside `{shown}` is no currency; write all digits, and a code such as EUR"
            ));
        }
    }
    let Some(code) = codes.first() else {
        return Err(match signs.first() {
            Some((sign, meant)) => format!("`{sign}` could be any of {meant}; write the code"),
            None => format!("`{shown}` has no currency; add a code such as EUR"),
        });
    };
    if codes.iter().any(|other| other != code)
        || signs.iter().any(|(_, meant)| !meant.contains(code))
    {
        return Err(format!("`{shown}` is given two currencies; write one"));
    }
    Ok(code.to_owned())
}

/// Reads digits with separators. The error completes a sentence that starts with the number.
fn read_number(number: &str, allows_thousandths: bool) -> Result<Amount, String> {
    let number = number.trim_end_matches(DECIMAL_MARKS);
    let (whole, fraction) = match decimal_mark(number, allows_thousandths)? {
        Some(position) => (&number[..position], &number[position + 1..]),
        None => (number, ""),
    };
    let is_separator = |character: char| {
        character.is_whitespace()
            || DECIMAL_MARKS.contains(&character)
            || APOSTROPHES.contains(&character)
    };
    let groups: Vec<&str> = whole.split(is_separator).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // In India, the groups before the last have two digits.
        let is_group = |group: &&str| (GROUP_DIGITS - 1..=GROUP_DIGITS).contains(&group.len());
        let is_first = (1..=GROUP_DIGITS).contains(&first.len());
        if !is_first || !middle.iter().all(is_group) || last.len() != GROUP_DIGITS {
            return Err("has separators that do not part thousands; write it as 1234.50".into());
        }
    }
    Amount::from_decimal(&format!("{}.{fraction}", groups.concat())).ok_or_else(|| {
        format!("is not one number with at most {MAX_WHOLE_DIGITS} digits and {DECIMALS} decimals")
    })
}

/// Returns the position of the mark before the decimals, if `number` has one.
fn decimal_mark(number: &str, allows_thousandths: bool) -> Result<Option<usize>, String> {
    let Some(position) = number.rfind(DECIMAL_MARKS) else {
        return Ok(None);
    };
    let (whole, rest) = number.split_at(position);
    let (mark, fraction) = rest.split_at(1);
    if whole.contains(mark) {
        return Ok(None);
    }
    let could_be_thousands = fraction.len() == GROUP_DIGITS
        && (1..=GROUP_DIGITS).contains(&whole.len())
        && !whole.starts_with('0');
    match (could_be_thousands, allows_thousandths) {
        (false, _) => Ok(Some(position)),
        (true, false) => Ok(None),
        (true, true) => Err(format!(
            "could have thousands or decimals; write {whole}{fraction} or {whole}.{fraction}0"
        )),
    }
}

/// Shows the amount so that it reads back as the same: never with exactly three decimals.
impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = format!("{:0>width$}", self.0.unsigned_abs(), width = DECIMALS + 1);
        let (whole, fraction) = digits.split_at(digits.len() - DECIMALS);
        let decimals = match fraction.trim_end_matches('0').len() {
            GROUP_DIGITS => GROUP_DIGITS + 1,
            needed => needed.max(CENT_DIGITS),
        };
        let sign = if self.0 < 0 { "-" } else { "" };
        write!(formatter, "{sign}{whole}.{}", &fraction[..decimals])
    }
}

impl fmt::Display for Money {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.amount, self.currency)
    }
}

impl ops::Neg for Amount {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl ops::AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.saturating_add(other.0);
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        Self(amounts.fold(0, |total, amount| total.saturating_add(amount.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_as_people_write_them() {
        let cases = [
            ("12.5", "eur", "12.50 EUR"),
            ("12,50 €", "", "12.50 EUR"),
            ("−€1.234,56", "EUR", "-1234.56 EUR"),
            ("$-1,234.56", "USD", "-1234.56 USD"),
            ("(1\u{a0}234,5)", "PLN", "-1234.50 PLN"),
            ("CHF 1'234.–", "", "1234.00 CHF"),
            ("12,-", "EUR", "12.00 EUR"),
            ("12.50-", "EUR", "-12.50 EUR"),
            ("**+.5**", "GBP", "0.50 GBP"),
            ("₹1,23,456", "", "123456.00 INR"),
            ("¥1,200", "JPY", "1200.00 JPY"),
            ("kr.50", "DKK", "50.00 DKK"),
            ("0.125", "USD", "0.1250 USD"),
            ("1,234.567", "KWD", "1234.5670 KWD"),
        ];
        for (text, currency, expected) in cases {
            let money = Money::parse(text, currency).unwrap();
            assert_eq!(money.to_string(), expected, "{text}");
            assert_eq!(Money::parse(expected, ""), Ok(money));
        }
    }

    #[test]
    fn what_is_ambiguous_is_refused_with_its_cause() {
        let cases = [
            ("1,200", "USD", "write 1200 or 1.2000"),
            ("1.200 €", "", "thousands or decimals"),
            ("$5", "", "could be any of USD CAD"),
            ("$5", "EUR", "two currencies"),
            ("5", "", "no currency"),
            ("5k", "EUR", "`k` beside"),
            ("50 cent", "", "`cent` beside"),
            ("5", "EUE", "`EUE` beside"),
            ("(-5)", "EUR", "two signs"),
            ("1,2,3", "EUR", "do not part thousands"),
            ("10-12", "EUR", "not one number"),
            ("1e5", "EUR", "not one number"),
            ("123456789012345", "EUR", "at most 14 digits"),
            ("ten", "EUR", "no amount"),
        ];
        for (text, currency, cause) in cases {
            let error = Money::parse(text, currency).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn a_sum_loses_no_cent() {
        let tenth = Amount::from_decimal("0.1").unwrap();
        assert_eq!([tenth; 3].into_iter().sum::<Amount>().to_string(), "0.30");
    }
}
