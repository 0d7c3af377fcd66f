//! How long a pass takes, in turnovers: the grains removed meanwhile, over those in the bed.
//!
//! The grains that are still inside are the slow ones, so a mean over those that have left is too
//! short. The estimator of Kaplan and Meier (1958) counts each for as long as it has been watched.

use crate::run::Run;
use scree_core::{Result, Vec3};
use scree_formats::results::{EventKind, EventRow};
use std::collections::HashMap;

/// Passes are sorted into this many bands of inlet radius.
const BANDS: usize = 4;

/// Bins in a turnover.
const BINS: f64 = 200.0;

/// A distribution's mean is given once this share of it has been seen.
const COMPLETE: f64 = 0.99;

/// Passes by their length. For each bin: how many ended at an outlet, and how many were
/// seen no further.
#[derive(Clone, Debug, Default)]
pub struct Passes(Vec<[u64; 2]>);

/// The distribution that [`Passes`] point to. Lengths are in turnovers.
#[derive(Clone, Debug)]
pub struct Distribution {
    pub left: u64,
    /// Still inside, or escaped.
    pub unfinished: u64,
    pub curve: Vec<Ended>,
    /// The share that the curve ends at.
    pub reach: f64,
    /// NaN unless it reaches nearly all.
    pub mean: f64,
    pub mean_error: f64,
}

/// The share of passes that have ended by a length, and its standard error.
#[derive(Clone, Copy, Debug)]
pub struct Ended {
    pub length: f64,
    pub share: f64,
    pub error: f64,
}

impl Passes {
    pub fn add(&mut self, turnovers: f64, ended: bool) {
        let bin = (turnovers * BINS) as usize;
        self.0.resize(self.0.len().max(bin + 1), [0; 2]);
        self.0[bin][usize::from(!ended)] += 1;
    }

    /// Errors are by Greenwood's formula.
    pub fn distribution(&self) -> Distribution {
        let [left, unfinished] = [0, 1].map(|way| self.0.iter().map(|bin| bin[way]).sum::<u64>());
        let mut watched = (left + unfinished) as f64;
        let (mut inside, mut variance, mut curve) = (1.0, 0.0, Vec::new());
        let (mut area, mut terms) = (0.0, Vec::new());
        for (bin, &[ends, losses]) in self.0.iter().enumerate() {
            // Those that were lost from sight were watched for half the bin on average.
            let (ends, at_risk) = (ends as f64, watched - 0.5 * losses as f64);
            let before = inside;
            inside *= 1.0 - ends / at_risk;
            area += 0.5 * (before + inside) / BINS;
            let term = if ends < at_risk { ends / (at_risk * (at_risk - ends)) } else { 0.0 };
            variance += term;
            terms.push((area, term));
            let (length, error) = ((bin + 1) as f64 / BINS, inside * f64::sqrt(variance));
            curve.push(Ended { length, share: 1.0 - inside, error });
            watched -= ends + losses as f64;
        }
        let spread: f64 = terms.iter().map(|(so_far, term)| (area - so_far).powi(2) * term).sum();
        let reach = curve.last().map_or(f64::NAN, |last| last.share);
        let [mean, mean_error] =
            if reach >= COMPLETE { [area, spread.sqrt()] } else { [f64::NAN; 2] };
        Distribution { left, unfinished, curve, reach, mean, mean_error }
    }
}

impl Distribution {
    pub fn entered(&self) -> u64 {
        self.left + self.unfinished
    }

    /// The length by which `share` of the passes have ended; NaN if that was not seen.
    pub fn quantile(&self, share: f64) -> f64 {
        self.curve.iter().position(|point| point.share >= share).map_or(f64::NAN, |at| {
            let (to, before) = (self.curve[at], self.curve[..at].last().map_or(0.0, |it| it.share));
            to.length - (to.share - share) / (to.share - before) / BINS
        })
    }
}

