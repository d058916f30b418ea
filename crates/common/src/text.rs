//! Text that people read and write.

use std::error::Error;

/// Cuts `text` to at most `max_bytes`, between characters, and marks the cut with an ellipsis.
pub fn truncate(text: &str, max_bytes: usize) -> String {
    const MARK: &str = "…";
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    match max_bytes.checked_sub(MARK.len()) {
        Some(room) => format!("{}{MARK}", &text[..text.floor_char_boundary(room)]),
        None => String::new(),
    }
}

/// `text` for one line of a terminal, a log or an event. A control character is written as its
/// escape, so a newline becomes `\n` and ESC becomes `\u{1b}`.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control()
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// An error and its causes on one line.
///
/// A reply that could not be decoded is only named: the decoder's message quotes the reply, which
/// may be a Secret.
pub fn describe(error: &(dyn Error + 'static)) -> String {
    let mut parts: Vec<String> = Vec::new();
    for cause in std::iter::successors(Some(error), |&cause| cause.source()) {
        match cause.downcast_ref::<kube::Error>() {
            Some(kube::Error::Api(status)) => {
                parts.push(format!("{} (HTTP {})", status.message.trim(), status.code));
                break;
            }
            Some(kube::Error::SerdeError(_) | kube::Error::FromUtf8(_)) => {
                parts.push("the API server's reply could not be decoded".to_owned());
                break;
            }
            Some(kube::Error::Service(_) | kube::Error::HyperError(_)) => {
                parts.push("no reply from the API server".to_owned());
            }
            _ => {
                let text = cause.to_string();
                if !parts.last().is_some_and(|last| last.contains(&text)) {
                    parts.push(text);
                }
            }
        }
    }
    parts.join(": ").replace('\n', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn truncation_never_splits_a_character_or_passes_the_limit() {
        assert_eq!(truncate("abc", 3), "abc");
        assert_eq!(truncate("ééééé", 8), "éé…");
        assert_eq!(truncate("abcd", 2), "");
    }

    #[test]
    fn control_characters_are_escaped_and_letters_are_not() {
        assert_eq!(printable("é\x1b[2J\na\u{202e}"), r"é\u{1b}[2J\na\u{202e}");
    }

    #[test]
    fn an_undecodable_reply_is_not_quoted() {
        let cause = serde_json::from_str::<u8>("\"hunter2\"").unwrap_err();
        assert!(cause.to_string().contains("hunter2"));
        let error = anyhow::Error::new(kube::Error::SerdeError(cause)).context("reading a/b");
        assert_eq!(
            describe(error.as_ref()),
            "reading a/b: the API server's reply could not be decoded"
        );
    }
}
