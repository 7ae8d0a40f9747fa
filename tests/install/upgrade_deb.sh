# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone systemd
# limit: 300
#
# The life of the Debian packages. upgrade.sh builds them, and runs this.

# The reader comes first, so it is configured while there is no module.
install_reader_and_module() {
	dpkg -i "$1"/deb/memalloc{,-dkms}_*.deb
}

reinstall() {
	dpkg -i "$NEW_PACKAGES/deb/$1"_*.deb
}

remove_both() {
	dpkg --remove memalloc-dkms memalloc && dpkg --purge memalloc-dkms memalloc
}

# shellcheck source=tests/install/upgrade_steps.sh
. "$SRC/tests/install/upgrade_steps.sh"
