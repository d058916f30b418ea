//! Reads a list one object at a time, as the reply arrives. Memory does not depend on its length.

use std::fmt;
use std::io::{BufReader, Read};
use std::marker::PhantomData;
use std::pin::pin;

use anyhow::{Context, anyhow};
use futures::AsyncReadExt;
use kube::api::ListParams;
use kube::core::{ListMeta, Request};
use kube::{Api, Resource};
use serde::Deserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use tokio::io::AsyncWriteExt;
use tokio_util::io::SyncIoBridge;

const CHUNK_BYTES: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 4;

/// Makes one list request, and returns what `keep` makes of its objects. They are decoded on
/// another thread, so that a long list does not delay the lease.
pub async fn list<K, T>(
    api: &Api<K>,
    params: &ListParams,
    mut keep: impl FnMut(K) -> Option<T> + Send + 'static,
) -> anyhow::Result<(Vec<T>, ListMeta)>
where
    K: Resource + Clone + DeserializeOwned,
    T: Send + 'static,
{
    let request = Request::new(api.resource_url());
    let request = if K::metadata_api() {
        request.list_metadata(params)
    } else {
        request.list(params)
    };
    let mut body = pin!(api.clone().into_client().request_stream(request?).await?);

    // The decoder reads a pipe and not the reply, so that its thread ends if this future is dropped.
    let (mut sender, receiver) = tokio::io::duplex(CHUNK_BYTES * CHUNKS_AHEAD);
    let decoding = tokio::task::spawn_blocking(move || {
        let json = BufReader::with_capacity(CHUNK_BYTES, SyncIoBridge::new(receiver));
        let mut kept = Vec::new();
        let meta = decode(json, |object| kept.extend(keep(object)))?;
        anyhow::Ok((kept, meta))
    });
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        let length = body
            .read(&mut buffer)
            .await
            .context("the list was cut off")?;
        if length == 0 || sender.write_all(&buffer[..length]).await.is_err() {
            break;
        }
    }
    drop(sender);
    decoding.await?
}

fn decode<K: DeserializeOwned>(json: impl Read, each: impl FnMut(K)) -> anyhow::Result<ListMeta> {
    let list =
        serde_json::Deserializer::from_reader(json).deserialize_map(List(Items(each, PhantomData)));
    // The decoder's message quotes the reply, which may hold a Secret.
    list.map_err(|_| anyhow!("the list was cut off, or could not be decoded"))
}

/// Visits the reply: `{"metadata": …, "items": […]}`.
struct List<K, F>(Items<K, F>);

/// Visits `items`, and hands each to the function.
struct Items<K, F>(F, PhantomData<K>);

impl<'de, K: DeserializeOwned, F: FnMut(K)> Visitor<'de> for List<K, F> {
    type Value = ListMeta;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut fields: M) -> Result<ListMeta, M::Error> {
        let mut meta = ListMeta::default();
        while let Some(name) = fields.next_key::<String>()? {
            match name.as_str() {
                "metadata" => meta = fields.next_value()?,
                "items" => fields.next_value_seed(&mut self.0)?,
                _ => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        Ok(meta)
    }
}

impl<'de, K: DeserializeOwned, F: FnMut(K)> DeserializeSeed<'de> for &mut Items<K, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, K: DeserializeOwned, F: FnMut(K)> Visitor<'de> for &mut Items<K, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("objects")
    }

    /// The API server writes `null` for some empty lists.
    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<(), S::Error> {
        while let Some(item) = items.next_element()? {
            (self.0)(item);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(json: &str) -> anyhow::Result<(Vec<u8>, Option<String>)> {
        let mut numbers = Vec::new();
        let meta = decode(json.as_bytes(), |number| numbers.push(number))?;
        Ok((numbers, meta.resource_version))
    }

    #[test]
    fn items_may_come_first_or_be_null() {
        let list = r#"{"items": [1, 2], "kind": "L", "metadata": {"resourceVersion": "7"}}"#;
        assert_eq!(numbers(list).unwrap(), (vec![1, 2], Some("7".into())));
        assert_eq!(numbers(r#"{"items": null}"#).unwrap(), (vec![], None));
    }

    #[test]
    fn a_list_that_is_cut_off_is_never_taken_for_a_shorter_one() {
        let list = r#"{"metadata": {"resourceVersion": "7"}, "items": [1, 2]}"#;
        assert!((0..list.len()).all(|length| numbers(&list[..length]).is_err()));
        let error = numbers(r#"{"items": ["hunter2"]}"#).unwrap_err();
        assert!(!format!("{error:?}").contains("hunter2"));
    }
}
