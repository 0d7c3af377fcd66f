//! The joints between the islands of a dissection, by a multifrontal QR factorisation.
//!
//! All coordinates are orthonormal in the metric of the mass. On the way up, a front turns those of
//! its halves into three sets: those that its equations fix, those that its ports show, which it
//! passes on, and its own. On the way down it gets back what the rest of the mechanism leaves of
//! the second set. That and the third are its window: see [`super::windows`].

use super::block::{Block, TINY, add_times, dot};
use super::dissection::{Dissection, Front};
use super::joint::Six;
use super::layout::Equation;
use super::reduction::{Configuration, Reduction, least_pivot};
use std::ops::Range;

/// A front in one step.
#[derive(Clone, Debug, Default)]
pub(super) struct Factor {
    /// A row for each equation, six for each part, and one for each coordinate of its halves.
    block: Block,
    equations: usize,
    /// For each of the first columns, the equation that fixes it.
    pub pivots: Vec<usize>,
    /// The values that they fix, for each right-hand side.
    fixed: [Vec<f64>; 2],
    /// The columns that its ports show.
    shown: Range<usize>,
    /// For each part, `p` and `r` so far.
    forced: Vec<[Six; 2]>,
    /// The square of the size of a motion in radians, whatever the masses, on the shown columns.
    /// Only loops need it.
    metric: Block,
    /// Against that size, or 1.
    pub least_pivot: f64,
    /// How many speeds its window has.
    pub width: usize,
    /// The first `shared` of them are this times those of the front that it is a half of.
    pub link: Block,
    pub shared: usize,
}

/// A front's shown coordinates, as the rest of the mechanism leaves them.
#[derive(Clone, Default)]
struct Allowed {
    /// A row for each, on the shared speeds.
    free: Block,
    forced: [Vec<f64>; 2],
}

impl Configuration<'_> {
    /// Makes the islands' `reductions` those of the whole. `blur` and `rates` are as for an island.
    pub fn join(
        &self,
        dissection: &Dissection,
        reductions: &mut [Reduction],
        blur: f64,
        rates: &dyn Fn(Equation) -> [f64; 2],
    ) -> Vec<Factor> {
        let (fronts, size) =
            (&dissection.fronts, self.layout.islands[dissection.islands.start].size);
        let has_loops = fronts.iter().any(|front| !front.groups.is_empty());
        let mut factors = vec![Factor::default(); fronts.len()];
        for (index, front) in fronts.iter().enumerate().rev() {
            let mut factor = match front.island {
                Some(island) => Factor::of_island(&reductions[island]),
                None => {
                    let halves = dissection.halves(index).map(|at| (&fronts[at], &factors[at]));
                    let mut factor = Factor::of_halves(front, halves, has_loops);
                    let sides = self.write_equations(front, &mut factor, size, rates);
                    factor.eliminate(front, blur);
                    factor.fix(&sides);
                    factor
                }
            };
            self.show_ports(front, &mut factor);
            if has_loops {
                factor.pass_on_metric(front, dissection.extent);
            }
            factors[index] = factor;
        }

        let mut allowed = vec![Allowed::default(); fronts.len()];
        for (index, front) in fronts.iter().enumerate() {
            let (own, (outer, inner)) =
                (std::mem::take(&mut allowed[index]), factors.split_at_mut(index + 1));
            let factor = &mut outer[index];
            factor.width = factor.shared + factor.block.width - factor.shown.end;
            if let Some(island) = front.island {
                factor.write_columns(&own, &mut reductions[island]);
                continue;
            }
            let mut first = factor.first_coordinate();
            for half in dissection.halves(index) {
                allowed[half] = factor.allow(&own, first, &mut inner[half - index - 1]);
                first += inner[half - index - 1].shown.len();
            }
        }
        factors
    }

    /// Gathers in a few columns all the motion that joints outside the front can tell.
    fn show_ports(&self, front: &Front, factor: &mut Factor) {
        let (length, width) = (factor.block.entries.len(), factor.block.width);
        let mut rows = Vec::with_capacity(6 * front.ports.len());
        for (&port, held) in front.ports.iter().zip(&front.held).filter(|_| width > 0) {
            if held.len() == 6 {
                rows.extend((0..6).map(|axis| factor.equations + 6 * port + axis));
                continue;
            }
            let wrenches = held.iter().flat_map(|&(joint, motion)| self.wrenches(joint, motion));
            for (_, wrench) in wrenches.flatten().filter(|it| it.0 == front.parts[port]) {
                let mut row = vec![0.0; width];
                factor.add_wrench(&mut row, port, &wrench);
                rows.push(factor.block.entries.len() / width);
                factor.block.entries.extend(row);
            }
        }
        factor.shown = factor.block.compress(rows.into_iter(), factor.pivots.len());
        factor.block.entries.truncate(length);
    }

    /// Returns their right-hand sides.
    fn write_equations(
        &self,
        front: &Front,
        factor: &mut Factor,
        size: f64,
        rates: &dyn Fn(Equation) -> [f64; 2],
    ) -> Vec<[f64; 2]> {
        let write = |(row, equation)| {
            let mut sides = rates(equation).map(|rate| rate * self.terms(equation, size).1);
            let mut entries = vec![0.0; factor.block.width];
            for (part, wrench) in self.loads(equation, size) {
                let at = front.parts.iter().position(|&it| it == part).expect("it is a port");
                factor.add_wrench(&mut entries, at, &wrench);
                (0..2).for_each(|side| sides[side] -= wrench.dot(&factor.forced[at][side]));
            }
            factor.block[row].copy_from_slice(&entries);
            sides
        };
        front.equations().enumerate().map(write).collect()
    }
}

