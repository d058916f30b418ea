//! `template.kmerge.io/KEY`: a value that is built from other values.
//!
//! minijinja's messages may quote a value, so only the kind of an error and its line are passed on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use common::lock;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Enumerator, Object};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::annotation::TEMPLATE;
use super::list::is_key;
use super::notice::{Fault, Notice};
use crate::merge::Work;

/// The steps that one template may take. A step is also charged for each 64 bytes that it builds.
const MAX_FUEL: usize = 200_000;
/// minijinja recurses over a chain such as `a|b|c…`, and over a deeply nested value. The limit on
/// an annotation's size bounds that depth, but above what an ordinary thread's stack holds.
const STACK_BYTES: usize = 128 << 20;
/// The variable that holds every key, for names such as `data["tls.crt"]`.
const DATA: &str = "data";
/// Not `namespace`: with it, a loop could build a value that contains itself and is never freed.
const FUNCTIONS: [&str; 2] = ["range", "dict"];

/// All but RFC 3986's unreserved characters. minijinja's own filter leaves `/`, which would end the
/// password of a URL.
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The keys that `template` may use: its variables, and its quoted words.
pub(super) fn names(key: &str, template: &str, work: &mut Work) -> Result<BTreeSet<String>, Fault> {
    // Compiling a long chain of operators takes the square of its length.
    spend(work, template.len() + template.len().pow(2) / 256)?;
    let variables = with_engine(0, &Missing::default(), |engine| {
        Ok(engine
            .template_from_str(template)?
            .undeclared_variables(false))
    });
    let variables = variables.map_err(|error| fault(key, &error))?;
    let quoted = template.split(['"', '\'']).filter(|word| is_key(word));
    Ok(variables
        .into_iter()
        .chain(quoted.map(str::to_owned))
        .collect())
}

/// What templates can read. Values that are not text are left out.
pub(super) struct Variables(Arc<BTreeMap<String, Value>>);

impl Variables {
    pub(super) fn new(values: &BTreeMap<&str, &[u8]>) -> Self {
        let text = |(key, value): (&&str, &&[u8])| {
            Some(((*key).to_owned(), str::from_utf8(value).ok()?.into()))
        };
        Self(Arc::new(values.iter().filter_map(text).collect()))
    }
}

/// The keys that one run has asked for in vain, apart from those that `default` or `is defined`
/// has dealt with. minijinja's strict mode is not enough: `missing | tojson` gives `null`.
type Missing = Arc<Mutex<Vec<Value>>>;

/// The variables of one run, or its `data`.
struct Scope {
    values: Arc<BTreeMap<String, Value>>,
    missing: Missing,
    data: Option<Value>,
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(DATA)
    }
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = key.as_str().unwrap_or_default();
        let value = self
            .values
            .get(name)
            .or(self.data.as_ref().filter(|_| name == DATA));
        if value.is_none() && !(self.data.is_some() && FUNCTIONS.contains(&name)) {
            lock(&self.missing).push(key.clone());
        }
        value.cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.values.keys().map(Value::from).collect())
    }
}

pub(super) enum Rendered {
    Text(String),
    /// A key that the template needs is not there. That is no fault, because the key may have been
    /// revoked, and then the text that was built from it must go too.
    Incomplete(Notice),
}

pub(super) fn render(
    key: &str,
    template: &str,
    variables: &Variables,
    work: &mut Work,
) -> Result<Rendered, Fault> {
    let fuel = MAX_FUEL.min(work.left() + 1);
    let missing = Missing::default();
    let scope = |data| {
        Value::from_object(Scope {
            values: Arc::clone(&variables.0),
            missing: Arc::clone(&missing),
            data,
        })
    };
    let rendered = with_engine(fuel, &missing, |engine| {
        let done = engine
            .template_from_str(template)?
            .render_captured(scope(Some(scope(None))))?;
        let used = done
            .state()
            .fuel_levels()
            .map_or(0, |(used, _)| used as usize);
        Ok((done.into_output(), used))
    });
    // A failed run does not say how far it came, so it is charged for all its fuel.
    spend(work, rendered.as_ref().map_or(fuel, |(_, used)| *used))?;
    let Some(name) = lock(&missing).first().cloned() else {
        return rendered
            .map(|(text, _)| Rendered::Text(text))
            .map_err(|error| fault(key, &error));
    };
    // In `data[password]` the name is a value, so only one that the template spells out is shown.
    let name = name
        .as_str()
        .filter(|name| is_key(name) && template.contains(name));
    let name = name.map_or("a key that it uses".to_owned(), |name| {
        format!("the key {name}")
    });
    let message =
        format!("{TEMPLATE}{key}: {name} is missing or is not text, so {key} is not built");
    Ok(Rendered::Incomplete(Notice::new(
        "TemplateIncomplete",
        message,
    )))
}

