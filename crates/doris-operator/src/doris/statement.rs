//! A statement to send. FE cannot bind parameters, so values are quoted here.

use std::fmt;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(10);

/// One statement. Errors and `Debug` show only its name.
#[derive(Clone)]
pub struct Statement {
    pub(crate) sql: String,
    pub(super) name: String,
    pub(super) timeout: Duration,
    secrets: Vec<String>,
}

impl Statement {
    /// A statement that holds no secret. Its text is its name.
    pub fn new(sql: impl Into<String>) -> Self {
        let sql = sql.into();
        Self::with_secrets(common::truncate(&sql, 256), sql, &[])
    }

    /// A statement whose text holds `secrets`. Errors call it `name`, such as `CREATE USER`.
    pub fn with_secrets(name: impl Into<String>, sql: String, secrets: &[&str]) -> Self {
        let secrets = secrets.iter().filter(|secret| !secret.is_empty());
        Self {
            sql,
            name: name.into(),
            timeout: TIMEOUT,
            secrets: secrets.map(|&secret| secret.to_owned()).collect(),
        }
    }

    /// How long FE may take. The default is 10 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The part of FE's error `message` that may be shown.
    ///
    /// A message that repeats a secret is left out whole, because a gap in known words would show
    /// what a short secret is. So is a syntax error, which may repeat any part of the statement.
    pub(super) fn cause(&self, message: &str) -> String {
        let cause = message.rsplit("detailMessage = ").next().unwrap_or(message);
        let repeats = |secret: &String| cause.contains(secret) || cause.contains(&escape(secret));
        let is_syntax_error = cause.contains("(line ") || cause.contains("Syntax error");
        if self.secrets.iter().any(repeats) || (is_syntax_error && !self.secrets.is_empty()) {
            return "FE's message may hold a secret, so it is only in fe.log".to_owned();
        }
        common::truncate(cause.trim(), 1024)
    }
}

impl fmt::Debug for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// `text` as a string in double quotes.
pub fn literal(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

/// `name` in backticks, for a database, a table or a repository.
pub fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

fn escape(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', "\\\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_cannot_end_its_quotes() {
        assert_eq!(literal(r#"a"b\"#), r#""a\"b\\""#);
        assert_eq!(identifier("a`b"), "`a``b`");
    }

    #[test]
    fn no_part_of_a_secret_is_shown() {
        let statement = Statement::with_secrets("CREATE USER", "… hun\"ter".into(), &["hun\"ter"]);
        assert_eq!(format!("{statement:?}"), "CREATE USER");
        for message in [
            "bad key hun\"ter",
            r#"bad key "hun\"ter""#,
            "mismatched input 'hun'(line 1, pos 5)",
        ] {
            assert!(!statement.cause(message).contains("hun"), "{message}");
        }
        assert_eq!(
            statement.cause("errCode = 2, detailMessage = User exists"),
            "User exists"
        );
    }
}
