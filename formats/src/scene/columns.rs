//! `[fields]`: columns of the user's own, with their first values.

use super::fields::Fields;
use scree_core::Result;
use scree_core::model::{Column, Columns};

/// The names that frames, exports and the API give to what every grain has.
const TAKEN: &str = "id kind passes radius mass position velocity spin orientation force x y z vx vy vz wx wy wz qw qx qy qz";

/// Each adds eight bytes to every grain and ghost.
const MOST: usize = 64;

/// With [`Columns::PEAK_LOAD`] as the last, if the scene asks for it.
pub(super) fn read(root: &Fields) -> Result<Columns> {
    let (columns, name) = (own(root)?, Columns::PEAK_LOAD);
    if super::settings::output(root)?.stress
        && let Some(fields) = root.optional("fields", |item| item.any_table())?
    {
        fields.forbid(&Columns::STRESS, "is a name that `output.stress` takes; choose another")?;
    }
    let asked = root.get("fuel").and_then(|fuel| fuel.any_table().ok()?.get(name));
    match asked {
        Some(item) if item.flag()? => match columns.names().iter().any(|own| own == name) {
            true => Err(item.error("adds a field that [fields] has already; rename that")),
            false => Ok(columns.and(&[name])),
        },
        _ => Ok(columns),
    }
}

fn own(root: &Fields) -> Result<Columns> {
    let mut columns = Columns::default();
    let Some(table) = root.get("fields") else { return Ok(columns) };
    let fields = table.any_table()?;
    table.at_most(MOST, fields.entries().count(), "fields")?;
    for (name, item) in fields.entries() {
        let mut taken = TAKEN.split(' ').chain(Columns::STANDARD).chain(Columns::FORCE);
        if taken.any(|taken| taken.eq_ignore_ascii_case(name)) {
            return Err(item.error("is a name that every particle has already; choose another"));
        }
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        if !name.starts_with(|first: char| first.is_ascii_alphabetic())
            || !name.chars().all(is_plain)
        {
            return Err(item
                .error("needs a name of ASCII letters, digits and `_` that begins with a letter"));
        }
        columns.0.push(Column { name: name.into(), first: item.number()? });
    }
    Ok(columns)
}
