//! PEM bundles. Text between blocks, such as OpenSSL's description of a certificate, is dropped.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use x509_cert::certificate::{CertificateInner, Raw};
use x509_cert::der::Decode;

use super::Error;
use super::job::{Job, Remark};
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

const CERTIFICATE: &str = "CERTIFICATE";

pub(super) fn merge(job: &mut Job, inputs: &[&[u8]]) -> Result<String, Error> {
    merge_blocks(inputs, |input, block, content| {
        if block.is_private_key() {
            job.remark(input, Remark::PrivateKey);
        } else if block.label == CERTIFICATE && last_valid_second(content).is_none() {
            job.remark(input, Remark::DamagedCertificate);
        }
        Ok(true)
    })
}

pub(super) fn merge_certificates(job: &mut Job, inputs: &[&[u8]]) -> Result<String, Error> {
    merge_blocks(inputs, |input, block, content| {
        let malformed = |why| Error::malformed(block.line, why);
        if block.is_private_key() {
            return Err(malformed(
                "expected a certificate, but this is a private key",
            ));
        }
        if block.label != CERTIFICATE || !block.headers.is_empty() {
            return Err(malformed("expected a CERTIFICATE block"));
        }
        let last = last_valid_second(content)
            .ok_or(malformed("the block is not a valid X.509 certificate"))?;
        match job.options.drop_expired_at {
            Some(now) if now > last => {
                job.remark(input, Remark::ExpiredCertificateDropped);
                return Ok(false);
            }
            Some(_) => {
                let at = job.findings.changes_at.get_or_insert(last + 1);
                *at = (last + 1).min(*at);
            }
            None => {}
        }
        Ok(true)
    })
}

/// The certificate's `notAfter` as a Unix time, or `None` if `der` is not exactly one certificate.
fn last_valid_second(der: &[u8]) -> Option<i64> {
    // `Raw` allows the overlong serial numbers that some CAs have issued.
    let certificate = CertificateInner::<Raw>::from_der(der).ok()?;
    let last = certificate.tbs_certificate().validity().not_after;
    last.to_unix_duration().as_secs().try_into().ok()
}

/// Writes each block that `keep` accepts, once.
fn merge_blocks(
    inputs: &[&[u8]],
    mut keep: impl FnMut(usize, &Block, &[u8]) -> Result<bool, Error>,
) -> Result<String, Error> {
    let mut out = Output::default();
    let mut seen = HashSet::new();
    text::for_each(inputs, |input, text| {
        for block in blocks(text)? {
            let content = block.content()?;
            // Compared by content, so that another line width makes no second copy.
            if keep(input, &block, &content)? && seen.insert((block.label.to_owned(), content)) {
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
    fn is_private_key(&self) -> bool {
        self.label.contains("PRIVATE KEY")
    }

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
/// together, because a file had no last newline, are split.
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
