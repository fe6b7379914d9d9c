#!/usr/bin/env bash
# Builds the real Dockerfile with buildah, and scores a recording of two speakers and a video of a
# face through the server inside it. Run it as root.
#
#   tests/container/check.sh RECORDING VIDEO [BUILDAH BUILD OPTION]...
#
# With no BASE in the environment, a base image is made with debootstrap from MIRROR.
set -euo pipefail
recording=$(realpath "$1") video=$(realpath "$2")
shift 2
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
chmod 755 "$work"
trap 'rm -rf --one-file-system "$work"' EXIT
export BUILDAH_ISOLATION=chroot
builder() { buildah --storage-driver vfs --root "$work/images" --runroot "$work/state" "$@"; }

if [ -z "${BASE:-}" ]; then
  debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm \
    "$work/rootfs" ${MIRROR:-} >/dev/null
  rm -rf "$work"/rootfs/var/{cache/apt,lib/apt/lists}/*
  builder add --quiet "$(builder from --name base scratch)" "$work/rootfs" /
  builder commit --quiet --rm base localhost/debian-python
  BASE=localhost/debian-python
  set -- --pull-never "$@"
fi
builder build --format docker --build-arg "BASE=$BASE" --tag unifast "$@" .
builder from --quiet --pull-never --name slim localhost/unifast
size=$(du -s --apparent-size --block-size=1000000 "$(builder mount slim)" | cut -f1)
echo "Unpacked size: $size MB"

inside() {
  builder run --volume "$PWD/tests/container/inside.py:/inside.py:ro" \
    --volume "$1:/input.${1##*.}:ro" slim python /inside.py "/input.${1##*.}" "${@:2}"
}
inside "$recording" text,audio 2
inside "$video" text,audio,visual
[ "$size" -lt 1000 ]
echo "The container passed."
