//! Rows that wait for one insert, as a block of ClickHouse's `Native` format. It holds them column
//! by column, which costs ClickHouse about a third less than reading rows. The client library's own
//! builder writes its own statement, which would lack the tag by which a stopped job's inserts are killed.

use crate::api::JobId;
use crate::store::ResultRow;
use crate::store::wire::{write_length, write_string};

/// Large enough to make few parts in ClickHouse, and small enough to hold several.
const FULL_BYTES: usize = 4 << 20;

/// The columns of [`ResultRow::columns`], and the job's id.
const COLUMNS: usize = 19;

#[derive(Default)]
pub(crate) struct Batch {
    columns: [Vec<u8>; COLUMNS],
    rows: usize,
}

/// The body of one insert: its size, and then the name, type and cells of each column.
pub(crate) struct Block {
    pub(super) bytes: Vec<u8>,
}

enum Cell<'a> {
    Text(&'a str),
    Number(&'a [u8]),
}

impl Batch {
    pub(crate) fn push(&mut self, id: &JobId, row: &ResultRow) {
        use Cell::{Number, Text};
        let key = &row.key;
        let cells: [Cell; COLUMNS] = [
            Text(&key.source_ip),
            Number(&key.source_transport_port.to_le_bytes()),
            Text(&key.destination_ip),
            Number(&key.destination_transport_port.to_le_bytes()),
            Number(&key.protocol_identifier.to_le_bytes()),
            Number(&key.flow_start_seconds.to_le_bytes()),
            Text(&key.pod_namespace),
            Text(&key.pod_labels),
            Text(&key.pod_name),
            Text(&key.destination_service_port_name),
            Text(&key.direction),
            Number(&row.flow_end_seconds.to_le_bytes()),
            Number(&row.throughput_standard_deviation.to_le_bytes()),
            Text(&row.agg_type),
            Text(&row.algo_type),
            Number(&row.algo_calc.to_le_bytes()),
            Number(&row.throughput.to_le_bytes()),
            Text(row.anomaly()),
            Text(id.as_str()),
        ];
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            match cell {
                Text(text) => write_string(column, text),
                Number(bytes) => column.extend_from_slice(bytes),
            }
        }
        self.rows += 1;
    }

    fn bytes(&self) -> usize {
        self.columns.iter().map(Vec::len).sum()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub(crate) fn is_full(&self) -> bool {
        self.bytes() >= FULL_BYTES
    }

    /// Takes the rows out. The batch keeps its memory for the next ones.
    pub(crate) fn take(&mut self) -> Block {
        let rows = std::mem::take(&mut self.rows);
        let mut bytes = Vec::with_capacity(self.bytes() + 1024);
        write_length(&mut bytes, COLUMNS);
        write_length(&mut bytes, rows);
        let names = ResultRow::columns().chain([("id", "String")]);
        for ((name, kind), cells) in names.zip(&mut self.columns) {
            write_string(&mut bytes, name);
            write_string(&mut bytes, kind);
            bytes.append(cells);
        }
        Block { bytes }
    }
}
