// The springs of each point at the start of a step: `effective_radius` and `Meeting` in
// solver-core's contact/spring.rs, where the constants are described. It follows curvature.cu.

constexpr double FINER = 2, LEAST_FALL = 0.005;

DEVICE double effective_radius(const Solids& solids, const Met& met, const ContactPoint& point) {
    Matrix axes = around(point.normal);
    double sharp = SHARP / met.diameter;
    Curvature sum = {};
#pragma unroll 1
    for (u32 end = 0; end < 1u + met.has_solid; end++) {
        Curvature own = curvature_of(solids, end == 0 ? met.holder : met.partner, point.arms[end],
                                     {axes.x, axes.y, end == 0 ? axes.z : -axes.z}, sharp);
        if (!(own.trace() > 0.1 * sharp))
            sum = own.bulges() ? sum.plus(own) : sum.plus({1, 1, 0}, own.trace());
    }
    double curvature = sqrt(fmax(sum.determinant(), 0.0));
    return curvature > 0 ? 1 / curvature : 0.5 * met.diameter;
}

// The greatest depth to the power of 5/2.
DEVICE double deepest(const ContactPoint& point, double rate, double diameter) {
    double depth = fmax(-seen_gap(point), 0.0);
    double squared = point.parting * point.parting + 2 * EARTH * LEAST_FALL * diameter;
    return depth * depth * sqrt(depth) + 1.25 * squared / rate;
}

// How many points land together with this one, which will go so deep.
DEVICE double together(const Manifolds& manifolds, const Manifold& manifold,
                       const ContactPoint& point, double depth) {
    double count = 0;
#pragma unroll 1
    for (u32 at = 0; at < manifold.count; at++) {
        const ContactPoint& other = manifolds.point(manifold, at);
        double level = 1 - fabs(seen_gap(other) - seen_gap(point)) / depth;
        if (other.wall == point.wall)
            count += fmax(level, 0.0) * fmax(dot(other.normal, point.normal), 0.0);
    }
    return count;
}

// `set_up_general` has given them their velocities.
KERNEL set_up_springs(Store store, Reaches reaches, Manifolds manifolds, Solids solids,
                      Array<Tool> tools, Materials materials, GeneralConstraints general,
                      Array<Tally> tallies) {
    Survey survey = {};
    FOR_EACH(index, tallies[0].overflow ? 0 : tallies[0].manifolds) {
        Manifold manifold = manifolds.list[index];
        Met met(store, reaches, solids, tools, manifold);
        PairSide holder = PairSide::of(store, materials, store.body(manifold.holder));
        double per_unit = holder.per_mass, per_mass = per_unit, mobility = holder.leverage * per_unit;
        u32 material = 0;
        if (manifold.is_pair()) {
            PairSide partner = PairSide::of(store, materials, store.body(manifold.other));
            per_mass = per_unit += partner.per_mass, material = partner.material;
            mobility += partner.leverage * partner.per_mass;
        } else if (manifold.is_tool()) {
            const Tool& tool = tools[manifold.other - TOOL];
            double part = materials.per_mass_of_part[tool.part];
            per_mass += part, mobility += part, material = tool.material;
        }
#pragma unroll 1
        for (u32 at = 0; at < manifold.count; at++) {
            const ContactPoint& point = manifolds.point(manifold, at);
            if (!met.has_solid) material = materials.of_wall[point.wall];
            const Laws& laws = materials.laws[holder.material * u32(materials.count) + material];
            if (!laws.stretches()) continue;
            double normal = laws.stiffness, across = laws.tangential_stiffness;
            double dashpots[2] = {normal * laws.damping, across * laws.damping};
            double firmness = seen_gap(point) < 0;
            if (laws.is_hertzian()) {
                double root = sqrt(effective_radius(solids, met, point));
                normal = 2 * laws.modulus * root, across = 8 * laws.shear_modulus * root;
                double rate = normal / 1.5 * mobility, count = 1;
                if (manifold.count > 1)
                    count = together(manifolds, manifold, point,
                                     pow(deepest(point, rate, met.diameter), 0.4));
                dashpots[0] = laws.damping_ratio * sqrt(normal / (0.3 * per_mass * count));
                dashpots[1] = laws.damping_ratio * sqrt(across / (0.3 * per_mass * count));
                normal /= 1.5, rate *= count, firmness = sqrt(fmax(-seen_gap(point), 0.0));
                double tangent = 1.5 * FINER * rate * pow(deepest(point, rate, met.diameter), 0.2);
                survey.springiness = fmax(survey.springiness, tangent);
            }
            Vec3 force = point.past.force - point.normal * dot(point.normal, point.past.force);
            Spring& spring = general.springs[manifolds.points_before[index] + at];
            spring = {{Real(normal * per_unit), Real(across * per_unit)},
                      {Real(dashpots[0] * per_unit), Real(dashpots[1] * per_unit)},
                      Real(laws.is_hertzian()),
                      cast<Real>(firmness > 0 ? force / -(across * firmness) : Vec3{}),
                      spring.velocity};
        }
    }
    add_survey(survey, tallies[0]);
}
