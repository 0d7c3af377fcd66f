//! The twelve shape functions of the rectangle, on the unit square.

/// An element's nodes, in the order of its coordinates.
pub(crate) const CORNERS: [[usize; 2]; 4] = [[0, 0], [1, 0], [1, 1], [0, 1]];

/// A number for each of an element's coordinates.
pub(crate) type Factors = [f64; 12];

/// At one point, with their derivatives by x and y.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ShapeFunctions {
    pub value: Factors,
    pub first: [Factors; 2],
    /// By xx, yy and xy.
    pub second: [Factors; 3],
}

impl ShapeFunctions {
    pub fn at([x, y]: [f64; 2]) -> Self {
        let mut all = Self::default();
        for (node, [a, b]) in CORNERS.into_iter().enumerate() {
            // Every corner has the functions of the first, in coordinates that count from it.
            let (u, v) = ((x - a as f64).abs(), (y - b as f64).abs());
            let (su, sv) = (1.0 - 2.0 * a as f64, 1.0 - 2.0 * b as f64);
            let (p, q, hump) = (1.0 - u, 1.0 - v, 1.0 + u + v - 2.0 * (u * u + v * v));
            let (hump_u, hump_v) = (p * (1.0 - 4.0 * u), q * (1.0 - 4.0 * v));
            let cubic =
                |t: f64| [t * (1.0 - t).powi(2), (1.0 - t) * (1.0 - 3.0 * t), 6.0 * t - 4.0];
            let ([g, g1, g2], [h, h1, h2]) = (cubic(u), cubic(v));
            let position = [
                p * q * hump,
                q * (hump_u - hump),
                p * (hump_v - hump),
                q * (12.0 * u - 6.0),
                p * (12.0 * v - 6.0),
                hump - hump_u - hump_v,
            ];
            let along_x = [g * q, g1 * q, -g, g2 * q, 0.0, -g1].map(|it| su * it);
            let along_y = [h * p, -h, h1 * p, 0.0, h2 * p, -h1].map(|it| sv * it);
            for (at, [value, du, dv, uu, vv, uv]) in (3 * node..).zip([position, along_x, along_y])
            {
                (all.value[at], all.first[0][at], all.first[1][at]) = (value, su * du, sv * dv);
                (all.second[0][at], all.second[1][at], all.second[2][at]) = (uu, vv, su * sv * uv);
            }
        }
        all
    }
}

/// Gauss's points on the unit square with their weights, from those on a line from -1 to 1.
fn on_square<const N: usize>(line: [[f64; 2]; N]) -> impl Iterator<Item = ([f64; 2], f64)> {
    let point = move |at: usize| {
        let ([x, a], [y, b]) = (line[at % N], line[at / N]);
        ([0.5 + 0.5 * x, 0.5 + 0.5 * y], 0.25 * a * b)
    };
    (0..N * N).map(point)
}

pub(crate) fn two_by_two() -> impl Iterator<Item = ([f64; 2], f64)> {
    let far = 3f64.sqrt().recip();
    on_square([[-far, 1.0], [far, 1.0]])
}

/// Exact for the bending of a flat element.
pub(crate) fn three_by_three() -> impl Iterator<Item = ([f64; 2], f64)> {
    let far = 0.6f64.sqrt();
    on_square([[-far, 5.0 / 9.0], [0.0, 8.0 / 9.0], [far, 5.0 / 9.0]])
}

/// Exact for its mass.
pub(crate) fn four_by_four() -> impl Iterator<Item = ([f64; 2], f64)> {
    let point = |sign: f64| {
        [((3.0 + 2.0 * sign * 1.2f64.sqrt()) / 7.0).sqrt(), (18.0 - sign * 30f64.sqrt()) / 36.0]
    };
    let ([near, heavy], [far, light]) = (point(-1.0), point(1.0));
    on_square([[-far, light], [-near, heavy], [near, heavy], [far, light]])
}
