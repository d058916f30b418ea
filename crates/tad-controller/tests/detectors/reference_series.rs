//! Our results beside Theia's, on series for which its output was recorded.

use serde::Deserialize;
use tad_controller::detect::Algorithm;

use crate::{detect, flagged, reference_path};

#[derive(Deserialize)]
struct Series {
    name: String,
    throughput: Vec<f64>,
    stddev: Option<f64>,
    planted: Vec<usize>,
    #[serde(rename = "EWMA")]
    ewma: Theia,
    #[serde(rename = "DBSCAN")]
    dbscan: Theia,
    #[serde(rename = "ARIMA")]
    arima: Option<Theia>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Theia {
    #[serde(default)]
    algo_calc: Vec<Option<f64>>,
    anomalies: Vec<usize>,
    #[serde(default)]
    stable: bool,
}

fn all_series() -> Vec<Series> {
    let json = std::fs::read(reference_path("tad/reference-series.json")).unwrap();
    let series: Vec<Series> = serde_json::from_slice(&json).unwrap();
    assert!(!series.is_empty());
    series
}

fn close(ours: Option<f64>, theirs: Option<f64>) -> bool {
    ours.zip(theirs)
        .map_or(ours == theirs, |(a, b)| (a - b).abs() <= 1e-9 * b.abs())
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn ewma_and_dbscan_match_theia() {
    for series in all_series() {
        let name = &series.name;
        let ewma = detect(Algorithm::Ewma, &series.throughput);
        assert_eq!(flagged(&ewma), series.ewma.anomalies, "{name}");
        assert!(close(ewma.std_dev, series.stddev), "{name}");
        assert_eq!(ewma.expected.len(), series.ewma.algo_calc.len());
        for (ours, theirs) in ewma.expected.into_iter().zip(series.ewma.algo_calc) {
            assert!(close(Some(ours), theirs), "{name}: {ours} {theirs:?}");
        }
        let dbscan = detect(Algorithm::Dbscan, &series.throughput);
        assert_eq!(flagged(&dbscan), series.dbscan.anomalies, "{name}");
    }
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn every_planted_point_is_in_an_incident_of_arima_and_auto() {
    for series in all_series() {
        for algorithm in [Algorithm::Arima, Algorithm::Auto] {
            let detection = detect(algorithm, &series.throughput);
            assert!(detection.expected.iter().all(|x| x.is_finite()));
            let alarms = flagged(&detection);
            let found = series
                .planted
                .iter()
                .all(|index| detection.incident_at(*index).is_some());
            assert!(found, "{algorithm} on {}: {alarms:?}", series.name);
        }
    }
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn arima_forecasts_as_well_as_theia_where_that_is_stable() {
    let mut compared = 0;
    for series in all_series() {
        let Some(theia) = series.arima.filter(|theia| theia.stable) else {
            continue;
        };
        let median_error = |forecasts: Vec<f64>| {
            let errors = series
                .throughput
                .iter()
                .zip(forecasts)
                .map(|(x, f)| (x - f).abs());
            let mut errors: Vec<f64> = errors.skip(3).collect();
            errors.sort_by(f64::total_cmp);
            errors[errors.len() / 2].midpoint(errors[(errors.len() - 1) / 2])
        };
        let ours = median_error(detect(Algorithm::Arima, &series.throughput).expected);
        let ratio = ours / median_error(theia.algo_calc.into_iter().map(Option::unwrap).collect());
        println!("{}: {ratio:.2} times Theia's median error", series.name);
        assert!(ratio <= 1.25, "{}: {ratio}", series.name);
        compared += 1;
    }
    assert!(compared > 0);
}
