// Lennard-Jones particles in a periodic cube, by velocity Verlet. Sigma, epsilon and mass are 1.
#include <anydevice/random.h>

template <class Real>
struct Vector {
    Real at[3];
};

// The cube is cut into `cells` cells along each side, none narrower than the cutoff.
template <class Real>
struct Particles {
    unsigned count, cells;
    Real side, cutoff, time_step;
    Vector<Real>*positions, *velocities, *forces;
};

// Cell c has the particles order[starts[c]] up to order[starts[c + 1]], at those places of
// `sorted`.
template <class Real>
struct CellList {
    const unsigned *starts, *order;
    const Vector<Real>* sorted;
};

__device__ unsigned own_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class Real>
__device__ unsigned cell_along(const Particles<Real>& all, Real x) {
    // A position may round to the side's length.
    return min(unsigned(x / all.side * all.cells), all.cells - 1);
}

// Puts the particles on a lattice of `row` along each side, with random velocities.
template <class Real>
__global__ void place(Particles<Real> all, unsigned row, uint64_t seed) {
    const unsigned i = own_index(), site[] = {i % row, i / row % row, i / row / row};
    if (i >= all.count)
        return;
    // Each odd particle moves against the one before it, so the whole does not drift.
    anydevice::Philox random(seed, i / 2);
    for (int axis = 0; axis < 3; axis++) {
        all.positions[i].at[axis] = (site[axis] + Real(0.5)) * all.side / row;
        all.velocities[i].at[axis] = (4 * random.uniform<Real>() - 2) * (i % 2 ? -1 : 1);
    }
}

// The first half of a step, which also finds each particle's cell.
template <class Real>
__global__ void drift(Particles<Real> all, unsigned* cells) {
    const unsigned i = own_index();
    if (i >= all.count)
        return;
    unsigned cell = 0;
    for (int axis = 0; axis < 3; axis++) {
        Real &x = all.positions[i].at[axis], &v = all.velocities[i].at[axis];
        v += all.time_step / 2 * all.forces[i].at[axis];
        x += all.time_step * v;
        x = fmax(x - all.side * floor(x / all.side), Real(0));
        cell = cell * all.cells + cell_along(all, x);
    }
    cells[i] = cell;
}

// The potential of a pair, and its force over its distance.
template <class Real>
struct Pair {
    Real energy, push;

    __device__ explicit Pair(Real squared_distance) {
        const Real inverse = 1 / squared_distance, sixth = inverse * inverse * inverse;
        energy = 4 * sixth * (sixth - 1);
        push = 24 * inverse * sixth * (2 * sixth - 1);
    }
};

// The second half. Neighbours are visited in the list's order, which a stable sort has fixed.
template <class Real>
__global__ void kick(Particles<Real> all, CellList<Real> list, Real* kinetic, Real* potential) {
    const unsigned slot = own_index();
    if (slot >= all.count)
        return;
    const Vector<Real> own = list.sorted[slot];
    const Real reach = all.cutoff * all.cutoff, shift = Pair<Real>(reach).energy;
    // With fewer than three cells along a side, each is a neighbour only once.
    const unsigned around = min(all.cells, 3u);
    Real force[3] = {}, energy = 0;
    for (unsigned near = 0; near < around * around * around; near++) {
        unsigned cell = 0;
        for (unsigned axis = 0, rest = near; axis < 3; axis++, rest /= around)
            cell = cell * all.cells +
                   (cell_along(all, own.at[axis]) + all.cells - 1 + rest % around) % all.cells;
        for (unsigned other = list.starts[cell]; other < list.starts[cell + 1]; other++) {
            Real apart[3], squared = 0;
            for (int axis = 0; axis < 3; axis++) {
                apart[axis] = own.at[axis] - list.sorted[other].at[axis];
                apart[axis] -= all.side * rint(apart[axis] * (1 / all.side));
                squared += apart[axis] * apart[axis];
            }
            if (squared >= reach || other == slot)
                continue;
            const Pair<Real> pair(squared);
            energy += (pair.energy - shift) / 2;
            for (int axis = 0; axis < 3; axis++)
                force[axis] += pair.push * apart[axis];
        }
    }
    const unsigned i = list.order[slot];
    kinetic[i] = 0;
    potential[i] = energy;
    for (int axis = 0; axis < 3; axis++) {
        Real& v = all.velocities[i].at[axis];
        all.forces[i].at[axis] = force[axis];
        v += all.time_step / 2 * force[axis];
        kinetic[i] += v * v / 2;
    }
}
