//! The time series: a record for each step, or for each stretch of steps.

use super::Names;
use super::mechanism::{JointRow, PartRow};
use super::rows::{LoadRow, SeriesRow, WorkRow};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use hdf5::H5Type;
use hdf5::types::{CompoundField, IntSize, TypeDescriptor};
use scree_core::record::Sample;
use std::sync::LazyLock;

static FIELDS: LazyLock<Vec<CompoundField>> =
    LazyLock::new(|| match SeriesRow::type_descriptor() {
        TypeDescriptor::Compound(row) => row.fields,
        _ => Vec::new(),
    });

/// What a record says of each wall, part and joint, and of their work.
#[derive(Clone, Copy, Debug)]
pub struct Readings<'a> {
    pub walls: &'a [LoadRow],
    pub parts: &'a [PartRow],
    pub joints: &'a [JointRow],
    pub work: &'a WorkRow,
}

/// Records in a row. Each has as many walls, parts and joints as the scene.
#[derive(Clone, Debug, Default)]
pub(super) struct Series {
    pub rows: Vec<SeriesRow>,
    pub walls: Vec<LoadRow>,
    pub parts: Vec<PartRow>,
    pub joints: Vec<JointRow>,
    pub work: Vec<WorkRow>,
}

impl Names {
    /// Those of a record's own fields, and those of its readings.
    pub fn columns(&self) -> [Vec<String>; 2] {
        let things = [
            (&self.walls, LoadRow::COLUMNS),
            (&self.parts, PartRow::COLUMNS),
            (&self.joints, JointRow::COLUMNS),
        ];
        let mut readings = Vec::new();
        for (names, columns) in things {
            for name in names {
                let quantities = columns.iter().flat_map(|list| list.split_whitespace());
                readings.extend(quantities.map(|quantity| format!("{quantity}.{name}")));
            }
        }
        readings.extend(WorkRow::COLUMNS.map(String::from));
        [FIELDS.iter().map(|field| field.name.clone()).collect(), readings]
    }
}

impl Readings<'_> {
    /// In the order of their columns.
    pub fn numbers(&self) -> [&[f64]; 4] {
        [
            cast_slice(self.walls),
            cast_slice(self.parts),
            cast_slice(self.joints),
            cast_slice(std::slice::from_ref(self.work)),
        ]
    }

    /// One of all of [`Names::columns`], in the record that these are of.
    pub fn column(&self, row: &SeriesRow, index: usize) -> f64 {
        let Some(field) = FIELDS.get(index) else {
            let mut all = self.numbers().into_iter().flatten();
            return all.nth(index - FIELDS.len()).copied().unwrap_or(f64::NAN);
        };
        let bytes = &bytemuck::bytes_of(row)[field.offset..][..field.ty.size()];
        match field.ty {
            TypeDescriptor::Unsigned(IntSize::U4) => {
                bytemuck::pod_read_unaligned::<u32>(bytes).into()
            }
            TypeDescriptor::Unsigned(_) => bytemuck::pod_read_unaligned::<u64>(bytes) as f64,
            _ => bytemuck::pod_read_unaligned(bytes),
        }
    }
}

impl Series {
    /// One record, of a step that was taken in `stage`.
    pub fn of(sample: &Sample, stage: usize) -> Self {
        Self {
            rows: vec![SeriesRow::new(sample, stage)],
            walls: sample.step.wall_loads.iter().map(LoadRow::from).collect(),
            parts: sample.step.mechanism.parts.iter().map(PartRow::from).collect(),
            joints: sample.step.mechanism.joints.iter().map(JointRow::from).collect(),
            work: vec![WorkRow { walls: sample.step.work.walls, motors: sample.step.work.motors }],
        }
    }

    /// Makes its one record stand for the steps of the one before it too.
    pub fn absorb(&mut self, earlier: &Self) {
        fn blend<T: Pod>(rows: &mut [T], earlier: &[T], columns: [&str; 2], share: f64) {
            let state = columns[0].split_whitespace().count();
            for (row, earlier) in rows.chunks_mut(1).zip(earlier.chunks(1)) {
                let pairs =
                    cast_slice_mut::<T, f64>(row).iter_mut().zip(cast_slice::<T, f64>(earlier));
                pairs.skip(state).for_each(|(mean, earlier)| *mean += (earlier - *mean) * share);
            }
        }
        let ([row], [before]) = (&mut self.rows[..], &earlier.rows[..]) else { return };
        row.duration += before.duration;
        row.overlap = row.overlap.max(before.overlap);
        row.input_overlap = row.input_overlap.max(before.input_overlap);
        row.residual = row.residual.max(before.residual);
        row.sweeps += before.sweeps;
        row.substeps = row.substeps.saturating_add(before.substeps);
        row.unconverged = row.unconverged.saturating_add(before.unconverged);
        row.retries = row.retries.saturating_add(before.retries);
        self.work[0].walls += earlier.work[0].walls;
        self.work[0].motors += earlier.work[0].motors;
        let share = before.duration / row.duration;
        blend(&mut self.walls, &earlier.walls, LoadRow::COLUMNS, share);
        blend(&mut self.parts, &earlier.parts, PartRow::COLUMNS, share);
        blend(&mut self.joints, &earlier.joints, JointRow::COLUMNS, share);
    }

    pub fn append(&mut self, mut later: Self) {
        self.rows.append(&mut later.rows);
        self.walls.append(&mut later.walls);
        self.parts.append(&mut later.parts);
        self.joints.append(&mut later.joints);
        self.work.append(&mut later.work);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&SeriesRow, Readings<'_>)> {
        fn of<T>(all: &[T], index: usize, rows: usize) -> &[T] {
            &all[index * (all.len() / rows)..][..all.len() / rows]
        }
        let Self { rows, walls, parts, joints, work } = self;
        rows.iter().enumerate().map(|(at, row)| {
            let count = rows.len();
            let (walls, parts) = (of(walls, at, count), of(parts, at, count));
            (row, Readings { walls, parts, joints: of(joints, at, count), work: &work[at] })
        })
    }

    /// Its bits, as a checkpoint keeps them.
    pub fn words(&self) -> [&[u64]; 5] {
        let Self { rows, walls, parts, joints, work } = self;
        [
            cast_slice(rows),
            cast_slice(walls),
            cast_slice(parts),
            cast_slice(joints),
            cast_slice(work),
        ]
    }

    pub fn from_words(words: &[Vec<u64>]) -> Self {
        fn of<T: Pod>(words: &[Vec<u64>], at: usize) -> Vec<T> {
            words.get(at).map_or(Vec::new(), |words| bytemuck::pod_collect_to_vec(words))
        }
        let (rows, mut work) = (of(words, 0), of(words, 4));
        work.resize(rows.len(), WorkRow::UNKNOWN);
        Self { rows, walls: of(words, 1), parts: of(words, 2), joints: of(words, 3), work }
    }
}
