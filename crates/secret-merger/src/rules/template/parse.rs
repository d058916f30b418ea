//! Turns minijinja's syntax tree into ours, and refuses all that ours lacks. minijinja's messages
//! may quote the template, so only their lines are passed on.

use std::collections::BTreeSet;

use minijinja::machinery::ast::{self, BinOpKind, CallArg, Stmt, UnaryOpKind};
use minijinja::machinery::{self, Token};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use serde_json::Value;

use super::{Expr, Piece, Template, fault, operations};
use crate::rules::list::is_key;
use crate::rules::notice::Fault;

/// The parser recurses over a chain such as `a | b | c`, and over each `elif`.
const MAX_TOKENS_IN_TAG: usize = 128;
const MAX_ELIFS: usize = 64;

const INVALID: &str = "not a valid template; expected a form such as {{ key | filter }}";
const TOO_LONG: &str = "a tag has more than 128 words and signs, or there are more than 64 elif";
const UNSUPPORTED: &str = "a template has only keys, filters, defaults and conditions: no loops, set, \
                           functions, slices, named arguments or arithmetic";

impl<'a> Template<'a> {
    pub(in crate::rules) fn parse(key: &'a str, text: &str) -> Result<Self, Fault> {
        let invalid = |error: minijinja::Error| fault(key, error.line().unwrap_or(1), INVALID);
        let syntax = SyntaxConfig::builder().keep_trailing_newline(true).build();
        let syntax = syntax.map_err(invalid)?;
        let (mut in_tag, mut elifs) = (0, 0);
        for token in machinery::tokenize(text, false, syntax.clone()) {
            let (token, span) = token.map_err(invalid)?;
            in_tag = if matches!(token, Token::VariableEnd | Token::BlockEnd) {
                0
            } else {
                in_tag + 1
            };
            elifs += usize::from(matches!(token, Token::Ident("elif")));
            if in_tag > MAX_TOKENS_IN_TAG || elifs > MAX_ELIFS {
                return Err(fault(key, span.start_line as usize, TOO_LONG));
            }
        }
        let tree = machinery::parse(text, "", syntax).map_err(invalid)?;
        let mut reader = Reader {
            names: BTreeSet::new(),
            line: 1,
        };
        let pieces = reader
            .pieces(&[tree])
            .map_err(|why| fault(key, reader.line, why))?;
        Ok(Self {
            key,
            names: reader.names,
            pieces,
        })
    }
}

struct Reader {
    names: BTreeSet<String>,
    line: usize,
}

type Read<T> = Result<T, &'static str>;

impl Reader {
    fn pieces(&mut self, statements: &[Stmt]) -> Read<Vec<Piece>> {
        let mut pieces = Vec::new();
        for statement in statements {
            match statement {
                Stmt::Template(it) => pieces.extend(self.pieces(&it.children)?),
                Stmt::EmitRaw(it) => {
                    self.line = it.span().end_line as usize;
                    pieces.push(Piece::Value(self.line, Expr::Constant(it.raw.into())));
                }
                Stmt::EmitExpr(it) => {
                    self.line = it.span().start_line as usize;
                    pieces.push(Piece::Value(self.line, self.expr(&it.expr)?));
                }
                Stmt::IfCond(it) => {
                    self.line = it.span().start_line as usize;
                    let (line, test) = (self.line, self.expr(&it.expr)?);
                    pieces.push(Piece::If(
                        line,
                        test,
                        self.pieces(&it.true_body)?,
                        self.pieces(&it.false_body)?,
                    ));
                }
                _ => return Err(UNSUPPORTED),
            }
        }
        Ok(pieces)
    }

