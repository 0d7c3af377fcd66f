//! Lists of numbers in options: the edges of bins and of flow channels.

use scree_analysis::{Bins, Channels};

const MOST: usize = 1000;

fn rising(text: &str) -> Result<Vec<f64>, String> {
    let number = |word: &str| {
        let number = word.trim().parse().ok().filter(|number: &f64| number.abs() < 1e30);
        number.ok_or_else(|| format!("{word:?} is not a finite number; separate numbers by commas"))
    };
    let numbers = text.split(',').map(number).collect::<Result<Vec<_>, _>>()?;
    match (numbers.is_sorted_by(|a, b| a < b), numbers.len()) {
        (false, _) => Err("each number must be greater than the one before".into()),
        (_, ..=MOST) => Ok(numbers),
        _ => Err(format!("give at most {MOST} numbers")),
    }
}

/// A count, or two or more edges.
pub fn bins(text: &str) -> Result<Bins, String> {
    match (text.trim().parse(), rising(text)?) {
        (Ok(count @ 1..=MOST), _) => Ok(Bins::Equal(count)),
        (_, edges) if edges.len() > 1 => Ok(Bins::Edges(edges)),
        _ => Err(format!("give a count from 1 to {MOST}, or edges such as 0,0.5,1")),
    }
}

pub fn bins_from_zero(text: &str) -> Result<Bins, String> {
    match bins(text)? {
        Bins::Edges(edges) if edges[0] < 0.0 => Err("no edge may be negative".into()),
        bins => Ok(bins),
    }
}

pub fn radii(text: &str) -> Result<Channels, String> {
    rising(text).map(Channels::At)
}