#[derive(Default)]
pub struct Residence {
    /// Of those that began at an inlet.
    pub all: Passes,
    /// With each band's least and greatest radius, m.
    pub by_radius: Vec<([f64; 2], Passes)>,
    pub by_kind: Vec<Passes>,
    /// Those that began in a simulated stage, and those that began in a replayed one.
    pub by_method: [Passes; 2],
    /// The time until the grains that the run began with first left.
    pub first_bed: Passes,
}

struct Entry {
    /// How many had been removed by then.
    removed: u64,
    band: usize,
    kind: usize,
    is_replayed: bool,
}

impl Residence {
    pub fn of(run: &Run, axis: &Vec3) -> Result<Self> {
        if run.inventory.is_nan() || run.inventory == 0.0 {
            return Ok(Self::default());
        }
        let radial = |position: [f64; 3]| (Vec3::from(position) - axis).xy().norm();
        let (mut least, mut most) = (f64::INFINITY, 0.0_f64);
        run.visit_events(|kind, &EventRow { position, .. }| {
            if kind == EventKind::Inlet {
                (least, most) = (least.min(radial(position)), most.max(radial(position)));
            }
        })?;
        let edge = |band: usize| least + (most - least) * band as f64 / BANDS as f64;
        let residence = Self {
            by_radius: (0..BANDS).map(|b| ([edge(b), edge(b + 1)], Passes::default())).collect(),
            by_kind: vec![Passes::default(); run.names().kinds.len()],
            ..Self::default()
        };
        let first_bed = Some(run.frames().first().map_or(0, |frame| frame.bodies));
        let mut watch =
            Watch { residence, inventory: run.inventory, first_bed, ..Watch::default() };
        let mut gaps = run.gaps.iter().filter(|gap| !gap.is_quiet).peekable();
        run.visit_events(|kind, event| {
            while gaps.next_if(|gap| gap.seconds.start < event.time).is_some() {
                watch.lose_sight();
            }
            if kind == EventKind::Inlet {
                let band = (1..BANDS).filter(|&band| radial(event.position) > edge(band)).count();
                let span = run.stages.get(run.stages.partition_point(|it| it.end < event.time));
                let is_replayed = span.is_some_and(|span| run.is_replay(span));
                let entry =
                    Entry { removed: watch.removed, band, kind: event.kind as usize, is_replayed };
                watch.inside.insert(event.id, entry);
            } else {
                watch.leave(event.id, kind == EventKind::Outlet);
            }
        })?;
        watch.lose_sight();
        let mut residence = watch.residence;
        residence.by_radius.retain(|(_, passes)| !passes.0.is_empty());
        Ok(residence)
    }
}

/// The passes that are under way.
#[derive(Default)]
struct Watch {
    residence: Residence,
    inventory: f64,
    removed: u64,
    inside: HashMap<u64, Entry>,
    /// How many of the first bed are inside, while they can be told from the rest.
    first_bed: Option<u64>,
}

impl Watch {
    /// A pass has `ended` at an outlet; otherwise the grain has escaped.
    fn leave(&mut self, id: u64, ended: bool) {
        self.removed += u64::from(ended);
        if let Some(entry) = self.inside.remove(&id) {
            self.count(&entry, ended);
        } else if let Some(inside) = &mut self.first_bed {
            *inside = inside.saturating_sub(1);
            self.residence.first_bed.add(self.removed as f64 / self.inventory, ended);
        }
    }

    /// At a gap or at the end, all that are inside count for as long as they were seen.
    fn lose_sight(&mut self) {
        std::mem::take(&mut self.inside).values().for_each(|entry| self.count(entry, false));
        for _ in 0..self.first_bed.take().unwrap_or(0) {
            self.residence.first_bed.add(self.removed as f64 / self.inventory, false);
        }
    }

    fn count(&mut self, entry: &Entry, ended: bool) {
        let Residence { all, by_radius, by_kind, by_method, .. } = &mut self.residence;
        let groups =
            [all, &mut by_radius[entry.band].1, &mut by_method[usize::from(entry.is_replayed)]]
                .into_iter();
        for passes in groups.chain(by_kind.get_mut(entry.kind)) {
            passes.add((self.removed - entry.removed) as f64 / self.inventory, ended);
        }
    }
}
