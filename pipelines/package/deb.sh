#!/usr/bin/env bash
# deb.sh FOLDER: write the Debian package there. It needs no root. DEBFULLNAME and DEBEMAIL name the maintainer.
GOAL=dist
# shellcheck source=pipelines/package/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

folder=$(realpath -- "$1")
version=$(version)
maintainer="${DEBFULLNAME:-The gae project} <${DEBEMAIL:-gae@maintainer.invalid}>"
fix_source_date
make_scratch
# dpkg-shlibdeps expects a source package's folder.
cd -- "$SCRATCH"
tree=debian/gae
GAE_ARG_DESTDIR=$tree GAE_ARG_PREFIX=/usr GAE_ARG_QUIET=1 GAE_BIN=$(cd -- "$OLDPWD" && realpath -- "$BIN") \
    "$ROOT/pipelines/package/install.sh"
echo "Source: gae" >debian/control
mkdir "$tree/DEBIAN"

rm "$tree/usr/lib/gae/manifest" # dpkg keeps its own
find "$tree/usr/lib/gae/bin" -type f ! -name gae -exec strip --strip-unneeded --remove-section=.comment {} +
cat >"$tree/usr/share/doc/gae/changelog" <<END
gae ($version) unstable; urgency=medium

  * Packaged from the sources of version $version.

 -- $maintainer  $(date --utc --rfc-email --date="@$SOURCE_DATE_EPOCH")
END
cat >"$tree/usr/share/doc/gae/copyright" <<END
This package was built from the sources of gae $version.
They state no copyright holder and no licence, so it adds none.
END
shopt -s nullglob # without their converters there are no man pages
gzip -9 --no-name "$tree"/usr/share/man/*/* "$tree/usr/share/doc/gae/changelog"

# The plug-ins for CUDA and MPI are loaded only on request, so their libraries are no dependency. The pipeline's other
# tools (bash, coreutils, diffutils, findutils, grep, sed, util-linux) are essential packages, which must not be listed.
libraries=$(dpkg-shlibdeps -O --warnings=0 "$tree"/usr/lib/gae/bin/gae-*) ||
    fail "the packages of the programs' libraries are not known" "build against Debian's own: make setup"
kibibytes=$(find "$tree/usr" -printf '%y %s\n' | awk '{ sum += $1 == "f" ? int(($2 + 1023) / 1024) : 1 } END { print sum }')
cat >"$tree/DEBIAN/control" <<END
Package: gae
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $kibibytes
Depends: ${libraries#*=}, curl, make
Recommends: ca-certificates
Suggests: bash-completion, hdf5-tools, openmpi-bin, python3-venv, slurm-client
Section: science
Priority: optional
Description: graph autoencoder toolchain
 Pretrain a graph autoencoder on one graph, restore it, retrain it on another,
 and take its embeddings for node classification or link prediction. The
 programs read, run and write TensorFlow's checkpoints, graphs and SavedModels,
 with no TensorFlow or Python installed.
END
(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
find "$tree" -type d -exec chmod u=rwx,go=rx,g-s {} +
find "$tree" -exec touch --no-dereference --date="@$SOURCE_DATE_EPOCH" {} +
dpkg-deb --root-owner-group -Zxz -z1 --build "$tree" "$folder" >/dev/null
