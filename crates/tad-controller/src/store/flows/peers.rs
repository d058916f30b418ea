//! Asks which peers made a series change.

use std::ops::Range;

use super::{CLUSTER, Flows, Key, identity, records};
use crate::api::Contributor;
use crate::detect::Measure;
use crate::plan::Selection;
use crate::store::sql::{self, comma};
use crate::store::wire::Reader;
use crate::store::{Result, Scope, SeriesKey, Store};

const MOST_PEERS: usize = 5;
/// A smaller share of the change is not worth naming.
const SMALLEST_SHARE: f64 = 0.05;
/// How far a node's clock may be ahead of ClickHouse's.
const CLOCK_SKEW: i64 = 600;

/// A change in one series. Times are Unix seconds.
pub(crate) struct Change<'a> {
    pub key: &'a SeriesKey,
    pub cluster: &'a str,
    pub measure: Measure,
    /// For [`Measure::OneWay`], whether that way is the replies.
    pub is_of_replies: bool,
    pub before: Range<i64>,
    pub during: Range<i64>,
    pub is_rise: bool,
}

/// The flows of one job, ready for questions about their peers.
pub(crate) struct Peers<'a> {
    store: &'a Store,
    selection: &'a Selection,
    flows: Flows,
    tag: String,
}

impl Store {
    pub(crate) async fn peers<'a>(
        &'a self,
        selection: &'a Selection,
        scope: &Scope,
    ) -> Result<Peers<'a>> {
        Ok(Peers {
            store: self,
            selection,
            flows: self.metered_flows(&scope.tag()).await?,
            tag: scope.tag(),
        })
    }
}

impl Peers<'_> {
    /// The peers that account for most of `change`.
    pub(crate) async fn behind(&self, change: &Change<'_>) -> Result<Vec<Contributor>> {
        let Self {
            store,
            selection,
            flows,
            tag,
        } = self;
        let (sides, pace) = (flows.sides(selection), store.pace());
        let side = &sides[usize::from(change.key.direction == "outbound")];
        let key = Key::new(side, selection);
        let value = |name: &str| match name {
            CLUSTER => (!change.cluster.is_empty()).then(|| sql::text(change.cluster)),
            _ => change.key.text(name).map(sql::text),
        };
        let [from, until] = [
            change.before.start,
            change.during.end + pace.longest_record(),
        ];
        let mut conditions = vec![
            // The table is ordered by this, so the rest of it stays unread.
            format!("timeInserted >= {}", sql::second(from - CLOCK_SKEW)),
            format!("flowEndSeconds >= {}", sql::second(from)),
            format!("flowEndSeconds < {}", sql::second(until)),
        ];
        let fixed = side.key.iter().filter(|(name, _)| !key.changes_in(name));
        conditions.extend(fixed.filter_map(|(name, is)| {
            Some(match (*name, value(name)?) {
                ("destinationIP", prefix) if change.key.is_prefix() => {
                    format!("{} = {}", sql::prefix(is), sql::prefix(&prefix))
                }
                (_, value) => format!("{is} = {value}"),
            })
        }));
        let is_series = (key.names.iter())
            .filter(|name| key.changes_in(name))
            .filter_map(|name| Some(format!("k_{name} = {}", value(name)?)));

        let [space, pod, ip] = ["PodNamespace", "PodName", "IP"].map(|c| [side.peer, c].concat());
        let ip = flows.address(&ip);
        let peer = [
            ("space", space.as_str()),
            ("pod", &pod),
            ("ip", &ip),
            ("port", "destinationTransportPort"),
        ];
        let records = records::query(flows, side, pace, &peer, &conditions);
        let amount = match change.measure {
            Measure::Total => "known",
            Measure::OneWay if change.is_of_replies => "(known - known_sent)",
            Measure::OneWay => "known_sent",
            Measure::HalfOpen => "delta * is_half_open",
            Measure::Refused => "delta * is_refused",
        };
        let spans = [("seen", &change.during), ("was", &change.before)];
        let rates = comma(spans.map(|(alias, span)| rate(amount, alias, span)));
        let keys = key.list();
        let pods = key.lasting(format!(
            "SELECT {keys}, space, pod, ip, port, {rates} FROM ({records}) \
                 GROUP BY {keys}, space, pod, ip, port"
        ));
        let query = ranking(&pods, &sql::all(is_series), change.is_rise);
        let query = format!("{tag}{query}");
        store.one_within(&query, store.patience(), read).await
    }
}

/// Whole bits a second, so that the sums do not depend on the order of the rows.
fn rate(amount: &str, alias: &str, span: &Range<i64>) -> String {
    let part = records::part_within(&span.start.to_string(), &span.end.to_string());
    let seconds = (span.end - span.start).max(1);
    format!("round(sum(round({amount} * {part})) * 8 / {seconds}) AS {alias}")
}

/// The pods of a workload are one peer, or a rollout would look like a change.
fn ranking(pods: &str, is_series: &str, is_rise: bool) -> String {
    let sign = if is_rise { "" } else { "-" };
    let workload = identity::workload("pod");
    format!(
        "SELECT sum(change), arraySlice(arrayReverseSort(groupArray((change, toValidUTF8(workload), \
         toValidUTF8(address), toUInt16(port), rate, usual))), 1, {MOST_PEERS}) FROM \
         (SELECT if(pod = '', '', concat(space, '/', {workload})) AS workload, port, \
         argMax(ip, ({sign}(seen - was), ip)) AS address, sum(seen) AS rate, sum(was) AS usual, \
         {sign}(rate - usual) AS change FROM ({pods}) WHERE {is_series} \
         GROUP BY workload, if(pod = '', ip, ''), port HAVING change > 0)"
    )
}

fn read(from: &mut Reader) -> Option<Vec<Contributor>> {
    let whole = from.f64()?;
    let mut peers = from.list(|from| {
        Some(Contributor {
            share: (1000.0 * from.f64()? / whole).round() / 1000.0,
            workload: common::truncate(&from.string()?, 200),
            address: common::truncate(&from.string()?, 64),
            port: from.u16()?.into(),
            throughput: from.f64()?,
            usual: from.f64()?,
        })
    })?;
    peers.retain(|peer| !peer.workload.is_empty() || !peer.address.is_empty());
    let large = peers.partition_point(|peer| peer.share >= SMALLEST_SHARE);
    peers.truncate(large.max(1));
    Some(peers)
}
