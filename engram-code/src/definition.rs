//! Finds where a name is defined in a file of any language, and how far the definition reaches.

use std::ops::Range;

use crate::{
    file_kind::contains_word,
    source::{MAX_LINE_BYTES, Source},
    terms::{has_phrase, is_token_char, items_of, occurrences, tokens},
};

/// The words after which a name is that of a function, a type or a module.
const DECLARING_WORDS: &str = "\
    class def define defmacro defmodule defn defp defun enum fn fun func function interface \
    macro_rules message mod module object proc protocol record rpc sub trait type union";
/// The words after which a name is that of a variable.
const BINDING_WORDS: &str = "const final let local mut readonly static val var";
/// The words that start a statement, in which a name before a bracket is only called.
const STATEMENT_WORDS: &str = "\
    and assert await case catch defer do elif else elsif for go if in lambda match new not or \
    raise return switch throw try unless until when while with yield";
/// The most lines above a definition that are searched for its decorators and its documentation.
const MAX_PREAMBLE_LINES: usize = 30;
/// The most lines above a key that are searched for its section.
const MAX_SECTION_LINES: usize = 100;
const DEPRECATION_WORDS: [&str; 3] = ["deprecat", "Deprecat", "[Obsolete"];

/// How much a place in the code has to say about a name. The greater says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Used,
    /// It is given a value within something else, as a field, a key or a local variable is.
    Assigned,
    Defined,
}

/// One place at which a name stands in the code.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub(crate) source: &'a Source,
    pub(crate) rank: Rank,
    /// The line, from 0.
    pub(crate) line: usize,
    offset: usize,
}

/// Returns each place at which `name` stands in the code of `source`.
pub(crate) fn sites<'a>(source: &'a Source, name: &'a str) -> impl Iterator<Item = Site<'a>> {
    occurrences(&source.code, name).map(move |offset| {
        let line = source.line_at(offset);
        Site {
            source,
            rank: rank(source, line, offset..offset + name.len()),
            line,
            offset,
        }
    })
}

impl<'a> Site<'a> {
    /// Returns the code of the statement or block that the site is in.
    pub(crate) fn body(self) -> &'a str {
        &self.source.code[self.source.span(&self.lines())]
    }

    /// Returns the lines of the statement or the block that the site is in, however that is wrapped.
    fn lines(self) -> Range<usize> {
        let mut start = self.line;
        if self.rank != Rank::Defined {
            while let Some(outer) = self.source.wrapping_line(start) {
                start = outer;
            }
        }
        let end = Self {
            line: start,
            ..self
        }
        .block_end();
        // An attribute above a field holds its default, as in many parsers of arguments.
        while self.rank == Rank::Assigned
            && start > 0
            && self.source.line(start - 1).starts_with(['@', '#'])
        {
            start -= 1;
        }
        start..end
    }

    /// Returns the line after those below the site that are indented further or close its brackets.
    fn block_end(self) -> usize {
        let source = self.source;
        let own_indent = source.indent(self.line).unwrap_or_default();
        let mut end = self.line + 1;
        for line in self.line + 1..source.line_count() {
            let Some(indent) = source.indent(line) else {
                continue;
            };
            let code = source.line(line);
            let continues = code.starts_with(['{', ')', ']', '}']) || code == "where";
            // Preprocessor lines and labels start at the margin in the middle of a function.
            let is_aside = indent == 0 && self.rank == Rank::Defined && is_aside(source, line);
            if indent > own_indent || (indent == own_indent && continues) {
                end = line + 1;
            } else if !is_aside {
                break;
            }
            if indent == own_indent && matches!(code, "}" | "};") {
                break;
            }
        }
        end
    }

    /// Returns whether `owner` stands before the name on its line, or heads a block around it.
    pub(crate) fn belongs_to(self, owner: &str) -> bool {
        let source = self.source;
        if has_phrase(source.line_before(self.offset), owner) {
            return true;
        }
        let mut inner_indent = source.indent(self.line).unwrap_or_default();
        if inner_indent == 0 && self.rank == Rank::Defined {
            // A key of a TOML or INI file belongs to the section above it.
            let mut above = (0..self.line)
                .rev()
                .take(MAX_SECTION_LINES)
                .map(|line| source.line(line));
            let section = above.find(|code| code.starts_with('[') && code.ends_with(']'));
            return section.is_some_and(|section| has_phrase(section, owner));
        }
        for line in (0..self.line).rev() {
            if inner_indent == 0 {
                break;
            }
            let code = source.line(line);
            if let Some(indent) = source.indent(line).filter(|&indent| indent < inner_indent)
                && code.contains(is_token_char)
                && !code.ends_with("public:")
            {
                // A function's parameter does not own what the function holds.
                if has_phrase(code.split('(').next().unwrap_or(code), owner) {
                    return true;
                }
                inner_indent = indent;
            }
        }
        false
    }

    /// Returns the parameters without which the function can't be called, as they are written.
    pub(crate) fn required_parameters(self) -> Vec<&'a str> {
        let end = self.source.span(&self.lines()).end;
        let Some((_, list)) = self.source.code[self.offset..end].split_once('(') else {
            return Vec::new();
        };
        let mut parameters = items_of(list);
        parameters.retain(|parameter| {
            let is_optional = parameter.contains(['=', '?']) || parameter.contains("...");
            !is_optional
                && parameter.starts_with(|first| first != '*')
                && !parameter.ends_with("self")
        });
        parameters
    }

    /// Returns whether the site starts a block that adds methods to the type of this name, as in
    /// Rust, Go or Swift.
    pub(crate) fn extends_type(self) -> bool {
        let before = self.source.line_before(self.offset);
        let is_block = ["impl ", "impl<", "extension "]
            .iter()
            .any(|start| before.starts_with(start));
        let is_receiver = before.starts_with("func (") && !before.contains(')');
        is_receiver
            || (is_block
                && !self.source.code
                    [self.offset..self.source.span(&(self.line..self.line + 1)).end]
                    .contains(" for "))
    }

    /// Returns whether the lines that lead up to the definition, or its first statement, mark it
    /// as deprecated.
    pub(crate) fn is_deprecated(self) -> bool {
        let source = self.source;
        let is_preamble = |&line: &usize| {
            let written = source.text[source.span(&(line..line + 1))].trim();
            let is_comment = !written.is_empty() && source.line(line).is_empty();
            is_comment || written.starts_with(['@', '#', '['])
        };
        let above = (0..self.line).rev().take(MAX_PREAMBLE_LINES);
        let start = above.take_while(is_preamble).last().unwrap_or(self.line);
        let marks = |text: &str| DEPRECATION_WORDS.iter().any(|word| text.contains(word));
        if marks(&source.text[source.span(&(start..self.line + 1))]) {
            return true;
        }

        let mut inner = self.lines().skip(1);
        let first = inner.find(|&line| source.indent(line).is_some());
        first.is_some_and(|line| {
            let statement = Self { line, ..self }.body();
            // A condition deprecates only some uses, and an attribute only a member.
            let is_partial = ["if", "#", "@"]
                .iter()
                .any(|start| statement.trim_start().starts_with(start));
            !is_partial && marks(statement)
        })
    }
}

