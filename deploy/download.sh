#!/bin/sh
# Puts the binary of a release into a folder, once its checksum is right and it runs here.
#
# Usage: download.sh https://github.com/OWNER/REPO/releases/download/TAG FOLDER
#
# It exits with 3 if no binary for this machine can be had, and with 1 if the download is damaged.
set -eu

release=${1:?give the URL under which the files of a release are}
folder=${2:?give the folder that is to hold the binary}

no_binary() {
  echo "$1; build engram from source" >&2
  exit 3
}

case $(uname -m) in
  x86_64 | amd64) processor=x86_64 ;;
  aarch64 | arm64) processor=aarch64 ;;
  *) no_binary "no release is made for $(uname -m)" ;;
esac
program=engram
case $(uname -s) in
  Linux) system=unknown-linux-gnu ;;
  Darwin) system=apple-darwin ;;
  MINGW* | MSYS*) system=pc-windows-msvc program=engram.exe ;;
  *) no_binary "no release is made for $(uname -s)" ;;
esac
archive=engram-$processor-$system.tar.gz

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for file in "$archive" SHA256SUMS; do
  curl --fail --silent --show-error --location --retry 3 --output "$work/$file" "$release/$file" ||
    no_binary "$release/$file can't be fetched"
done

if command -v sha256sum >/dev/null; then
  printed=$(sha256sum <"$work/$archive")
else
  printed=$(shasum -a 256 <"$work/$archive")
fi
if ! grep -Fxq "${printed%% *}  $archive" "$work/SHA256SUMS"; then
  echo "$archive does not have the checksum in SHA256SUMS; try again, and report it if that persists" >&2
  exit 1
fi

tar -xzf - -C "$work" "$program" <"$work/$archive"
"$work/$program" --version || no_binary "the binary does not run on this system"
mkdir -p "$folder"
mv -f "$work/$program" "$folder/$program"
