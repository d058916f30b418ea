//! `template.kmerge.io/KEY`: a value that is built from other values.
//!
//! The language is the part of Jinja that has no loop, variable or function. So each expression is
//! worked out at most once, and all that it builds is counted.

mod operations;
mod parse;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use self::operations::{Operation, is_true, size, text};
use super::annotation::TEMPLATE;
use super::notice::{Fault, Notice};
use crate::merge::Work;

/// All the values that one template reads and builds.
const MAX_BUILT_BYTES: usize = 8 << 20;

pub(super) struct Template<'a> {
    pub key: &'a str,
    /// The keys that the template may read.
    pub names: BTreeSet<String>,
    pieces: Vec<Piece>,
}

enum Piece {
    Value(usize, Expr),
    If(usize, Expr, Vec<Piece>, Vec<Piece>),
}

enum Expr {
    Constant(Value),
    Key(String),
    Apply(Operation, Vec<Expr>),
    IsDefined(Box<Expr>),
    /// A value, what replaces it if it is missing, and whether an empty one counts as missing.
    Default(Box<[Expr; 3]>),
    /// A condition and its two outcomes.
    Choice(Box<[Expr; 3]>),
    /// `or` if true, and else `and`.
    Logic(bool, Box<[Expr; 2]>),
}

pub(super) enum Rendered {
    Text(String),
    /// A key that the template needs is not there. That is no fault, because the key may have been
    /// revoked, and then the text that was built from it must go too.
    Incomplete(Notice),
}

enum Stop<'a> {
    Missing(&'a str),
    Failed(&'static str),
}

struct Run<'a> {
    values: &'a BTreeMap<&'a str, &'a [u8]>,
    built: usize,
    line: usize,
}

impl Template<'_> {
    pub(super) fn render(
        &self,
        values: &BTreeMap<&str, &[u8]>,
        work: &mut Work,
    ) -> Result<Rendered, Fault> {
        let (mut run, mut out) = (
            Run {
                values,
                built: 0,
                line: 1,
            },
            String::new(),
        );
        let ended = run.write(&self.pieces, &mut out);
        (work.spend(run.built / 16))
            .map_err(|problem| Fault::new("TooLarge", problem.to_string()))?;
        let key = self.key;
        match ended {
            Ok(()) => Ok(Rendered::Text(out)),
            Err(Stop::Failed(why)) => Err(fault(key, run.line, why)),
            Err(Stop::Missing(name)) => Ok(Rendered::Incomplete(Notice::new(
                "TemplateIncomplete",
                format!(
                    "{TEMPLATE}{key}: the key {name} is missing or is not text, so {key} is not built"
                ),
            ))),
        }
    }
}

impl Run<'_> {
    fn write<'t>(&mut self, pieces: &'t [Piece], out: &mut String) -> Result<(), Stop<'t>> {
        for piece in pieces {
            let (Piece::Value(line, expr) | Piece::If(line, expr, ..)) = piece;
            self.line = *line;
            match (piece, self.need(expr)?) {
                (Piece::Value(..), value) => out.push_str(&text(&value).ok_or(Stop::Failed(
                    "a list or a mapping is no text; use join or tojson",
                ))?),
                (Piece::If(_, _, then, _), value) if is_true(&value) => self.write(then, out)?,
                (Piece::If(.., otherwise), _) => self.write(otherwise, out)?,
            }
        }
        Ok(())
    }

    fn need<'t>(&mut self, expr: &'t Expr) -> Result<Value, Stop<'t>> {
        match (self.value(expr)?, expr) {
            (Value::Null, Expr::Key(name)) => Err(Stop::Missing(name)),
            (Value::Null, _) => Err(Stop::Failed("a list has no such item")),
            (value, _) => Ok(value),
        }
    }

    /// The value is null for a missing key or item. Only `default` and `is defined` accept that.
    fn value<'t>(&mut self, expr: &'t Expr) -> Result<Value, Stop<'t>> {
        let value = match expr {
            Expr::Constant(value) => value.clone(),
            Expr::Key(name) => self
                .values
                .get(&**name)
                .and_then(|it| str::from_utf8(it).ok())
                .into(),
            Expr::Apply(operation, arguments) => {
                let arguments: Result<Vec<_>, _> =
                    arguments.iter().map(|it| self.need(it)).collect();
                operation(&arguments?)
                    .ok_or(Stop::Failed("a filter or an operator cannot use its value"))?
            }
            Expr::IsDefined(inner) => (!self.value(inner)?.is_null()).into(),
            Expr::Default(parts) => match self.value(&parts[0])? {
                it if it.is_null() || !is_true(&it) && is_true(&self.need(&parts[2])?) => {
                    self.need(&parts[1])?
                }
                it => it,
            },
            Expr::Choice(parts) => {
                let holds = is_true(&self.need(&parts[0])?);
                self.need(&parts[if holds { 1 } else { 2 }])?
            }
            Expr::Logic(is_or, parts) => match self.need(&parts[0])? {
                first if is_true(&first) == *is_or => first,
                _ => self.need(&parts[1])?,
            },
        };
        self.built += size(&value);
        if self.built > MAX_BUILT_BYTES {
            return Err(Stop::Failed(
                "its values together pass the size limit of 8 MiB",
            ));
        }
        Ok(value)
    }
}

fn fault(key: &str, line: usize, why: &str) -> Fault {
    Fault::new(
        "InvalidTemplate",
        format!("{TEMPLATE}{key}, line {line}: {why}"),
    )
}
