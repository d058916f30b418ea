//! tad-controller against a real API server, ClickHouse and Spark.

mod alerts;
mod buckets;
mod cases;
mod chaos;
mod clickhouse;
mod explanations;
mod jobs;
mod paging;
mod schedules;
mod series;
mod series_table;
mod setup;
mod signals;
mod spark;
mod takeover;
mod tenants;
mod versions;
