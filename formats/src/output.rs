//! A file or stream that the user has named for an export or a report.

use crate::Folder;
use crate::durable::{Draft, cannot, folder_of};
use scree_core::{Error, Result};
use serde::Serialize;
use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

/// Lets `write` fill `output`, or for `-` standard output. A file is replaced only by a complete
/// one, and never if it is among the results in `folder`.
pub fn deliver(
    folder: &Folder,
    output: &Path,
    write: impl FnOnce(&mut Sink) -> Result<()>,
) -> Result<()> {
    check("--output", output, ("one of the results", &|target| folder.owns(target)))?;
    deliver_checked(output, write)
}

/// Refuses the path that `option` gives if it cannot be written, or as `input` if it `is_input`.
pub fn check(
    option: &str,
    output: &Path,
    (input, is_input): (&str, &dyn Fn(&Path) -> bool),
) -> Result<()> {
    let refuse = |why: &str| Err(Error::BadInput(format!("{option} {}: {why}", output.display())));
    if output == Path::new("-") {
        Ok(())
    } else if output.is_dir() {
        refuse("this is a folder; name a file")
    } else if !is_stream(output) && output.canonicalize().is_ok_and(|target| is_input(&target)) {
        refuse(&format!("this is {input}; choose another name"))
    } else if !folder_of(output).exists() {
        refuse("its folder does not exist; create it first")
    } else {
        Ok(())
    }
}

/// For a file that goes with an output, and that the user has not named. Refuses it if something is
/// there, unless `is_ours` knows that by its first kilobytes for one that Scree wrote.
pub fn claim(path: &Path, is_ours: impl Fn(&str) -> bool) -> Result<()> {
    let mut start = Vec::new();
    if path.is_file() {
        let read = File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut start));
        read.map_err(cannot("read", path))?;
    }
    if path.symlink_metadata().is_err() || is_ours(&String::from_utf8_lossy(&start)) {
        return Ok(());
    }
    Err(Error::BadInput(format!(
        "{} would be replaced, and is not from an earlier report or export; move it, or choose \
         another --output",
        path.display()
    )))
}

/// [`claim`]s the name of `output` with one more extension. A stream has nothing beside it.
pub fn claim_beside(
    output: &Path,
    extension: &str,
    is_ours: impl Fn(&str) -> bool,
) -> Result<Option<PathBuf>> {
    if output == Path::new("-") || is_stream(output) {
        return Ok(None);
    }
    let path = output.with_added_extension(extension);
    claim(&path, is_ours).map(|()| Some(path))
}

/// [`check`]s a second output, which must be neither the first nor among the results in `folder`.
pub fn check_beside(folder: &Folder, output: &Path, (option, path): (&str, &Path)) -> Result<()> {
    check(option, path, ("one of the results", &|target| folder.owns(target)))?;
    let real = |path: &Path| {
        let unmade = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(unmade)
    };
    if real(path) == real(output) {
        let path = path.display();
        return Err(Error::BadInput(format!(
            "{option} {path}: that is --output; choose another name"
        )));
    }
    Ok(())
}

/// A pipe, a device or a file that the shell has opened must not be replaced by another.
pub(crate) fn is_stream(output: &Path) -> bool {
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    descriptors.iter().any(|path| output.starts_with(path)) || output.exists() && !output.is_file()
}

/// [`deliver`], for a path that has passed [`check`].
pub fn deliver_checked(output: &Path, write: impl FnOnce(&mut Sink) -> Result<()>) -> Result<()> {
    let write_to = |target: &mut dyn Write| {
        let stream = BufWriter::new(Stream { target, reader_left: false });
        let mut sink = Sink { stream, output };
        let written =
            write(&mut sink).and_then(|()| sink.stream.flush().map_err(cannot("write", output)));
        if sink.stream.get_ref().reader_left { Ok(()) } else { written }
    };
    if output == Path::new("-") {
        return write_to(&mut io::stdout().lock());
    }
    if is_stream(output) {
        let stream = File::options().append(true).open(output);
        return write_to(&mut stream.map_err(cannot("write", output))?);
    }
    let draft = Draft::beside_others(output.canonicalize().unwrap_or_else(|_| output.into()));
    let mut file = File::create(draft.path()).map_err(cannot("write", output))?;
    write_to(&mut file)?;
    draft.commit().map(drop)
}

/// Makes a folder for several outputs, unless it is there.
pub fn make_folder(path: &Path) -> Result<()> {
    if path.exists() && !path.is_dir() {
        return Err(Error::BadInput(format!(
            "{}: a file is in the way of this folder; move it, or choose another --output",
            path.display()
        )));
    }
    std::fs::create_dir_all(path).map_err(cannot("create", path))
}

struct Stream<'a> {
    target: &'a mut dyn Write,
    /// The other end of a pipe, such as `head`, has had enough.
    reader_left: bool,
}

impl Stream<'_> {
    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.reader_left |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.target.write(bytes);
        self.watch(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.target.flush();
        self.watch(flushed)
    }
}

/// An output while it is being written.
pub struct Sink<'a> {
    stream: BufWriter<Stream<'a>>,
    output: &'a Path,
}

impl Sink<'_> {
    pub fn line(&mut self, text: impl Display) -> Result<()> {
        writeln!(self.stream, "{text}").map_err(cannot("write", self.output))
    }

    /// Lets `write` add rows of CSV.
    pub fn table(&mut self, write: impl FnOnce(&mut Table) -> Result<()>) -> Result<()> {
        let stream: &mut dyn Write = &mut self.stream;
        let csv = csv::WriterBuilder::new().has_headers(false).from_writer(stream);
        let mut table = Table { csv, output: self.output };
        write(&mut table)?;
        table.csv.flush().map_err(cannot("write", self.output))
    }
}

pub struct Table<'a> {
    csv: csv::Writer<&'a mut dyn Write>,
    output: &'a Path,
}

impl Table<'_> {
    /// Floats get the fewest digits that read back exactly.
    pub fn row(&mut self, fields: impl Serialize) -> Result<()> {
        self.csv.serialize(fields).map_err(cannot("write", self.output))
    }
}

/// Puts an apostrophe before a name that a spreadsheet would run as a formula.
pub fn as_text(name: &str) -> Cow<'_, str> {
    if name.starts_with(['\t', '\r', '\n']) || name.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{name}").into()
    } else {
        name.into()
    }
}
