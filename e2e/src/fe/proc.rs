//! `SHOW PROC`: tablets, databases, tables and partitions.

use super::model::{Model, Table, Tablet};
use super::wire::Reply;

const HEALTH: &str = "DbId DbName TabletNum HealthyNum ReplicaMissingNum VersionIncompleteNum \
    ReplicaRelocatingNum RedundantNum ReplicaMissingForTagNum ForceRedundantNum ColocateMismatchNum \
    ColocateRedundantNum NeedFurtherRepairNum UnrecoverableNum ReplicaCompactionTooSlowNum \
    InconsistentNum OversizeNum CloningNum";
const STATISTIC: &str = "DbId DbName TableNum PartitionNum IndexNum TabletNum ReplicaNum";
const TABLES: &str = "TableId TableName IndexNum PartitionColumnName PartitionNum State Type \
    LastConsistencyCheckTime ReplicaCount VisibleVersion VisibleVersionTime RunningTransactionNum \
    LastUpdateTime";
const PARTITIONS: &str = "PartitionId PartitionName VisibleVersion VisibleVersionTime State \
    PartitionKey Range DistributionKey Buckets ReplicationNum StorageMedium CooldownTime \
    RemoteStoragePolicy LastConsistencyCheckTime DataSize IsInMemory ReplicaAllocation IsMutable \
    SyncWithBaseTables UnsyncTables CommittedVersion RowCount";
const RECYCLE_BIN: &str = "Type Name DbId TableId PartitionId DropTime DataSize RemoteDataSize";
/// A database's id is its index here, and a table's its index in the model.
const DATABASES: [&str; 3] = ["__internal_schema", "mysql", "shop"];

impl Model {
    pub fn show_proc(&self, path: &str) -> Result<Reply, String> {
        let number = |text: &str| text.parse::<usize>().unwrap_or(usize::MAX);
        match path.split('/').collect::<Vec<_>>()[..] {
            ["", "cluster_health", "tablet_health"] => Ok(self.by_database(HEALTH)),
            ["", "colocation_group"] => Ok(self.by_table("GroupName TableIds", |_, _| false)),
            ["", "statistic"] => Ok(self.by_database(STATISTIC)),
            ["", "dbs", id] => match DATABASES.get(number(id)) {
                Some(name) => {
                    Ok(self.by_table(TABLES, |_, table| !table.binned && table.database == *name))
                }
                None => Err(format!("Database {id} does not exist")),
            },
            ["", "dbs", _, id, "partitions"] => match self.tables.get(number(id)) {
                Some(table) if !table.binned => {
                    Ok(self.by_table(PARTITIONS, |index, _| index == number(id)))
                }
                _ => Err(format!("Unknown table '{id}'")),
            },
            _ => Err(format!("Proc path '{path}' doesn't exist")),
        }
    }

    pub fn show_recycle_bin(&self) -> Reply {
        self.by_table(RECYCLE_BIN, |_, table| table.binned)
    }

    /// The column of `tablet_health` that counts `tablet`.
    fn health(&self, tablet: &Tablet) -> &'static str {
        let has_extra = tablet.replicas.len() > self.tables[tablet.table].replication();
        let holders = || self.holders(tablet);
        match self.is_complete(tablet) {
            true if has_extra => "RedundantNum",
            true => "HealthyNum",
            _ if !holders().any(|member| member.alive) => "UnrecoverableNum",
            _ if holders().any(|member| !member.alive) => "ForceRedundantNum",
            _ if holders().any(|member| member.decommissioned) => "ReplicaRelocatingNum",
            _ => "VersionIncompleteNum",
        }
    }

    fn by_database(&self, columns: &'static str) -> Reply {
        let names = DATABASES.into_iter().map(Some).chain([None]);
        table(columns, names.enumerate(), |&(id, name), column| {
            let is_in = |table: &Table| name.is_none_or(|name| table.database == name);
            let tablets = (self.live_tablets()).filter(|tablet| is_in(&self.tables[tablet.table]));
            let count = match (column, name) {
                ("DbId", None) => return "Total".to_owned(),
                ("DbName", Some(name)) => return name.to_owned(),
                ("DbId" | "DbName", _) => id,
                ("TableNum" | "PartitionNum" | "IndexNum", _) => (self
                    .tables
                    .iter()
                    .filter(|table| !table.binned && is_in(table)))
                .count(),
                ("TabletNum", _) => tablets.count(),
                ("ReplicaNum", _) => tablets.map(|tablet| tablet.replicas.len()).sum(),
                _ => tablets
                    .filter(|tablet| self.health(tablet) == column)
                    .count(),
            };
            count.to_string()
        })
    }

    fn by_table(&self, columns: &'static str, listed: impl Fn(usize, &Table) -> bool) -> Reply {
        let tables = self.tables.iter().enumerate();
        let tables = tables.filter(|(id, table)| listed(*id, table));
        table(columns, tables, |&(id, table), column| match column {
            "TableId" | "PartitionId" => id.to_string(),
            "TableName" | "PartitionName" | "Name" => table.name.clone(),
            "IndexNum" => "1".to_owned(),
            "ReplicationNum" => table.replication().to_string(),
            "ReplicaAllocation" => table.allocation_text(),
            "ReplicaCount" => {
                let tablets = self.tablets.iter().filter(|tablet| tablet.table == id);
                (tablets.map(|tablet| tablet.replicas.len()).sum::<usize>()).to_string()
            }
            _ => String::new(),
        })
    }
}

/// A row for each of `items`. `columns` has the names, with spaces between.
pub fn table<T>(
    columns: &'static str,
    items: impl IntoIterator<Item = T>,
    cell: impl Fn(&T, &str) -> String,
) -> Reply {
    let columns: Vec<_> = columns.split(' ').collect();
    let row = |item| columns.iter().map(|name| Some(cell(&item, name))).collect();
    let rows = items.into_iter().map(row).collect();
    Reply::Table { columns, rows }
}