fn spend(work: &mut Work, units: usize) -> Result<(), Fault> {
    work.spend(units)
        .map_err(|problem| Fault::new("TooLarge", problem.to_string()))
}

fn with_engine<T: Send>(
    fuel: usize,
    missing: &Missing,
    run: impl FnOnce(&Environment) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = thread.spawn_scoped(scope, || run(&engine(fuel, missing)?));
        let result = thread.ok().and_then(|thread| thread.join().ok());
        result.unwrap_or_else(|| Err(ErrorKind::WriteFailure.into()))
    })
}

fn engine(fuel: usize, missing: &Missing) -> Result<Environment<'static>, Error> {
    let mut engine = Environment::new();
    engine.set_syntax(
        SyntaxConfig::builder()
            .keep_trailing_newline(true)
            .build()?,
    );
    engine.set_auto_escape_callback(|_| AutoEscape::None);
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    engine.set_fuel(Some(fuel as u64));
    engine.set_recursion_limit(50);
    let others = engine
        .globals()
        .map(|(name, _)| name.to_owned())
        .filter(|name| !FUNCTIONS.contains(&name.as_str()));
    for name in others.collect::<Vec<_>>() {
        engine.remove_global(&name);
    }
    let missing = Arc::clone(missing);
    let is_missing = move |value: &Value| {
        if value.is_undefined() {
            lock(&missing).pop();
        }
        value.is_undefined()
    };
    for name in ["default", "d"] {
        let is_missing = is_missing.clone();
        engine.add_filter(
            name,
            move |value: &Value, other: Option<Value>, if_empty: Option<bool>| {
                let is_replaced = is_missing(value) || if_empty == Some(true) && !value.is_true();
                if is_replaced {
                    other.unwrap_or_else(|| "".into())
                } else {
                    value.clone()
                }
            },
        );
    }
    engine.add_test("undefined", is_missing.clone());
    engine.add_test("defined", move |value: &Value| !is_missing(value));
    engine.add_filter("urlencode", |text: &str| {
        utf8_percent_encode(text, IN_URL).to_string()
    });
    engine.add_filter("b64encode", |text: &str| STANDARD.encode(text));
    engine.add_filter("b64decode", |text: &str| {
        let text = STANDARD
            .decode(text.trim())
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok());
        text.ok_or(Error::from(ErrorKind::InvalidOperation))
    });
    Ok(engine)
}

fn fault(key: &str, error: &Error) -> Fault {
    let why = match error.kind() {
        ErrorKind::SyntaxError | ErrorKind::BadEscape => {
            "not a valid template; expected a form such as {{ key | filter }}"
        }
        ErrorKind::UnknownFilter => "there is no such filter",
        ErrorKind::UnknownTest | ErrorKind::UnknownFunction | ErrorKind::UnknownMethod => {
            "there is no such function, method or test"
        }
        ErrorKind::TooManyArguments | ErrorKind::MissingArgument => {
            "a filter has too many or too few arguments"
        }
        ErrorKind::OutOfFuel => "the template takes too many steps",
        _ => "a filter or an operator cannot use its value",
    };
    let line = error
        .line()
        .map(|line| format!(", line {line}"))
        .unwrap_or_default();
    Fault::new("InvalidTemplate", format!("{TEMPLATE}{key}{line}: {why}"))
}
