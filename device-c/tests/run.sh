#!/usr/bin/env bash
# Installs the library, and builds and runs the examples and tests against it outside the checkout.
# The arguments are a command that gives a program an AMD GPU: each program runs with and without it.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
tests=$root/device-c/tests
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# build SOURCE NAME OPTIONS...
build() {
  cmake -S "$1" -B "$2" "${@:3}" >/dev/null
  cmake --build "$2" --parallel >/dev/null
}
cargo_options=(-DANYDEVICE_CARGO_PROFILE=dev "-DANYDEVICE_CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}/interfaces")

build "$root" library "${cargo_options[@]}"
cmake --install library --prefix "$work/first place" >/dev/null
mv "first place" prefix
readelf -d prefix/lib/libanydevice.so | grep -q 'soname: \[libanydevice.so.0\]'
cp -r "$root/device-c/examples" sources
build sources examples "-DCMAKE_PREFIX_PATH=$work/prefix"

export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
read -ra flags <<<"$(pkg-config --cflags --libs anydevice) -Wl,-rpath,$work/prefix/lib"
strict=(-g -Wall -Wextra -Werror -pedantic -fsanitize=address -static-libasan)
cc -std=c11 "${strict[@]}" "$tests/abi.c" "${flags[@]}" -o abi
c++ -std=c++17 "${strict[@]}" "$tests/interface.cpp" "${flags[@]}" -pthread -o interface
gfortran -std=f2008 -Wall -Werror "$(pkg-config --variable=fortran_source anydevice)" "$tests/typed.f90" "${flags[@]}" -o typed

# expect TEXT COMMAND...
expect() {
  local output
  output=$("${@:2}")
  echo "$output"
  [[ $output == *"$1"* ]]
}

run_all() {
  expect "sum of squares: 332833500" "$@" examples/squares
  expect "halo: 0 4 8 12" "$@" examples/halo
  expect "norm: 5.0" "$@" examples/norm
  expect passed "$@" ./abi
  expect "with graphs" "$@" ./interface
  expect passed "$@" ./typed
  "$@" ./interface exit || (($? == 42))
  if "$@" ./interface abort 2>message; then exit 1; fi
  grep "rank 3: pressure differs from the host's in 1 values, first at index 1" message
}
# GCC 12's leak checker guesses the size of a loaded library's thread-locals, and crashes when wrong.
run_all env ANYDEVICE_PLATFORM=host ASAN_OPTIONS=intercept_tls_get_addr=0
# AMD's libraries leak what they allocate once.
(($# == 0)) || run_all "$@" ASAN_OPTIONS=detect_leaks=0

build "$tests/parent" shared "${cargo_options[@]}"
cmake --install shared --prefix installed >/dev/null
rm -r shared
expect "with graphs" installed/bin/interface
build "$tests/parent" static "${cargo_options[@]}" -DDEVICE_STATIC=ON -DUSE_GRAPH_CAPTURING=OFF
expect "without graphs" static/interface
