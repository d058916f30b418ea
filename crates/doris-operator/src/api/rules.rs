//! What the API server checks of a spec, so that `render` can refuse the same without one.

use common::quantity;
use serde_json::{Value, json};

/// A rule in CEL for the API server, and the same in Rust.
///
/// Only what could never have run gets one. The rest is reported in conditions, since a rule would
/// lock the owner of an existing cluster out of editing it.
pub(super) struct Rule {
    cel: &'static str,
    message: &'static str,
    holds: fn(&Value) -> bool,
}

pub(super) const IMAGE: Rule = Rule {
    cel: "self != ''",
    message: "name an image",
    holds: |image| image != "",
};
pub(super) const SERVICE_TYPE: Rule = Rule {
    cel: "self in ['', 'ClusterIP', 'NodePort', 'LoadBalancer']",
    message: "must be ClusterIP, NodePort or LoadBalancer",
    holds: |type_| {
        matches!(
            type_.as_str(),
            Some("" | "ClusterIP" | "NodePort" | "LoadBalancer")
        )
    },
};
pub(super) const AUTOSCALER_VERSION: Rule = Rule {
    cel: "self.version in ['', 'v1', 'v2']",
    message: "version must be v1 or v2",
    holds: |policy| matches!(policy["version"].as_str(), None | Some("" | "v1" | "v2")),
};
pub(super) const AUTOSCALER_RANGE: Rule = Rule {
    cel: "!has(self.maxReplicas) || self.maxReplicas >= (has(self.minReplicas) ? self.minReplicas : 1)",
    message: "maxReplicas must be at least minReplicas, which is 1 unless set",
    holds: |policy| {
        let least = policy["minReplicas"].as_i64().unwrap_or(1);
        policy["maxReplicas"]
            .as_i64()
            .is_none_or(|most| most >= least)
    },
};

const KEY: &str = "x-kubernetes-validations";

pub(super) fn attach(schema: &mut Value, rules: &[Rule]) {
    let rule = |rule: &Rule| json!({"rule": rule.cel, "message": rule.message});
    schema[KEY] = rules.iter().map(rule).collect();
}

/// What the API server would do with a value. Each entry starts with a field's path.
#[derive(Default)]
pub struct Findings {
    pub refused: Vec<String>,
    pub dropped: Vec<String>,
}

impl Findings {
    pub fn check(&mut self, path: &str, value: &Value, schema: &Value) {
        if let Some(why) = refusal(value, schema) {
            return self.refused.push(format!("{path}: {why}"));
        }
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.check(&format!("{path}[{index}]"), item, &schema["items"]);
                }
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    let path = format!("{path}.{name}");
                    match schema["properties"]
                        .get(name)
                        .or(schema.get("additionalProperties"))
                    {
                        Some(schema) => self.check(&path, field, schema),
                        None if schema.get("properties").is_some() => self.dropped.push(path),
                        None => {}
                    }
                }
            }
            _ => {}
        }
    }
}

fn refusal(value: &Value, schema: &Value) -> Option<String> {
    // The API server drops a null.
    if value.is_null() {
        return None;
    }
    let is_whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    if schema["x-kubernetes-int-or-string"] == true {
        return match value.as_str() {
            Some(text)
                if schema["pattern"].is_string()
                    && quantity::nanos(text.trim_start_matches('-')).is_none() =>
            {
                Some("it is not a quantity such as 500m or 4Gi".into())
            }
            None if !is_whole => {
                Some("write a whole number or text, such as \"0.5\" in quotes".into())
            }
            _ => None,
        };
    }
    let number = |key: &str| schema[key].as_f64().zip(value.as_f64());
    if let Some((least, _)) = number("minimum").filter(|(least, value)| value < least) {
        return Some(format!("it must be at least {least}"));
    }
    let most_items = schema["maxItems"].as_u64().zip(value.as_array());
    if let Some((most, _)) = most_items.filter(|(most, items)| items.len() as u64 > *most) {
        return Some(format!("it may have at most {most} entries"));
    }
    let mut required = schema["required"].as_array().into_iter().flatten();
    if let Some(missing) = required.find_map(|key| key.as_str().filter(|key| value[*key].is_null()))
    {
        return Some(format!("it needs {missing}"));
    }
    let is_attached = |rule: &Rule| {
        (schema[KEY].as_array().into_iter().flatten()).any(|it| it["rule"] == rule.cel)
    };
    [IMAGE, SERVICE_TYPE, AUTOSCALER_VERSION, AUTOSCALER_RANGE]
        .into_iter()
        .find(|rule| is_attached(rule) && !(rule.holds)(value))
        .map(|rule| rule.message.to_owned())
}
