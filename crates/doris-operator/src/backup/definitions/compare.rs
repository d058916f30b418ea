//! How a restored database differs from its definitions, and the statements that mend that.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::dynamic_partitions::{RESERVED, periods_that_keep};

use super::{Definitions, Kind, Mend, Object, view_text};
use crate::doris::definition::{Definition, qualified};
use crate::doris::{
    Allocation, DEFAULT_LOCATION, Holder, Kind as NodeKind, Node, allocation, allocation_text,
    identifier, literal,
};

const REPLICAS: &str = "replication_allocation";
const DYNAMIC_REPLICAS: &str = "dynamic_partition.replication_allocation";
/// A restore drops these properties, or may.
const DROPPED: [&str; 2] = ["colocate_with", "storage_policy"];

/// What a restore was asked to do with one database.
pub struct Terms<'a> {
    /// The tables and views that are restored. An empty list stands for all.
    pub tables: &'a [String],
    /// The new names of the databases, if this one has a new name.
    pub renamed: BTreeMap<&'a str, &'a str>,
    /// The replicas that the restored tables get, if not their own.
    pub placement: Option<Allocation>,
    /// The user chose the replicas in `placement`, so they are no difference.
    pub chose_placement: bool,
    /// The restore takes all of the backup.
    pub is_whole: bool,
    /// The database is a scratch copy, which must affect no other.
    pub is_scratch: bool,
    pub now: Timestamp,
}

impl Terms<'_> {
    pub fn includes(&self, table: &str) -> bool {
        self.tables.is_empty() || self.tables.iter().any(|it| it == table)
    }
}

/// Where the replicas go if `backends` lack a location that a table had. Doris takes one allocation
/// for a whole restore. Ordinary users read only `default`, so that is filled first.
pub fn placement(saved: &Definitions, backends: &[Node]) -> Option<Allocation> {
    let mut room = Allocation::new();
    let stores = |node: &&Node| {
        node.kind == NodeKind::Backend && !node.compute_only && !node.decommissioning
    };
    for node in backends.iter().filter(stores) {
        *room.entry(node.location.clone()).or_default() += 1;
    }
    let partitions = saved.objects.values().flat_map(|it| it.partitions.values());
    let had: BTreeSet<_> = partitions
        .filter_map(|it| allocation(&it.allocation))
        .collect();
    if had
        .iter()
        .flatten()
        .all(|(location, count)| room.get(location) >= Some(count))
    {
        return None;
    }
    let mut wanted: u32 = had.iter().map(|it| it.values().sum()).max()?;
    let default = room.remove_entry(DEFAULT_LOCATION);
    let take = |(location, backends): (String, u32)| {
        let count = backends.min(wanted);
        wanted -= count;
        (count > 0).then_some((location, count))
    };
    Some(default.into_iter().chain(room).filter_map(take).collect())
        .filter(|it: &Allocation| !it.is_empty())
}

/// The database's properties and its tables.
pub fn tables(saved: &Definitions, live: &Definitions, terms: &Terms) -> Vec<Mend> {
    let (database, mut mends) = (&live.database, Vec::new());
    let (had, has) = (
        Definition::parse(&saved.create),
        Definition::parse(&live.create),
    );
    for (key, value) in had.properties.iter().filter(|_| terms.tables.is_empty()) {
        if has.get(key) != *value && !(terms.chose_placement && *key == REPLICAS) {
            let set = format!(
                "ALTER DATABASE {} SET PROPERTIES ({})",
                identifier(database),
                property(key, value)
            );
            mends.push(Mend::new(
                format!("{database}: {key} was {value}"),
                set,
                has.get(key).is_empty(),
            ));
        }
    }
    for (name, object) in objects(saved, terms).filter(|(_, it)| it.kind == Kind::Table) {
        match live.objects.get(name) {
            None => mends.push(Mend::beyond_sql(format!(
                "{database}.{name} is not in Doris's snapshot"
            ))),
            Some(_) if object.create.is_empty() => {}
            Some(restored) => {
                let table = Table {
                    database,
                    name,
                    saved: object,
                    live: restored,
                };
                mends.extend(table.contents());
                mends.extend(table.replicas().filter(|_| !terms.chose_placement));
                mends.extend(table.properties(terms));
                mends.extend(table.lost_policy(live.access.policies.as_deref()));
            }
        }
    }
    mends
}

fn objects<'a>(
    saved: &'a Definitions,
    terms: &'a Terms,
) -> impl Iterator<Item = (&'a String, &'a Object)> {
    saved
        .objects
        .iter()
        .filter(|(name, _)| terms.includes(name))
}

