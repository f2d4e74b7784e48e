#!/usr/bin/env bash
# Checks that programs written for the release still build, pass and give the same bytes.
#
# The file `commit` names the release. Its examples, its new user's crate and its C, C++ and Fortran
# tests are taken from git history, built against this checkout, and run on the host. What they
# print and write has to equal `expected.txt`. With --pin, they are built against the release's own
# library instead, and that file is written.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
commit=$(<"$here/commit")
if (($# > 1)) || [[ ${1---pin} != --pin ]]; then
  echo "usage: $0 [--pin]" >&2
  exit 2
fi
if ! git -C "$root" cat-file -e "$commit^{commit}" 2>/dev/null; then
  echo "The released commit $commit is not in this checkout's history, and this check builds its" \
    "programs. In a shallow clone, run 'git fetch --unshallow' first." >&2
  exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
old=$work/release
mkdir "$old"
git -C "$root" archive "$commit" | tar --extract --touch --directory "$old"
if (($# == 0)); then
  library=$root target=${CARGO_TARGET_DIR:-$root/target}
else
  library=$old target=$work/target
fi

# The Rust programs form a workspace with the release's dependencies and lock file, whose paths lead
# to the library under test. Their names get a prefix, since they share its target folder.
mkdir -p rust/heat/src/bin
cp -r "$old/examples" "$old/Cargo.lock" rust
{
  printf '[workspace]\nmembers = ["examples", "heat"]\nresolver = "3"\n'
  sed -n '/^\[workspace.package\]/,$p' "$old/Cargo.toml" |
    sed -E "s|path = \"([^\"]*)\", version = \"[^\"]*\"|path = \"$library/\1\"|"
} >rust/Cargo.toml
sed -i -e 's/^name = "/&released-/' -e 's/^anydevice = .*/anydevice.workspace = true/' rust/examples/Cargo.toml
cp "$old/tests/new-user/build.rs" rust/heat
cp "$old/tests/new-user/heat.hip" rust/heat/src
cp "$old/tests/new-user/heat.rs" rust/heat/src/bin/released-heat.rs
# shellcheck disable=SC2016
sed -n '/^```rust/,/^```$/p' "$old/README.md" | sed '1d;$d' >rust/heat/src/bin/released-readme.rs
cat >rust/heat/Cargo.toml <<'END'
[package]
name = "released-heat"
edition.workspace = true
[dependencies]
anydevice.workspace = true
[build-dependencies]
device-build.workspace = true
END
cargo build --quiet --manifest-path rust/Cargo.toml --target-dir "$target" --all-features --bins --examples

# build SOURCE NAME OPTIONS...
build() {
  cmake -S "$1" -B "$2" "${@:3}" >/dev/null
  cmake --build "$2" --parallel >/dev/null
}
cargo_options=(-DANYDEVICE_CARGO_PROFILE=dev "-DANYDEVICE_CARGO_TARGET_DIR=$target/interfaces")
build "$library" cmake "${cargo_options[@]}"
cmake --install cmake --prefix "$work/prefix" >/dev/null
build "$old/device-c/examples" examples "-DCMAKE_PREFIX_PATH=$work/prefix"
cp -r "$old/device-c/tests" tests
sed -i "s|add_subdirectory(../../..|add_subdirectory(\"$library\"|" tests/parent/CMakeLists.txt
build tests/parent parent "${cargo_options[@]}"

export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
read -ra libraries <<<"$(pkg-config --libs anydevice) -Wl,-rpath,$work/prefix/lib"

# compile FOLDER INCLUDE_FLAG FORTRAN_SOURCE
compile() (
  mkdir "$1" && cd "$1"
  strict=(-Wall -Wextra -Werror -pedantic "$2")
  cc -std=c11 "${strict[@]}" ../tests/abi.c "${libraries[@]}" -o abi
  c++ -std=c++17 "${strict[@]}" ../tests/interface.cpp "${libraries[@]}" -pthread -o interface
  gfortran -std=f2008 -Wall -Werror "$3" ../tests/typed.f90 "${libraries[@]}" -o typed
)
read -r include < <(pkg-config --cflags anydevice)
compile new-headers "$include" "$(pkg-config --variable=fortran_source anydevice)"
# These stand for binaries that were built before the library was replaced.
compile old-headers "-I$old/device-c/include" "$old/device-c/fortran/anydevice.F90"

# Prints a command and its output, without the lines that describe the machine and its speed.
show() {
  echo "\$ $*"
  "$@" | sed -E '/^(device|time|bandwidth) /d'
}
export ANYDEVICE_PLATFORM=host PATH=$target/debug:$target/debug/examples:$PATH
{
  for name in readme heat graph halo streams; do show "released-$name"; done
  show released-jacobi --grid 24 --output x.mtx
  show released-wave --grid 99 --steps 150 --output wave
  show sha256sum x.mtx wave/receivers.csv wave/field.png
  for program in examples/{squares,halo,norm} parent/interface {new,old}-headers/{abi,interface,typed}; do
    show "$program"
  done
} >found.txt

if (($# == 0)); then
  diff --unified "$here/expected.txt" found.txt
  echo "The programs of ${commit:0:7} give the same bytes."
else
  cp found.txt "$here/expected.txt"
fi
