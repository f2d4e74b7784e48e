#!/usr/bin/env bash
# Runs the C and Fortran tests of the collectives on two ranks, against the library that Cargo has built
# with the feature mpi. The arguments are a command that gives a program an AMD GPU.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cp "${CARGO_TARGET_DIR:-$root/target}/debug/libanydevice_c.so" libanydevice.so.0
link=(-L. -l:libanydevice.so.0 "-Wl,-rpath,$work")
mpicc -std=c11 -Wall -Wextra -Werror "-I$root/device-c/include" "$root/device-c/tests/ranks.c" "${link[@]}" -o ranks
mpif90 "$root/device-c/fortran/anydevice.F90" "$root/device-c/tests/halos.f90" "${link[@]}" -o halos

mpirun=(mpirun --allow-run-as-root --oversubscribe --bind-to none --mca btl "self,vader"
  --mca btl_vader_single_copy_mechanism none -n 2)
for program in ranks halos; do
  "${mpirun[@]}" env ANYDEVICE_PLATFORM=host ./$program
  (($# == 0)) || "${mpirun[@]}" "$@" ./$program
done
