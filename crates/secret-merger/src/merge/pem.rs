//! PEM bundles. Text between blocks, such as OpenSSL's description of a certificate, is dropped.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::Error;
use super::text::{self, Output};

/// As forgiving as the programs that read certificates.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

const DASHES: &str = "-----";
const UNFINISHED: &str = "a PEM block has no END line";

pub(super) fn merge(inputs: &[&[u8]]) -> Result<String, Error> {
    let mut out = Output::default();
    let mut seen = HashSet::new();
    text::for_each(inputs, |text| {
        for block in blocks(text)? {
            // Compared by content, so that another line width makes no second copy.
            if seen.insert((block.label.to_owned(), block.content()?)) {
                block.write(&mut out)?;
            }
        }
        Ok(())
    })?;
    Ok(out.finish())
}

struct Block<'a> {
    line: usize,
    label: &'a str,
    /// Such as the `Proc-Type` of an encrypted key.
    headers: Vec<&'a str>,
    body: Vec<&'a str>,
}

impl Block<'_> {
    fn content(&self) -> Result<Vec<u8>, Error> {
        let encoded: String = self
            .body
            .iter()
            .flat_map(|line| line.split_whitespace())
            .collect();
        match BASE64.decode(encoded) {
            Ok(content) if !content.is_empty() => Ok(content),
            _ => Err(Error::malformed(
                self.line,
                "a PEM block does not hold base64",
            )),
        }
    }

    fn write(&self, out: &mut Output) -> Result<(), Error> {
        out.push_all(&[DASHES, "BEGIN ", self.label, DASHES, "\n"])?;
        let gap = (!self.headers.is_empty()).then_some(&"");
        for line in self.headers.iter().chain(gap).chain(&self.body) {
            out.push_all(&[line, "\n"])?;
        }
        out.push_all(&[DASHES, "END ", self.label, DASHES, "\n"])
    }
}

fn blocks(text: &str) -> Result<Vec<Block<'_>>, Error> {
    let mut blocks = Vec::new();
    let mut open: Option<Block> = None;
    let mut first_prose = None;
    for (number, line) in lines(text) {
        let malformed = |why| Err(Error::malformed(number, why));
        if let Some(label) = boundary(line, "BEGIN ") {
            if let Some(block) = open {
                return Err(Error::malformed(block.line, UNFINISHED));
            }
            open = Some(Block {
                line: number,
                label,
                headers: Vec::new(),
                body: Vec::new(),
            });
        } else if let Some(label) = boundary(line, "END ") {
            match open.take() {
                Some(block) if block.label == label => blocks.push(block),
                _ => return malformed("a PEM END line matches no BEGIN line"),
            }
        } else if line.starts_with("-----BEGIN") || line.starts_with("-----END") {
            return malformed("a PEM BEGIN or END line must stand alone and end in five dashes");
        } else if let Some(block) = &mut open {
            if block.body.is_empty() && line.contains(':') {
                block.headers.push(line);
            } else {
                block.body.push(line);
            }
        } else if !line.starts_with('#') {
            first_prose.get_or_insert(number);
        }
    }
    match (open, first_prose) {
        (Some(block), _) => Err(Error::malformed(block.line, UNFINISHED)),
        // Most likely a certificate in another encoding. Skipping it would quietly drop a CA.
        (None, Some(line)) if blocks.is_empty() => {
            Err(Error::malformed(line, "no PEM block found"))
        }
        _ => Ok(blocks),
    }
}

/// The numbered lines that are not blank. An END line and a BEGIN line that `cat` has glued
/// together, for want of a last newline, come apart.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).flat_map(|(number, line)| {
        let glue = line
            .find("-----BEGIN ")
            .filter(|_| line.starts_with("-----END "));
        let (first, second) = line.split_at(glue.unwrap_or(0));
        [first, second]
            .into_iter()
            .map(|part| part.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'))
            .filter(|part| !part.is_empty())
            .map(move |part| (number, part))
    })
}

fn boundary<'a>(line: &'a str, word: &str) -> Option<&'a str> {
    let label = line
        .strip_prefix(DASHES)?
        .strip_prefix(word)?
        .strip_suffix(DASHES)?;
    (!label.contains("--") && !label.ends_with('-')).then_some(label)
}
