# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone systemd
# limit: 300
#
# The life of the RPMs. upgrade.sh builds them, and runs this. On Debian, rpm
# does not know what is installed, hence --nodeps.

install_reader_and_module() {
	rpm -U --nodeps "$1"/rpm/memalloc-{,dkms-}[0-9]*.{x86_64,noarch}.rpm
}

reinstall() {
	rpm --reinstall --nodeps "$NEW_PACKAGES/rpm/$1"-[0-9]*.{x86_64,noarch}.rpm
}

remove_both() {
	rpm -e --nodeps memalloc-dkms memalloc
}

shopt -s nullglob
# shellcheck source=tests/install/upgrade_steps.sh
. "$SRC/tests/install/upgrade_steps.sh"
