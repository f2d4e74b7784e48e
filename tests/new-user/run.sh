#!/usr/bin/env bash
# Builds a solver outside the checkout and installs the command, as a new user would: once from a git
# URL, and once from the packaged crates. The README's program is built too. It tests what is committed.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=$work/target
cd "$work"

git clone --quiet "$root" clone
git -C clone switch --quiet -C trial
cargo new --quiet --vcs none heat
cp "$here/build.rs" heat
cp "$here/heat.hip" "$here/stencil.h" heat/src
cp "$here/heat.rs" heat/src/main.rs
mkdir heat/src/bin
# shellcheck disable=SC2016
sed -n '/^```rust/,/^```$/p' clone/README.md | sed '1d;$d' >heat/src/bin/readme.rs
cp heat/Cargo.toml empty.toml

check() {
  (cd heat && cargo run --quiet --bin heat && cargo run --quiet --bin readme) | tee output
  grep -q '^heat: 1$' output
  # The embedded kernels need no compiler.
  CXX=absent ANYDEVICE_CACHE=off target/debug/heat
  grep -q '^2997$' output
  installed/bin/anydevice selftest | tail -n 1
}

url=file://$work/clone
(cd heat && cargo add --quiet anydevice --git "$url" && cargo add --quiet --build device-build --git "$url")
cargo install --quiet --debug --root installed --git "$url" device-cli
check
rm -r installed heat/Cargo.lock
mv empty.toml heat/Cargo.toml

unpublished=(--exclude={benchmarks,device-c,examples,hsa-stand-in,xtask})
(cd clone && cargo package --quiet --workspace --no-verify "${unpublished[@]}")
mkdir crates .cargo
echo '[patch.crates-io]' >.cargo/config.toml
for crate in target/package/*.crate; do
  tar -xf "$crate" -C crates
  name=$(basename "${crate%-*}")
  mv "crates/$(basename "$crate" .crate)" "crates/$name"
  echo "$name = { path = \"crates/$name\" }" >>.cargo/config.toml
done
version=$(sed -n 's/^version = //p' crates/anydevice/Cargo.toml | head -n 1)
printf 'anydevice = %s\n[build-dependencies]\ndevice-build = %s\n' "$version" "$version" >>heat/Cargo.toml
cargo install --quiet --debug --root installed --path crates/device-cli
check

# A change of a header that a kernel includes is built again.
echo '#error changed' >>heat/src/stencil.h
(cd heat && ! cargo build --quiet 2>../output)
grep -q 'stencil.h:6' output
