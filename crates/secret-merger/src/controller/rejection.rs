//! Our messages for a failed write.
//!
//! The API server's own are never passed on: its validators quote the value, and so may a webhook
//! or an admission policy. Only names are picked out of them.

use common::retry::Failure;
use kube::core::Status;

use crate::rules::Fault;

/// The fault, if the API server understood the write and said no.
pub fn fault(error: &kube::Error) -> Option<Fault> {
    let kube::Error::Api(status) = error else {
        return None;
    };
    let code = status.code;
    let cause = match (admission(&status.message), code) {
        (Some(cause), _) => cause,
        (None, 403)
            if status.message.contains(" resource \"") && status.message.contains("cannot ") =>
        {
            let message = "the controller has no permission to write this object";
            return Some(Fault::new("Forbidden", message));
        }
        (None, 403) if status.message.contains("exceeded quota") => {
            ": it would exceed a ResourceQuota".to_owned()
        }
        (None, 400 | 403 | 413 | 422) => invalid_fields(status),
        _ => return None,
    };
    let message = format!("the API server rejected the write (HTTP {code}){cause}");
    Some(Fault::new("Rejected", message))
}

/// Any other failed write, which is worth another try.
pub fn failure(error: &kube::Error) -> Failure {
    let mut failure = Failure::api("cannot write the primary", error);
    if let kube::Error::Api(status) = error {
        failure.message = format!("cannot write the primary: HTTP {}", status.code);
    }
    failure
}

fn admission(message: &str) -> Option<String> {
    let name_after = |opening: &str, quote: char| {
        let (name, _) = message.split_once(opening)?.1.split_once(quote)?;
        is_name(name).then_some(name)
    };
    if let Some(name) = name_after("ValidatingAdmissionPolicy '", '\'') {
        return Some(format!(": ValidatingAdmissionPolicy {name} denied it"));
    }
    if let Some(name) = name_after("failed calling webhook \"", '"') {
        return Some(format!(": admission webhook {name} could not be called"));
    }
    let name = name_after("admission webhook \"", '"')?;
    Some(format!(": admission webhook {name} denied it"))
}

fn invalid_fields(status: &Status) -> String {
    let causes = status.details.iter().flat_map(|details| &details.causes);
    let mut fields = causes
        .filter(|cause| is_name(&cause.field))
        .filter(|cause| cause.field.starts_with("data") || cause.field.starts_with("metadata."));
    fields
        .next()
        .map_or_else(String::new, |cause| match cause.reason.as_str() {
            "FieldValueTooLong" => format!(": {} would be too long", cause.field),
            _ => format!(": {} would not be valid", cause.field),
        })
}

fn is_name(text: &str) -> bool {
    let allowed = |b: u8| b.is_ascii_alphanumeric() || b"-_.[]".contains(&b);
    (1..300).contains(&text.len()) && text.bytes().all(allowed)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn error(code: u16, message: &str, field: &str) -> kube::Error {
        let causes = json!([{"field": field, "message": "hunter2"}]);
        let status = json!({"code": code, "message": message, "details": {"causes": causes}});
        kube::Error::Api(serde_json::from_value(status).unwrap())
    }

    #[test]
    fn a_rejection_names_who_refused_and_quotes_nothing() {
        for (code, message, field, ending) in [
            (
                400,
                "admission webhook \"a.example\" denied the request: hunter2",
                "",
                "webhook a.example denied it",
            ),
            (
                500,
                "failed calling webhook \"a.example\": hunter2",
                "",
                "a.example could not be called",
            ),
            (
                422,
                "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: hunter2",
                "",
                "Policy p denied it",
            ),
            (
                422,
                "Invalid value: hunter2",
                "data[.dockerconfigjson]",
                "data[.dockerconfigjson] would not be valid",
            ),
            (422, "hunter2", "hunter2", "(HTTP 422)"),
        ] {
            let fault = fault(&error(code, message, field)).unwrap();
            assert!(
                fault.message.ends_with(ending) && !fault.message.contains("hunter2"),
                "{fault}"
            );
        }
    }

    #[test]
    fn a_passing_failure_is_no_fault_and_quotes_nothing() {
        for code in [401, 404, 409, 429, 500, 503] {
            let error = error(code, "hunter2", "");
            assert_eq!(fault(&error), None);
            assert!(!failure(&error).message.contains("hunter2"));
        }
    }
}