fn property(key: &str, value: &str) -> String {
    format!("{} = {}", literal(key), literal(value))
}

struct Table<'a> {
    database: &'a str,
    name: &'a str,
    saved: &'a Object,
    live: &'a Object,
}

impl Table<'_> {
    fn say(&self, what: impl std::fmt::Display) -> String {
        format!("{}.{}: {what}", self.database, self.name)
    }

    fn set(&self, properties: &str) -> String {
        format!(
            "ALTER TABLE {} SET ({properties})",
            qualified(self.database, self.name)
        )
    }

    fn definitions(&self) -> [Definition<'_>; 2] {
        [self.saved, self.live].map(|it| Definition::parse(&it.create))
    }

    fn contents(&self) -> impl Iterator<Item = Mend> {
        let [had, has] = self.definitions();
        let shape =
            (had.head.lines().zip(has.head.lines().chain([""]))).find(|(old, new)| old != new);
        let shape = shape.map(|(old, new)| {
            format!("it had the line {:?}, and has {:?}", old.trim(), new.trim())
        });
        let mut lost = self
            .saved
            .partitions
            .keys()
            .filter(|it| !self.live.partitions.contains_key(*it));
        let lost = lost.next().map(|first| {
            format!(
                "the partition {first} and {} more are not in Doris's snapshot",
                lost.count()
            )
        });
        shape
            .into_iter()
            .chain(lost)
            .map(|what| Mend::beyond_sql(self.say(what)))
    }

    /// Another allocation comes from a cluster that lacks the backends, so only the user can mend it.
    fn replicas(&self) -> Option<Mend> {
        let [had, has] = self.definitions();
        let moved = self
            .saved
            .partitions
            .iter()
            .filter_map(|(name, partition)| {
                let was = allocation(&partition.allocation)?;
                (allocation(&self.live.partitions.get(name)?.allocation)? != was)
                    .then_some((was, name))
            });
        let mut by_allocation = BTreeMap::<_, Vec<_>>::new();
        for (was, name) in moved {
            by_allocation.entry(was).or_default().push(identifier(name));
        }
        let holder = match had.get("colocate_with") {
            "" => Holder::Partitions,
            group => Holder::colocated(self.database, group),
        };
        let mut statements = Vec::new();
        for (was, names) in &by_allocation {
            let statement = holder.reallocation(self.database, self.name, was);
            statements.push(match names.len() == self.saved.partitions.len() {
                true => statement,
                false => statement.replacen(
                    "PARTITION (*)",
                    &format!("PARTITION ({})", names.join(", ")),
                    1,
                ),
            });
        }
        for (key, rule) in [
            (REPLICAS, Holder::NewPartitions),
            (DYNAMIC_REPLICAS, Holder::DynamicPartitions),
        ] {
            let was = allocation(had.get(key))
                .filter(|was| Some(was) != allocation(has.get(key)).as_ref());
            let was = was.filter(|_| holder == Holder::Partitions);
            statements.extend(was.map(|was| rule.reallocation(self.database, self.name, &was)));
        }
        let what =
            self.say("its replicas are not where they were, as this cluster lacks those backends");
        (!statements.is_empty()).then_some(Mend {
            what,
            statements,
            automatic: false,
        })
    }

    /// Doris 2.1 restores a table's storage policy by its name, even if there is none of that name.
    fn lost_policy(&self, policies: Option<&[String]>) -> Option<Mend> {
        let name = Definition::parse(&self.live.create).get("storage_policy");
        let is_lost = !name.is_empty() && policies?.iter().all(|it| it != name);
        let what = self.say(format_args!(
            "its storage policy {name} is missing, and no backup holds one"
        ));
        is_lost.then(|| {
            Mend::new(
                what,
                format!("CREATE STORAGE POLICY {} PROPERTIES (…)", identifier(name)),
                false,
            )
        })
    }

    fn properties(&self, terms: &Terms) -> Vec<Mend> {
        let [had, has] = self.definitions();
        let mend = |(&key, &value): (&&str, &&str)| {
            // Another version of Doris shows other properties.
            let is_shown = has.properties.contains_key(key) || DROPPED.contains(&key);
            let joins_live_tables = terms.is_scratch && value.starts_with("__global__");
            if has.get(key) == value || !is_shown || joins_live_tables {
                return None;
            }
            let (what, mut set) = (
                self.say(format_args!("{key} was {value}")),
                property(key, value),
            );
            Some(match key {
                REPLICAS | DYNAMIC_REPLICAS => return None,
                RESERVED if terms.is_scratch => return None,
                RESERVED => {
                    let why = "Doris would drop restored partitions that are older than its window, so they are reserved";
                    Mend::new(self.say(why), self.set(&set), false)
                }
                "dynamic_partition.enable" => {
                    if let Some(periods) = periods_that_keep(self.live, terms.now) {
                        set = format!("{set}, {}", property(RESERVED, &periods));
                    }
                    Mend::new(what, self.set(&set), true)
                }
                _ => Mend::new(what, self.set(&set), DROPPED.contains(&key)),
            })
        };
        had.properties.iter().filter_map(mend).collect()
    }
}

