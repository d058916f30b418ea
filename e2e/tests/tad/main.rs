//! tad-controller against a real API server, ClickHouse's engine and Spark.

mod alerts;
mod buckets;
mod cases;
mod chaos;
mod clickhouse;
mod explanations;
mod jobs;
mod memory;
mod paging;
mod schedules;
mod series;
mod spark;
mod takeover;
mod versions;
