//! STL, as text or binary.

use super::triangle::{BAD_CORNER, Triangle, check_size, corner};
use crate::limits::{self, LARGEST_NUMBER, MESH};
use crate::text::{Lines, at, quoted, unreadable};
use scree_core::{Error, Result, Vec3};
use std::io::Read;
use std::path::Path;

/// Bytes of free text and of the count of facets.
const HEADER: usize = 84;
/// Bytes of a normal, three corners and an attribute.
const FACET: usize = 50;

pub(super) fn read(path: &Path, source: &str) -> Result<Vec<Triangle>> {
    let unreadable = |cause| unreadable(source, &cause);
    let (file, mut header) = (limits::open(path, MESH.file).map_err(unreadable)?, Vec::new());
    (&file).take(HEADER as u64).read_to_end(&mut header).map_err(unreadable)?;
    let held = (file.metadata().map_err(unreadable)?.len() as usize).saturating_sub(HEADER) / FACET;
    // Binary files often start with "solid" too. Text cannot pass for a count that fits the
    // length, and only UTF-16 text has a zero where the count's top byte is.
    let count = header.get(..HEADER).and_then(<[u8]>::last_chunk).map(|c| u32::from_le_bytes(*c));
    let is_utf16 = || header[2..].chunks(2).all(|pair| (pair[0] == 0) != (pair[1] == 0));
    match count {
        Some(count) if held == count as usize => {
            check_size(source, held, 0)?;
            let mut facets = vec![0; held * FACET];
            (&file).read_exact(&mut facets).map_err(unreadable)?;
            binary(&facets, source)
        }
        Some(count) if count < 1 << 24 && !is_utf16() => Err(Error::BadInput(format!(
            "{source}: announces {count} triangles but holds {held}; copy or export it again"
        ))),
        _ => ascii(path, source),
    }
}

fn binary(facets: &[u8], source: &str) -> Result<Vec<Triangle>> {
    let triangle = |(index, facet): (usize, &[u8])| {
        let (numbers, _) = facet.as_chunks::<4>();
        let corners = [1, 2, 3].map(|corner| {
            Vec3::from_fn(|axis, _| f32::from_le_bytes(numbers[3 * corner + axis]).into())
        });
        if corners.iter().flatten().all(|value| value.abs() <= LARGEST_NUMBER) {
            Ok(corners)
        } else {
            Err(Error::BadInput(format!("{source}: in triangle {}, {BAD_CORNER}", index + 1)))
        }
    };
    facets.chunks_exact(FACET).enumerate().map(triangle).collect()
}

fn ascii(path: &Path, source: &str) -> Result<Vec<Triangle>> {
    let mut lines = Lines::open(path, MESH)?;
    let (mut triangles, mut corners, mut unclosed) = (Vec::new(), Vec::new(), None);
    while let Some((line, text)) = lines.next()? {
        let fault = |message: &str| at(source, line).error(message);
        let text = text.to_ascii_lowercase();
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            unclosed = Some(line);
            check_size(source, triangles.len(), corners.len())?;
            match word {
                "vertex" => corners.push(corner(&mut words).ok_or_else(|| fault(BAD_CORNER))?),
                "endloop" => {
                    triangles.push(Triangle::try_from(&corners[..]).map_err(|_| {
                        fault("a facet needs three vertices; export the mesh again as triangles")
                    })?);
                    corners.clear();
                }
                // Walls are two-sided, so normals are not needed.
                "normal" => drop(words.nth(2)),
                "facet" | "outer" | "loop" | "endfacet" => {}
                "solid" | "color" => break,
                "endsolid" if corners.is_empty() => {
                    unclosed = None;
                    break;
                }
                _ => {
                    let word = quoted(word);
                    return Err(fault(&format!(
                        "{word} does not belong here in STL; export again"
                    )));
                }
            }
        }
    }
    match unclosed {
        Some(line) => Err(at(source, line).error(
            "the file ends without `endsolid`, so part may be lost; copy or export it again",
        )),
        None => Ok(triangles),
    }
}
