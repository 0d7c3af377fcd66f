//! How the grains lie: porosity, mixing and crystallinity.

use crate::measure::correlations::{bulk_porosity, mean_porosity, radial_porosity};
use crate::measure::{mixing, order};
use crate::report::chart::Scale;
use crate::report::content::{Section, table};
use crate::report::picture::Cut;
use crate::report::snapshot::Snapshot;
use crate::statistics::{BinnedMeans, mean};
use scree_formats::results::Point;

/// The mixing zone is measured in this many slabs of the straight part, too.
const SLABS: u8 = 4;

/// A shell of the straight part.
struct Shell {
    r: f64,
    /// From the nearer wall, in diameters.
    depth: f64,
    porosity: f64,
    de_klerk: f64,
}

pub fn porosity(Snapshot { run, bed, map, straight, .. }: &Snapshot) -> Section {
    let method = "The straight part is where the bed has its full width, less three diameters at \
        each end. Its interior is over five diameters from a round wall. The correlations are for \
        equal spheres in a smooth cylinder. De Klerk's is drawn with the measured interior \
        porosity, or without one so that it has the measured mean.";
    let mut section = Section::new("porosity", "Porosity", method);
    let (straight, grid) = (straight.as_ref(), &map.grid);
    let (walls, spheres) = (straight.and_then(|it| it.walls), run.scene.shaped_kind().is_none());
    if straight.is_none() {
        section.note("This frame has no dense bed, so it has no radial profile.");
    } else if !spheres {
        section.note("The grains are not spheres, so the correlations do not apply.");
    } else if walls.is_none() {
        section.note("No round wall holds the bed, so the correlations do not apply.");
    }
    let cylinder = walls.filter(|&[inner, _]| inner == 0.0 && spheres);
    let expected = cylinder.map_or(f64::NAN, |[_, wall]| mean_porosity(2.0 * wall / bed.diameter));
    let mut shells = Vec::new();
    if let Some(part) = straight {
        let depth = |r: f64| Some(part.depth(r) / bed.diameter).filter(|&depth| depth >= 0.0);
        let mut bulk = part.interior;
        if bulk.is_nan() && walls.is_some() {
            section.note("The bed is too narrow to have an interior.");
            let depths = part.radial.iter().filter_map(|&[r, _]| Some([r, depth(r)?]));
            bulk = bulk_porosity(depths, part.porosity);
        }
        for &[r, porosity] in &part.radial {
            let depth = depth(r).unwrap_or(f64::NAN);
            let de_klerk = if spheres { radial_porosity(depth, bulk) } else { f64::NAN };
            shells.push(Shell { r, depth, porosity, de_klerk });
        }
    }
    // Near the axis a shell is so short that it shows single grains.
    let compared = shells.iter().filter(|shell| shell.depth > 0.5 && shell.r > 2.0 * bed.diameter);
    let worst = compared.map(|shell| (shell.porosity - shell.de_klerk).abs()).reduce(f64::max);

    let porosity = straight.map_or(f64::NAN, |part| part.porosity);
    section.fact("mean", "Porosity of the straight part", porosity);
    section.fact("benyahia_oneill", "Benyahia and O'Neill's", expected);
    section.fact("packing", "Packing fraction of the straight part", 1.0 - porosity);
    section.fact("interior", "Porosity of its interior", straight.map(|part| part.interior));
    let label = "Greatest departure from de Klerk, d/2 from the wall to 2 d from the axis";
    section.fact("worst_departure", label, worst);
    section.fact("bottom", "Straight part from z (m)", straight.map(|part| part.heights.start));
    section.fact("top", "Straight part to z (m)", straight.map(|part| part.heights.end));
    section.fact("inner_radius", "Inner wall at r (m)", walls.map(|[inner, _]| inner));
    section.fact("outer_radius", "Outer wall at r (m)", walls.map(|[_, outer]| outer));
    table!(section.radial, for &Shell { r, depth, porosity, de_klerk } in &shells =>
        r, diameters_from_wall: depth, porosity, de_klerk);
    table!(section.axial, for &[z, porosity] in &map.axial => z, porosity);
    table!(section.map, for ([r, z], cell) in grid.middles().zip(&map.cells) =>
        r, z, packing: 1.0 - cell.porosity(), share_in_bed: cell.share_in_bed());

    let chart = section.chart("Radial porosity of the straight part", "r (m)", "porosity");
    chart.curve(Some("measured"), shells.iter().map(|shell| [shell.r, shell.porosity]));
    chart.reference(Some("de Klerk"), shells.iter().map(|shell| [shell.r, shell.de_klerk]));
    let chart = section.chart("Axial porosity", "z (m)", "porosity");
    chart.curve(Some("measured"), map.axial.iter().copied());
    chart.reference(Some("Benyahia and O'Neill"), [grid.bottom, grid.top()].map(|z| [z, expected]));
    if !bed.points.is_empty() {
        // The rim of empty space over the bed would take up most of the colour scale.
        let packing = |cell: usize| Some(1.0 - map.cells[cell].porosity()).filter(|&it| it > 0.3);
        let packing = |cell: usize| packing(cell).unwrap_or(f64::NAN);
        section.pictures.push(Cut::meridian(bed, grid).map("Packing fraction", grid, packing, &[]));
    }
    section
}

