//! Keeps `adminUser.password` out of what the API server says.
//!
//! A refusal may quote the whole object, escaped in its own way, and with the password that it had
//! before an edit. So the text is cut where a password could follow.

use std::fmt::Display;

use common::retry::Failure;

/// A password of this length does not turn up inside another word by chance.
const LONG: usize = 8;

/// A failed request, with nothing in it that could be `password` or an earlier one.
pub fn redact(doing: impl Display, error: &kube::Error, password: &str) -> Failure {
    let failure = Failure::api(doing, error);
    let (doing, reason) = failure
        .message
        .split_once(": ")
        .unwrap_or(("", &failure.message));
    Failure {
        message: format!("{doing}: {}", without(reason, password)),
        ..failure
    }
}

fn without(reason: &str, password: &str) -> String {
    let mut message = reason.to_owned();
    // The variable, the field as JSON at any depth of escaping, and the field as Go prints it.
    let names = [
        "PASSWD",
        "\"password\"",
        "\"password\\",
        " password:",
        "Password:",
    ];
    if let Some(at) = names.iter().filter_map(|name| message.find(name)).min() {
        message.replace_range(at.., "… (cut, as a password may follow)");
    }
    // Blanking only the password would give it away, by the gaps in a text that people know.
    let is_quoted = message.match_indices(password).any(|(at, _)| {
        let (before, after) = (&message[..at], &message[at + password.len()..]);
        password.len() >= LONG
            || !(before.ends_with(char::is_alphanumeric)
                || after.starts_with(char::is_alphanumeric))
    });
    match is_quoted && !password.is_empty() {
        true => "the reason is hidden, as it may quote adminUser.password".to_owned(),
        false => message,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_of_an_old_or_a_current_password_is_left() {
        for message in [
            r#"Invalid value: "{\"name\":\"PASSWD\",\"value\":\"hunter\u003c2\"}""#,
            r#"{"adminUser":{"name":"root","password":"hunter1"}}"#,
            r#"{\\\"password\\\":\\\"hunter1\\\"}"#,
            "map[name:root password:hunter1]",
            "a webhook dislikes hunter<2",
        ] {
            assert!(
                !without(message, "hunter<2").contains("hunter"),
                "{message}"
            );
        }
    }

    #[test]
    fn a_short_password_leaves_no_gaps_that_spell_it() {
        let message = "statefulsets.apps \"db-fe\" is forbidden";
        assert_eq!(without(message, "s"), message);
        assert_eq!(without(message, "db"), without("a webhook dislikes x", "x"));
        assert!(!without(message, "db").contains("forbidden"));
    }

    #[test]
    fn other_refusals_stay_whole() {
        let message = "reading Secret db-passwd: secrets \"db-password\" is forbidden";
        assert_eq!(without(message, ""), message);
    }
}
