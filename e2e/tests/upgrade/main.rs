//! The two promises: what was written against a release keeps working, and an upgrade changes
//! nothing that users have stored or run.

mod from_commit;
mod names;
