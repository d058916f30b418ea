//! A long answer, read row by row, that is either complete or an error.
//!
//! HTTP cannot vouch for that: ClickHouse has sent its 200 before it fails, and a proxy may end a
//! body early. So each row starts with the number of rows, and an empty answer is asked for twice.

use bytes::{Buf, BytesMut};
use clickhouse::query::{BytesCursor, Query};

use super::wire::{self, Reader};
use crate::store::{Result, Store, StoreError};

/// The first column of each query that a [`Reply`] reads.
pub(in crate::store) const TOTAL: &str = "count() OVER ()";

type Read<T> = Box<dyn Fn(&mut Reader) -> Option<T> + Send + Sync>;

pub struct Reply<T> {
    store: Store,
    cursor: BytesCursor,
    buffer: BytesMut,
    read: Read<T>,
    /// A query that gives a true byte if the answer has any row.
    any: String,
    total: Option<u64>,
    taken: u64,
}

impl<T> Reply<T> {
    pub(in crate::store) fn new(
        store: &Store,
        query: Query,
        any: String,
        read: Read<T>,
    ) -> Result<Self> {
        let cursor = query.fetch_bytes("RowBinary");
        Ok(Self {
            cursor: cursor.map_err(|error| StoreError::from_client(&store.url, error))?,
            store: store.clone(),
            buffer: BytesMut::new(),
            read,
            any,
            total: None,
            taken: 0,
        })
    }

    /// The next row. `None` means that all of them have come.
    pub async fn next(&mut self) -> Result<Option<T>> {
        loop {
            let mut reader = Reader(&self.buffer);
            if let Some(total) = reader.u64()
                && let Some(row) = (self.read)(&mut reader)
            {
                self.buffer.advance(self.buffer.len() - reader.0.len());
                self.taken += 1;
                if *self.total.get_or_insert(total) != total {
                    return Err(StoreError::cut_off());
                }
                return Ok(Some(row));
            }
            let patience = self.store.patience();
            match self.store.within(patience, self.cursor.next()).await? {
                Some(chunk) => self.buffer.extend_from_slice(&chunk),
                None => return self.check_end().await.map(|()| None),
            }
        }
    }

    /// The rows of a query with `LIMIT limit`, whose total counts those left out too.
    pub(crate) async fn first(&mut self, limit: usize) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        while rows.len() < limit
            && let Some(row) = self.next().await?
        {
            rows.push(row);
        }
        Ok(rows)
    }

    /// How many rows there are in all, once the first has come.
    pub fn total(&self) -> Option<u64> {
        self.total
    }

    async fn check_end(&mut self) -> Result<()> {
        if self.total.is_none() && self.buffer.is_empty() {
            let any = self.store.fetch(&self.any, self.store.patience()).await?;
            self.total = (wire::whole(&any, |from| from.u8()) == Some(0)).then_some(0);
        }
        let is_complete = self.total == Some(self.taken) && self.buffer.is_empty();
        is_complete.then_some(()).ok_or_else(StoreError::cut_off)
    }
}
