//! PEM bundles. Text between blocks, such as OpenSSL's description of a certificate, is dropped.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use indexmap::IndexSet;
use x509_cert::certificate::{CertificateInner, Raw};
use x509_cert::der::Decode;

use super::Error;
use super::job::{Job, Remark};
use super::text::{self, Output};

/// A decoder that is as forgiving as the programs that read certificates.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

const DASHES: &str = "-----";
const UNFINISHED: &str = "a PEM block has no END line";

const CERTIFICATE: &str = "CERTIFICATE";

const DAMAGED: &str = "the block is not a valid X.509 certificate";

/// One certificate of a bundle.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Certificate {
    pub der: Vec<u8>,
    /// The certificate's `notAfter`, as a Unix time.
    pub last_second: i64,
}

impl Certificate {
    pub(crate) fn pem(&self) -> String {
        let mut pem = format!("{DASHES}BEGIN {CERTIFICATE}{DASHES}\n");
        for line in self.der.chunks(48) {
            BASE64.encode_string(line, &mut pem);
            pem.push('\n');
        }
        pem + &format!("{DASHES}END {CERTIFICATE}{DASHES}\n")
    }
}

/// The certificates among the blocks of `value`. There are none if it is not PEM.
pub(crate) fn certificates(value: &[u8]) -> Vec<Certificate> {
    let text = text::decode(value).unwrap_or_default();
    let blocks = blocks(&text).unwrap_or_default();
    blocks
        .iter()
        .filter_map(|block| block.certificate().ok())
        .collect()
}

pub(super) fn merge(job: &mut Job, inputs: &[&[u8]]) -> Result<String, Error> {
    let (mut out, mut seen) = (Output::default(), HashSet::new());
    text::for_each(inputs, |input, text| {
        for block in blocks(text)? {
            let content = block.content()?;
            if block.is_private_key() {
                job.remark(input, Remark::PrivateKey);
            } else if block.label == CERTIFICATE && last_valid_second(&content).is_none() {
                return Err(Error::malformed(block.line, DAMAGED));
            }
            // Compared by content, so that another line width makes no second copy.
            if seen.insert((block.label.to_owned(), content)) {
                block.write(&mut out)?;
            }
        }
        Ok(())
    })?;
    Ok(out.finish())
}

/// The result does not depend on the order or the layout of the inputs.
pub(super) fn merge_certificates(job: &mut Job, inputs: &[&[u8]]) -> Result<String, Error> {
    let mut bundle = IndexSet::new();
    text::for_each(inputs, |input, text| {
        for block in blocks(text)? {
            let certificate = block.certificate()?;
            let gone = certificate.last_second + 1;
            match job.options.drop_expired_at {
                Some(now) if now >= gone => {
                    job.remark(input, Remark::ExpiredCertificateDropped);
                    continue;
                }
                Some(_) => {
                    job.findings.changes_at =
                        Some(gone.min(job.findings.changes_at.unwrap_or(gone)))
                }
                None => {}
            }
            bundle.insert(certificate);
        }
        Ok(())
    })?;
    if !job.options.is_chain {
        bundle.sort();
    }
    let mut out = Output::default();
    bundle.iter().try_for_each(|it| out.push(&it.pem()))?;
    Ok(out.finish())
}

/// The certificate's `notAfter` as a Unix time, or `None` if `der` is not exactly one certificate.
fn last_valid_second(der: &[u8]) -> Option<i64> {
    // `Raw` allows the overlong serial numbers that some CAs have issued.
    let certificate = CertificateInner::<Raw>::from_der(der).ok()?;
    let last = certificate.tbs_certificate().validity().not_after;
    last.to_unix_duration().as_secs().try_into().ok()
}

struct Block<'a> {
    line: usize,
    label: &'a str,
    /// The block's headers, such as the `Proc-Type` of an encrypted key.
    headers: Vec<&'a str>,
    body: Vec<&'a str>,
}

impl Block<'_> {
    fn is_private_key(&self) -> bool {
        self.label.contains("PRIVATE KEY")
    }

    fn certificate(&self) -> Result<Certificate, Error> {
        let (der, malformed) = (self.content()?, |why| Error::malformed(self.line, why));
        if self.is_private_key() {
            return Err(malformed(
                "expected a certificate, but this is a private key",
            ));
        }
        if self.label != CERTIFICATE || !self.headers.is_empty() {
            return Err(malformed("expected a CERTIFICATE block"));
        }
        let last_second = last_valid_second(&der).ok_or(malformed(DAMAGED))?;
        Ok(Certificate { der, last_second })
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
