//! Fixtures for Doris's backups and passwords: a real S3 server, and the stand-in FE's part in both.

mod catalog;
mod replies;
mod s3;
mod users;

pub use self::catalog::{Catalog, Databases};
pub use self::s3::{Keys, S3, Store};
pub use self::users::serve_users;

/// The words of `statement` outside quotes, and the texts inside them.
fn split(statement: &str) -> (String, Vec<&str>) {
    let parts: Vec<_> = statement.split(['"', '\'', '`']).collect();
    let words = parts
        .iter()
        .step_by(2)
        .flat_map(|part| part.split(|c: char| !c.is_ascii_alphabetic() && c != '_'));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    (
        words.join(" ").to_uppercase(),
        parts.into_iter().skip(1).step_by(2).collect(),
    )
}
