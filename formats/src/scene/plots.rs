//! `[[plots]]`: what the report is to draw of the series, or of a heap.

use super::document::{Files, number_at};
use super::fields::{Fields, Item};
use super::formula::{Formula, Term};
use crate::results::Names;
use crate::text::{quoted, suggestion};
use scree_core::Result;

const CURVE_KEYS: [&str; 7] = ["x", "y", "x_label", "y_label", "stages", "points", "mean"];

#[derive(Clone, Debug)]
pub struct Plot {
    pub title: String,
    pub subject: Subject,
}

#[derive(Clone, Debug)]
pub enum Subject {
    Series(Box<Curves>),
    /// The surface of the bed along x (0) or y (1), or else from its axis outward.
    Profile {
        along: Option<usize>,
    },
}

#[derive(Clone, Debug)]
pub struct Curves {
    pub x: Formula,
    pub y: Vec<Formula>,
    pub labels: [String; 2],
    /// By name; none stands for all.
    pub stages: Vec<String>,
    /// How many a curve has at most.
    pub points: usize,
    /// If set, each stage is one point: the means over this share of it, at its end.
    pub mean: Option<f64>,
}

fn tables<'a>(root: &Fields<'a>) -> Result<Vec<Fields<'a>>> {
    root.listed("plots", &[&["title", "profile"], &CURVE_KEYS[..]].concat())
}

pub(super) fn read(root: &Fields) -> Result<Vec<Plot>> {
    let mut plots: Vec<Plot> = Vec::new();
    for fields in tables(root)? {
        let item = fields.need("title", "\"Shear stress\"")?;
        let title = text(&item)?;
        if plots.iter().any(|plot| plot.title == title) {
            return Err(item.error("is that of an earlier plot; give each its own"));
        }
        let ways = [("radial", None), ("x", Some(0)), ("y", Some(1))];
        let subject = match fields.optional("profile", |item| item.choice("profile", &ways))? {
            Some(along) => {
                fields.forbid(&CURVE_KEYS, "cannot go with `profile`; make two plots")?;
                Subject::Profile { along }
            }
            None => Subject::Series(Box::new(curves(&fields)?)),
        };
        plots.push(Plot { title, subject });
    }
    Ok(plots)
}

fn text(item: &Item) -> Result<String> {
    item.label(item.text()?).map(String::from)
}

/// A list of texts, or one alone.
fn texts<'a>(fields: &Fields<'a>, key: &str) -> Result<Vec<Item<'a>>> {
    let Some(item) = fields.get(key) else { return Ok(Vec::new()) };
    if item.as_text().is_some() {
        return Ok(vec![item]);
    }
    match item.list("text in quotes, or a list of such")? {
        list if list.is_empty() => Err(item.error("is empty; fill it in or remove it")),
        list => Ok(list),
    }
}

fn formula(item: &Item) -> Result<Formula> {
    Formula::parse(item.text()?).map_err(|fault| item.error(fault))
}

fn curves(fields: &Fields) -> Result<Curves> {
    fields.need("y", "\"force_z.floor\"")?;
    let x = fields.or("x", "time", formula)?;
    let y: Vec<Formula> = texts(fields, "y")?.iter().map(formula).collect::<Result<_>>()?;
    let label = |key, unsaid: &str| Ok(fields.optional(key, text)?.unwrap_or(unsaid.into()));
    let lone = if let [only] = &y[..] { only.text.as_str() } else { "" };
    let labels: [Result<String>; 2] = [label("x_label", &x.text), label("y_label", lone)];
    let [x_label, y_label] = labels;
    let mean = fields.optional("mean", |item| {
        item.within(0.001..=1.0, ": the share of each stage, at its end, to average over")
    })?;
    if mean.is_some() {
        fields.forbid(&["points"], "cannot go with `mean`, which gives a point for each stage")?;
    }
    Ok(Curves {
        labels: [x_label?, y_label?],
        stages: texts(fields, "stages")?.iter().map(text).collect::<Result<_>>()?,
        points: fields.optional("points", |item| item.whole(2..=10_000))?.unwrap_or(300) as usize,
        mean,
        x,
        y,
    })
}

/// Refuses plots of what the run will not have.
pub(super) fn check(root: &Fields, names: &Names) -> Result<()> {
    if read(root)?.is_empty() {
        return Ok(());
    }
    let (columns, scene) = (names.columns().concat(), root.table.to_toml(Files::ByPath));
    let fault = |term: &Term| match term {
        Term::Column(name) | Term::First(name) => {
            match columns.iter().filter(|column| *column == name).count() {
                1 => None,
                0 => Some(format!(
                    "names the unknown column {}; {}",
                    quoted(name),
                    suggestion(name, columns.iter().map(String::as_str))
                )),
                _ => Some(format!("names {}, which two things have; rename one", quoted(name))),
            }
        }
        Term::Setting(key) => number_at(&scene, key.split('.'))
            .is_none()
            .then(|| format!("names {}, which is not a number of the scene", quoted(key))),
    };
    for fields in tables(root)? {
        for item in texts(&fields, "stages")? {
            item.one_of("stage", names.stages.iter().map(String::as_str))?;
        }
        for item in [texts(&fields, "x")?, texts(&fields, "y")?].concat() {
            if let Some(fault) = formula(&item)?.terms.iter().find_map(fault) {
                return Err(item.error(fault));
            }
        }
    }
    Ok(())
}
