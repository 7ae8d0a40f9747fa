#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2031 # it takes lib.bash to be sourced in a subshell
#
# At a kernel's upgrade, dkms.conf asks for a build only if that will succeed.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"

# kernel RELEASE COMMAND: headers whose every build runs COMMAND.
kernel() {
	mkdir -p "modules/$1/build"
	printf 'CONFIG_%s=y\n' X86_64 TRACEPOINTS STACKTRACE PROC_FS >"modules/$1/build/.config"
	printf 'modules:\n\techo >>../builds\n\t%s\n' "$2" >"modules/$1/build/Makefile"
	: >"modules/$1/builds"
}

# upgrade RELEASE: print whether DKMS would install it, and the builds so far.
# shellcheck disable=SC2034,SC1091 # dkms.conf reads the variables
upgrade() (
	set +u
	action=autoinstall kernelver=$1 install_tree=$PWD/modules dkms_tree=$PWD/dkms
	mkdir -p "dkms/memalloc/$(action='' && . "$SRC/dkms.conf" && echo "$PACKAGE_VERSION")"
	. "$SRC/dkms.conf" 2>said
	echo "${AUTOINSTALL:-no} $(wc -l <"modules/$1/builds")"
)

for release in 4.18.0-553.el8_10.x86_64 4.19.90 5.4.0-216-generic \
	5.10.0-60.oe2203.x86_64 5.14.0-570.el9_6.x86_64 7.10.0 10.1.0; do
	# shellcheck disable=SC2016 # make expands it
	kernel $release 'test -e $(M)/module/main.c'
	check_eq "$release is built for" "yes 1" "$(upgrade $release)"
done
check_eq "a second reading tries no more" "yes 1" "$(upgrade 10.1.0)"

kernel 6.2.0 false
check_eq "a kernel that the build fails on is left out" "no 1" "$(upgrade 6.2.0)"
check_match "and the log is named" 'does not build for 6.2.0.*/trial.log$' "$(<said)"
kernel 4.15.0-213-generic true
check_eq "one that is too old is not tried" "no 0" "$(upgrade 4.15.0-213-generic)"
kernel 6.3.0 true
sed -i /TRACEPOINTS/d modules/6.3.0/build/.config
check_eq "nor one without tracepoints" "no 0" "$(upgrade 6.3.0)"
check_eq "no copy is left" none "$(ls "$TMPDIR")none"
