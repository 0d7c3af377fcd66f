//! Wavefront OBJ: its vertices and faces.

use super::triangle::{BAD_CORNER, Triangle, check_size, corner};
use crate::limits::{MESH, MOST_CORNERS};
use crate::text::{Lines, at, quoted};
use scree_core::{Result, Vec3};
use std::path::Path;

pub(super) fn read(path: &Path, source: &str) -> Result<Vec<Triangle>> {
    let mut lines = Lines::open(path, MESH)?;
    let (mut vertices, mut triangles, mut statement) = (Vec::new(), Vec::new(), String::new());
    while let Some((line, text)) = lines.next()? {
        let fault = |message: &str| at(source, line).error(message);
        let text = text.split('#').next().unwrap_or_default().trim_end();
        statement.extend([text.trim_end_matches('\\'), " "]);
        if text.ends_with('\\') {
            continue;
        }
        let mut words = statement.split_whitespace();
        match words.next() {
            Some("v") => vertices.push(corner(&mut words).ok_or_else(|| fault(BAD_CORNER))?),
            Some("f") => {
                let look_up = |word| {
                    vertex(word, &vertices).ok_or_else(|| {
                        let (word, count) = (quoted(word), vertices.len());
                        fault(&format!(
                            "{word} is none of the {count} vertices above, which count from 1; \
                             export the mesh again"
                        ))
                    })
                };
                let face = words.take(MOST_CORNERS + 1).map(look_up).collect::<Result<Vec<_>>>()?;
                if face.len() > MOST_CORNERS {
                    return Err(fault(&format!(
                        "this face is over the limit of {MOST_CORNERS} corners; export the mesh as \
                         triangles"
                    )));
                }
                cut_into_triangles(face, &mut triangles).ok_or_else(|| {
                    fault("this face is not a simple polygon; export the mesh as triangles")
                })?;
            }
            Some("surf") => {
                return Err(fault("free-form surfaces are not read; export them as triangles"));
            }
            _ => {}
        }
        check_size(source, triangles.len(), vertices.len())?;
        statement.clear();
    }
    Ok(triangles)
}

/// The vertex that `7`, `7/2/5` or, counting back, `-1` stands for.
fn vertex(word: &str, vertices: &[Vec3]) -> Option<Vec3> {
    let number: isize = word.split('/').next()?.parse().ok()?;
    let index = match number {
        1.. => number.unsigned_abs() - 1,
        _ => vertices.len().checked_add_signed(number)?,
    };
    vertices.get(index).copied()
}

/// Clips ears off a polygon, so that the notch of a concave face stays open.
fn cut_into_triangles(mut face: Vec<Vec3>, triangles: &mut Vec<Triangle>) -> Option<()> {
    let first = *face.first()?;
    let normal: Vec3 = face.windows(2).map(|e| (e[0] - first).cross(&(e[1] - first))).sum();
    let turn = |a: &Vec3, b: &Vec3, c: &Vec3| (b - a).cross(&(c - a)).dot(&normal);
    while face.len() > 3 {
        let count = face.len();
        let corners = |tip: usize| [tip + count - 1, tip, tip + 1].map(|at| face[at % count]);
        let is_ear = |&tip: &usize| {
            let [a, b, c] = &corners(tip);
            let covers = |p: &Vec3| {
                ![a, b, c].contains(&p)
                    && [(a, b), (b, c), (c, a)].iter().all(|(from, to)| turn(from, to, p) >= 0.0)
            };
            turn(a, b, c) == 0.0 || (turn(a, b, c) > 0.0 && !face.iter().any(covers))
        };
        let tip = (0..count).find(is_ear)?;
        triangles.push(corners(tip));
        face.remove(tip);
    }
    triangles.push(face.try_into().ok()?);
    Some(())
}
