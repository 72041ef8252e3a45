//! A cell's functions for files, over the run's folder and its available files.

use serde_json::{Value, json};

use crate::text::counted;
use crate::tools::{Call, Toolbox};
use crate::{Error, ErrorKind, Result, ToolResult, table};

impl Toolbox {
    pub(super) fn run_file_function(&self, call: &Call) -> Result<ToolResult> {
        let argument = |index: usize| call.arguments[index].as_str().unwrap_or_default();
        let tool = if call.name == "_write_file" { "write_file" } else { "read_file" };
        if call.name.ends_with("_file") && !self.tools.has_built_in(tool) {
            return Err(Error::new(
                ErrorKind::File,
                format!("the user has turned {tool} off; do without files"),
            ));
        }
        let value = match call.name.as_str() {
            "read_csv" => {
                table::as_records(table::read(&self.file_text(call.text("file_name"))?)?).into()
            }
            "write_csv" => {
                return self.write_csv(call.text("file_name"), call.arguments["rows"].clone());
            }
            "_parse_csv" => {
                json!(table::split(argument(0), argument(1).bytes().next().unwrap_or(b',')))
            }
            "_list_files" => self.files.listing().into(),
            "_has_file" => self.files.readable(argument(0)).is_ok().into(),
            "_find_file" => self.files.readable(argument(0)).map(|_| Value::Null)?,
            "_read_file" => self.file_text(argument(0))?.into(),
            "_write_file" => {
                self.write_text(argument(0), argument(1), call.arguments[2] == true)?;
                argument(1).chars().count().into()
            }
            other => return Err(Error::invalid(format!("there is no function {other} here"))),
        };
        Ok(ToolResult::default().with_value(value))
    }

    fn write_csv(&self, name: &str, mut rows: Value) -> Result<ToolResult> {
        // Before the cells are quoted, since a value may hold a comma.
        self.session.0.boundary.show_variables(&mut rows);
        let rows = table::from_json(&rows).ok_or_else(|| {
            Error::invalid("the rows are malformed; give a list of dicts, or of lists")
        })?;
        let text: String = rows.iter().map(|row| table::line(row)).collect();
        let attachments = vec![self.write_text(name, &text, false)?];
        let message = format!("Wrote {} to {name}", counted(rows.len().saturating_sub(1), "row"));
        Ok(ToolResult { attachments, ..message.into() })
    }
}
