//! The tables of a CRD's fields.

use serde_json::Value;

use crate::harness::text;

/// A field that has a description. Kubernetes' own types come without, and are not opened.
struct Field {
    /// The same field may stand under several parents, such as each component of a cluster.
    parents: Vec<String>,
    name: String,
    /// The cells for its type and meaning.
    cells: String,
}

/// A CRD's section of the page.
pub(super) fn fields(crd: &Value) -> String {
    let (spec, version) = (&crd["spec"], &crd["spec"]["versions"][0]);
    let [kind, group, name] = [&spec["names"]["kind"], &spec["group"], &version["name"]].map(text);
    let mut page = format!("\n## {kind}\n\n`apiVersion: {group}/{name}`\n");
    for part in ["spec", "status"] {
        let schema = &version["schema"]["openAPIV3Schema"]["properties"][part];
        let mut found = Vec::new();
        for (name, child) in properties(schema) {
            add(&mut found, "", name, child, schema);
        }
        for (name, child) in properties(schema) {
            descend(&mut found, &step(name, child), "", child);
        }
        let mut groups: Vec<&[String]> = Vec::new();
        for field in &found {
            if !groups.contains(&field.parents.as_slice()) {
                groups.push(&field.parents);
            }
        }
        for parents in groups {
            let place =
                |parent: &String| format!("`{}`", format!("{part}.{parent}").trim_end_matches('.'));
            let heading = parents.iter().map(place).collect::<Vec<_>>().join(", ");
            page += &format!("\n### {heading}\n\n| Field | Type | Meaning |\n|---|---|---|\n");
            for field in found.iter().filter(|field| field.parents == parents) {
                page += &format!("| `{}` | {} |\n", field.name, field.cells);
            }
        }
    }
    page
}

fn descend(found: &mut Vec<Field>, parent: &str, prefix: &str, schema: &Value) {
    let schema = schema.get("items").unwrap_or(schema);
    for (name, child) in properties(schema) {
        if add(found, parent, &format!("{prefix}{name}"), child, schema) {
            descend(
                found,
                parent,
                &format!("{prefix}{}.", step(name, child)),
                child,
            );
        }
    }
}

/// Records `schema`, a property of `owner`, if it has a description.
fn add(found: &mut Vec<Field>, parent: &str, name: &str, schema: &Value, owner: &Value) -> bool {
    let Some(description) = schema["description"].as_str() else {
        return false;
    };
    let mut cells = type_of(schema);
    let last = name.rsplit('.').next().unwrap_or(name);
    if owner["required"]
        .as_array()
        .is_some_and(|names| names.iter().any(|name| name == last))
    {
        cells += ", required";
    }
    if let Some(default) = schema.get("default") {
        cells += &format!(", default `{default}`");
    }
    cells += &format!(
        " | {}",
        description
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace('|', "\\|")
    );
    let parent = parent.to_owned();
    match found
        .iter_mut()
        .find(|field| field.name == name && field.cells == cells)
    {
        Some(field) => field.parents.push(parent),
        None => found.push(Field {
            parents: vec![parent],
            name: name.to_owned(),
            cells,
        }),
    }
    true
}

fn type_of(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(values), _) => {
            let names = values
                .iter()
                .filter_map(Value::as_str)
                .filter(|name| !name.is_empty());
            names
                .map(|name| format!("`{name}`"))
                .collect::<Vec<_>>()
                .join(" or ")
        }
        (_, Some("array")) => format!("list of {}", type_of(&schema["items"])),
        (_, Some("object")) if schema["additionalProperties"].is_object() => "map".to_owned(),
        (_, Some(name)) => name.to_owned(),
        (_, None) => "number or string".to_owned(),
    }
}

fn step(name: &str, schema: &Value) -> String {
    format!(
        "{name}{}",
        if schema["type"] == "array" { "[]" } else { "" }
    )
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}
