//! What charts and pictures share: colours, lines, axes and numbers.

use maud::{Markup, Render, html};
use scree_core::Vec3;

/// Room for the labels, in pixels.
const LEFT: f64 = 62.0;
const BELOW: f64 = 40.0;
const ABOVE: f64 = 8.0;
const RIGHT: f64 = 18.0;

/// As 0xRRGGBB.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Colour(pub u32);

impl Colour {
    pub const INK: Self = Self(0x111111);

    /// Okabe and Ito's colours, which colour-blind readers can tell apart.
    pub const CATEGORIES: [u32; 8] =
        [0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7, 0x56b4e9, 0x7a6f00, 0x444444];

    pub fn of_category(index: usize) -> Self {
        Self(Self::CATEGORIES[index % Self::CATEGORIES.len()])
    }

    /// From dark violet at 0 to yellow at 1, growing steadily lighter.
    pub fn of_share(share: f64) -> Self {
        const STOPS: [u32; 5] = [0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725];
        let stop = ((4.0 * share) as usize).min(3);
        let [from, to] = [stop, stop + 1].map(|stop| Self(STOPS[stop]).rgb());
        Self(from.lerp(&to, 4.0 * share - stop as f64).fold(0, |all, part| all << 8 | part as u32))
    }

    pub fn rgb(self) -> Vec3 {
        Vec3::from_fn(|part, _| self.0.to_be_bytes()[part + 1].into())
    }

    /// An entry of a legend.
    pub fn swatch(self, name: &str) -> Markup {
        Pen::solid(self, 9.0).sample(name)
    }
}

impl Render for Colour {
    fn render(&self) -> Markup {
        html! { (format_args!("#{:06x}", self.0)) }
    }
}

pub struct Pen {
    pub colour: Colour,
    /// In pixels, as are the lengths of its dashes and gaps.
    pub width: f64,
    pub dashes: Option<&'static str>,
}

impl Pen {
    pub fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashes: None }
    }

    /// `steps` are SVG's path data.
    pub fn draw(&self, steps: &str) -> Markup {
        html! {
            path d=(steps) fill="none" stroke=(self.colour) stroke-width=(self.width)
                stroke-dasharray=[self.dashes] stroke-linejoin="round" {}
        }
    }

    /// An entry of a legend.
    pub fn sample(&self, name: &str) -> Markup {
        html! { span { svg width="22" height="10" { (self.draw("M0 5H22")) } (name) } }
    }
}

/// A count in full, and anything else to four digits.
pub fn shown(number: f64) -> String {
    let to_digits = |digits: usize| format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    match number.abs() {
        size if !size.is_finite() => "–".into(),
        0.0 | 1e3..1e15 => format!("{:.0}", number + 0.0),
        1e-3..1e3 => to_digits(4).to_string(),
        _ => format!("{:e}", to_digits(3)),
    }
}

/// A rectangle of the plane, and its size on the page.
pub struct Axes<'a> {
    pub labels: [&'a str; 2],
    /// The least and greatest x, and the same for y.
    pub ranges: [[f64; 2]; 2],
    pub pixels: [f64; 2],
    /// Whether y is the exponent of a power of ten.
    pub logarithmic: bool,
}

impl Axes<'_> {
    /// Pixels from the top left of the rectangle, to a tenth.
    pub fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let ([[left, right], [bottom, top]], [width, height]) = (self.ranges, self.pixels);
        [(x - left) / (right - left) * width, (top - y) / (top - bottom) * height]
            .map(|pixels| (10.0 * pixels).round() / 10.0)
    }

    /// The steps of a line.
    pub fn through(&self, points: impl IntoIterator<Item = [f64; 2]>) -> String {
        let mut places: Vec<_> = points.into_iter().map(|point| self.place(point)).collect();
        places.dedup();
        places.iter().fold("M".into(), |steps, [x, y]| steps + &format!("{x} {y} "))
    }

    /// Puts axes around `drawing`, which is cut off at them.
    pub fn figure(&self, title: &str, drawing: Markup, legend: Markup) -> Markup {
        let ([width, height], grid) =
            (self.pixels.map(f64::round), Pen::solid(Colour(0xe6e9ed), 1.0));
        let (all_width, all_height) = (LEFT + width + RIGHT, ABOVE + height + BELOW);
        let all = format!("-{LEFT} -{ABOVE} {all_width} {all_height}");
        html! {
            figure {
                figcaption { (title) }
                svg role="img" aria-label=(title) width=(all_width) viewBox=(all) {
                    @for tick in ticks(self.ranges[0], width / 65.0, 0.0) {
                        @let [x, _] = self.place([tick, 0.0]);
                        (grid.draw(&format!("M{x} 0V{}", height + 4.0)))
                        text x=(x) y=(height) dy="17" { (shown(tick)) }
                    }
                    @for tick in ticks(self.ranges[1], height / 45.0, self.logarithmic.into()) {
                        @let [_, y] = self.place([0.0, tick]);
                        (grid.draw(&format!("M-4 {y}H{width}")))
                        text.end x="-7" y=(y) dy="4" { @if self.logarithmic { "1e" } (shown(tick)) }
                    }
                    svg width=(width) height=(height) { (drawing) }
                    rect width=(width) height=(height) fill="none" stroke="#8b949e" {}
                    text x=(0.5 * width) y=(height) dy="34" { (self.labels[0]) }
                    text transform="rotate(-90)" x=(-0.5 * height) y="-50" { (self.labels[1]) }
                }
                div.legend { (legend) }
            }
        }
    }
}

/// At most about `count` round numbers in a range, at least `finest` apart.
fn ticks([low, high]: [f64; 2], count: f64, finest: f64) -> impl Iterator<Item = f64> {
    let rough = ((high - low) / count.max(2.0)).max(finest);
    let power = 10_f64.powf(rough.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power);
    let step = steps.find(|&step| step >= 0.9 * rough).unwrap_or(10.0 * power);
    let ticks = (0..30).map(move |index| ((low / step).ceil() + f64::from(index)) * step);
    ticks.take_while(move |&tick| tick <= high)
}
