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
# The targets raise a project's standard to the C++17 that the headers need.
old_standard=-DCMAKE_CXX_STANDARD=11
build sources examples "-DCMAKE_PREFIX_PATH=$work/prefix" $old_standard

export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
read -ra flags <<<"$(pkg-config --cflags --libs anydevice) -Wl,-rpath,$work/prefix/lib"
strict=(-g -Wall -Wextra -Werror -pedantic -fsanitize=address -static-libasan)
cc -std=c11 "${strict[@]}" "$tests/abi.c" "${flags[@]}" -o abi
cc -std=c11 "${strict[@]}" "$tests/waits.c" "${flags[@]}" -pthread -o waits
cc -std=c11 "${strict[@]}" "$tests/schedule.c" "${flags[@]}" -o schedule
cc -std=c11 "${strict[@]}" "$tests/sorts.c" "${flags[@]}" -o sorts
cc -std=c11 "${strict[@]}" "$tests/products.c" "${flags[@]}" -o products
# The sanitizer holds on to freed memory, which the soak would take for growth.
cc -std=c11 -Wall -Wextra -Werror "$tests/soak.c" "${flags[@]}" -o soak
cc -std=c11 -Wall -Wextra -Werror "$tests/checked.c" "${flags[@]}" -o checked
c++ -std=c++17 "${strict[@]}" "$tests/interface.cpp" "${flags[@]}" -pthread -o interface
gfortran -std=f2008 -Wall -Werror -c "$(pkg-config --variable=fortran_source anydevice)"
for name in typed ranks cells shapes; do
  gfortran -std=f2008 -Wall -Werror anydevice.o "$tests/$name.f90" "${flags[@]}" -o $name
done

# The headers pass the warnings that simulation codes turn on, with their templates in use too.
warnings=(-fsyntax-only -Werror -Wall -Wextra -pedantic -Wshadow -Wconversion -Wsign-conversion -Wcast-qual -Wundef -Iprefix/include)
for compiler in g++ clang++-19; do
  $compiler -x c -std=c99 "${warnings[@]}" -Wstrict-prototypes - <<<'#include <anydevice.h>'
  $compiler -std=c++17 "${warnings[@]}" -Wold-style-cast "$tests/headers.cpp"
done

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
  expect passed "$@" ./waits
  expect passed "$@" ./schedule
  expect passed "$@" ./sorts
  expect passed "$@" ./cells
  expect passed "$@" ./products
  expect passed "$@" ./shapes
  if "$@" ./shapes with-too-few-elements 2>message; then exit 1; fi
  grep "too short for its matrices" message
  expect passed "$@" ./soak
  expect passed "$@" ANYDEVICE_POOLS=off ./soak
  expect "with graphs" "$@" ./interface
  expect passed "$@" ./typed
  expect passed "$@" ./ranks
  if "$@" ./ranks with-too-few-elements 2>message; then exit 1; fi
  grep "an array has the wrong length" message
  "$@" ./interface exit || (($? == 42))
  if "$@" ./interface abort 2>message; then exit 1; fi
  grep "rank 3: pressure differs from the host's in 1 values, first at index 1" message
}
# GCC 12's leak checker guesses the size of a loaded library's thread-locals, and crashes when wrong.
run_all env ANYDEVICE_PLATFORM=host ASAN_OPTIONS=intercept_tls_get_addr=0
for bug in overrun freed; do expect passed env ANYDEVICE_CHECK=on ./checked $bug; done
for program in abi interface typed; do
  expect passed env ANYDEVICE_CHECK=on ASAN_OPTIONS=intercept_tls_get_addr=0 ./$program
done
expect "norm: 5.0" env ANYDEVICE_TRACE=trace.json examples/norm
grep -q '"cat":"algorithm"' trace.json
# AMD's libraries leak what they allocate once.
(($# == 0)) || run_all "$@" ASAN_OPTIONS=detect_leaks=0

build "$tests/parent" shared "${cargo_options[@]}" $old_standard
cmake --install shared --prefix installed >/dev/null
rm -r shared
expect "with graphs" installed/bin/interface
build "$tests/parent" static "${cargo_options[@]}" -DDEVICE_STATIC=ON -DUSE_GRAPH_CAPTURING=OFF
expect "without graphs" static/interface

# A project in C or Fortran alone builds the library with itself.
export ANYDEVICE_PLATFORM=host
build "$tests/fetched" c "${cargo_options[@]}" -DLANGUAGE=C
build "$tests/fetched" fortran "${cargo_options[@]}" -DLANGUAGE=Fortran
for program in c/with-{device,shared,static}; do expect "sum of squares: 332833500" "$program"; done
for program in fortran/with-{shared,static}; do expect "norm: 5.0" "$program"; done

# Both kinds of package follow the folders that the user names, also after a move.
build "$root" library -DCMAKE_INSTALL_{LIBDIR=lib64/gpu,INCLUDEDIR=headers,DATADIR=data}
cmake --install library --prefix "$work/second place" >/dev/null
mv "second place" custom
rm -r prefix
[[ $(cd custom && echo *) == "data headers lib64" ]]
build sources custom-examples "-Danydevice_DIR=$work/custom/lib64/gpu/cmake/anydevice"
expect "norm: 5.0" custom-examples/norm
export PKG_CONFIG_PATH=$work/custom/lib64/gpu/pkgconfig
read -ra flags <<<"$(pkg-config --cflags --libs anydevice) -Wl,-rpath,$work/custom/lib64/gpu"
cc sources/squares.c "${flags[@]}" -o squares
expect "sum of squares: 332833500" ./squares
cmp "$(pkg-config --variable=fortran_source anydevice)" "$root/device-c/fortran/anydevice.F90"
