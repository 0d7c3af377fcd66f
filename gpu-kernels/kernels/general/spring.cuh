// Contacts that are springs both along the normal and across it: solver-core's contact/spring.rs,
// where they are described.
#pragma once
#include "law.cuh"

constexpr double EXPLICIT = 0.8;

template <class T>
struct SpringOf {
    T stiffness[2], dashpots[2], hertzian;
    Triple<T> stretch, velocity;

    static constexpr T TINY = sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022;

    DEVICE bool exists() const { return stiffness[0] > 0; }

    DEVICE T firmness(T gap) const { return !(gap < 0) ? 0 : hertzian > 0 ? sqrt(-gap) : 1; }

    DEVICE T viscosity(T gap, T way) const {
        way = fmax(fabs(way), T(TINY));
        T touching = fmin(fmax(T(0.5) - gap / way, T(0)), T(1));
        T depth = fmax(fmax(-gap, fma(T(0.2048), way, T(-0.5) * gap)), T(0));
        return hertzian > 0 ? touching * sqrt(sqrt(depth)) : touching;
    }

    template <class L>
    DEVICE Triple<T> solve(const PointState<T>& point, const PairLawsOf<T>& laws, const L& law,
                           T& push) const {
        Triple<T> normal = point.normal;
        T pull = laws.pull(point.gap, law), parted = dot(normal, velocity, 0);
        T parting = dot(normal, point.velocity, 0), old = dot(normal, point.impulse, 0) + pull;
        T firm = firmness(point.gap) * law.substep;
        T viscous = viscosity(point.gap, parted * law.substep) * (law.substep / 2);
        auto implicit = [&](T dashpot, T spring, T mass) {
            return fma(T(2), fmax(fma(spring, law.substep, T(-EXPLICIT) * mass), T(0)), dashpot);
        };

        T spring = stiffness[0] * firm, dashpot = dashpots[0] * viscous, mass = point.normal_mass;
        T drag = implicit(dashpot, fma(hertzian / 2, spring, spring), mass);
        T held = fma(-spring, point.gap, -(dashpot * parted));
        push = fma(drag, fma(-mass, parting, old), held * mass) / (mass + drag);
        push = fmin(hertzian > 0 ? push : fmax(push, T(0)), laws.crushing * law.substep);

        spring = stiffness[1] * firm, dashpot = dashpots[1] * viscous, mass = point.sliding_mass;
        drag = implicit(dashpot, spring, mass);
        T share = drag / (mass + drag), signed_push = push;
        Triple<T> stuck =
            axpy(axpy(point.response, push - old, point.velocity), -mass, point.impulse);
        Triple<T> wanted =
            axpy(stuck, share, axpy(velocity, -dashpot, stretch * -spring) * (1 - share));
        push = fmax(push, T(0));
        return axpy(normal, signed_push - pull, on_disc(wanted, normal, point.friction * push));
    }

    // `gap` is that of its start.
    template <class L>
    DEVICE void end_substep(Triple<T> normal, Triple<T> slip, T gap, T grip, const L& law) {
        T held = stiffness[1] * (firmness(gap) * law.substep) * sqrt(dot(stretch, stretch, 0));
        grip = fmax(grip, T(0));
        if (held > grip) stretch = stretch * (grip / held);
        gap = dot(normal, slip, gap);
        velocity = slip * law.per_substep;
        if (gap < 0) {
            stretch = axpy(slip, gap / fmin(dot(normal, slip, 0), gap), stretch);
            stretch = axpy(normal, -dot(normal, stretch, 0), stretch);
        } else {
            stretch = {};
        }
    }

    template <class L>
    DEVICE Triple<T> kept(Triple<T> normal, T pressing, T gap, const L& law) const {
        return axpy(normal, pressing * law.per_substep, stretch * -(stiffness[1] * firmness(gap)));
    }
};
