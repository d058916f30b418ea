//! Reading and printing manifests, for the commands that work without a cluster.

use std::io::Read;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::{NotText, decode};

/// The most YAML values in one file. `helm template` of a large platform has under a million.
const MOST_VALUES: usize = 10_000_000;

/// kubectl's annotation, which holds the whole object again, a Secret's data included.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Why manifests could not be read or printed. No message quotes the input, which may be a Secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {file}")]
    Read {
        file: String,
        source: std::io::Error,
    },
    #[error("{file}: {why}")]
    Encoding { file: String, why: NotText },
    #[error(
        "{file}: it has over {MOST_VALUES} values, is nested over 64 deep, or repeats too much through aliases"
    )]
    TooLarge { file: String },
    #[error("{file}: not valid YAML or JSON{place}")]
    Syntax { file: String, place: String },
    #[error("{file}: document {number} is not a Kubernetes object: it has no `kind`")]
    NotAnObject { file: String, number: usize },
    #[error("cannot print an object as YAML")]
    Print,
}

/// The objects in `files`, in order. `-` is standard input.
pub fn read(files: &[impl AsRef<Path>]) -> Result<Vec<Value>, Error> {
    let mut objects = Vec::new();
    for path in files.iter().map(AsRef::as_ref) {
        let (file, bytes) = if path == Path::new("-") {
            let mut bytes = Vec::new();
            let read = std::io::stdin().read_to_end(&mut bytes);
            ("standard input".to_owned(), read.map(|_| bytes))
        } else {
            (path.display().to_string(), std::fs::read(path))
        };
        let bytes = bytes.map_err(|source| Error::Read {
            file: file.clone(),
            source,
        })?;
        let text = decode(&bytes).map_err(|why| Error::Encoding {
            file: file.clone(),
            why,
        })?;
        objects.extend(parse(&file, &text)?);
    }
    Ok(objects)
}

/// The objects in YAML or JSON `text`: several documents, with each `List` opened and empty
/// documents skipped. `file` names the text in errors.
pub fn parse(file: &str, text: &str) -> Result<Vec<Value>, Error> {
    // kubectl reads `0644` as octal, as people expect of a file mode.
    let options = serde_saphyr::options! {
        legacy_octal_numbers: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_documents: MOST_VALUES,
            max_nodes: MOST_VALUES,
            max_events: 4 * MOST_VALUES,
            max_total_scalar_bytes: text.len() + (64 << 20),
        },
    };
    let documents: Vec<Value> =
        serde_saphyr::from_multiple_with_options(text.trim_start_matches('\u{feff}'), options)
            .map_err(|error| match error {
                serde_saphyr::Error::Budget { .. } => Error::TooLarge {
                    file: file.to_owned(),
                },
                error => Error::Syntax {
                    file: file.to_owned(),
                    place: error
                        .location()
                        .map(|at| format!(" at line {}, column {}", at.line(), at.column()))
                        .unwrap_or_default(),
                },
            })?;
    let mut objects = Vec::new();
    for (index, mut document) in documents.into_iter().filter(|d| !d.is_null()).enumerate() {
        let Some(kind) = document["kind"].as_str() else {
            return Err(Error::NotAnObject {
                file: file.to_owned(),
                number: index + 1,
            });
        };
        let is_list = kind.ends_with("List");
        match document.get_mut("items") {
            Some(Value::Array(items)) if is_list => objects.append(items),
            _ => objects.push(document),
        }
    }
    Ok(objects)
}

/// `objects` as YAML documents, each opened by `---`.
pub fn to_yaml<T: Serialize>(objects: &[T]) -> Result<String, Error> {
    let document = |object| {
        let value = serde_json::to_value(object).map_err(|_| Error::Print)?;
        let yaml = serde_saphyr::to_string(&value).map_err(|_| Error::Print)?;
        Ok(format!("---\n{yaml}"))
    };
    objects.iter().map(document).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lists_open_and_empty_documents_are_skipped() {
        let text = "\u{feff}kind: A\r\n---\r\n# nothing\r\n---\r\nkind: List\r\nitems: [{kind: B}]";
        assert_eq!(
            parse("f", text).unwrap(),
            [json!({"kind": "A"}), json!({"kind": "B"})]
        );
    }

    #[test]
    fn a_syntax_error_names_the_line_and_not_the_content() {
        let error = parse("f", "kind: A\ndata: [hunter2\nx: }")
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("f: not valid YAML or JSON at line "),
            "{error}"
        );
        assert!(!error.contains("hunter2"));
    }

    #[test]
    fn a_large_platform_is_read_and_an_alias_bomb_is_refused() {
        let document = format!("---\nkind: A\nlist: [{}]\n", "1, ".repeat(100));
        assert_eq!(parse("f", &document.repeat(3000)).unwrap().len(), 3000);
        let level = |n| {
            format!(
                "a{}: &a{} [{}]\n",
                n + 1,
                n + 1,
                format!("*a{n}, ").repeat(9)
            )
        };
        let bomb = format!("kind: &a0 A\n{}", (0..9).map(level).collect::<String>());
        assert!(parse("f", &bomb).is_err());
        let deep = format!("kind: A\na: {}{}", "[".repeat(70), "]".repeat(70));
        assert!(matches!(parse("f", &deep), Err(Error::TooLarge { .. })));
    }

    #[test]
    fn a_document_without_a_kind_is_refused() {
        let error = parse("f", "kind: A\n---\njust text").unwrap_err();
        assert!(matches!(error, Error::NotAnObject { number: 2, .. }));
    }

    #[test]
    fn utf16_is_decoded() {
        let bytes: Vec<u8> = "\u{feff}kind: A"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        assert_eq!(
            parse("f", &decode(&bytes).unwrap()).unwrap(),
            [json!({"kind": "A"})]
        );
    }

    #[test]
    fn printed_strings_stay_strings() {
        let objects =
            [json!({"kind": "A", "v": ["no", "0755", "1e3", "", "null", "a\n b\n", 493]})];
        assert_eq!(parse("f", &to_yaml(&objects).unwrap()).unwrap(), objects);
    }
}
