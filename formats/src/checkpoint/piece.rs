//! A piece of format 2: its number of grains, a JSON list with the name and the type of each of
//! its arrays, and then those arrays. So it depends on no struct's layout.

use super::file::{Sink, Source, require};
use bytemuck::{Pod, cast_slice, pod_collect_to_vec};
use scree_core::state::{History, PointHistory, Ragged};
use scree_core::{Grain, Result, Snapshot};
use std::io;
use std::mem::offset_of;
use std::ops::Range;

/// A field of a struct, which is stored as an array of its own.
struct Field {
    name: &'static str,
    number_type: &'static str,
    bytes: Range<usize>,
}

macro_rules! fields {
    ($of:ty; $($name:literal = $($path:ident).+: $number:ty),+) => {
        &[$(Field {
            name: $name,
            number_type: stringify!($number),
            bytes: offset_of!($of, $($path).+)..offset_of!($of, $($path).+) + size_of::<$number>(),
        }),+]
    };
}

const GRAIN: &[Field] = fields!(Grain;
    "grain.id" = id: u64, "grain.kind" = kind: u32, "grain.passes" = passes: u32,
    "grain.radius" = radius: f64, "grain.mass" = mass: f64, "grain.position" = position: [f64; 3],
    "grain.velocity" = velocity: [f64; 3], "grain.spin" = spin: [f64; 3],
    "grain.orientation" = orientation: [f64; 4]);

const CONTACT: &[Field] = fields!(History;
    "contact.partner" = partner: u64, "contact.force" = force: [f64; 3],
    "contact.rebound" = rebound: f32, "contact.inherited" = inherited: f32);

const POINT: &[Field] = fields!(PointHistory;
    "point.partner" = partner: u64, "point.arm" = arm: [f64; 3],
    "point.force" = past.force: [f64; 3], "point.torque" = past.torque: [f64; 3],
    "point.rebound" = past.rebound: f32, "point.inherited" = past.inherited: f32,
    "point.set" = past.set: f32);

const COLUMN: &str = "column.";

/// Each array's name and type, with its bytes.
#[derive(Default)]
struct Arrays(Vec<([String; 2], Vec<u8>)>);

impl Arrays {
    fn add<T: Pod>(&mut self, name: &str, number_type: &str, items: &[T]) {
        self.0.push(([name.into(), number_type.into()], cast_slice(items).to_vec()));
    }

    fn add_fields<T: Pod>(&mut self, fields: &[Field], items: &[T]) {
        for Field { name, number_type, bytes } in fields {
            let each: Vec<_> =
                items.iter().map(|item| &bytemuck::bytes_of(item)[bytes.clone()]).collect();
            self.add(name, number_type, &each.concat());
        }
    }

    fn get(&self, name: &str, number_type: &str) -> io::Result<&[u8]> {
        let found = self.0.iter().find(|(heading, _)| *heading == [name, number_type]);
        require(found.is_some()).map(|()| found.map_or(&[][..], |(_, bytes)| bytes))
    }

    fn structs<T: Pod>(&self, fields: &[Field], count: usize) -> io::Result<Vec<T>> {
        let mut items = Vec::new();
        for Field { name, number_type, bytes } in fields {
            let stored = self.get(name, number_type)?;
            require(Some(stored.len()) == count.checked_mul(bytes.len()))?;
            items.resize(count, T::zeroed());
            for (item, value) in items.iter_mut().zip(stored.chunks(bytes.len())) {
                bytemuck::bytes_of_mut(item)[bytes.clone()].copy_from_slice(value);
            }
        }
        Ok(items)
    }

    fn ragged<T: Pod>(&self, name: &str, fields: &[Field]) -> io::Result<Ragged<T>> {
        let counts: Vec<u32> = pod_collect_to_vec(self.get(name, "u32")?);
        let items = self.structs(fields, counts.iter().map(|&count| count as usize).sum())?;
        Ok(Ragged { counts, items })
    }
}

pub fn write(sink: &mut Sink, piece: &Snapshot) -> Result<()> {
    let mut arrays = Arrays::default();
    arrays.add_fields(GRAIN, &piece.bodies);
    for (index, name) in piece.names.iter().enumerate() {
        let values: Vec<f64> = piece.iter().map(|entry| entry.columns[index]).collect();
        arrays.add(&format!("{COLUMN}{name}"), "f64", &values);
    }
    arrays.add("contacts", "u32", &piece.contacts.counts);
    arrays.add_fields(CONTACT, &piece.contacts.items);
    arrays.add("points", "u32", &piece.points.counts);
    arrays.add_fields(POINT, &piece.points.items);
    arrays.add("layout", "u64", &piece.layout);

    let headings: serde_json::Value = arrays.0.iter().map(|(heading, _)| &heading[..]).collect();
    sink.word(piece.bodies.len() as u64)?;
    sink.array(headings.to_string().as_bytes())?;
    arrays.0.iter().try_for_each(|(_, bytes)| sink.array(bytes))
}

fn headings(source: &mut Source) -> io::Result<(u64, Vec<[String; 2]>)> {
    Ok((source.word()?, serde_json::from_slice(&source.array::<u8>()?)?))
}

pub fn read(source: &mut Source) -> io::Result<Snapshot> {
    let (count, headings) = headings(source)?;
    let arrays = headings.into_iter().map(|heading| Ok((heading, source.array()?)));
    let arrays = Arrays(arrays.collect::<io::Result<_>>()?);
    let bodies = arrays.structs(GRAIN, count as usize)?;
    let (mut names, mut columns) = (Vec::new(), Vec::new());
    for ([name, _], _) in &arrays.0 {
        if let Some(own) = name.strip_prefix(COLUMN) {
            names.push(own.to_owned());
            columns.push(pod_collect_to_vec::<u8, f64>(arrays.get(name, "f64")?));
        }
    }
    require(columns.iter().all(|column| column.len() == bodies.len()))?;
    Ok(Snapshot {
        columns: (0..bodies.len()).flat_map(|at| columns.iter().map(move |it| it[at])).collect(),
        contacts: arrays.ragged("contacts", CONTACT)?,
        points: arrays.ragged("points", POINT)?,
        layout: pod_collect_to_vec(arrays.get("layout", "u64")?),
        bodies,
        names,
    })
}

/// Returns how many grains it had.
pub fn skip(source: &mut Source) -> io::Result<u64> {
    let (count, headings) = headings(source)?;
    headings.iter().try_for_each(|_| source.skip_array().map(drop)).map(|()| count)
}

#[test]
fn every_field_is_stored() {
    let stored = |fields: &[Field]| fields.iter().map(|field| field.bytes.len()).sum::<usize>();
    assert_eq!([stored(GRAIN), stored(CONTACT)], [size_of::<Grain>(), size_of::<History>()]);
    assert_eq!(stored(POINT) + size_of::<f32>(), size_of::<PointHistory>(), "all but the spare");
}
