//! Quantities of the series, averaged over stretches of time.

/// Weighted means, and the scatter about them.
#[derive(Clone, Debug, Default)]
pub struct Average {
    pub weight: f64,
    pub means: Vec<f64>,
    /// The squared departures from them, weighted and summed.
    squares: Vec<f64>,
}

impl Average {
    /// By West's update, which a large mean does not spoil.
    pub fn add(&mut self, values: &[f64], weight: f64) {
        self.means.resize(values.len(), 0.0);
        self.squares.resize(values.len(), 0.0);
        self.weight += weight;
        for ((mean, square), value) in self.means.iter_mut().zip(&mut self.squares).zip(values) {
            let before = value - *mean;
            *mean += before * (weight / self.weight);
            *square += weight * before * (value - *mean);
        }
    }

    pub fn deviation(&self, index: usize) -> f64 {
        (self.squares[index] / self.weight).sqrt()
    }
}

/// Records in the order of time, gathered into equal stretches of it.
#[derive(Clone, Debug)]
pub struct Trace {
    /// s.
    stretch: f64,
    elapsed: f64,
    stretches: Vec<(u64, Average)>,
}

impl Trace {
    pub fn new(seconds: f64, count: usize) -> Self {
        Self { stretch: seconds / count as f64, elapsed: 0.0, stretches: Vec::new() }
    }

    pub fn add(&mut self, values: &[f64], seconds: f64) {
        let number = ((self.elapsed + 0.5 * seconds) / self.stretch) as u64;
        self.elapsed += seconds;
        let current = self.stretches.pop_if(|stretch| stretch.0 == number);
        let stretch = self.stretches.push_mut(current.unwrap_or((number, Average::default())));
        stretch.1.add(values, seconds);
    }

    /// The means of each stretch.
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.stretches.iter().map(|(_, average)| &average.means[..])
    }
}