fn is_aside(source: &Source, line: usize) -> bool {
    let code = source.line(line);
    let is_label = code.ends_with(':') && !code.contains(' ');
    let is_conditional = ["#if", "#el", "#endif"]
        .iter()
        .any(|start| code.starts_with(start));
    let is_before_indented = (line + 1..source.line_count())
        .find_map(|next| source.indent(next))
        .is_some_and(|indent| indent > 0);
    is_conditional || (is_label && is_before_indented && source.code.contains("goto "))
}

/// Says what the line does with the name that stands at `name`.
fn rank(source: &Source, line: usize, name: Range<usize>) -> Rank {
    let span = source.span(&(line..line + 1));
    if span.len() > MAX_LINE_BYTES || name.end > span.end {
        return Rank::Used;
    }
    let before = source.code[span.start..name.start].trim_start();
    let after = source.code[name.end..span.end].trim();
    let is_outermost = source.indent(line) == Some(0);
    let is_quoted = before.matches(['"', '\'']).count() % 2 == 1;
    let owner_start = before.trim_end_matches(|last| is_token_char(last) || ".:$@".contains(last));
    let lead = without_receiver(owner_start).trim_end_matches([' ', '\t', '*', '&', '!']);
    let last_word = tokens(lead).last().filter(|word| lead.ends_with(word));
    let last_word = last_word.unwrap_or_default();
    let is_owner = after.starts_with('.') || after.starts_with("::");

    if is_quoted {
        let is_key = before.len() == 1 && after.get(1..).is_some_and(is_assignment);
        return if is_key { Rank::Assigned } else { Rank::Used };
    }
    if is_owner || is_import(before, after) {
        return Rank::Used;
    }
    // In C, `struct` also stands before the name wherever the type is used.
    let is_struct =
        last_word == "struct" && !after.starts_with(|next| next == '*' || is_token_char(next));
    if contains_word(DECLARING_WORDS, last_word) || is_struct {
        return Rank::Defined;
    }
    let is_declaration = is_only_types(lead) && !tokens(lead).any(is_statement_word);
    if is_declaration && is_signature(source, line, lead, after) {
        return Rank::Defined;
    }
    let is_field = !lead.is_empty() && after == ";";
    if !is_declaration
        || !(is_assignment(after) || contains_word(BINDING_WORDS, last_word) || is_field)
    {
        return Rank::Used;
    }
    let value = after
        .trim_start_matches(['=', ':', ' '])
        .trim_start_matches("async ");
    let is_function =
        value.starts_with("function") || (value.starts_with('(') && value.contains("=>"));
    if is_outermost || is_function {
        Rank::Defined
    } else {
        Rank::Assigned
    }
}