impl Factor {
    fn of_island(reduction: &Reduction) -> Self {
        let (count, width) = (reduction.inertias.len(), reduction.freedom());
        let (free, forced) = reduction.columns.split_at(width * count);
        let mut block = Block::zeros(6 * count, width);
        for (at, twist) in free.iter().enumerate() {
            (0..6).for_each(|axis| block[6 * (at % count) + axis][at / count] = twist[axis]);
        }
        let forced = (0..count).map(|node| [forced[node], forced[count + node]]).collect();
        Self { block, forced, least_pivot: 1.0, ..Self::default() }
    }

    fn of_halves(front: &Front, halves: [(&Front, &Self); 2], has_loops: bool) -> Self {
        let equations = front.equations().count();
        let width = halves.iter().map(|half| half.1.shown.len()).sum();
        let mut block = Block::over_identity(equations + 6 * front.parts.len(), width);
        let mut metric = Block::zeros(if has_loops { width } else { 0 }, width);
        let (mut forced, mut columns) = (Vec::with_capacity(front.parts.len()), 0..0);
        for (front, half) in halves {
            columns = columns.end..columns.end + half.shown.len();
            for &port in &front.ports {
                for axis in 0..6 {
                    block[equations + 6 * forced.len() + axis][columns.clone()]
                        .copy_from_slice(&half.motion(port, axis)[half.shown.clone()]);
                }
                forced.push(half.forced[port]);
            }
            for (nth, row) in columns.clone().enumerate().filter(|_| has_loops) {
                metric[row][columns.clone()].copy_from_slice(&half.metric[nth]);
            }
        }
        Self { block, equations, forced, metric, least_pivot: 1.0, ..Self::default() }
    }

    /// The row of one of the six rates of one of its parts.
    fn motion(&self, part: usize, axis: usize) -> &[f64] {
        &self.block[self.equations + 6 * part + axis]
    }

    /// Adds what a wrench on one of its parts does along its columns.
    fn add_wrench(&self, sum: &mut [f64], part: usize, wrench: &Six) {
        (0..6).for_each(|axis| add_times(sum, self.motion(part, axis), wrench[axis]));
    }

    /// The row of the first coordinate of its halves.
    fn first_coordinate(&self) -> usize {
        self.equations + 6 * self.forced.len()
    }

    /// An equation that all remaining motion keeps to within its blur repeats others, and is dropped.
    fn eliminate(&mut self, front: &Front, blur: f64) {
        let mut rows = 0..front.bridge.len();
        for row in rows.clone().take(self.block.width) {
            self.block.reflect(row, row);
            self.pivots.push(row);
        }
        for group in &front.groups {
            rows = rows.end..rows.end + group.len();
            loop {
                let sizes = rows.clone().map(|row| (row, self.violation(row)));
                let enough = sizes.filter(|it| it.1 > least_pivot(group, blur));
                let Some((row, size)) = enough.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
                self.block.reflect(row, self.pivots.len());
                self.pivots.push(row);
                self.least_pivot = self.least_pivot.min(size);
            }
        }
    }

    /// The rate of an equation in the motion that it would forbid, for each radian of that.
    fn violation(&self, row: usize) -> f64 {
        let (done, first) = (self.pivots.len(), self.first_coordinate());
        let rest = &self.block[row][done..];
        let rate = dot(rest, rest);
        if rate < TINY {
            return 0.0;
        }
        let motion: Vec<_> =
            (0..self.block.width).map(|at| dot(&self.block[first + at][done..], rest)).collect();
        let each = motion.iter().enumerate().map(|(at, it)| it * dot(&self.metric[at], &motion));
        rate / each.sum::<f64>().sqrt()
    }

    fn fix(&mut self, sides: &[[f64; 2]]) {
        for side in [0, 1] {
            let mut values = Vec::with_capacity(self.pivots.len());
            for (column, &row) in self.pivots.iter().enumerate() {
                let entries = &self.block[row];
                values.push((sides[row][side] - dot(entries, &values)) / entries[column]);
            }
            for part in 0..self.forced.len() {
                let change = Six::from_fn(|axis, _| dot(self.motion(part, axis), &values));
                self.forced[part][side] += change;
            }
            self.fixed[side] = values;
        }
    }

