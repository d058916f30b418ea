//! Every statement with which we change a cluster.

use super::login::is_plain;
use super::{Kind, Node, Switch, literal};
use crate::reason::Reason;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// One statement for all, so that Doris checks them together and moves no tablet twice.
    Decommission(Vec<Node>),
    CancelDecommission(Node),
    /// Takes effect at once. A backend's replicas are discarded.
    Drop(Node),
    /// Gives a backend a `tag.location`.
    SetLocation(Node, String),
    SetSwitch(Switch, bool),
}

impl Change {
    /// The reason of the event that records it.
    pub fn reason(&self) -> Reason {
        match self {
            Self::Decommission(_) => Reason::Decommissioning,
            Self::CancelDecommission(_) => Reason::DecommissionCancelled,
            Self::Drop(_) => Reason::MemberDropped,
            Self::SetLocation(..) => Reason::LocationSet,
            Self::SetSwitch(..) => Reason::SettingChanged,
        }
    }

    /// The SQL, or why there is none. FE cannot bind parameters, so names are checked instead.
    pub fn statement(&self) -> Result<String, String> {
        Ok(match self {
            Self::Decommission(nodes) => {
                let names = nodes.iter().map(quoted).collect::<Result<Vec<_>, _>>()?;
                format!("ALTER SYSTEM DECOMMISSION BACKEND {}", names.join(", "))
            }
            Self::CancelDecommission(node) => {
                format!("CANCEL DECOMMISSION BACKEND {}", quoted(node)?)
            }
            Self::Drop(node) => {
                let verb = match node.kind {
                    Kind::Follower => "DROP FOLLOWER",
                    Kind::Observer => "DROP OBSERVER",
                    // Not a typo: Doris refuses `DROP BACKEND`.
                    Kind::Backend => "DROPP BACKEND",
                    Kind::Broker => &format!("DROP BROKER `{}`", plain(&node.broker_name)?),
                };
                format!("ALTER SYSTEM {verb} {}", quoted(node)?)
            }
            Self::SetLocation(node, location) => {
                // The statement replaces all of a backend's tags.
                let others = node.other_tags.iter().map(|(key, value)| (&**key, value));
                let tags: Vec<_> = ([("location", location)].into_iter().chain(others))
                    .map(|(key, value)| {
                        format!("{} = {}", literal(&format!("tag.{key}")), literal(value))
                    })
                    .collect();
                format!(
                    "ALTER SYSTEM MODIFY BACKEND {} SET ({})",
                    quoted(node)?,
                    tags.join(", ")
                )
            }
            Self::SetSwitch(switch, value) => switch.statement(*value),
        })
    }
}

fn quoted(node: &Node) -> Result<String, String> {
    plain(&node.address.host)?;
    Ok(format!("\"{}\"", node.address))
}

fn plain(name: &str) -> Result<&str, String> {
    if is_plain(name) {
        Ok(name)
    } else {
        Err(format!("the name {name:?} is not safe to quote"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doris::Address;

    fn backend(host: &str) -> Node {
        let address = Address {
            host: host.into(),
            port: 9050,
        };
        Node {
            address,
            ..Node::default()
        }
    }

    #[test]
    fn backends_are_decommissioned_in_one_statement() {
        assert_eq!(
            Change::Decommission(vec![backend("a.b"), backend("fd00::1")])
                .statement()
                .unwrap(),
            r#"ALTER SYSTEM DECOMMISSION BACKEND "a.b:9050", "[fd00::1]:9050""#
        );
    }

    #[test]
    fn a_new_location_keeps_the_other_tags() {
        let mut node = backend("a");
        node.other_tags.insert("rack".into(), "r1".into());
        assert_eq!(
            Change::SetLocation(node, "hot".into()).statement().unwrap(),
            r#"ALTER SYSTEM MODIFY BACKEND "a:9050" SET ("tag.location" = "hot", "tag.rack" = "r1")"#
        );
    }

    #[test]
    fn a_name_that_would_end_the_quotes_is_refused() {
        assert!(Change::Drop(backend("a\", \"b")).statement().is_err());
        let broker = Node {
            kind: Kind::Broker,
            broker_name: "a` x".into(),
            ..backend("a")
        };
        assert!(Change::Drop(broker).statement().is_err());
    }
}