    fn expr(&mut self, expr: &ast::Expr) -> Read<Expr> {
        use ast::Expr::*;
        let is_data = |expr: &ast::Expr| matches!(expr, Var(it) if it.id == "data");
        let not = |expr| Expr::Apply(operations::not, vec![expr]);
        Ok(match expr {
            Const(it) => Expr::Constant(constant(&it.value).ok_or(UNSUPPORTED)?),
            Var(it) => self.key(Some(it.id))?,
            GetAttr(it) if is_data(&it.expr) => self.key(Some(it.name))?,
            GetItem(it) if is_data(&it.expr) => match &it.subscript_expr {
                Const(name) => self.key(name.value.as_str())?,
                _ => self.key(None)?,
            },
            GetItem(it) => Expr::Apply(operations::item, self.all([&it.expr, &it.subscript_expr])?),
            List(it) => Expr::Apply(operations::list, self.all(&it.items)?),
            Map(it) => {
                let pairs = it
                    .keys
                    .iter()
                    .zip(&it.values)
                    .flat_map(|(key, value)| [key, value]);
                Expr::Apply(operations::mapping, self.all(pairs)?)
            }
            UnaryOp(it) => match it.op {
                UnaryOpKind::Not => not(self.expr(&it.expr)?),
                UnaryOpKind::Neg => Expr::Apply(operations::negate, self.all([&it.expr])?),
            },
            BinOp(it) => {
                let sides = [self.expr(&it.left)?, self.expr(&it.right)?];
                match it.op {
                    BinOpKind::ScAnd => Expr::Logic(false, sides.into()),
                    BinOpKind::ScOr => Expr::Logic(true, sides.into()),
                    _ => Expr::Apply(
                        operations::operator(&it.op).ok_or(UNSUPPORTED)?,
                        sides.into(),
                    ),
                }
            }
            IfExpr(it) => {
                let otherwise = it
                    .false_expr
                    .as_ref()
                    .map_or(Ok(nothing()), |it| self.expr(it))?;
                Expr::Choice(
                    [
                        self.expr(&it.test_expr)?,
                        self.expr(&it.true_expr)?,
                        otherwise,
                    ]
                    .into(),
                )
            }
            Test(it) => match it.name {
                "defined" => Expr::IsDefined(self.expr(&it.expr)?.into()),
                "undefined" => not(Expr::IsDefined(self.expr(&it.expr)?.into())),
                _ => return Err("there is no such test"),
            },
            Filter(it) => self.filter(it)?,
            _ => return Err(UNSUPPORTED),
        })
    }

    fn filter(&mut self, filter: &ast::Filter) -> Read<Expr> {
        let mut arguments = self.all(&filter.expr)?;
        for argument in &filter.args {
            let CallArg::Pos(argument) = argument else {
                return Err(UNSUPPORTED);
            };
            arguments.push(self.expr(argument)?);
        }
        let wrong_count = "a filter has too many or too few arguments";
        if matches!(filter.name, "default" | "d") {
            arguments.resize_with(arguments.len().max(3), nothing);
            return Ok(Expr::Default(
                arguments.try_into().map_err(|_| wrong_count)?,
            ));
        }
        let (counts, operation) =
            operations::filter(filter.name).ok_or("there is no such filter")?;
        let is_whole = counts.contains(&filter.args.len());
        is_whole
            .then_some(Expr::Apply(operation, arguments))
            .ok_or(wrong_count)
    }

    fn all<'e>(&mut self, all: impl IntoIterator<Item = &'e ast::Expr<'e>>) -> Read<Vec<Expr>> {
        all.into_iter().map(|it| self.expr(it)).collect()
    }

    fn key(&mut self, name: Option<&str>) -> Read<Expr> {
        let name = name.filter(|name| is_key(name));
        let name = name.ok_or("a key must be spelt out, as in password or data[\"tls.crt\"]")?;
        self.names.insert(name.to_owned());
        Ok(Expr::Key(name.to_owned()))
    }
}

fn nothing() -> Expr {
    Expr::Constant("".into())
}

fn constant(value: &minijinja::Value) -> Option<Value> {
    match value.kind() {
        ValueKind::String => value.as_str().map(Value::from),
        ValueKind::Bool => Some(value.is_true().into()),
        ValueKind::Number => value.to_string().parse().ok(),
        _ => None,
    }
}
