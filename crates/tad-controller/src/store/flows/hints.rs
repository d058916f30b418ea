//! Finds out why a job has no series.

use super::{Filter, HAS_LABELS, of_tenant, points};
use crate::api::Warning;
use crate::plan::Selection;
use crate::store::sql::{self, comma};
use crate::store::{Result, Scope, Store};

/// How many names are compared with the one that matched nothing, and how many are shown.
const CANDIDATES: usize = 10_000;
const NEAREST: usize = 3;

impl Store {
    /// Names the filter that removed the last flow. A schedule's run with nothing new gets none.
    pub(crate) async fn why_no_series(
        &self,
        selection: &Selection,
        scope: &Scope,
    ) -> Result<Option<Warning>> {
        let tag = scope.tag();
        let flows = self.metered_flows(&tag).await?;
        // Every count, time and name comes from the flows that the job may see.
        let visible = match of_tenant(selection) {
            Some(own) => format!("(SELECT * FROM {} WHERE {})", flows.table, own.condition),
            None => flows.table.clone(),
        };
        let mut window = points::window(selection);
        let has_buckets = selection.interval.is_some() && flows.has_bytes;
        if let Some(start) = selection.start.filter(|_| has_buckets) {
            window[0].condition = format!("flowEndSeconds >= {}", sql::time(start));
        }
        let sides = flows.sides(selection).into_iter();
        let chains: Vec<_> = sides
            .map(|side| [window.clone(), side.filters].concat())
            .collect();

        // How many flows are left after each filter, starting with none.
        let mut left = vec![0; chains[0].len() + 1];
        for chain in &chains {
            let passed = (chain.iter()).map(|filter| format!("toUInt8({})", filter.condition));
            let query = format!(
                "{tag}SELECT [{}] FROM (SELECT indexOf([{}], 0) AS stop FROM {})",
                comma((0..left.len()).map(|step| format!("countIf(stop > {step})"))),
                comma(passed.chain(["toUInt8(0)".to_owned()])),
                visible,
            );
            let counts = self
                .one_within(&query, self.patience(), |from| from.list(|from| from.u64()))
                .await?;
            for (left, count) in left.iter_mut().zip(counts) {
                *left = count.max(*left);
            }
        }
        let no_match = |message: String| Some(Warning::new("NoFlowsMatch", message));
        let step = match left.iter().position(|&count| count == 0) {
            Some(0) => {
                return Ok(no_match(match &selection.tenant {
                    Some(namespace) => format!(
                        "no flow has an end in namespace {namespace}, and a job there sees no others \
                         unless the chart's allFlowsNamespaces lists it"
                    ),
                    None => format!("the table {} is empty", flows.table),
                }));
            }
            Some(after) => after - 1,
            None if !has_buckets => return Ok(None),
            None => {
                let message = "flows match, but no whole bucket of them is complete yet";
                return Ok(Some(Warning::new("NoWholeBucket", message)));
            }
        };
        let filter = &chains[0][step];
        if filter.field == HAS_LABELS {
            let message = "no flow has pod labels, which Antrea leaves out by default: set \
                recordContents.podLabels in the flow aggregator, or use aggFlow workload or namespace";
            return Ok(Some(Warning::new("NoPodLabels", message)));
        }
        let mut message = format!(
            "no flow matches: spec.{} removes the last {}",
            filter.field, left[step]
        );
        if step < window.len() {
            message += &self.times_of(&tag, &visible).await?;
        } else if let Some((wanted, _)) = &filter.wanted {
            let mut names = Vec::new();
            for chain in &chains {
                names.extend(self.names(&tag, &visible, &chain[..=step]).await?);
            }
            message += &suggestion(wanted, names);
        }
        Ok(no_match(message))
    }

    async fn times_of(&self, tag: &str, flows: &str) -> Result<String> {
        let [oldest, newest] =
            ["min", "max"].map(|f| format!("toString({f}(flowEndSeconds), 'UTC')"));
        let query = format!("{tag}SELECT {oldest}, {newest} FROM {flows}");
        let times = self.one_within(&query, self.patience(), |from| {
            from.string().zip(from.string())
        });
        let (oldest, newest) = times.await?;
        Ok(format!(". The flows end between {oldest} and {newest} UTC"))
    }

    /// What the last of `filters` could have matched, in the flows that pass the others.
    async fn names(&self, tag: &str, flows: &str, filters: &[Filter]) -> Result<Vec<String>> {
        let Some((
            Filter {
                wanted: Some((_, name)),
                ..
            },
            others,
        )) = filters.split_last()
        else {
            return Ok(Vec::new());
        };
        let query = format!(
            "{tag}SELECT groupArray(substring(name, 1, 200)) FROM \
             (SELECT DISTINCT toString({name}) AS name FROM {flows} WHERE {} LIMIT {CANDIDATES})",
            sql::all(others.iter().map(|filter| &filter.condition)),
        );
        self.one_within(&query, self.patience(), |from| {
            from.list(|from| from.string())
        })
        .await
    }
}

fn suggestion(wanted: &str, names: Vec<String>) -> String {
    let wanted = common::truncate(wanted, 200).to_lowercase();
    let mut ranked: Vec<_> = (names.into_iter().filter(|name| !name.is_empty()))
        .map(|name| {
            let lower = name.to_lowercase();
            // People leave out a namespace or a port more often than they misspell.
            let likeness =
                f64::from(lower.contains(&wanted)) + strsim::sorensen_dice(&wanted, &lower);
            (likeness, name)
        })
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    ranked.dedup();
    match comma(ranked.into_iter().take(NEAREST).map(|(_, name)| name)) {
        none if none.is_empty() => ". No flow has a value for it".to_owned(),
        nearest => format!(". The nearest that exist: {}", common::printable(&nearest)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_name_comes_first() {
        let names = [
            "bank/ledger:rpc",
            "shop/web:http",
            "",
            "shop/cart:http",
            "a/b:c",
        ];
        for (wanted, nearest) in [("shop/wbe:http", 1), ("Ledger", 0), ("shop/cart", 3)] {
            let text = suggestion(wanted, names.map(String::from).into());
            assert!(text.contains(&format!(": {}, ", names[nearest])), "{text}");
        }
    }
}
