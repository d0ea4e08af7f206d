# shellcheck shell=bash
# What `run` and `windows` share. Both work from the repository's root.
export PYTHONDONTWRITEBYTECODE=1
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
clients=$target/clients
shared=${STLC_SHARED:-../shared}
if [ -n "${STLC_SHARED:-}" ] && [ ! -d "$shared" ]; then
    echo "STLC_SHARED names no folder: $shared" >&2
    exit 1
fi

# apt_install COMMAND:PACKAGE... installs each package whose command is missing.
apt_install() {
    local pair missing=() sudo=()
    for pair in "$@"; do
        command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
    done
    python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# pip_install PACKAGE... also puts their virtual environment on PATH.
pip_install() {
    [ -x "$clients/venv/bin/pip" ] || python3 -m venv "$clients/venv"
    export PATH="$clients/venv/bin:$PATH"
    pip install --quiet --disable-pip-version-check "$@"
}

# conda_install NAME PACKAGE... fills $clients/NAME from conda-forge.
conda_install() {
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is not on PATH, and is needed to install ${*:2}" >&2
        return 1
    fi
    micromamba create --quiet --yes --prefix "$clients/$1" --override-channels -c conda-forge "${@:2}"
}

# replay_built_files STLC replays the plants from an object file, and from a bytecode file.
replay_built_files() {
    local engine built=$target/built-plants
    rm -rf "$built"
    mkdir -p "$built"
    for engine in native bytecode; do
        STLC=$1 BUILT_FILES=$built python3 "$shared/tools/replay.py" .ci/run_built.py -- --engine "$engine"
    done
}