    /// A shift of `extent` counts as a radian.
    fn pass_on_metric(&mut self, front: &Front, extent: f64) {
        let (shown, first) = (self.shown.clone(), self.first_coordinate());
        let mut metric = Block::zeros(shown.len(), shown.len());
        let mut add = |left: &[f64], right: &[f64], weight: f64| {
            (0..left.len()).for_each(|at| add_times(&mut metric[at], right, weight * left[at]));
        };
        if front.island.is_some() {
            for row in 0..first {
                let motion = &self.block[row][shown.clone()];
                add(motion, motion, if row % 6 < 3 { extent.powi(-2) } else { 1.0 });
            }
        } else {
            let coordinate = |at: usize| &self.block[first + at][shown.clone()];
            for row in 0..self.block.width {
                let mut sum = vec![0.0; shown.len()];
                let weights = self.metric[row].iter().enumerate();
                weights.for_each(|(at, &weight)| add_times(&mut sum, coordinate(at), weight));
                add(coordinate(row), &sum, 1.0);
            }
        }
        self.metric = metric;
    }

    /// Writes a row on the speeds of its window, and returns what the forced motion adds to it.
    fn on_window(&self, row: &[f64], allowed: &Allowed, weights: &mut [f64]) -> [f64; 2] {
        let (shown, (shared, own)) = (&row[self.shown.clone()], weights.split_at_mut(self.shared));
        shared.fill(0.0);
        shown.iter().enumerate().for_each(|(at, &it)| add_times(shared, &allowed.free[at], it));
        own.copy_from_slice(&row[self.shown.end..]);
        [0, 1].map(|side| dot(row, &self.fixed[side]) + dot(shown, &allowed.forced[side]))
    }

    /// What it leaves to a half whose coordinates begin at row `first`.
    fn allow(&self, allowed: &Allowed, first: usize, half: &mut Self) -> Allowed {
        let count = half.shown.len();
        let (mut block, mut forced) = (Block::over_identity(count, self.width), [vec![], vec![]]);
        for at in 0..count {
            let sides = self.on_window(&self.block[first + at], allowed, &mut block[at]);
            forced.iter_mut().zip(sides).for_each(|(values, value)| values.push(value));
        }
        half.shared = block.compress(0..count, 0).len();
        half.link = Block::zeros(half.shared, self.width);
        for row in 0..half.shared {
            (0..self.width).for_each(|at| half.link[row][at] = block[count + at][row]);
        }
        Allowed { free: block, forced }
    }

    fn write_columns(&self, allowed: &Allowed, reduction: &mut Reduction) {
        let (count, mut weights) = (self.forced.len(), vec![0.0; self.width]);
        let mut columns = vec![Six::zeros(); (self.width + 2) * count];
        for (node, forced) in self.forced.iter().enumerate() {
            for axis in 0..6 {
                let more = self.on_window(self.motion(node, axis), allowed, &mut weights);
                let sides = [0, 1].map(|side| forced[side][axis] + more[side]);
                for (column, weight) in weights.iter().chain(&sides).enumerate() {
                    columns[column * count + node][axis] = *weight;
                }
            }
        }
        reduction.columns = columns;
    }

    /// What these wrenches on a front's parts do along its first `count` columns.
    fn along(&self, front: &Front, wrenches: &[Six], count: usize) -> Vec<f64> {
        let mut sum = vec![0.0; count];
        for (at, &part) in front.parts.iter().enumerate() {
            self.add_wrench(&mut sum, at, &wrenches[part]);
        }
        sum
    }

    /// The multiplier of each equation. With the `given` wrenches on its parts, they supply what is
    /// `needed` along the columns that they fix.
    pub fn multipliers(&self, front: &Front, needed: &[f64], given: &[Six]) -> Vec<f64> {
        let mut excess = self.along(front, given, self.pivots.len());
        add_times(&mut excess, needed, -1.0);
        let mut multipliers = vec![0.0; self.equations];
        for (column, &row) in self.pivots.iter().enumerate().rev() {
            multipliers[row] = -excess[column] / self.block[row][column];
            add_times(&mut excess, &self.block[row], multipliers[row]);
        }
        multipliers
    }
}

impl Dissection {
    /// For each front, what the parts' `needs` come to along its columns.
    pub fn needs(&self, factors: &[Factor], needs: &[Six]) -> Vec<Vec<f64>> {
        let mut all = vec![Vec::new(); factors.len()];
        for (index, (front, factor)) in self.fronts.iter().zip(factors).enumerate().rev() {
            if front.island.is_some() {
                all[index] = factor.along(front, needs, factor.shown.end);
                continue;
            }
            let mut sum = vec![0.0; factor.shown.end];
            let halves = self.halves(index).map(|half| &all[half][factors[half].shown.clone()]);
            for (row, &need) in (factor.first_coordinate()..).zip(halves.into_iter().flatten()) {
                add_times(&mut sum, &factor.block[row], need);
            }
            all[index] = sum;
        }
        all
    }
}
