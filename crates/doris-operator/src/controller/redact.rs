//! Keeps `adminUser.password` out of what the API server says.
//!
//! A refusal may quote the whole object, escaped in its own way, and with the password that it had
//! before an edit. So the text is cut where a password could follow.

/// `message` without the current `password`, and without anything after the name of one.
pub fn redact(message: &str, password: &str) -> String {
    let mut message = match password {
        "" => message.to_owned(),
        _ => message.replace(password, "[hidden]"),
    };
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
    message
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
            assert!(!redact(message, "hunter<2").contains("hunter"), "{message}");
        }
    }

    #[test]
    fn other_refusals_stay_whole() {
        let message = "reading Secret db-passwd: secrets \"db-password\" is forbidden";
        assert_eq!(redact(message, ""), message);
    }
}