/// Views and materialized views.
pub fn views(saved: &Definitions, live: &Definitions, terms: &Terms) -> Vec<Mend> {
    let views = objects(saved, terms).filter(|(_, it)| it.kind != Kind::Table);
    views
        .filter_map(|(name, view)| self::view(name, view, live, terms))
        .collect()
}

fn view(name: &str, saved: &Object, live: &Definitions, terms: &Terms) -> Option<Mend> {
    let (database, restored) = (&live.database, live.objects.get(name));
    let (title, target) = (format!("{database}.{name}"), qualified(database, name));
    if saved.create.is_empty() {
        let what = format!("{title}: its query holds a login, so the backup has no copy of it");
        return (restored.is_none() && !terms.is_scratch).then(|| Mend::beyond_sql(what));
    }
    let body = |object: &Object, renamed| match object.kind {
        Kind::View => view_body(name, &object.create, renamed),
        _ => materialized_body(&object.create, renamed, terms),
    };
    let (wanted, same) = (body(saved, &terms.renamed), BTreeMap::new());
    let mut statements = vec![format!("USE {}", identifier(database))];
    let (what, automatic) = match (saved.kind, restored) {
        (_, Some(restored)) if body(restored, &same) == wanted => return None,
        (Kind::View, _) => {
            statements.push(format!("CREATE OR REPLACE VIEW {target}{wanted}"));
            ("the view is not as it was", true)
        }
        (_, restored) => {
            statements.extend(restored.map(|_| format!("DROP MATERIALIZED VIEW {target}")));
            statements.push(format!("CREATE MATERIALIZED VIEW {target}\n{wanted}"));
            ("the materialized view is not as it was", restored.is_none())
        }
    };
    let automatic = automatic && view_text::is_one_statement(&wanted);
    Some(Mend {
        what: format!("{title}: {what}"),
        statements,
        automatic,
    })
}

/// All that follows the view's name.
fn view_body(name: &str, create: &str, renamed: &BTreeMap<&str, &str>) -> String {
    let body = create
        .strip_prefix(&format!("CREATE VIEW `{name}`"))
        .unwrap_or(create);
    view_text::rename(
        &view_text::escape_comment(body.trim_end_matches(';')),
        renamed,
    )
}

fn materialized_body(create: &str, renamed: &BTreeMap<&str, &str>, terms: &Terms) -> String {
    let mut definition =
        Definition::parse(create.split_once('\n').map_or(create, |(_, rest)| rest));
    let (query, mut head) = (
        view_text::rename(definition.tail, renamed),
        definition.head.to_owned(),
    );
    if terms.is_scratch {
        head = head.replacen("BUILD IMMEDIATE", "BUILD DEFERRED", 1);
    }
    let placement = terms.placement.as_ref().map(allocation_text);
    definition
        .properties
        .extend(placement.as_deref().map(|it| (REPLICAS, it)));
    (definition.head, definition.tail) = (&head, &query);
    definition.to_string()
}

/// The statements that fill the materialized views from the restored tables.
pub fn refreshes(saved: &Definitions, live: &Definitions, terms: &Terms) -> Vec<Mend> {
    let is_there = |(name, it): &(&String, &Object)| {
        it.kind == Kind::MaterializedView && live.objects.contains_key(*name)
    };
    let refresh = |(name, _): (&String, _)| {
        let statement = format!(
            "REFRESH MATERIALIZED VIEW {} AUTO",
            qualified(&live.database, name)
        );
        Mend::new(
            format!("{}.{name}: it has not been refreshed", live.database),
            statement,
            true,
        )
    };
    objects(saved, terms)
        .filter(|_| !terms.is_scratch)
        .filter(is_there)
        .map(refresh)
        .collect()
}
