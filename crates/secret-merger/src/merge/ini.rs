//! INI files.
//!
//! Readers disagree on quotes, escapes and comments after a value, so lines are copied as written.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use ini_roundtrip::{Item, Parser};

use super::Error;
use super::budget::{Budget, COLLECTION, SCALAR};
use super::text::{self, Output};

const AMBIGUOUS: &str = "a section that one source repeats is also in another source, so it is \
                         not clear which ones to merge";

const UNEVEN: &str = "a line that looks like a key is indented further than the key above it, so \
                      readers disagree on what it is; indent them alike";

/// A temporary token belongs to the access key that it was issued with.
const AWS_KEY: &str = "aws_access_key_id";
const AWS_TOKENS: [&str; 2] = ["aws_session_token", "aws_security_token"];

#[derive(Default)]
struct Section {
    /// Empty for the keys above the first header.
    header: String,
    entries: IndexMap<String, Entry>,
    /// The input and the line of something that is a key to git, and part of a value to Python.
    uneven: Option<(usize, usize)>,
    /// The inputs that have keys here.
    inputs: BTreeSet<usize>,
}

/// All the lines of one key, from the last input that has it. A key may be repeated, as
/// `extension` is in `php.ini`.
struct Entry {
    input: usize,
    lines: String,
}

/// Where a section's name was seen.
struct Seen {
    section: usize,
    first_input: usize,
    last_input: usize,
    is_repeated: bool,
}

#[derive(Default)]
struct File {
    sections: Vec<Section>,
    names: HashMap<String, Seen>,
    budget: Budget,
}

pub(super) fn merge(inputs: &[&[u8]]) -> Result<String, Error> {
    let mut file = File::default();
    file.sections.push(Section::default());
    text::for_each(inputs, |input, text| file.read(input, text))?;
    let mut out = Output::default();
    for section in &file.sections {
        if let Some((input, line)) = section.uneven.filter(|_| section.inputs.len() > 1) {
            return Err(Error::malformed(line, UNEVEN).in_input(input));
        }
        if !section.header.is_empty() {
            let gap = if out.is_empty() { "" } else { "\n" };
            out.push_all(&[gap, &section.header, "\n"])?;
        }
        let key_input = section.entries.get(AWS_KEY).map_or(0, |key| key.input);
        for (name, entry) in &section.entries {
            if entry.input >= key_input || !AWS_TOKENS.contains(&name.as_str()) {
                out.push(&entry.lines)?;
            }
        }
    }
    Ok(out.finish())
}

impl File {
    fn read(&mut self, input: usize, text: &str) -> Result<(), Error> {
        let mut section = 0;
        // The last key's place in its section, and how far it is indented.
        let mut open: Option<(usize, usize)> = None;
        let mut blank_lines = 0;
        for (number, written) in text::lines(text) {
            let malformed = |why| Error::malformed(number, why);
            let line = written.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let indent = written.len() - line.len();
            let item =
                Parser::new(without_header_comment(line)).find(|item| *item != Item::SectionEnd);
            let Section {
                entries,
                uneven,
                inputs,
                ..
            } = &mut self.sections[section];
            let units = match (item, open) {
                (None | Some(Item::Blank { .. }), _) => {
                    blank_lines += 1;
                    continue;
                }
                (Some(Item::Comment { .. }), _) => continue,
                // A line that is indented further than its key continues the value.
                (_, Some((place, key_indent))) if indent > key_indent => {
                    if is_setting(line)
                        && entries[place].lines.lines().next().is_some_and(is_setting)
                    {
                        uneven.get_or_insert((input, number));
                    }
                    entries[place]
                        .lines
                        .extend([&"\n".repeat(blank_lines), written, "\n"]);
                    SCALAR
                }
                (Some(Item::Section { name, .. }), _) => {
                    open = None;
                    section = self.enter(input, name, line).ok_or(malformed(AMBIGUOUS))?;
                    2 * COLLECTION
                }
                (Some(Item::Property { key, val, .. }), _) => {
                    let key = name(key, val.is_some())
                        .ok_or(malformed("expected key = value, or [section]"))?;
                    let new = || Entry {
                        input,
                        lines: String::new(),
                    };
                    inputs.insert(input);
                    let slot = entries.entry(key.to_owned());
                    open = Some((slot.index(), indent));
                    let entry = slot.or_insert_with(new);
                    if entry.input != input {
                        *entry = new();
                    }
                    entry.lines.extend([line, "\n"]);
                    COLLECTION
                }
                _ => return Err(malformed("expected ] at the end of a section's name")),
            };
            blank_lines = 0;
            self.budget
                .spend(units)
                .map_err(|problem| Error::at(number, problem))?;
        }
        Ok(())
    }

    /// The section that a header opens. A section that one input repeats, such as WireGuard's
    /// `[Peer]`, stays repeated. `None` if another input has it too.
    fn enter(&mut self, input: usize, name: &str, header: &str) -> Option<usize> {
        let section = self.sections.len();
        match self.names.get_mut(name) {
            None => {
                let seen = Seen {
                    section,
                    first_input: input,
                    last_input: input,
                    is_repeated: false,
                };
                self.names.insert(name.to_owned(), seen);
            }
            Some(seen) if seen.first_input == input => seen.is_repeated = true,
            Some(seen) if seen.is_repeated || seen.last_input == input => return None,
            Some(seen) => {
                seen.last_input = input;
                return Some(seen.section);
            }
        }
        self.sections.push(Section {
            header: without_header_comment(header).to_owned(),
            ..Section::default()
        });
        Some(section)
    }
}

/// Whether `line` is a plain word, `=` and a value.
fn is_setting(line: &str) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    line.split_once('=').is_some_and(|(key, value)| {
        key.trim_end().chars().all(in_word) && !value.trim().is_empty() && !value.starts_with('=')
    })
}

/// `[db] ; note` becomes `[db]`. Other lines stay as they are.
fn without_header_comment(line: &str) -> &str {
    if !line.starts_with('[') {
        return line;
    }
    let mut ends = line
        .match_indices(']')
        .map(|(offset, _)| line.split_at(offset + 1));
    let header =
        ends.find(|(_, rest)| matches!(rest.trim_start().chars().next(), None | Some(';' | '#')));
    header.map_or(line, |(header, _)| header)
}

/// The key of `key = value`, `key: value`, a bare `key`, or a directive such as `!include FILE`.
fn name(before_equals: &str, has_equals: bool) -> Option<&str> {
    let (key, has_value) = match before_equals.split_once(':') {
        // `//host/:token=x` and `a:b = c` have the colon inside the key.
        Some((key, rest)) if !has_equals || rest.starts_with([' ', '\t']) => (key.trim_end(), true),
        _ => (before_equals, has_equals),
    };
    let is_prose = !has_value && key.contains(' ') && !key.starts_with('!');
    (!key.is_empty() && !is_prose).then_some(key)
}
