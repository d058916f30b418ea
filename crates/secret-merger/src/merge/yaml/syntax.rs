//! Our words for the parser's errors. Some of its own quote the input.

use granit_parser::{ErrorKind, ScanError};

use crate::merge::{Error, Problem};

pub(super) fn describe(error: &ScanError, text: &str) -> Error {
    let problem = match error.kind() {
        ErrorKind::RecursionLimitExceeded => Problem::TooDeep,
        kind => Problem::Malformed(words(kind)),
    };
    Error::at(error.marker().line().min(text.lines().count()), problem)
}

fn words(kind: &ErrorKind) -> &'static str {
    use ErrorKind::*;
    match kind {
        UnknownAnchor => "not valid YAML: an alias has no anchor; quote a value that starts with *",
        UnclosedQuotedScalar | DocumentIndicatorInQuotedScalar | InvalidQuotedScalarIndent => {
            "not valid YAML: a quote is never closed"
        }
        UnclosedFlowCollection { .. }
        | UnexpectedEofFlowSequence
        | UnexpectedEofFlowMapping
        | UnexpectedEofImplicitFlowMapping => "not valid YAML: a bracket is never closed",
        MisplacedFlowCollectionEnd | MismatchedFlowCollectionEnd { .. } => {
            "not valid YAML: a closing bracket matches no opening one"
        }
        TabNotAllowed
        | TabInBlockIndentation
        | TabInIndentation
        | TabAtBlockScalarStart
        | TabInPlainScalar => "not valid YAML: a tab is used to indent; expected spaces",
        ExpectedBlockMappingKey => {
            "not valid YAML: expected a key, indented like the keys above it"
        }
        ExpectedBlockSequenceEntry => {
            "not valid YAML: expected '-', indented like the items above it"
        }
        ExpectedFlowMappingSeparator => "not valid YAML: expected ',' or '}'",
        ExpectedFlowSequenceSeparator => "not valid YAML: expected ',' or ']'",
        SimpleKeyExpected | InvalidSimpleKey => "not valid YAML: expected ':' after a key",
        MappingValueNotAllowed | InvalidColonPlacement | MappingKeyNotAllowed => {
            "not valid YAML: expected no key here; check the indentation, or quote a value that has ': '"
        }
        BlockSequenceEntryNotAllowed | BlockEntryInFlowCollection => {
            "not valid YAML: expected '-' only at the start of a line, outside brackets"
        }
        InvalidIndentation | InvalidBlockScalarIndent | InvalidFlowScalarIndent => {
            "not valid YAML: expected this line to be indented further"
        }
        InvalidTrailingSingleQuotedScalar | InvalidTrailingDoubleQuotedScalar => {
            "not valid YAML: expected the value to end at its closing quote"
        }
        UnknownQuotedScalarEscape | InvalidQuotedScalarHexEscape | InvalidUnicodeEscape => {
            "not valid YAML: expected an escape such as \\n after a backslash; single quotes need none"
        }
        InvalidBlockScalarHeader | ZeroBlockScalarIndent => {
            "not valid YAML: expected the end of the line after | or >"
        }
        ExpectedWhitespace
        | CommentNotSeparated
        | InvalidMappingValueWhitespace
        | InvalidBlockEntryWhitespace => "not valid YAML: expected a space",
        ExpectedDocumentStart | InvalidDocumentEnd | MissingDocumentEndBeforeDirective => {
            "not valid YAML: expected the document to end here, or '---' before the next"
        }
        ExpectedNodeContent
        | UnexpectedCharacter { .. }
        | MissingAnchorOrAliasName
        | UndeclaredTagHandle
        | InvalidTagTerminator => {
            "not valid YAML: expected a value; quote one that starts with a symbol"
        }
        _ => "not valid YAML",
    }
}
