//! Fixtures for Doris's backups: a real S3 server, and the stand-in FE's part in them.

mod catalog;
mod s3;

pub use self::catalog::{Catalog, Databases};
pub use self::s3::{Keys, S3, Store};