pub fn mixing(Snapshot { run, bed, map, straight, .. }: &Snapshot) -> Section {
    let method = "The mixing zone is where the share of the kind nearest the axis falls from 90 % \
        to 10 %, in the straight part.";
    let mut section = Section::new("mixing", "Mixing", method);
    let heights = straight.as_ref().map_or(0.0..0.0, |part| part.heights.clone());
    let central = mixing::central_kind(bed, &heights, run.names().kinds.len());
    let shares_in = |heights| {
        central.map_or(Vec::new(), |kind| mixing::shares(bed, &heights, kind, map.grid.width()))
    };
    let (shares, name) = (shares_in(heights.clone()), central.map(|kind| run.kind_name(kind)));
    let [inner, outer] = mixing::zone(&shares);
    if central.is_none() {
        section.note("There is no bed of several kinds.");
    } else if inner.is_nan() {
        section.note("The kinds do not form a central column and an annulus.");
    }
    section.fact("central_kind", "Kind nearest the axis", name);
    section.fact("width", "Width of the mixing zone (m)", outer - inner);
    section.fact("width_in_diameters", "The same in diameters", (outer - inner) / bed.diameter);
    section.fact("radius", "Its middle at r (m)", inner.midpoint(outer));
    let thickness = (heights.end - heights.start) / f64::from(SLABS);
    let slabs = (0..SLABS).map(|slab| heights.start + f64::from(slab) * thickness);
    let zones = slabs.map(|bottom| (bottom, mixing::zone(&shares_in(bottom..bottom + thickness))));
    table!(section.by_height "By height (m)",
        for (bottom, [inner, outer]) in zones.filter(|(_, [inner, _])| inner.is_finite()) =>
        bottom, top: bottom + thickness, inner, outer, width: outer - inner);
    table!(section.radial, for &[r, share] in &shares => r, share);
    let chart = section.chart("Share of the kind nearest the axis", "r (m)", "share");
    chart.scale(Scale::FromZero).curve(name, shares);
    section
}

pub fn crystallinity(Snapshot { bed, map, grain, .. }: &Snapshot) -> Section {
    let method = &format!(
        "A {grain} is crystalline if its bond order q6 is aligned with that of at least \
        seven neighbours. One at a wall is hexagonal if six others at the wall ring it. Equal \
        spheres order against smooth walls, and more so the longer they flow."
    );
    let mut section = Section::new("crystallinity", "Crystallinity", method);
    let orders = order::of(bed);
    let mut by_radius = BinnedMeans::new(map.grid.columns);
    for (point, order) in bed.points.iter().zip(&orders) {
        by_radius.add((bed.radial(point) / map.grid.cell) as usize, order.crystalline.into());
    }
    let crystalline = mean(orders.iter().map(|order| order.crystalline.into()));
    let hexagonal = mean(orders.iter().filter(|o| o.at_wall).map(|order| order.hexagonal.into()));
    let q6 = mean(orders.iter().map(|order| f64::from(order.q6)).filter(|q6| q6.is_finite()));
    section.fact("crystalline", "Share that is crystalline", crystalline);
    section.fact("hexagonal_at_wall", "Share of those at a wall that are hexagonal", hexagonal);
    section.fact("mean_q6", "Mean q6 (0.575 in a cubic close packing)", q6);
    let radial = || by_radius.filled(1.0).map(|(column, share)| [map.grid.radius(column), share]);
    table!(section.radial, for [r, crystalline] in radial() => r, crystalline);
    let chart = section.chart("Crystallinity", "r (m)", "share");
    chart.scale(Scale::FromZero).curve(None, radial());
    if crystalline > 0.01 {
        let category =
            |it: &Point| bed.index_of(it.id).map_or(0, |at| orders[at].crystalline.into());
        let name = |category: usize| ["disordered", "crystalline"][category];
        section.pictures.push(Cut::of_vessel(bed, &map.grid).by_category("Order", category, name));
    }
    section
}
