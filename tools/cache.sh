# shellcheck shell=sh
# Shared by the scripts that build other projects' code, which stays outside the checkout.
cache=${TREADLE_BUILD_CACHE:-$HOME/.cache/treadle-build}
root=$(cd "$(dirname "$0")/.." && pwd)

# fetch_source SUITE PACKAGE FOLDER [TAR'S OPTIONS]: unpacks the upstream release in a Debian source package.
# It asks the system's own mirror, through a private list that leaves the system's untouched.
fetch_source() (
    suite=$1 package=$2 folder=$3
    shift 3
    [ ! -e "$folder" ] || exit 0
    state=$cache/apt/$suite
    apt="apt-get -qq -oDir::Etc::SourceList=$state/list -oDir::Etc::SourceParts=/dev/null -oAPT::Sandbox::User=root"
    apt="$apt -oDir::State::Lists=$state/lists -oDir::Cache=$state"
    if [ -z "$(find "$state/updated" -mtime -1 2>/dev/null)" ]; then
        mkdir -p "$state/lists/partial"
        # shellcheck disable=SC2016
        mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$') ||
            { echo "$package comes from Debian's source packages, and this system has no Debian mirror" >&2; exit 1; }
        echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$state/list"
        $apt update
        touch "$state/updated"
    fi
    rm -rf "$folder.part"
    mkdir -p "$folder.part/unpacked"
    cd "$folder.part" || exit
    $apt source --print-uris --only-source "$package" | tr -d "'" | grep '\.orig\.tar\..z ' | while read -r uri _ _ sum; do
        /usr/lib/apt/apt-helper -qq -oAPT::Sandbox::User=root download-file "$uri" "$PWD/release" "$sum"
    done
    tar -xf release -C unpacked --strip-components=1 "$@"
    mv unpacked "$folder"
    rm -rf "$folder.part"
)

# conda_environment NAME PLATFORM PACKAGE...: installs conda-forge's packages into the cache's folder NAME, once.
conda_environment() (
    folder=$cache/$1 platform=$2
    shift 2
    [ "$*" != "$(cat "$folder/complete" 2>/dev/null)" ] || exit 0
    command -v micromamba >/dev/null || { echo "This needs micromamba, to install $* from conda-forge" >&2; exit 1; }
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --platform "$platform" --channel conda-forge "$@"
    echo "$*" >"$folder/complete"
)

# Changes whenever a carried LLVM has to be linked again.
llvm_recipe() {
    cat "$0" "$root"/packaging/llvm* "$root/src/cpu/codegen/llvm.h" | cksum
}
