//! Parsers for the values of arguments. An error says how to write the value.

use std::ops::RangeInclusive;

use engram_loop::{Checksum, Family, Rule};

/// Reads `KEY=VALUE`. Space around the key is dropped, and the value is kept as it is.
pub(crate) fn key_value(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => {
            Ok((key.trim().to_owned(), value.to_owned()))
        }
        _ => Err("write it as KEY=VALUE"),
    }
}

/// Reads a range of lines: `10-20`, `10-` for all from line 10 on, or `10` for that line alone.
pub(crate) fn line_range(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let number = |digits: &str| {
        digits
            .trim()
            .parse()
            .map_err(|_| "write it as 10-20, 10- or 10")
    };
    match text.split_once('-') {
        Some((first, "")) => Ok(number(first)?..=usize::MAX),
        Some((first, last)) => Ok(number(first)?..=number(last)?),
        None => Ok(number(text)?..=number(text)?),
    }
}

pub(crate) fn checksum(text: &str) -> Result<Checksum, &'static str> {
    Checksum::parse(text).ok_or("a checksum is 16 hex digits")
}

pub(crate) fn rule(name: &str) -> Result<&'static Rule, String> {
    Rule::named(name).ok_or_else(|| format!("the rules are {}", rule_names().join(", ")))
}

pub(crate) fn family(name: &str) -> Result<Family, String> {
    Family::named(name).ok_or_else(|| format!("the families are {}", family_names().join(", ")))
}

pub(crate) fn rule_names() -> Vec<&'static str> {
    Rule::ALL.iter().map(|rule| rule.name).collect()
}

pub(crate) fn family_names() -> Vec<String> {
    Family::ALL.iter().map(Family::to_string).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_hold_an_equals_sign() {
        assert_eq!(key_value(" key =a=b"), Ok(("key".into(), "a=b".into())));
    }

    #[test]
    fn a_key_may_not_be_blank() {
        assert_eq!(key_value(" =a"), Err("write it as KEY=VALUE"));
    }

    #[test]
    fn a_line_range_is_closed_or_open_or_one_line() {
        assert_eq!(line_range("10-20"), Ok(10..=20));
        assert_eq!(line_range("10-"), Ok(10..=usize::MAX));
        assert_eq!(line_range("10"), Ok(10..=10));
    }

    #[test]
    fn a_line_range_needs_its_start() {
        assert_eq!(line_range("-20"), Err("write it as 10-20, 10- or 10"));
    }
}
