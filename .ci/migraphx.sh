#!/usr/bin/env bash
# Builds FOLDER/driver, through which the differential tests run the real MIGraphX.
#
#   .ci/migraphx.sh FOLDER
#
# The packages are Debian unstable's, from the mirror that apt uses for this Debian. They are only
# unpacked, and the driver runs on their own C library, so nothing is installed.
set -euo pipefail

PACKAGES=(migraphx-tools migraphx-dev libc6 libstdc++6 libgcc-s1 libsqlite3-0)

source_file=$(realpath "$(dirname "$0")/../tests/differential/frameworks/migraphx_driver.cc")
mkdir -p "${1:?name a folder}"
cd "$1"
rm -rf migraphx-apt migraphx-tree
mkdir -p migraphx-apt/{lists,archives}/partial
apt=$PWD/migraphx-apt tree=$PWD/migraphx-tree

# shellcheck disable=SC1091,SC2016
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
    "Release: $(source /etc/os-release && echo "$VERSION_CODENAME")" | sed -n 1p)
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" \
    >"$apt/sources.list"
options=(-qq -o "Dir::Etc::sourcelist=$apt/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State=$apt" -o Dir::State::status=/dev/null -o "Dir::Cache=$apt")
apt-get "${options[@]}" --error-on=any update
(cd "$apt" && apt-get "${options[@]}" download "${PACKAGES[@]}")
for package in "$apt"/*.deb; do
    dpkg-deb --extract "$package" "$tree"
done
dpkg-deb --field "$apt"/migraphx-tools_*.deb Version >version

libraries=$tree/usr/lib/x86_64-linux-gnu
g++ -std=c++17 -DMIGRAPHX_HAS_EXECUTORS=0 "$source_file" -o driver \
    -isystem "$libraries/migraphx/include" -idirafter "$tree/usr/include" \
    -L "$libraries/migraphx/lib" -lmigraphx -lmigraphx_ref -Wl,--allow-shlib-undefined \
    -Wl,--dynamic-linker="$libraries/ld-linux-x86-64.so.2" \
    -Wl,--disable-new-dtags,-rpath,"$libraries:$libraries/migraphx/lib"
echo "Built $PWD/driver for MIGraphX $(cat version)"