fn is_statement_word(word: &str) -> bool {
    contains_word(STATEMENT_WORDS, word)
}

fn is_import(before: &str, after: &str) -> bool {
    let first_word = tokens(before).next().unwrap_or_default();
    matches!(first_word, "from" | "import" | "use" | "using") || after.starts_with("= require(")
}

/// Drops the receiver of a Go method, as in `func (kiln *Kiln) `.
fn without_receiver(lead: &str) -> &str {
    let is_method = lead.starts_with("func (")
        && lead.trim_end().ends_with(')')
        && lead.matches(')').count() == 1;
    if is_method { "func" } else { lead }
}

/// Returns whether `lead` could be the modifiers and the type before a name that is being declared.
fn is_only_types(lead: &str) -> bool {
    let lead = lead.strip_prefix("pub(crate)").unwrap_or(lead);
    let is_allowed = |character| is_token_char(character) || " \t*&<>[]?.:,@".contains(character);
    let is_list = lead.contains(',') && !lead.contains('<');
    lead.chars().all(is_allowed) && !is_list && !lead.ends_with([':', '.'])
}

/// Returns whether `after` gives the name before it a value or a type.
fn is_assignment(after: &str) -> bool {
    let after = after.trim_start_matches([' ', '?', '[', ']']);
    let is_comparison = after.starts_with("==") || after.starts_with("=>");
    after.starts_with(['=', ':']) && !is_comparison && !after.starts_with("::")
}

/// Returns whether the line starts a function in a language that has no keyword for that.
fn is_signature(source: &Source, line: usize, lead: &str, after: &str) -> bool {
    if !after.starts_with(['(', '<']) || after.ends_with(';') {
        return false;
    }
    let mut following = line + 1..source.line_count();
    let next = following.find(|&next| source.indent(next).is_some());
    let opens_block =
        after.ends_with('{') || next.is_some_and(|next| source.line(next).starts_with('{'));
    // A call that ends in a closure leaves its own bracket open.
    let is_closed = after.matches('(').count() == after.matches(')').count();
    let has_type = !lead.is_empty();
    (opens_block && is_closed) || (has_type && (after.ends_with([',', '(', '}'])))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rank_of_fire(path: &str, text: &str) -> Option<Rank> {
        let source = Source::new(path, text.to_owned());
        sites(&source, "fire").map(|site| site.rank).max()
    }

    #[test]
    fn a_function_is_found_in_many_languages() {
        let definitions = [
            ("a.py", "async def fire(cone):\n    pass"),
            ("a.rs", "    pub(crate) fn fire<T>(cone: T) {\n}"),
            ("a.go", "func (kiln *Kiln) fire(cone int) error {\n}"),
            ("a.js", "kiln.fire = function (cone) {\n}"),
            ("a.ts", "  async fire(cone: number): Promise<void> {\n  }"),
            ("a.java", "  public List<Pot> fire(int cone) {\n  }"),
            ("a.c", "static int *fire (int cone)\n{\n}"),
            ("a.cpp", "void Kiln::fire(int cone) const {\n}"),
            ("a.rb", "  def self.fire(cone)\n  end"),
            ("a.lua", "function Kiln.fire(cone)\nend"),
            ("a.sh", "fire() {\n}"),
        ];
        for (path, text) in definitions {
            assert_eq!(rank_of_fire(path, text), Some(Rank::Defined), "{text}");
        }
    }

    #[test]
    fn a_call_defines_nothing() {
        let uses = [
            "  fire(cone);",
            "  return fire(cone,\n    2)",
            "  if (fire(cone)) {\n  }",
            "  kiln.fire(function () {\n  })",
            "  log('def fire')",
            "import type fire from 'kiln'",
            "  if fire == 2 {",
        ];
        for text in uses {
            assert_eq!(rank_of_fire("a.js", text), Some(Rank::Used), "{text}");
        }
    }

    #[test]
    fn a_key_or_a_field_is_assigned() {
        for text in ["  \"fire\": 6,", "  fire: u8,", "  self.fire = 6"] {
            assert_eq!(rank_of_fire("a.x", text), Some(Rank::Assigned), "{text}");
        }
    }

    #[test]
    fn a_body_ends_where_its_indentation_does() {
        let body = "def fire(\n    cone,\n):\n    heat()\n\n    cool()\n";
        let source = Source::new("a.py", format!("{body}\ndef glaze():\n    pass\n"));
        assert_eq!(sites(&source, "fire").next().unwrap().body(), body);
    }
}
