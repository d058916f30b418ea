//! The checks of a job's Spark sizes.

use super::Invalid;
use crate::api::JobSpec;

/// Spark refuses to start with less.
const LEAST_MIB: i128 = 450;
/// Linux takes no argument over 128 KiB, and `nsIgnoreList` is one.
const LONGEST_LIST: usize = 100_000;

/// What Theia refuses too, on any engine.
pub(super) fn check_sizes(spec: &JobSpec) -> Result<(), Invalid> {
    let executors = spec.executor_instances.unwrap_or(0);
    if !(0..=i32::MAX.into()).contains(&executors) {
        let problem = format!("must be from 0 to {}, not {executors}", i32::MAX);
        return Err(Invalid::new("executorInstances", problem));
    }
    for (field, text) in [
        ("driverCoreRequest", &spec.driver_core_request),
        ("driverMemory", &spec.driver_memory),
        ("executorCoreRequest", &spec.executor_core_request),
        ("executorMemory", &spec.executor_memory),
    ] {
        if !text.is_empty() && !is_quantity(text) {
            let problem = format!("must be a quantity such as 200m or 512M, not {text:?}");
            return Err(Invalid::new(field, problem));
        }
    }
    Ok(())
}

/// Refuses a job that would crash on Spark, though the embedded engine can run it.
pub fn check_spark_memory(spec: &JobSpec) -> Result<(), Invalid> {
    for (field, text) in [
        ("driverMemory", &spec.driver_memory),
        ("executorMemory", &spec.executor_memory),
    ] {
        if !text.is_empty() && mebibytes(text).is_none_or(|size| size < LEAST_MIB) {
            let problem =
                format!("must be at least {LEAST_MIB}M, with its unit as in 512M, not {text:?}");
            return Err(Invalid::new(field, problem));
        }
    }
    if serde_json::json!(spec.ns_ignore_list).to_string().len() > LONGEST_LIST {
        let problem = format!("may have at most {LONGEST_LIST} bytes on Spark");
        return Err(Invalid::new("nsIgnoreList", problem));
    }
    Ok(())
}

/// A size as Spark reads it: `m` is not a thousandth, and every unit is a power of 1,024.
fn mebibytes(text: &str) -> Option<i128> {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let binary = match unit {
        "k" | "K" | "m" | "M" | "G" | "T" => format!("{}i", text.to_uppercase()),
        _ => text.to_owned(),
    };
    Some(common::quantity::ceiling(&binary)? >> 20)
}

/// Whether `text` is a Kubernetes quantity that is not negative.
fn is_quantity(text: &str) -> bool {
    // Theia also takes `K`.
    let kilos = text.strip_suffix('K').map(|number| format!("{number}k"));
    common::quantity::nanos(kilos.as_deref().unwrap_or(text)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_that_spark_cannot_start_with_is_refused() {
        let check = |size: &str| {
            check_spark_memory(&JobSpec {
                driver_memory: size.to_owned(),
                ..JobSpec::default()
            })
        };
        for size in ["", "450M", "512m", "512Mi", "1G", "1.5Gi", "1e9", "600000K"] {
            assert_eq!(check(size), Ok(()), "{size}");
        }
        for size in ["512", "0", "449M", "512k", "0.5", "2000000", "0.5m"] {
            assert_eq!(check(size).unwrap_err().field, "driverMemory", "{size}");
        }
    }
}
