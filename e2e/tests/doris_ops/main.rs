//! doris-operator's operations, against a stand-in FE that fails a test if anything is lost.

/// Runs an operation three times: left alone, with the operator killed, and with the master changing.
macro_rules! in_any_weather {
    ($operation:ident) => {
        mod $operation {
            use e2e::fe::rig::Weather;

            #[test]
            fn undisturbed() {
                super::$operation(Weather::Calm);
            }

            #[test]
            fn with_the_operator_killed() {
                super::$operation(Weather::Kills);
            }

            #[test]
            fn with_the_master_changing() {
                super::$operation(Weather::Failovers);
            }
        }
    };
}

mod backends;
mod budgets;
mod client;
mod compute;
mod decommission;
mod frontends;
mod mysql;
mod pages;
mod restart_safety;
mod rollout;
mod users;
mod way_out;
mod zones;

use e2e::chaos::{Fault, suite};

#[test]
fn a_scale_in_survives_lost_replies_a_new_password_and_an_outage() {
    suite::quick(
        e2e::fe::scenarios()[0],
        &[
            Fault::LostReplies,
            Fault::PasswordRotation,
            Fault::DatabaseOutage,
        ],
    );
}
