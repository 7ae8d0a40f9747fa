#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: build.sh deb|rpm DIR
#
# Builds the packages memalloc and memalloc-dkms into DIR, from a copy of the
# checkout. The page's libraries come from npm first, so that the packaging
# tools themselves need no network.
set -euo pipefail

copy_sources() {
	mkdir "$TREE"
	if [ -e "$SRC/.git" ]; then
		git -C "$SRC" ls-files -z --cached --others --exclude-standard |
			tar -c -C "$SRC" --null --ignore-failed-read -T -
	else
		tar -c -C "$SRC" --exclude={build,node_modules,'*.o','*.ko'} .
	fi | tar -x -C "$TREE"
	make -s -C "$TREE" web
	rm -rf "$TREE/userspace/web/node_modules"
}

build_deb() {
	cp -r "$TREE/packaging/debian" "$TREE"
	cat >"$TREE/debian/changelog" <<-END
		memalloc ($VERSION) unstable; urgency=medium

		  * Version $VERSION.

		 -- $(sed -n 's/^Maintainer: //p' "$TREE/debian/control")  $(date -R)
	END
	(cd "$TREE" && dpkg-buildpackage --build=binary --no-sign)
	cp -v "$SCRATCH"/*.deb "$OUT"
}

build_rpm() {
	local options=()

	# On Debian, rpm does not know what is installed.
	[ ! -e /etc/debian_version ] || options=(--nodeps)
	mkdir "$SCRATCH/SOURCES"
	tar -cz -C "$SCRATCH" -f "$SCRATCH/SOURCES/${TREE##*/}.tar.gz" "${TREE##*/}"
	sed "s/@VERSION@/$VERSION/" "$TREE/packaging/memalloc.spec" >"$SCRATCH/memalloc.spec"
	rpmbuild -ba "${options[@]}" --define "_topdir $SCRATCH" "$SCRATCH/memalloc.spec"
	find "$SCRATCH" -name '*.rpm' -exec cp -v {} "$OUT" \;
}

if [ $# != 2 ] || [[ $1 != deb && $1 != rpm ]]; then
	echo "usage: build.sh deb|rpm DIR" >&2
	exit 2
fi
unset MAKEFLAGS MAKELEVEL MFLAGS
SRC=$(realpath "$(dirname "$0")/..")
VERSION=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$SRC/dkms.conf")
mkdir -p "$2"
OUT=$(realpath "$2")
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
TREE=$SCRATCH/memalloc-$VERSION
copy_sources
"build_$1"
