//! Reads a cell before it runs, for the names that it binds and what we must stand in for.

use std::ops::Range;

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Alias, Expr, Keyword, Stmt};

/// `modules.py` has an object for each, named `_module_csv` and so on.
const SUPPLIED: [&str; 6] = ["asyncio", "csv", "io", "json", "re", "time"];

/// And a function for each of these, named `_sum` and so on.
const MENDED: [&str; 2] = ["next", "sum"];

pub struct Cell {
    /// With its lines where they were.
    pub code: String,
    pub assigned: Vec<String>,
    /// What takes the place of an import or a name, or nothing for an argument.
    edits: Vec<(Range<usize>, String)>,
}

impl Cell {
    /// A syntax error is left for the interpreter to report.
    pub fn read(code: &str, known: impl IntoIterator<Item = String>) -> Self {
        let mut cell = Self {
            code: code.to_owned(),
            assigned: known.into_iter().collect(),
            edits: Vec::new(),
        };
        if let Ok(parsed) = ruff_python_parser::parse_module(code) {
            cell.visit_body(parsed.suite());
        }
        cell.edits.sort_by_key(|(range, _)| range.start);
        // Of two that overlap, the outer one takes the inner with it.
        cell.edits.dedup_by(|inner, outer| inner.0.start < outer.0.end);
        while let Some((range, statements)) = cell.edits.pop() {
            let line_breaks = "\n".repeat(code[range.clone()].matches('\n').count());
            if statements.is_empty() {
                let after = &cell.code[range.end..];
                let comma = after.trim_start().starts_with(',').then(|| after.find(',')).flatten();
                cell.code.replace_range(
                    range.start..comma.map_or(range.end, |at| range.end + at + 1),
                    &line_breaks,
                );
            } else if line_breaks.is_empty() {
                cell.code.replace_range(range, &statements);
            } else {
                // An empty tuple takes up the lines of an import that had several.
                cell.code.replace_range(range, &format!("{statements}; ({line_breaks})"));
            }
        }
        cell
    }
}

fn opens_a_file(function: &Expr) -> bool {
    match function {
        Expr::Name(name) => name.id == "open",
        Expr::Attribute(method) => {
            matches!(method.attr.as_str(), "open" | "read_text" | "write_text")
        }
        _ => false,
    }
}

fn bound_name(alias: &Alias) -> &str {
    alias.asname.as_ref().unwrap_or(&alias.name)
}

impl<'a> Visitor<'a> for Cell {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let is_supplied = |alias: &Alias| SUPPLIED.contains(&alias.name.as_str());
        match statement {
            Stmt::FunctionDef(function) => self.assigned.push(function.name.to_string()),
            Stmt::ClassDef(class) => self.assigned.push(class.name.to_string()),
            Stmt::Import(import) if import.names.iter().any(is_supplied) => {
                let each = import.names.iter().map(|alias| match &alias.asname {
                    _ if is_supplied(alias) => {
                        format!("{} = _module_{}", bound_name(alias), alias.name)
                    }
                    Some(bound) => format!("import {} as {bound}", alias.name),
                    None => format!("import {}", alias.name),
                });
                self.edits.push((import.range.into(), each.collect::<Vec<_>>().join("; ")));
            }
            Stmt::ImportFrom(import) => {
                if let Some(module) =
                    import.module.as_ref().filter(|name| SUPPLIED.contains(&name.as_str()))
                {
                    let each = import.names.iter().map(|alias| {
                        format!("{} = _module_{module}.{}", bound_name(alias), alias.name)
                    });
                    self.edits.push((import.range.into(), each.collect::<Vec<_>>().join("; ")));
                }
            }
            _ => {}
        }
        walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        if let Expr::Name(name) = expression
            && name.ctx.is_store()
        {
            self.assigned.push(name.id.to_string());
        }
        if let Expr::Call(call) = expression
            && opens_a_file(&call.func)
        {
            // Monty refuses these. Its files are UTF-8, and their line ends stay as they are.
            let is_moot = |keyword: &&Keyword| {
                keyword
                    .arg
                    .as_ref()
                    .is_some_and(|name| matches!(name.as_str(), "encoding" | "errors" | "newline"))
            };
            let moot = call.arguments.keywords.iter().filter(is_moot);
            self.edits.extend(moot.map(|keyword| (keyword.range.into(), String::new())));
        }
        if let Expr::Call(call) = expression
            && let Expr::Name(name) = &*call.func
            && MENDED.contains(&name.id.as_str())
            && !self.assigned.iter().any(|own| *own == name.id)
        {
            self.edits.push((name.range.into(), format!("_{}", name.id)));
        }
        walk_expr(self, expression);
    }
}
