//! What the readers of every mesh format share.

use crate::limits::{LARGEST_NUMBER, MOST_TRIANGLES};
use crate::text;
use scree_core::{Error, Result, Vec3};

pub(crate) type Triangle = [Vec3; 3];

/// The point that the next three words give.
pub(super) fn corner<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Vec3> {
    let mut next = || text::number(words.next()?).filter(|value| value.abs() <= LARGEST_NUMBER);
    Some(Vec3::new(next()?, next()?, next()?))
}

pub(super) const BAD_CORNER: &str =
    "a vertex needs three finite numbers; mend it or export the mesh again";

/// Refuses a mesh once it has shown too many triangles, or more vertices than those could have.
pub(super) fn check_size(source: &str, triangles: usize, vertices: usize) -> Result<()> {
    if triangles > MOST_TRIANGLES || vertices > 3 * MOST_TRIANGLES {
        return Err(Error::BadInput(format!(
            "{source}: is over the limit of {MOST_TRIANGLES} triangles, with three vertices each; \
             export a coarser mesh"
        )));
    }
    Ok(())
}
