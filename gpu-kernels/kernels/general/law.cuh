// The law of one point of a general contact, for grains and parts alike: solver-core's
// contact/law.rs, where it is described. `T` is the precision, and `L` the law of the substep in
// it.
#pragma once
#include "../solver/contacts.cuh"

constexpr double YIELDING = 0.999;

template <class T>
struct PairLawsOf {
    T rolling, spinning, cohesion, cohesion_range, stiffness, damping, crushing;

    template <class L>
    DEVICE T pull(T gap, const L& law) const {
        return gap < cohesion_range ? cohesion * law.substep : 0;
    }

    template <class L>
    DEVICE bool yields(T pressing, const L& law) const {
        return pressing >= fma(T(YIELDING), crushing, -cohesion) * law.substep;
    }

    template <class L>
    DEVICE T push(T pressing, T gap, const L& law) const {
        T pulling = pull(gap, law);
        return fabs(pressing + pulling) > T(1e-3) * pulling ? pressing + pulling : 0;
    }

    // Returns whether an impact's account is void.
    template <class L>
    DEVICE bool end_substep(T& set, T gap, T pressing, const L& law) const {
        if (stiffness > 0)
            set = fmax(set, -gap - crushing / stiffness);
        else if (yields(pressing, law))
            set = fmax(set, -gap);
        return stiffness > 0 || yields(pressing, law);
    }
};

template <class T>
DEVICE Triple<T> on_disc(Triple<T> wanted, Triple<T> normal, T limit) {
    Triple<T> across = axpy(normal, -dot(normal, wanted, 0), wanted);
    T tiny = sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022;
    return across * fmin(limit / sqrt(dot(across, across, tiny)), T(1));
}

// `laws` may be null, and then there is only friction.
template <class T>
struct PointState {
    Triple<T> normal, velocity;
    T gap, rebound, least, nudge, friction;
    Triple<T> impulse, response;
    T normal_mass, sliding_mass;

    template <class L>
    DEVICE Triple<T> solve(const PairLawsOf<T>* laws, const L& law, T& push) const {
        T pull = laws ? laws->pull(gap, law) : 0, mass = normal_mass;
        T parting = dot(normal, velocity, 0), old = dot(normal, impulse, 0) + pull;
        if (laws && laws->stiffness > 0) {
            T spring = laws->stiffness * law.substep, dashpot = spring * laws->damping;
            push = (dashpot * fma(-mass, parting, old) - spring * gap * mass) / (mass + dashpot);
            if (!(gap < 0)) push = 0;
        } else if (gap > 0) {
            push = fma(-mass, fma(gap, law.per_substep, parting), old);
        } else {
            T recovery = fmax(fmin(gap + law.slop, T(0)) * law.recovery_rate, -law.fastest_push);
            push = fma(-mass, parting + recovery - nudge, old) * law.keep;
        }
        push = fmax(push, floor_of(rebound, least, fma(-mass, parting - rebound, old)));
        if (laws) push = fmin(push, laws->crushing * law.substep);
        Triple<T> wanted = axpy(axpy(response, push - old, velocity), -sliding_mass, impulse);
        T pressing = push - pull;
        push = fmax(push, T(0));
        return axpy(normal, pressing, on_disc(wanted, normal, friction * push));
    }

    template <class L>
    DEVICE T overlap(T push, T first_gap, const PairLawsOf<T>* laws, const L& law) const {
        if (laws && (laws->stiffness > 0 || laws->yields(dot(normal, impulse, 0), law))) return 0;
        T depth = -fma(dot(normal, velocity, 0), law.substep, gap);
        T gained = fmax(depth + fmin(first_gap, T(0)), T(0));
        T sag = push / normal_mass * (law.per_keep - 1) / law.recovery_rate;
        return law.keep < 1 ? fmin(depth, 2 * (sag + gained)) : depth;
    }
};

template <class T>
struct TwistState {
    Triple<T> normal, spin, torque;
    T rolling_mass, spinning_mass;

    DEVICE Triple<T> solve(T push, const PairLawsOf<T>& laws) const {
        T about = fma(-spinning_mass, dot(normal, spin, 0), dot(normal, torque, 0));
        T limit = laws.spinning * push;
        Triple<T> across = on_disc(axpy(spin, -rolling_mass, torque), normal, laws.rolling * push);
        return axpy(normal, fmax(fmin(about, limit), -limit), across);
    }
};
