//! `scree report`.

use super::arguments::{Frame, ReportArguments};
use scree_analysis::Channels;
use scree_analysis::report::{self, Options};
use scree_core::{Error, Result};

pub fn write(arguments: &ReportArguments) -> Result<String> {
    let ReportArguments { dirs, output, frame, channels, edges } = arguments;
    if *frame == Frame::All {
        let why = "--frame all: a report shows one; give a number, or `last`";
        return Err(Error::BadInput(why.into()));
    }
    let channels = edges.clone().unwrap_or(Channels::Equal((*channels).into()));
    let options = Options { frame: frame.number(), channels };
    let page = report::write(dirs, options, output.as_deref())?;
    Ok(format!("wrote {}, with its numbers as JSON and CSV beside it\n", page.display()))
}
