#!/usr/bin/env bash
# Runs this bundle on a GPU node.
#
#   run                  all of the following
#   run test             the tests, with those that need a GPU
#   run sanitize [TEST]  the conformance suite under compute-sanitizer's memcheck and racecheck
#   run bench [GROUP]    the benchmarks, as a table of ratios against the peers
set -euo pipefail
cd "$(dirname "$0")"

if command -v nvidia-smi >/dev/null; then vendor=nvidia; else vendor=amd; fi
export ANYDEVICE_PLATFORM=${ANYDEVICE_PLATFORM:-$vendor}
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$PWD:${CUDA_HOME:-/usr/local/cuda}/lib64

run_test() {
  local skips=(--skip two_devices --skip clang --skip machine_code --skip stand_in) status=0
  if [[ $ANYDEVICE_PLATFORM == nvidia ]]; then
    export HIP_PATH=$PWD/hip
  else
    skips+=(--skip nvidia)
  fi
  ./anydevice selftest || status=1
  for program in tests/*; do
    "$program" --include-ignored "${skips[@]}" "$@" || status=1
  done
  local link=(-Iinclude -L. -l:libanydevice.so.0)
  for name in abi waits soak schedule sorts products; do
    cc -std=c11 $name.c "${link[@]}" -pthread -o $name && ./$name || status=1
  done
  c++ -std=c++17 interface.cpp "${link[@]}" -pthread -o interface && ./interface || status=1
  ./interface exit || (($? == 42)) || status=1
  if [[ $ANYDEVICE_PLATFORM == nvidia ]]; then
    nvcc -std=c++17 -arch=native simulation.cu "${link[@]}" -o simulation && ./simulation || status=1
  fi
  if ANYDEVICE_DEVICE=1 examples/jacobi --grid 2 &>/dev/null; then
    tests/conformance --ignored two_devices || status=1
  else
    echo "Not run: the tests of two devices, since there is only one."
  fi
  return $status
}

run_sanitize() {
  for tool in memcheck racecheck; do
    ANYDEVICE_TEST_SANITIZED=1 compute-sanitizer --tool $tool --error-exitcode 1 \
      --target-processes application-only --report-api-errors no tests/conformance "$@"
  done
}

run_bench() {
  ./benchmarks "$@"
}

case ${1:-all} in
  test | sanitize | bench) "run_$1" "${@:2}" ;;
  all)
    ./run test
    [[ $ANYDEVICE_PLATFORM != nvidia ]] || { ./run sanitize && ./run bench; }
    ;;
  *) sed -n '2,7s/^# \?//p' run >&2 && exit 2 ;;
esac
