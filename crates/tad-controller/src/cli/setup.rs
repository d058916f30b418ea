//! `schema` and `check`: setting ClickHouse up, and testing that.

use anyhow::{Result, ensure};
use common::printable;
use common::process::print;

use crate::store::{self, Store, StoreArgs, Table, Verdict};

#[derive(clap::Args)]
pub struct SchemaArgs {
    /// Instead, print the grants that this user needs to run the controller
    #[arg(long, value_name = "USER")]
    grant_to: Option<String>,
    #[command(flatten)]
    store: StoreArgs,
}

pub(super) fn schema(args: &SchemaArgs) -> Result<()> {
    let (store, cluster) = (&args.store, args.store.clickhouse_cluster.as_deref());
    let (statements, end): (Vec<_>, _) = match &args.grant_to {
        Some(user) => {
            let grants = store::grants(store, cluster.is_some());
            (
                grants.iter().map(|it| store::grant(it, user)).collect(),
                "\n",
            )
        }
        None => {
            let of_each = Table::ALL.map(|table| store::statements(table, store, cluster));
            (of_each.concat(), ";\n\n")
        }
    };
    print(&format!("{}\n", (statements.join(end) + end).trim_end()))
}

pub(super) async fn check(args: &StoreArgs) -> Result<()> {
    let mut faults = 0;
    for verdict in Store::new(args)?.checkup().await {
        print(&match verdict {
            Verdict::Good(fact) => format!("ok     {}\n", printable(&fact)),
            Verdict::Bad(fault, cure) => {
                faults += 1;
                let cure = cure
                    .lines()
                    .map(|line| format!("         {}\n", printable(line)));
                format!(
                    "FAULT  {}\n       Cure:\n{}",
                    printable(&fault),
                    String::from_iter(cure)
                )
            }
        })?;
    }
    ensure!(faults == 0, "faults in the setup: {faults}");
    Ok(())
}
