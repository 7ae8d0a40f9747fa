# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Unpacks Debian packages of any suite and architecture into the cache. apt
# runs on private lists, so this needs no root and installs nothing.

# debian_mirror LABEL DEFAULT: the host's own mirror of that archive.
debian_mirror() {
	local uri

	# shellcheck disable=SC2016 # apt expands the field
	uri=$(apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p)
	echo "${uri:-$2}"
}

debian_sources() {
	local key=/usr/share/keyrings/debian-archive-keyring.gpg
	local main security

	main=$(debian_mirror Debian http://deb.debian.org/debian)
	echo "deb [signed-by=$key] $main $1 main"
	[ "$1" = bookworm ] || return 0
	security=$(debian_mirror Debian-Security \
		http://deb.debian.org/debian-security)
	echo "deb [signed-by=$key] $security $1-security main"
}

debian_update() {
	local dir=$1

	# Mirrors drop superseded packages, so old lists name missing files.
	[ -z "$(find "$dir/updated" -mmin -360 2>/dev/null)" ] || return 0
	mkdir -p "$dir"/{lists/partial,none}
	debian_sources "$2" >"$dir/sources.list"
	apt-get "${APT[@]}" update --error-on=any
	touch "$dir/updated"
}

# debian_select SUITE ARCH: the archive that the functions below use.
debian_select() {
	local dir=$CACHE/apt/$1-$2

	APT=(-qq -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1
		-o "APT::Architecture=$2" -o "APT::Architectures=$2"
		-o Acquire::Languages=none -o Acquire::Retries=3
		-o Acquire::GzipIndexes=false
		-o "Dir::Etc::SourceList=$dir/sources.list"
		-o "Dir::Etc::SourceParts=$dir/none"
		-o "Dir::State::Lists=$dir/lists" -o Dir::State::status=/dev/null
		-o "Dir::Cache=$dir" -o Dir::Cache::pkgcache=pkgcache.bin)
	locked "apt-$1-$2" debian_update "$dir" "$1"
}

# debian_depends PACKAGE...: the names of their direct dependencies.
debian_depends() {
	apt-cache "${APT[@]}" depends "$@" |
		sed -n 's/^ *|\?Depends: <\?\([^>]*\)>\?$/\1/p' | sort -u
}

debian_unpack_folder() {
	local deb

	mkdir -p "$2"
	for deb in "$1"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$2" --keep-directory-symlink
	done
	rm -r "$1"
}

# debian_unpack DIR PACKAGE...: unpack these packages alone.
debian_unpack() {
	local dir=$1 debs

	shift
	debs=$(mktemp -d "$CACHE/apt/debs.XXXXXX")
	(cd "$debs" && apt-get "${APT[@]}" download "$@")
	debian_unpack_folder "$debs" "$dir"
}

# debian_unpack_root DIR PACKAGE...: unpack these and all that they depend on.
debian_unpack_root() {
	local dir=$1 debs name

	shift
	for name in bin sbin lib lib64; do
		mkdir -p "$dir/usr/$name"
		ln -sfn "usr/$name" "$dir/$name"
	done
	debs=$(mktemp -d "$CACHE/apt/debs.XXXXXX")
	mkdir "$debs/partial"
	apt-get "${APT[@]}" -o "Dir::Cache::archives=$debs" install -y \
		--download-only --no-install-recommends "$@"
	debian_unpack_folder "$debs" "$dir"
}

# debian_kernel_source VERSION DIR [TAR ARGUMENT...]
debian_kernel_source() {
	local name=linux-source-$1 dir=$2

	shift 2
	debian_unpack "$dir/package" "$name"
	tar -x -f "$dir/package/usr/src/$name.tar.xz" -C "$dir" \
		--strip-components=1 "$@"
	rm -r "$dir/package"
}

# debian_debug_image: print the path of the selected kernel's vmlinux, and fetch it if need be.
debian_debug_image() {
	if [ ! -e "$KERNEL_DIR/vmlinux" ]; then
		debian_select "$KERNEL_SUITE" "$KERNEL_ARCH"
		debian_unpack "$KERNEL_DIR/dbg" "linux-image-$(<"$KERNEL_DIR/release")-dbg"
		mv "$KERNEL_DIR"/dbg/usr/lib/debug/boot/vmlinux-* "$KERNEL_DIR/vmlinux" || return
		rm -r "$KERNEL_DIR/dbg"
	fi >&2
	echo "$KERNEL_DIR/vmlinux"
}
