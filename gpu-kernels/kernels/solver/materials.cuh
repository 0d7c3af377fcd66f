// The model's materials, and its quantities that vary over a core.
#pragma once
#include "../state.cuh"

// Its radii, heights and values follow each other in `Fields::numbers`.
struct Field {
    u32 first, radii, heights;
};

// solver-core's model/field.rs.
struct Fields {
    HOST_FIELDS(Fields);

    struct Bracket {
        u32 low, high;
        double share;
    };

    DEVICE Bracket bracket(u32 first, u32 count, double x) const {
        u32 next = 0;
        for (u32 end = count; next < end;) {
            u32 middle = (next + end) / 2;
            if (numbers[first + middle] <= x)
                next = middle + 1;
            else
                end = middle;
        }
        if (next == 0) return {0, 0, 0};
        if (next == count) return {count - 1, count - 1, 0};
        double low = numbers[first + next - 1];
        return {next - 1, next, (x - low) / (numbers[first + next] - low)};
    }

    DEVICE double at(u32 index, Vec3 point) const {
        Field field = list[index];
        Bracket r = bracket(field.first, field.radii, norm({point.x, point.y, 0}));
        Bracket z = bracket(field.first + field.radii, field.heights, point.z);
        auto mix = [](double a, double b, double share) { return a + (b - a) * share; };
        auto in_row = [&](u32 row) {
            u32 start = field.first + field.radii + field.heights + row * field.radii;
            return mix(numbers[start + r.low], numbers[start + r.high], r.share);
        };
        return mix(in_row(z.low), in_row(z.high), z.share);
    }
};

HOST_STRUCT(Surface);

struct Laws {
    double rolling, spinning, cohesion, cohesion_range, stiffness, tangential_stiffness, damping,
        crushing;
    // Of Hertz contact, or 0.
    double modulus, shear_modulus, damping_ratio;

    DEVICE bool is_hertzian() const { return modulus > 0; }
    DEVICE bool stretches() const { return tangential_stiffness < infinity() || is_hertzian(); }
};

struct Materials {
    HOST_FIELDS(Materials);

    DEVICE u32 pair(const Body& body, u32 material) const {
        return of_kind[body.kind] * u32(count) + material;
    }

    DEVICE double friction(const Surface& surface, Vec3 point) const {
        double least = surface.first_table < surface.end_table ? infinity() : surface.friction;
#pragma unroll 1
        for (u32 table = surface.first_table; table < surface.end_table; table++)
            least = fmin(least, tables.at(table, point));
        return least * friction_scale;
    }
};
