//! What one of Antrea's flow records says: how many bytes passed, and in which seconds.

use super::{Flows, Side};
use crate::store::pace::Pace;

/// No connection moves a petabyte between two records. A counter that went back gives far more.
const ABSURD: u64 = 1 << 50;

/// The bytes of a SYN that is sent until the kernel gives up.
const FEW_SYNS: u64 = 600;

/// Selects the key of each record that meets `conditions`, each of `extra` under its alias, and:
///
/// - `began` and `ended`: the seconds that its bytes passed in;
/// - `known`: its bytes in both directions, and `known_sent`: those from the side that opened it.
///   Both are 0 if it `is_refused` by a network policy;
/// - `is_half_open`: it is the first record of a TCP connection that was never established;
/// - `doubtful`: the most that it can stand for, if its own count is wrong. `known` is then 0.
///
/// A count is wrong after a counter has gone back, and after a restart of Antrea, which reports a
/// connection's whole total again.
pub(in crate::store) fn query(
    flows: &Flows,
    side: &Side,
    pace: Pace,
    extra: &[(&str, &str)],
    conditions: &[String],
) -> String {
    let (usual, longest) = (pace.record(), pace.longest_record());
    let [sent, replied] = match flows.has_bytes {
        true => ["octetDeltaCount", "reverseOctetDeltaCount"].map(|c| flows.or_zero(c).to_owned()),
        false => [format!("intDiv(throughput, 8) * {usual}"), "0".to_owned()],
    };
    let [sent_total, replied_total, reverse_rate, end_reason] = [
        "octetTotalCount",
        "reverseOctetTotalCount",
        "reverseThroughput",
        "flowEndReason",
    ]
    .map(|column| flows.or_zero(column));
    let [ingress, egress] = [
        "ingressNetworkPolicyRuleAction",
        "egressNetworkPolicyRuleAction",
    ]
    .map(|column| flows.or_zero(column));
    let protocol = flows.or_zero("protocolIdentifier");
    let state = if flows.has("tcpState") {
        "tcpState"
    } else {
        "''"
    };
    let extra: String = (extra.iter())
        .map(|(alias, value)| format!(", {value} AS {alias}"))
        .collect();
    // A connection that opens and closes in one second takes that second.
    let fields = format!(
        "toInt64(flowEndSeconds) + (flowEndSeconds = flowStartSeconds) AS ended, \
         greatest(ended - toInt64(flowStartSeconds), 1) AS age, \
         toFloat64({sent}) + toFloat64({replied}) AS delta, \
         least(toFloat64({sent_total}) + toFloat64({replied_total}), {ABSURD}.) AS total, \
         delta = total OR (total = 0 AND age <= {longest}) AS is_first, \
         delta >= {ABSURD}. OR greatest(throughput, {reverse_rate}) >= {ABSURD} \
           OR (is_first AND age > {longest}) AS is_wrong, \
         toFloat64({sent}) AS delta_sent, {ingress} IN (2, 3) OR {egress} IN (2, 3) AS is_refused, \
         is_first AND NOT is_refused AND ({state} IN ('SYN_SENT', 'SYN_RECV') \
           OR ({protocol} = 6 AND {replied} = 0 AND {sent} <= {FEW_SYNS})) AS is_half_open, \
         {end_reason} IN (1, 3) AS is_last{extra}"
    );
    // A last record covers what was left of its period. The connection's mean rate tells how much.
    format!(
        "SELECT *, if(is_wrong OR is_refused, 0., delta) AS known, if(known > 0, delta_sent, 0.) AS known_sent, \
         if(is_wrong AND NOT is_refused, total, 0.) AS doubtful, \
         greatest(0, ended - least(age, multiIf(is_wrong, {usual}, is_first, age, \
           is_last AND total > 0, toInt64(least(greatest(ceil(age * delta / greatest(total, 1.)), 5.), {usual}.)), \
           {usual}))) AS began \
         FROM ({}) WHERE (delta > 0 OR is_wrong) AND ended > 0",
        side.select(flows, &fields, conditions)
    )
}

/// The part of a record's bytes that passed from the second `from` to the second `until`.
pub(in crate::store) fn part_within(from: &str, until: &str) -> String {
    format!("(greatest(0, least(ended, {until}) - greatest(began, {from})) / (ended - began))")
}
