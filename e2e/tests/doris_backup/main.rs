//! doris-operator's backups, passwords and monitoring, with a real API server, S3 server and
//! Prometheus. Doris is the stand-in, except in `real`.

mod backups;
mod bed;
mod monitoring;
mod passwords;
mod real;
mod recordings;
mod restores;
mod schedules;
mod tenants;
mod turns;
mod untidy;
