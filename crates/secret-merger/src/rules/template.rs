//! `template.kmerge.io/KEY`: a value that is built from other values.
//!
//! minijinja's messages may quote a value, so only the kind of an error and its line are passed on.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::syntax::SyntaxConfig;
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

/// All but RFC 3986's unreserved characters. minijinja's own filter leaves `/`, which would end the
/// password of a URL.
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The keys that `template` may use: its variables, and its quoted words.
pub(super) fn names(key: &str, template: &str, work: &mut Work) -> Result<BTreeSet<String>, Fault> {
    // Compiling a long chain of operators takes the square of its length.
    spend(work, template.len() + template.len().pow(2) / 256)?;
    let variables = with_engine(0, |engine| Ok(engine.template_from_str(template)?.undeclared_variables(false)));
    let variables = variables.map_err(|error| fault(key, &error))?;
    let quoted = template.split(['"', '\'']).filter(|word| is_key(word));
    Ok(variables.into_iter().chain(quoted.map(str::to_owned)).collect())
}

/// What templates can read. Values that are not text are left out.
pub(super) struct Variables(Value);

impl Variables {
    pub(super) fn new(values: &BTreeMap<&str, &[u8]>) -> Self {
        let text = values.iter().filter_map(|(key, value)| Some((*key, Value::from(str::from_utf8(value).ok()?))));
        let mut all: BTreeMap<&str, Value> = text.collect();
        let data = Value::from_pairs(all.clone());
        all.entry(DATA).or_insert(data);
        Self(Value::from_pairs(all))
    }
}

pub(super) enum Rendered {
    Text(String),
    /// A key that the template needs is not there. That is no fault, because the key may have been
    /// revoked, and then the text that was built from it must go too.
    Incomplete(Notice),
}

pub(super) fn render(key: &str, template: &str, variables: &Variables, work: &mut Work) -> Result<Rendered, Fault> {
    let fuel = MAX_FUEL.min(work.left() + 1);
    let rendered = with_engine(fuel, |engine| {
        let done = engine.template_from_str(template)?.render_captured(&variables.0)?;
        let used = done.state().fuel_levels().map_or(0, |(used, _)| used as usize);
        Ok((done.into_output(), used))
    });
    spend(work, rendered.as_ref().map_or(0, |(_, used)| *used))?;
    match rendered {
        Ok((text, _)) => Ok(Rendered::Text(text)),
        Err(error) => {
            // A failed run does not say how far it came, so it is charged for all its fuel.
            spend(work, fuel)?;
            if error.kind() != ErrorKind::UndefinedError {
                return Err(fault(key, &error));
            }
            let message = format!("{}: it uses a key that is missing or is not text, so {key} is not built", place(key, &error));
            Ok(Rendered::Incomplete(Notice::new("TemplateIncomplete", message)))
        }
    }
}

fn spend(work: &mut Work, units: usize) -> Result<(), Fault> {
    work.spend(units).map_err(|problem| Fault::new("TooLarge", problem.to_string()))
}

fn with_engine<T: Send>(fuel: usize, run: impl FnOnce(&Environment) -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = thread.spawn_scoped(scope, || run(&engine(fuel)?));
        let result = thread.ok().and_then(|thread| thread.join().ok());
        result.unwrap_or_else(|| Err(ErrorKind::WriteFailure.into()))
    })
}

fn engine(fuel: usize) -> Result<Environment<'static>, Error> {
    let mut engine = Environment::new();
    engine.set_syntax(SyntaxConfig::builder().keep_trailing_newline(true).build()?);
    engine.set_auto_escape_callback(|_| AutoEscape::None);
    engine.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    engine.set_fuel(Some(fuel as u64));
    engine.set_recursion_limit(50);
    // With it, a loop could build a value that contains itself, and that is never freed.
    engine.remove_global("namespace");
    engine.add_filter("urlencode", |text: &str| utf8_percent_encode(text, IN_URL).to_string());
    engine.add_filter("b64encode", |text: &str| STANDARD.encode(text));
    engine.add_filter("b64decode", |text: &str| {
        let text = STANDARD.decode(text.trim()).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        text.ok_or(Error::from(ErrorKind::InvalidOperation))
    });
    Ok(engine)
}

fn place(key: &str, error: &Error) -> String {
    let line = error.line().map(|line| format!(", line {line}"));
    format!("{TEMPLATE}{key}{}", line.unwrap_or_default())
}

fn fault(key: &str, error: &Error) -> Fault {
    let why = match error.kind() {
        ErrorKind::SyntaxError | ErrorKind::BadEscape => "not a valid template; expected a form such as {{ key | filter }}",
        ErrorKind::UnknownFilter => "there is no such filter",
        ErrorKind::UnknownTest | ErrorKind::UnknownFunction | ErrorKind::UnknownMethod => "there is no such function, method or test",
        ErrorKind::TooManyArguments | ErrorKind::MissingArgument => "a filter has too many or too few arguments",
        ErrorKind::OutOfFuel => "the template takes too many steps",
        _ => "a filter or an operator cannot use its value; write a key with '-' or '.' in its name as data[\"KEY\"]",
    };
    Fault::new("InvalidTemplate", format!("{}: {why}", place(key, error)))
}
