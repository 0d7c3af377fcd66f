//! `scree report`.

use super::arguments::{Frame, ReportArguments};
use scree_analysis::report::{self, Options};
use scree_core::{Error, Result};

pub fn write(arguments: &ReportArguments) -> Result<String> {
    let ReportArguments { dirs, output, frame, channels } = arguments;
    if *frame == Frame::All {
        let why = "--frame all: a report shows one; give a number, or `last`";
        return Err(Error::BadInput(why.into()));
    }
    let name = if dirs.len() > 1 { "comparison.html" } else { "report.html" };
    let page = output.clone().unwrap_or_else(|| dirs[0].join(name));
    report::write(dirs, Options { frame: frame.number(), channels: (*channels).into() }, &page)?;
    Ok(format!("wrote {}, with its numbers as JSON and CSV beside it\n", page.display()))
}
