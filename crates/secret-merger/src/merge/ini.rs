//! INI files.
//!
//! Readers disagree on quotes, escapes and comments after a value, so lines are copied as written.

use std::collections::HashMap;

use indexmap::IndexMap;
use ini_roundtrip::{Item, Parser};

use super::Error;
use super::budget::{Budget, COLLECTION, SCALAR};
use super::text::{self, Output};

const AMBIGUOUS: &str = "a section that one source repeats is also in another source, so it is \
                         not clear which ones to merge";

#[derive(Default)]
struct Section {
    /// Empty for the keys above the first header.
    header: String,
    entries: IndexMap<String, Entry>,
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
        if !section.header.is_empty() {
            let gap = if out.is_empty() { "" } else { "\n" };
            out.push_all(&[gap, &section.header, "\n"])?;
        }
        for entry in section.entries.values() {
            out.push(&entry.lines)?;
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
            let entries = &mut self.sections[section].entries;
            let units = match (item, open) {
                (None | Some(Item::Blank { .. }), _) => {
                    blank_lines += 1;
                    continue;
                }
                (Some(Item::Comment { .. }), _) => continue,
                // A line that is indented further than its key continues the value.
                (_, Some((place, key_indent))) if indent > key_indent => {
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
            entries: IndexMap::new(),
        });
        Some(section)
    }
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
